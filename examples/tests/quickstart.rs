//! The official Rust SDK's client starts the first example, lists its tools and calls them.

use rmcp::ServiceExt;
use rmcp::model::CallToolRequestParams;
use rmcp::transport::TokioChildProcess;
use serde_json::json;

#[tokio::test]
async fn rmcps_client_lists_and_calls() -> Result<(), Box<dyn std::error::Error>> {
    let mut program = tokio::process::Command::new(env!("CARGO_BIN_EXE_quickstart"));
    program.args(["serve", "--store", "memory"]);
    let client = ().serve(TokioChildProcess::new(program)?).await?;
    let call = |name, arguments| {
        let arguments = rmcp::model::object(arguments);
        client.call_tool(CallToolRequestParams::new(name).with_arguments(arguments))
    };

    let tools = client.list_all_tools().await?;
    let names: Vec<_> = tools.iter().map(|tool| &tool.name).collect();
    assert_eq!(names, ["delete_file", "split_bill"]);
    assert_eq!(tools[1].input_schema["properties"]["people"]["minimum"], 1);

    let shares = call("split_bill", json!({ "cents": 10000, "people": 3 })).await?;
    assert_eq!(
        shares.content[0].as_text().unwrap().text,
        "[3334,3333,3333]"
    );

    let by_zero = call("split_bill", json!({ "cents": 10000, "people": 0 })).await?;
    assert!(
        by_zero.content[0]
            .as_text()
            .unwrap()
            .text
            .contains("/people")
    );

    // This client cannot ask its user, so the file must survive.
    let file = tempfile::NamedTempFile::new()?;
    let unasked = call("delete_file", json!({ "path": file.path() })).await;
    assert!(format!("{unasked:?}").contains("needs consent"));
    assert!(file.path().exists());

    client.cancel().await?;
    Ok(())
}
