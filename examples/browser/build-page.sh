#!/usr/bin/env bash
# Builds the page's WebAssembly into web/pkg. Needs the wasm32-unknown-unknown target, Binaryen's
# wasm-opt, and wasm-bindgen-cli at the version of wasm-bindgen in Cargo.lock.
set -euo pipefail
cd "$(dirname "$0")/../.."
package=examples/browser/web/pkg
module=$package/browser_example_bg.wasm

cargo build --package browser-example --lib --target wasm32-unknown-unknown --profile wasm
wasm-bindgen --target web --out-dir "$package" \
  "${CARGO_TARGET_DIR:-target}/wasm32-unknown-unknown/wasm/browser_example.wasm"
# Sorting by name puts a generic function's copies within gzip's window. Inlining and merging
# would make the copies differ, and so compress worse.
wasm-opt -Oz --always-inline-max-function-size 0 --flexible-inline-max-function-size 0 \
  --one-caller-inline-max-function-size 0 --skip-pass merge-similar-functions \
  --reorder-functions-by-name --strip-debug "$module" --output "$module"
