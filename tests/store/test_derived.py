"""What is kept of large logs and note files must say what the files say."""

import os
import random
from contextlib import suppress

import pytest

from dsh_memory import DshMemoryError
from dsh_memory.store import derived, disk, ledger, markdown, receipts, sections


@pytest.fixture(autouse=True)
def _every_file_is_large(monkeypatch):
    monkeypatch.setattr(derived, "SMALL_BYTES", 1)
    monkeypatch.setattr(derived, "_PIECE_BYTES", 1000)
    monkeypatch.setattr(ledger, "_NOTES_AT_ONCE", 3)


def kept_files(world):
    return sorted((world.context.project.cache / "derived").iterdir())


def assert_agrees_with_the_file(layer):
    whole = ledger.Ledger(disk.decode_lines(layer.data(ledger.FILE), ledger.Change), layer.machine)
    indexed = ledger.read(layer)
    for name in (*ledger._TABLES, "latest"):
        assert dict(getattr(indexed, name)) == getattr(whole, name), name
    for name in ("placed", "vouched", "quoted", "undone"):
        assert getattr(indexed, name) == getattr(whole, name), name
    for key in whole.latest:
        assert indexed.with_successors([key]) - {key} == {new for new in whole.latest if key in whole.predecessors(new)}


@pytest.mark.parametrize("seed", range(2))
def test_the_indexed_ledger_is_the_whole_ledger_after_any_changes(world, seed):
    pick = random.Random(seed)
    world.configure(maxFileLines=3)
    world.learn("The port is 0")
    for step in range(40):
        world.clock.advance(seconds=1)
        memory, text = world.memory, f"The port is {pick.randrange(12)}"
        old = pick.choice(memory.notes() or [memory.add("Something")]).id
        with suppress(DshMemoryError):
            match pick.choice(
                ["learn", "learn", "correct", "edit", "undo", "undo", "remove", "reject", "publish", "move"]
            ):
                case "learn" | "correct" as action:
                    world.say(text, session=f"s{step}")
                    world.distil({"text": text, "quote": text, "cues": ["net"], "replaces": old * (action != "learn")})
                case "edit":
                    memory.edit(old, text)
                case "undo":
                    memory.undo()
                case "move":
                    memory.move(old, "global")
                case action:
                    getattr(memory, action)(old)
        for layer in world.context.layers:
            assert_agrees_with_the_file(layer)
    for path in kept_files(world):
        path.unlink()
    world.restart()
    assert_agrees_with_the_file(world.context.project)


def test_a_new_process_decodes_no_old_line_and_parses_no_old_archive(world, monkeypatch):
    world.configure(maxFileLines=2)
    for number in range(6):
        world.learn(f"Kiln {number} is in the cellar", session=f"s{number}")
    before = world.memory.snapshot()
    world.restart()
    read = []
    monkeypatch.setattr(ledger, "_keys_of", lambda change: read.append(change) or [])
    monkeypatch.setattr(sections, "_keys_of", lambda section: read.append(section) or [])
    monkeypatch.setattr(markdown, "parse", lambda text, parse=markdown.parse: parse(read.append(text) or text))
    assert len(world.memory.notes()) == 2
    assert world.memory.why(world.memory.notes()[0].id).evidence
    assert not any(read)
    assert world.memory.snapshot() == before


@pytest.mark.parametrize("damage", [b"", b"nonsense" * 1000, None])
def test_damaged_or_deleted_pieces_lose_nothing(world, damage):
    note = world.learn("The staging port is 8200")
    for restarts in (False, True):
        world.restart()
        world.memory.snapshot()
        for path in kept_files(world):
            path.unlink() if damage is None else path.write_bytes(damage)
        if restarts:
            world.restart()
        assert world.memory.why(note.id).evidence[0].quote == "The staging port is 8200"
        world.memory.remove(world.memory.add("Another").id)
        assert world.memory.notes() == [note]


def test_a_log_that_was_edited_by_hand_is_read_again(world):
    note = world.learn("The staging port is 8200", topic="ports")
    path = world.root / ledger.FILE
    path.write_bytes(path.read_bytes().replace(b'"ports"', b'"staging ports"'))
    assert ledger.read(world.context.project).topics[note.id] == "staging ports"


def test_reindex_reads_even_an_edit_that_left_no_sign(world):
    note = world.learn("The staging port is 8200", topic="ports")
    path = world.root / ledger.FILE
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b'"ports"', b'"sport"'))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    world.memory.reindex()
    assert ledger.read(world.context.project).topics[note.id] == "sport"


def test_a_half_written_line_counts_once_it_is_whole(world):
    first, second = world.learn("The port is 8200"), world.learn("The host is heron")
    path = world.root / ledger.FILE
    data = path.read_bytes()
    path.write_bytes(data[:-40])
    assert list(ledger.read(world.context.project).latest) == [first.id]
    disk.append(path, data[-40:])
    assert list(ledger.read(world.context.project).latest) == [first.id, second.id]
    assert len(ledger.read(world.context.project).changes_to([second.id])) == 1


def test_forget_reaches_all_that_was_derived(world):
    world.configure(maxFileLines=1)
    world.learn("My locker code is quokka77", cues=["quokka77"])
    world.learn("The port is 8200", session="s3")
    world.memory.search("locker")
    assert sum(b"quokka77" in path.read_bytes() for path in kept_files(world)) >= 2
    assert world.memory.forget("quokka77").remaining == []
    assert not any(b"quokka77" in path.read_bytes() for path in world.folder.rglob("*") if path.is_file())
    assert world.texts() == ["The port is 8200"]


def test_a_correction_can_reach_a_note_in_a_large_archive(world):
    lines = (f"- 2020-01-01 Shelf {number} holds jars <!-- overflowed -->\n" for number in range(600))
    world.write(
        "archive/facts-2020.md", "- 2020-01-01 The kiln is in the cellar <!-- overflowed -->\n" + "".join(lines)
    )
    world.say("We moved the kiln to the garage")
    world.distil()
    assert "The kiln is in the cellar" in world.model.requests[0].prompt
    assert "jars" not in world.model.requests[0].prompt


def test_receipts_are_deleted_two_months_after_they_were_blanked(world):
    world.memory.add("The kiln is in the cellar")
    world.ask("where is the kiln?")
    for days, kept in ((40, 1), (60, 0)):
        world.clock.advance(days=days)
        world.memory.prune()
        assert len(receipts.receipts(world.context.state_dir, "s2")) == kept
    assert "cellar" in world.ask("where is the kiln?")
