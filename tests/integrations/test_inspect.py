import inspect_ai
from inspect_ai.model import ChatMessageAssistant, ModelOutput, ModelUsage, get_model
from inspect_ai.tool import ToolCall
from samples import BRIEF, LEAST_REWARD_FOR_PLAYING, turns


def evaluate(replies, log_dir):
    outputs = []
    for turn, calls in enumerate([*replies, []]):
        calls = [ToolCall(f"{turn}-{at}", *call) for at, call in enumerate(calls)]
        output = ModelOutput.from_message(ChatMessageAssistant(content="", tool_calls=calls))
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        outputs.append(output)
    return inspect_ai.eval(
        "chessbench_inspect/engine",
        task_args={"flags": "--fast"},
        model=get_model("mockllm/model", custom_outputs=outputs),
        log_dir=str(log_dir),
        display="none",
    )[0]


def test_the_last_successful_build_is_scored(tmp_path):
    spoil = [("write_file", {"path": "engine.cpp", "content": "?"}), ("compile_engine", {})]
    log = evaluate([*turns("mailbox"), spoil], tmp_path)
    assert log.status == "success", log.error
    sample = log.samples[0]
    assert sample.messages[0].text == BRIEF
    assert "The build failed" in sample.messages[-2].text
    assert sample.scores["engine_score"].value > LEAST_REWARD_FOR_PLAYING


def test_a_model_that_builds_nothing_gets_0_after_20_turns(tmp_path):
    log = evaluate([[("read_file", {"path": "a"})]] * 25, tmp_path)
    assert log.samples[0].scores["engine_score"].value == 0
    assert sum(message.role == "tool" for message in log.samples[0].messages) == 20


def test_a_fault_of_ours_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("CHESSBENCH_STOCKFISH", "/nonexistent")
    log = evaluate([], tmp_path)
    assert log.status == "error"
    assert "Stockfish was not found" in log.error.message


def test_a_fault_of_ours_in_a_tool_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("CHESSBENCH_CACHE", "/dev/null")
    log = evaluate([[("compile_engine", {})]], tmp_path)
    assert log.status == "error"
    assert "/dev/null" in log.error.message
