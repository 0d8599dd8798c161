//! From an HTTP request to the dispatcher.

use std::sync::Arc;

use axum::http::header::{ACCEPT, ALLOW, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, Method, Request, StatusCode};
use axum::response::Response;
use futures_util::FutureExt;

use super::body::RequestBody;
use super::connections::Connection;
use super::pools::Admission;
use super::response::{self, Exchange};
use super::{Http, Rejection, cors, headers, session};
use crate::server::{Outcome, Peer};

/// Names the session whose state calls use, for clients that can set headers but not `_meta`.
static NAMED_SESSION: HeaderName = HeaderName::from_static("tool-runtime-session");

impl Http {
    pub(super) async fn respond(
        &self,
        request: Request<impl RequestBody>,
        connection: Option<&Connection>,
    ) -> Response {
        let (request, body) = request.into_parts();
        let page = self.origins.named(&request);
        let response = async {
            self.origins.check(&request, self.authenticator.is_some())?;
            // A browser asks this without credentials.
            if page.is_some() && cors::is_preflight(&request) {
                return Ok(cors::preflight(&request));
            }
            let (user, peer) = self.identify(&request).await?;
            let admission = self.pools.admit(&user);
            if let Some(connection) = connection {
                connection.record_use(user, admission.as_ref().ok());
            }
            let admission = match admission {
                Ok(admission) => admission,
                Err(busy) => {
                    self.discard_body(body);
                    return Err(busy);
                }
            };
            match request.method {
                Method::POST => self.post(&request, body, peer, admission).await,
                Method::GET if wants_legacy_stream(&request, &peer) => {
                    Ok(self.stream_changes(peer, admission))
                }
                // With no stored sessions there is nothing for DELETE to end.
                _ => Err(Rejection::new(
                    StatusCode::METHOD_NOT_ALLOWED,
                    "send MCP messages here with POST",
                )
                .with_header(ALLOW, HeaderValue::from_static("POST"))),
            }
        };
        let mut response = response.await.unwrap_or_else(Rejection::into_response);
        if let Some(origin) = page {
            cors::share(&mut response, origin);
        }
        response
    }

    async fn identify(&self, request: &Parts) -> Result<(Arc<str>, Arc<Peer>), Rejection> {
        let mut caller = match &self.authenticator {
            Some(authenticator) => authenticator
                .identify(request)
                .await?
                .with_defaults(self.dispatcher.caller()),
            None => self.dispatcher.caller().clone(),
        };
        if let Some(name) = request.headers.get(&NAMED_SESSION) {
            let not_text = |_| {
                Rejection::new(
                    StatusCode::BAD_REQUEST,
                    format!("`{NAMED_SESSION}` is not UTF-8"),
                )
            };
            caller = caller.session(str::from_utf8(name.as_bytes()).map_err(not_text)?);
        }
        let (conversation, handshake) = session::resume(&request.headers)?;
        let user = caller.user_id().into();
        Ok((
            user,
            Arc::new(Peer::new(caller, conversation, Some(handshake))),
        ))
    }

    async fn post(
        &self,
        request: &Parts,
        body: impl RequestBody,
        peer: Arc<Peer>,
        admission: Arc<Admission>,
    ) -> Result<Response, Rejection> {
        // A page cannot send this type to another origin without asking first.
        if !is_media_type(header(request, &CONTENT_TYPE), "application/json") {
            return Err(Rejection::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "send `Content-Type: application/json`",
            ));
        }
        let message = self.read_body(body, &admission).await?;
        if self.dispatcher.closing.initialized() {
            return Err(Rejection::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the server is shutting down",
            ));
        }
        let (mut is_request, mut initializes) = (false, false);
        let outcome = self.dispatcher.receive(&peer, message, &mut |message| {
            (is_request, initializes) = (true, message.method == "initialize");
            headers::check(
                &request.headers,
                message,
                self.dispatcher.registry(),
                &peer.caller,
            )
        });
        #[cfg(feature = "oauth")]
        if let Outcome::Now(Some(crate::server::Reply::Fault(_, fault))) = &outcome
            && let Some((protected, lack)) = self.protected.as_ref().zip(fault.insufficient_scope())
        {
            let refusal = Rejection::new(StatusCode::FORBIDDEN, lack.to_string());
            return Err(refusal.challenge(protected.step_up(lack)));
        }
        let handshake = initializes.then(|| peer.handshake()).flatten();
        let mut response = match outcome {
            Outcome::Now(None) => response::accepted(),
            Outcome::Now(Some(reply)) => response::at_once(&peer, &reply, &admission),
            Outcome::Later(work) => {
                Exchange::start(&self.dispatcher.tasks, peer, admission, work)
                    .respond(is_request)
                    .await
            }
        };
        if let Some(handshake) = handshake.filter(|_| response.status().is_success()) {
            response
                .headers_mut()
                .insert(session::ID, session::new_id(handshake));
        }
        Ok(response)
    }

    fn stream_changes(&self, peer: Arc<Peer>, admission: Arc<Admission>) -> Response {
        let pushing = self.dispatcher.push_changes(&peer).map(|()| None);
        Exchange::start(&self.dispatcher.tasks, peer, admission, pushing).stream()
    }
}

fn wants_legacy_stream(request: &Parts, peer: &Peer) -> bool {
    // Without a session it may be a client of the old HTTP+SSE transport, which would wait for ever.
    request.headers.contains_key(session::ID)
        && peer
            .handshake()
            .is_some_and(|handshake| !handshake.revision.is_modern())
        && header(request, &ACCEPT)
            .split(',')
            .any(|entry| is_media_type(entry, "text/event-stream"))
}

fn header<'a>(request: &'a Parts, name: &HeaderName) -> &'a str {
    request
        .headers
        .get(name)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
}

fn is_media_type(value: &str, wanted: &str) -> bool {
    value == wanted
        || (value.split(';').next()).is_some_and(|name| name.trim().eq_ignore_ascii_case(wanted))
}
