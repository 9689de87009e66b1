import datetime as dt
import json

import pytest

from dsh_memory import DshMemoryError, Message, Turn
from dsh_memory.core.host_protocol import HostSession
from dsh_memory.core.model import ModelError, ModelReply
from dsh_memory.store.records import Route
from dsh_memory.transfer import backfill
from tests.transfer.terminal import contents
from tests.world import ROUTE

CLOUD = Route("cloud", "big")


class StoredConversations:
    def __init__(self, world):
        self.world, self.stored, self.broken, self.closed = world, {}, set(), False

    def add(self, session, *texts, project=None, route=ROUTE, source="user"):
        time = self.world.clock() - dt.timedelta(days=100 - len(self.stored))
        turns = [
            Turn(session, n, [Message(f"{n}u", session, time, "user", text)], {f"{n}u": source}, route)
            for n, text in enumerate(texts, 1)
        ]
        self.stored[session] = HostSession(session, str(project or self.world.project), time), turns

    def sessions(self):
        if self.closed:
            raise OSError("CLOSED")
        return [session for session, _ in self.stored.values()]

    def turns(self, session):
        if self.closed or session in self.broken:
            raise OSError("UNREADABLE")
        return self.stored[session][1]

    def diagnose(self, *_):
        pass


@pytest.fixture
def host(world):
    world.host = StoredConversations(world)
    world.restart()
    return world.host


def taught(world):
    """Every message that the model has been shown, in order."""
    turns = (turn for request in world.model.requests for turn in json.loads(request.prompt)["turns"])
    return [turn["messages"][0]["text"] for turn in turns]


def test_it_first_states_the_turns_and_tokens_and_does_nothing(world, host):
    host.add("a", "one", "two"), host.add("b", "three"), host.add("cron", "backup finished", source="schedule")
    host.add("gone", "four", project=world.folder / "deleted")
    reply = world.runtime.command(world.project, "backfill", "s1")
    assert "3 turns in 2 conversations" in reply.text
    assert "local/tiny" in reply.text
    assert "folder is gone: 1" in reply.text
    world.runtime.tick()
    assert (world.model.requests, contents(world.project)) == ([], {})
    world.command("backfill --yes"), world.runtime.tick()
    assert world.memory.status().tokens < reply.data.tokens


def test_each_conversation_keeps_its_own_model_and_project(world, host):
    other = world.other_project()
    host.add("a", "The kiln is electric"), host.add("b", "The ferry is blue", project=other, route=CLOUD)
    world.model.default = {"notes": [{"text": t, "quote": t} for t in ("The kiln is electric", "The ferry is blue")]}
    world.command("backfill --yes"), world.runtime.tick()
    assert [(request.route, "ferry" in request.prompt) for request in world.model.requests] == [
        (CLOUD, True),
        (ROUTE, False),
    ]
    assert world.texts() == ["The kiln is electric"]
    assert [note.text for note in world.runtime.memory(other).notes()] == ["The ferry is blue"]
    assert "finished" in world.command("backfill")


def test_it_can_keep_to_this_project(world, host):
    host.add("a", "here"), host.add("b", "there", project=world.other_project())
    world.command("backfill --yes --project"), world.runtime.tick()
    assert taught(world) == ["here"]


def test_it_resumes_within_the_project_that_it_was_kept_to(world, host):
    host.add("a", "here"), host.add("b", "there", project=world.other_project())
    world.command("backfill --yes --project"), world.command("backfill stop")
    assert "1 turn " in world.command("backfill")
    world.command("backfill --yes"), world.runtime.tick()
    assert taught(world) == ["here"]
    world.command("backfill --yes"), world.runtime.tick()
    assert taught(world) == ["here", "there"]


