#!/usr/bin/env bash
# The crates package, each feature builds alone, and every dependency's licence is allowed.
source "$(dirname "$0")/../lib.sh"

conda_env deny cargo-deny=0.19
cargo deny check licenses
cargo package --quiet --no-verify --allow-dirty --package tool-runtime \
  --package=tool-runtime-{rules,schema,core,providers,mcp,macros,tools}

for package in tool-runtime tool-runtime-tools; do
  features=$(cargo metadata --no-deps --format-version 1 | python3 -c '
import json, sys
[package] = [p for p in json.load(sys.stdin)["packages"] if p["name"] == sys.argv[1]]
print(*(name for name in package["features"] if name != "default" and name[0] != "_"))' "$package")
  for feature in "" $features; do
    echo "$package [$feature]"
    cargo clippy --quiet -p "$package" --no-default-features --features "$feature" -- -D warnings
  done
done

crates=$(cargo tree -p tool-runtime --edges normal,build --prefix none | sed 's/ (\*)//' | sort -u | wc -l)
echo "a library that only defines tools builds $crates crates"
[ "$crates" -le 45 ]
