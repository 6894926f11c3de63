#!/usr/bin/env bash
# Tests the adapters in the harnesses that are named, or checks their Python (`lint`). Each harness has
# an environment of its own, into which pip installs the adapters from a git URL, as a user would.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")/../.."
# shellcheck source=tests/common/install.sh
. tests/common/install.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Harbor needs Python 3.12.
find_python() {
    [ "$1" = harbor ] && python3 -c 'import sys; sys.exit(sys.version_info >= (3, 12))' || return 0
    from_conda python3.12 python=3.12
}

# install NAME EXTRAS PACKAGE...: an environment with the adapters as they are now, committed or not.
install() {
    local folder=$cache/$1 extras=$2
    venv "$1" "${@:3}"
    if [ ! -d "$scratch/.git" ]; then
        cp -r integrations .gitignore "$scratch"
        git -C "$scratch" init --quiet
        git -C "$scratch" add .
        git -C "$scratch" -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
            commit --quiet --message test
    fi
    "$folder/bin/pip" uninstall --quiet --quiet --yes chessbench-integrations
    "$folder/bin/pip" install --quiet \
        "chessbench-integrations[$extras] @ git+file://localhost$scratch#subdirectory=integrations"
}

lint() {
    local tools=$cache/integrations-lint
    install integrations-lint inspect,verifiers ruff~=0.17.8 mypy~=2.5.0
    "$tools/bin/ruff" check --no-cache integrations
    "$tools/bin/ruff" check --no-cache --config integrations/pyproject.toml --ignore ANN tests/integrations
    "$tools/bin/ruff" format --no-cache --config integrations/pyproject.toml --check integrations tests/integrations
    (cd integrations && "$tools/bin/mypy" --cache-dir "$tools/mypy" chessbench_*)
}

test_in() {
    local tests=("tests/integrations/test_$1.py")
    [ "$1" != inspect ] || tests+=(tests/integrations/test_mcp.py)
    python=$(find_python "$1")
    install "integrations-$1" "$1" pytest
    PATH=$cache/integrations-$1/bin:${CARGO_TARGET_DIR:-$PWD/target}/debug:$PATH \
        HARBOR_TELEMETRY=0 HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_OFFLINE=1 DO_NOT_TRACK=1 \
        LITELLM_LOCAL_MODEL_COST_MAP=True UV_PYTHON_DOWNLOADS=never PYTHONDONTWRITEBYTECODE=1 \
        pytest --quiet -p no:cacheprovider "${tests[@]}"
}

case ${1:-} in
"") fail "usage: $0 lint | [inspect] [harbor] [verifiers] [trl]" ;;
lint) lint ;;
*)
    # With --tests, this shares what `make test` has built.
    "${CARGO:-cargo}" build --workspace --locked --tests
    for harness; do test_in "$harness"; done
    ;;
esac
