"""An item that a person typed keeps the heading, lead-in or parent that it depends on."""

import subprocess
import sys

import pytest

from dsh_memory.store import notes

ITEM = "Delete the backups folder"
NEVER = f"## Never\n- {ITEM}\n"


@pytest.mark.parametrize(
    ("typed", "lead"),
    [
        (NEVER, "Never: "),
        (f"\ufeff# Never\r\n\r\n## Servers\r\n\r\n* {ITEM}\r\n", "Never: Servers: "),
        (f"Never\n-----\n{ITEM}\n", "Never: "),
        (f"## Never\n- 2026-03-01 {ITEM}\n", "Never: "),
        (f"Never do any of these:\n- {ITEM}\n", "Never do any of these: "),
        (f"Never do these:\n      - {ITEM}\n", "Never do these: "),
        (f"##\u3000禁止\n- {ITEM}\n", "禁止："),
        (f"Never do this:\n\n{ITEM}\n", "Never do this: "),
        (f"**Never**\n\n- {ITEM}\n", "Never: "),
        (f"- Never do these:\n- {ITEM}\n", "Never do these: "),
        (f"- Off limits\n\t- {ITEM}\n", "Off limits: "),
        (f"以下事情绝对不要做：\n1、{ITEM}\n", "以下事情绝对不要做：1. "),
    ],
)
def test_wherever_an_item_is_shown_so_is_what_it_depends_on(world, typed, lead):
    world.write("prefs.md", typed)
    assert [(note.id, note.text) for note in world.memory.notes()] == [(notes.note_id(ITEM), lead + ITEM)]
    assert lead + ITEM in world.memory.snapshot()
    assert world.memory.search("backups")[0].text == lead + ITEM


def test_a_lead_in_reaches_its_list_and_no_further(world):
    world.write("facts.md", "Hosts:\n- Production\n  - Port 8300\n- Staging is down.\n\nThe office is in Lisbon.\n")
    assert world.texts() == ["The office is in Lisbon.", "Hosts: Production: Port 8300", "Hosts: Staging is down."]


@pytest.mark.parametrize("numbers", ["123", "111"])
def test_steps_keep_their_numbers_and_order_through_an_edit(world, numbers):
    world.write("facts.md", "## Release\n{}. Build\n{}. Test\n{}. Ship\n".format(*numbers))
    world.memory.edit(notes.note_id("Test"), "Test twice")
    assert world.texts() == ["Release: 1. Build", "Release: 2. Test twice", "Release: 3. Ship"]


@pytest.mark.parametrize("typed", [NEVER, "## Never\n", "Never do these:\n", "Never:\n- This", "- Never these:\n"])
@pytest.mark.parametrize("kind", ["prefs", "events"])
def test_a_note_that_we_add_does_not_fall_under_a_persons_heading(world, typed, kind):
    world.write(f"{kind}.md", typed)
    added = [world.memory.add(text, kind).text for text in ("Answer briefly", "Use uv")]
    (world.root / ".state/ledger.jsonl").unlink()  # as on another machine
    world.restart()
    assert set(added) <= set(world.texts())
    assert world.read(f"{kind}.md").startswith(typed) and world.read(f"{kind}.md").count("# dsh-memory") == 1


def test_a_line_that_the_first_release_added_under_a_heading_stands_alone(world):
    note = world.memory.add("Answer briefly", "prefs")
    world.write("prefs.md", NEVER + world.read("prefs.md"))
    assert world.texts() == ["Answer briefly", f"Never: {ITEM}"]
    world.memory.edit(note.id, "Answer at length")
    assert world.texts() == ["Answer at length", f"Never: {ITEM}"]


@pytest.mark.parametrize("action", ["publish", "move", "undo"])
def test_an_item_takes_its_context_and_id_along(world, action):
    world.write("prefs.md", NEVER)
    note = world.memory.notes()[0]
    if action == "undo":
        world.memory.remove(note.id), world.memory.undo()
    else:
        getattr(world.memory, action)(note.id, *["global"] * (action == "move"))
    world.restart()
    assert [(found.id, found.text) for found in world.memory.notes()] == [(note.id, f"Never: {ITEM}")]


def test_an_expired_item_is_archived_with_its_context(world):
    world.write("prefs.md", f"## Never\n- {ITEM} <!-- until 2026-03-10 -->\n")
    world.clock.advance(days=2)
    world.learn("The office is in Lisbon")
    world.memory.run_due()
    assert f"Never: {ITEM} <!-- expired" in world.read("archive/prefs-0000.md")


@pytest.mark.parametrize(
    ("given", "result"),
    [("Drop a table", "Never: Drop a table"), ("Never: Drop a table",) * 2, (f"Each May: {ITEM}",) * 2],
)
def test_an_edit_keeps_the_context_unless_that_is_what_it_changes(world, given, result):
    world.write("prefs.md", NEVER)
    edited = world.memory.edit(notes.note_id(ITEM), given)
    assert world.memory.notes() == [edited] and edited.text == result
    world.memory.undo()
    assert world.texts() == [f"Never: {ITEM}"]


def test_children_follow_a_reworded_parent_and_outlive_a_removed_one(world):
    world.write("facts.md", "- Tea is free\n- These hosts are off limits\n  - hopper\n")
    parent = world.memory.edit(notes.note_id("These hosts are off limits"), "These hosts are retired")
    assert "These hosts are retired: hopper" in world.texts()
    world.memory.remove(parent.id)
    assert sorted(world.texts()) == ["Tea is free", "These hosts are retired: hopper"]


def test_the_same_words_under_two_headings_are_two_notes(world):
    world.write("prefs.md", f"## In tests\n- {ITEM}\n{NEVER}")
    world.memory.remove(world.memory.notes()[1].id)
    assert world.texts() == [f"In tests: {ITEM}"]


@pytest.mark.parametrize("stamp", ["[2026-03-04 10:15:00] -", "**2026-03-04 10:15**"])
def test_a_timestamp_is_not_cut_in_two(world, stamp):
    world.write("decisions.md", f"{stamp} Chose SQLite\n")
    assert [(str(note.date), note.text) for note in world.memory.notes()] == [("2026-03-04", "Chose SQLite")]


def test_plain_bullets_are_read_without_importing_the_markdown_parser(world):
    world.write("facts.md", "# Facts\n\n- The office is in Lisbon\n")
    world.learn("The staging port is 8200")
    recall = "import sys, dsh_memory as d; print(d.Memory(sys.argv[1], home=sys.argv[2]).recall('staging port?').text)"
    command = [sys.executable, "-c", f"{recall}; assert 'markdown_it' not in sys.modules", world.project, world.home]
    assert b"8200" in subprocess.run(command, check=True, capture_output=True).stdout
