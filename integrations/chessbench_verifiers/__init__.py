"""A verifiers environment: `vf-eval chessbench-verifiers --model MODEL --no-push`."""

import asyncio
import shlex
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import verifiers.v1 as vf
from verifiers.v1.harnesses.null import NullHarness

from chessbench_client import TURNS, Workspace
from chessbench_verifiers.tools import EngineState, EngineTools

__all__ = ["EngineHarness", "EngineTaskset"]

Trace = vf.Trace[vf.TaskData, Any]


class EngineHarness(NullHarness):
    """The default harness here. It has no shell, through which a model could reach Stockfish."""


class EngineTaskConfig(vf.TaskConfig):
    flags: str = "--fast"
    """The flags for `chessbench score`."""


class EngineTask(vf.Task[vf.TaskData, EngineState, EngineTaskConfig]):
    config: EngineTaskConfig

    @classmethod
    def toolsets(cls, config: EngineTaskConfig) -> list[vf.Toolset[Any, Any]]:
        return [EngineTools(vf.ToolsetConfig())]

    async def setup(self, trace: Trace, runtime: vf.Runtime) -> None:
        trace.state.root = tempfile.mkdtemp(prefix="chessbench-verifiers-")

    # verifiers reads this annotation, and refuses one with parameters.
    @vf.stop
    async def out_of_turns(self, trace: vf.Trace) -> bool:  # type: ignore[type-arg]
        return bool(trace.num_turns >= TURNS)

    @vf.reward
    async def engine(self, trace: Trace) -> float:
        try:
            result = await Workspace(Path(trace.state.root)).score(shlex.split(self.config.flags))
        finally:
            shutil.rmtree(trace.state.root, ignore_errors=True)
        return float(result["reward"])


class EngineConfig(vf.TasksetConfig):
    task: EngineTaskConfig = EngineTaskConfig()


# The bound of Taskset's parameter admits only the default state and config.
class EngineTaskset(vf.Taskset[EngineTask, EngineConfig]):  # type: ignore[type-var]
    def load(self) -> list[EngineTask]:
        # This thread may already be running an event loop.
        with tempfile.TemporaryDirectory() as root, ThreadPoolExecutor() as other:
            system, user, _ = other.submit(asyncio.run, Workspace(Path(root)).brief()).result()
        return [EngineTask(vf.TaskData(system_prompt=system, prompt=user), self.config.task)]
