use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tool_runtime::{ToolError, tool};

use super::N8n;
use super::shorten::clip;

/// How many items, and how many bytes of them, are shown of the last node and of each other one.
const FINAL_SAMPLE: (usize, usize) = (20, 100_000);
const OTHER_SAMPLE: (usize, usize) = (1, 5000);

/// How far an execution has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(
    missing_docs,
    reason = "variant docs would lengthen every model's prompt"
)]
#[schemars(description = "")]
pub enum Status {
    New,
    Running,
    Waiting,
    Success,
    Error,
    Canceled,
    Crashed,
    Unknown,
}

/// One run of a workflow.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Execution {
    /// Its id.
    pub id: String,
    /// The workflow that ran.
    pub workflow_id: String,
    /// How far it has come.
    pub status: Status,
    /// What started it, such as `webhook` or `manual`.
    pub mode: String,
    /// When it started.
    pub started_at: Option<String>,
    /// When it stopped.
    pub stopped_at: Option<String>,
}

/// A page of executions, newest first.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Executions {
    /// The executions.
    pub executions: Vec<Execution>,
    /// Present when there are more: the `cursor` of the next page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

/// A run and what came of it.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExecutionDetail {
    /// Its id and state.
    #[serde(flatten)]
    pub execution: Execution,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The node that ran last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_node: Option<String>,
    /// What each node put out on its last run, by name. Absent when n8n gave no data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<BTreeMap<String, NodeRun>>,
}

/// What a node put out.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeRun {
    /// How many items there were.
    pub item_count: usize,
    /// The first 20 for the last node, and the first for the others. Secrets are hidden, and an item that is too large becomes cut text.
    pub items: Vec<Value>,
}

/// Lists the runs of n8n workflows, newest first. Ask for the status `running` to see those in progress.
#[tool(
    title = "List n8n executions",
    read_only,
    open_world,
    rename_all = "camelCase",
    tags("n8n")
)]
pub async fn n8n_list_executions(
    /// Only this workflow's.
    workflow_id: Option<String>,
    /// Only those in this state.
    status: Option<Status>,
    /// The most executions to return.
    #[arg(min = 1, max = 1000, default = 50)]
    limit: usize,
    /// The `nextCursor` of the page before.
    cursor: Option<String>,
    #[inject] n8n: &N8n,
) -> Result<Executions, ToolError> {
    let mut filters = Vec::from_iter(workflow_id.map(|id| ("workflowId", id)));
    filters.extend(status.map(|status| ("status", format!("{status:?}").to_lowercase())));
    let (executions, next_cursor) = n8n.list("executions", filters, limit, cursor).await?;
    Ok(Executions {
        executions,
        next_cursor,
    })
}

/// Gets one run of an n8n workflow: its status, its error, and what its nodes put out.
#[tool(
    title = "Read an n8n execution",
    read_only,
    open_world,
    rename_all = "camelCase",
    tags("n8n")
)]
pub async fn n8n_get_execution(
    /// The execution's id, a number.
    #[arg(pattern = "^[0-9]+$")]
    execution_id: &str,
    #[inject] n8n: &N8n,
) -> Result<ExecutionDetail, ToolError> {
    Ok(Record::fetch(n8n, execution_id).await?.into_detail(n8n))
}

/// An execution with its data, as n8n stores it.
#[derive(Deserialize)]
pub(super) struct Record {
    #[serde(flatten)]
    execution: Execution,
    data: Option<Data>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    result_data: Option<Results>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Results {
    run_data: Option<BTreeMap<String, Vec<Task>>>,
    last_node_executed: Option<String>,
    error: Option<ExecutionError>,
}

#[derive(Deserialize)]
struct Task {
    data: Option<Outputs>,
}

#[derive(Deserialize)]
struct Outputs {
    /// One list for each of the node's outputs.
    #[serde(default)]
    main: Vec<Option<Vec<Item>>>,
}

#[derive(Deserialize)]
struct Item {
    /// Left as text, since only a sample is shown.
    json: Option<Box<RawValue>>,
}

impl Item {
    fn value(&self) -> Value {
        let text = self.json.as_deref().unwrap_or(RawValue::NULL).get();
        serde_json::from_str(text)
            .unwrap_or_else(|error| format!("[this item cannot be read: {error}]").into())
    }
}

#[derive(Deserialize)]
struct ExecutionError {
    message: Option<String>,
}

impl Record {
    pub(super) async fn fetch(n8n: &N8n, id: &str) -> Result<Self, ToolError> {
        n8n.api
            .get(&["executions", id], &[("includeData", "true".into())])
            .await
    }

    /// A header of the request that the named webhook node received.
    pub(super) fn request_header(&self, node: &str, header: &str) -> Option<String> {
        let task = self
            .data
            .as_ref()?
            .result_data
            .as_ref()?
            .run_data
            .as_ref()?
            .get(node)?
            .first()?;
        let request = task.data.as_ref()?.main.iter().flatten().flatten().next()?;
        request.value()["headers"][header].as_str().map(Into::into)
    }

    pub(super) fn into_detail(self, n8n: &N8n) -> ExecutionDetail {
        let results = self
            .data
            .and_then(|data| data.result_data)
            .unwrap_or_default();
        let last_node = results.last_node_executed;
        let summarise = |(name, mut tasks): (String, Vec<Task>)| {
            let outputs = tasks
                .pop()
                .and_then(|task| task.data)
                .map(|data| data.main)
                .unwrap_or_default();
            let all = outputs.iter().flatten().flatten();
            let item_count = all.clone().count();
            let (max_items, mut bytes_left) = if last_node.as_ref() == Some(&name) {
                FINAL_SAMPLE
            } else {
                OTHER_SAMPLE
            };
            let mut items: Vec<_> = all.take(max_items).map(Item::value).collect();
            for item in &mut items {
                n8n.tidy(item);
                let text = item.to_string();
                let room = bytes_left;
                bytes_left = room.saturating_sub(text.len());
                if text.len() > room {
                    *item = clip(text, room).into();
                }
            }
            (name, NodeRun { item_count, items })
        };
        ExecutionDetail {
            execution: self.execution,
            error: results
                .error
                .and_then(|error| error.message)
                .map(|message| n8n.redact(&message)),
            nodes: results
                .run_data
                .map(|nodes| nodes.into_iter().map(summarise).collect()),
            last_node,
        }
    }
}
