"""The tool server of one rollout. verifiers speaks MCP over HTTP, so this passes each call on."""

import tempfile
from pathlib import Path

import verifiers.v1 as vf

from chessbench_client import Workspace


class EngineState(vf.State):
    root: str = ""


class EngineTools(vf.Toolset[vf.ToolsetConfig, EngineState]):
    TOOL_PREFIX = None

    async def setup(self) -> None:
        with tempfile.TemporaryDirectory() as root:
            for tool in (await Workspace(Path(root)).brief())[2]:
                getattr(EngineTools, tool.name).__doc__ = tool.description

    @vf.tool
    async def read_file(self, path: str) -> str:
        return await self.call("read_file", path=path)

    @vf.tool
    async def write_file(self, path: str, content: str) -> str:
        return await self.call("write_file", path=path, content=content)

    @vf.tool
    async def compile_engine(self) -> str:
        return await self.call("compile_engine")

    async def call(self, tool: str, **arguments: str) -> str:
        return await Workspace(Path(self.state.root)).call(tool, arguments)


if __name__ == "__main__":
    EngineTools.run()
