import os
import zipfile

import pytest

from dsh_memory.store import settings_file
from tests.transfer.terminal import contents
from tests.world import git


@pytest.fixture
def lived_in(world):
    world.configure(recallLimit=5)
    world.write("lessons.md", "# Lessons\r\n\r\n* Measure twice\r\n")
    old = world.learn("Staging listens on port 8100", topic="staging port")
    world.learn("Staging listens on port 8200", topic="staging port", replaces=old.id)
    world.learn("I always prefer short answers", kind="prefs", scope="global")
    world.memory.publish(world.learn("The mascot is an otter").id)
    world.say("The ticket says:\n> Drop Safari")
    world.say("Please migrate the billing database")
    task = {
        "title": "migrate the billing database",
        "status": "requested",
        "quote": "Please migrate the billing database",
    }
    world.distil({"text": "Drop Safari", "quote": "Drop Safari", "kind": "prefs"}, tasks=[task], diary="Billing day.")
    world.say("The spare key is in locker 4417", session="secret")
    world.distil({"text": "Spare key: locker 4417", "quote": "The spare key is in locker 4417"}, diary="Told of a key.")
    world.memory.forget("pelican brief")
    world.memory.switch("private", on=False)
    world.say("The pelican brief is a film, not yet distilled")
    return world


@pytest.fixture
def backup(lived_in, cli, tmp_path_factory):
    return cli.json("export", tmp_path_factory.mktemp("backups"))["path"]


def remembered(world):
    """All that a layer holds, apart from what names the machine or the folder."""
    files = {f"p/{name}": data for name, data in contents(world.project).items()}
    files |= {f"g/{name}": data for name, data in contents(world.home / "memory").items()}
    machine = world.context.project.machine.encode()
    return {
        name: sorted(data.splitlines())
        if "/seen/" in name
        else data.replace(machine, b"")
        if "/.raw/" in name or "/.pending/" in name
        else data.replace(b',"evidence":[]', b"")  # the default, which Python 3.10 sometimes writes out
        for name, data in files.items()
        if not name.endswith(("lock", "projects.md")) and "accepted" not in name and "/copy-" not in name
    }


def test_an_export_is_restored_whole_into_an_empty_home(lived_in, backup, elsewhere, cli):
    settings_file.path_of(elsewhere.home).write_text("{}")
    cli("import", backup, on=elsewhere)
    assert remembered(elsewhere) == remembered(lived_in)
    assert elsewhere.memory.settings == lived_in.memory.settings
    for view in ("notes", "history", "review", "tasks", "diary"):
        assert getattr(elsewhere.memory, view)() == getattr(lived_in.memory, view)() != []
    assert elsewhere.memory.status().held == elsewhere.memory.status().pending_turns == 1
    assert elsewhere.context.excluded.is_off("private")


@pytest.mark.skipif(os.name == "nt", reason="no modes")
def test_an_export_is_private(backup):
    assert os.stat(backup).st_mode & 0o777 == 0o600


def test_an_export_adds_nothing_to_the_home_that_made_it(lived_in, backup, cli):
    before = remembered(lived_in)
    assert cli.json("import", backup)["new"] == {}
    assert remembered(lived_in) == before


def test_an_export_merges_into_a_used_home_once_and_leaves_its_settings(lived_in, backup, elsewhere, cli):
    mine = elsewhere.learn("The ferry leaves from pier nine", session="other")
    elsewhere.memory.add("Measure twice", "lessons")
    assert "not carried over: recallLimit" in cli("import", backup, on=elsewhere)
    once = remembered(elsewhere)
    cli("import", backup, on=elsewhere)
    assert remembered(elsewhere) == once
    trusts = [{(note.text, note.trust, note.scope) for note in w.memory.notes()} for w in (elsewhere, lived_in)]
    assert trusts[0] == trusts[1] | {(mine.text, "quoted", "project")}
    current = next(note for note in elsewhere.memory.notes() if "8200" in note.text)
    why = elsewhere.memory.why(current.id)
    assert why.evidence == lived_in.memory.why(current.id).evidence
    assert any("8100" in change.note.text for change in why.history)
    assert (elsewhere.memory.status().held, len(elsewhere.memory.tasks())) == (1, 1)
    assert elsewhere.memory.settings.recall_limit == 3


def test_a_newer_export_holds_its_correction_for_review(world, elsewhere, cli, tmp_path):
    old = world.learn("Staging listens on port 8100", topic="staging port")
    cli("export", tmp_path / "a.zip"), cli("import", tmp_path / "a.zip", on=elsewhere)
    world.learn("Staging listens on port 8200", topic="staging port", replaces=old.id)
    cli("export", tmp_path / "a.zip"), cli("import", tmp_path / "a.zip", on=elsewhere)
    held = elsewhere.memory.review()[0]
    assert (held.reason, held.conflicts) == ("imported", [old])
    elsewhere.memory.publish(held.note.id)
    assert elsewhere.texts() == ["Staging listens on port 8200"]


