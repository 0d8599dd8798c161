//! Reads the JSON-RPC envelope of a parsed message.

use tool_runtime_core::Caller;
use tool_runtime_core::json::{Json, Node};
use tool_runtime_core::text::excerpt;

use super::fault::{Fault, FaultKind};
use super::handshake::Handshake;
use super::id::{Id, MAX_ID_BYTES};
use super::peer::Peer;
use super::revision::Revision;

const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
const SESSION: &str = "tool-runtime/session";
const IDEMPOTENCY_KEY: &str = "tool-runtime/idempotencyKey";

pub(super) enum Message<'a> {
    Request(Id, Result<Request<'a>, Fault>),
    Notification {
        method: &'a str,
        params: Option<Json<'a>>,
    },
    /// The client's answer to a request of ours. An error has no `result`.
    Response {
        id: Option<Id>,
        result: Option<Json<'a>>,
    },
}

impl<'a> Message<'a> {
    #[inline]
    pub(super) fn read(message: Json<'a>) -> Result<Self, Fault> {
        let [version, id, method, params] =
            pick(Some(message), ["jsonrpc", "id", "method", "params"])?;
        let is_json_rpc = version.and_then(Json::as_str) == Some("2.0");
        let malformed = || {
            Fault::invalid_request(
                "a message is an object with `\"jsonrpc\": \"2.0\"` and a `method`",
            )
        };
        let is_response =
            || method.is_none() && message.get("result").or(message.get("error")).is_some();
        match (id.map(Id::read), method.and_then(Json::as_str)) {
            (id, _) if is_response() => Ok(Self::Response {
                id: id.flatten(),
                result: message.get("result"),
            }),
            (Some(Some(id)), Some(method)) if is_json_rpc => {
                Ok(Self::Request(id, Request::read(method, params)))
            }
            (Some(Some(id)), _) => Ok(Self::Request(id, Err(malformed()))),
            (Some(None), _) => Err(Fault::invalid_request(format!(
                "a request's `id` is a string or a number of at most {MAX_ID_BYTES} bytes"
            ))),
            (None, Some(method)) if is_json_rpc => Ok(Self::Notification { method, params }),
            (None, _) => Err(malformed()),
        }
    }
}

/// The parts of a request that the dispatcher and the transports look at.
pub(crate) struct Request<'a> {
    pub(crate) method: &'a str,
    pub(crate) name: Option<&'a str>,
    uri: Option<Json<'a>>,
    pub(crate) arguments: Option<Json<'a>>,
    pub(super) request_state: Option<&'a str>,
    pub(crate) meta: Meta<'a>,
    params: Option<Json<'a>>,
}

#[derive(Default)]
pub(crate) struct Meta<'a> {
    pub(crate) version: Option<&'a str>,
    capabilities: Option<Json<'a>>,
    pub(super) progress_token: Option<Json<'a>>,
    pub(super) session: Option<&'a str>,
    pub(super) idempotency_key: Option<&'a str>,
}

impl<'a> Request<'a> {
    #[inline]
    fn read(method: &'a str, params: Option<Json<'a>>) -> Result<Self, Fault> {
        if params.is_some_and(|params| !matches!(params.node(), Node::Object(_) | Node::Null)) {
            return Err(Fault::invalid_params("`params` must be an object"));
        }
        let [name, arguments, meta, request_state, uri] = pick(
            params,
            ["name", "arguments", "_meta", "requestState", "uri"],
        )?;
        Ok(Self {
            method,
            name: text("name", name)?,
            uri,
            arguments,
            request_state: text("requestState", request_state)?,
            meta: meta.map_or_else(|| Ok(Meta::default()), Meta::read)?,
            params,
        })
    }

