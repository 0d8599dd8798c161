use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_runtime::{ToolError, tool};

use super::{Figma, FileKey, NodeId};

/// A comment on a file.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Comment {
    /// Its id.
    pub id: String,
    /// Who wrote it.
    pub author: String,
    /// What it says.
    pub message: String,
    /// When it was written.
    pub created_at: String,
    /// When it was resolved, if it has been.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved_at: Option<String>,
    /// For a reply, the comment that it answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_id: Option<String>,
    /// The node that it is pinned to, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_id: Option<String>,
}

#[derive(Deserialize)]
struct ApiComment {
    id: String,
    user: ApiUser,
    message: String,
    created_at: String,
    resolved_at: Option<String>,
    parent_id: Option<String>,
    client_meta: Option<ApiPin>,
}

#[derive(Deserialize)]
struct ApiUser {
    handle: String,
}

#[derive(Deserialize)]
struct ApiPin {
    node_id: Option<String>,
}

impl From<ApiComment> for Comment {
    fn from(comment: ApiComment) -> Self {
        Self {
            id: comment.id,
            author: comment.user.handle,
            message: comment.message,
            created_at: comment.created_at,
            resolved_at: comment.resolved_at,
            parent_id: comment.parent_id.filter(|id| !id.is_empty()),
            node_id: comment.client_meta.and_then(|pin| pin.node_id),
        }
    }
}

/// A page of a file's comments, newest first.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Comments {
    /// The comments.
    pub comments: Vec<Comment>,
    /// How many the file has.
    pub total: usize,
    /// Present when there are more: the `offset` of the next page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

/// Lists the comments on a Figma file, newest first.
#[tool(
    title = "Read Figma comments",
    read_only,
    open_world,
    rename_all = "camelCase",
    tags("figma")
)]
pub async fn figma_get_comments(
    /// The file's key, or a link to it.
    file_key: FileKey,
    /// How many comments to skip.
    #[arg(max = 1_000_000, default = 0)]
    offset: usize,
    /// The most comments to return.
    #[arg(min = 1, max = 1000, default = 100)]
    limit: usize,
    #[inject] figma: &Figma,
) -> Result<Comments, ToolError> {
    #[derive(Deserialize)]
    struct Response {
        comments: Vec<ApiComment>,
    }

    // Figma has no pages, and promises no order.
    let Response { mut comments } = figma
        .api
        .get(&["files", &file_key.0, "comments"], &[])
        .await?;
    comments.sort_by(|a, b| (&b.created_at, &b.id).cmp(&(&a.created_at, &a.id)));
    let total = comments.len();
    Ok(Comments {
        comments: comments
            .into_iter()
            .skip(offset)
            .take(limit)
            .map(Comment::from)
            .collect(),
        total,
        next_offset: Some(offset + limit).filter(|&next| next < total),
    })
}

/// A position in pixels.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Point {
    /// From the left.
    pub x: f64,
    /// From the top.
    pub y: f64,
}

/// Where a comment goes: `x` and `y` on the canvas, or a node and an offset within it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Pin {
    /// From the left of the canvas, or of the node.
    pub x: Option<f64>,
    /// From the top of the canvas, or of the node.
    pub y: Option<f64>,
    /// The frame to pin it to.
    pub node_id: Option<NodeId>,
    /// The same as `x` and `y`, within the node. Its top left corner when left out.
    pub node_offset: Option<Point>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Position {
    Canvas(Point),
    Node { node_id: NodeId, node_offset: Point },
}

impl Pin {
    fn position(self) -> Result<Position, ToolError> {
        let on_node = |node_id, node_offset| {
            Ok(Position::Node {
                node_id,
                node_offset,
            })
        };
        match (self.node_id, self.node_offset, self.x, self.y) {
            (None, None, Some(x), Some(y)) => Ok(Position::Canvas(Point { x, y })),
            (Some(node), None, Some(x), Some(y)) => on_node(node, Point { x, y }),
            (Some(node), offset, None, None) => on_node(node, offset.unwrap_or_default()),
            _ => Err(ToolError::invalid_argument(
                "/clientMeta",
                "give `x` and `y`, or a `node_id` with at most one position",
            )),
        }
    }
}

/// Posts a comment on a Figma file, or a reply to one.
#[tool(
    title = "Post a Figma comment",
    destructive = false,
    confirm,
    open_world,
    rename_all = "camelCase",
    tags("figma")
)]
pub async fn figma_post_comment(
    /// The file's key, or a link to it.
    file_key: FileKey,
    /// What to say.
    #[arg(min_len = 1)]
    message: &str,
    /// Where to pin it.
    client_meta: Option<Pin>,
    /// The comment to reply to, which must not be a reply itself.
    comment_id: Option<String>,
    #[inject] figma: &Figma,
) -> Result<Comment, ToolError> {
    #[derive(Serialize)]
    struct NewComment<'a> {
        message: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        client_meta: Option<Position>,
        #[serde(skip_serializing_if = "Option::is_none")]
        comment_id: Option<String>,
    }

    let body = NewComment {
        message,
        client_meta: client_meta.map(Pin::position).transpose()?,
        comment_id,
    };
    let posted: ApiComment = figma
        .api
        .post(&["files", &file_key.0, "comments"], Some(&body))
        .await?;
    Ok(posted.into())
}
