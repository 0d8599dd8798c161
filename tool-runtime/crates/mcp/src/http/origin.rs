//! Keeps web pages from reaching the server through a visitor's browser.

use std::net::{IpAddr, SocketAddr};

use axum::extract::ConnectInfo;
use axum::http::header::{HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use tool_runtime_core::text::excerpt;

use super::Rejection;

#[derive(Clone, Default)]
pub(super) struct Origins {
    hosts: Vec<String>,
    origins: Vec<String>,
}

impl Origins {
    pub(super) fn add_host(&mut self, name: &str) {
        let name = name
            .split_once("://")
            .map_or(name, |(_, rest)| rest.split('/').next().unwrap_or(rest));
        self.hosts.push(without_port(name).into());
    }

    /// Takes a page's whole address too, and keeps what a browser would send as its origin.
    pub(super) fn add_origin(&mut self, address: &str) {
        let address = address.trim().to_ascii_lowercase();
        let Some((scheme, rest)) = address.split_once("://") else {
            return self.origins.push(address);
        };
        let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
        let authority = match (scheme, authority.rsplit_once(':')) {
            ("http", Some((host, "80"))) | ("https", Some((host, "443"))) => host,
            _ => authority,
        };
        self.origins.push(format!("{scheme}://{authority}"));
    }

    /// The request's origin, if the operator named it. Only these get CORS headers: that a page
    /// comes from another port of this machine is no reason to let it use the tools.
    pub(super) fn named<'a>(&self, request: &'a Parts) -> Option<&'a HeaderValue> {
        let origin = request.headers.get(ORIGIN)?;
        self.is_named(origin.to_str().ok()?).then_some(origin)
    }

    fn is_named(&self, origin: &str) -> bool {
        self.origins
            .iter()
            .any(|named| named.eq_ignore_ascii_case(origin))
    }

    pub(super) fn check(&self, request: &Parts, authenticated: bool) -> Result<(), Rejection> {
        let forbidden = |message: String| Err(Rejection::new(StatusCode::FORBIDDEN, message));
        let header = |name| {
            request
                .headers
                .get(name)
                .map(|value| value.to_str().unwrap_or_default())
        };
        // HTTP/2 carries the host in the URI.
        let host = without_port(request.uri.host().or(header(HOST)).unwrap_or_default());
        // Rebinding needs a name, so an address is safe; but only loopback is open to everyone.
        if !(self.is_ours(host) || authenticated && address(host).is_some()) {
            let host = excerpt(host, 100);
            return forbidden(format!(
                "{host:?} is not this server's name; the operator can add it as a public host"
            ));
        }
        if let Some(origin) = header(ORIGIN).filter(|origin| !self.allows(origin)) {
            return forbidden(format!(
                "pages at {:?} may not use this server",
                excerpt(origin, 100)
            ));
        }
        match request.extensions.get::<ConnectInfo<SocketAddr>>() {
            Some(ConnectInfo(client)) if !authenticated && !is_loopback(client.ip()) => forbidden(
                "this server has no authentication, so it serves only its own machine".into(),
            ),
            _ => Ok(()),
        }
    }

    fn is_ours(&self, host: &str) -> bool {
        host == "127.0.0.1"
            || host.eq_ignore_ascii_case("localhost")
            || address(host).is_some_and(is_loopback)
            || self
                .hosts
                .iter()
                .any(|ours| ours.eq_ignore_ascii_case(host))
    }

    fn allows(&self, origin: &str) -> bool {
        let authority = origin
            .strip_prefix("http://")
            .or(origin.strip_prefix("https://"));
        authority.is_some_and(|authority| self.is_ours(without_port(authority)))
            || self.is_named(origin)
    }
}

pub(super) fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}

fn without_port(authority: &str) -> &str {
    let without_digits = authority.trim_end_matches(|c: char| c.is_ascii_digit());
    without_digits.strip_suffix(':').unwrap_or(authority)
}

fn address(host: &str) -> Option<IpAddr> {
    host.strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
        .unwrap_or(host)
        .parse()
        .ok()
}
