use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tool_runtime::{ToolError, tool};

use super::N8n;

/// A workflow, without its nodes.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Workflow {
    /// Its id.
    pub id: String,
    /// Its name.
    pub name: String,
    /// Whether it is published, so that its triggers run.
    pub active: bool,
    /// Whether it is archived.
    #[serde(default)]
    pub is_archived: bool,
    /// Its tags.
    #[serde(default)]
    pub tags: Vec<Tag>,
    /// When it last changed.
    pub updated_at: String,
}

/// A label on a workflow.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tag {
    /// Its name.
    pub name: String,
}

/// A page of workflows.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Workflows {
    /// The workflows.
    pub workflows: Vec<Workflow>,
    /// Present when there are more: the `cursor` of the next page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

/// A workflow as it is in the editor.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkflowDetail {
    /// Its name and state.
    #[serde(flatten)]
    pub workflow: Workflow,
    /// What its author says of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Its steps.
    pub nodes: Vec<Node>,
    /// Which nodes each node feeds, by name.
    pub connections: Map<String, Value>,
}

/// A step of a workflow.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    /// Its name.
    pub name: String,
    /// Such as `n8n-nodes-base.webhook`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Whether it is switched off.
    #[serde(default)]
    pub disabled: bool,
    /// Its settings. Secrets are hidden, and long values are cut.
    #[serde(default)]
    pub parameters: Value,
    /// The id that n8n gave its webhook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhook_id: Option<String>,
}

/// Lists n8n workflows.
#[tool(title = "List n8n workflows", read_only, open_world, tags("n8n"))]
pub async fn n8n_list_workflows(
    /// Only those that are published, or only those that are not.
    active: Option<bool>,
    /// Only those with these tags.
    tags: Option<Vec<String>>,
    /// The most workflows to return.
    #[arg(min = 1, max = 1000, default = 50)]
    limit: usize,
    /// The `nextCursor` of the page before.
    cursor: Option<String>,
    #[inject] n8n: &N8n,
) -> Result<Workflows, ToolError> {
    let mut filters = vec![without_pinned_data()];
    filters.extend(active.map(|active| ("active", active.to_string())));
    filters.extend(
        tags.filter(|tags| !tags.is_empty())
            .map(|tags| ("tags", tags.join(","))),
    );
    let (workflows, next_cursor) = n8n.list("workflows", filters, limit, cursor).await?;
    Ok(Workflows {
        workflows,
        next_cursor,
    })
}

/// Gets an n8n workflow's nodes and connections.
#[tool(
    title = "Read an n8n workflow",
    read_only,
    open_world,
    rename_all = "camelCase",
    tags("n8n")
)]
pub async fn n8n_get_workflow(
    /// The workflow's id.
    #[arg(min_len = 1)]
    workflow_id: &str,
    #[inject] n8n: &N8n,
) -> Result<WorkflowDetail, ToolError> {
    let mut detail: WorkflowDetail = n8n
        .api
        .get(&["workflows", workflow_id], &[without_pinned_data()])
        .await?;
    detail.description = detail.description.map(|text| n8n.redact(&text));
    for node in &mut detail.nodes {
        n8n.tidy(&mut node.parameters);
    }
    Ok(detail)
}

/// Publishes (activates) the latest version of an n8n workflow, so that its triggers start to run.
#[tool(
    title = "Publish an n8n workflow",
    idempotent,
    destructive,
    open_world,
    rename_all = "camelCase",
    tags("n8n")
)]
pub async fn n8n_publish_workflow(
    /// The workflow's id.
    #[arg(min_len = 1)]
    workflow_id: &str,
    #[inject] n8n: &N8n,
) -> Result<Workflow, ToolError> {
    // Before 2.33, n8n has only the second name.
    let [new, old] = ["publish", "activate"].map(|action| ["workflows", workflow_id, action]);
    n8n.api.post_to_any(&[&new, &old], Some(&Map::new())).await
}

/// Unpublishes (deactivates) an n8n workflow, so that its triggers stop.
#[tool(
    title = "Unpublish an n8n workflow",
    idempotent,
    destructive,
    open_world,
    rename_all = "camelCase",
    tags("n8n")
)]
pub async fn n8n_unpublish_workflow(
    /// The workflow's id.
    #[arg(min_len = 1)]
    workflow_id: &str,
    #[inject] n8n: &N8n,
) -> Result<Workflow, ToolError> {
    let [new, old] = ["unpublish", "deactivate"].map(|action| ["workflows", workflow_id, action]);
    n8n.api.post_to_any(&[&new, &old], None::<&()>).await
}

/// Pinned data is test input: large, and often real people's records.
pub(super) fn without_pinned_data() -> (&'static str, String) {
    ("excludePinnedData", "true".into())
}
