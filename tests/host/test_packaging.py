"""The ways in which the plugin reaches a user: a wheel, a git URL, an upgrade, and somebody else's plugin."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from dsh_memory.host import profiles
from tests.host.harness import eventually
from tests.host.stub_model import Reply

REPOSITORY = Path(__file__).resolve().parents[2]
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]


def build(source, folder):
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build(REPOSITORY, tmp_path_factory.mktemp("wheel"))


def environment_with(home, *wheels):
    """The Python of an environment outside the checkout. It borrows only our dependencies, so it needs no network."""
    folder = home.root / "venv"
    if not folder.exists():
        home.run([sys.executable, "-m", "venv", "--without-pip", folder])
        (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "bin/python"
    home.run([sys.executable, "-m", "uv", "pip", "install", "--offline", "--no-deps", "--python", python, *wheels])
    assert home.run([python, "-c", "import dsh_memory; print(dsh_memory.__file__)"]).stdout.startswith(str(folder))
    return python


def bundled_version(home):
    return json.loads((home.path / "profiles/sdk/node_modules/dsh-memory/package.json").read_bytes())["version"]


def commit_all(home, folder, subject):
    for words in (["init"], ["add", "."], ["commit", "--allow-empty", "--message", subject]):
        home.run([*GIT, *words], cwd=folder)


def learn_and_recall(home, model):
    model.answer = {"notes": [{"text": "Staging listens on 8200", "kind": "facts", "quote": "staging listens on 8200"}]}
    with home.sdk() as dsh:
        dsh.run("Our staging listens on 8200", session_id="a")
        assert dsh.command("a", "/memory distill")["kind"] == "success"
        dsh.run("hello", session_id="b")
        [sidecar] = home.sidecars()
        assert sidecar.cmdline()[0] == str(home.root / "venv/bin/python")
    assert "Staging listens on 8200" in model.chats[-1].after("hello")


def test_a_wheel_works_outside_the_checkout_and_upgrades_an_older_install(home, model, wheel):
    older = home.project("older")
    for name in ("pyproject.toml", "package.json", "cordis.patch.yml", "README.md"):
        text = (REPOSITORY / name).read_text(encoding="utf-8")
        (older / name).write_text(text.replace(f'"{wheel.name.split("-")[1]}"', '"0.0.1"'), encoding="utf-8")
    for name in ("dsh_memory", "locale"):
        shutil.copytree(REPOSITORY / name, older / name, ignore=shutil.ignore_patterns("__pycache__"))
    python = environment_with(home, build(older, home.root / "dist"))
    home.cli("install", "--profile", "sdk", python=python)
    learn_and_recall(home, model)

    environment_with(home, wheel)
    assert bundled_version(home) == "0.0.1"
    with home.sdk() as dsh:
        eventually(lambda: "dsh-memory install" in dsh.stderr)
    home.cli("install", python=python)
    assert bundled_version(home) == wheel.name.split("-")[1]
    before = model.chats[-1]
    with home.sdk() as dsh:
        dsh.resume_session("b").run("still there?")
        assert "dsh-memory" not in dsh.stderr
    assert model.chats[-1].extends(before)
    assert home.said()[-1] == "still there?"


@pytest.mark.skipif(not shutil.which("npm") and "CI" not in os.environ, reason="needs npm, to fetch pnpm")
def test_a_git_url_installs_through_the_host_and_finds_the_installed_python(home, model, wheel):
    tools = home.project("tools")
    subprocess.run(["npm", "install", "--prefix", tools, "--no-package-lock", "--silent", "pnpm@10"], check=True)
    origin = home.project("origin")
    for name, data in profiles.bundle_files().items():
        (origin / name).parent.mkdir(parents=True, exist_ok=True)
        (origin / name).write_bytes(data)
    commit_all(home, origin, "Release")
    # As pipx and uv install a command: a link on the PATH, to an environment that is not.
    binaries = tools / "node_modules/.bin"
    (binaries / "dsh-memory").symlink_to(environment_with(home, wheel).with_name("dsh-memory"))
    home.env["PATH"] = os.pathsep.join([str(binaries), home.env["PATH"]])
    home.run([home.dsh, "plugin", "--profile", "sdk", "add", f"git+{origin.as_uri()}"])
    found = profiles.inspect(home.path, "sdk")
    assert (found.ours, found.current, found.python) == (True, True, "")
    learn_and_recall(home, model)

    home.cli("install")
    home.run([home.dsh, "plugin", "--profile", "sdk", "install", "--no-frozen-lockfile"])
    assert profiles.inspect(home.path, "sdk").python == sys.executable
    home.run([home.dsh, "plugin", "--profile", "sdk", "remove", "dsh-memory"])
    found = profiles.inspect(home.path, "sdk")
    assert not (found.ours or found.foreign or found.enabled)


def test_the_example_plugin_adds_a_tool_and_a_job(home, model, wheel):
    python = environment_with(home, wheel, build(REPOSITORY / "examples/commit-memory", home.root / "dist"))
    home.cli("install", "--profile", "sdk", python=python)
    commit_all(home, home.workspace, "Retry the ferry timetable download")
    with home.sdk() as dsh:
        dsh.run("hello", session_id="a")
        eventually(lambda: any(line["session"] == "commits" for line in home.logged()))
        model.script(Reply(tools=[("commit_search", {"query": "timetable"})]))
        dsh.run("look it up", session_id="a")
    [result] = [block for _, block in model.chats[-1].blocks if block["type"] == "tool_result"]
    assert "Retry the ferry timetable download" in json.dumps(result)
