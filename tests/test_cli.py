import json
import os
import subprocess
import sys

import pytest

from dsh_memory.store import settings_file
from tests.transfer.terminal import Terminal

NOTE, QUOTED = "<id of a typed note>", "<id of a quoted note>"
# Every command, with words that make it succeed.
COMMANDS = {
    **{name: [] for name in ("list", "diary", "letter", "session", "topics", "tasks", "status", "history", "undo")},
    **{name: [] for name in ("distill", "daily", "dream", "weekly", "review", "accept", "recheck", "demo", "config")},
    **{name: [] for name in ("reindex", "prune", "install", "uninstall", "import", "restore")},
    "relocate": ["home"],
    "search": ["kiln"],
    "file": ["src/app.py"],
    "recent": ["last", "week"],
    "recall": ["Is the kiln electric?"],
    "add": ["prefs", "Use uv"],
    "edit": [NOTE, "The kiln burns gas"],
    "remove": [NOTE],
    "why": [NOTE],
    "forget": ["kiln", "--yes"],
    "off": ["s1"],
    "on": ["s1"],
    "publish": [QUOTED],
    "approve": [QUOTED],
    "reject": [QUOTED],
    "export": ["all.zip"],
}
TESTED_APART = {"mcp", "backfill", "done", "doctor"}


@pytest.fixture
def cli(world, monkeypatch, capsys):
    return Terminal(world, monkeypatch, capsys)


def test_the_help_lists_exactly_the_commands_that_are_tested(cli):
    listed = [line.split()[0] for line in cli().partition("Commands:\n")[2].splitlines() if not line.startswith("   ")]
    assert set(listed) == COMMANDS.keys() | TESTED_APART


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_answers_in_json(world, cli, name):
    ids = {NOTE: world.memory.add("The kiln is electric").id}
    ids[QUOTED] = world.learn("The ferry is blue").id if QUOTED in COMMANDS[name] else ""
    answer = cli.json(name, *(ids.get(word, word) for word in COMMANDS[name]))
    assert isinstance(answer, list | dict) or name in ("diary", "letter", "session")


def test_a_note_goes_in_and_comes_out_with_text_that_looks_like_an_option(cli):
    note = cli.json("add", "prefs", "Run", "pip", "with", "--no-cache", "--global")
    assert (note["text"], note["kind"], note["scope"]) == ("Run pip with --no-cache", "prefs", "global")
    assert json.loads(cli("--json", "list")) == [note]
    assert note["id"] in cli("search", "pip")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["frobnicate"], "frobnicate"),
        (["add"], "Usage"),
        (["add", "x" * 2001], "2000"),
        (["list", "recipes"], "recipes"),
        (["remove", "0000000000"], "0000000000"),
        (["diary", "../../etc"], "not a day"),
        (["undo"], "undo"),
        (["off"], "conversation"),
        (["config", "set", "recallLimit", "many"], "0..20"),
        (["config", "set", "recalLimit", "2"], "recallLimit"),
        (["import", "nothing.md"], "nothing.md"),
        (["export"], "PATH"),
        (["list", "--profile", "nope"], "nope"),
        (["install", "--profile", "nope"], "nope"),
        (["backfill", "--json"], "DSH"),
    ],
)
def test_an_error_is_one_line_that_names_its_cause(cli, words, cause):
    assert cause in cli.error(*words)


def test_a_wrong_setting_stops_commands_but_can_be_mended_with_config(world, cli):
    settings_file.path_of(world.home).write_text('{"recallLimit": 99}')
    assert "recallLimit" in cli.error("list")
    cli("config", "unset", "recallLimit")
    assert cli.json("config", "recallLimit") == {"recallLimit": 3}


def test_profiles_that_disagree_need_a_choice_which_selects_their_folders(world, cli):
    for name in ("web", "sdk"):
        (world.home / "profiles" / name).mkdir(parents=True)
        settings_file.record_profile(world.home, name, {"notesDir": f"{name}-notes"})
    assert "--profile" in cli.error("list")
    cli("add", "A fact", "--profile", "web")
    assert "A fact" in (world.project / "web-notes/facts.md").read_text()
    assert cli.json("--profile", "sdk", "list") == []


def test_a_profile_named_before_the_command_limits_install_and_uninstall(world, cli):
    cli("--profile", "web", "install"), cli("--profile", "sdk", "install")
    cli("--profile", "web", "uninstall")
    assert [path.parent.parent.name for path in world.home.glob("profiles/*/node_modules/dsh-memory")] == ["sdk"]


def test_the_language_setting_reaches_results_and_errors(world, cli):
    world.configure(language="zh")
    assert "事实" in cli("add", "灯塔")
    assert "找不到" in cli.error("import", "nothing.md")


@pytest.mark.parametrize("encoding", ["gbk", "cp1252"])
def test_any_text_survives_a_terminal_that_is_not_utf8(world, encoding):
    note = "发布 ✅ Đà"
    (world.project / "mine.md").write_bytes(f"- {note}\n".encode())
    code = "import sys; from dsh_memory.cli import main; sys.exit(main(['import', 'mine.md']) or main(['list']))"
    environment = {"PYTHONIOENCODING": encoding, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=world.project, env=os.environ | environment, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.decode().rstrip().endswith(note)
