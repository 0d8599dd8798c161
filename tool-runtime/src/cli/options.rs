//! The operator's options, which go before or after any command.

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use tracing::Level;

use super::console::CommandError;
use super::{log, program_name};
use crate::{Caller, Registry, RegistryBuilder, Store, ToolError};

/// The options that every command takes.
#[derive(Args, Clone, Default)]
#[command(about = None, long_about = None)]
pub struct Options {
    /// Use only these tools
    #[arg(long, global = true, value_name = "NAME,…", value_delimiter = ',', help_heading = TOOLS)]
    only: Vec<String>,

    /// Use only the tools that have one of these tags
    #[arg(long, global = true, value_name = "TAG", value_delimiter = ',', help_heading = TOOLS)]
    tag: Vec<String>,

    /// Add the tools of the MCP servers that this `mcpServers` file lists
    #[cfg(feature = "mcp-client")]
    #[arg(long, global = true, value_name = "FILE", help_heading = TOOLS)]
    import: Vec<std::path::PathBuf>,

    /// Consent to whatever this one call asks, unless a person must see it (`call`, `read`, `prompt`)
    #[arg(long, short, global = true, help_heading = CONSENT)]
    pub(super) yes: bool,

    /// Consent to exactly the terms that a denied call printed with this token (`call`, `read`, `prompt`)
    #[arg(long, global = true, value_name = "TOKEN", help_heading = CONSENT)]
    pub(super) confirm: Vec<String>,

    /// Let these tools run without asking for consent
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',', help_heading = CONSENT)]
    approve: Vec<String>,

    /// Run at most once for this key; a repeat gets the first result (`call` only)
    #[arg(long, global = true, value_name = "KEY", value_parser = NonEmptyStringValueParser::new(), help_heading = CONSENT)]
    pub(super) idempotency_key: Option<String>,

    /// Where state is kept: `memory`, `sqlite:PATH` or `postgres://…`
    #[arg(long, global = true, value_name = "URL", env = "TOOL_RUNTIME_STORE", hide_env_values = true, help_heading = STATE)]
    store: Option<String>,

    /// The app whose state is used [default: this program's name]
    #[arg(long, global = true, value_name = "ID", value_parser = NonEmptyStringValueParser::new(), help_heading = STATE)]
    app: Option<String>,

    /// The user whose state is used [default: default]
    #[arg(long, global = true, value_name = "ID", value_parser = NonEmptyStringValueParser::new(), help_heading = STATE)]
    pub(super) user: Option<String>,

    /// The session whose state is used [default: default]
    #[arg(long, global = true, value_name = "ID", value_parser = NonEmptyStringValueParser::new(), help_heading = STATE)]
    pub(super) session: Option<String>,

    /// Log to standard error: `error`, `warn`, `info` or `debug` [default: warn]
    #[arg(long, global = true, value_name = "LEVEL", env = "TOOL_RUNTIME_LOG")]
    log: Option<Level>,

    #[arg(skip)]
    pub(super) token_needed_because: Option<String>,

    #[cfg(feature = "mcp-client")]
    #[arg(skip)]
    import_variables: std::collections::HashMap<String, String>,
}

const TOOLS: &str = "Choosing tools";
const CONSENT: &str = "Side effects";
const STATE: &str = "State";

impl Options {
    /// Makes `serve --http` insist on tokens even on loopback. `reason` completes "because …".
    #[must_use]
    pub fn require_tokens(mut self, reason: impl Into<String>) -> Self {
        self.token_needed_because = Some(reason.into());
        self
    }

    /// The caller that `--app`, `--user` and `--session` describe. It has every scope, and no approver.
    pub fn caller(&self) -> Caller {
        let caller = Caller::new().app(self.app.clone().unwrap_or_else(program_name));
        let caller = self.user.iter().fold(caller, Caller::user);
        self.session
            .iter()
            .fold(caller, Caller::session)
            .all_scopes()
    }

    /// The store that `--store` names. Failing that, a SQLite file in the user's data directory
    /// if the `sqlite` feature is on, and memory if it is not.
    ///
    /// # Errors
    /// When the URL is wrong, or there is no data directory.
    pub fn store(&self) -> Result<Store, ToolError> {
        match &self.store {
            Some(url) => Store::open(url),
            #[cfg(feature = "sqlite")]
            None => Store::in_data_directory(),
            #[cfg(not(feature = "sqlite"))]
            None => Ok(Store::memory()),
        }
    }

    /// The files that `--import` names. They hold other servers' keys and commands to run.
    #[cfg(feature = "mcp-client")]
    pub fn imported_files(&self) -> &[std::path::PathBuf] {
        &self.import
    }

    /// Gives those files values for the variables that the environment lacks, such as a `.env` file's.
    #[cfg(feature = "mcp-client")]
    #[must_use]
    pub fn import_variables(mut self, values: impl IntoIterator<Item = (String, String)>) -> Self {
        self.import_variables.extend(values);
        self
    }

    /// Whether `--tag` and `--only` let a tool through.
    #[cfg(feature = "mcp-client")]
    pub(super) fn offers(&self, tool: &crate::Tool) -> bool {
        let allows = |chosen: &[String], own: &[String]| {
            chosen.is_empty() || (chosen.iter()).any(|one| own.iter().any(|own| own == one.trim()))
        };
        let definition = tool.definition();
        allows(&self.tag, &definition.tags)
            && allows(&self.only, std::slice::from_ref(&definition.name))
    }

    /// Builds the registry as these options ask. A store set on `tools` yields only to `--store`.
    ///
    /// # Errors
    /// When a tool is faulty, or an option names a tool, tag or store that does not exist.
    pub async fn registry(&self, tools: RegistryBuilder) -> Result<Registry, ToolError> {
        self.start_logging();
        #[cfg(feature = "mcp-client")]
        let (tools, _) = self.import(tools).await?;
        self.build(tools)
    }

    pub(super) fn start_logging(&self) {
        log::to_standard_error(self.log.unwrap_or(Level::WARN));
    }

    #[cfg(feature = "mcp-client")]
    pub(super) async fn import(
        &self,
        tools: RegistryBuilder,
    ) -> Result<(RegistryBuilder, crate::mcp::client::Imports), ToolError> {
        super::import::add(tools, &self.import, &self.import_variables, &self.approve).await
    }

    pub(super) fn build(&self, mut tools: RegistryBuilder) -> Result<Registry, ToolError> {
        if self.store.is_some() || !tools.has_store() {
            tools = tools.store(self.store()?);
        }
        let tools = self
            .approve
            .iter()
            .fold(tools, |tools, name| tools.approve(name.trim()));
        let mut registry = tools.build().map_err(ToolError::from_error)?;
        if !self.tag.is_empty() {
            registry = registry.tagged(self.tag.iter().map(|tag| tag.trim()))?;
        }
        if !self.only.is_empty() {
            registry = registry.only(self.only.iter().map(|name| name.trim()))?;
        }
        Ok(registry)
    }

    pub(super) fn refuse_call_options(&self) -> Result<(), CommandError> {
        let message = match self {
            Self { yes: true, .. } => {
                "`--yes` is for `call`, `read` and `prompt` only; to approve a tool in advance, use `--approve NAME`"
            }
            Self {
                idempotency_key: Some(_),
                ..
            } => "`--idempotency-key` is for `call` only",
            _ if !self.confirm.is_empty() => "`--confirm` is for `call`, `read` and `prompt` only",
            _ => return Ok(()),
        };
        Err(CommandError::Usage(message.into()))
    }
}
