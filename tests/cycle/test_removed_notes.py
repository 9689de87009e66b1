"""Removing one note costs a day's journal only the turn that it came from."""

import pytest

from dsh_memory import ModelError
from dsh_memory.recall import visibility
from tests.cycle.cycling import day


@pytest.fixture
def note(world):
    world.say("Staging listens on port 8200")
    world.distil({"text": "Staging listens on port 8200", "quote": "Staging listens on port 8200"})
    world.journal(day(10), "The kiln fires at 1240 degrees")
    return world.memory.notes("facts")[0]


@pytest.mark.parametrize("kinds", [["dream"], ["weekly"], ["daily", "dream", "weekly"]])
@pytest.mark.parametrize("way", ["remove", "reject"])
def test_the_rest_of_the_day_still_reaches_the_dream_and_the_review(world, note, way, kinds):
    world.command(f"{way} {note.id}")
    world.go(day(16))
    before = len(world.calls)
    for kind in kinds:
        (written,) = world.run(kind).files[:1]
        assert "1240" in world.read(written)
    assert not any("8200" in request.prompt for request in world.calls[before:])
    calls = len(world.calls)
    assert {world.run(kind).status for kind in kinds} == {"empty"} and len(world.calls) == calls


def test_a_dream_made_before_the_removal_stays_out_of_recall(world, note):
    world.run("dream")
    world.memory.remove(note.id)
    world.go(day(11))
    world.run("dream")
    muted = visibility.muted(world.context)
    assert "dream-2026-03-10" in muted and "dream-2026-03-11" not in muted
    assert world.read("DREAMS.md").count("1240") == 2


def test_an_outage_only_delays_it(world, note):
    world.memory.remove(note.id)
    world.answer(ModelError("AUTH"))
    assert world.run("dream").error == "AUTH"
    assert world.run("dream").status == "ok" and "1240" in world.read("DREAMS.md")


def test_what_a_person_took_out_of_the_journal_does_not_come_back(world, note):
    world.edit("2026-03-10.md", "The kiln fires at 1240 degrees", "")
    world.memory.remove(note.id)
    world.run("daily")
    assert "1240" not in world.read("2026-03-10.md")
