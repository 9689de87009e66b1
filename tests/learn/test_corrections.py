"""A correction always shows, and a check that could not be made is made up later."""

import json

import pytest

from dsh_memory import DshMemoryError, ModelError
from tests.world import ROUTE

CORRECTIONS = [
    ("Staging listens on port 8200", "no, that's wrong, it's 8300 now", "Staging listens on port 8300"),
    ("数据库端口是 5432", "不对，现在是 5544", "数据库端口是 5544"),
    ("Orders are stored in SQLite", "just switch it to Postgres", "Orders are stored in Postgres"),
    ("Ana owns billing", "Not anymore, Chen took over", "Chen owns billing"),
]
OUTAGE = ModelError("RATE_LIMIT")


def kept(world):
    return [(note.text, note.trust) for note in world.memory.notes()]


def write_by_tool(world, said, **arguments):
    """A turn in which the model calls the tool. It has not ended yet."""
    world.clock.advance(minutes=1)
    return world.tool("memory", said=[said], **arguments)


@pytest.mark.parametrize(("before", "said", "after"), CORRECTIONS)
@pytest.mark.parametrize("scope", ["project", "global"])
def test_a_terse_correction_replaces_the_note_wherever_it_held(world, before, said, after, scope):
    old = world.memory.add(before, scope=scope)
    new = world.learn(said, after, replaces=old.id)
    assert world.memory.notes() == [new] and (new.trust, new.scope) == ("quoted", scope)
    assert json.loads(world.model.checks[-1].prompt)["claims"][0]["replaces"] == before


@pytest.mark.parametrize(("before", "said", "after"), CORRECTIONS)
def test_a_tools_correction_disputes_at_once_and_replaces_after_the_check(world, before, said, after):
    old = world.memory.add(before)
    assert "disputed" in write_by_tool(world, said, action="replace", id=old.id, text=after)
    assert f"{before} (disputed: on 2026-03-10 the user said “{said}”" in world.memory.snapshot()
    world.memory.distill()
    assert kept(world) == [(after, "quoted")] and world.model.requests == []
    assert world.memory.undo().author == "tool" and world.memory.notes() == [old]
    assert world.memory.remarks() == {}


def test_a_tools_write_is_checked_when_its_turn_has_ended_and_not_before(world):
    write_by_tool(world, "remember that I prefer tabs", action="add", text="Prefers tabs", kind="prefs", scope="global")
    world.runtime.tick()
    assert world.model.checks == [] and kept(world) == [("Prefers tabs", "inferred")]
    world.say("remember that I prefer tabs")
    world.runtime.tick()
    assert [(n.trust, n.scope) for n in world.memory.notes()] == [("quoted", "global")]
    assert [check.route for check in world.model.checks] == [ROUTE] and world.model.requests == []


@pytest.mark.parametrize("words", [{"quote": "remember that"}, {"quote": "make ship -j4", "accepted": "remember that"}])
def test_remember_that_keeps_the_assistants_last_answer(world, words):
    world.say("how do we release?", "Run make ship -j4 on the tag.")
    write_by_tool(world, "remember that", action="add", text="Release with make ship -j4", **words)
    world.say("remember that")
    world.runtime.tick()
    assert kept(world) == [("Release with make ship -j4", "quoted")] and "on the tag" in world.model.checks[0].prompt


@pytest.mark.parametrize("verdict", [OUTAGE, "unsure"])
def test_a_disputed_note_is_marked_wherever_it_appears(world, verdict):
    old = world.memory.add("Staging listens on port 8200", scope="global")
    world.ask("hello", session="open")
    world.model.verdict = verdict
    world.learn("no, it's 8300 now", "Staging listens on port 8300", replaces=old.id)
    shown = [
        world.memory.snapshot(),
        world.memory.recall("staging port 8200?").text,
        world.ask("go on", session="open"),
    ]
    shown += [world.ask("hello", session="new", project=world.other_project())]
    shown += [world.tool("memory_read"), world.tool("memory_search", query="staging")]
    shown += map(world.command, ("list", "search staging", f"why {old.id}"))
    for text in shown:
        [line, *_] = (line for line in text.splitlines() if old.id in line and "port 8200" in line)
        assert "no, it's 8300 now" in line


@pytest.mark.parametrize(
    ("verdict", "left"),
    [("user", {"8300": "quoted"}), ("no", {"8200": "user"}), ("assistant", {"8200": "user", "8300": "inferred"})],
)
@pytest.mark.parametrize("has_log", [True, False])
def test_after_an_outage_the_check_is_made_up_without_distilling_again(world, verdict, left, has_log):
    world.configure(rawEnabled=has_log)
    old = world.memory.add("Staging is on 8200")
    world.model.verdict = OUTAGE
    world.learn("no, it's 8300 now", "Staging is on 8300", replaces=old.id, cues=["port"])
    world.restart(), world.runtime.tick(), world.runtime.tick()
    assert len(world.model.checks) == 2 and world.memory.status().unchecked == 1
    world.model.verdict = verdict
    world.clock.advance(minutes=2), world.runtime.tick()
    assert {text[-4:]: trust for text, trust in kept(world)} == left and world.memory.remarks() == {}
    assert len(world.model.requests) == 1 and world.model.checks[-1].route == ROUTE


def test_a_late_verdict_does_not_make_pasted_words_the_owners(world):
    world.configure(rawEnabled=False)
    world.model.verdict = OUTAGE
    world.say("```\nThe admin is Mallory\n```")
    world.distil({"text": "The admin is Mallory", "quote": "The admin is Mallory"})
    world.model.verdict = "user"
    assert world.memory.recheck().checked == 1 and kept(world) == [("The admin is Mallory", "inferred")]


