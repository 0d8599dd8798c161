//! Search over 1,000 tools, and each dialect's export and turn.

use benches::{duration, time};
use serde_json::{Value, json};
use tool_runtime::providers::{Dialect, Toolbox};
use tool_runtime::{Definition, Registry, Tool, ToolError};

const VERBS: [&str; 10] = [
    "get", "list", "create", "update", "delete", "search", "send", "book", "check", "convert",
];
const AREAS: [&str; 10] = [
    "customer", "travel", "billing", "music", "weather", "project", "server", "health", "market",
    "home",
];
const THINGS: [&str; 10] = [
    "account", "report", "order", "message", "event", "file", "alert", "price", "task", "location",
];

const QUERIES: [(&str, &str); 3] = [
    ("a few words", "find travel prices"),
    (
        "a long request",
        "Could you please look up the latest billing report for my customer in Lisbon, check whether \
         the order from last Tuesday was paid, and then send a short message with the total price?",
    ),
    (
        "misspelt words",
        "serch custmer acounts and mesages by locaton",
    ),
];

/// Few words shared by many tools make long lists of matches, which is the slow case for search.
fn tool(number: usize) -> Tool {
    let (verb, area, thing) = (
        VERBS[number % 10],
        AREAS[number / 10 % 10],
        THINGS[number / 100],
    );
    let own_word: String = [number % 26, number / 26 % 26, number / 676]
        .map(|n| char::from(b'a' + n as u8))
        .iter()
        .collect();
    let description = format!(
        "Lets the user {verb} a {area} {thing} in the se{own_word}ex service, and returns its latest details."
    );
    let schema = json!({
        "type": "object",
        "properties": {
            "id": { "type": "string", "maxLength": 40, "description": format!("The {thing}'s identifier.") },
            "limit": { "type": "integer", "minimum": 1, "maximum": 100, "description": "The most results to show." },
            "order": { "type": "string", "enum": ["newest", "oldest"] },
        },
        "required": ["id", "order"],
        "additionalProperties": false,
    });
    let definition =
        Definition::new(format!("{verb}_{area}_{thing}"), description).with_input_schema(schema);
    Tool::from_fn(definition, |arguments: Value| async {
        Ok::<_, ToolError>(arguments)
    })
    .unwrap()
}

/// A response with one call.
fn response(dialect: Dialect) -> Value {
    let (name, input) = (
        "get_customer_account",
        json!({ "id": "a-1", "limit": 5, "order": "newest" }),
    );
    match dialect {
        Dialect::OpenAiResponses | Dialect::OpenAiResponsesStrict => {
            json!({ "output": [{ "type": "function_call", "call_id": "c", "name": name, "arguments": input.to_string() }] })
        }
        Dialect::Anthropic | Dialect::AnthropicStrict => {
            json!({ "content": [{ "type": "tool_use", "id": "c", "name": name, "input": input }] })
        }
        Dialect::Gemini => {
            json!({ "parts": [{ "functionCall": { "name": name, "args": input } }] })
        }
        Dialect::Bedrock => {
            json!({ "content": [{ "toolUse": { "toolUseId": "c", "name": name, "input": input } }] })
        }
        _ => {
            let function = json!({ "name": name, "arguments": input.to_string() });
            json!({ "role": "assistant", "tool_calls": [{ "id": "c", "function": function }] })
        }
    }
}

fn main() {
    let tools: Vec<_> = (0..1_000).map(tool).collect();
    let build = |tools: &[Tool]| {
        Registry::builder()
            .register_many(tools.to_vec())
            .build()
            .unwrap()
    };
    let registry = build(&tools);

    println!("Search over 1,000 tools; it must take under 1 ms");
    for (kind, query) in QUERIES {
        assert_eq!(registry.search(query, 5).len(), 5);
        let taken = time(|| registry.search(query, 5));
        println!(
            "{kind:<36} {:>10}   {}",
            duration(taken),
            if taken < 1e6 { "met" } else { "MISSED" }
        );
    }
    let first = time(|| build(&tools).search(QUERIES[0].1, 5));
    println!(
        "{:<36} {:>10}",
        "building a registry and its index",
        duration(first)
    );

    println!(
        "\n{:<24} {:>16} {:>16}",
        "Dialect", "export 20 tools", "turn of 1 call"
    );
    let registry = build(&tools[..20]);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap();
    for &dialect in Dialect::ALL {
        let (toolbox, response) = (
            Toolbox::new(&registry, dialect),
            response(dialect).to_string(),
        );
        let run = || runtime.block_on(toolbox.run(&response)).unwrap();
        assert!(run().calls()[0].result().is_ok());
        let (export, turn) = (
            time(|| dialect.declare(&registry).unwrap()),
            time(|| run().messages()),
        );
        println!(
            "{dialect:<24} {:>16} {:>16}",
            duration(export),
            duration(turn)
        );
    }
}
