#!/usr/bin/env bash
# The committed bytecode matches its Solidity, and the vault's tools work on anvil and real Aave V3.
source "$(dirname "$0")/../lib.sh"

node_project tests/interop/chain
node tests/interop/chain/compile.js --check

# The binary itself: npm's launcher would outlive the tests that stop it.
ANVIL=$(echo "$PWD"/tests/interop/chain/node_modules/@foundry-rs/anvil-*/bin/anvil)
export ANVIL
ignored_tests chain
