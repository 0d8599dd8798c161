//! A front end of your own: a REST endpoint for any registry, with consent.
//!
//! `POST /tools/NAME` takes the arguments as its body. A call that needs consent gets 428, with the
//! question and its id. The client shows the question, and repeats the call with the id in a
//! `Confirm` header. It has no authentication, so it listens only on loopback.

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::json;
use tool_runtime::frontend::{Answer, Dialogue, Transcript};
use tool_runtime::{Call, Caller, ErrorKind, Registry, ToolContext, ToolError, discover, tool};

/// Cancels an order, for a fee.
#[tool]
async fn cancel_order(#[arg(min = 1)] order: u32, ctx: &ToolContext) -> Result<String, ToolError> {
    ctx.confirm("The fee is 2.50").await?;
    Ok(format!("order {order} is cancelled"))
}

async fn call(
    State(registry): State<Registry>,
    Path(name): Path<String>,
    headers: HeaderMap,
    arguments: String,
) -> Response {
    // A web page cannot send this type to another origin without asking first.
    if headers
        .get(header::CONTENT_TYPE)
        .is_none_or(|kind| kind != "application/json")
    {
        return StatusCode::UNSUPPORTED_MEDIA_TYPE.into_response();
    }
    let mut transcript = Transcript::default();
    for id in headers.get_all("confirm").iter().flat_map(|id| id.to_str()) {
        transcript.record(id, Answer::Accept(None));
    }
    let dialogue = Dialogue::resume(transcript);
    let call = Call::new(name, arguments).caller(Caller::new().dialogue(dialogue.clone()));
    let error = match registry.run(call).await {
        Ok(output) => {
            let json = [(header::CONTENT_TYPE, "application/json")];
            return (json, output.json().into_owned()).into_response();
        }
        Err(error) => error,
    };
    if let Some((question, _)) = dialogue.open_question() {
        let asked = json!({ "question": question.to_string(), "id": question.id() });
        return (StatusCode::PRECONDITION_REQUIRED, Json(asked)).into_response();
    }
    let status = match error.kind() {
        ErrorKind::UnknownTool | ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::InvalidArguments => StatusCode::UNPROCESSABLE_ENTITY,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    };
    (status, Json(error)).into_response()
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let app = Router::new().route("/tools/{name}", post(call));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, app.with_state(discover!().build()?)).await?)
}
