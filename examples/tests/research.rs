//! The research example does what it shows.

const EXPECTED: &str = r#"exit_when_researched: false
research_topic: {"findings":["The vault charges a fee of 0.5% on withdrawals."],"cached":false}
  saved user:research/vault fees.json, version 0
research_topic: {"findings":["The vault charges a fee of 0.5% on withdrawals."],"cached":true}
process_documents: ["notes.txt: 5 words"]
  saved report.md, version 0
process_documents: ["notes.txt: 1 related memories"]
  saved report.md, version 1
exit_when_researched: true
  ends the loop
transfer: null
  hands over to code_assistant
"#;

#[test]
fn research_documents_exit_and_transfer_run_together() {
    let run = std::process::Command::new(env!("CARGO_BIN_EXE_research"))
        .output()
        .unwrap();
    assert!(run.status.success(), "{run:?}");
    assert_eq!(String::from_utf8(run.stdout).unwrap(), EXPECTED);
}
