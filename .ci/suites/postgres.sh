#!/usr/bin/env bash
# The store's tests against a real PostgreSQL server.
source "$(dirname "$0")/../lib.sh"

work=$(mktemp -d)
server=()
if [ "$(id -u)" = 0 ]; then
  # PostgreSQL refuses to run as root, and nobody else can read root's home.
  CACHE=/var/tmp/tool-runtime-ci
  server=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
  chown nobody "$work"
fi
conda_env postgres postgresql=18

as_server() { (cd "$work" && "${server[@]}" "$@"); }
stop() {
  as_server pg_ctl stop --pgdata data --mode immediate --silent || true
  rm -rf "$work"
}
trap stop EXIT

port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
as_server initdb --pgdata data --username tester --auth trust --encoding UTF8 --no-sync >/dev/null
as_server pg_ctl start --pgdata data --log log --wait --silent \
  --options "-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=300"
export TOOL_RUNTIME_TEST_POSTGRES=postgres://tester@127.0.0.1:$port

# Arguments name another command to run against the server, such as a benchmark.
if [ $# -gt 0 ]; then "$@"; else ignored_tests state postgres; fi
