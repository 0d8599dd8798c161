//! The page's side. None of these futures is `Send`.

use gloo_net::http::Request;
use tool_runtime::wasm::ToolRegistry;
use tool_runtime::{ToolError, tool};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Notification, NotificationOptions};

use crate::definitions::{self, Notified, User};

/// The page's tools, for JavaScript.
#[wasm_bindgen]
pub fn registry() -> Result<ToolRegistry, JsError> {
    Ok(crate::tools().build()?.into())
}

#[tool(implements = definitions::get_user, client)]
async fn get_user(id: u32) -> Result<User, Box<dyn std::error::Error>> {
    let response = Request::get(&format!("/api/users/{id}")).send().await?;
    if !response.ok() {
        return Err(response.text().await?.into());
    }
    Ok(response.json().await?)
}

#[tool(implements = definitions::show_notification, client)]
async fn show_notification(title: &str, body: &str) -> Result<Notified, ToolError> {
    let shown = JsFuture::from(Notification::request_permission()?).await? == "granted";
    if shown {
        let options = NotificationOptions::new();
        options.set_body(body);
        Notification::new_with_options(title, &options)?;
    }
    Ok(Notified { shown })
}
