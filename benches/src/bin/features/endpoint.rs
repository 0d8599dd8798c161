//! Requests to the MCP endpoint's router, with no socket in between.

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::Request;
use benches::time;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tool_runtime::mcp::Http;
use tower::ServiceExt;

pub struct Endpoint {
    router: Router,
    authorization: Option<String>,
}

impl Endpoint {
    pub fn new(http: &Http, token: Option<&str>) -> Self {
        Self {
            router: http.router(),
            authorization: token.map(|token| format!("Bearer {token}")),
        }
    }

    /// Nanoseconds for a request, whose reply must hold `expected`.
    pub fn time(&self, runtime: &Runtime, method: &str, params: &Value, expected: &str) -> f64 {
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let message = axum::body::Bytes::from(message.to_string());
        let post = async || {
            let mut request = Request::post("/mcp")
                .header("host", "localhost")
                .header("content-type", "application/json")
                .header("mcp-protocol-version", "2025-11-25");
            if let Some(authorization) = &self.authorization {
                request = request.header("authorization", authorization);
            }
            let request = request.body(Body::from(message.clone())).unwrap();
            let response = self.router.clone().oneshot(request).await.unwrap();
            to_bytes(response.into_body(), usize::MAX).await.unwrap()
        };
        let reply = runtime.block_on(post());
        let reply = String::from_utf8_lossy(&reply);
        assert!(reply.contains(expected), "{method}: {reply:.300}");
        time(|| runtime.block_on(post()))
    }
}
