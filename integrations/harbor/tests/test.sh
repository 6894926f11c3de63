#!/bin/bash
# After a fault of ours there is no JSON and so no reward, which makes the trial an error.
set -eu
score=/logs/verifier/score.json
read -ra flags <<<"${SCORE_FLAGS:-}"
mkdir -p /app
chessbench score /app --json "${flags[@]}" >"$score" || [ -s "$score" ]
jq '{reward}' "$score" >/logs/verifier/reward.json