def test_it_skips_what_was_forgotten_switched_off_or_already_recorded(world, host):
    host.add("a", "It is in locker 4417", "kept"), host.add("off", "private"), host.add("live", "recorded")
    world.runtime.turn_end(world.project, host.turns("live")[0]), world.memory.distill()
    world.memory.forget("locker 4417"), world.memory.switch("off", on=False)
    world.command("backfill --yes"), world.runtime.tick()
    assert taught(world) == ["recorded", "kept"]
    assert world.files_holding("4417") == []


def test_what_is_forgotten_while_it_runs_is_not_learnt(world, host):
    host.add("a", *(f"turn {n}" for n in range(25)), "It is in locker 4417")
    world.model.script(lambda _: world.memory.forget("locker 4417") and {})
    world.command("backfill --yes"), world.runtime.tick(), world.runtime.tick()
    assert "turn 24" in taught(world)
    assert world.files_holding("4417") == []


def test_it_stops_after_the_batch_in_hand_and_resumes_after_a_restart(world, host):
    texts = [f"turn {n}" for n in range(50)]
    host.add("a", *texts)
    world.model.script(lambda _: world.command("backfill stop") and {})
    world.command("backfill --yes"), world.runtime.tick(), world.restart(), world.runtime.tick()
    assert taught(world) == texts[:20]
    assert "30 turns" in world.command("backfill")
    world.command("backfill --yes"), world.restart(), world.runtime.tick()
    assert taught(world) == texts


def test_it_leaves_part_of_each_days_budget_to_live_conversations(world, host):
    world.configure(dailyTokenBudget=30_000, distillEveryTurns=1)
    world.model.default = ModelReply("{}", tokens=2000)
    for n in range(15):
        host.add(f"old{n}", f"old {n}")
    world.command("backfill --yes"), world.runtime.tick(), world.runtime.tick()
    assert 15_000 < world.memory.status().tokens <= 21_000
    assert "tomorrow" in world.command("backfill")
    world.say("live"), world.runtime.tick()
    assert taught(world)[-1] == "live"
    world.clock.advance(days=1), world.runtime.tick()
    assert len(taught(world)) == len(set(taught(world))) == 16


def test_a_live_turn_that_is_due_goes_before_the_old_ones(world, host):
    world.configure(distillEveryTurns=1)
    host.add("a", "old")
    world.command("backfill --yes"), world.say("live"), world.runtime.tick()
    assert taught(world) == ["live", "old"]


def test_a_model_that_is_gone_gets_one_batch_and_holds_up_no_other(world, host):
    host.add("a", "local"), host.add("b", "cloud 1", route=CLOUD), host.add("c", "cloud 2", route=CLOUD)
    world.model.default = lambda request: ModelError("NO_ADAPTER") if request.route == CLOUD else {}
    world.command("backfill --yes"), world.runtime.tick(), world.runtime.tick()
    assert set(taught(world)) == {"cloud 2", "local"}
    assert "provider" in world.command("backfill")
    world.model.default = {}
    world.runtime.tick()
    assert "cloud 1" in taught(world)
    assert "finished" in world.command("backfill")


def test_an_unreadable_conversation_is_given_up_but_a_closed_host_loses_none(world, host):
    host.add("a", "fine"), host.add("b", "broken")
    world.command("backfill --yes")
    for host.closed, host.broken in [(True, set())] * 4 + [(False, {"b"})] * 3:
        world.runtime.tick()
    assert taught(world) == ["fine"]
    assert "could not be read or stored: 1" in world.command("backfill")
    assert not backfill.plan(world.context).running


def test_it_refuses_while_distillation_is_off(world, host):
    world.configure(distillEveryTurns=0)
    with pytest.raises(DshMemoryError, match="distillEveryTurns"):
        world.command("backfill --yes")


def test_the_cli_says_where_to_run_it_and_can_stop_it(world, host, cli):
    assert "/memory backfill" in cli.error("backfill")
    host.add("a", "one")
    world.command("backfill --yes")
    assert "0 of 1" in cli("backfill")
    cli("backfill", "stop"), world.runtime.tick()
    assert taught(world) == []
