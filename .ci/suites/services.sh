#!/usr/bin/env bash
# Holds the Figma and n8n mocks, and our requests to them, to the services' own OpenAPI documents.
source "$(dirname "$0")/../lib.sh"

# unpack PACKAGE FILE: prints where FILE of an npm package is. Its dependencies are not fetched.
unpack() {
  local folder=$CACHE/openapi/${1//\//-}
  if [ ! -f "$folder/package/$2" ]; then
    mkdir -p "$folder"
    (cd "$folder" && tar xzf "$(npm pack --silent "$1")" "package/$2") || return
  fi
  echo "$folder/package/$2"
}

conda_env node nodejs=22
python_project services tests/interop/services/requirements.txt
figma=$(unpack @figma/rest-api-spec@0.47.0 openapi/openapi.yaml)
n8n=$(unpack n8n@2.41.3 dist/public-api/v1/openapi.yml)

MOCK_EXCHANGES=$(mktemp)
export MOCK_EXCHANGES
trap 'rm -f "$MOCK_EXCHANGES"' EXIT
cargo test $CARGO_SCOPE --test packs -- figma:: n8n::
python tests/interop/services/check_exchanges.py "$MOCK_EXCHANGES" "$figma" "$n8n"
