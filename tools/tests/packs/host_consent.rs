//! Consent for each host. `127.0.0.1` and `localhost` are two names for the test's own servers.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tool_runtime::{
    Call, Caller, ConsentRequest, Decision, ErrorKind, Registry, RegistryBuilder, ToolError,
    discover,
};
use tools::http::{AllowedHost, Network};

use crate::support::{Agent, Mock, Reply};

fn trusting(trusted: &[&str]) -> RegistryBuilder {
    let hosts = |names: &[&str]| -> Vec<AllowedHost> {
        names.iter().map(|name| name.parse().unwrap()).collect()
    };
    let network = Network::allowing(hosts(&["127.0.0.1", "localhost"]));
    discover!(tools::http).provide(network.confirm_hosts_except(hosts(trusted)))
}

async fn site() -> Mock {
    Mock::start(|request, earlier| match request.query.get("to") {
        Some(to) => Reply::redirect(302, &format!("{to}/?visit={earlier}")),
        None => Reply::bytes(200, "text/plain", "page"),
    })
    .await
}

async fn get(registry: &Registry, caller: Caller, url: &str) -> Result<Value, ToolError> {
    let call = Call::new("http_request", json!({ "url": url })).caller(caller);
    Ok(registry.run(call).await?.parse().unwrap())
}

#[tokio::test]
async fn a_host_is_approved_once_for_one_session_of_one_user() {
    let site = site().await;
    let registry = trusting(&[]).build().unwrap();
    let ada = || Caller::new().user("ada").session("one");
    let refusal = get(&registry, ada().approver(Decision::Deny), &site.url).await;
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Denied);
    assert!(site.received().is_empty());

    get(&registry, ada().approver(Decision::Approve), &site.url)
        .await
        .unwrap();
    get(&registry, ada(), &format!("{}/other", site.url))
        .await
        .unwrap();
    let by_name = format!("http://localhost:{}", site.port);
    for (caller, url) in [
        (ada().session("two"), &site.url),
        (ada().user("bob"), &site.url),
        (ada(), &by_name),
    ] {
        let error = get(&registry, caller, url).await.unwrap_err();
        assert!(error.to_string().contains("needs consent"), "{error}");
    }
    assert_eq!(site.received().len(), 2);
}

#[tokio::test]
async fn a_redirect_to_a_new_host_asks_the_same_question_when_the_call_is_repeated() {
    let (first, second) = (site().await, site().await);
    let registry = trusting(&["127.0.0.1"]).build().unwrap();
    let url = format!("{}/?to=http://localhost:{}", first.url, second.port);
    let questions = Arc::new(Mutex::new(Vec::new()));
    let answering = |decision| {
        let questions = questions.clone();
        Caller::new().approver(move |request: &ConsentRequest| {
            questions.lock().unwrap().push(request.fingerprint());
            decision
        })
    };
    for decision in [Decision::Deny, Decision::AskFirst] {
        get(&registry, answering(decision), &url).await.unwrap_err();
    }
    assert!(second.received().is_empty());
    for _ in 0..2 {
        let response = get(&registry, answering(Decision::Approve), &url).await;
        assert_eq!(response.unwrap()["data"], "page");
    }
    let questions = questions.lock().unwrap();
    assert!(questions[0].contains("Contact localhost"));
    assert_eq!(*questions, vec![questions[0].clone(); 3]);
}

#[tokio::test]
async fn a_change_asks_one_question_and_asks_it_every_time() {
    let site = site().await;
    let agent = Agent::approved(trusting(&[]));
    for method in ["POST", "GET", "POST"] {
        let arguments = json!({ "url": site.url, "method": method });
        agent.ok("http_request", arguments).await;
    }
    let asked: Vec<_> = agent
        .previews()
        .iter()
        .map(|preview| {
            (
                preview.contains("Send POST"),
                preview.contains("Contact 127.0.0.1"),
            )
        })
        .collect();
    assert_eq!(asked, [(true, true), (true, false)]);
}

#[tokio::test]
async fn consent_does_not_open_a_private_address() {
    let site = site().await;
    let network = Network::default().confirm_hosts_except([]);
    let agent = Agent::approved(discover!(tools::http).provide(network));
    for url in [site.url.clone(), format!("http://localhost:{}", site.port)] {
        agent
            .fails(
                "http_request",
                json!({ "url": url }),
                ErrorKind::Denied,
                "loopback",
            )
            .await;
    }
    assert!(site.received().is_empty());
}
