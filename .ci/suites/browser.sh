#!/usr/bin/env bash
# WebAssembly, the generated TypeScript, and the example page in Chromium.
source "$(dirname "$0")/../lib.sh"
suite=tests/interop/browser
generated=$suite/generated

build_binaries
export PROGRAMS=$PWD/target/debug
rm -rf "$generated" && mkdir "$generated"
"$PROGRAMS/wasm-fixture-native" export --format typescript >"$generated/fixture.ts"
"$PROGRAMS/browser-server" export --format typescript >"$generated/example.ts"
# Stand-in settings turn every pack on. Exporting calls no service.
FIGMA_ACCESS_TOKEN=unused N8N_API_KEY=unused N8N_BASE_URL=http://127.0.0.1:9 \
  "$PROGRAMS/tools" --sandbox --root "$generated" --store memory export --format typescript >"$generated/tools.ts"

# The generator must have the library's exact version.
bindgen=$(cargo pkgid wasm-bindgen | sed 's/.*@//')
[ -x "$CACHE/wasm-bindgen-$bindgen/bin/wasm-bindgen" ] ||
  cargo install --quiet --debug --config profile.dev.debug=false --root "$CACHE/wasm-bindgen-$bindgen" \
    --bin wasm-bindgen "wasm-bindgen-cli@$bindgen"

# A second toolchain, which has the wasm target, with a build folder of its own.
(
  conda_env wasm rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
  conda_env binaryen binaryen=121
  export PATH=$CACHE/wasm-bindgen-$bindgen/bin:$PATH CARGO_TARGET_DIR=$PWD/target/wasm-toolchain
  cargo clippy --lib --package wasm-fixture --package browser-example --target wasm32-unknown-unknown -- -D warnings
  # Optimised packs, linked without LTO: nothing refers to their tools, so the linker would drop them.
  cargo build --lib --package wasm-fixture --target wasm32-unknown-unknown \
    --config profile.dev.package.tool-runtime-tools.opt-level=2
  wasm-bindgen --target web --out-dir "$generated" "$CARGO_TARGET_DIR/wasm32-unknown-unknown/debug/wasm_fixture.wasm"
  examples/browser/build-page.sh
)

command -v chromium >/dev/null || { apt-get update --quiet && apt-get install --yes --quiet chromium; }
CHROMIUM=$(command -v chromium)
export CHROMIUM
node_project "$suite"
cd "$suite"
npx tsc
node --test --test-concurrency=1 --test-timeout=60000 ./*.test.ts
