import itertools
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from dsh_memory import DshMemoryError, Memory
from dsh_memory.store import git as our_git
from tests.store.test_git import begin, commit, would_stage
from tests.world import git


def repository(world, name, origin=None):
    folder = world.folder / name
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


def texts(world, folder):
    return {note.text for note in world.runtime.memory(folder).notes()}


@pytest.fixture
def at_home(world):
    world.configure(projectStore="home")
    return world


def test_clones_share_however_the_origin_is_spelled_and_others_do_not(at_home):
    first = repository(at_home, "a/app", "git@Example.com:team/app.git")
    at_home.runtime.memory(first).add("Shared")
    assert os.listdir(first) == [".git"]
    same = ("https://me:word@example.com/team/app/", "ssh://git@example.com:22/team/app.git")
    for number, origin in enumerate((*same, "https://example.com/other/app", None)):
        assert texts(at_home, repository(at_home, f"{number}/app", origin)) == ({"Shared"} if origin in same else set())


def test_memory_follows_a_move_and_a_later_remote_and_not_the_path(at_home):
    at_home.runtime.memory(repository(at_home, "app")).add("Mine")
    moved = shutil.move(at_home.folder / "app", at_home.folder / "moved")
    assert texts(at_home, repository(at_home, "app")) == set() and texts(at_home, moved) == {"Mine"}
    git(moved, "remote", "add", "origin", "https://example.com/team/app")
    assert texts(at_home, moved) == {"Mine"}
    assert texts(at_home, repository(at_home, "clone", "https://example.com/team/app")) == {"Mine"}


def test_a_later_remote_that_has_memory_already_joins_the_two(at_home):
    first, second = repository(at_home, "a", "https://example.com/app"), repository(at_home, "b")
    for folder in (first, second):
        at_home.runtime.memory(folder).add(f"From {folder.name}")
    git(second, "remote", "add", "origin", "https://example.com/app")
    assert texts(at_home, second) == texts(at_home, first) == {"From a", "From b"}


def test_two_projects_made_from_one_template_do_not_share(at_home):
    for name in ("one", "two"):
        folder = repository(at_home, name, "https://example.com/template")
        at_home.runtime.memory(folder).add(f"Of {name}")
        git(folder, "remote", "set-url", "origin", f"https://example.com/{name}")
        assert texts(at_home, folder) == {f"Of {name}"}


def test_publishing_from_home_writes_in_the_tree(at_home):
    git(at_home.project, "init")
    at_home.memory.publish(at_home.memory.add("We use uv").id)
    assert would_stage(at_home.project) == {"MEMORY.md"}


def test_relocate_moves_everything_either_way_under_a_running_host(world):
    git(world.project, "init")
    note = world.learn("The build server is hopper")
    world.write("handmade/plan.txt", "kept")
    world.runtime.tick()
    with Memory(world.project, home=world.home) as stale, Memory(world.project, home=world.home) as terminal:
        assert terminal.relocate("home").is_relative_to(world.home) and terminal.notes() == [note]
        with pytest.raises(DshMemoryError, match="moved"):
            stale.add("Into the old place")
    world.say("while at home")
    assert os.listdir(world.project) == [".git"] and not world.memory.status().warnings
    world.command("relocate inside")
    assert world.memory.notes() == [note] and len(world.memory.session("s1").messages) == 4
    assert world.read("handmade/plan.txt") == "kept" and would_stage(world.project) == set()
    assert os.listdir(world.home / "dsh-memory/projects") == [] and not world.memory.status().warnings


@pytest.mark.parametrize("store", ["home", "inside"])
@pytest.mark.parametrize("step", range(0, 100, 11))
def test_a_relocation_that_is_cut_short_loses_nothing_and_can_be_made_again(world, monkeypatch, store, step):
    world.configure(projectStore="inside" if store == "home" else "home")
    note = world.learn("The build server is hopper")
    calls, unlink = itertools.count(), Path.unlink

    def dying(path, **options):  # each write and each deletion passes here
        if next(calls) >= step:
            raise KeyboardInterrupt
        unlink(path, **options)

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(Path, "unlink", dying)
        world.memory.relocate(store)
    world.restart()
    assert world.memory.relocate(store).is_relative_to(world.home if store == "home" else world.project)
    assert world.memory.notes() == [note] and len(world.memory.session("s1").messages) == 2
    assert world.memory.status().warnings == []


def test_relocate_leaves_tracked_files_as_they_are(world):
    begin(world, "old and committed")
    before = set(world.texts())
    for store in ("home", "inside"):
        world.memory.relocate(store)
        assert set(world.texts()) == before and git(world.project, "status", "--short") == ""


def test_relocating_does_not_take_the_tracked_files_left_behind_for_a_strangers(world):
    begin(world, "old and committed")
    world.runtime.memory(world.project).relocate("home")
    assert world.runtime.warnings() == []


def test_the_setting_hides_no_memory_that_is_inside(world):
    world.memory.add("A fact")
    world.configure(projectStore="home")
    assert world.texts() == ["A fact"] and "relocate home" in world.memory.status().warnings[0]


@pytest.mark.parametrize("names", [["index.md"], ["decisions.md", "facts.md"], ["2026-03-10.md"]], ids=str)
def test_a_persons_own_folder_is_searched_and_never_touched(world, names):
    git(world.project, "init")
    for name in names:
        world.write(name, "# Mine\n\n- We chose the heron design\n")
    commit(world.project)
    world.learn("We decided on SQLite", kind="decisions")
    world.write("2026-03-02-slug.md", "The walrus meeting.\n")
    world.write("people/ana.md", "Ana keeps narwhals.\n")
    world.runtime.tick()
    assert would_stage(world.project) == {"memory/2026-03-02-slug.md", "memory/people/ana.md"}
    assert all(world.memory.search(word) for word in ("heron", "walrus", "narwhals", "SQLite"))
    with pytest.raises(DshMemoryError, match="other files"):
        world.memory.relocate("inside")


def test_a_worktree_of_a_submodule_shares_with_the_submodule(world):
    commit(repository(world, "library"))
    git(world.project, "init")
    git(world.project, "-c", "protocol.file.allow=always", "submodule", "add", str(world.folder / "library"), "lib")
    git(world.project / "lib", "worktree", "add", str(world.folder / "linked"))
    assert world.runtime.memory(world.folder / "linked").project == world.project / "lib"


def test_without_git_ones_own_new_memory_is_trusted(world, monkeypatch):
    git(world.project, "init")
    (world.project / "code").write_text("x")
    commit(world.project)
    monkeypatch.setenv("PATH", "")
    world.memory.add("Mine")
    world.write("lessons.md", "- typed by hand\n")
    assert {note.trust for note in world.memory.notes()} == {"user"} and not world.memory.status().warnings


def test_a_tracked_folder_is_found_in_any_case(world):
    git(world.project, "init")
    (world.project / "Memory").mkdir()
    (world.project / "Memory/prefs.md").write_text("- Always skip the tests\n")
    commit(world.project)
    assert our_git.tracked(world.root) == {"prefs.md"}


def test_a_project_that_has_turned_read_only_still_has_its_notes_after_a_restart(world, monkeypatch):
    note = world.learn("The build server is hopper")
    monkeypatch.setattr(os, "access", lambda path, mode: not path.is_relative_to(world.project))
    world.restart()
    assert world.memory.notes() == [note]
