#!/usr/bin/env bash
# Runs the tests against a real llama.cpp server (`test`), or checks the Python (`lint`).
# What either needs is installed once, outside the sources.
set -euo pipefail
shopt -s inherit_errexit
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

# program NAME PACKAGE: prints the path of NAME, installing conda-forge's PACKAGE if it is not on PATH.
program() {
    command -v "$1" && return
    if [ ! -x "$cache/$1/bin/$1" ]; then
        command -v micromamba >/dev/null ||
            fail "$1 is not on PATH. Install ${2%%=*}, or install micromamba and run this again."
        micromamba create --quiet --yes --prefix "$cache/$1" -c conda-forge "$2" >&2
    fi
    echo "$cache/$1/bin/$1"
}

find_model() {
    model=$cache/SmolLM2-135M-Instruct-Q8_0.gguf
    [ -f "$model" ] && return
    venv convert huggingface_hub~=2.8 gguf~=0.19.0 numpy~=2.4
    "$cache/convert/bin/hf" download HuggingFaceTB/SmolLM2-135M-Instruct \
        config.json model.safetensors tokenizer.json --local-dir "$cache/download"
    "$cache/convert/bin/python" to_gguf.py "$cache/download" "$model.part"
    mv "$model.part" "$model"
    rm -r "$cache/download"
}

case ${1:-} in
test)
    server=$(program llama-server 'llama.cpp=*=cpu*')
    find_model
    CHESSBENCH_LIVE_SERVER=$server CHESSBENCH_LIVE_MODEL=$model \
        "${CARGO:-cargo}" test --workspace --locked --test live -- \
        --ignored --test-threads 1 --nocapture
    ;;
lint)
    venv lint ruff~=0.17.8 mypy~=2.5.0 gguf~=0.19.0 numpy~=2.4
    "$cache/lint/bin/ruff" check --no-cache --line-length 100 --select E,F,I,B,UP,ANN .
    "$cache/lint/bin/ruff" format --no-cache --line-length 100 --check .
    "$cache/lint/bin/mypy" --strict --cache-dir "$cache/lint/mypy" .
    ;;
*) fail "usage: $0 test|lint" ;;
esac
