#!/usr/bin/env bash
# The MCP server against the official conformance suite, real clients, and a shared PostgreSQL.
source "$(dirname "$0")/../lib.sh"

node_project tests/interop/mcp
python_project mcp-python tests/interop/mcp/requirements.txt
ignored_tests tracker
bash .ci/suites/postgres.sh bash -c 'source .ci/lib.sh && ignored_tests mcp'
