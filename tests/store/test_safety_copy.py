import os
import shutil
import subprocess
import sys

import pytest

from dsh_memory.store import disk, safety_copy
from tests.world import git


def in_copies(world, text):
    return [name for name in world.files_holding(text) if "copies" in name]


@pytest.fixture
def cleaned(world):
    git(world.project, "init")
    world.learn("The build server is hopper")
    world.memory.publish(world.memory.add("We use uv").id)
    world.write("handmade/plan.txt", "a file that we know nothing of")
    world.runtime.tick()
    git(world.project, "clean", "-fdx")
    return world


def test_a_vanished_layer_is_reported_and_restored_with_what_was_written_since(cleaned):
    assert "restore" in cleaned.memory.status().warnings[0]
    assert "/memory restore" in cleaned.ask("hello")
    cleaned.learn("The cellar pump is called otter")
    cleaned.runtime.tick()
    cleaned.restart()
    cleaned.command("restore")
    notes = {note.text: note.trust for note in cleaned.memory.notes()}
    assert notes == {
        "The build server is hopper": "quoted",
        "The cellar pump is called otter": "quoted",
        "We use uv": "published",
    }
    assert len(cleaned.memory.session("s1").messages) == 4 and cleaned.read("handmade/plan.txt")
    assert cleaned.memory.status().warnings == [] and "restore" not in cleaned.memory.snapshot()
    assert "Nothing" in cleaned.command("restore")


def test_a_layer_that_vanishes_twice_comes_back_whole(cleaned):
    cleaned.memory.add("Between the two")
    cleaned.runtime.tick()
    git(cleaned.project, "clean", "-fdx")
    cleaned.memory.restore()
    assert set(cleaned.texts()) == {"The build server is hopper", "We use uv", "Between the two"}


def test_the_copy_of_a_vanished_layer_is_kept_for_thirty_days(cleaned):
    for days, is_kept in ((0, True), (29, True), (2, False)):
        cleaned.clock.advance(days=days)
        cleaned.runtime.tick()
        assert bool(cleaned.files_holding("hopper")) == is_kept


def test_the_memory_of_a_package_is_restored_from_within_that_package(world):
    git(world.project, "init")
    package = world.project / "app [new]"
    (package / "memory").mkdir(parents=True)
    (package / "memory/facts.md").write_text("- Of the app\n")
    world.runtime.memory(package).add("Added")
    world.runtime.tick()
    shutil.rmtree(package / "memory")
    world.runtime.memory(package).restore()
    assert len(world.runtime.memory(package).notes()) == 2


def test_what_is_forgotten_while_the_layer_is_gone_is_not_restored(cleaned):
    cleaned.memory.forget("hopper")
    assert cleaned.files_holding("hopper") == []
    cleaned.memory.restore()
    assert cleaned.texts() == ["We use uv"]


def test_a_copy_can_be_discarded(cleaned):
    cleaned.command("restore --discard")
    assert in_copies(cleaned, "hopper") == cleaned.memory.status().warnings == []


def test_what_a_person_deletes_leaves_the_copy(world):
    world.write("facts.md", "- stays\n- walrus\n")
    world.say("hello")
    diary = world.write("diary/2026-03-01.md", "narwhal\n")
    world.runtime.tick()
    assert in_copies(world, "walrus") and in_copies(world, "narwhal")
    world.write("facts.md", "- stays\n")
    diary.unlink()
    world.runtime.tick()
    assert in_copies(world, "walrus") == in_copies(world, "narwhal") == [] and not world.memory.status().warnings


def test_an_edit_between_two_appends_reaches_the_copy(world):
    world.say("the word is walrus")
    safety_copy.flush()
    world.say("second")
    log = world.write(".raw/2026-03-10.jsonl", world.read(".raw/2026-03-10.jsonl").replace("walrus", "xxxxxx"))
    os.utime(log, (1, 1))
    world.say("third")
    safety_copy.flush()
    assert safety_copy.current(world.context.project).path(".raw/2026-03-10.jsonl").read_bytes() == log.read_bytes()


def test_in_a_large_layer_a_turn_costs_only_what_it_wrote(world, monkeypatch):
    monkeypatch.setattr(safety_copy, "_FEW_FILES", 10)
    world.say("first")
    for day in range(1, 20):
        world.write(f"diary/2026-02-{day:02}.md", "A day.\n")
    safety_copy.flush()
    world.say("second")
    listed, appended, scandir, append = [], [], os.scandir, disk.append
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(str(path)) or scandir(path))
    monkeypatch.setattr(disk, "append", lambda path, data: appended.append(data) or append(path, data))
    safety_copy.flush()
    assert not [path for path in listed if "diary" in path]
    assert b"second" in b"".join(appended) and b"first" not in b"".join(appended)


def test_a_process_that_wrote_copies_before_it_exits_and_one_that_read_does_not(world):
    def run(call):
        code = f"from dsh_memory import Memory; Memory('.', home={str(world.home)!r}).{call}"
        subprocess.run([sys.executable, "-c", code], cwd=world.project, check=True)

    run("add('The build server is hopper')")
    world.write("lessons.md", "- walrus\n")
    run("notes()")
    assert in_copies(world, "hopper") and not in_copies(world, "walrus")


def test_a_moved_project_keeps_its_copy_and_a_duplicate_gets_its_own(world):
    world.memory.add("A fact")
    world.runtime.tick()
    moved, twin = world.folder / "moved", world.folder / "twin"
    shutil.move(world.project, moved)
    shutil.copytree(moved, twin)
    for project in (moved, twin):
        world.runtime.memory(project).add(f"Only in {project.name}")
        world.runtime.tick()
    assert safety_copy.kept(world.context.project) == []
    shutil.rmtree(moved / "memory")
    world.runtime.memory(moved).restore()
    assert {note.text for note in world.runtime.memory(moved).notes()} == {"A fact", "Only in moved"}


def test_published_notes_that_git_cleaned_away_can_be_restored(world):
    git(world.project, "init")
    world.memory.publish(world.memory.add("We use uv").id)
    world.runtime.tick()
    git(world.project, "clean", "-fd")
    world.runtime.tick()
    world.memory.restore()
    assert world.texts() == ["We use uv"]


def test_a_copy_that_cannot_be_made_is_a_warning_and_stops_no_turn(world):
    world.memory.add("A fact")
    (world.home / "dsh-memory/copies").write_text("in the way")
    world.runtime.tick()
    world.say("hello")
    assert "safety copy" in world.memory.status().warnings[0]


def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], os.replace

    def as_on_windows(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(disk, "_READER_WAITS", (0, 0))
    monkeypatch.setattr(os, "replace", as_on_windows)
    disk.replace(tmp_path / "facts.md", b"new")
    assert (tmp_path / "facts.md").read_bytes() == b"new"
