import errno
import os
import shutil

import pytest

from dsh_memory import DshMemoryError, Message, ModelError, Turn
from dsh_memory.store import disk, transaction
from tests.world import ROUTE

SAID = "The build server is called hopper"


def fail_from(monkeypatch, calls, code):
    """From the `calls`-th write on, the disk takes half of the bytes and then refuses."""
    left = [calls]

    class Failing:
        def __init__(self, file):
            self.file, self.flush, self.fileno, self.tell = file, file.flush, file.fileno, file.tell

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self.file.close()

        def write(self, data):
            left[0] -= 1
            self.file.write(data if left[0] >= 0 else data[: len(data) // 2])
            if left[0] < 0:
                raise OSError(code, os.strerror(code))

    def opening(path, mode, **options):
        file = open(path, mode, **options)  # noqa: SIM115
        return file if mode == "rb" else Failing(file)

    monkeypatch.setattr(disk, "open", opening, raising=False)
    return left


@pytest.mark.parametrize("calls", range(15))
def test_a_disk_that_fills_at_any_write_gives_a_message_and_loses_nothing(world, monkeypatch, calls):
    kept = world.memory.add("Acknowledged before")
    world.model.default = {"notes": [{"text": SAID, "quote": SAID}], "diary": "One entry"}
    world.say("first")
    turn = Turn("s1", 2, [Message("2u", "s1", world.clock(), "user", SAID)], route=ROUTE)
    with monkeypatch.context() as patch:
        left = fail_from(patch, calls, errno.ENOSPC)
        try:
            world.runtime.turn_end(world.project, turn)
            world.memory.distill()
        except DshMemoryError as error:
            assert "No space left" in str(error)
        assert left[0] < 0, "the disk filled"
        assert kept in world.memory.notes()
    world.restart()
    world.runtime.turn_end(world.project, turn)  # the bridge delivers what was not acknowledged again
    assert world.memory.distill().pending == 0
    assert sorted(world.texts()) == ["Acknowledged before", SAID]
    assert world.read("diary/2026-03-10.md").count("One entry") == 1
    assert [message.text for message in world.memory.session("s1").messages].count(SAID) == 1


def test_a_read_only_project_keeps_its_memory_in_our_own_folder(world, monkeypatch):
    real = os.access  # permissions mean nothing to root, so the answer is given instead
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda path, mode: path != world.project and real(path, mode))
        world.learn(SAID)
    assert list(world.project.iterdir()) == []
    assert any("cannot be written" in warning for warning in world.memory.status().warnings)
    world.restart()
    assert world.texts() == [SAID]


def test_a_folder_that_turns_read_only_still_answers_and_refuses_writes_clearly(world, monkeypatch):
    world.memory.add(SAID)
    fail_from(monkeypatch, 0, errno.EROFS)
    with pytest.raises(DshMemoryError, match="Read-only file system"):
        world.memory.add("More")
    assert world.texts() == [SAID] and world.memory.search("hopper")


@pytest.mark.parametrize(
    "name", [".raw/2026-03-10.jsonl", ".pending/pending.jsonl", ".state/ledger.jsonl", ".state/sources.jsonl"]
)
def test_a_torn_last_line_spoils_neither_the_lines_before_nor_those_after(world, name):
    first = world.learn(SAID)
    world.say("waiting 迁移")
    assert world.memory.search("迁移")
    world.write(name, (world.root / name).read_bytes() + '{"id":"9","text":"半'.encode()[:-1])
    second = world.learn("The cellar pump is called otter")
    assert "waiting" in world.model.requests[-1].prompt
    assert [note.trust for note in (first, second)] == ["quoted", "quoted"] and world.memory.notes() == [second, first]
    assert "message" in [hit.source for hit in world.memory.search("otter")]


@pytest.mark.parametrize("damage", ["deleted", "garbage"])
def test_losing_or_corrupting_all_derived_state_loses_no_memory(world, damage):
    note = world.learn(SAID)
    world.ask("hopper")
    world.runtime.close()
    own = world.home / "dsh-memory"
    if damage == "deleted":
        shutil.rmtree(own / "layers")
    for path in [*own.glob("layers/*/*"), *own.glob("conversations/*"), own / "spend.json"]:
        path.write_bytes(b"\xff\0garbage" * 500)
    world.restart()
    assert world.memory.search("hopper")[0].id == note.id and SAID in world.ask("hopper", session="s3")
    assert world.learn("The cellar pump is called otter")
    assert world.runtime.memory(world.other_project()).search("hopper", all_projects=True)


def test_a_hand_edit_between_a_crash_and_its_recovery_is_kept(world, monkeypatch):
    old = world.memory.add("Port is 8100")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(transaction, "_carry_out", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        world.memory.edit(old.id, "Port is 8200")
    world.write("facts.md", world.read("facts.md") + "- typed meanwhile\n")
    world.restart()
    assert sorted(world.texts()) == ["Port is 8200", "typed meanwhile"]


@pytest.mark.parametrize("days", [-400, 400])
def test_a_clock_that_jumps_loses_no_waiting_turn_and_stalls_nothing(world, days):
    world.say(SAID)
    world.model.script(ModelError("RATE_LIMIT"))
    world.memory.distill()
    world.clock.advance(days=days)
    world.model.default = {"notes": [{"text": SAID, "quote": SAID}]}
    world.runtime.tick()
    assert world.texts() == [SAID]
    world.clock.advance(days=-days)
    world.say("after the jump")
    assert world.memory.distill().turns == 1 and world.texts() == [SAID]


def test_undo_takes_the_latest_change_even_if_the_clock_went_back(world):
    world.memory.add("first")
    world.clock.advance(hours=-1)
    world.memory.add("second")
    world.memory.undo()
    assert world.texts() == ["first"]
