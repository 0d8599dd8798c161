mod secrets;
mod server;

use serde_json::{Value, json};
use tool_runtime::ErrorKind;

use crate::support::{Agent, Mock, Received};
use server::{instance, tools};

fn webhook_calls(server: &Mock) -> Vec<Received> {
    server
        .received()
        .into_iter()
        .filter(|request| request.path.starts_with("/webhook"))
        .collect()
}

#[tokio::test]
async fn pages_are_followed_and_nothing_is_lost_between_calls() {
    let server = instance().await;
    let agent = Agent::alone(tools(&server));
    let (mut ids, mut cursor) = (Vec::new(), Value::Null);
    for limit in [300, 10, 240, 1000] {
        let page = agent
            .ok(
                "n8n_list_workflows",
                json!({ "limit": limit, "cursor": cursor }),
            )
            .await;
        let workflows = page["workflows"].as_array().unwrap();
        assert_eq!(workflows.len(), limit.min(620 - ids.len()));
        ids.extend(
            workflows
                .iter()
                .map(|workflow| workflow["id"].as_str().unwrap().parse::<usize>().unwrap()),
        );
        cursor = page["nextCursor"].clone();
    }
    assert_eq!((ids, cursor), ((0..620).collect(), Value::Null));

    agent
        .ok(
            "n8n_list_workflows",
            json!({ "active": true, "tags": ["a", "b&c"] }),
        )
        .await;
    assert_eq!(
        json!(server.last().query),
        json!({ "active": "true", "tags": "a,b&c", "limit": "50", "excludePinnedData": "true" })
    );
    let runs = agent
        .ok(
            "n8n_list_executions",
            json!({ "workflowId": "orders", "status": "success" }),
        )
        .await;
    assert_eq!(
        (
            runs["executions"].as_array().unwrap().len(),
            server.last().query["status"].as_str()
        ),
        (3, "success")
    );
    agent
        .fails(
            "n8n_list_executions",
            json!({ "cursor": "made up" }),
            ErrorKind::InvalidArguments,
            "/cursor",
        )
        .await;
}

#[tokio::test]
async fn details_are_trimmed_and_hold_no_secrets() {
    let server = instance().await;
    let agent = Agent::alone(tools(&server));
    assert_eq!(
        agent
            .ok("n8n_get_workflow", json!({ "workflowId": "orders" }))
            .await["nodes"][1]["parameters"],
        json!({ "headers": [{ "name": "Authorization", "value": "[redacted]" }, { "name": "Accept", "value": "*/*" }], "note": "[redacted]" })
    );
    let run = agent
        .ok("n8n_get_execution", json!({ "executionId": 3 }))
        .await;
    assert_eq!(
        (
            &run["status"],
            &run["lastNode"],
            &run["nodes"]["Rows"]["itemCount"]
        ),
        (&json!("success"), &json!("Rows"), &json!(30))
    );
    assert_eq!(run["nodes"]["Rows"]["items"].as_array().unwrap().len(), 20);
    assert_eq!(
        run["nodes"]["Webhook"]["items"][0]["headers"]["cookie"],
        "[redacted]"
    );
    let large = agent
        .ok("n8n_get_execution", json!({ "executionId": 4 }))
        .await;
    assert!(large.to_string().len() < 7000 && large.to_string().contains("[cut from"));
    agent
        .fails(
            "n8n_get_execution",
            json!({ "executionId": "9" }),
            ErrorKind::Failed,
            "404",
        )
        .await;
}

#[tokio::test]
async fn ids_and_paths_stay_in_their_place() {
    let server = instance().await;
    let agent = Agent::approved(tools(&server));
    agent
        .fails(
            "n8n_get_workflow",
            json!({ "workflowId": "../users?x=%2e" }),
            ErrorKind::Failed,
            "404",
        )
        .await;
    assert_eq!(server.last().path, "/api/v1/workflows/..%2Fusers%3Fx=%252e");
    for (tool, arguments) in [
        ("n8n_get_workflow", json!({ "workflowId": ".." })),
        ("n8n_get_workflow", json!({ "workflowId": ".\t." })),
        (
            "n8n_get_workflow",
            json!({ "workflowId": "orders", "baseUrl": server.url }),
        ),
        ("n8n_get_execution", json!({ "executionId": "1/retry" })),
        (
            "n8n_trigger_webhook",
            json!({ "webhookPath": "../api/v1/workflows" }),
        ),
    ] {
        agent
            .fails(tool, arguments, ErrorKind::InvalidArguments, "")
            .await;
    }
    assert_eq!(server.received().len(), 1);
}

