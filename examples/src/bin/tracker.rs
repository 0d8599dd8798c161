//! An issue tracker on SQLite, written as one `#[toolset]`. It needs the `tracker` feature.
//!
//! ```text
//! export TRACKER_DB=issues.db
//! tracker call create_issue '{"title": "Login fails on Safari", "priority": "high"}'
//! tracker call search_issues '{"text": "safari"}'
//! tracker call triage_issue '{"id": 1}'
//! tracker read issue://1
//! tracker prompt summarise '{"id": 1, "tone": "casual"}'
//! tracker serve
//! tracker serve --http 8080 --oauth-issuer https://login.example.com --public-url https://tracker.example.com
//! ```

use std::process::ExitCode;

use schemars::JsonSchema;
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Serialize};
use sqlx::sqlite::{SqliteConnectOptions, SqliteRow};
use sqlx::{Row, SqlitePool};
use tokio::sync::OnceCell;
use tool_runtime::{ToolContext, ToolError, discover, toolset};

const MAX_TITLE: usize = 200;

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS issues (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        title TEXT NOT NULL,
        body TEXT NOT NULL,
        priority TEXT NOT NULL,
        is_open INTEGER NOT NULL DEFAULT 1
    )";

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Priority {
    Low,
    #[default]
    Normal,
    High,
}

impl Priority {
    fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Normal => "normal",
            Self::High => "high",
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Issue {
    id: u32,
    title: String,
    body: String,
    priority: Priority,
    open: bool,
}

impl Issue {
    fn from_row(row: SqliteRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            title: row.try_get("title")?,
            body: row.try_get("body")?,
            priority: variant(row.try_get("priority")?)?,
            open: row.try_get("is_open")?,
        })
    }
}

#[derive(Deserialize, JsonSchema)]
struct Triage {
    priority: Priority,
    /// Whether there is nothing to do about it.
    #[serde(default)]
    close: bool,
}

fn variant<T: DeserializeOwned>(name: &str) -> sqlx::Result<T> {
    T::deserialize(name.into_deserializer())
        .map_err(|error: serde::de::value::Error| sqlx::Error::Decode(error.into()))
}

/// The model learns that the database failed. Why it did is for the operator's log.
fn database_error(error: sqlx::Error) -> ToolError {
    ToolError::failed("the tracker's database failed").with_source(error)
}

/// The issue that a statement about `id` gave, if there is one.
fn found(id: u32, issue: sqlx::Result<Option<Issue>>) -> Result<Issue, ToolError> {
    let issue = issue.map_err(database_error)?;
    issue.ok_or_else(|| ToolError::not_found(format!("there is no issue {id}")))
}

