//! A spending cap in `.env` either holds or stops the program.

use crate::program::Home;

const OVER_THE_CAP: [&str; 5] = [
    "--sandbox",
    "call",
    "vault_deposit",
    r#"{"amount": "100"}"#,
    "--yes",
];

#[tokio::test]
async fn a_fault_that_could_drop_a_cap_is_named_by_its_line_alone() {
    let home = Home::new();
    for (lines, number) in [
        ("NOTE=\"s3cr3t\nMAX_AMOUNT=\"5\"", 2),
        ("NOTE='s3cr3t\n\n# cap\nexport MAX_AMOUNT='5'", 2),
        ("NOTE=\"s3cr3t\nCHAIN_ID=5\nOTHER=\"x\"", 2),
        ("NOTE=\"s3cr3t\nMAX_AMOUNT: 5\"", 2),
        ("A=\"s3cr3t\";\nMAX_AMOUNT=\"5\"", 2),
        ("A=\"s3cr3t\" MAX_AMOUNT=\"5\"", 2),
        ("A=s3cr3t;MAX_FEE=5", 2),
        ("A=s3cr3tM\0A\0X\0_\0A\0M\0O\0U\0N\0T\0=\x005\0", 2),
        ("MAX_AMOUNT=5\nMAX_AMOUNT=", 3),
        ("MAX_AMMOUNT=s3cr3t", 2),
        ("MAX_AMMOUT=5", 2),
        ("max_amount=5", 2),
        ("MAX-AMOUNT=5", 2),
        ("MAXIMUM_AMOUNT=5", 2),
        ("AMOUNT_MAX=5", 2),
        ("MAX_FEES=5", 2),
        ("VAULT_MAX_AMOUNT=s3cr3t", 2),
        ("MAX_AMOUNT=500\nMAX_AMOUNT_LINK=5", 3),
        ("MAX_GAS_FEE=0.1", 2),
        ("DEPOSIT_LIMIT=5", 2),
        ("DAILY_BUDGET_USDC=5", 2),
        ("RECIEPT_TIMEOUT=5", 2),
    ] {
        home.write(".env", format!("FIRST=1\n{lines}\n"));
        let said = home
            .says(&OVER_THE_CAP, 2, &format!(".env, line {number}:"))
            .await;
        assert!(!said.contains("s3cr3t"), "{said}");
    }
}

#[tokio::test]
async fn a_cap_holds_among_other_programs_settings() {
    let home = Home::new();
    home.write(
        ".env",
        "CERT=\"-----BEGIN-----\nQUJD\nQQ==\n-----END-----\"\nJSON=\"{\"a\": 1}\"\nMAX_COUNT=3\nMAX_AGE=1\nMAX_FILE=2\n\
         MAX_AMOUNT=\nMAX_AMOUNT=\"5\" # MAX_AMOUNT=500\n",
    );
    home.says(&OVER_THE_CAP, 1, "cap of 5 LINK").await;
    for (name, value, words) in [
        ("MAX_AMOUNT", "", "cap of 5 LINK"),
        ("TAX_AMOUNT", "3", "cap of 5 LINK"),
        ("MAX_FREE", "3", "cap of 5 LINK"),
        ("SHOP_MAX_AMOUNT", "3", "cap of 5 LINK"),
        ("MAX_GAS_FEE", "3", "misspelling of MAX_FEE"),
        ("MAX_AMONT", "1", "misspelling of MAX_AMOUNT"),
    ] {
        let output = home
            .command(&OVER_THE_CAP)
            .env(name, value)
            .output()
            .await
            .unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!output.status.success() && said.contains(words), "{said}");
    }
}

#[tokio::test]
async fn other_programs_names_stop_nothing_without_an_account() {
    let home = Home::new();
    home.write(".env", "SHOP_MAX_AMOUNT=3\nTAX_AMOUNT=3\n");
    for arguments in [&["--help"][..], &["list"]] {
        let output = home.command(arguments).env("MAX_FEES", "3").output().await;
        assert!(output.unwrap().status.success(), "{arguments:?}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_link_to_a_lost_file_stops_the_program() {
    let home = Home::new();
    let command = home.command(&[]);
    let folder = command.as_std().get_current_dir().unwrap();
    std::os::unix::fs::symlink("lost", folder.join(".env")).unwrap();
    home.says(&OVER_THE_CAP, 2, "cannot read .env").await;
}

#[tokio::test]
async fn an_address_without_a_key_sends_nothing_on_the_sandbox() {
    let home = Home::new();
    home.write(".env", format!("SIGNER_ADDRESS={}", tools::sandbox::OWNER));
    let result = home.json(&OVER_THE_CAP).await;
    assert_eq!(result["sent"], false);
    assert_eq!(result["unsigned"]["transactions"][1]["value"], "0");
}
