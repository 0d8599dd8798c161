//! Starting workflows. n8n's API has no endpoint for that, so it is done through their webhooks.

use std::collections::HashSet;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout_at};
use tool_runtime::{ToolContext, ToolError, tool};

use super::executions::Record;
use super::workflows::without_pinned_data;
use super::{Execution, ExecutionDetail, Headers, Json, Method, N8n, Node, Status};
use crate::net::{Request, Safety};

const MAX_REPLY_BYTES: usize = 200_000;
/// A webhook's reply holds no execution id, so each request carries a mark to find its run by.
const MARK_HEADER: &str = "x-tool-run";
const WAIT: Duration = Duration::from_secs(30);
const RECENT_EXECUTIONS: usize = 20;

/// What a webhook answered.
#[derive(Debug, Serialize, JsonSchema)]
pub struct WebhookReply {
    /// The HTTP status.
    pub status: u16,
    /// The body: JSON where it is that, and otherwise text.
    pub data: Json,
    /// True when the body went on past 200 kB.
    pub truncated: bool,
}

/// A workflow that was started.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Run {
    /// What its webhook answered.
    pub reply: WebhookReply,
    /// The run and its results, when it was waited for and found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execution: Option<ExecutionDetail>,
    /// Why a run that was waited for is not here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// Calls an n8n webhook, which starts its workflow. It is sent once and never retried.
#[tool(
    title = "Trigger an n8n webhook",
    destructive,
    open_world,
    rename_all = "camelCase",
    tags("n8n")
)]
pub async fn n8n_trigger_webhook(
    /// The path after `/webhook/`. Start with `webhook-test/` for a workflow that is listening in the editor.
    #[arg(min_len = 1, max_len = 2000)]
    webhook_path: &str,
    /// The method that the webhook listens for.
    #[arg(default = "POST")]
    method: Method,
    /// The workflow's input: the JSON body, or the query for GET and HEAD.
    data: Option<Json>,
    /// Request headers, as a JSON object.
    headers: Option<Headers>,
    #[inject] n8n: &N8n,
) -> Result<WebhookReply, ToolError> {
    let path = webhook_path
        .trim()
        .strip_prefix(&n8n.base_url)
        .unwrap_or(webhook_path)
        .trim()
        .trim_matches('/');
    if path.contains("://") || path.contains(['?', '#']) {
        return Err(ToolError::invalid_argument(
            "/webhookPath",
            "give only a path on the operator's n8n; values go in `data`",
        ));
    }
    let (prefix, path) = path
        .split_once('/')
        .filter(|(first, _)| matches!(*first, "webhook" | "webhook-test"))
        .unwrap_or(("webhook", path));
    let mut request = request(n8n, method, prefix, path, data)?;
    request.add_headers(headers.unwrap_or_default())?;
    send(n8n, &request).await
}

/// Runs a published n8n workflow through its Webhook node, and waits for the result. Needs consent.
#[tool(
    title = "Run an n8n workflow",
    destructive,
    confirm = false,
    open_world,
    rename_all = "camelCase",
    timeout = "120s",
    tags("n8n")
)]
pub async fn n8n_execute_workflow(
    /// The workflow's id.
    #[arg(min_len = 1)]
    workflow_id: &str,
    /// The workflow's input, as JSON.
    data: Option<Json>,
    /// Waits up to 30 seconds for the run to end, and returns what its nodes put out.
    #[arg(default = true)]
    wait_for_completion: bool,
    #[inject] n8n: &N8n,
    ctx: &ToolContext,
) -> Result<Run, ToolError> {
    let workflow: Published = n8n
        .api
        .get(&["workflows", workflow_id], &[without_pinned_data()])
        .await?;
    let node = workflow.webhook()?;
    let (method, path) = address(node)?;
    let mut request = request(n8n, method, "webhook", &path, data)?;
    let mark = format!("{:032x}", fastrand::u128(..));
    request.add_headers(Headers([(MARK_HEADER.into(), mark.clone())].into()))?;

    let time_allowed = request.deadline - Instant::now();
    ctx.confirm(format!(
        "Run the n8n workflow {:?} through {} /webhook/{path}",
        workflow.name, request.method
    ))
    .await?;
    request.deadline = Instant::now() + time_allowed;

    let mut run = Run {
        reply: send(n8n, &request).await?,
        execution: None,
        note: None,
    };
    if wait_for_completion {
        // The workflow has started. An error from here on would invite the model to start it again.
        let note = |reason| {
            Some(format!(
                "The workflow started, so do not run it again, but {reason}. Look with n8n_list_executions."
            ))
        };
        match timeout_at(
            Instant::now() + WAIT,
            find_run(n8n, workflow_id, &node.name, &mark),
        )
        .await
        {
            Ok(Ok(record)) => run.execution = Some(record.into_detail(n8n)),
            Ok(Err(error)) => run.note = note(format!("its result could not be read ({error})")),
            Err(_) => run.note = note("it is still running, or n8n does not save its runs".into()),
        }
    }
    Ok(run)
}

