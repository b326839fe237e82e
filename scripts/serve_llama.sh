#!/bin/sh
# Serves SmolLM2-135M-Instruct with llama.cpp on 127.0.0.1, installing both on first use.
# Usage: serve_llama.sh [PORT]. Needs micromamba. WALLA_LLAMA names the folder to install in.
set -eu
home=${WALLA_LLAMA:-$HOME/.cache/walla/llama}
model=$home/smollm2.gguf

[ -x "$home/env/bin/llama-server" ] || micromamba create -y -p "$home/env" -c conda-forge llama.cpp
if [ ! -f "$model" ]; then
    python3 -m venv "$home/tools"
    "$home/tools/bin/pip" install --quiet gguf huggingface_hub safetensors
    "$home/tools/bin/python" "$(dirname "$0")/to_gguf.py" HuggingFaceTB/SmolLM2-135M-Instruct "$model.part"
    mv "$model.part" "$model"
fi
exec "$home/env/bin/llama-server" --model "$model" --host 127.0.0.1 --port "${1:-8080}" --offline \
    --threads 1 --jinja --chat-template-file "$(dirname "$0")/chat_with_tools.jinja"
