//! Who hears that a list has changed.

use tool_runtime::Definition;
use tool_runtime::mcp::BearerTokens;
use tool_runtime_tests::{echo_tool, registry_of};

use crate::support::Mounted;

const TOKENS: &str = "ada=aaaaaaaaaaaaaaaa staff,bob=bbbbbbbbbbbbbbbb";

fn one_of_each(name: &str) -> [(&'static str, Definition); 3] {
    let uri = format!("test://{name}");
    [
        ("tools", Definition::new(name, "A tool.")),
        ("resources", Definition::resource(uri, name, "A resource.")),
        ("prompts", Definition::prompt(name, "A prompt.")),
    ]
}

#[tokio::test(start_paused = true)]
async fn a_caller_is_told_only_of_changes_to_its_own_lists() {
    let registry = registry_of(one_of_each("first").map(|(_, definition)| definition));
    let server = Mounted::new(&registry, TOKENS.parse::<BearerTokens>().unwrap());
    let mut ada = server.listen("aaaaaaaaaaaaaaaa").await;
    let mut bob = server.listen("bbbbbbbbbbbbbbbb").await;
    let mut heard = async || {
        [ada.next().await, bob.next().await].map(|messages| {
            let methods = messages.unwrap().into_iter();
            String::from_iter(methods.map(|it| it["method"].as_str().unwrap().to_owned()))
        })
    };
    assert_eq!(
        heard().await,
        ["notifications/subscriptions/acknowledged"; 2]
    );

    for (list, public) in one_of_each("second") {
        let notice = &*format!("notifications/{list}/list_changed");
        let private = public.clone().with_scopes(["staff"]);
        let add = |definition: &Definition| {
            registry.register(echo_tool(definition.clone())).unwrap();
        };
        let remove = || match list {
            "tools" => registry.unregister(public.key()).unwrap(),
            _ => registry.unregister_at(public.key()).unwrap(),
        };
        add(&private);
        assert_eq!(heard().await, [notice, ""]);
        remove();
        assert_eq!(heard().await, [notice, ""]);
        add(&public);
        assert_eq!(heard().await, [notice; 2]);
        // Ada's list has the same names as before, but another entry.
        remove();
        add(&private);
        assert_eq!(heard().await, [notice; 2]);
    }
}
