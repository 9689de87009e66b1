"""`export --all`, and what `doctor` says of the places that memory is in."""

import io
import json
import shutil

import pytest

from dsh_memory import DshMemoryError
from tests.store.test_git import begin, commit
from tests.world import World, git


@pytest.fixture
def exported(world, cli, tmp_path_factory):
    """Two projects exported, and a new machine on which the first is in place and the second has moved."""
    world.learn("The build server is hopper")
    world.memory.add("I like tea", "prefs", "global")
    world.runtime.memory(world.other_project()).add("The falcon launch is in May")
    cli("export", "--all", world.folder / "all.zip")
    shutil.rmtree(world.root), shutil.rmtree(world.folder / "other")
    new = World(tmp_path_factory.mktemp("new"))
    yield new
    new.runtime.close()


def test_import_restores_every_project_and_asks_for_one_that_moved(world, exported, cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"no such folder\n{exported.other_project('falcon')}\n"))
    assert str(world.folder / "other") in cli.run("import", world.folder / "all.zip", on=exported)[2]
    first, second = (exported.runtime.memory(folder) for folder in (world.project, exported.folder / "falcon"))
    assert [(note.text, note.trust) for note in first.notes(scope="project")] == [
        ("The build server is hopper", "quoted")
    ]
    assert [note.text for note in second.notes()] == ["The falcon launch is in May", "I like tea"]
    assert len(first.session("s1").messages) == 2 and list(exported.project.iterdir()) == []


def test_with_nobody_to_ask_it_says_how_to_name_the_folder(world, exported, cli):
    assert "--moved" in cli("import", world.folder / "all.zip", on=exported)
    cli("import", world.folder / "all.zip", "--moved", world.folder / "other", exported.project, on=exported)
    assert exported.texts() == ["The falcon launch is in May", "I like tea"]
    assert len(exported.runtime.memory(world.project).notes()) == 2
    assert "no project" in cli.error("import", world.folder / "all.zip", "--moved", "x", ".", on=exported)


@pytest.fixture
def doctor(world, cli, monkeypatch):
    monkeypatch.setattr("dsh_memory.host.doctor._output", lambda command, home: "")

    def run():
        found = json.loads(cli.run("doctor", "--json")[1])
        return "\n".join(each["text"] for each in found if each["check"] == "folders" and each["level"] != "ok")

    return run


def test_doctor_names_tracked_private_files_and_not_shared_ones(world, doctor):
    begin(world, "old and committed")
    assert doctor() == ""
    git(world.project, "add", "--force", "memory/.raw")
    commit(world.project)
    assert ".raw/2026-03-10.jsonl" in doctor() and "--cached" in doctor()


@pytest.mark.parametrize(
    ("rules", "is_hidden"),
    [("", False), ("memory/", True), ("**/memory", True), ("*\n!src", True), ("*\n!memory", False), ("*.md", False)],
)
def test_doctor_says_if_docker_would_take_the_memory(world, doctor, rules, is_hidden):
    world.memory.add("A fact")
    (world.project / "Dockerfile").write_text("COPY . .\n")
    (world.project / ".dockerignore").write_text(rules)
    assert (".dockerignore" not in doctor()) == is_hidden


def test_doctor_tells_of_a_vanished_layer(world, doctor):
    world.memory.add("A fact")
    world.runtime.tick()
    shutil.rmtree(world.root)
    assert "restore" in doctor()


def test_doctor_names_a_layer_that_no_project_reaches_and_it_can_be_imported(world, doctor, cli):
    world.configure(projectStore="home")
    memory = world.runtime.memory(world.other_project())
    memory.add("An orphan")
    folder = memory.status().project_folder
    assert doctor() == ""
    world.other_project().rmdir()
    assert folder in doctor()
    cli("import", folder)
    assert world.texts() == ["An orphan"]


def test_a_program_imports_through_memory_and_is_asked_for_a_project_that_moved(world, exported):
    asked = []

    def ask(question):
        asked.append(question)
        return str(exported.project)

    preview = exported.memory.import_from(world.folder / "all.zip", dry_run=True, ask=ask)
    assert (preview.kind, preview.new["notes"], asked, exported.texts()) == ("export", 1, [], [])
    exported.memory.import_from(str(world.folder / "all.zip"), ask=ask)
    assert [str(world.folder / "other") in question for question in asked] == [True]
    assert exported.texts() == ["The falcon launch is in May", "I like tea"]
    with pytest.raises(DshMemoryError):
        exported.memory.import_from()
