use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_runtime::{ToolError, tool};

use super::ids::joined;
use super::node::trim;
use super::{Figma, FileKey, Node, NodeId};

const MAX_NAMED: usize = 200;

/// Whether to include vector outlines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(
    missing_docs,
    reason = "variant docs would lengthen every model's prompt"
)]
#[schemars(description = "")]
pub enum Geometry {
    None,
    Paths,
}

/// A file's outline.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct File {
    /// The file's name.
    pub name: String,
    /// The id of this version.
    pub version: String,
    /// When it last changed.
    pub last_modified: String,
    /// The root, whose children are the pages.
    pub document: Node,
    /// Up to 200 components, by node id.
    pub components: BTreeMap<String, Named>,
    /// Up to 200 styles, by id.
    pub styles: BTreeMap<String, Named>,
    /// How many more components and styles there are.
    #[serde(default)]
    pub omitted_components_and_styles: usize,
}

/// A component or style.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Named {
    /// Its name.
    pub name: String,
    /// What its author says of it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// For a style, such as `FILL` or `TEXT`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub style_type: Option<String>,
}

/// Gets a Figma file's pages, frames, components and styles. Figma allows few of these calls a minute, or a month on free plans.
#[tool(
    title = "Read a Figma file",
    read_only,
    open_world,
    rename_all = "camelCase",
    tags("figma")
)]
pub async fn figma_get_file(
    /// The file's key, or a link to it.
    file_key: FileKey,
    /// A version's id. The current one when left out.
    version: Option<String>,
    /// Levels to return: 1 is the pages, 2 adds their top frames.
    #[arg(min = 1, max = 20, default = 2)]
    depth: u8,
    /// `paths` adds vector outlines.
    #[arg(default = "none")]
    geometry: Geometry,
    #[inject] figma: &Figma,
) -> Result<File, ToolError> {
    let mut query = vec![("depth", depth.to_string())];
    query.extend(version.map(|version| ("version", version)));
    query.extend((geometry == Geometry::Paths).then(|| ("geometry", "paths".into())));
    let mut file: File = figma.api.get(&["files", &file_key.0], &query).await?;
    trim([&mut file.document]);
    for named in [&mut file.components, &mut file.styles] {
        file.omitted_components_and_styles += named.len().saturating_sub(MAX_NAMED);
        *named = std::mem::take(named).into_iter().take(MAX_NAMED).collect();
    }
    Ok(file)
}

/// Some nodes of a file.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Nodes {
    /// The file's name.
    pub name: String,
    /// The nodes, by id.
    pub nodes: BTreeMap<String, Node>,
    /// The ids that the file does not have.
    pub missing: Vec<String>,
}

/// Gets frames or layers of a Figma file by id, with their text, layout and colours.
#[tool(
    title = "Read Figma nodes",
    read_only,
    open_world,
    rename_all = "camelCase",
    tags("figma")
)]
pub async fn figma_get_nodes(
    /// The file's key, or a link to it.
    file_key: FileKey,
    /// The nodes' ids, such as `12:34`.
    #[arg(min_len = 1, max_len = 100)]
    node_ids: Vec<NodeId>,
    /// Levels to return below each node.
    #[arg(min = 1, max = 20, default = 4)]
    depth: u8,
    #[inject] figma: &Figma,
) -> Result<Nodes, ToolError> {
    #[derive(Deserialize)]
    struct Response {
        name: String,
        nodes: BTreeMap<String, Option<Found>>,
    }
    #[derive(Deserialize)]
    struct Found {
        document: Node,
    }

    let query = [joined(&node_ids), ("depth", depth.to_string())];
    let reply: Response = figma
        .api
        .get(&["files", &file_key.0, "nodes"], &query)
        .await?;
    let mut nodes: BTreeMap<_, _> = reply
        .nodes
        .into_iter()
        .filter_map(|(id, found)| Some((id, found?.document)))
        .collect();
    trim(nodes.values_mut());
    let missing = absent(node_ids, &nodes, "the file has none of these nodes")?;
    Ok(Nodes {
        name: reply.name,
        nodes,
        missing,
    })
}

/// The format of a rendered image.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(
    missing_docs,
    reason = "variant docs would lengthen every model's prompt"
)]
#[schemars(description = "")]
pub enum ImageFormat {
    Png,
    Jpg,
    Svg,
    Pdf,
}

/// Rendered nodes.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Images {
    /// A link to each image, by node id. The links expire after 30 days.
    pub images: BTreeMap<String, String>,
    /// The nodes that could not be rendered: missing, invisible or empty.
    pub failed: Vec<String>,
}

/// Renders nodes of a Figma file as images, and returns links to them.
#[tool(
    title = "Render Figma images",
    read_only,
    open_world,
    rename_all = "camelCase",
    tags("figma")
)]
pub async fn figma_get_images(
    /// The file's key, or a link to it.
    file_key: FileKey,
    /// The nodes' ids, such as `12:34`.
    #[arg(min_len = 1, max_len = 100)]
    node_ids: Vec<NodeId>,
    /// The images' format.
    #[arg(default = "png")]
    format: ImageFormat,
    /// How much to enlarge them.
    #[arg(min = 0.01, max = 4, default = 1)]
    scale: f64,
    #[inject] figma: &Figma,
) -> Result<Images, ToolError> {
    #[derive(Deserialize)]
    struct Response {
        images: BTreeMap<String, Option<String>>,
    }

    let format = match format {
        ImageFormat::Png => "png",
        ImageFormat::Jpg => "jpg",
        ImageFormat::Svg => "svg",
        ImageFormat::Pdf => "pdf",
    };
    let query = [
        joined(&node_ids),
        ("format", format.into()),
        ("scale", scale.to_string()),
    ];
    let reply: Response = figma.api.get(&["images", &file_key.0], &query).await?;
    let images = reply
        .images
        .into_iter()
        .filter_map(|(id, link)| Some((id, link?)))
        .collect();
    let failed = absent(
        node_ids,
        &images,
        "Figma could render none of these nodes; they are missing, invisible or empty",
    )?;
    Ok(Images { images, failed })
}

/// The ids that Figma answered with `null`. An answer with nothing else in it is a failure.
fn absent<T>(
    asked: Vec<NodeId>,
    found: &BTreeMap<String, T>,
    when_none: &str,
) -> Result<Vec<String>, ToolError> {
    let absent: Vec<String> = asked
        .into_iter()
        .map(|id| id.0)
        .filter(|id| !found.contains_key(id))
        .collect();
    if found.is_empty() {
        Err(ToolError::failed(format!(
            "{when_none}: {}",
            absent.join(", ")
        )))
    } else {
        Ok(absent)
    }
}
