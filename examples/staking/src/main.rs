//! Serves the staking tools. It takes `STAKING_ADDRESS`, and the chain's settings, from the environment.

use std::error::Error;
use std::process::ExitCode;

use tools::chain::{Chain, Settings};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let setting = |name: &str| std::env::var(name).ok();
    let chain = Chain::from_settings(setting)?.ok_or("set RPC_URL")?;
    let address = Settings(setting).address("STAKING_ADDRESS")?;
    let tools = staking_tools::tools(chain, address.ok_or("set STAKING_ADDRESS")?);
    Ok(tool_runtime::cli::main(tools))
}