    pub(super) fn param(&self, key: &str) -> Option<Json<'a>> {
        self.params?.get(key)
    }

    pub(crate) fn uri(&self) -> Result<&'a str, Fault> {
        let missing = || Fault::invalid_params(format!("`{}` needs a `uri`", self.method));
        text("uri", self.uri)?.ok_or_else(missing)
    }

    /// The peer's caller, in the session that this request names.
    #[inline]
    pub(super) fn caller(&self, peer: &Peer) -> Caller {
        (self.meta.session.into_iter()).fold(peer.caller.clone(), Caller::session)
    }

    /// The terms on which to serve this request: its own if it is modern, else the handshake's.
    pub(super) fn terms(
        &self,
        handshake: impl FnOnce() -> Option<Handshake>,
    ) -> Result<Handshake, Fault> {
        let Meta {
            version,
            capabilities,
            ..
        } = self.meta;
        let only_modern = matches!(self.method, "server/discover" | "subscriptions/listen");
        if version.is_none() && capabilities.is_none() && !only_modern {
            let handshake = handshake().unwrap_or_default();
            if !handshake.revision.is_modern() {
                return Ok(handshake);
            }
        }
        let missing = |key| {
            Fault::new(
                FaultKind::MissingMeta,
                format!("the request's `_meta` must have `{key}`"),
            )
        };
        let version = version.ok_or_else(|| missing(VERSION))?;
        let revision =
            Revision::from_name(version).ok_or_else(|| Fault::unsupported_version(version))?;
        let capabilities = capabilities.filter(|value| matches!(value.node(), Node::Object(_)));
        Ok(Handshake::new(
            revision,
            Some(capabilities.ok_or_else(|| missing(CAPABILITIES))?),
        ))
    }
}

impl<'a> Meta<'a> {
    fn read(meta: Json<'a>) -> Result<Self, Fault> {
        let [version, capabilities, progress_token, session, key] = pick(
            Some(meta),
            [
                VERSION,
                CAPABILITIES,
                "progressToken",
                SESSION,
                IDEMPOTENCY_KEY,
            ],
        )?;
        // Ignoring a misspelt key would let a payment run twice, or in the wrong session.
        let ours = |key: &&str| {
            key.starts_with("tool-runtime/") || ["idempotencyKey", "idempotency_key"].contains(key)
        };
        let mut keys = meta.members().map(|(key, _)| key).filter(ours);
        if let Some(unknown) = keys.find(|key| ![SESSION, IDEMPOTENCY_KEY].contains(key)) {
            return Err(Fault::invalid_params(format!(
                "`_meta` has the unknown key {:?}; this server reads `{SESSION}` and `{IDEMPOTENCY_KEY}`",
                excerpt(unknown, 60)
            )));
        }
        Ok(Self {
            version: text(VERSION, version)?,
            capabilities,
            progress_token,
            session: text(SESSION, session)?,
            idempotency_key: text(IDEMPOTENCY_KEY, key)?,
        })
    }
}

/// The values of `keys`, in one pass. A repeated key is refused, since a proxy may read the other.
#[inline(always)]
fn pick<'a, const N: usize>(
    object: Option<Json<'a>>,
    keys: [&str; N],
) -> Result<[Option<Json<'a>>; N], Fault> {
    let mut values = [None; N];
    let Some(object) = object else {
        return Ok(values);
    };
    for (key, value) in object.members() {
        if let Some(slot) = keys.iter().position(|wanted| *wanted == key)
            && values[slot].replace(value).is_some()
        {
            return Err(Fault::invalid_request(format!("`{key}` is given twice")));
        }
    }
    Ok(values)
}

/// An optional string; `null` counts as absent.
#[inline(always)]
pub(super) fn text<'a>(key: &str, value: Option<Json<'a>>) -> Result<Option<&'a str>, Fault> {
    match value {
        Some(value) if value.node() != Node::Null => value
            .as_str()
            .map(Some)
            .ok_or_else(|| Fault::invalid_params(format!("`{key}` must be a string"))),
        _ => Ok(None),
    }
}