/// Subscribers hear of it only if the call succeeds.
fn announce_change(id: u32, ctx: &ToolContext) {
    ctx.resource_updated(format!("issue://{id}"));
    ctx.resource_updated("issues://open");
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Tone {
    Casual,
    Formal,
}

struct Tracker {
    options: SqliteConnectOptions,
    pool: OnceCell<SqlitePool>,
}

#[toolset]
impl Tracker {
    /// The tracker in the file that `TRACKER_DB` names, or else `tracker.db`.
    fn open() -> Self {
        let path = std::env::var_os("TRACKER_DB").unwrap_or_else(|| "tracker.db".into());
        Self {
            options: SqliteConnectOptions::new()
                .filename(path)
                .create_if_missing(true),
            pool: OnceCell::new(),
        }
    }

    /// Connects on first use, so that listing the tools makes no file.
    async fn database(&self) -> Result<&SqlitePool, ToolError> {
        let connect = || async {
            let pool = SqlitePool::connect_with(self.options.clone()).await?;
            sqlx::query(TABLES).execute(&pool).await?;
            Ok(pool)
        };
        self.pool
            .get_or_try_init(connect)
            .await
            .map_err(database_error)
    }

    /// Files an issue.
    #[tool(
        title = "File an issue",
        destructive = false,
        open_world = false,
        scopes("issues:write")
    )]
    async fn create_issue(
        &self,
        /// What is wrong, in one line.
        #[arg(min_len = 1, max_len = MAX_TITLE)]
        title: &str,
        #[arg(max_len = 10_000, default)] body: &str,
        #[arg(default)] priority: Priority,
        ctx: &ToolContext,
    ) -> Result<Issue, ToolError> {
        ctx.resource_updated("issues://open");
        sqlx::query("INSERT INTO issues (title, body, priority) VALUES (?, ?, ?) RETURNING *")
            .bind(title)
            .bind(body)
            .bind(priority.name())
            .try_map(Issue::from_row)
            .fetch_one(self.database().await?)
            .await
            .map_err(database_error)
    }

    /// Gets one issue.
    #[tool(
        title = "Get an issue",
        read_only,
        open_world = false,
        scopes("issues:read")
    )]
    async fn get_issue(&self, #[arg(min = 1)] id: u32) -> Result<Issue, ToolError> {
        let select = sqlx::query("SELECT * FROM issues WHERE id = ?")
            .bind(id)
            .try_map(Issue::from_row);
        found(id, select.fetch_optional(self.database().await?).await)
    }

    /// Finds issues, newest first.
    #[tool(
        title = "Search issues",
        read_only,
        open_world = false,
        scopes("issues:read")
    )]
    async fn search_issues(
        &self,
        /// Text that the title or body holds.
        text: Option<&str>,
        /// Only open issues, or only closed ones.
        open: Option<bool>,
        #[arg(min = 1, max = 100, default = 20)] limit: u32,
    ) -> Result<Vec<Issue>, ToolError> {
        let select = "
            SELECT * FROM issues
            WHERE instr(lower(title || char(10) || body), lower(?)) AND is_open = coalesce(?, is_open)
            ORDER BY id DESC LIMIT ?";
        sqlx::query(select)
            .bind(text.unwrap_or_default())
            .bind(open)
            .bind(limit)
            .try_map(Issue::from_row)
            .fetch_all(self.database().await?)
            .await
            .map_err(database_error)
    }

    /// Asks the user how urgent an issue is, and records the answer.
    #[tool(
        title = "Triage an issue",
        destructive = false,
        open_world = false,
        scopes("issues:read", "issues:write")
    )]
    async fn triage_issue(
        &self,
        #[arg(min = 1)] id: u32,
        ctx: &ToolContext,
    ) -> Result<Issue, ToolError> {
        let title = self.get_issue(id).await?.title;
        let triage: Triage = ctx.ask(format!("How urgent is {title:?}?")).await?;
        announce_change(id, ctx);
        let update =
            "UPDATE issues SET priority = ?, is_open = is_open AND NOT ? WHERE id = ? RETURNING *";
        let update = sqlx::query(update)
            .bind(triage.priority.name())
            .bind(triage.close)
            .bind(id)
            .try_map(Issue::from_row);
        found(id, update.fetch_optional(self.database().await?).await)
    }

    /// Closes an issue, which stays on record.
    #[tool(
        title = "Close an issue",
        idempotent,
        destructive = false,
        open_world = false,
        scopes("issues:write")
    )]
    async fn close_issue(
        &self,
        #[arg(min = 1)] id: u32,
        ctx: &ToolContext,
    ) -> Result<Issue, ToolError> {
        announce_change(id, ctx);
        let update = sqlx::query("UPDATE issues SET is_open = 0 WHERE id = ? RETURNING *")
            .bind(id)
            .try_map(Issue::from_row);
        found(id, update.fetch_optional(self.database().await?).await)
    }

    /// Deletes an issue for good, and returns what it said.
    #[tool(
        title = "Delete an issue",
        destructive,
        open_world = false,
        scopes("issues:write")
    )]
    async fn delete_issue(
        &self,
        #[arg(min = 1)] id: u32,
        ctx: &ToolContext,
    ) -> Result<Issue, ToolError> {
        announce_change(id, ctx);
        let delete = sqlx::query("DELETE FROM issues WHERE id = ? RETURNING *")
            .bind(id)
            .try_map(Issue::from_row);
        found(id, delete.fetch_optional(self.database().await?).await)
    }

    /// One issue.
    #[resource("issue://{id}", scopes("issues:read"))]
    async fn issue(
        &self,
        #[arg(min = 1, complete = Self::ids)] id: u32,
    ) -> Result<Issue, ToolError> {
        self.get_issue(id).await
    }

    /// The newest hundred open issues.
    #[resource("issues://open", scopes("issues:read"))]
    async fn open_issues(&self) -> Result<Vec<Issue>, ToolError> {
        self.search_issues(None, Some(true), 100).await
    }

    /// Asks for a summary of an issue.
    #[prompt(title = "Summarise an issue", scopes("issues:read"))]
    async fn summarise(
        &self,
        #[arg(min = 1, complete = Self::ids)] id: u32,
        tone: Option<Tone>,
    ) -> Result<String, ToolError> {
        let Issue { title, body, .. } = self.get_issue(id).await?;
        let reader = match tone {
            Some(Tone::Casual) => "a teammate",
            Some(Tone::Formal) | None => "a customer",
        };
        Ok(format!(
            "Summarise this issue for {reader}.\n\n# {title}\n{body}"
        ))
    }

    /// The ids that start with what has been typed, newest first.
    async fn ids(&self, typed: &str) -> Result<Vec<u32>, ToolError> {
        sqlx::query_scalar(
            "SELECT id FROM issues WHERE instr(id, ?) = 1 ORDER BY id DESC LIMIT 100",
        )
        .bind(typed)
        .fetch_all(self.database().await?)
        .await
        .map_err(database_error)
    }
}

fn main() -> ExitCode {
    let tools = discover!().provide(Tracker::open());
    tool_runtime::cli::main(tools.instructions("Search before filing, to avoid duplicates."))
}
