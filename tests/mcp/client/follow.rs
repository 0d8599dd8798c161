//! Following a server's changes to its list of tools.

use std::time::Duration;

use serde_json::json;
use tool_runtime::mcp::client::Server;
use tool_runtime::{Definition, Registry, mcp};
use tool_runtime_tests::{echo_tool, names};

use super::import::{imported, server, usual_tools};

async fn until_it_lists(registry: &Registry, expected: &[&str]) {
    let mut version = registry.version();
    let listed = async {
        while names(&registry.list()) != expected {
            version.changed().await.unwrap();
        }
    };
    let outcome = tokio::time::timeout(Duration::from_secs(30), listed).await;
    assert!(outcome.is_ok(), "{registry:?}");
}

#[tokio::test]
async fn tools_come_change_and_go_and_never_displace_another() {
    let tools = usual_tools();
    let (registry, imports) = imported([server("s", &tools).except(["wipe"])]).await;
    registry
        .register(echo_tool(Definition::new("s_own", "Ours.")))
        .unwrap();
    let following = tokio::spawn(imports.follow(&registry, |tool| tool.name() != "s_unwanted"));

    let relist = ["look", "new", "own", "unwanted", "wipe"]
        .map(|name| json!({ "name": name, "description": "Changed.", "inputSchema": {} }));
    registry
        .call("s_look", json!({ "relist": relist }))
        .await
        .unwrap();
    until_it_lists(&registry, &["s_look", "s_new", "s_own"]).await;
    let look = registry.get("s_look").unwrap();
    assert_eq!(look.definition().description, "Changed.");
    assert!(
        look.definition().policy.confirm,
        "it is no longer read-only"
    );

    // Started again, the server lists its first tools.
    let approved = tool_runtime::Caller::new().approver(tool_runtime::Decision::Approve);
    let exit = tool_runtime::Call::new("s_new", r#"{"exit":true}"#).caller(approved);
    registry.run(exit).await.unwrap_err();
    until_it_lists(&registry, &["s_look", "s_own", "s_write"]).await;
    assert_eq!(
        registry.get("s_own").unwrap().definition().description,
        "Ours."
    );

    imports.close().await;
    following.await.unwrap();
}

#[tokio::test]
async fn a_server_of_the_newest_revision_is_subscribed_to() {
    let tool = |name| echo_tool(Definition::new(name, "Echoes."));
    let remote = Registry::builder().register(tool("a")).build().unwrap();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let http = mcp::Http::local(mcp::Server::new(remote.clone()));
    tokio::spawn(http.serve(listener, std::future::pending()));
    let (registry, imports) = imported([Server::http("s", url)]).await;

    remote.register(tool("b")).unwrap();
    tokio::spawn(imports.follow(&registry, |_| true));
    until_it_lists(&registry, &["s_a", "s_b"]).await;
    remote.unregister("a").unwrap();
    until_it_lists(&registry, &["s_b"]).await;
}
