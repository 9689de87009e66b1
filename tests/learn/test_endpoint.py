"""The providers' errors and usage fields, through the real client and a server on loopback."""

import json

import pytest

from dsh_memory import Memory
from tests.host.stub_model import Reply, StubModel

NEWER_NAME = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."


@pytest.fixture
def server(world):
    world.say("This repo uses uv")
    with StubModel() as stub:
        yield stub


def connect(world, server, model="small", **settings):
    return Memory(world.project, config={"modelBaseUrl": f"{server.url}/v1", "model": model, **settings})


def whole(**body):
    return Reply(body=json.dumps(body))


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply("Wrong key", status=401, error={"code": "invalid_api_key"}), "AUTH"),
        (Reply("Insufficient Balance", status=402), "QUOTA"),
        (Reply("Check your plan", status=429, error={"code": "insufficient_quota"}), "QUOTA"),
        (Reply("Limit reached", status=429, error={"code": "project_spend_limit_exceeded"}), "QUOTA"),
        (Reply("Slow down", status=429, error={"code": "rate_limit_exceeded"}), "RATE_LIMIT"),
        (Reply("No access", status=404, error={"code": "model_not_found"}), "UNKNOWN_MODEL"),
        (Reply("Model Not Exist", status=400), "UNKNOWN_MODEL"),
        (Reply('model "small" not found', status=404), "UNKNOWN_MODEL"),
        (Reply(status=404, body="<h1>Not Found</h1>"), "HTTP_404"),
        (Reply("Too long", status=400, error={"code": "context_length_exceeded"}), "CONTEXT_WINDOW_EXCEEDED"),
        (Reply("exceeds the available context size", status=400), "CONTEXT_WINDOW_EXCEEDED"),
        (Reply("Content Exists Risk", status=400), "CONTENT_FILTER"),
        (Reply("{}", stop="content_filter"), "CONTENT_FILTER"),
        (whole(choices=[{"message": {"content": None, "refusal": "No."}}]), "CONTENT_FILTER"),
        (Reply("Bad field", status=422), "INVALID_REQUEST"),
        (Reply("Overloaded", status=503), "SERVER"),
        (Reply("{}", stop="insufficient_system_resource"), "SERVER"),
        (whole(error={"code": 429, "message": "Upstream is busy"}), "RATE_LIMIT"),
        (whole(choices=[]), "MALFORMED_RESPONSE"),
        (Reply(body="<html>Sign in to the Wi-Fi</html>"), "MALFORMED_RESPONSE"),
        (Reply(thinking="Let me see", truncated=True), "ONLY_REASONING"),
        (Reply(), "EMPTY_RESPONSE"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_the_turn(world, server, reply, code):
    server.answer = reply
    with connect(world, server) as memory:
        assert memory.distill().error == code
        status = memory.status()
        assert status.pending_turns == 1 and code not in status.last_error.message
        server.answer = {}
        assert memory.distill().turns == 1


def test_a_server_that_is_down_is_an_outage(world, server):
    with StubModel() as stopped:
        pass
    with connect(world, stopped) as memory:
        assert (memory.distill().error, memory.status().tokens) == ("TRANSPORT", 0)


def test_a_key_that_cannot_be_sent_is_named(world, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "“sk-1”")
    with connect(world, server, modelApiKeyEnv="MY_KEY") as memory:
        assert memory.distill().error == "INVALID_CREDENTIAL"


def test_a_model_that_rejects_max_tokens_gets_the_newer_name_from_then_on(world, server):
    world.say("Another conversation", session="s2")
    server.answer = lambda request: Reply(NEWER_NAME, status=400) if "max_tokens" in request.body else {}
    with connect(world, server) as memory:
        assert memory.distill().turns == 2
    assert ["max_completion_tokens" in request.body for request in server.requests] == [False, True, True]


def test_deepseek_is_told_not_to_think(world, server):
    endless = Reply(thinking="Let me see", truncated=True)
    server.answer = lambda request: {} if request.body.get("thinking") == {"type": "disabled"} else endless
    with connect(world, server, "deepseek-flash") as memory:
        assert memory.distill().turns == 1


def test_a_server_that_lacks_that_switch_is_asked_without_it(world, server):
    server.answer = lambda request: Reply("Extra inputs", status=422) if "thinking" in request.body else {}
    with connect(world, server, "deepseek-r1") as memory:
        assert memory.distill().turns == 1


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 90, "completion_tokens": 30},
        {"prompt_tokens": 90, "completion_tokens": 30, "total_tokens": 120, "prompt_cache_hit_tokens": 64},
        {"prompt_tokens": 90, "completion_tokens": 30, "completion_tokens_details": {"reasoning_tokens": 20}},
        {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 120},
    ],
)
def test_each_token_is_counted_once(world, server, usage):
    server.answer = Reply("{}", usage=usage)
    with connect(world, server) as memory:
        assert (memory.distill().turns, memory.status().tokens) == (1, 120)


def test_an_answer_in_parts_and_without_usage_is_read_and_estimated(world, server):
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "{}"}]
    server.answer = whole(choices=[{"message": {"content": parts}}], usage=None)
    with connect(world, server) as memory:
        assert memory.distill().turns == 1 and memory.status().tokens > 100
