//! A reply as a model should see it.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use mime::Mime;
use reqwest::header::HeaderMap;
use schemars::JsonSchema;
use serde::Serialize;
use url::Url;

use crate::net::{Json, RawResponse};

/// What the server answered. A 4xx or 5xx status is a result like any other.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// Its usual name.
    pub status_text: String,
    /// The URL that answered, after redirects.
    pub url: String,
    /// The headers, without cookies.
    pub headers: BTreeMap<String, String>,
    /// The body.
    pub data: Json,
    /// How `data` holds the body.
    pub encoding: BodyEncoding,
    /// The charset that was guessed for a body that names none. If `data` is garbled, give `charset`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assumed_charset: Option<String>,
    /// True when the body went on past `maxBytes`.
    pub truncated: bool,
}

/// How a body is held.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(
    missing_docs,
    reason = "variant docs would lengthen every model's prompt"
)]
pub enum BodyEncoding {
    Json,
    Text,
    Base64,
}

impl Response {
    pub(super) fn new(url: Url, reply: &RawResponse, named: Option<&'static Encoding>) -> Self {
        let media_type: Option<Mime> = reply
            .header("content-type")
            .and_then(|value| value.parse().ok());
        let is_json = media_type.as_ref().is_some_and(is_json) && !reply.truncated;
        let known = known_charset(reply, media_type.as_ref(), named);
        let is_text = (media_type.as_ref()).is_some_and(|kind| kind.type_() == mime::TEXT);
        let assumed = (known.is_none() && is_text).then_some(WINDOWS_1252);
        let text = known.or(assumed).and_then(|charset| text(reply, charset));
        let assumed = assumed.filter(|_| text.is_some());
        let (data, encoding) = match text {
            Some(text) => match is_json.then(|| Json::parse(&text)).flatten() {
                Some(json) => (json, BodyEncoding::Json),
                None => (Json::string(&text), BodyEncoding::Text),
            },
            None => (
                Json::string(&BASE64_STANDARD.encode(&reply.body)),
                BodyEncoding::Base64,
            ),
        };
        Self {
            status: reply.status.as_u16(),
            status_text: reply.status.canonical_reason().unwrap_or_default().into(),
            url: url.into(),
            headers: without_cookies(&reply.headers),
            data,
            encoding,
            assumed_charset: assumed.map(|charset| charset.name().into()),
            truncated: reply.truncated,
        }
    }
}

fn is_json(media_type: &Mime) -> bool {
    media_type.subtype() == mime::JSON || media_type.suffix() == Some(mime::JSON)
}

fn without_cookies(headers: &HeaderMap) -> BTreeMap<String, String> {
    let names = headers
        .keys()
        .filter(|name| !name.as_str().contains("cookie"));
    let joined = |name| {
        headers
            .get_all(name)
            .iter()
            .map(|value| String::from_utf8_lossy(value.as_bytes()))
            .collect::<Vec<_>>()
            .join(", ")
    };
    names.map(|name| (name.to_string(), joined(name))).collect()
}

/// The charset that the body's mark, the caller or the server gives, or UTF-8 if the body is that.
fn known_charset(
    reply: &RawResponse,
    media_type: Option<&Mime>,
    named: Option<&'static Encoding>,
) -> Option<&'static Encoding> {
    let in_header =
        || Encoding::for_label(media_type?.get_param(mime::CHARSET)?.as_str().as_bytes());
    let in_markup = || {
        media_type
            .filter(|media_type| media_type.essence_str().ends_with("ml"))
            .and_then(|_| markup_charset(&reply.body))
    };
    let utf8 = || match str::from_utf8(&reply.body) {
        Err(error) if error.error_len().is_some() || !reply.truncated => None,
        _ => Some(UTF_8),
    };
    let marked = Encoding::for_bom(&reply.body).map(|(charset, _)| charset);
    (marked.or(named).or_else(in_header).or_else(in_markup)).or_else(utf8)
}

/// The body as text, or `None` when it is not text.
fn text(reply: &RawResponse, charset: &'static Encoding) -> Option<String> {
    let mut decoder = charset.new_decoder();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(reply.body.len())?);
    // Not marking the end drops a character that the limit cut in two, instead of garbling it.
    let _ = decoder.decode_to_string(&reply.body, &mut text, !reply.truncated);
    (!text.contains('\0')).then_some(text)
}

/// The charset that an HTML or XML document names near its start.
fn markup_charset(body: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&body[..body.len().min(1024)]).to_ascii_lowercase();
    let (_, rest) = start
        .split_once("charset=")
        .or_else(|| start.split_once("encoding="))?;
    let label = rest
        .trim_start_matches(['"', '\''])
        .split(['"', '\'', ' ', ';', '/', '>'])
        .next()?;
    Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding)
}
