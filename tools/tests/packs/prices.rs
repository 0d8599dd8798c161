use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::json;
use tool_runtime::{ErrorKind, discover};
use tools::prices::{CoinGecko, Plan};

use crate::support::{Agent, Mock, Reply};

fn agent(server: &Mock, plan: &Plan) -> Agent {
    Agent::alone(
        discover!(tools::prices)
            .provide(CoinGecko::new(&format!("{}/api/v3", server.url), plan).unwrap()),
    )
}

fn quote(usd: &str, change: &str, age: u64) -> String {
    let updated = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_secs()
        - age;
    format!(r#"{{"usd":{usd},"usd_24h_change":{change},"last_updated_at":{updated}}}"#)
}

async fn quoting(link: String, weth: String) -> Mock {
    Mock::start(move |_, _| {
        Reply::bytes(
            200,
            "application/json",
            format!(r#"{{"chainlink":{link},"weth":{weth}}}"#),
        )
    })
    .await
}

#[tokio::test]
async fn link_and_weth_are_exact_by_default() {
    let server = quoting(
        quote("1.1", "-1.255", 30),
        quote("3000.123456789012345678", "0", 30),
    )
    .await;
    let result = agent(&server, &Plan::Keyless)
        .ok("get_token_prices", json!({}))
        .await;
    assert_eq!(server.last().path, "/api/v3/simple/price");
    assert_eq!(
        json!(server.last().query),
        json!({ "ids": "chainlink,weth", "vs_currencies": "usd", "include_24hr_change": "true", "include_last_updated_at": "true", "precision": "full" })
    );
    assert_eq!(
        result["raw"],
        json!({ "linkPriceUSD": "1100000000000000000", "wethPriceUSD": "3000123456789012345678", "linkPricePerWETH": "2727384960717283950616" })
    );
    assert_eq!(
        result["human"],
        json!({
            "linkPriceUSD": "1.10", "wethPriceUSD": "3000.12", "linkPricePerWETH": "2727.384961",
            "link24hChange": "-1.26%", "weth24hChange": "0.00%", "interpretation": "1 WETH = 2727.38 LINK",
        })
    );
    assert!(result["prices"][0]["ageSeconds"].as_u64().unwrap() >= 30);
    assert_eq!(result["prices"][0]["stale"], false);
}

#[tokio::test]
async fn stale_prices_say_so() {
    let server = quoting(quote("1.2e-7", "null", 0), quote("2", "1", 3600)).await;
    let agent = agent(&server, &Plan::Keyless);
    let both = agent.ok("get_token_prices", json!({})).await;
    assert_eq!(
        [&both["prices"][0]["stale"], &both["prices"][1]["stale"]],
        [true, true]
    );
    assert_eq!(both["human"]["link24hChange"], "unknown");
    assert!(
        both["human"]["interpretation"]
            .as_str()
            .unwrap()
            .contains("stale")
    );

    let one = agent
        .ok("get_token_prices", json!({ "ids": [" Chainlink"] }))
        .await;
    assert_eq!(
        (&one["prices"][0]["usd"], one.get("raw")),
        (&json!("0.00000012"), None)
    );
}

#[tokio::test]
async fn a_missing_price_is_an_error_and_never_zero() {
    for link in ["{}".into(), quote("0", "0", 0), quote("null", "null", 0)] {
        let server = quoting(link, quote("2", "1", 0)).await;
        let ids = json!({ "ids": ["chainlink", "weth", "LINK"] });
        agent(&server, &Plan::Keyless)
            .fails(
                "get_token_prices",
                ids,
                ErrorKind::Failed,
                "no price for chainlink, link.",
            )
            .await;
    }
}

#[tokio::test]
async fn each_plan_has_its_header_and_a_rate_limit_is_not_retried() {
    let refusal = json!({ "status": { "error_code": 429, "error_message": "You've exceeded the Rate Limit." } });
    let server =
        Mock::start(move |_, _| Reply::json(429, refusal.clone()).header("retry-after", "1")).await;
    for (plan, header) in [
        (Plan::Demo("CG-key".into()), "x-cg-demo-api-key"),
        (Plan::Pro("CG-key".into()), "x-cg-pro-api-key"),
    ] {
        let error = agent(&server, &plan)
            .fails(
                "get_token_prices",
                "",
                ErrorKind::RateLimited,
                "exceeded the Rate Limit",
            )
            .await;
        assert_eq!(
            (error.retry_delay(), server.last().headers[header].as_str()),
            (Some(Duration::from_secs(1)), "CG-key")
        );
    }
    assert_eq!(server.received().len(), 2);
}

#[tokio::test]
async fn a_passing_failure_is_retried_and_a_strange_reply_is_named() {
    let server = Mock::start(|_, earlier| {
        Reply::bytes(if earlier == 0 { 503 } else { 200 }, "text/html", "<html>")
    })
    .await;
    agent(&server, &Plan::Keyless)
        .fails(
            "get_token_prices",
            "",
            ErrorKind::Failed,
            "200 OK, but not as its API describes",
        )
        .await;
}
