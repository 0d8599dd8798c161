//! Stores that are lost, unreachable or not ours to read.

use tool_runtime::{Caller, ErrorKind, Scope, Store, ToolContext};

use crate::support::Place;

/// The text of the error that a write gives.
async fn refusal(store: &Store) -> String {
    let ctx = ToolContext::on_store(store.clone(), Caller::new());
    let error = ctx.journal(Scope::App).put("key", &1).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Store);
    error.to_string()
}

const FROM_THE_FUTURE: &str = "INSERT INTO tool_runtime_format VALUES (99)";

#[test]
fn a_bad_url_is_refused_without_being_repeated() {
    for url in [
        "mysql://me:hunter2@localhost/db",
        "postgres://me:hunter2@localhost:port/db",
        "sqlite:",
        "sqlite:a.db?mode=ro",
        "",
    ] {
        let error = Store::open(url).unwrap_err();
        assert!(
            !format!("{error} {error:?}").contains("hunter2"),
            "{error:?}"
        );
    }
}

mod sqlite {
    use sqlx::Connection;

    use super::*;

    fn path(place: &Place) -> &std::path::Path {
        place.store.path().unwrap()
    }

    #[tokio::test]
    async fn the_file_appears_on_first_use_and_is_private() {
        let place = Place::sqlite().await;
        assert!(!path(&place).parent().unwrap().exists());
        place.store.clear_expired().await.unwrap();
        let _permissions = path(&place).metadata().unwrap().permissions();
        #[cfg(unix)]
        assert_eq!(
            std::os::unix::fs::PermissionsExt::mode(&_permissions) & 0o777,
            0o600
        );
    }

    #[tokio::test]
    async fn a_newer_format_is_refused() {
        let place = Place::sqlite().await;
        place.store.clear_expired().await.unwrap();
        let mut file = sqlx::SqliteConnection::connect(&place.url).await.unwrap();
        sqlx::raw_sql(FROM_THE_FUTURE)
            .execute(&mut file)
            .await
            .unwrap();
        assert!(refusal(&place.reopened()).await.contains("has format 99"));
    }

    #[tokio::test]
    async fn a_deleted_or_foreign_file_is_noticed() {
        let place = Place::sqlite().await;
        place.store.clear_expired().await.unwrap();
        std::fs::remove_dir_all(path(&place).parent().unwrap()).unwrap();
        assert!(refusal(&place.store).await.contains("deleted"));

        std::fs::create_dir(path(&place).parent().unwrap()).unwrap();
        std::fs::write(path(&place), "my notes ".repeat(200)).unwrap();
        assert!(refusal(&place.reopened()).await.contains("not a database"));
        assert_eq!(
            std::fs::read_to_string(path(&place)).unwrap(),
            "my notes ".repeat(200)
        );
    }
}

mod postgres {
    use super::*;
    use crate::support::{on_postgres, postgres_server};

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn a_newer_format_is_refused() {
        let place = Place::postgres().await;
        place.store.clear_expired().await.unwrap();
        on_postgres(&place.url, FROM_THE_FUTURE).await;
        assert!(refusal(&place.reopened()).await.contains("has format 99"));
    }

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn a_lost_database_is_named_and_used_again_when_it_returns() {
        let place = Place::postgres().await;
        place.store.clear_expired().await.unwrap();
        let (server, name) = (
            postgres_server() + "/postgres",
            place.url.rsplit('/').next().unwrap(),
        );
        on_postgres(
            &server,
            &format!("ALTER DATABASE {name} ALLOW_CONNECTIONS false"),
        )
        .await;
        on_postgres(&server, &format!("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'")).await;
        assert!(
            refusal(&place.store)
                .await
                .contains("not currently accepting connections")
        );

        on_postgres(
            &server,
            &format!("ALTER DATABASE {name} ALLOW_CONNECTIONS true"),
        )
        .await;
        place.store.clear_expired().await.unwrap();
    }

    #[tokio::test]
    async fn a_server_that_hangs_up_gives_an_error_without_the_password() {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let store = Store::open(&format!(
            "postgres://me:hunter2@{}/db",
            server.local_addr().unwrap()
        ))
        .unwrap();
        std::thread::spawn(move || server.incoming().for_each(drop));
        let error = refusal(&store).await;
        assert!(
            error.contains("the store's database") && !error.contains("hunter2"),
            "{error}"
        );
    }
}
