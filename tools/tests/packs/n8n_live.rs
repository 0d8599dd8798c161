//! Every n8n tool against a real instance, in which it leaves one unpublished workflow.

use serde_json::{Value, json};
use tool_runtime::{ErrorKind, discover};
use tools::http::Network;
use tools::n8n::N8n;

use crate::support::Agent;

/// n8n adds and removes a workflow's webhooks a moment after it has answered.
async fn settle() {
    tokio::time::sleep(std::time::Duration::from_secs(3)).await;
}

#[tokio::test]
#[ignore = "needs a disposable n8n 2, named by N8N_TEST_URL and N8N_TEST_API_KEY"]
async fn a_workflow_is_published_run_inspected_and_unpublished() {
    let [url, key] =
        ["N8N_TEST_URL", "N8N_TEST_API_KEY"].map(|name| std::env::var(name).expect(name));
    let network = Network::allowing([url.parse().unwrap()]);
    let agent = Agent::approved(
        discover!(tools::n8n, tools::http)
            .provide(N8n::new(&url, &key).unwrap())
            .provide(network),
    );

    let path = format!("doubler/{}", fastrand::u32(..));
    let doubled = json!({ "id": "1", "name": "doubled", "type": "number", "value": "={{ $json.body.n * 2 }}" });
    let workflow = json!({
        "name": "Doubler", "settings": {},
        "nodes": [
            { "name": "Webhook", "type": "n8n-nodes-base.webhook", "typeVersion": 2, "position": [0, 0], "parameters": { "path": path, "httpMethod": "POST" } },
            { "name": "Double", "type": "n8n-nodes-base.set", "typeVersion": 3.4, "position": [200, 0], "parameters": { "assignments": { "assignments": [doubled] } } },
        ],
        "connections": { "Webhook": { "main": [[{ "node": "Double", "type": "main", "index": 0 }]] } },
    });
    let create = json!({ "url": format!("{url}/api/v1/workflows"), "method": "POST", "headers": { "X-N8N-API-KEY": key }, "body": workflow });
    let created = agent.ok("http_request", create).await;
    assert_eq!(created["status"], 200, "{created}");
    let id = &created["data"]["id"];
    let this = json!({ "workflowId": id });

    agent
        .fails(
            "n8n_execute_workflow",
            &this,
            ErrorKind::Failed,
            "not published",
        )
        .await;
    assert_eq!(
        agent.ok("n8n_publish_workflow", this.clone()).await["active"],
        true
    );
    settle().await;
    assert_eq!(
        agent.ok("n8n_get_workflow", this.clone()).await["nodes"][0]["parameters"]["path"],
        path
    );
    let listed = agent
        .ok("n8n_list_workflows", json!({ "active": true }))
        .await;
    assert!(
        listed["workflows"]
            .as_array()
            .unwrap()
            .iter()
            .any(|workflow| workflow["id"] == *id)
    );

    let execute = |n: u8| {
        agent.ok(
            "n8n_execute_workflow",
            json!({ "workflowId": id, "data": { "n": n } }),
        )
    };
    let result = |execution: &Value| execution["nodes"]["Double"]["items"][0]["doubled"].clone();
    let (first, second) = tokio::join!(execute(21), execute(4));
    assert_eq!(
        [result(&first["execution"]), result(&second["execution"])],
        [42, 8],
        "{first}"
    );
    assert_eq!(
        result(
            &agent
                .ok(
                    "n8n_get_execution",
                    json!({ "executionId": first["execution"]["id"] })
                )
                .await
        ),
        42
    );

    let page = agent
        .ok(
            "n8n_list_executions",
            json!({ "workflowId": id, "limit": 1 }),
        )
        .await;
    let next = agent
        .ok(
            "n8n_list_executions",
            json!({ "workflowId": id, "cursor": page["nextCursor"] }),
        )
        .await;
    assert_eq!(next["executions"].as_array().unwrap().len(), 1);
    assert_ne!(page["executions"][0]["id"], next["executions"][0]["id"]);

    let trigger = json!({ "webhookPath": path, "data": { "n": 1 } });
    assert_eq!(
        agent.ok("n8n_trigger_webhook", trigger.clone()).await["data"]["message"],
        "Workflow was started"
    );
    assert_eq!(
        agent.ok("n8n_unpublish_workflow", this).await["active"],
        false
    );
    settle().await;
    agent
        .fails(
            "n8n_trigger_webhook",
            trigger,
            ErrorKind::Failed,
            "not registered",
        )
        .await;
}
