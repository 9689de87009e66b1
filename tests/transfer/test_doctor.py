import json
import sys

import pytest

from dsh_memory.core.model import ModelError
from dsh_memory.host import doctor, profiles
from dsh_memory.host.prompt_prefix import version
from dsh_memory.store import settings_file
from tests.transfer.terminal import put


@pytest.fixture
def web(world, cli):
    cli("install", "--profile", "web")
    return world.home / "profiles/web"


@pytest.fixture
def host_version(monkeypatch):
    """Stands in for the two commands that doctor runs, which take a second."""
    said = {"--version": "0.2.1-rc.2", "-c": version()}
    monkeypatch.setattr(doctor, "_output", lambda command, home: said[command[1]])
    return said


def problems(world, cli):
    before = world.files()
    code, out, _ = cli.run("doctor", "--json")
    assert world.files() == before
    found = [finding["text"] for finding in json.loads(out) if finding["level"] == "problem"]
    assert code == bool(found)
    return found


def test_a_sound_install_passes_every_check(world, cli, web):
    cli("add", "A fact"), cli("search", "fact")
    findings = cli.json("doctor")
    assert {finding["level"] for finding in findings} == {"ok"}
    assert {f["check"] for f in findings} == {
        "install",
        "python",
        "host",
        "settings",
        "folders",
        "files",
        "index",
        "turns",
    }


def test_a_home_that_does_not_exist_is_not_created(world, cli, host_version):
    world.home = world.folder / "nowhere"
    assert "dsh-memory install" in problems(world, cli)[0]
    assert not world.home.exists()


def test_an_interpreter_that_is_gone_and_outdated_files_are_named(world, cli, web):
    copy = web / "node_modules/dsh-memory"
    put(copy, {profiles.RECORD: json.dumps({"python": f"{sys.executable}-gone"}), "cordis.patch.yml": "[]"})
    files, python = problems(world, cli)
    assert "dsh-memory install" in files
    assert "-gone" in python


@pytest.mark.parametrize(
    ("found", "fits"), [("0.1.5-rc.1", False), ("0.2.1-rc.10", True), ("0.2.9", True), ("0.3.0-rc.1", False)]
)
def test_the_hosts_version_is_held_to_the_bundles_range(world, cli, web, host_version, found, fits):
    host_version["--version"] = found
    assert (problems(world, cli) == []) == fits


@pytest.mark.parametrize(
    ("text", "count"), [('{"recallLimit": 99, "timeZone": "Mars/Base"}', 2), ("{broken", 1), ('{"recallLimit": 2}', 0)]
)
def test_every_wrong_setting_is_named(world, cli, web, host_version, text, count):
    settings_file.path_of(world.home).write_text(text)
    assert ["settings.json" in problem for problem in problems(world, cli)] == [True] * count


def test_a_profiles_patch_is_checked_and_other_memory_plugins_are_found(world, cli, web, host_version):
    manifest = json.loads((web / "package.json").read_bytes())
    manifest["dsh"]["profile"]["bundles"] += ["dsh-memory-layered", "dsh-memory-dreaming"]
    patch = "- {id: memory-dreaming, disabled: true}\n- {id: memory, config: {recallLimit: many, root: !!js env.X }}\n"
    put(web, {"package.json": json.dumps(manifest), "cordis.patch.yml": patch})
    other, setting = problems(world, cli)
    assert "{id: memory-layered, disabled: true}" in other
    assert "recallLimit" in setting
    put(web, {"cordis.patch.yml": "- {id: memory"})
    assert "YAML" in problems(world, cli)[0]


def test_undecodable_files_conflicts_and_a_damaged_index_are_named(world, cli, web, host_version):
    cli("add", "A fact"), cli("search", "fact")
    (world.context.project.cache / "index.db").write_bytes(b"junk" * 2000)
    world.write("prefs.md", "- 灯塔\n".encode("gbk")), world.write("diary/2026-01-01.md", "a\n<<<<<<< HEAD\n")
    encoding, conflict, index = problems(world, cli)
    assert "prefs.md is not UTF-8" in encoding
    assert "2026-01-01.md, line 2" in conflict
    assert "reindex" in index
    cli("reindex")
    assert len(problems(world, cli)) == 2


def test_a_folder_that_cannot_be_written_is_named(world, cli, web, host_version):
    (world.home / "memory").write_text("A file in its place")
    assert "permissions" in problems(world, cli)[0]


def test_stuck_turns_come_with_their_cause(world, cli, web, host_version):
    world.say("Hello")
    world.model.script(ModelError("AUTH"))
    world.memory.distill()
    [stuck] = problems(world, cli)
    assert "API key" in stuck
    assert "/memory distill" in stuck


def test_a_chosen_profile_gets_a_remedy_that_works(world, cli, web, host_version):
    assert "Choose one of" in cli.error("doctor", "--profile", "wbe")
    code, out, _ = cli.run("doctor", "--profile", "sdk")
    assert (code, "install --profile sdk" in out, "set DSH_HOME" in out) == (1, True, False)


@pytest.mark.parametrize("name", [".gitignore", ".state/ledger.jsonl", ".state/lock"])
def test_a_link_that_stops_every_write_is_named(world, cli, web, host_version, name):
    cli("add", "A fact")
    (world.root / name).rename(world.folder / "elsewhere")
    (world.root / name).symlink_to(world.folder / "elsewhere")
    assert "symbolic link" in cli.error("add", "Another fact")
    [problem] = problems(world, cli)
    assert f"{world.root / name} is a symbolic link" in problem
