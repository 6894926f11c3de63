import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from samples import BRIEF, LEAST_REWARD_FOR_PLAYING, turns


def evaluate(replies, folder, **env):
    """Runs `vf-eval` on a model that gives these replies. Returns its trace and its requests."""
    requests = []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            turn = len(requests) - 1
            message = {"role": "assistant", "content": "Done."}
            for at, (name, arguments) in enumerate(replies[turn] if turn < len(replies) else []):
                function = {"name": name, "arguments": json.dumps(arguments)}
                call = {"id": f"{turn}-{at}", "index": at, "type": "function", "function": function}
                message.setdefault("tool_calls", []).append(call)
            finish = "tool_calls" if "tool_calls" in message else "stop"
            stream = requests[-1].get("stream")
            choice = {
                "index": 0,
                "delta" if stream else "message": message,
                "finish_reason": finish,
            }
            kind = "chat.completion.chunk" if stream else "chat.completion"
            body = json.dumps(
                {"id": "c", "object": kind, "created": 0, "model": "mock", "choices": [choice]}
            )
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream" if stream else "application/json")
            self.end_headers()
            self.wfile.write((f"data: {body}\n\ndata: [DONE]\n\n" if stream else body).encode())

    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert server.server_port > 0
        command = ["vf-eval", "chessbench-verifiers", "--model", "mock", "--no-push", "--no-rich"]
        command += ["--client.base-url", f"http://127.0.0.1:{server.server_port}/v1"]
        command += ["--client.api-key-var", "MOCK_KEY", "--env.agent.runtime.type", "subprocess"]
        subprocess.run(command, cwd=folder, env=os.environ | env | {"MOCK_KEY": "mock"})
        server.shutdown()
    (traces,) = folder.rglob("traces.jsonl")
    return json.loads(traces.read_text())["traces"][0], requests


def test_the_sample_is_rewarded_and_has_only_the_three_tools(tmp_path):
    trace, requests = evaluate(turns("mailbox"), tmp_path)
    assert trace["rewards"]["engine"]["score"] > LEAST_REWARD_FOR_PLAYING
    assert requests[0]["messages"][0]["content"] == BRIEF
    tools = {it["function"]["name"]: it["function"]["description"] for it in requests[0]["tools"]}
    assert tools.keys() == {"read_file", "write_file", "compile_engine"}
    assert "make -B" in tools["compile_engine"]


def test_a_model_that_builds_nothing_gets_0_after_20_turns(tmp_path):
    trace, requests = evaluate([[("read_file", {"path": "a"})]] * 25, tmp_path)
    assert (trace["rewards"]["engine"]["score"], len(requests)) == (0, 20)


def test_a_fault_of_ours_is_an_error(tmp_path):
    trace, _ = evaluate([], tmp_path, CHESSBENCH_STOCKFISH="/nonexistent")
    assert "Stockfish was not found" in json.dumps(trace["errors"])
    assert trace["rewards"].get("engine") is None
