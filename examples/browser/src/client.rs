//! The page's side. None of these futures is `Send`.

use gloo_net::http::Request;
use tool_runtime::tool;
use tool_runtime::wasm::ToolRegistry;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Notification, NotificationOptions};

use crate::definitions::{self, Refusal, User};

/// The page's tools, for JavaScript.
#[wasm_bindgen]
pub fn registry() -> Result<ToolRegistry, JsError> {
    Ok(crate::tools().build()?.into())
}

#[tool(implements = definitions::get_user, client)]
async fn get_user(id: u32) -> Result<User, String> {
    let Ok(response) = Request::get(&format!("/api/users/{id}")).send().await else {
        return Err("the server could not be reached; check the connection and try again".into());
    };
    // A proxy or a captive portal may answer instead, with nothing or with a page of HTML.
    if response.ok() {
        let unreadable = |_| "the server's answer could not be read".into();
        return response.json().await.map_err(unreadable);
    }
    Err(match response.json().await {
        Ok(Refusal { reason }) => reason,
        Err(_) => format!("the server failed with status {}", response.status()),
    })
}

#[tool(implements = definitions::show_notification, client)]
async fn show_notification(title: &str, body: &str) -> Result<(), String> {
    // Phones either have no `Notification`, or grant permission and then refuse to construct one.
    let unsupported = |_| "this browser cannot show notifications from a page";
    let asking = Notification::request_permission().map_err(unsupported)?;
    let permission = JsFuture::from(asking).await.map_err(unsupported)?;
    if permission == "denied" {
        return Err(
            "notifications are blocked; allow them in the browser's settings for this site".into(),
        );
    }
    if permission != "granted" {
        return Err("permission was not given; try again and choose Allow".into());
    }
    let options = NotificationOptions::new();
    options.set_body(body);
    Notification::new_with_options(title, &options).map_err(unsupported)?;
    Ok(())
}
