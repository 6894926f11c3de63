"""The bundled recordings, as the tests of each harness play them."""

import json
from pathlib import Path


def turns(name):
    """The tool calls of each reply that has any."""
    lines = (Path(__file__).parents[2] / "runs/samples" / f"{name}.jsonl").read_text().splitlines()
    replies = [json.loads(line).get("tool_calls", []) for line in lines]
    return [[(it["name"], it.get("arguments", {})) for it in calls] for calls in replies if calls]


# Only an engine that plays its games without a forfeit gets more.
LEAST_REWARD_FOR_PLAYING = 0.25
BRIEF = (Path(__file__).parents[2] / "brief/data/system-prompt.txt").read_text()
