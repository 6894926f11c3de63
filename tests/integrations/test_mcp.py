import asyncio

import pytest
from mcp import Client, StdioServerParameters
from samples import BRIEF, turns


@pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_official_client_writes_and_compiles_a_sample(tmp_path, mode, revision):
    args = ["mcp", str(tmp_path / "folder"), "--state", str(tmp_path / "state")]

    async def session():
        async with Client(StdioServerParameters(command="chessbench", args=args), mode=mode) as it:
            assert it.protocol_version == revision
            tools = [tool.name for tool in (await it.list_tools()).tools]
            assert tools == ["read_file", "write_file", "compile_engine"]
            assert [prompt.name for prompt in (await it.list_prompts()).prompts] == ["brief"]
            assert (await it.get_prompt("brief")).messages[0].content.text == BRIEF
            assert (await it.call_tool("read_file", {"path": "../state"})).is_error
            return [await it.call_tool(*call) for calls in turns("mailbox") for call in calls]

    results = asyncio.run(session())
    assert not any(result.is_error for result in results)
    assert "The build succeeded" in results[2].content[0].text
    assert (tmp_path / "state/last-build/engine.cpp").is_file()
