//! Waiting for a node that has not yet seen this account's last transaction.
//!
//! Behind a load balancer, the next request may reach a node that is a block behind the one that
//! gave a receipt. It would offer a spent nonce, and simulate on a state that is gone.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tool_runtime::{Scope, ToolError};

use super::scenario::Expected;
use super::simulation::Simulation;
use super::{Write, Writer};

const LAST_MINED: &str = "last-mined";
/// A node that disagrees for longer is believed, since chains are also reset and reorganised.
const LONGEST_LAG: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
struct LastMined {
    nonce: u64,
    at: SystemTime,
}

impl Writer<'_> {
    pub(super) async fn remember_mined(self, nonce: u64) -> Result<(), ToolError> {
        let at = SystemTime::now();
        self.ctx
            .journal(Scope::Store)
            .put(&self.key(LAST_MINED), &LastMined { nonce, at })
            .await
    }

    /// Confirms the simulation, on a node that has caught up.
    pub(super) async fn simulate_caught_up<T>(
        self,
        write: &Write<'_, T>,
        gas: u64,
        expected: Expected,
    ) -> Result<Simulation, ToolError> {
        let journal = self.ctx.journal(Scope::Store);
        let last: Option<LastMined> = journal.get(&self.key(LAST_MINED)).await?;
        loop {
            let current = self.confirm_simulation(write, gas, expected).await?;
            let is_behind = last.as_ref().is_some_and(|last| {
                let age = last.at.elapsed().unwrap_or_else(|ahead| ahead.duration());
                current.mined_nonce <= last.nonce && age < LONGEST_LAG
            });
            if !is_behind {
                return Ok(current);
            }
            tokio::time::sleep(PAUSE).await;
        }
    }
}
