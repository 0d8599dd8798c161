//! What authentication adds to a request, with an issuer on loopback.

use axum::routing::get;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use benches::{duration, row};
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tool_runtime::Registry;
use tool_runtime::mcp::{BearerTokens, Http, OAuth, Server};

use crate::endpoint::Endpoint;

const PUBLIC_URL: &str = "http://localhost/mcp";
const FIXED_TOKEN: &str = "a-token-of-enough-characters";

pub fn compare(runtime: &Runtime, registry: &Registry) -> anyhow::Result<()> {
    let random = SystemRandom::new();
    let secret = EcdsaKeyPair::generate_pkcs8(&ES256, &random).unwrap();
    let key = EcdsaKeyPair::from_pkcs8(&ES256, secret.as_ref(), &random).unwrap();
    let issuer = runtime.block_on(start_issuer(&key))?;
    let claims = json!({ "iss": issuer, "aud": PUBLIC_URL, "sub": "ada", "exp": u32::MAX });
    let encode = |part: Value| BASE64.encode(part.to_string());
    let signed = [json!({ "alg": "ES256" }), claims].map(encode).join(".");
    let signature = key.sign(&random, signed.as_bytes()).unwrap();
    let jwt = format!("{signed}.{}", BASE64.encode(signature));

    let server = || Server::new(registry.clone());
    let fixed: BearerTokens = format!("ada={FIXED_TOKEN}").parse()?;
    let oauth = OAuth::new(&issuer, PUBLIC_URL)?;
    println!("\nA small request over MCP");
    for (title, http, token) in [
        ("With no token", Http::local(server()), None),
        (
            "With a fixed token",
            Http::new(server(), fixed),
            Some(FIXED_TOKEN),
        ),
        (
            "With an ES256 JWT",
            Http::oauth(server(), oauth),
            Some(&*jwt),
        ),
    ] {
        let (method, params) = crate::read_text(1);
        let time = Endpoint::new(&http, token).time(runtime, method, &params, "pallets");
        row(title, [duration(time)]);
    }
    Ok(())
}

/// Publishes `key`, and gives the issuer's URL.
async fn start_issuer(key: &EcdsaKeyPair) -> anyhow::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    let (x, y) = key.public_key().as_ref()[1..].split_at(32);
    let jwk = json!({ "kty": "EC", "crv": "P-256", "x": BASE64.encode(x), "y": BASE64.encode(y) });
    let serve = |document: Value| get(move || std::future::ready(document.to_string()));
    let metadata = json!({ "issuer": url, "jwks_uri": format!("{url}/keys") });
    let router = axum::Router::new()
        .route("/.well-known/oauth-authorization-server", serve(metadata))
        .route("/keys", serve(json!({ "keys": [jwk] })));
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(url)
}