fn request(
    n8n: &N8n,
    method: Method,
    prefix: &str,
    path: &str,
    data: Option<Json>,
) -> Result<Request, ToolError> {
    let segments: Vec<&str> = [prefix].into_iter().chain(path.split('/')).collect();
    let mut request = n8n.webhooks.request(method.into(), &segments, &[])?;
    // Even a GET starts a run.
    request.safety = Safety::Unsafe;
    request.max_bytes = MAX_REPLY_BYTES;
    // An object inside a string has one meaning.
    let unquoted = |data: &Json| Json::parse(&serde_json::from_str::<String>(data.as_str()).ok()?);
    match data.map(|data| {
        unquoted(&data)
            .filter(|inner| inner.as_str().starts_with(['{', '[']))
            .unwrap_or(data)
    }) {
        Some(data) if matches!(method, Method::Get | Method::Head) => {
            let pairs = data.to_pairs().ok_or_else(|| {
                ToolError::invalid_argument(
                    "/data",
                    "GET and HEAD take an object, to send as the query",
                )
            })?;
            request.url.query_pairs_mut().extend_pairs(pairs);
        }
        Some(data) => request.set_body(data.as_str().to_owned(), "application/json"),
        None => {}
    }
    Ok(request)
}

async fn send(n8n: &N8n, request: &Request) -> Result<WebhookReply, ToolError> {
    let reply = n8n.webhooks.send(request).await?;
    let text = n8n.redact(&String::from_utf8_lossy(&reply.body));
    let json = if reply.truncated {
        None
    } else {
        Json::parse(&text)
    };
    Ok(WebhookReply {
        status: reply.status.as_u16(),
        data: json.unwrap_or_else(|| Json::string(&text)),
        truncated: reply.truncated,
    })
}

/// The version of a workflow that its webhooks run, which may be older than the editor's.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Published {
    name: String,
    active_version: Option<Version>,
}

#[derive(Deserialize)]
struct Version {
    nodes: Vec<Node>,
}

impl Published {
    fn webhook(&self) -> Result<&Node, ToolError> {
        let refuse =
            |reason: &str| ToolError::failed(format!("the workflow {:?} {reason}", self.name));
        let version = self
            .active_version
            .as_ref()
            .ok_or_else(|| refuse("is not published; n8n_publish_workflow does that"))?;
        let mut webhooks = version
            .nodes
            .iter()
            .filter(|node| node.kind == "n8n-nodes-base.webhook" && !node.disabled);
        match (webhooks.next(), webhooks.next()) {
            (Some(node), None) => Ok(node),
            (None, _) => Err(refuse(
                "has no Webhook node, and n8n's API has no other way to start one",
            )),
            (Some(_), Some(_)) => Err(refuse(
                "has several Webhook nodes; call one with n8n_trigger_webhook",
            )),
        }
    }
}

/// Where a Webhook node listens. n8n stores no parameter that has its default value.
fn address(node: &Node) -> Result<(Method, String), ToolError> {
    let refuse = || {
        ToolError::failed(
            "the webhook's path or method has variable parts; call it with n8n_trigger_webhook",
        )
    };
    let method = match &node.parameters["httpMethod"] {
        Value::Null if node.parameters["multipleMethods"] == true => Method::Post,
        Value::Null => Method::Get,
        Value::Array(methods) if methods.iter().any(|method| method == "POST") => Method::Post,
        Value::Array(methods) => methods
            .first()
            .and_then(|method| Method::deserialize(method).ok())
            .ok_or_else(refuse)?,
        method => Method::deserialize(method).map_err(|_| refuse())?,
    };
    let named = node.parameters["path"]
        .as_str()
        .map(|path| path.trim().trim_matches('/'))
        .filter(|path| !path.is_empty());
    // Without an id n8n makes up another path, and this one could be another workflow's.
    let path = node
        .webhook_id
        .as_deref()
        .map(|id| named.unwrap_or(id))
        .filter(|path| !path.starts_with(['=', ':']) && !path.contains("/:"));
    Ok((method, path.ok_or_else(refuse)?.to_owned()))
}

/// Polls until the marked run has stopped. Other runs of the workflow may be going on.
async fn find_run(
    n8n: &N8n,
    workflow_id: &str,
    node: &str,
    mark: &str,
) -> Result<Record, ToolError> {
    let mut others = HashSet::new();
    let mut pauses = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(100))
        .with_max_delay(Duration::from_secs(2))
        .without_max_times()
        .build();
    loop {
        sleep(pauses.next().unwrap_or_default()).await;
        let filters = vec![("workflowId", workflow_id.to_owned())];
        let (recent, _) = n8n
            .list::<Execution>("executions", filters, RECENT_EXECUTIONS, None)
            .await?;
        let has_ended = |run: &Execution| {
            !matches!(run.status, Status::New | Status::Running | Status::Waiting)
        };
        for run in recent
            .into_iter()
            .filter(|run| has_ended(run) && others.insert(run.id.clone()))
        {
            let record = Record::fetch(n8n, &run.id).await?;
            if record.request_header(node, MARK_HEADER).as_deref() == Some(mark) {
                return Ok(record);
            }
        }
    }
}
