#!/usr/bin/env bash
# The committed bytecode matches its Solidity, and the on-chain tools and examples work on anvil,
# with OpenZeppelin's ERC-4626 and real Aave V3.
source "$(dirname "$0")/../lib.sh"

node_project tests/interop/chain
node tests/interop/chain/compile.js --check

# The binary itself: npm's launcher would outlive the tests that stop it.
ANVIL=$(echo "$PWD"/tests/interop/chain/node_modules/@foundry-rs/anvil-*/bin/anvil)
export ANVIL
ignored_tests chain
ignored_tests staking
ignored_tests watch
