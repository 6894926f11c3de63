import json
import os
import subprocess
import sys
from pathlib import Path

from samples import BRIEF, LEAST_REWARD_FOR_PLAYING

TASK = subprocess.check_output([sys.executable, "-m", "chessbench_harbor"], text=True).strip()


def trial(agent, jobs, **env):
    command = ["harbor", "run", "-p", TASK, "-a", agent, "--env", "bubblewrap:Bubblewrap", "--yes"]
    env |= {"PYTHONPATH": str(Path(__file__).parent), "CHESSBENCH_SCORE_FLAGS": "--fast"}
    subprocess.run([*command, "-o", jobs], env=os.environ | env, check=True)
    (result,) = jobs.glob("*/*/result.json")
    return json.loads(result.read_text())


def test_the_instruction_is_the_brief():
    assert Path(TASK, "instruction.md").read_text().startswith(BRIEF)


def test_the_sample_is_rewarded(tmp_path):
    result = trial("oracle", tmp_path)
    assert result["exception_info"] is None
    assert result["verifier_result"]["rewards"]["reward"] > LEAST_REWARD_FOR_PLAYING


def test_an_agent_that_does_nothing_gets_0(tmp_path):
    assert trial("nop", tmp_path)["verifier_result"]["rewards"] == {"reward": 0}


def test_a_fault_of_ours_is_an_error(tmp_path):
    result = trial("oracle", tmp_path, CHESSBENCH_STOCKFISH="/nonexistent")
    assert result["exception_info"]["exception_type"] == "RewardFileNotFoundError"
    assert result["verifier_result"] is None
