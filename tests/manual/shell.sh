#!/bin/bash
# Comes before the commands of a page. Each runs as it is written, except that one which would call a model or
# a NATS server gets the test's own, a tournament is cut short, and a server is stopped.
set -e
trap 'jobs -p | xargs -r kill' EXIT

chessbench() {
    local kept=() added=() dropped=''
    case "$1 $2" in
    "bench replay/"* | "generate replay/"*) ;;
    "bench "* | "generate "* | "puzzles eval" | "puzzles rollout" | "agents play")
        dropped='--base-url --api-key-env'
        added=(--base-url "${MOCK:?}" --api-key-env MOCK_KEY)
        ;;
    esac
    case "$*" in
    *--fast*) ;;
    bench* | compete* | match* | score* | "run curve"*)
        dropped+=' --max-games --until-games'
        added+=(--max-games 2)
        ;;
    serve*) added=(--port 0) ;;
    esac
    if [[ $* == *--nats* ]]; then
        dropped+=' --nats'
        added+=(--nats "${NATS:?}")
    fi
    while (($#)); do
        if [[ " $dropped " == *" $1 "* ]]; then shift; else kept+=("$1"); fi
        shift
    done
    case "${kept[0]}" in
    serve | worker)
        "${CHESSBENCH:?}" "${kept[@]}" "${added[@]}" &
        sleep 1
        kill -0 $!
        ;;
    *) "${CHESSBENCH:?}" "${kept[@]}" "${added[@]}" ;;
    esac
}