#[tokio::test]
async fn changes_need_consent() {
    let server = instance().await;
    let orders = json!({ "workflowId": "orders" });
    let alone = Agent::alone(tools(&server));
    for tool in [
        "n8n_publish_workflow",
        "n8n_unpublish_workflow",
        "n8n_execute_workflow",
    ] {
        alone.fails(tool, &orders, ErrorKind::Denied, "").await;
    }
    alone
        .fails(
            "n8n_trigger_webhook",
            json!({ "webhookPath": "orders", "method": "GET" }),
            ErrorKind::Denied,
            "",
        )
        .await;
    assert_eq!(
        server
            .received()
            .iter()
            .map(|request| request.path.as_str())
            .collect::<Vec<_>>(),
        ["/api/v1/workflows/orders"]
    );

    let agent = Agent::approved(tools(&server));
    assert_eq!(
        agent.ok("n8n_publish_workflow", orders.clone()).await["active"],
        true
    );
    assert_eq!(
        agent.ok("n8n_unpublish_workflow", orders).await["active"],
        false
    );
    for (tool, active) in [
        ("n8n_publish_workflow", true),
        ("n8n_unpublish_workflow", false),
    ] {
        let on_an_old_server = agent.ok(tool, json!({ "workflowId": "old" })).await;
        assert_eq!(on_an_old_server["active"], active);
    }
    agent
        .fails(
            "n8n_publish_workflow",
            json!({ "workflowId": "gone" }),
            ErrorKind::Failed,
            "404",
        )
        .await;
    agent
        .fails(
            "n8n_unpublish_workflow",
            json!({ "workflowId": "gone" }),
            ErrorKind::Failed,
            "404",
        )
        .await;
}

#[tokio::test]
async fn a_webhook_gets_its_data_once_and_never_the_api_key() {
    let server = instance().await;
    let agent = Agent::approved(tools(&server));
    for path in [
        "orders",
        "/webhook/orders",
        &format!("{}/webhook/orders", server.url),
    ] {
        let reply = agent
            .ok(
                "n8n_trigger_webhook",
                json!({ "webhookPath": path, "data": { "n": 1 } }),
            )
            .await;
        assert_eq!(reply["data"]["message"], "Workflow was started");
        let sent = server.last();
        assert_eq!(
            (sent.path.as_str(), sent.body.as_str()),
            ("/webhook/orders", r#"{"n":1}"#)
        );
        assert_eq!(
            (
                sent.headers.get("x-n8n-api-key"),
                sent.headers["x-hook"].as_str()
            ),
            (None, "hook_secret")
        );
    }
    agent.ok("n8n_trigger_webhook", json!({ "webhookPath": "webhook-test/orders", "method": "GET", "data": r#"{"q":"a&b"}"# })).await;
    assert_eq!(
        (server.last().path.as_str(), json!(server.last().query)),
        ("/webhook-test/orders", json!({ "q": "a&b" }))
    );

    agent
        .fails(
            "n8n_trigger_webhook",
            json!({ "webhookPath": "unknown" }),
            ErrorKind::Failed,
            "not registered",
        )
        .await;
    agent
        .fails(
            "n8n_trigger_webhook",
            json!({ "webhookPath": "failing", "method": "GET" }),
            ErrorKind::OutcomeUnknown,
            "Error in workflow",
        )
        .await;
    assert_eq!(server.received().len(), 6);
}

#[tokio::test]
async fn executing_finds_its_own_run_among_others() {
    let server = instance().await;
    let agent = Agent::approved(tools(&server));
    let run = agent
        .ok(
            "n8n_execute_workflow",
            json!({ "workflowId": "orders", "data": { "n": 1 } }),
        )
        .await;
    assert_eq!(run["execution"]["id"], "2");
    assert!(!run.to_string().contains("hook_secret"));
    assert!(agent.previews()[0].contains("POST /webhook/shop/orders"));
    assert_eq!(webhook_calls(&server).len(), 1);

    let started = agent
        .ok(
            "n8n_execute_workflow",
            json!({ "workflowId": "defaults", "waitForCompletion": false }),
        )
        .await;
    assert_eq!(
        (
            server.last().method.as_str(),
            server.last().path.as_str(),
            started.get("note")
        ),
        ("GET", "/webhook/generated", None)
    );
    let unread = agent
        .ok("n8n_execute_workflow", json!({ "workflowId": "defaults" }))
        .await;
    assert!(
        unread["note"]
            .as_str()
            .unwrap()
            .contains("do not run it again")
    );
}

#[tokio::test]
async fn a_workflow_that_cannot_be_executed_says_why() {
    let server = instance().await;
    let agent = Agent::approved(tools(&server));
    for (id, words) in [
        ("draft", "not published"),
        ("scheduled", "no Webhook node"),
        ("twice", "several"),
        ("variable", "variable parts"),
    ] {
        agent
            .fails(
                "n8n_execute_workflow",
                json!({ "workflowId": id }),
                ErrorKind::Failed,
                words,
            )
            .await;
    }
    assert!(webhook_calls(&server).is_empty() && agent.previews().is_empty());
}