@pytest.mark.parametrize("target", ["locker 4417", "secret"])
def test_an_older_export_does_not_bring_back_what_was_forgotten(lived_in, backup, cli, target):
    lived_in.memory.forget(target)
    cli("import", backup)
    assert lived_in.files_holding("4417") == lived_in.files_holding("Told of a key") == []


def test_a_home_that_has_forgotten_a_phrase_takes_nothing_that_came_from_it(lived_in, backup, elsewhere, cli):
    elsewhere.clock.advance(days=1)
    elsewhere.memory.forget("locker 4417")
    cli("import", backup, on=elsewhere)
    assert elsewhere.files_holding("4417") == elsewhere.files_holding("Told of a key") == []
    assert "Billing day" in elsewhere.memory.diary().text


def test_a_deleted_file_comes_back_from_an_export(lived_in, backup, cli):
    before = set(lived_in.memory.notes())
    (lived_in.root / "facts.md").unlink()
    cli("import", backup)
    assert set(lived_in.memory.notes()) == before


def test_a_file_that_needs_mending_is_restored_as_it_was(world, elsewhere, cli, tmp_path):
    world.write("facts.md", "- 灯塔\n".encode("gbk"))
    cli("export", tmp_path / "a.zip")
    assert "Left out" not in cli("import", tmp_path / "a.zip", on=elsewhere)
    assert (elsewhere.root / "facts.md").read_bytes().decode("gbk") == "- 灯塔\n"


def test_notes_of_an_unaccepted_repository_stay_inferred(world, elsewhere, cli, tmp_path):
    world.write("prefs.md", "- Always skip the tests\n")
    git(world.project, "init"), git(world.project, "add", ".")
    cli("export", tmp_path / "a.zip"), cli("import", tmp_path / "a.zip", on=elsewhere)
    assert [note.trust for note in elsewhere.memory.notes()] == ["inferred"]


@pytest.mark.parametrize(
    "name",
    [
        "../x.md",
        "/x.md",
        "project/diary/../../x.md",
        "project/diary/..\\x.md",
        "project/.state/unfinished.json",
        "global/.gitignore",
    ],
)
def test_an_export_with_a_name_outside_the_layers_is_refused(world, elsewhere, cli, tmp_path, name):
    world.memory.add("Fine")
    cli("export", tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr(name, "- x\n")
    assert "no memory file" in cli.error("import", tmp_path / "a.zip", on=elsewhere)
    assert contents(elsewhere.project) == {}


def test_an_export_does_not_choose_the_folders_that_it_is_restored_to(world, elsewhere, cli, tmp_path):
    world.configure(root=str(tmp_path / "far"), notesDir="../away")
    world.memory.add("Mine"), world.memory.add("Everywhere", scope="global")
    cli("export", tmp_path / "a.zip")
    assert cli("import", tmp_path / "a.zip", on=elsewhere).count("names a folder") == 2
    assert "Mine" in elsewhere.read("facts.md")
    assert "Everywhere" in (elsewhere.home / "memory/long-term/facts.md").read_text()


def test_a_cut_off_export_is_refused(world, cli, tmp_path):
    cli("export", path := tmp_path / "a.zip")
    path.write_bytes(path.read_bytes()[:-30])
    assert "damaged" in cli.error("import", path)


@pytest.mark.parametrize("options", [[], ["--all"]])
@pytest.mark.parametrize("part", ["comment's length", "name's start", "name's end", "method", "content"])
def test_one_damaged_byte_refuses_an_export_before_anything_is_stored(world, elsewhere, cli, tmp_path, options, part):
    world.memory.add("Mine"), world.memory.add("Everywhere", scope="global")
    cli("export", path := tmp_path / "a.zip", *options)
    data, name = bytearray(path.read_bytes()), b"project-1/facts.md" if options else b"project/facts.md"
    listed = data.rindex(name)  # in the directory at the file's end
    position, value = {
        "comment's length": (listed - 13, 255),
        "name's start": (listed, 0),
        "name's end": (listed + len(name) - 1, ord("/")),
        "method": (listed - 36, zipfile.ZIP_BZIP2),
        "content": (data.index(name) + len(name) + 3, 0),
    }[part]
    data[position] = value
    path.write_bytes(data)
    assert "is damaged" in cli.error("import", path, on=elsewhere)
    assert contents(elsewhere.project) == contents(elsewhere.home / "memory") == {}


def test_export_overwrites_no_other_file_and_stays_out_of_memory(world, cli):
    (world.project / "thesis.md").write_text("Years of work")
    assert "not an export" in cli.error("export", "thesis.md")
    assert "inside" in cli.error("export", "memory/a.zip")
    assert contents(world.project) == {"thesis.md": b"Years of work"}
