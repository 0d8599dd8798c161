//! The `tools` program: every pack in this crate, behind tool-runtime's command line.

mod demo;
mod environment;
mod limit_names;
mod on_chain;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use tool_runtime::{Registry, cli, secrets};
use tools::sandbox::Sandbox;

use self::environment::Environment;
use self::on_chain::OnChain;

const ENV_FILE: &str = ".env";
const TOKENS: &str = "TOOL_RUNTIME_TOKENS";

type BoxError = Box<dyn Error + Send + Sync>;

/// Vault, pricing, risk and everyday tools for AI agents: list them, call them, or serve them over MCP.
#[derive(Parser)]
#[command(name = "tools", version)]
struct Cli {
    /// Use the built-in chain, with play money, instead of RPC_URL and any key
    #[arg(long, global = true)]
    sandbox: bool,
    #[command(flatten)]
    packs: tools::packs::Options,
    #[command(flatten)]
    options: cli::Options,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Watch the tools steer a vault through a price shock, on a throwaway chain
    Demo,
    #[command(flatten)]
    Standard(cli::Command),
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn run() -> Result<ExitCode, BoxError> {
    let environment = Environment::with_file(ENV_FILE.as_ref())?;
    let parser = environment.defaults_for(Cli::command());
    let Cli {
        sandbox,
        packs,
        mut options,
        command,
    } = Cli::from_arg_matches(&parser.get_matches())?;
    let Command::Standard(command) = command else {
        return Ok(cli::block_on(demo::run()));
    };

    let setting = |name: &str| environment.get(name);
    let store = options.store()?;
    let sandbox_file = sandbox_file(&environment);
    let sandbox = match (sandbox, &sandbox_file) {
        (true, Some(file)) => Some(Sandbox::open(file)?),
        (true, None) => return Err("this user has no data directory; set SANDBOX_FILE".into()),
        (false, _) => None,
    };
    let on_chain = OnChain::new(sandbox, setting)?;
    if on_chain.has_account() {
        environment.check_limit_names()?;
    }
    if on_chain.has_real_key() {
        if !store.is_durable() {
            return Err(
                "a signing key needs a lasting store, or a retry after a crash could pay twice"
                    .into(),
            );
        }
        options = options.require_tokens("a signing key is configured");
    }
    if environment.is_only_in_file(TOKENS) {
        options = options.require_tokens(format!(
            "{TOKENS} is set in {ENV_FILE}, where the server does not look"
        ));
    }

    options = options.import_variables(environment.of_file());

    // Files that are read hide themselves. These two may be named for another run and not read in this.
    let keystore = setting("KEYSTORE").map(|path| PathBuf::from(path.trim()));
    keystore
        .iter()
        .chain(&sandbox_file)
        .for_each(secrets::hide_file);

    let imports = !options.imported_files().is_empty();
    let tools = tools::packs::add(Registry::builder(), &packs, imports, setting)?;
    Ok(cli::block_on(async {
        if matches!(command, cli::Command::List(_) | cli::Command::Serve(_)) {
            on_chain.probe().await;
        }
        let tools = on_chain.tools().merge(tools).store(store);
        command.run::<Cli>(&options, tools).await
    }))
}

fn sandbox_file(environment: &Environment) -> Option<PathBuf> {
    let chosen = environment
        .get("SANDBOX_FILE")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from);
    chosen.or_else(|| {
        Some(
            dirs::data_local_dir()?
                .join("tool-runtime")
                .join("sandbox.jsonl"),
        )
    })
}
