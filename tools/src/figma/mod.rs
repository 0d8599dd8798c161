//! Figma's files, nodes, images and comments. Provide a [`Figma`] to the registry.

mod comments;
mod files;
mod ids;
mod node;

use crate::net::Service;
pub use crate::net::SettingError;
pub use comments::{Comment, Comments, Pin, Point, figma_get_comments, figma_post_comment};
pub use files::{
    File, Geometry, ImageFormat, Images, Named, Nodes, figma_get_file, figma_get_images,
    figma_get_nodes,
};
pub use ids::{FileKey, NodeId};
pub use node::Node;

/// An account on Figma's REST API.
pub struct Figma {
    api: Service,
}

impl Figma {
    /// Where Figma's API is.
    pub const BASE_URL: &str = "https://api.figma.com/v1";

    /// Uses a personal access token at `base_url`, usually [`Self::BASE_URL`].
    ///
    /// # Errors
    /// When the URL is not HTTP, or the token cannot be sent in a header.
    pub fn new(base_url: &str, access_token: &str) -> Result<Self, SettingError> {
        Ok(Self {
            api: Service::new("Figma", base_url)?.with_key("x-figma-token", access_token)?,
        })
    }
}
