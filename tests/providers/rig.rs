use rig_agent::AgentBuilder;
use rig_agent::core::test_utils::{MockCompletionModel, MockTurn};
use serde_json::json;
use tool_runtime::{Caller, Definition};

use tool_runtime_tests::registry_of;

#[tokio::test]
async fn a_rig_agent_calls_a_registrys_tools_through_its_checks() {
    let schema =
        json!({ "type": "object", "properties": { "n": { "type": "integer", "maximum": 6 } } });
    let mut echo = Definition::new("echo", "Repeats a number.").with_input_schema(schema);
    echo.similes.push("parrot".into());
    let registry = registry_of([echo, Definition::new("wipe", "Wipes.").destructive()]);
    let model = MockCompletionModel::from_turns([
        MockTurn::tool_call("a", "echo", json!({ "n": 7 })),
        MockTurn::tool_call("b", "echo", json!({ "n": "5" })),
        MockTurn::tool_call("c", "wipe", json!({})),
        MockTurn::text("Done."),
    ]);
    let tools = tool_runtime::rig::tools(&registry, Caller::new());
    let agent = AgentBuilder::new(model.clone())
        .dynamic_tools(tools)
        .default_max_turns(5)
        .build();
    agent.prompt("Go.").await.unwrap();

    let last = model.requests().pop().unwrap();
    assert!(last.tools[0].description.contains("parrot"));
    let history = json!(last.chat_history).to_string();
    for told in ["/n: ", r#"{\"n\":5}"#, "consent"] {
        assert!(history.contains(told), "{told} is not in {history}");
    }
}
