"""Whatever goes wrong on our side, the chat goes on and the turn is recorded once."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.host.harness import eventually
from tests.host.stub_model import Reply

# Stalls the start, or the injection, for as long as a file of that name exists.
STALLING = """
import os, time
from pathlib import Path
from dsh_memory import Injection, hookimpl

def stall(name):
    while Path(os.environ["HOME"], name).exists():
        time.sleep(0.05)

stall("start")

@hookimpl
def context_inject():
    stall("context_inject")
    print("noise on stdout")
    return Injection("from a plugin", {"shape": "its own"})
"""


@pytest.mark.parametrize("fault", ["kill", "suspend"])
def test_a_dead_or_frozen_sidecar_comes_back_and_records_the_missed_turn(home, model, fault):
    home.install("sdk").cli("add", "prefs", "This repo uses uv")
    with home.sdk() as dsh:
        dsh.run("before", session_id="a")
        eventually(home.said)
        [first] = home.sidecars()
        getattr(first, fault)()
        assert dsh.run("during", session_id="a").finish_reason == "completed"
        eventually(lambda: "during" in home.said())
        dsh.run("after", session_id="b")
        assert first not in home.sidecars()
    assert home.said() == ["before", "during", "after"]
    assert model.chats[1].extends(model.chats[0])
    assert model.chats[2].has("This repo uses uv")
    assert not home.markers()


def test_a_late_injection_is_dropped_and_given_with_the_next_message(home, model):
    home.plugin(STALLING)
    home.install("sdk").cli("add", "prefs", "This repo uses uv")
    with home.sdk() as dsh:
        (home.root / "context_inject").touch()
        assert dsh.run("one", session_id="a").finish_reason == "completed"
        (home.root / "context_inject").unlink()
        dsh.run("two", session_id="a")
        dsh.run("three", session_id="a")
    assert not model.chats[0].has("This repo uses uv")
    assert "This repo uses uv" in model.chats[1].after("two")
    assert model.chats[2].after("three") == "from a plugin"


def test_a_sidecar_that_is_slow_to_start_does_not_change_the_prefix(home, model):
    home.plugin(STALLING)
    home.install("sdk")
    (home.root / "start").touch()
    with home.sdk() as dsh:
        dsh.run("one", session_id="a")
        (home.root / "start").unlink()
        eventually(home.said)
        dsh.run("two", session_id="a")
    assert "memory" in model.chats[0].tools
    assert model.chats[1].extends(model.chats[0])
    assert home.said() == ["one", "two"]


def test_a_killed_host_leaves_no_python_and_its_turns_are_picked_up_once(home, model):
    home.plugin(STALLING)
    home.install("sdk")
    with ThreadPoolExecutor() as pool, home.sdk() as dsh:
        (home.root / "start").touch()
        home.sidecars()[0].kill()
        dsh.run("finished but unrecorded", session_id="a")
        model.script(Reply("never", delay=600))
        pool.submit(dsh.run, "cut off", session_id="a")
        eventually(lambda: len(model.chats) == 2)
        eventually(home.sidecars)
        dsh.process.kill()
        eventually(lambda: not home.sidecars())
    (home.root / "start").unlink()
    assert home.said() == []
    [marker] = home.markers()
    assert "unrecorded" not in marker.read_text()
    kept = marker.read_bytes()
    for session in ("b", "c"):
        marker.write_bytes(kept)  # as if the host were killed again before removing it
        with home.sdk() as dsh:
            dsh.run(session, session_id=session)
            eventually(lambda: not home.markers())
    assert sorted(home.said()) == ["b", "c", "cut off", "finished but unrecorded"]


def test_twenty_reloads_leave_one_sidecar_and_turns_held_while_off_are_never_captured(home, model):
    home.install("sdk")
    with home.sdk() as dsh:
        dsh.run("before", session_id="a")
        for _ in range(19):
            dsh.ask("switch", on=False)
            dsh.ask("switch", on=True)
        model.script(Reply("slow", delay=2))
        with ThreadPoolExecutor() as pool:
            pool.submit(dsh.run, "open while switched off", session_id="a")
            eventually(lambda: len(model.chats) == 2)
            dsh.ask("switch", on=False)
        eventually(lambda: not home.sidecars())
        dsh.run("off the record", session_id="a")
        dsh.ask("switch", on=True)
        eventually(lambda: not home.markers())
        dsh.run("after", session_id="a")
        assert len(home.sidecars()) == 1
    eventually(lambda: not home.sidecars())
    assert home.said() == ["before", "open while switched off", "after"]


def test_with_no_python_the_chat_works_and_the_host_says_what_to_run(home):
    home.install("headless")
    record = home.path / "profiles/headless/node_modules/dsh-memory/dsh_memory/bundle/installed.json"
    bare = home.root / "bare"
    home.run([sys.executable, "-m", "venv", "--without-pip", bare])
    record.write_text(json.dumps({"python": str(bare / "bin/python")}))
    # A link to the host would lead the bridge to the environment that it is installed in.
    host = shutil.copytree(home.dsh.parent, home.root / "host", copy_function=link_or_copy) / home.dsh.name
    home.env["PATH"], usual = str(bare / "bin"), home.dsh
    home.dsh = host
    done = home.headless("first")
    assert "stub reply" in done.stdout
    assert done.stderr.count("dsh-memory install") == 1

    home.dsh = usual
    home.install("headless").model.script(Reply("done", delay=1))
    home.headless("second")
    assert sorted(home.said()) == ["first", "second"]


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def test_wrong_settings_are_named_and_turns_wait_until_they_are_mended(home, model):
    home.install("sdk")
    settings = home.path / "dsh-memory/settings.json"
    settings.write_text('{"recallLimit": "three"}')
    with home.sdk() as dsh:
        assert dsh.run("one", session_id="a").finish_reason == "completed"
        refusal = dsh.command("a", "/memory list")
        assert refusal["kind"] == "error" and "recallLimit" in refusal["text"]
        settings.write_text('{"recallLimit": 3}')
        dsh.run("two", session_id="b")
        eventually(lambda: len(home.said()) == 2)
        assert "recallLimit" in dsh.stderr
    assert "memory" in model.chats[0].tools


def test_any_text_survives_a_sidecar_under_a_legacy_locale(home, model):
    home.env.update(LC_ALL="C", LANG="zh_CN.GBK", PYTHONUTF8="0", PYTHONIOENCODING="cp1252")
    home.install("sdk")
    with home.sdk() as dsh:
        dsh.run("发布 ✅ Đà\u2028next", session_id="a")
        dsh.command("a", "/memory add prefs 发布 ✅ Đà")
        dsh.run("half a pair \ud83d", session_id="b")
        dsh.run("head " + "\x01" * 2_900_000 + " tail", session_id="c")  # over 16 MiB as JSON
    assert model.chats[1].has("发布 ✅ Đà")
    exact, mended, clipped = home.said()
    assert exact == "发布 ✅ Đà\u2028next"
    assert mended == "half a pair \ufffd"
    assert clipped.startswith("head") and clipped.endswith("tail")


def test_the_sidecar_gets_no_secret_but_the_one_named_and_nothing_from_the_project(home):
    home.env.update(AWS_SECRET_ACCESS_KEY="x", LOCAL_KEY="wanted", HF_HOME=str(home.root / "hf"))
    (home.workspace / ".env").write_text("HF_HUB_CACHE=cloned\n")
    (home.workspace / "msgspec.py").write_text("raise SystemExit")
    with home.install("sdk").sdk() as dsh:
        dsh.run("one", session_id="a")
        [first] = home.sidecars()
        assert "LOCAL_KEY" not in first.environ()
        home.cli("config", "set", "modelApiKeyEnv", "LOCAL_KEY")
        [second] = eventually(lambda: [sidecar for sidecar in home.sidecars() if sidecar != first])
        seen = second.environ()
    assert (seen["LOCAL_KEY"], seen["HF_HOME"]) == ("wanted", home.env["HF_HOME"])
    assert not {"AWS_SECRET_ACCESS_KEY", "DEEPSEEK_API_KEY", "HF_HUB_CACHE"} & seen.keys()
    assert home.said() == ["one"]


def test_a_cancelled_or_failed_turn_keeps_the_users_words(home, model):
    home.install("sdk")
    with home.sdk() as dsh, ThreadPoolExecutor() as pool:
        model.script(Reply("never", delay=600), Reply("bad key", status=401))
        running = pool.submit(dsh.run, "cancelled", session_id="a")
        eventually(lambda: model.chats)
        dsh.ask("cancel", session="a")
        assert running.result().finish_reason == "aborted"
        assert dsh.run("failed", session_id="a").finish_reason == "error"
    route = {"provider": "deepseek-official", "model": "deepseek-flash"}
    assert [(line["text"], line["route"]) for line in home.logged()] == [("cancelled", route), ("failed", route)]
