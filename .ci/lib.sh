# Shared by the suites in .ci/suites. Source it; it moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

CACHE=${TOOL_RUNTIME_CI_CACHE:-$HOME/.cache/tool-runtime-ci}
mkdir -p "$CACHE"

# Every suite builds with the flags of the test command, so nothing is compiled twice.
# Narrow it when working on one suite: CARGO_SCOPE="-p tool-runtime --features postgres".
CARGO_SCOPE=${CARGO_SCOPE:---workspace --all-features}

# conda_env NAME PACKAGE...: installs conda-forge packages once and puts them on PATH.
conda_env() {
  local prefix=$CACHE/$1
  shift
  if [ "$(cat "$prefix/.packages" 2>/dev/null)" != "$*" ]; then
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@"
    echo "$*" >"$prefix/.packages"
  fi
  export PATH=$prefix/bin:$PATH
}

# node_project DIR: puts Node 22 on PATH and installs DIR's pinned packages.
node_project() {
  conda_env node nodejs=22
  (cd "$1" && npm install --no-audit --no-fund --no-package-lock --ignore-scripts --loglevel=error)
}

# python_project NAME REQUIREMENTS: installs a requirements file in its own environment, on PATH.
python_project() {
  [ -x "$CACHE/$1/bin/pip" ] || python3 -m venv "$CACHE/$1"
  "$CACHE/$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$2"
  export PATH=$CACHE/$1/bin:$PATH
}

# ignored_tests TARGET [FILTER]: runs the tests of one test target that need outside programs.
ignored_tests() {
  local log
  log=$(mktemp)
  cargo test $CARGO_SCOPE --test "$1" -- --ignored "${@:2}" | tee "$log"
  grep -Eq 'test result: ok\. [1-9]' "$log" || { echo "no ignored test ran in $1" >&2; return 1; }
}

# build_binaries: builds the examples and `tools` into target/debug.
build_binaries() {
  cargo build $CARGO_SCOPE --bins --tests
}
