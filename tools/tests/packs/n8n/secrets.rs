use serde_json::{Value, json};

use super::server::tools;
use crate::support::{Agent, Mock, Reply};

/// Settings as people type them, with `secret` wherever they put one.
fn parameters(secret: &str) -> Value {
    json!({
        "url": format!("=https://{secret}@shop.example/orders/{{{{ $json.id }}}}?page=2&api_key={secret}&sort=date"),
        "jsonHeaders": format!("{{\n  \"X-Api-Key\": \"{secret}\",\n  \"Accept\": \"text/csv\"\n}}"),
        "jsonBody": format!("={{ \"client_secret\": \"{secret}\", \"total\": {{{{ $json.total }}}} }}"),
        "jsCode": format!("const apiKey = '{secret}';\nconst token = $json.token;\nreturn items;"),
        "queryParameters": { "parameters": [
            { "name": "key", "value": secret },
            { "name": "token", "value": "={{ $env.SHOP_TOKEN }}" },
            { "name": "limit", "value": "50" },
        ] },
    })
}

#[tokio::test]
async fn secrets_in_urls_nested_json_and_code_are_hidden_and_the_rest_is_not() {
    let note = |secret| format!("GET https://shop.example/?token={secret} failed");
    let server = Mock::start(move |request, _| {
        let (parameters, note) = (parameters("hunter2"), note("hunter2"));
        let body = match request.path.as_str() {
            "/api/v1/workflows/1" => json!({
                "id": "1", "name": "Orders", "active": false, "updatedAt": "", "description": note, "connections": {},
                "nodes": [{ "name": "Fetch", "type": "n8n-nodes-base.httpRequest", "parameters": parameters }],
            }),
            "/api/v1/executions/1" => json!({
                "id": "1", "workflowId": "1", "status": "error", "mode": "manual",
                "data": { "resultData": {
                    "error": { "message": note },
                    "runData": { "Fetch": [{ "data": { "main": [[{ "json": parameters }]] } }] },
                } },
            }),
            _ => parameters,
        };
        Reply::json(200, body)
    })
    .await;
    let agent = Agent::approved(tools(&server));
    let workflow = agent
        .ok("n8n_get_workflow", json!({ "workflowId": "1" }))
        .await;
    let run = agent
        .ok("n8n_get_execution", json!({ "executionId": "1" }))
        .await;
    let reply = agent
        .ok("n8n_trigger_webhook", json!({ "webhookPath": "orders" }))
        .await;
    for shown in [
        &workflow["nodes"][0]["parameters"],
        &run["nodes"]["Fetch"]["items"][0],
        &reply["data"],
    ] {
        assert_eq!(*shown, parameters("[redacted]"));
    }
    for shown in [&workflow["description"], &run["error"]] {
        assert_eq!(*shown, note("[redacted]"));
    }
}

#[tokio::test]
async fn an_item_too_deep_to_search_for_secrets_is_not_shown_and_the_rest_are() {
    let server = Mock::start(|_, _| {
        let deep = (0..200).fold(json!({ "password": "hunter2" }), |inner, _| json!([inner]));
        let items = json!([{ "json": deep }, { "json": { "total": 3 } }, {}]);
        let data = json!({ "resultData": { "lastNodeExecuted": "Sum", "runData": { "Sum": [{ "data": { "main": [items] } }] } } });
        Reply::json(200, json!({ "id": "1", "workflowId": "1", "status": "success", "mode": "manual", "data": data }))
    })
    .await;
    let run = Agent::approved(tools(&server))
        .ok("n8n_get_execution", json!({ "executionId": "1" }))
        .await;
    let items = run["nodes"]["Sum"]["items"].as_array().unwrap();
    assert!(items[0].as_str().unwrap().contains("cannot be read"));
    assert_eq!(items[1..], [json!({ "total": 3 }), Value::Null]);
}
