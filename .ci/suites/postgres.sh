#!/usr/bin/env bash
# The store's tests against a real PostgreSQL server, directly and through PgBouncer.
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
poolers=()
stop() {
  [ ${#poolers[@]} = 0 ] || kill "${poolers[@]}" || true
  as_server pg_ctl stop --pgdata data --mode immediate --silent || true
  rm -rf "$work"
}
trap stop EXIT

free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }

port=$(free_port)
as_server initdb --pgdata data --username tester --auth trust --encoding UTF8 --no-sync >/dev/null
as_server pg_ctl start --pgdata data --log log --wait --silent \
  --options "-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=300"
export TOOL_RUNTIME_TEST_POSTGRES=postgres://tester@127.0.0.1:$port

# Arguments name another command to run against the server, such as a benchmark.
if [ $# -gt 0 ]; then
  "$@"
  exit
fi
ignored_tests core postgres

# conda-forge has no PgBouncer.
PATH=$PATH:/usr/sbin
command -v pgbouncer >/dev/null ||
  { apt-get update --quiet && apt-get install --yes --quiet --no-install-recommends pgbouncer; }

# start_pooler VARIABLE SETTING...: starts a PgBouncer before the server, and exports its URL.
start_pooler() {
  local listen
  listen=$(free_port)
  echo '"tester" ""' >"$work/users"
  printf '%s\n' '[databases]' "* = host=127.0.0.1 port=$port" '[pgbouncer]' \
    'listen_addr = 127.0.0.1' "listen_port = $listen" 'unix_socket_dir =' \
    'auth_type = trust' "auth_file = $work/users" 'server_idle_timeout = 2' "${@:2}" >"$work/$listen.ini"
  "${server[@]}" pgbouncer --quiet "$work/$listen.ini" &
  poolers+=($!)
  until pg_isready --quiet --host 127.0.0.1 --port "$listen" --username tester --dbname postgres; do
    kill -0 $!
    sleep 0.1
  done
  export "$1=postgres://tester@127.0.0.1:$listen"
}

start_pooler TOOL_RUNTIME_TEST_TRANSACTION_POOLER 'pool_mode = transaction'
start_pooler TOOL_RUNTIME_TEST_ROUND_ROBIN_POOLER 'pool_mode = transaction' 'server_round_robin = 1'
ignored_tests core pooler::

# In session mode everything works, though PgBouncer words a lost database in its own way.
start_pooler TOOL_RUNTIME_TEST_POSTGRES 'pool_mode = session' 'default_pool_size = 40'
ignored_tests core postgres --skip a_lost_database
