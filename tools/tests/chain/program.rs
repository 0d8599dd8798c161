//! The `tools` program, as someone at a terminal uses it.

use std::fs;
use std::process::{Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;
use tools::sandbox::OWNER_KEY;

use crate::world::{Node, World};

/// A working directory that is also the user's home.
pub struct Home(pub TempDir);

impl Home {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tools"));
        command
            .args(arguments)
            .current_dir(self.0.path())
            .env_clear()
            .env("HOME", self.0.path());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().await.unwrap()
    }

    pub async fn json(&self, arguments: &[&str]) -> Value {
        let output = self.run(arguments).await;
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    }

    pub async fn says(&self, arguments: &[&str], code: i32, words: &str) -> String {
        let output = self.run(arguments).await;
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.code() == Some(code) && text.contains(words),
            "{arguments:?} gave {}: {text}",
            output.status
        );
        text
    }
}

pub async fn settings_for(world: &World) -> String {
    let (address, vault) = (world.tap.serve().await, world.at.vault);
    format!(
        "RPC_URL=http://{address}\nCHAIN_ID=1337\nPRIVATE_KEY={OWNER_KEY}\nVAULT_ADDRESS={vault}\n"
    )
}

#[tokio::test]
async fn the_demo_goes_from_safe_to_critical_and_back_and_leaves_nothing_behind() {
    let home = Home::new();
    let text = home.says(&["demo"], 0, "WETH repaid").await;
    let levels: Vec<_> = text
        .lines()
        .filter(|line| line.contains("of debt against"))
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    assert_eq!(levels, ["safe", "critical", "safe"]);
    assert!(!text.contains('\x1b'), "colours are for terminals");
    assert_eq!(fs::read_dir(home.0.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn without_a_chain_the_tools_say_what_to_set() {
    let home = Home::new();
    home.says(&["list"], 0, "set RPC_URL").await;
    home.says(&["call", "get_vault_state"], 1, "set RPC_URL")
        .await;
}

#[tokio::test]
async fn the_sandbox_lasts_between_commands_and_survives_a_torn_write() {
    let home = Home::new();
    home.write(
        ".env",
        "SANDBOX_FILE=chain.jsonl\nMAX_AMOUNT=500\nPRIVATE_KEY=ignored\nRPC_URL=ignored",
    );
    let deposit = [
        "--sandbox",
        "call",
        "vault_deposit",
        r#"{"amount": "250"}"#,
        "--yes",
    ];
    assert_eq!(home.json(&deposit[..4]).await["error"]["kind"], "denied");
    assert_eq!(home.json(&deposit).await["chain"]["sandbox"], true);
    home.says(
        &[
            "--sandbox",
            "call",
            "vault_deposit",
            r#"{"amount": "501"}"#,
            "--yes",
        ],
        1,
        "MAX_AMOUNT",
    )
    .await;

    let file = home.0.path().join("chain.jsonl");
    home.write(
        "chain.jsonl",
        fs::read_to_string(&file).unwrap() + r#"{"header":{"numb"#,
    );
    home.says(&deposit, 1, "repeatOf").await;
    home.json(&[&deposit[..], &["--idempotency-key", "again"]].concat())
        .await;
    assert_eq!(
        home.json(&["call", "get_vault_state", "--sandbox"]).await["human"]["totalManaged"],
        "500"
    );

    let apy = ["--sandbox", "call", "get_vault_apy"];
    assert_eq!(home.json(&apy).await["baseline"], "set");
    home.json(&[
        "--sandbox",
        "call",
        "sandbox_advance_time",
        r#"{"days": 2}"#,
    ])
    .await;
    assert_eq!(home.json(&apy).await["dt"], 2 * 86_400);

    fs::remove_file(&file).unwrap();
    home.json(&deposit).await;
    assert_eq!(
        home.json(&apy).await["baseline"],
        "set",
        "a new sandbox has a history of its own"
    );
    home.write(
        "chain.jsonl",
        "someone's notes, which are long enough to be a title",
    );
    home.says(&apy, 2, "not a sandbox").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn env_files_are_read_however_they_were_saved() {
    let world = World::new(Node::Sandbox).await;
    let (home, plain) = (Home::new(), settings_for(&world).await);
    let windows = plain.replace('\n', "\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{windows}")
            .encode_utf16()
            .flat_map(bytes)
            .collect::<Vec<_>>()
    };
    let decorated: String = plain
        .lines()
        .map(|line| format!("  export {}\" # note\n\n", line.replacen('=', " = \"", 1)))
        .collect();
    let among_others =
        format!("# caf\u{e9}\nCERT='a\nb'\nDIR=C:\\Users\\x\nEMPTY= # none\nWORD=\u{e9}\n{plain}");
    let encodings = [
        format!("\u{feff}{windows}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        decorated.into(),
        among_others.into(),
    ];
    for contents in encodings {
        home.write(".env", contents);
        assert_eq!(
            home.json(&["call", "get_user_balances"]).await["human"]["wallet"],
            "10000"
        );
    }

    let overridden = home
        .command(&["call", "get_user_balances"])
        .env("CHAIN_ID", "5")
        .output()
        .await
        .unwrap();
    assert!(String::from_utf8_lossy(&overridden.stdout).contains("chain 5 is expected"));
    home.write(".env", format!("A=1\nPRIVATE_KEY {OWNER_KEY}"));
    assert!(
        !home
            .says(&["list"], 2, ".env, line 2")
            .await
            .contains(OWNER_KEY)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_key_needs_authentication_and_a_lasting_store() {
    let world = World::new(Node::Sandbox).await;
    let (home, settings) = (Home::new(), settings_for(&world).await);
    home.write(".env", &settings);
    home.says(
        &["serve", "--http", "127.0.0.1:0"],
        2,
        "because a signing key is configured",
    )
    .await;
    let logged = home
        .says(
            &[
                "--log",
                "debug",
                "call",
                "vault_deposit",
                r#"{"amount": "1"}"#,
                "--yes",
            ],
            0,
            r#""sandbox":false"#,
        )
        .await;
    assert!(!logged.contains(&OWNER_KEY[2..]));
    home.write(".env", settings + "TOOL_RUNTIME_STORE=memory");
    home.says(&["list"], 2, "could pay twice").await;
}

#[cfg(feature = "files")]
#[tokio::test]
async fn the_file_tools_cannot_reach_keys_or_records() {
    let home = Home::new();
    home.write(
        ".env",
        "KEYSTORE=wallet.json\nSANDBOX_FILE=chain.jsonl\nTOOL_RUNTIME_STORE=sqlite:records.db",
    );
    for (name, is_readable) in [
        ("notes.txt", true),
        ("wallet.json", false),
        ("records.db", false),
        ("chain.jsonl", false),
        (".env", false),
    ] {
        if name != ".env" {
            home.write(name, "");
        }
        let output = home
            .run(&[
                "--root",
                ".",
                "call",
                "file_read",
                &json!({"path": name}).to_string(),
            ])
            .await;
        assert_eq!(
            output.status.code(),
            Some(i32::from(!is_readable)),
            "{output:?}"
        );
    }
}

#[cfg(feature = "files")]
#[tokio::test]
async fn an_imported_list_of_servers_is_out_of_the_file_tools_reach() {
    let home = Home::new();
    home.write("servers.json", r#"{"mcpServers": {}}"#);
    let read = [
        "call",
        "file_read",
        r#"{"path": "servers.json"}"#,
        "--root",
        ".",
    ];
    home.says(&read, 0, "mcpServers").await;
    let importing = [&read[..], &["--import", "servers.json"]].concat();
    home.says(&importing, 1, "out of reach").await;
}

/// The file was saved by the first release, after a deposit of 250.
#[tokio::test]
async fn a_sandbox_file_of_version_1_opens_whole() {
    let home = Home::new();
    home.write("chain.jsonl", include_bytes!("sandbox-v1.jsonl"));
    home.write(".env", "SANDBOX_FILE=chain.jsonl");
    let call = async |tool, arguments| {
        let command = ["--sandbox", "call", tool, arguments, "--yes"];
        home.json(&command).await
    };
    let balances = call("get_user_balances", "{}").await;
    assert_eq!(balances["human"]["shares"], "250", "{balances}");
    assert_eq!(balances["chain"]["block"], 17);
    let withdrawn = call("vault_withdraw", r#"{"shares": "250"}"#).await;
    assert_eq!(withdrawn["chain"]["block"], 18, "{withdrawn}");
}
