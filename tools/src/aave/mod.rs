//! Tools that supply to, withdraw from and repay an Aave V3 pool.

mod market;
mod writes;

use std::collections::HashMap;
use std::sync::Mutex;

use tool_runtime::{RegistryBuilder, discover};

pub use self::market::{Health, Level, Market, Position};
use self::writes::Reserve;
use crate::chain::{Address, Chain};

struct Aave {
    chain: Chain,
    pool: Address,
    reserves: Mutex<HashMap<Address, Reserve>>,
}

/// `aave_supply`, `aave_withdraw` and `aave_repay` on `pool`, or what would turn them on.
pub fn tools(chain: Option<Chain>, pool: Option<Address>) -> RegistryBuilder {
    let all = discover!(crate::aave);
    let Some((chain, pool)) = chain.zip(pool) else {
        return all.all_unavailable("set AAVE_POOL_ADDRESS, on the chain of RPC_URL");
    };
    match chain.write_hint() {
        Some(hint) => all.all_unavailable(hint),
        None => all.provide(Aave {
            chain,
            pool,
            reserves: Mutex::default(),
        }),
    }
}
