//! Servers that die, come back, or cannot be reached.

use std::time::Duration;

use serde_json::Value;
use tempfile::NamedTempFile;
use tool_runtime::mcp::client::Server;
use tool_runtime::{Call, Definition, Effect, ErrorKind, Registry, Tool, ToolError, mcp};

use super::import::{PROGRAM, imported, kind, probed, seen, server, usual_tools};

#[tokio::test]
async fn a_dead_server_fails_only_its_own_tools() {
    let tools = usual_tools();
    let absent = Server::stdio("absent", "/no/such/program", [""; 0]);
    let quitter = Server::stdio("quitter", PROGRAM, [""; 0]);
    let (registry, imports) = imported([
        absent,
        quitter,
        server("a", &tools).trusted(),
        server("b", &tools),
    ])
    .await;
    let failures: Vec<_> = imports.failures().iter().map(ToString::to_string).collect();
    assert!(
        failures.len() == 2
            && failures[0].contains("/no/such/program")
            && failures[1].contains("quitter"),
        "{failures:?}"
    );
    assert_eq!(
        kind(registry.call("a_write", r#"{"exit":true}"#).await),
        ErrorKind::OutcomeUnknown
    );
    assert_eq!(seen(&registry, "b_look", "{}").await["calls"], 1);
}

#[tokio::test]
async fn a_server_that_dies_is_started_again_with_a_warning() {
    let log = NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt().with_writer(log.reopen().unwrap());
    let _logging = tracing::subscriber::set_default(subscriber.finish());
    let tools = usual_tools();
    for era in ["modern", "legacy"] {
        let (registry, _imports) = imported([probed(era, &tools).trusted()]).await;
        for _ in 0..2 {
            let error = registry
                .call("s_write", r#"{"exit":true}"#)
                .await
                .unwrap_err();
            assert_eq!(error.effect(), Effect::Unknown);
            // The call that was cut off is not sent again.
            assert_eq!(seen(&registry, "s_write", "{}").await["calls"], 1);
        }
    }
    let log = std::fs::read_to_string(log).unwrap();
    let is_warning = |line: &&str| line.contains("WARN") && line.contains("starting it again");
    assert_eq!(log.lines().filter(is_warning).count(), 4, "{log}");
}

#[tokio::test]
async fn a_server_that_keeps_dying_waits_longer_each_time() {
    let tools = usual_tools();
    let (registry, _imports) = imported([server("s", &tools).trusted()]).await;
    for pause in [100, 200, 400, 800].map(Duration::from_millis) {
        let alive = std::time::Instant::now();
        let exit = registry.call("s_write", r#"{"exit":true}"#);
        exit.await.unwrap_err();
        assert_eq!(seen(&registry, "s_write", "{}").await["calls"], 1);
        assert!(alive.elapsed() >= pause, "{pause:?}");
    }
}

#[tokio::test]
async fn a_call_to_a_server_that_cannot_start_again_did_nothing_and_keeps_its_key_free() {
    let tools = usual_tools();
    let (registry, _imports) = imported([server("s", &tools).trusted()]).await;
    // The server exits at once without its file.
    let aside = tools.path().with_extension("aside");
    std::fs::rename(&tools, &aside).unwrap();
    registry
        .call("s_write", r#"{"exit":true}"#)
        .await
        .unwrap_err();
    let keyed = || registry.run(Call::new("s_write", "{}").idempotency_key("k"));
    let error = keyed().await.unwrap_err();
    assert_eq!(
        (error.kind(), error.effect()),
        (ErrorKind::Failed, Effect::Nothing)
    );
    assert!(error.to_string().contains("did not start again"), "{error}");

    std::fs::rename(&aside, &tools).unwrap();
    let recovery = async {
        while keyed().await.is_err() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), recovery)
        .await
        .unwrap();
}

#[tokio::test]
async fn a_refused_connection_did_nothing() {
    let write = Tool::from_fn(Definition::new("write", "Writes."), async |_: Value| {
        Ok::<_, ToolError>("written")
    });
    let remote = Registry::builder().register(write).build().unwrap();
    let socket = || {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket
    };
    let listening = socket();
    listening.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = listening.local_addr().unwrap();
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let http = mcp::Http::local(mcp::Server::new(remote));
    let serving =
        tokio::spawn(http.serve(listening.listen(8).unwrap(), async { _ = stopped.await }));
    let (registry, _imports) =
        imported([Server::http("s", format!("http://{address}/mcp")).trusted()]).await;
    registry.call("s_write", "{}").await.unwrap();

    drop(stop);
    serving.await.unwrap().unwrap();
    // Bound but not listening: the port stays ours, and refuses connections.
    let refusing = socket();
    refusing.bind(address).unwrap();
    let error = registry.call("s_write", "{}").await.unwrap_err();
    assert_eq!(
        (error.kind(), error.effect()),
        (ErrorKind::Failed, Effect::Nothing),
        "{error}"
    );
}
