"""The providers' errors and usage fields, as they reach memory through the real host."""

import json

import pytest

from dsh_memory.core import model_calls
from dsh_memory.i18n import catalogue
from tests.host.harness import Home, eventually
from tests.host.stub_model import Reply, StubModel
from tests.host.test_services import ASKING, FLASH, LOCAL, complete, local_provider

CUT = 'event: message_start\ndata: {"type": "message_start", "message": {"usage": {}}}\n\n'
TOO_LONG = "This model's maximum context length is 32768 tokens"


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with StubModel() as model, Home(tmp_path_factory.mktemp("providers"), model) as home:
        home.plugin(ASKING)
        local = local_provider(model)
        providers = {"local": local, "keyless": {**local, "apiKeyEnv": "NO_SUCH_KEY"}}
        patch = home.patch([{"id": "llm-pi-ai", "config": {"providers": providers}}])
        with home.install("web", distillEveryTurns=0).web(patch) as web:
            web.first = web.session()
            yield web


@pytest.mark.parametrize(
    ("reply", "route", "code", "is_batch_fault"),
    [
        (Reply("Insufficient Balance", status=402), FLASH, "QUOTA", False),
        (Reply("Oops", status=500), FLASH, "SERVER", False),
        (Reply("Busy", status=529, error={"type": "overloaded_error"}), FLASH, "SERVER", False),
        (Reply("Nothing here", status=404), FLASH, "HTTP_404", False),
        (Reply(body=CUT), FLASH, "STREAM_CLOSED", False),
        (Reply("{}", stop="refusal"), FLASH, "MALFORMED_RESPONSE", False),
        (Reply(TOO_LONG, status=400), FLASH, "CONTEXT_WINDOW_EXCEEDED", True),
        (Reply("Bad field", status=400), FLASH, "INVALID_REQUEST", True),
        (Reply(), FLASH, "EMPTY_RESPONSE", True),
        (
            Reply("You exceeded your current quota", status=429, error={"code": "insufficient_quota"}),
            LOCAL,
            "QUOTA",
            False,
        ),
        (Reply("Oops", status=503), LOCAL, "SERVER", False),
        (Reply("{}", stop="content_filter"), LOCAL, "PI_AI_ERROR", False),
        (Reply(TOO_LONG, status=400), LOCAL, "CONTEXT_WINDOW_EXCEEDED", True),
        (Reply("unused"), {**LOCAL, "model": "gone"}, "UNKNOWN_MODEL", False),
        (Reply("unused"), {**LOCAL, "provider": "keyless"}, "MISSING_CREDENTIAL", False),
    ],
)
def test_a_failure_arrives_with_a_code_that_is_classed_and_explained(host, reply, route, code, is_batch_fault):
    assert complete(host, reply, route) == code
    assert (code in model_calls.BATCH_FAULTS) == is_batch_fault
    assert f"model.{code}" in catalogue("en").keys() & catalogue("zh").keys()


@pytest.mark.parametrize(
    ("route", "usage"),
    [
        (FLASH, {"input_tokens": 15, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 40}),
        (LOCAL, {"prompt_tokens": 90, "completion_tokens": 30, "prompt_tokens_details": {"cached_tokens": 64}}),
        (LOCAL, {"prompt_tokens": 90, "completion_tokens": 30, "prompt_cache_hit_tokens": 64}),
        (LOCAL, {"prompt_tokens": 90, "completion_tokens": 30, "completion_tokens_details": {"reasoning_tokens": 20}}),
    ],
)
def test_cached_and_reasoning_tokens_are_counted_once(host, route, usage):
    assert complete(host, Reply("{}", usage=usage), route)["tokens"] == 120


def test_a_turn_outlasts_an_outage(host):
    host.home.model.answer = Reply("Oops", status=500)
    host.say(host.first, "The kiln fires at 1240 degrees")
    eventually(host.home.said)
    for _ in range(5):
        assert "provider had an error" in host.command(host.first, "/memory distill")["text"]
    status = json.loads(host.home.cli("--json", "status"))
    assert (status["pending_turns"], status["set_aside"]) == (1, 0)
    host.home.model.answer = {}
    host.command(host.first, "/memory distill")
    assert json.loads(host.home.cli("--json", "status"))["pending_turns"] == 0
