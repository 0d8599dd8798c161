#!/usr/bin/env bash
# Holds our exports, requests and streams to the providers' own SDKs, and the importer to the MCP
# conformance suite and the reference servers.
source "$(dirname "$0")/../lib.sh"

interop=$PWD/tests/interop/providers
target=${CARGO_TARGET_DIR:-$PWD/target}
node_project "$interop"
python_project providers "$interop/requirements.txt"
build_binaries
cargo test $CARGO_SCOPE --test agent_loop
cargo test $CARGO_SCOPE --test providers streams::

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/exports" "$scratch/root"
cd "$interop"

cat >"$scratch/servers.json" <<JSON
{"mcpServers": {"awkward": {"command": "$target/debug/scripted_server", "args": ["$interop/awkward-tools.json"]}}}
JSON
# With every pack configured, so that every tool is exported. None is called.
N8N_BASE_URL=https://n8n.invalid N8N_API_KEY=unused FIGMA_ACCESS_TOKEN=unused \
  TOOLS="[\"$target/debug/tools\", \"--store\", \"memory\", \"--sandbox\", \"--root\", \"$scratch/root\", \"--import\", \"$scratch/servers.json\"]" \
  node exports.mjs "$scratch/exports"
python exports.py "$scratch/exports" "$target/tmp/agent-loop"
python streams.py "$target/tmp/streams"

export TOOLS="[\"$target/debug/tools\", \"--store\", \"memory\"]"
node --test servers.test.mjs

# conform REVISION SCENARIO...
conform() {
  for scenario in "${@:2}"; do
    node_modules/.bin/conformance client --command "node conformance-client.mjs" --spec-version "$1" \
      --scenario "$scenario" >"$scratch/log" 2>&1 ||
      { cat "$scratch/log"; return 1; }
    # A scenario that does not apply to the revision also exits 0.
    echo "$1 $scenario: $(grep -E '^Passed: [1-9]' "$scratch/log" || echo nothing passed)"
    grep -qE '^Passed: [1-9]' "$scratch/log"
  done
}
conform 2025-11-25 initialize tools_call sse-retry json-schema-2020-12-preservation
conform 2026-07-28 tools_call request-metadata sep-2322-client-request-state http-standard-headers \
  http-custom-headers http-invalid-tool-headers json-schema-ref-no-deref json-schema-2020-12-preservation
