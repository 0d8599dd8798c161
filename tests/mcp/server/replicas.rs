use serde_json::json;

use crate::support::{Message, Web, call, cancel, respond};

#[test]
fn two_replicas_on_sqlite_behave_as_one() {
    let folder = tempfile::tempdir().unwrap();
    behave_as_one(&format!("sqlite:{}/tools.db", folder.path().display()));
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/suites/mcp.sh"]
fn two_replicas_on_postgres_behave_as_one() {
    let server = std::env::var("TOOL_RUNTIME_TEST_POSTGRES").expect("a PostgreSQL server's URL");
    behave_as_one(&format!("{server}/postgres"));
}

fn behave_as_one(store: &str) {
    let app = format!("run-{}", std::process::id());
    let [one, two] = [(); 2].map(|()| Web::new(&["--store", store, "--app", &app]));

    let count = || call(1, "count", json!({})).modern();
    assert_eq!(
        [one.ask(&count()).text(), two.ask(&count()).text()],
        ["1", "2"]
    );

    let keyed = count().meta("tool-runtime/idempotencyKey", json!("k"));
    assert_eq!([one.ask(&keyed).text(), two.ask(&keyed).text()], ["3", "3"]);

    // Asked at one and answered at the other; then the same answer is good at neither.
    let pay = || call(1, "pay", json!({ "amount": 5 }));
    let repeated = pay()
        .modern()
        .answering(&one.ask(&pay().modern()), "accept");
    assert_eq!(two.ask(&repeated).text(), r#"{"payments":1}"#);
    assert_eq!(one.ask(&repeated)["error"]["code"], -32602);

    // A legacy session continues anywhere, with its answers and cancellations.
    let session = [("mcp-session-id", &*one.session(&[]))];
    let mut stream = two.post(&pay(), &session);
    assert_eq!(
        one.post(&respond(&stream.message(), "accept"), &session)
            .status,
        202
    );
    assert_eq!(stream.message().text(), r#"{"payments":2}"#);

    let mut stream = two.post(
        &call(2, "wait", json!({ "label": "afar" })).with_progress(),
        &session,
    );
    one.post(&cancel(2), &session);
    two.process.logged("cancelled afar");
    assert_eq!(stream.nth(1), None);
}
