//! Checks that a request's headers agree with its body.
//!
//! A gateway may route or authorise on the headers, so the body must not say something else.

use std::borrow::Cow;

use axum::http::header::AsHeaderName;
use axum::http::{HeaderMap, HeaderName};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use tool_runtime_core::json::{Document, Json, Node};
use tool_runtime_core::{Caller, Registry};

use crate::server::{Fault, FaultKind, Request, Revision};

static VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
static METHOD: HeaderName = HeaderName::from_static("mcp-method");
static NAME: HeaderName = HeaderName::from_static("mcp-name");

pub(super) fn version(headers: &HeaderMap) -> Option<&str> {
    headers
        .get(&VERSION)
        .map(|value| value.to_str().unwrap_or_default())
}

pub(super) fn check(
    headers: &HeaderMap,
    request: &Request<'_>,
    registry: &Registry,
    caller: &Caller,
) -> Result<(), Fault> {
    let Some(declared) = request.meta.version else {
        return match version(headers).filter(|name| Revision::from_name(name).is_none()) {
            Some(unknown) => Err(Fault::unsupported_version(unknown)),
            None => Ok(()),
        };
    };
    expect(headers, &VERSION, |value| value == declared)?;
    expect(headers, &METHOD, |value| value == request.method)?;
    let name = match request.method {
        "tools/call" | "prompts/get" => request.name,
        "resources/read" => request.uri().ok(),
        _ => None,
    };
    let Some(name) = name else { return Ok(()) };
    expect(headers, &NAME, |value| {
        decode(value).is_some_and(|value| value == name)
    })?;
    if request.method != "tools/call" {
        return Ok(());
    }
    match registry.get(name) {
        Ok(tool) if registry.permits(caller, tool.definition()) => {
            check_mirrored(headers, &tool.definition().input_schema, request.arguments)
        }
        _ => Ok(()),
    }
}

/// Checks the `Mcp-Param-*` header of each property that `schema` marks with `x-mcp-header`.
fn check_mirrored(
    headers: &HeaderMap,
    schema: &Value,
    arguments: Option<Json<'_>>,
) -> Result<(), Fault> {
    for (key, property) in schema
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
    {
        let argument = || {
            arguments?
                .get(key)
                .filter(|value| value.node() != Node::Null)
        };
        if let Some(suffix) = property.get("x-mcp-header").and_then(Value::as_str) {
            let name = format!("mcp-param-{suffix}");
            match argument() {
                Some(argument) => expect(headers, name.as_str(), |value| mirrors(value, argument))?,
                None if headers.contains_key(&name) => {
                    return Err(mismatch(&name, "has no argument to match"));
                }
                None => {}
            }
        } else if property.get("properties").is_some() {
            check_mirrored(headers, property, argument())?;
        }
    }
    Ok(())
}

fn mirrors(header: &str, argument: Json<'_>) -> bool {
    decode(header).is_some_and(|value| match argument.as_str() {
        Some(text) => value == text,
        // Compared as JSON, so that 42.0 is 42.
        None => Document::parse(value, 0)
            .is_ok_and(|value| value.root().canonical() == argument.canonical()),
    })
}

fn expect(
    headers: &HeaderMap,
    name: impl AsHeaderName + AsRef<str> + Copy,
    agrees: impl FnOnce(&str) -> bool,
) -> Result<(), Fault> {
    let mut values = headers.get_all(name).into_iter();
    let problem = match (values.next(), values.next()) {
        (Some(value), None) if value.to_str().is_ok_and(agrees) => return Ok(()),
        (Some(_), None) => "does not match the body",
        (Some(_), Some(_)) => "is given twice",
        (None, _) => "is missing",
    };
    Err(mismatch(name.as_ref(), problem))
}

fn mismatch(name: &str, problem: &str) -> Fault {
    Fault::new(
        FaultKind::HeaderMismatch,
        format!("the header `{name}` {problem}"),
    )
}

/// A value that a header cannot hold arrives as `=?base64?…?=`.
fn decode(value: &str) -> Option<Cow<'_, str>> {
    match value
        .strip_prefix("=?base64?")
        .and_then(|rest| rest.strip_suffix("?="))
    {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?)
            .ok()
            .map(Cow::Owned),
        None => Some(value.into()),
    }
}
