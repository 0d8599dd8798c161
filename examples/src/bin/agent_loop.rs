//! An agent loop against any provider, with a plain HTTP client.
//!
//! ```sh
//! API_HEADERS="Authorization: Bearer $OPENAI_API_KEY" \
//!   cargo run -p tool-runtime-examples --features agent-loop --bin agent_loop -- \
//!     openai https://api.openai.com/v1/chat/completions \
//!     '{"model":"gpt-5","stream":true}' "What is 1234 + 4321?"
//! ```
//!
//! `API_HEADERS` holds one header to a line. The response may be streamed or whole.

use std::error::Error;
use std::io::Write;

use reqwest::header::{HeaderMap, HeaderName};
use serde_json::Value;
use tool_runtime::providers::Toolbox;
use tool_runtime::{Content, Output, http_client, tool};

/// Adds two whole numbers.
#[tool(read_only)]
async fn add(a: i32, b: i32) -> i64 {
    i64::from(a) + i64::from(b)
}

/// Draws a dot.
#[tool(read_only)]
async fn draw_dot() -> Output {
    let data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";
    Content::Image {
        data: data.into(),
        mime_type: "image/png".into(),
    }
    .into()
}

const MOST_TURNS: usize = 10;

async fn ask(
    toolbox: &Toolbox,
    url: &str,
    settings: &Value,
    question: &str,
) -> Result<(), Box<dyn Error>> {
    let client = client()?;
    let mut history = vec![toolbox.user_message(question)];
    for _ in 0..MOST_TURNS {
        let mut response = client
            .post(url)
            .body(toolbox.request(settings, &history)?)
            .send()
            .await?;
        let (mut stream, mut shown) = (toolbox.stream(), String::new());
        while let Some(chunk) = response.chunk().await? {
            let text = stream.push(&chunk)?;
            print!("{text}");
            std::io::stdout().flush()?;
            shown += &text;
        }
        let turn = stream.finish().await?;
        if !turn.text().is_empty() {
            // The text of a response that came whole has yet to be shown.
            println!("{}", if shown.is_empty() { turn.text() } else { "" });
        }
        for call in turn.calls() {
            match call.result() {
                Ok(output) => eprintln!("[{}: {}]", call.name(), output.to_text()),
                Err(error) => eprintln!("[{} failed: {error}]", call.name()),
            }
        }
        if turn.is_final() {
            return Ok(());
        }
        history.extend(turn.messages());
    }
    Err(format!("no answer after {MOST_TURNS} turns").into())
}

fn client() -> Result<reqwest::Client, Box<dyn Error>> {
    let mut headers = HeaderMap::new();
    headers.insert("content-type", "application/json".parse()?);
    for line in std::env::var("API_HEADERS").unwrap_or_default().lines() {
        let (name, value) = line
            .split_once(':')
            .ok_or("API_HEADERS must read `Name: value`")?;
        headers.insert(HeaderName::try_from(name)?, value.trim().parse()?);
    }
    Ok(http_client::build(|client| {
        // llama.cpp may close a connection after a stream, just as the next request is sent on it.
        client.default_headers(headers).pool_max_idle_per_host(0)
    })?)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [dialect, url, settings, question] = &arguments[..] else {
        return Err("usage: agent_loop DIALECT URL SETTINGS QUESTION".into());
    };
    let toolbox = Toolbox::new(&tool_runtime::discover!().build()?, dialect.parse()?);
    ask(&toolbox, url, &serde_json::from_str(settings)?, question).await
}
