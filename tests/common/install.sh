# shellcheck shell=bash
# Installs what tests need into a cache outside the sources, once. Other scripts source this.
cache=${CHESSBENCH_LIVE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/chessbench-live}
mkdir -p "$cache"
cache=$(cd "$cache" && pwd)

fail() {
    echo "$*" >&2
    exit 1
}

# venv NAME PACKAGE...: makes an environment of the interpreter in $python, or else of python3.
venv() {
    local folder=$cache/$1
    shift
    [ "$(cat "$folder/packages" 2>/dev/null)" = "$*" ] && return
    "${python:-python3}" -m venv "$folder" || fail "Python's venv is missing; on Debian: apt install python3-venv"
    "$folder/bin/pip" install --quiet "$@"
    echo "$*" >"$folder/packages"
}

# program NAME PACKAGE: prints the path of NAME, installing conda-forge's PACKAGE if it is not on PATH.
program() {
    command -v "$1" || from_conda "$@"
}

from_conda() {
    if [ ! -x "$cache/$1/bin/$1" ]; then
        command -v micromamba >/dev/null ||
            fail "$1 is needed. Install ${2%%=*}, or install micromamba and run this again."
        micromamba create --quiet --yes --prefix "$cache/$1" -c conda-forge "$2" >&2
    fi
    echo "$cache/$1/bin/$1"
}
