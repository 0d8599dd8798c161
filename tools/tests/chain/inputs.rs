//! Amounts, addresses and settings as people and models write them.

use alloy_primitives::U256;
use serde_json::{Value, json};
use tool_runtime::{Call, ErrorKind, ToolError};
use tools::chain::{Account, Amount};
use tools::sandbox::{OWNER, OWNER_KEY};
use tools::vault::Vault;

use crate::tap::serve;
use crate::world::*;

#[test]
fn every_spelling_of_an_amount_gives_the_same_units() {
    for text in [
        "1.5",
        " 1.50 ",
        "1.500000000000000000000000",
        "15e-1",
        "0.015E+2",
        ".15e1",
    ] {
        assert_eq!(
            wei(text),
            U256::from(1_500_000_000_000_000_000u64),
            "{text}"
        );
    }
    assert_eq!(wei("100."), wei("1e2"));
    assert_eq!(wei("0.000000000000000001"), U256::ONE);
}

#[test]
fn printing_and_parsing_keep_every_digit() {
    let mut units = U256::ONE;
    while let Some(next) = units.checked_mul(U256::from(7)) {
        units = next + U256::from(3);
        for decimals in [0, 6, 18, 36] {
            let amount: Amount = format!("{units}e-{decimals}").parse().unwrap();
            assert_eq!(
                amount
                    .to_string()
                    .parse::<Amount>()
                    .unwrap()
                    .in_base_units(decimals),
                Ok(units)
            );
        }
    }
}

#[tokio::test]
async fn bad_amounts_are_refused_at_their_path() {
    let world = World::new(Node::Sandbox).await;
    let long = "9".repeat(100_000);
    let bad = [
        "",
        ".",
        "0",
        "0.0",
        "-1",
        "0x1",
        "1.2.3",
        "1,000",
        "1 000",
        "7 LINK",
        "05",
        "NaN",
        "1e",
        "1e999",
        "1e70",
        "１",
        "0.0000000000000000001",
        &long,
    ];
    for amount in bad {
        let error = world
            .refuses("vault_deposit", json!({"amount": amount}), "/amount")
            .await;
        assert_eq!(error.kind(), ErrorKind::InvalidArguments, "{error}");
    }
    let bare_number =
        Call::new("vault_deposit", r#"{"amount": 1234.123456789012345678}"#).caller(approving());
    let deposit: Value = world
        .registry
        .run(bare_number)
        .await
        .unwrap()
        .parse()
        .unwrap();
    assert_eq!(deposit["raw"]["amount"], "1234123456789012345678");
}

#[test]
fn an_address_passes_its_checksum_or_has_none() {
    let checksummed = OWNER.to_string();
    for text in [
        checksummed.clone(),
        checksummed.to_lowercase(),
        checksummed.to_uppercase(),
        format!(" {checksummed}\n"),
    ] {
        assert_eq!(text.parse(), Ok(Account(OWNER)));
    }
    assert!(
        checksummed
            .replace("92266", "92267")
            .parse::<Account>()
            .unwrap_err()
            .contains("checksum")
    );
    for text in [
        "0x123",
        "vitalik.eth",
        &checksummed[2..],
        OWNER_KEY,
        &format!("0x0x{}", &checksummed[4..]),
    ] {
        assert!(
            text.parse::<Account>()
                .unwrap_err()
                .contains("40 hexadecimal digits")
        );
    }
}

fn configured(settings: &Value) -> Result<Option<Vault>, ToolError> {
    Vault::from_settings(|name| settings[name].as_str().map(String::from))
}

#[test]
fn a_faulty_setting_is_named_and_never_repeated() {
    let key = &OWNER_KEY[2..];
    for (name, value, words) in [
        ("CHAIN_ID", "", "set CHAIN_ID"),
        ("CHAIN_ID", key, "CHAIN_ID:"),
        ("PRIVATE_KEY", &key[1..], "PRIVATE_KEY:"),
        ("PRIVATE_KEY", &"0".repeat(64), "not a valid secp256k1 key"),
        ("VAULT_ADDRESS", OWNER_KEY, "VAULT_ADDRESS:"),
        ("RPC_URL", &format!("wss://127.0.0.1/{key}"), "RPC_URL:"),
        ("MAX_AMOUNT", "1,000", "MAX_AMOUNT:"),
        ("KEYSTORE", "key.json", "not both"),
    ] {
        let mut settings =
            json!({"RPC_URL": "http://127.0.0.1:1", "PRIVATE_KEY": key, "CHAIN_ID": "1"});
        settings[name] = json!(value);
        let error = configured(&settings).unwrap_err();
        assert_says(&error, words);
        assert!(!format!("{error:?}").contains(&key[8..24]), "{error:?}");
    }
    let vault = configured(
        &json!({"RPC_URL": format!("http://127.0.0.1:1/{key}"), "PRIVATE_KEY": key, "CHAIN_ID": "1"}),
    );
    assert!(!format!("{vault:?}").contains(&key[8..24]));
}

#[test]
fn a_keystore_opens_with_its_password() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/chain/keystores/ethers-scrypt.json"
    );
    let pbkdf2 = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/chain/keystores/pbkdf2.json"
    );
    let open = |path: &str, password: &str| {
        configured(
            &json!({"RPC_URL": "http://127.0.0.1:1", "CHAIN_ID": "1", "KEYSTORE": path, "KEYSTORE_PASSWORD": password}),
        )
    };
    assert_eq!(
        open(path, "open sesame").unwrap().unwrap().signer(),
        Some(OWNER)
    );
    assert_eq!(
        open(pbkdf2, "open sesame").unwrap().unwrap().signer(),
        Some(OWNER)
    );
    let marked = tempfile::NamedTempFile::new().unwrap();
    let text = format!("\u{feff}{}", std::fs::read_to_string(pbkdf2).unwrap());
    std::fs::write(&marked, text).unwrap();
    assert!(open(marked.path().to_str().unwrap(), "open sesame").is_ok());
    assert_says(&open(path, "open barley").unwrap_err(), "password is wrong");
    assert_says(
        &open(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml"), "").unwrap_err(),
        "not a version 3 JSON keystore",
    );
}