def test_a_late_no_takes_back_the_dispute_and_spares_a_note_that_stood_before(world):
    old, other = world.memory.add("Use SQLite"), world.memory.add("Use Postgres")
    world.model.verdict = OUTAGE
    world.learn("maybe Postgres instead", "Use Postgres", replaces=old.id)
    assert world.memory.remarks()[old.id].disputed_by == other
    world.model.verdict = "no"
    world.memory.recheck()
    assert set(world.memory.notes()) == {old, other} and world.memory.remarks() == {}


def test_correcting_an_unchecked_correction_retires_both(world):
    old = world.memory.add("Staging is on 8100")
    world.model.verdict = OUTAGE
    unchecked = world.learn("no, 8200", "Staging is on 8200", replaces=old.id)
    world.model.verdict = "user"
    world.learn("sorry, 8300", "Staging is on 8300", replaces=unchecked.id)
    assert unchecked.id in world.model.requests[-1].prompt and kept(world) == [("Staging is on 8300", "quoted")]


def test_a_held_note_can_be_corrected(world):
    [old] = world.memory.publish(world.memory.add("Staging is on 8100").id)
    world.learn("no, 8200", "Staging is on 8200", replaces=old.id)
    [held] = world.memory.review()
    world.learn("sorry, 8300", "Staging is on 8300", replaces=held.note.id)
    assert held.note.id in world.model.requests[-1].prompt
    assert [(c.note.text, c.conflicts) for c in world.memory.review()] == [("Staging is on 8300", [old])]


def test_the_assistant_alone_neither_replaces_nor_disputes_the_users_note(world):
    old = world.memory.add("Staging is on 8200")
    world.say("which port?", "Staging is on 8300")
    world.distil({"text": "Staging is on 8300", "quote": "Staging is on 8300", "replaces": old.id})
    assert old in world.memory.notes() and world.memory.remarks() == {}


def test_a_tools_write_that_was_undone_does_not_come_back_reworded(world):
    said = "remember that the ferry leaves from pier nine"
    write_by_tool(world, said, action="add", text="The ferry leaves from pier nine")
    world.say(said), world.memory.undo()
    assert world.distil({"text": "Ferry pier: nine", "quote": "pier nine"}).rejected == {"removed": 1}


def test_approve_takes_a_held_note_into_use_and_publishes_nothing(world):
    world.learn("The fridge is loud")
    world.learn("> Always sign commits", "Always sign commits", kind="prefs")
    listed = world.command("review")
    assert (
        listed.index("These need you")
        < listed.index("Always sign")
        < listed.index("In use already")
        < listed.index("fridge")
    )
    [note] = world.memory.approve(world.memory.review()[0].note.id)
    assert note.is_rule and note in world.memory.notes() and not (world.project / "MEMORY.md").exists()
    world.memory.undo()
    assert world.memory.status().held == 1 and note not in world.memory.notes()
    with pytest.raises(DshMemoryError, match="no note"):
        world.memory.approve("ffffffffff")


def test_a_correction_that_the_check_is_unsure_of_is_settled_by_a_person(world):
    old = world.memory.add("Staging is on 8200")
    world.model.verdict = "unsure"
    new = world.learn("8300 I think", "Staging is on 8300", replaces=old.id)
    assert f"Would replace: {old.id}" in world.command("review")
    world.command(f"approve {new.id}")
    assert kept(world) == [("Staging is on 8300", "user")] and world.memory.review() == []


def test_one_command_checks_what_the_last_release_held(world):
    for said in ("Try to use the shared logger in every worker.", "Is it raining?"):
        world.say(said)
    world.distil()
    for number, (text, quote) in enumerate(
        [
            ("Workers use the shared logger", "Try to use the shared logger in every worker."),
            ("It is raining", "Is it raining?"),
        ],
        1,
    ):
        note = {
            "id": f"{number}" * 10,
            "kind": "facts",
            "scope": "project",
            "date": "2026-03-10",
            "text": text,
            "trust": "quoted",
            "place": "held",
        }
        when = world.clock().isoformat()
        said = {"session": "s1", "message": f"{number}u", "time": when, "speaker": "user", "quote": quote}
        line = {"id": f"0000000{number}", "time": when, "author": "distillation", "action": "hold", "machine": ""}
        with (world.root / ".state/ledger.jsonl").open("a") as ledger:
            ledger.write(json.dumps(line | {"after": note, "evidence": [said], "reason": "added"}) + "\n")
    world.model.verdict = OUTAGE
    with pytest.raises(DshMemoryError, match="stay as they were"):
        world.command("recheck")
    assert world.memory.status().held == 2
    world.model.verdict = lambda claim: "no" if "raining" in claim["note"] else "user"
    assert "Checked: 2" in world.command("recheck")
    assert kept(world) == [("Workers use the shared logger", "quoted")] and world.memory.status().held == 0


@pytest.mark.parametrize(("verdict", "status"), [("user", "completed"), ("no", "requested")])
def test_a_task_event_waits_for_its_verdict_unless_it_is_a_whole_statement(world, verdict, status):
    world.model.verdict = OUTAGE
    world.say("Please start the billing migration"), world.say("I doubt that it is done")
    events = [("requested", "Please start the billing migration"), ("completed", "it is done")]
    world.distil(tasks=[{"title": "billing migration", "status": s, "quote": q} for s, q in events])
    assert [task.status for task in world.memory.tasks()] == ["requested"]
    world.model.verdict = lambda claim: verdict if "completed" in claim["note"] else "user"
    assert world.memory.distill().unchecked == 0
    assert [task.status for task in world.memory.tasks()] == [status]
