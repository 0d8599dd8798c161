use serde_json::json;
use tool_runtime::providers::Dialect;
use tool_runtime::{ErrorKind, Registry, RegistryBuilder};
use tools::packs::{self, Options};

use crate::support::{Agent, Mock, Reply};

fn configure(options: &Options, settings: &[(&str, &str)]) -> Result<RegistryBuilder, String> {
    let setting = |name: &str| {
        settings
            .iter()
            .find(|(key, _)| *key == name)
            .map(|(_, value)| value.to_string())
    };
    packs::add(Registry::builder(), options, false, setting).map_err(|error| error.to_string())
}

#[tokio::test]
async fn a_pack_without_settings_is_absent_and_says_what_it_needs() {
    let agent = Agent::alone(
        configure(
            &Options::default(),
            &[("FIGMA_ACCESS_TOKEN", ""), ("N8N_API_KEY", "k")],
        )
        .unwrap(),
    );
    let names: Vec<String> = agent
        .registry
        .list()
        .iter()
        .map(|tool| tool.name().to_owned())
        .collect();
    assert_eq!(
        names,
        [
            "calculator",
            "date_time",
            "get_token_prices",
            "http_request",
            "string_transform",
            "text_summary"
        ]
    );
    for (tool, hint) in [
        ("file_read", "--root"),
        ("figma_get_file", "FIGMA_ACCESS_TOKEN"),
        ("n8n_get_workflow", "N8N_BASE_URL"),
    ] {
        agent.fails(tool, "{}", ErrorKind::UnknownTool, hint).await;
    }
    assert!(
        agent
            .registry
            .tagged(["vault"])
            .unwrap()
            .has("get_token_prices")
    );
}

#[tokio::test]
async fn settings_reach_their_packs() {
    let server = Mock::start(|_, _| Reply::json(401, json!({}))).await;
    let folder = tempfile::tempdir().unwrap();
    let options = Options {
        root: Some(folder.path().into()),
        allow_host: vec![server.url.parse().unwrap()],
    };
    let settings = [
        ("FIGMA_BASE_URL", server.url.as_str()),
        ("FIGMA_ACCESS_TOKEN", "figma-key"),
        ("N8N_BASE_URL", &server.url),
        ("N8N_API_KEY", "n8n-key\n"),
        ("N8N_WEBHOOK_HEADER", "X-Hook: hook-key"),
        ("COINGECKO_BASE_URL", &server.url),
        ("COINGECKO_DEMO_API_KEY", "demo-key"),
    ];
    let agent = Agent::approved(configure(&options, &settings).unwrap());
    assert!(agent.registry.unavailable().is_empty());
    Dialect::OpenAiStrict.declare(&agent.registry).unwrap();
    for (tool, arguments, header, key) in [
        (
            "figma_get_file",
            json!({ "fileKey": "KEY" }),
            "x-figma-token",
            "figma-key",
        ),
        ("n8n_list_workflows", json!({}), "x-n8n-api-key", "n8n-key"),
        (
            "n8n_trigger_webhook",
            json!({ "webhookPath": "a" }),
            "x-hook",
            "hook-key",
        ),
        (
            "get_token_prices",
            json!({}),
            "x-cg-demo-api-key",
            "demo-key",
        ),
    ] {
        agent.fails(tool, arguments, ErrorKind::Failed, "401").await;
        assert_eq!(server.last().headers[header], key);
    }
    assert_eq!(
        agent.ok("http_request", json!({ "url": server.url })).await["status"],
        401
    );
}

#[test]
fn an_unusable_setting_is_named_without_its_value() {
    let error = configure(
        &Options::default(),
        &[("N8N_BASE_URL", "user:s3cret@host"), ("N8N_API_KEY", "k")],
    )
    .err()
    .unwrap();
    assert!(
        error.contains("n8n's base URL") && !error.contains("s3cret"),
        "{error}"
    );
    let missing = Options {
        root: Some("no/such/folder".into()),
        ..Options::default()
    };
    assert!(
        configure(&missing, &[])
            .err()
            .unwrap()
            .contains("--root no/such/folder")
    );
}
