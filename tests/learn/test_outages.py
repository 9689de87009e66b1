"""A failure is blamed on its cause: the provider, or one batch."""

import pytest

from dsh_memory import ModelError

OUTAGES = [
    *("SERVER", "ACCOUNT_QUOTA", "MISSING_CREDENTIAL", "INVALID_CREDENTIAL", "ACCOUNT_SIGN_IN_REQUIRED"),
    *("ACCOUNT_TOKEN_INVALID", "UNKNOWN_MODEL", "HTTP_404", "STREAM_CLOSED", "NEW_IN_THE_NEXT_HOST"),
]


def run_for(world, hours):
    for _ in range(hours * 6):
        world.clock.advance(minutes=10)
        world.runtime.tick()


@pytest.mark.parametrize("code", OUTAGES)
def test_an_outage_sets_nothing_aside_and_splits_no_batch(world, code):
    world.model.default = ModelError(code)
    world.say("first remark")
    world.say("second remark")
    run_for(world, 12)
    status, failed = world.memory.status(), len(world.model.requests)
    assert (status.pending_turns, status.set_aside, status.last_error.code) == (2, 0, code) and failed <= 10
    world.model.default = {}
    run_for(world, 6)
    assert world.memory.status().pending_turns == 0 and len(world.model.requests) == failed + 1


@pytest.mark.parametrize("code", ["INVALID_REQUEST", "TIMEOUT"])
def test_a_provider_that_fails_every_request_gets_no_turn_set_aside(world, code):
    world.model.default = ModelError(code)
    world.say("hello")
    run_for(world, 12)
    assert world.memory.status().set_aside == 0
    world.model.default = {}
    run_for(world, 6)
    assert world.memory.status().pending_turns == 0


@pytest.mark.parametrize("code", ["SERVER", "NEW_IN_THE_NEXT_HOST", "CONTEXT_WINDOW_EXCEEDED", "CONTENT_FILTER"])
def test_a_turn_that_always_fails_holds_up_no_other(world, code):
    world.model.default = lambda request: ModelError(code) if "poison" in request.prompt else {}
    for number in range(4):
        world.say("poison" if number == 1 else f"remark {number}")
    world.say("another conversation", session="s2")
    run_for(world, 1)
    assert any("another conversation" in request.prompt for request in world.model.requests)
    run_for(world, 5)
    status = world.memory.status()
    assert (status.pending_turns, status.set_aside) == (1, 1)


def test_on_request_the_other_conversations_are_distilled_despite_a_500(world):
    world.model.default = lambda request: ModelError("SERVER") if "poison" in request.prompt else {}
    world.say("poison")
    world.say("another conversation", session="s2")
    done = world.memory.distill()
    assert (done.turns, done.pending, done.error) == (1, 1, "SERVER")
