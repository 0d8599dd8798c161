//! The on-chain tools, on the sandbox and on anvil.

/// Makes two tests of each `async fn(Node)`: one on the sandbox, one on anvil.
macro_rules! on_both_nodes {
    ($($test:ident),+ $(,)?) => {
        mod sandbox {
            $(#[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                super::$test(crate::world::Node::Sandbox).await;
            })+
        }

        mod anvil {
            $(#[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs anvil: run .ci/suites/chain.sh"]
            async fn $test() {
                super::$test(crate::world::Node::Anvil).await;
            })+
        }
    };
}

mod aave;
mod anvil;
mod budget;
mod contracts;
mod env_file;
mod faults;
mod flows;
mod guards;
mod harm;
mod inputs;
mod mempool;
mod nodes;
mod processes;
mod program;
mod recovery;
mod repeats;
mod scenarios;
mod signers;
mod standard;
mod tap;
mod traffic;
mod unheard;
mod wallet;
mod world;
