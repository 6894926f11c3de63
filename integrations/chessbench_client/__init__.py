"""Calls `chessbench mcp` and `chessbench score`. The program must be on PATH."""

import asyncio
import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters, stdio_client
from mcp.types import TextContent, Tool

TURNS = 20


class BenchmarkFault(RuntimeError):
    """A fault of chessbench or of the machine. It must never become a low reward."""


def score(folder: Path, flags: Sequence[str]) -> dict[str, Any]:
    """The JSON of `chessbench score`, which is printed whenever the folder is all that is wrong."""
    command = ["chessbench", "score", "--json", *flags, "--", str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if not done.stdout:
        raise BenchmarkFault(done.stderr.strip() or f"chessbench ended with {done.returncode}")
    result: dict[str, Any] = json.loads(done.stdout)
    return result


@dataclass
class Workspace:
    """One model's folder and the state of its tools, both under `root`."""

    root: Path

    def connect(self) -> Client:
        args = ["mcp", str(self.root / "folder"), "--state", str(self.root / "state")]
        server = StdioServerParameters(command="chessbench", args=args, env=dict(os.environ))
        return Client(stdio_client(server))

    async def brief(self) -> tuple[str, str, list[Tool]]:
        """The system prompt, the user's message and the tools."""
        async with self.connect() as client:
            parts = [message.content for message in (await client.get_prompt("brief")).messages]
            system, user = (part.text for part in parts if isinstance(part, TextContent))
            return system, user, (await client.list_tools()).tools

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        """What the model is to read. Harnesses show it exceptions too, so `score` raises again."""
        try:
            async with self.connect() as client:
                result = await client.call_tool(tool, arguments)
        except Exception as fault:
            (self.root / "fault").write_text(repr(fault))
            raise BenchmarkFault(repr(fault)) from fault
        return "".join(part.text for part in result.content if isinstance(part, TextContent))

    async def score(self, flags: Sequence[str]) -> dict[str, Any]:
        """Scores the last successful build, as the brief promises, or else an empty folder."""
        if (fault := self.root / "fault").exists():
            raise BenchmarkFault(fault.read_text())
        sources = self.root / "state" / "last-build"
        sources.mkdir(parents=True, exist_ok=True)
        return await asyncio.to_thread(score, sources, flags)
