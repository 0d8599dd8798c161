//! A command line for any set of tools: `list`, `describe`, `call`, `serve` and more.
//!
//! [`main`] is the whole program. To add options or commands of your own, flatten [`Options`] and
//! [`Command`] into your clap parser:
//!
//! ```no_run
//! use clap::{Parser, Subcommand};
//! use tool_runtime::{Registry, cli};
//!
//! #[derive(Parser)]
//! struct Cli {
//!     #[command(flatten)]
//!     options: cli::Options,
//!     #[command(subcommand)]
//!     command: Command,
//! }
//!
//! #[derive(Subcommand)]
//! enum Command {
//!     /// Says hello.
//!     Hello,
//!     #[command(flatten)]
//!     Tools(cli::Command),
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     let Cli { options, command } = Cli::parse();
//!     match command {
//!         Command::Hello => {
//!             println!("hello");
//!             std::process::ExitCode::SUCCESS
//!         }
//!         Command::Tools(command) => cli::block_on(command.run::<Cli>(&options, Registry::builder())),
//!     }
//! }
//! ```

mod audit;
mod call;
mod completions;
mod console;
mod diff;
mod export;
mod form;
#[cfg(feature = "mcp-client")]
mod import;
mod interrupt;
mod list;
mod log;
mod options;
mod prompt;
mod search;
mod serve;
mod store;

use std::pin::Pin;
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::{CommandFactory, Parser, Subcommand};

pub use options::Options;

use console::{CommandError, Console};

use crate::{Registry, RegistryBuilder};

/// Runs the command that the program's arguments name, on these tools.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     tool_runtime::cli::main(tool_runtime::Registry::builder())
/// }
/// ```
///
/// It starts a runtime, so from an `async fn main` use [`Command::run`] instead.
pub fn main(tools: RegistryBuilder) -> ExitCode {
    VERSION.get_or_init(|| tools.crate_version());
    let Cli { options, command } = Cli::parse();
    block_on(command.run::<Cli>(&options, tools))
}

/// Runs `program` on a multi-threaded runtime, and returns without waiting for stray tasks.
pub fn block_on(program: impl Future<Output = ExitCode>) -> ExitCode {
    match tokio::runtime::Runtime::new() {
        Ok(runtime) => {
            let code = runtime.block_on(program);
            runtime.shutdown_background();
            code
        }
        Err(error) => CommandError::from(error).report(),
    }
}

/// The program's version. A static, because clap makes a parser from its type alone.
static VERSION: OnceLock<Option<&str>> = OnceLock::new();

/// Tools for AI agents: list them, call them, or serve them over MCP.
#[derive(Parser)]
#[command(name = program_name(), version = VERSION.get().copied().flatten())]
struct Cli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
}

/// The standard commands.
#[derive(Debug, Subcommand)]
#[command(about = None, long_about = None, defer = true)]
#[non_exhaustive]
pub enum Command {
    /// List the tools, resources and prompts
    List(list::List),
    /// Show the description, schemas and policies of a tool, prompt or resource, as JSON
    Describe(list::Describe),
    /// Call a tool and print its result as JSON
    Call(call::CallTool),
    /// Print a resource's text or bytes
    Read(call::ReadResource),
    /// Print a prompt's messages as JSON
    Prompt(call::GetPrompt),
    /// Find the tools that best match a request
    Search(search::Search),
    /// Print the tools' declarations for a model provider, MCP or TypeScript
    Export(export::Export),
    /// Show what each tool loses or breaks in a provider's dialect
    Check(export::Check),
    /// Compare the tools with a snapshot, and fail if a change may break callers
    Diff(diff::Diff),
    /// Serve the tools over MCP
    Serve(serve::Serve),
    /// Print the calls that asked for consent, were refused or are audited, oldest first
    Audit(audit::Audit),
    /// List or delete stored data
    #[command(subcommand)]
    Store(store::Manage),
    /// Print a completion script for a shell
    Completions(completions::Completions),
}

