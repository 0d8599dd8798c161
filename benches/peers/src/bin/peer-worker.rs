//! Times rmcp's router or jsonschema, whichever its second argument names.

use jsonschema::json::JsonText;
use peers::RmcpTools;
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::model::{CallToolRequestParams, CallToolResponse, RequestId};
use rmcp::service::{RequestContext, serve_directly};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use workloads::{Add, Invoice, Order, Total, worker};

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let peer = std::env::args().nth(2).unwrap_or_default();
    match (peer.as_str(), worker::workload().tool) {
        ("rmcp", tool) => rmcp(tool).await,
        (_, "add") => jsonschema(&peer, Add::run).await?,
        (_, "place_order") => jsonschema(&peer, Order::run).await?,
        _ => jsonschema(&peer, Invoice::run).await?,
    }
    Ok(())
}

async fn rmcp(tool: &'static str) {
    let tools = RmcpTools::default();
    let (transport, _client) = tokio::io::duplex(64);
    let service = serve_directly(tools.clone(), transport, None);
    let call = async |text: &str| {
        let request =
            CallToolRequestParams::new(tool).with_arguments(serde_json::from_str(text).unwrap());
        let context = RequestContext::new(RequestId::Number(1), service.peer().clone());
        let call = ToolCallContext::new(&tools, request, context);
        tools.router.call(call).await.unwrap()
    };
    // The router has already written the text, into its first content block.
    let text = |response: &CallToolResponse| match response {
        CallToolResponse::Complete(result) => result.content[0].as_text().unwrap().text.clone(),
        other => format!("{other:?}"),
    };
    worker::serve(call, text).await;
}

async fn jsonschema<A: DeserializeOwned + JsonSchema>(
    peer: &str,
    body: impl Fn(A) -> Total,
) -> anyhow::Result<()> {
    let schema = Value::from(schemars::schema_for!(A));
    let finish = |arguments| serde_json::to_string(&body(arguments)).unwrap();
    if peer == "jsonschema, Value" {
        let validator = jsonschema::validator_for(&schema)?;
        let call = async |text: &str| {
            let value: Value = serde_json::from_str(text).unwrap();
            assert!(validator.is_valid(&value));
            finish(serde_json::from_value(value).unwrap())
        };
        worker::serve(call, String::clone).await;
    } else {
        let validator = jsonschema::options_for::<JsonText>().build(&schema)?;
        let call = async |text: &str| {
            assert!(validator.is_valid(JsonText::parse(text.as_bytes()).unwrap().root()));
            finish(serde_json::from_str(text).unwrap())
        };
        worker::serve(call, String::clone).await;
    }
    Ok(())
}
