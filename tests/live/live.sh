#!/usr/bin/env bash
# Runs the tests against a real llama.cpp server (`test`), or checks this folder's Python (`lint`).
# What either needs is installed once, outside the sources.
set -euo pipefail
cd "$(dirname "$0")"
cache=${CHESSBENCH_LIVE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/chessbench-live}
mkdir -p "$cache"
cache=$(cd "$cache" && pwd)

fail() {
    echo "$*" >&2
    exit 1
}

# venv NAME PACKAGE...
venv() {
    local folder=$cache/$1
    shift
    [ "$(cat "$folder/packages" 2>/dev/null)" = "$*" ] && return
    python3 -m venv "$folder" || fail "Python's venv is missing; on Debian: apt install python3-venv"
    "$folder/bin/pip" install --quiet "$@"
    echo "$*" >"$folder/packages"
}

find_server() {
    server=$(command -v llama-server) && return
    server=$cache/llama/bin/llama-server
    [ -x "$server" ] && return
    command -v micromamba >/dev/null ||
        fail "llama-server is not on PATH. Install llama.cpp (brew install llama.cpp, or" \
            "conda install -c conda-forge llama.cpp), or install micromamba and run this again."
    micromamba create --quiet --yes --prefix "$cache/llama" -c conda-forge 'llama.cpp=*=cpu*'
}

find_model() {
    model=$cache/SmolLM2-135M-Instruct-Q8_0.gguf
    [ -f "$model" ] && return
    venv convert huggingface_hub gguf numpy
    "$cache/convert/bin/hf" download HuggingFaceTB/SmolLM2-135M-Instruct \
        config.json model.safetensors tokenizer.json --local-dir "$cache/download"
    "$cache/convert/bin/python" to_gguf.py "$cache/download" "$model.part"
    mv "$model.part" "$model"
    rm -r "$cache/download"
}

case ${1:-} in
test)
    find_server
    find_model
    CHESSBENCH_LIVE_SERVER=$server CHESSBENCH_LIVE_MODEL=$model \
        "${CARGO:-cargo}" test --locked --test live -- --ignored --test-threads 1 --nocapture
    ;;
lint)
    venv lint ruff mypy gguf numpy
    "$cache/lint/bin/ruff" check --no-cache --line-length 100 --select E,F,I,B,UP,ANN .
    "$cache/lint/bin/ruff" format --no-cache --line-length 100 --check .
    "$cache/lint/bin/mypy" --strict --cache-dir "$cache/lint/mypy" .
    ;;
*) fail "usage: $0 test|lint" ;;
esac
