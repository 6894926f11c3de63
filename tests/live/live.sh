#!/usr/bin/env bash
# Runs the tests against real servers (`test`), holds our requests against the vendors' SDKs (`sdk`),
# or checks the Python (`lint`). What each needs is installed once, outside the sources.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")"
# shellcheck source=tests/common/install.sh
. ../common/install.sh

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

mapfile -t sdks <../sdk/requirements.txt

case ${1:-} in
test)
    llama_cpp=$(program llama-server 'llama.cpp=*=cpu*')
    ollama=$(program ollama 'ollama=*=cpu*')
    venv litellm 'litellm[proxy]==1.108.22'
    find_model
    CHESSBENCH_LIVE_LLAMA_CPP=$llama_cpp CHESSBENCH_LIVE_OLLAMA=$ollama \
        CHESSBENCH_LIVE_LITELLM=$cache/litellm/bin/litellm CHESSBENCH_LIVE_MODEL=$model \
        "${CARGO:-cargo}" test --workspace --locked --test live -- \
        --ignored --test-threads 1 --nocapture "${@:2}"
    ;;
sdk)
    venv sdk "${sdks[@]}"
    requests=$(mktemp)
    trap 'rm "$requests"' EXIT
    CHESSBENCH_REQUESTS=$requests \
        "${CARGO:-cargo}" test --workspace --locked --test vendors -- --ignored sdk::
    "$cache/sdk/bin/python" -B ../sdk/check.py "$requests"
    ;;
lint)
    venv lint ruff~=0.17.8 mypy~=2.5.0 gguf~=0.19.0 numpy~=2.4 "${sdks[@]}"
    "$cache/lint/bin/ruff" check --no-cache --line-length 100 --select E,F,I,B,UP,ANN . ../sdk
    "$cache/lint/bin/ruff" format --no-cache --line-length 100 --check . ../sdk
    "$cache/lint/bin/mypy" --strict --cache-dir "$cache/lint/mypy" . ../sdk
    ;;
*) fail "usage: $0 test [FILTER]|sdk|lint" ;;
esac
