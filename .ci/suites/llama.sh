#!/usr/bin/env bash
# Runs the streaming agent loop against llama.cpp's server, with a small model from Hugging Face.
source "$(dirname "$0")/../lib.sh"

interop=tests/interop/llama
model=$CACHE/SmolLM2-135M-Instruct.gguf
if [ ! -f "$model" ]; then
  python_project gguf "$interop/requirements.txt"
  python "$interop/convert.py" HuggingFaceTB/SmolLM2-135M-Instruct "$model.part"
  mv "$model.part" "$model"
fi
conda_env llama 'llama.cpp=9222=cpu*'

port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
log=$(mktemp)
llama-server --model "$model" --jinja --chat-template-file "$interop/template.jinja" \
  --threads 1 --parallel 1 --ctx-size 2048 --host 127.0.0.1 --port "$port" >"$log" 2>&1 &
server=$!
trap 'kill "$server"; rm -f "$log"' EXIT
curl --silent --fail --output /dev/null --retry 60 --retry-delay 1 --retry-all-errors "http://127.0.0.1:$port/health" ||
  { cat "$log"; exit 1; }

LLAMA_URL=http://127.0.0.1:$port/v1/chat/completions ignored_tests agent_loop
