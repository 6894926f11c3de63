"""A reward function for TRL's trainers, for a model that writes its engine in one reply."""

import os
import re
import secrets
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from chessbench_client import score

PROMPT = (
    "Write the strongest chess engine that you can, in one C++20 file. It must speak UCI, and keep "
    "to the time that `go` gives it. Reply with the whole file in a ```cpp block."
)
MAKEFILE = "engine:\n\tg++ -std=c++20 -O3 -march=native -pthread -o engine engine.cpp\n"
CODE = re.compile(
    r"^```(?:cpp|c\+\+|cc|cxx)\s*$(.*?)^```", re.MULTILINE | re.DOTALL | re.IGNORECASE
)

Completion = str | list[dict[str, str]]


def engine_reward(completions: list[Completion], **kwargs: object) -> list[float]:
    """The fast score of the last C++ block of each completion. All get the same new openings."""
    flags = ["--fast", "--seed", str(secrets.randbits(53))]

    def reward(completion: Completion) -> float:
        text = completion if isinstance(completion, str) else completion[-1].get("content") or ""
        with tempfile.TemporaryDirectory(prefix="chessbench-trl-") as folder:
            for code in CODE.findall(text)[-1:]:
                Path(folder, "engine.cpp").write_text(code, encoding="utf-8", errors="replace")
                Path(folder, "Makefile").write_text(MAKEFILE)
            return float(score(Path(folder), flags)["reward"])

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(reward, completions))
