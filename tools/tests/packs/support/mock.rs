//! An HTTP server on loopback that answers from a closure and remembers what it was sent.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Debug, Clone, Serialize)]
pub struct Received {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    delay: Duration,
    follows_spec: bool,
}

impl Reply {
    pub fn bytes(status: u16, media_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let headers = vec![("content-type", media_type.to_owned())];
        Self {
            status,
            headers,
            body: body.into(),
            delay: Duration::ZERO,
            follows_spec: true,
        }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::bytes(status, "application/json", body.to_string())
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::bytes(status, "text/plain", "").header("location", location)
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    /// Never arrives while a test runs.
    pub fn stalled(mut self) -> Self {
        self.delay = Duration::from_secs(3600);
        self
    }

    /// Marks a reply that the service's OpenAPI document does not describe, such as a proxy's.
    pub fn outside_spec(mut self) -> Self {
        self.follows_spec = false;
        self
    }
}

pub struct Mock {
    pub url: String,
    pub port: u16,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Mock {
    /// `answer` is given the request and how many came before it.
    pub async fn start(answer: impl Fn(&Received, usize) -> Reply + Send + Sync + 'static) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let received = Arc::<Mutex<Vec<Received>>>::default();
        let (log, answer) = (received.clone(), Arc::new(answer));
        let app = axum::Router::new().fallback(move |request: Request| async move {
            let request = read(request).await;
            let earlier = {
                let mut log = log.lock().unwrap();
                log.push(request.clone());
                log.len() - 1
            };
            let reply = answer(&request, earlier);
            tokio::time::sleep(reply.delay).await;
            let response = reply
                .headers
                .iter()
                .fold(Response::builder(), |response, (name, value)| {
                    response.header(*name, value)
                });
            response
                .status(reply.status)
                .body(Body::from(reply.body))
                .unwrap()
        });
        tokio::spawn(async move { axum::serve(listener, app).await });
        Self {
            url: format!("http://127.0.0.1:{port}"),
            port,
            received,
        }
    }

    /// A stand-in for a real service. With `MOCK_EXCHANGES` set, what passes is appended to that
    /// file, for `.ci/suites/services.sh` to check against the service's OpenAPI document.
    pub async fn of_service(
        service: &'static str,
        answer: impl Fn(&Received, usize) -> Reply + Send + Sync + 'static,
    ) -> Self {
        Self::start(move |request, earlier| {
            let reply = answer(request, earlier);
            if let Some(path) = std::env::var_os("MOCK_EXCHANGES") {
                let described = reply.follows_spec.then(|| json!({ "status": reply.status, "body": String::from_utf8_lossy(&reply.body) }));
                let line = format!("{}\n", json!({ "service": service, "request": request, "reply": described }));
                let mut file = std::fs::File::options().append(true).create(true).open(path).unwrap();
                file.lock().unwrap();
                file.write_all(line.as_bytes()).unwrap();
            }
            reply
        })
        .await
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    pub fn last(&self) -> Received {
        self.received().pop().expect("a request")
    }
}

async fn read(request: Request) -> Received {
    let (head, body) = request.into_parts();
    Received {
        method: head.method.to_string(),
        path: head.uri.path().to_owned(),
        query: url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes())
            .into_owned()
            .collect(),
        headers: head
            .headers
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_str().unwrap().to_owned()))
            .collect(),
        body: String::from_utf8(axum::body::to_bytes(body, usize::MAX).await.unwrap().into())
            .unwrap(),
    }
}