impl Command {
    /// Runs the command and reports any failure. `P` is the program's parser.
    ///
    /// Standard output is kept for the command's own output: from here until the process ends,
    /// `println!` goes to standard error.
    pub async fn run<P: CommandFactory>(
        self,
        options: &Options,
        tools: RegistryBuilder,
    ) -> ExitCode {
        self.boxed(P::command, options, tools).await
    }

    /// Rust compiles a future again wherever it is polled. Behind a box, the commands are compiled once.
    fn boxed(
        self,
        parser: fn() -> clap::Command,
        options: &Options,
        tools: RegistryBuilder,
    ) -> Pin<Box<dyn Future<Output = ExitCode> + Send + '_>> {
        Box::pin(self.run_and_report(parser, options, tools))
    }

    async fn run_and_report(
        self,
        parser: fn() -> clap::Command,
        options: &Options,
        tools: RegistryBuilder,
    ) -> ExitCode {
        let console = match Console::reserve() {
            Ok(console) => console,
            Err(error) => return CommandError::from(error).report(),
        };
        let answers_in_json = self.is_call();
        match self.execute(parser, options, tools, &console).await {
            Ok(()) => ExitCode::SUCCESS,
            Err(CommandError::Tool(error)) if answers_in_json => call::report(&error, &console),
            Err(failure) => failure.report(),
        }
    }

    fn is_call(&self) -> bool {
        matches!(self, Self::Call(_) | Self::Read(_) | Self::Prompt(_))
    }

    async fn execute(
        self,
        parser: fn() -> clap::Command,
        options: &Options,
        tools: RegistryBuilder,
        console: &Console,
    ) -> Result<(), CommandError> {
        if !self.is_call() {
            options.refuse_call_options()?;
        }
        options.start_logging();
        crate::secrets::hide_in_panics();
        #[cfg(feature = "mcp-client")]
        let (tools, imports) = options.import(tools).await?;
        let outcome = match options.build(tools) {
            Ok(registry) => {
                let store = registry.store().clone();
                #[cfg(feature = "mcp-client")]
                let following = matches!(self, Self::Serve(_))
                    .then(|| imports.follow(&registry, |tool| options.offers(tool)));
                let running = self.dispatch(parser, options, registry, console);
                #[cfg(feature = "mcp-client")]
                let running = import::beside(following, running);
                let outcome = running.await;
                // What was acknowledged is stored either way, so the command's outcome stands.
                if let Err(error) = store.close().await {
                    console::note(format_args!("warning: the store was not closed: {error}"));
                }
                outcome
            }
            Err(error) => Err(error.into()),
        };
        #[cfg(feature = "mcp-client")]
        imports.close().await;
        outcome
    }

    async fn dispatch(
        self,
        parser: fn() -> clap::Command,
        options: &Options,
        registry: Registry,
        console: &Console,
    ) -> Result<(), CommandError> {
        match self {
            Self::List(list) => list.run(&registry, console),
            Self::Describe(describe) => describe.run(&registry, console),
            Self::Call(call) => call.run(&registry, options, console).await,
            Self::Read(read) => read.run(&registry, options, console).await,
            Self::Prompt(prompt) => prompt.run(&registry, options, console).await,
            Self::Search(search) => search.run(&registry, console),
            Self::Export(export) => export.run(&registry, console),
            Self::Check(check) => check.run(&registry, console),
            Self::Diff(diff) => diff.run(&registry, console),
            Self::Serve(serve) => serve.run(registry, options, parser).await,
            Self::Audit(audit) => audit.run(registry.store(), options, console).await,
            Self::Store(manage) => manage.run(registry.store(), options, console).await,
            Self::Completions(completions) => completions.run(&registry, parser(), console),
        }
    }
}

/// The name that the program was started by.
fn program_name() -> String {
    let path = std::path::PathBuf::from(std::env::args_os().next().unwrap_or_default());
    path.file_stem()
        .map_or_else(|| "tools".into(), |name| name.to_string_lossy().into())
}
