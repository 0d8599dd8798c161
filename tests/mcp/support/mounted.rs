//! A client on a router in the test's own process, whose registry the test can change.

use axum::body::{Body, BodyDataStream};
use axum::http::Request;
use futures_util::StreamExt;
use serde_json::{Value, json};
use tool_runtime::Registry;
use tool_runtime::mcp::{Authenticator, Http, Server};
use tower::ServiceExt;

use super::{Message, request};

pub struct Mounted(axum::Router);

pub struct Events {
    pub status: u16,
    body: BodyDataStream,
}

impl Mounted {
    pub fn new(registry: &Registry, authenticator: impl Authenticator) -> Self {
        Self(Http::new(Server::new(registry.clone()), authenticator).router())
    }

    /// Sends a message in its modern form.
    pub async fn post(&self, token: &str, message: Value) -> Events {
        let request = Request::post("/mcp")
            .header("host", "localhost")
            .header("authorization", format!("Bearer {token}"))
            .header("content-type", "application/json")
            .header("mcp-protocol-version", "2026-07-28")
            .header("mcp-method", message["method"].as_str().unwrap());
        let name = message["params"]["name"].as_str().into_iter();
        let request = name.fold(request, |request, name| request.header("mcp-name", name));
        let request = request.body(Body::from(message.modern().to_string()));
        let response = self.0.clone().oneshot(request.unwrap()).await.unwrap();
        Events {
            status: response.status().as_u16(),
            body: response.into_body().into_data_stream(),
        }
    }

    /// Listens for changes of every list.
    pub async fn listen(&self, token: &str) -> Events {
        let lists = json!({ "toolsListChanged": true, "resourcesListChanged": true, "promptsListChanged": true });
        let listen = request(9, "subscriptions/listen", json!({ "notifications": lists }));
        self.post(token, listen).await
    }
}

impl Events {
    /// The messages that come next. There are none if a stream has only its keep-alive to send.
    pub async fn next(&mut self) -> Option<Vec<Value>> {
        let chunk = self.body.next().await?.unwrap();
        let lines = str::from_utf8(&chunk).unwrap().lines();
        let messages = lines.filter_map(|line| line.strip_prefix("data:"));
        Some(Vec::from_iter(
            messages.map(|message| serde_json::from_str(message).unwrap()),
        ))
    }
}
