//! PgBouncer in transaction mode. For session mode, the suite runs the PostgreSQL tests through it.

use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Executor, PgConnection, Row};
use tool_runtime::{Caller, ErrorKind, Scope, Store, ToolContext};

use crate::support::{Place, postgres_server, soon};

/// Clients that each occupy one of the pooler's server connections.
async fn occupy(url: &str, servers: usize) -> Vec<PgConnection> {
    let options = url
        .parse::<PgConnectOptions>()
        .unwrap()
        .extra_float_digits(None);
    let mut clients = Vec::new();
    for _ in 0..servers {
        let mut client = options.connect().await.unwrap();
        client.execute("BEGIN").await.unwrap();
        clients.push(client);
    }
    clients
}

#[tokio::test]
#[ignore = "needs PgBouncer"]
async fn transaction_mode_is_refused_and_its_other_clients_see_nothing() {
    const LEFT_BEHIND: &str = "SELECT (SELECT count(*) FROM pg_prepared_statements)
        + (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())
        + (SELECT count(*) FROM pg_settings WHERE source = 'session' AND name NOT IN ('TimeZone', 'DateStyle', 'client_encoding'))";
    for pooler in ["TRANSACTION", "ROUND_ROBIN"] {
        let pooler = std::env::var(format!("TOOL_RUNTIME_TEST_{pooler}_POOLER"))
            .expect("run this through .ci/suites/postgres.sh");
        for servers in 1..=4 {
            let url = Place::postgres()
                .await
                .url
                .replace(&postgres_server(), &pooler);
            for mut client in occupy(&url, servers).await {
                client.execute("COMMIT").await.unwrap();
            }

            let ctx = ToolContext::on_store(Store::open(&url).unwrap(), Caller::new());
            let journal = ctx.journal(Scope::App);
            for error in [
                soon(journal.put("key", &1)).await.unwrap_err(),
                soon(journal.get::<u8>("key")).await.unwrap_err(),
                soon(ctx.lock("wallet")).await.unwrap_err(),
            ] {
                assert_eq!(error.kind(), ErrorKind::Store);
                assert!(error.message().contains("`pool_mode = session`"), "{error}");
            }
            for mut client in occupy(&url, servers).await {
                let left_behind = client.fetch_one(LEFT_BEHIND).await.unwrap();
                assert_eq!(left_behind.get::<i64, _>(0), 0);
            }
        }
    }
}
