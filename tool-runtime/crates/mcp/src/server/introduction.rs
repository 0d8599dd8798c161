//! What the server says of itself: `initialize` and `server/discover`.

use serde_json::{Value, json};
use tool_runtime_core::Tool;
use tool_runtime_core::json::Json;

use super::handshake::Handshake;
use super::peer::Peer;
use super::request::Request;
use super::revision::Revision;
use super::state::Dispatcher;

impl Dispatcher {
    pub(super) fn initialize(&self, peer: &Peer, request: &Request<'_>) -> Value {
        let asked = request
            .param("protocolVersion")
            .and_then(Json::as_str)
            .and_then(Revision::from_name);
        let revision = asked
            .filter(|asked| !asked.is_modern())
            .unwrap_or(Revision::NEWEST_LEGACY);
        peer.shake_hands(Handshake::new(revision, request.param("capabilities")));
        self.introduce(json!({ "protocolVersion": revision.name(), "serverInfo": self.identity() }))
    }

    pub(super) fn discovery(&self) -> Value {
        self.introduce(json!({
            "resultType": "complete",
            "supportedVersions": Revision::NEWEST_FIRST.map(Revision::name),
            "ttlMs": 0,
            "cacheScope": "private",
            "_meta": { "io.modelcontextprotocol/serverInfo": self.identity() },
        }))
    }

    fn identity(&self) -> Value {
        json!({ "name": self.server.name, "version": self.server.version })
    }

    fn introduce(&self, mut result: Value) -> Value {
        result["capabilities"] = self.capabilities();
        if let Some(instructions) = &self.server.instructions {
            result["instructions"] = json!(instructions);
        }
        result
    }

    fn capabilities(&self) -> Value {
        let mut capabilities = json!({ "tools": { "listChanged": true } });
        if self.offers_resources() {
            capabilities["resources"] = json!({ "listChanged": true, "subscribe": true });
        }
        if self.offers_prompts() {
            capabilities["prompts"] = json!({ "listChanged": true });
        }
        let has_arguments = |tool: &Tool| tool.definition().arguments().next().is_some();
        let (resources, prompts) = (self.registry().resources(), self.registry().prompts());
        if resources.iter().chain(&prompts).any(has_arguments) {
            capabilities["completions"] = json!({});
        }
        capabilities
    }

    pub(super) fn offers_resources(&self) -> bool {
        self.registry().has_had_resources()
    }

    pub(super) fn offers_prompts(&self) -> bool {
        self.registry().has_had_prompts()
    }
}
