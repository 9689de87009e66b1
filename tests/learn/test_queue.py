import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from dsh_memory import DshMemoryError, Memory, ModelError, ModelReply


def run_for(world, hours):
    for _ in range(hours * 6):
        world.clock.advance(minutes=10)
        world.runtime.tick()


def test_distillation_waits_for_enough_turns(world):
    for number in range(8):
        world.runtime.tick()
        assert world.model.requests == []
        world.say(f"remark {number}")
    world.runtime.tick()
    assert len(world.model.requests) == 1 and world.memory.status().pending_turns == 0


@pytest.mark.parametrize("trigger", ["idle", "compaction", "restart"])
def test_a_short_conversation_is_distilled_in_time(world, trigger):
    world.say("The port is 8200")
    if trigger == "idle":
        world.clock.advance(minutes=10)
    elif trigger == "compaction":
        world.runtime.compacting(world.project, "s1")
    else:
        world.restart()
    world.runtime.tick()
    assert "The port is 8200" in world.model.requests[0].prompt


def test_no_new_turns_means_no_model_call(world):
    world.say("hello")
    run_for(world, 24)
    assert len(world.model.requests) == 1


def test_a_long_backlog_is_split_into_batches(world):
    for number in range(30):
        world.say(f"remark {number} " + "word " * 300)
    assert world.memory.distill().turns == 30
    sizes = [len(json.loads(request.prompt)["turns"]) for request in world.model.requests]
    assert sum(sizes) == 30 and len(sizes) == 3


def test_reasoning_only_leaves_the_turns_pending_and_the_retry_differs(world):
    world.say("hello")
    world.model.script(ModelReply("", 3000, truncated=True))
    with pytest.raises(DshMemoryError, match="reasoning"):
        world.command("distill")
    status = world.memory.status()
    assert (status.pending_turns, status.last_error.code) == (1, "ONLY_REASONING")
    world.memory.distill()
    first, second = world.model.requests
    assert second.system != first.system and second.max_tokens > first.max_tokens
    assert world.memory.status().last_error is None


def test_a_model_that_never_answers_usefully_gets_few_calls_and_one_notice(world, caplog):
    world.model.default = "I cannot help with that."
    for number in range(24):
        world.say(f"remark {number}", session=f"s{number % 3}")
    run_for(world, 24)
    assert 3 <= len(world.model.requests) <= 15
    assert world.memory.status().pending_turns == 24
    assert len([record for record in caplog.records if "keeps failing" in record.message]) == 1


def test_a_batch_that_keeps_failing_is_split_and_its_bad_turn_set_aside(world):
    world.model.default = lambda request: ModelError("INVALID_REQUEST") if "poison" in request.prompt else {}
    for number in range(8):
        world.say("poison" if number == 2 else f"remark {number}")
    world.say("another conversation", session="s2")
    run_for(world, 12)
    status, calls = world.memory.status(), len(world.model.requests)
    assert (status.pending_turns, status.set_aside) == (1, 1) and calls <= 14
    run_for(world, 24)
    assert len(world.model.requests) == calls
    world.model.default = {}
    assert world.memory.distill().turns == 1 and world.memory.status().set_aside == 0


def test_an_outage_backs_off_sets_nothing_aside_and_costs_no_tokens(world):
    world.model.default = ModelError("RATE_LIMIT")
    world.say("hello")
    run_for(world, 12)
    status = world.memory.status()
    assert len(world.model.requests) <= 10 and (status.set_aside, status.tokens) == (0, 0)
    world.model.default = {}
    run_for(world, 7)
    assert world.memory.status().pending_turns == 0


def test_the_daily_budget_stops_calls_until_the_next_day(world):
    world.configure(dailyTokenBudget=5000)
    world.model.default = ModelReply("{}", tokens=2000)
    for session in "abcd":
        world.say("hello", session=session)
    assert world.memory.distill().error == "BUDGET"
    status = world.memory.status()
    assert (status.calls, status.tokens, status.pending_turns) == (2, 4000, 2)
    assert "2 model calls, 4000 of 5000 tokens" in world.command("status")
    world.clock.advance(days=1)
    world.runtime.tick()
    assert world.memory.status().pending_turns == 0


def test_without_a_model_the_turns_stay_pending(world):
    world.say("hello")
    with Memory(world.project) as memory:
        result = memory.distill()
    assert (result.error, result.pending) == ("NO_MODEL", 1)


def test_two_hosts_never_distil_the_same_turn(world):
    world.say("hello")
    inside, release = threading.Event(), threading.Event()
    world.model.script(lambda _: inside.set() or (release.wait(30) and {}))
    first = threading.Thread(target=world.memory.distill)
    first.start()
    assert inside.wait(30)
    world.restart()
    world.runtime.tick()
    world.say("said meanwhile")
    release.set()
    first.join()
    assert sum("hello" in request.prompt for request in world.model.requests) == 1


def test_outside_dsh_an_openai_compatible_endpoint_distils(world, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-somebody-else")
    monkeypatch.setenv("MY_KEY", "mine")
    world.say("This repo uses uv")
    answer = json.dumps({"notes": [{"text": "This repo uses uv", "quote": "This repo uses uv"}]})
    with completions([(429, ""), (200, answer), (200, '{"verdicts": {"1": "user"}}')]) as (url, seen):
        settings = {"modelBaseUrl": url, "model": "small"}
        with Memory(world.project, config=settings) as memory:
            assert memory.distill().error == "RATE_LIMIT"
        with Memory(world.project, config={**settings, "modelApiKeyEnv": "MY_KEY"}) as memory:
            assert memory.distill().added == 1 and memory.status().tokens == 30
    assert seen == [("Bearer none", "small"), ("Bearer mine", "small"), ("Bearer mine", "small")]


@contextmanager
def completions(answers):
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
            seen.append((self.headers["authorization"], asked["model"]))
            status, text = answers.pop(0)
            choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice], "usage": {"total_tokens": 15}}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", seen
        server.shutdown()


@pytest.mark.parametrize("code", ["CLOSED", "INTERRUPTED"])
def test_a_host_that_closes_leaves_the_turns_pending_and_no_error(world, code):
    world.say("Staging listens on 8200")
    world.model.default = ModelError(code)
    assert world.memory.distill().error == code
    status = world.memory.status()
    assert (status.pending_turns, status.last_error) == (1, None)
