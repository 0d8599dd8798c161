//! A stand-in for an n8n instance.

use std::sync::Mutex;

use serde_json::{Value, json};
use tool_runtime::{RegistryBuilder, discover};
use tools::n8n::N8n;

use crate::support::{Mock, Received, Reply};

const KEY: &str = "n8n_api_secret";
const TIME: &str = "2025-01-01T00:00:00.000Z";

pub fn tools(server: &Mock) -> RegistryBuilder {
    let n8n = N8n::new(&format!("{}/api/v1/", server.url), KEY).unwrap();
    discover!(tools::n8n).provide(n8n.with_webhook_header("X-Hook: hook_secret").unwrap())
}

fn webhook(parameters: Value) -> Value {
    json!({ "name": "Webhook", "type": "n8n-nodes-base.webhook", "webhookId": "generated", "parameters": parameters })
}

/// The draft in the editor differs from the version that is published.
fn workflow(id: &str, published: Option<Value>) -> Value {
    let headers = json!([{ "name": "Authorization", "value": "Bearer typed" }, { "name": "Accept", "value": "*/*" }]);
    let fetch = json!({ "name": "Fetch", "type": "n8n-nodes-base.httpRequest", "parameters": { "headers": headers, "note": KEY } });
    let version = published.map(|nodes| {
        json!({
            "versionId": "v1", "workflowId": id, "nodes": nodes, "connections": {}, "nodeGroups": [], "authors": "", "name": null,
            "description": null, "autosaved": false, "createdAt": TIME, "updatedAt": TIME, "workflowPublishHistory": [],
        })
    });
    json!({
        "id": id, "name": "Orders", "description": null, "active": version.is_some(), "activeVersionId": version.as_ref().map(|_| "v1"),
        "activeVersion": version, "createdAt": TIME, "updatedAt": TIME, "isArchived": false, "versionId": "v2", "versionCounter": 2,
        "sourceWorkflowId": null, "triggerCount": 1, "nodes": [webhook(json!({ "path": "draft" })), fetch], "connections": {},
        "nodeGroups": [], "settings": {}, "staticData": null, "meta": null, "shared": [],
        "tags": [{ "id": "1", "name": "shop", "createdAt": TIME, "updatedAt": TIME }],
    })
}

fn without(mut object: Value, keys: &[&str]) -> Value {
    object
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !keys.contains(&key.as_str()));
    object
}

fn listed_execution(id: usize) -> Value {
    json!({
        "id": id.to_string(), "finished": true, "mode": "webhook", "retryOf": null, "retrySuccessId": null, "status": "success",
        "startedAt": TIME, "stoppedAt": TIME, "workflowId": "orders", "waitTill": null,
    })
}

fn execution(id: usize, headers: &Value) -> Value {
    let ran = |items: Vec<Value>| json!([{ "data": { "main": [items.into_iter().map(|item| json!({ "json": item })).collect::<Value>(), null] } }]);
    let nodes = json!({ "Webhook": ran(vec![json!({ "headers": headers })]), "Rows": ran((0..30).map(|row| json!({ "row": row })).collect()) });
    let mut execution = listed_execution(id);
    let Value::Object(more) = json!({
        "createdAt": TIME, "deletedAt": null, "storedAt": "db", "tracingContext": null, "deduplicationKey": null, "jsonSizeBytes": 1,
        "binaryDataSizeBytes": 0, "workflowVersionId": "v1", "usedPrivateCredentials": false,
        "data": { "resultData": { "runData": nodes, "lastNodeExecuted": "Rows" } },
    }) else {
        unreachable!()
    };
    execution.as_object_mut().unwrap().extend(more);
    execution
}

/// As in n8n, a cursor carries its own page size.
fn page(request: &Received, total: usize, item: impl Fn(usize) -> Value) -> Reply {
    let first = format!("0+{}", request.query["limit"]);
    let (start, size) = request
        .query
        .get("cursor")
        .unwrap_or(&first)
        .split_once('+')
        .unwrap();
    let (start, size): (usize, usize) = (start.parse().unwrap(), size.parse().unwrap());
    let end = total.min(start + size);
    Reply::json(
        200,
        json!({ "data": (start..end).map(item).collect::<Value>(), "nextCursor": (end < total).then(|| format!("{end}+{size}")) }),
    )
}

pub async fn instance() -> Mock {
    let webhook_headers = Mutex::new(Value::Null);
    Mock::of_service("n8n", move |request, _| {
        let Some(endpoint) = request.path.strip_prefix("/api/v1/") else {
            *webhook_headers.lock().unwrap() = json!(request.headers);
            return match request.path.as_str() {
                "/webhook/failing" => Reply::json(500, json!({ "message": "Error in workflow" })),
                "/webhook/unknown" => Reply::json(
                    404,
                    json!({ "code": 404, "message": "The requested webhook is not registered." }),
                ),
                _ => Reply::json(200, json!({ "message": "Workflow was started" })),
            };
        };
        assert_eq!(request.headers["x-n8n-api-key"], KEY);
        let orders = || {
            Some(json!([webhook(
                json!({ "path": "/shop/orders", "httpMethod": "POST" })
            )]))
        };
        let found = |nodes| Reply::json(200, workflow("orders", nodes));
        match endpoint {
            "workflows" => page(request, 620, |id| {
                without(
                    workflow(&id.to_string(), None),
                    &["description", "versionCounter", "sourceWorkflowId"],
                )
            }),
            "workflows/orders" => found(orders()),
            "workflows/defaults" => found(Some(json!([webhook(json!({}))]))),
            "workflows/variable" => found(Some(json!([webhook(json!({ "path": "users/:id" }))]))),
            "workflows/twice" => found(Some(json!([webhook(json!({})), webhook(json!({}))]))),
            "workflows/scheduled" => found(Some(json!([]))),
            "workflows/draft" | "workflows/orders/unpublish" => found(None),
            "workflows/old/activate" => found(orders()),
            "workflows/old/deactivate" => found(None),
            "workflows/orders/publish" => {
                Reply::json(200, without(workflow("orders", orders()), &["shared"]))
            }
            "executions"
                if request
                    .query
                    .get("workflowId")
                    .is_some_and(|id| id == "defaults") =>
            {
                Reply::json(403, json!({ "message": "Forbidden" }))
            }
            "executions" => page(request, 3, |index| listed_execution(3 - index)),
            "executions/2" => Reply::json(200, execution(2, &webhook_headers.lock().unwrap())),
            "executions/1" | "executions/3" => Reply::json(
                200,
                execution(3, &json!({ "x-tool-run": "another", "cookie": "c" })),
            ),
            "executions/4" => Reply::json(200, execution(4, &json!(vec!["x".repeat(3000); 50]))),
            _ => Reply::json(404, json!({ "message": "Not Found" })),
        }
    })
    .await
}