#[tokio::test]
async fn credentials_in_the_url_reach_no_error() {
    use axum::http::{StatusCode, Uri};
    let echo = |uri: Uri| format!("{uri} is not allowed for s3cr3t/pw");
    let router = axum::Router::new()
        .route(
            "/page/{key}",
            axum::routing::post(move |uri| async move { (StatusCode::UNAUTHORIZED, echo(uri)) }),
        )
        .fallback(move |uri| async move {
            json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32600, "message": echo(uri)}})
                .to_string()
        });
    let address = serve(router).await;
    for (scheme, path, words) in [
        ("http", "page", "401"),
        ("http", "json", "is not allowed"),
        ("https", "json", "did not answer"),
    ] {
        let url =
            format!("{scheme}://me:s3cr3t%2Fpw@{address}/{path}/s3cr3t-path?key=s3cr3t-query");
        let vault = configured(&json!({"RPC_URL": url, "VAULT_ADDRESS": OWNER})).unwrap();
        let error = tools::vault::tools(vault)
            .build()
            .unwrap()
            .call("get_vault_state", "{}")
            .await
            .unwrap_err();
        assert_says(&error, words);
        assert!(!format!("{error:?}").contains("s3cr3t"), "{error:?}");
    }
}

#[tokio::test]
async fn a_nodes_own_secrets_reach_no_error() {
    let words = |secret| format!("GET https://upstream.example/?token={secret} failed");
    let error = json!({"code": -32600, "message": words("hunter2")});
    let reply = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
    let address = serve(axum::Router::new().fallback(move || async move { reply })).await;
    let settings = json!({"RPC_URL": format!("http://{address}"), "VAULT_ADDRESS": OWNER});
    let vault = configured(&settings).unwrap();
    let registry = tools::vault::tools(vault).build().unwrap();
    let error = registry.call("get_vault_state", "{}").await.unwrap_err();
    assert_says(&error, &words("[redacted]"));
}

#[tokio::test]
async fn debt_without_collateral_is_critical() {
    let world = World::new(Node::Sandbox).await.invested().await;
    world
        .tap
        .zero_calls_to("getUnderlyingValue(address,address)");
    let risk = world.run("check_liquidation_risk").await;
    assert_eq!(
        (&risk["ltv"], &risk["critical"]),
        (&Value::Null, &json!(true))
    );
    world.tap.zero_calls_to("getPrice(address)");
    world
        .refuses("check_liquidation_risk", json!({}), "prices WETH at zero")
        .await;
}
