import pytest

from dsh_memory.forget import targets
from tests.cycle.cycling import block, day, echo

SECRET = "My gym locker 4417 sticks"


def reworded(request):
    """A model that never repeats the words, so that only the recorded sources can lead to its text."""
    answer = echo(request)
    return {"summary": answer["summary"].replace(SECRET, "Cubbyhole trouble")} if answer else answer


def cycle(world):
    return [world.run(kind) for kind in ("daily", "dream", "weekly")]


def traces(world):
    return world.files_holding("locker 4417") + world.files_holding("cubbyhole")


@pytest.mark.parametrize("target", ["locker 4417", "gym"])
def test_forgetting_reaches_every_copy_and_the_rest_of_the_day_is_written_again(world, target):
    world.configure(rawKeepDays=0, dreamRetentionDays=2)
    world.model.default = reworded
    world.say(SECRET, session="gym")
    world.say("The kiln is blue")
    for date in (day(16), day(20)):
        world.go(date)
        cycle(world)
    for kind in ("daily", "dream", "weekly"):
        world.tool("memory_dream", session="gym", kind=kind)
    world.memory.search("cubbyhole")
    holding = " ".join(world.files_holding("cubbyhole")).replace("\\", "/")
    for place in (
        ".archive/daily",
        "history/daily",
        "history/dreams",
        "history/weekly",
        "memory/weekly",
        "drafts",
        "batches",
    ):
        assert place in holding

    world.memory.forget(target)
    assert traces(world) == []
    sent = len(world.model.requests)
    cycle(world)
    assert traces(world) == []
    assert not any("4417" in request.prompt for request in world.model.requests[sent:])
    for name in ("history/daily/2026/2026-03-10.md", "DREAMS.md", "weekly/2026-03-09_2026-03-15.md"):
        assert world.read(name).count("The kiln is blue") == 1


def test_a_day_and_a_week_older_than_thirty_days_are_written_again_too(world):
    world.configure(rawKeepDays=0)
    world.say(SECRET)
    world.say("The kiln is blue")
    world.go(day(16))
    cycle(world)
    world.go(day(1, 7))
    world.memory.forget("locker 4417")
    cycle(world)
    assert "The kiln is blue" in world.read("weekly/2026-03-09_2026-03-15.md")
    assert traces(world) == []


@pytest.mark.parametrize("content", [f"{SECRET}\n\nThe kiln is blue\n", block("daily-2026-03-10", SECRET)])
def test_forgetting_follows_a_journal_that_we_did_not_write_into_its_dream_and_review(world, content):
    world.model.default = reworded
    world.write("2026-03-10.md", content)
    world.go(day(16))
    cycle(world)
    assert "Cubbyhole" in world.read("DREAMS.md")
    world.memory.forget("locker 4417")
    assert traces(world) == []


def test_forgetting_a_conversation_reaches_its_journal_after_its_turns_have_expired(world):
    world.model.default = reworded
    world.say(SECRET, session="gym")
    world.go(day(16))
    cycle(world)
    world.tick(day(1, 6), "09:00")
    assert not world.has(".raw/2026-03-10.jsonl")
    world.memory.forget("gym")
    assert traces(world) == []


@pytest.mark.parametrize("options", [{}, {"draft": True}, {"session": "s1"}])
@pytest.mark.parametrize("kind", ["daily", "dream", "weekly"])
def test_an_answer_under_way_during_a_forget_is_dropped(world, kind, options):
    world.journal(day(9), "The kiln is blue")
    world.go(day(10))
    world.say(SECRET)
    world.say("The ferry is late")
    if kind != "daily":
        world.run("daily")
    world.go(day(16))

    def forgetting_meanwhile(request):
        if "4417" in request.prompt:
            world.memory.forget("locker 4417")
        return reworded(request)

    world.model.default = forgetting_meanwhile
    report = world.run(kind, **options)
    assert report.status == "ok"
    assert "Cubbyhole" not in report.draft
    assert traces(world) == []


def test_a_job_that_starts_in_the_middle_of_a_forget_leaves_nothing_behind(world, monkeypatch):
    world.model.default = reworded
    world.journal(day(10), SECRET)
    trace = targets.trace

    def trace_then_dream(*arguments):
        doomed = trace(*arguments)
        world.run("dream")
        return doomed

    monkeypatch.setattr(targets, "trace", trace_then_dream)
    world.memory.forget("locker 4417")
    assert traces(world) == []
