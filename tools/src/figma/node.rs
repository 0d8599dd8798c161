//! Figma's node tree, cut down to what a model can use.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// About 40,000 tokens. A real file runs to tens of megabytes.
const BUDGET_BYTES: usize = 150_000;
/// Roughly what a node's own keys and punctuation take.
const NODE_OVERHEAD_BYTES: usize = 50;

/// What describes a design, as opposed to the editor's bookkeeping.
const USEFUL: [&str; 33] = [
    "absoluteBoundingBox",
    "backgroundColor",
    "characters",
    "componentId",
    "componentProperties",
    "cornerRadius",
    "counterAxisAlignItems",
    "counterAxisSpacing",
    "effects",
    "fillGeometry",
    "fills",
    "itemSpacing",
    "layoutMode",
    "layoutSizingHorizontal",
    "layoutSizingVertical",
    "layoutWrap",
    "opacity",
    "paddingBottom",
    "paddingLeft",
    "paddingRight",
    "paddingTop",
    "primaryAxisAlignItems",
    "rectangleCornerRadii",
    "relativeTransform",
    "rotation",
    "size",
    "strokeAlign",
    "strokeGeometry",
    "strokeWeight",
    "strokes",
    "style",
    "styles",
    "visible",
];

/// A page, frame or layer.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    /// Its id.
    pub id: String,
    /// Its name in the layers panel.
    pub name: String,
    /// Such as `CANVAS`, `FRAME` or `TEXT`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Its text, bounds, layout, paints and styles, under Figma's names.
    #[serde(flatten)]
    pub properties: Map<String, Value>,
    /// What it holds, down to the depth asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<Node>,
    /// How many children were left out for size. `figma_get_nodes` on this node shows more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub omitted_children: Option<usize>,
}

impl Node {
    /// Drops the properties that say nothing, and returns the size of what is left.
    fn slim(&mut self) -> usize {
        self.properties.retain(|name, value| {
            USEFUL.contains(&name.as_str())
                && !value.is_null()
                && value.as_array().is_none_or(|list| !list.is_empty())
        });
        let properties = serde_json::to_vec(&self.properties).map_or(0, |json| json.len());
        NODE_OVERHEAD_BYTES + self.id.len() + self.name.len() + properties
    }
}

/// Fits trees into the budget level by level, so that detail is lost before outline is.
pub(super) fn trim<'a>(roots: impl IntoIterator<Item = &'a mut Node>) {
    let mut queue: VecDeque<&mut Node> = roots.into_iter().collect();
    let mut spent: usize = queue.iter_mut().map(|root| root.slim()).sum();
    while let Some(node) = queue.pop_front() {
        let mut kept = 0;
        while kept < node.children.len() && spent < BUDGET_BYTES {
            spent += node.children[kept].slim();
            kept += 1;
        }
        node.omitted_children = Some(node.children.len() - kept).filter(|&omitted| omitted > 0);
        node.children.truncate(kept);
        queue.extend(&mut node.children);
    }
}
