"""An Inspect AI task: `inspect eval chessbench_inspect/engine --model MODEL`."""

import shlex
import shutil
import tempfile
from pathlib import Path
from typing import Any

import mcp
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, GenerateConfig
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, ToolDef, ToolParams

from chessbench_client import TURNS, Workspace


def served(workspace: Workspace, tool: mcp.Tool) -> Tool:
    # Inspect's own MCP client would show the model a fault of ours as its mistake, and go on.
    async def call(**kwargs: Any) -> str:  # noqa: ANN401
        return await workspace.call(tool.name, kwargs)

    parameters = ToolParams.model_validate(tool.input_schema)
    return ToolDef(call, tool.name, tool.description, parameters, parallel=False).as_tool()


@solver
def write_engine() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.store.set("root", tempfile.mkdtemp(prefix="chessbench-inspect-"))
        workspace = Workspace(Path(state.store.get("root")))
        system, user, tools = await workspace.brief()
        state.messages = [ChatMessageSystem(content=system), ChatMessageUser(content=user)]
        state.tools = [served(workspace, tool) for tool in tools]
        return await generate(state)

    return solve


@scorer(metrics=[mean(), stderr()])
def engine_score(flags: str = "") -> Scorer:
    """The reward of `chessbench score FLAGS`, whose whole JSON is the metadata."""

    async def score(state: TaskState, target: Target) -> Score:
        result = await Workspace(Path(state.store.get("root"))).score(shlex.split(flags))
        return Score(
            value=result["reward"], explanation="\n".join(result["problems"]), metadata=result
        )

    return score


async def remove_workspace(state: TaskState) -> None:
    if root := state.store.get("root"):
        shutil.rmtree(root, ignore_errors=True)


@task
def engine(flags: str = "") -> Task:
    return Task(
        dataset=[Sample(input="The brief takes the place of this text.")],
        solver=write_engine(),
        scorer=engine_score(flags),
        cleanup=remove_workspace,
        config=GenerateConfig(max_tool_output=4 << 20),
        turn_limit=TURNS,
    )
