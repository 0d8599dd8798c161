//! Empty stores of each kind.

use std::sync::Arc;

use tempfile::TempDir;
use tokio::sync::watch;
use tool_runtime::{
    Caller, ErrorKind, Output, Registry, RegistryBuilder, Store, ToolContext, ToolError,
};

/// Where a test keeps its data.
pub struct Place {
    pub url: String,
    pub store: Store,
    _folder: Option<TempDir>,
}

impl Place {
    fn at(url: String, folder: Option<TempDir>) -> Self {
        Self {
            store: Store::open(&url).unwrap(),
            url,
            _folder: folder,
        }
    }

    pub async fn memory() -> Self {
        Self::at("memory".into(), None)
    }

    pub async fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self::at(
            format!("sqlite:{}/new folder/store.db", folder.path().display()),
            Some(folder),
        )
    }

    pub async fn postgres() -> Self {
        use std::hash::{BuildHasher, RandomState};
        let database = format!("test_{:x}", RandomState::new().hash_one(()));
        on_postgres(
            &format!("{}/postgres", postgres_server()),
            &format!("CREATE DATABASE {database}"),
        )
        .await;
        Self::at(format!("{}/{database}", postgres_server()), None)
    }

    /// The same data as another process would see it; in memory, the same store.
    pub fn reopened(&self) -> Store {
        if self.store.is_durable() {
            Store::open(&self.url).unwrap()
        } else {
            self.store.clone()
        }
    }

    /// A context in another process; in memory, another context.
    pub fn elsewhere(&self) -> ToolContext {
        ToolContext::on_store(self.reopened(), Caller::new())
    }

    pub fn context(&self, user: &str, session: &str) -> ToolContext {
        self.context_for(caller(user, session))
    }

    pub fn context_for(&self, caller: Caller) -> ToolContext {
        ToolContext::on_store(self.store.clone(), caller)
    }
}

/// Fails a test that would otherwise hang.
pub async fn soon<T>(work: impl Future<Output = T>) -> T {
    let patience = std::time::Duration::from_secs(60);
    let outcome = tokio::time::timeout(patience, work).await;
    outcome.expect("this should not have had to wait")
}

pub fn caller(user: &str, session: &str) -> Caller {
    Caller::new().user(user).session(session)
}

pub fn postgres_server() -> String {
    std::env::var("TOOL_RUNTIME_TEST_POSTGRES").expect("run this through .ci/suites/postgres.sh")
}

pub async fn on_postgres(url: &str, sql: &str) {
    use sqlx::ConnectOptions;
    let options: sqlx::postgres::PgConnectOptions = url.parse().unwrap();
    // PgBouncer refuses that parameter.
    let mut connection = options.extra_float_digits(None).connect().await.unwrap();
    sqlx::raw_sql(sqlx::AssertSqlSafe(sql))
        .execute(&mut connection)
        .await
        .unwrap();
}

/// Makes a test of each `async fn(Place)` for SQLite and for PostgreSQL.
macro_rules! on_sql_stores {
    ($($test:ident),+ $(,)?) => {
        mod sqlite {
            $(#[tokio::test]
            async fn $test() {
                super::$test(crate::support::Place::sqlite().await).await;
            })+
        }

        mod postgres {
            $(#[tokio::test]
            #[ignore = "needs PostgreSQL"]
            async fn $test() {
                super::$test(crate::support::Place::postgres().await).await;
            })+
        }
    };
}

/// Makes a test of each `async fn(Place)` for every store.
macro_rules! on_every_store {
    ($($test:ident),+ $(,)?) => {
        mod in_memory {
            $(#[tokio::test]
            async fn $test() {
                super::$test(crate::support::Place::memory().await).await;
            })+
        }

        on_sql_stores!($($test),+);
    };
}

/// Counts what a tool has done to the outside world.
#[derive(Clone, Default)]
pub struct Effects(Arc<watch::Sender<u32>>);

impl Effects {
    /// Causes one, and returns how many there have been.
    pub fn cause(&self) -> u32 {
        self.0.send_modify(|count| *count += 1);
        self.count()
    }

    pub fn count(&self) -> u32 {
        *self.0.borrow()
    }

    pub async fn reach(&self, count: u32) {
        self.0
            .subscribe()
            .wait_for(|&seen| seen >= count)
            .await
            .unwrap();
    }
}

/// Builds a registry whose tools can inject [`Effects`].
pub fn counted(builder: RegistryBuilder) -> (Registry, Effects) {
    let effects = Effects::default();
    (builder.provide(effects.clone()).build().unwrap(), effects)
}

pub fn kind(result: Result<Output, ToolError>) -> ErrorKind {
    result.unwrap_err().kind()
}
