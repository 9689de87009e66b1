"""A hook leaves a rebuild to another process."""

import shutil

import pytest

from dsh_memory.agents import indexer
from dsh_memory.clients import CLIENTS
from dsh_memory.search import index
from dsh_memory.store import derived
from tests.agents.test_hooks import Chat, _today_and_no_endpoint  # noqa: F401
from tests.agents.transcripts import Claude


@pytest.fixture
def started(world, monkeypatch):
    """The indexers that hooks have asked for, in a store whose index has gone."""
    world.learn("The staging port is 8200")
    world.runtime.close()
    shutil.rmtree(world.context.project.cache)
    calls = []
    monkeypatch.setattr(indexer, "detach", lambda *arguments: calls.append(arguments))
    monkeypatch.setattr(index, "_QUICK_BYTES", 1)
    return calls


def test_the_snapshot_does_not_wait_for_the_index(world, started):
    assert "8200" in Chat(world, Claude).start()
    assert started == [(world.home, indexer.__name__, "claude", str(world.home), str(world.project))]
    assert not (world.context.project.cache / "index.db").exists()


def test_turns_are_recorded_while_the_logs_are_indexed_and_get_memory_afterwards(world, started, monkeypatch):
    monkeypatch.setattr(derived, "SMALL_BYTES", 1)
    monkeypatch.setattr(derived, "_QUICK_BYTES", 1)
    chat = Chat(world, Claude)
    assert chat.start() == chat.say("The kiln is in the cellar") == ""
    assert started
    indexer.work(world.home, CLIENTS["claude"](), world.project)
    started.clear()
    given = Chat(world, Claude, "later").start()
    assert "8200" in given
    assert "The kiln is in the cellar" in [hit.text for hit in world.memory.search("kiln")]
    assert started == []
