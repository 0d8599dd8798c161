#!/usr/bin/env bash
# The benchmarks and fuzz targets still build. They are not run here.
source "$(dirname "$0")/../lib.sh"

export CARGO_TARGET_DIR=$PWD/target
for folder in benches fuzz; do
  (cd "$folder" && cargo fmt --all --check && cargo clippy --quiet --workspace --all-features -- -D warnings)
done
