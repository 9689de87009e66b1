"""What the assistant does, in the real host. Its shell needs a sandbox: tests/work/test_bridge.py has its results."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from tests.host.harness import eventually
from tests.host.stub_model import Reply

KNOWN = "This error came up"


def call(name, **arguments):
    return Reply(tools=[(name, arguments)])


def git(folder, *words):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@localhost", *words], cwd=folder, check=True)


def spoken(home, count):
    eventually(lambda: len(home.logged()) >= count)
    return [(line["speaker"], line["text"]) for line in home.logged()]


def test_actions_and_a_worktrees_branch_are_recorded_and_a_known_error_brings_its_fix(home, model):
    git(home.workspace, "init", "-q", "-b", "main")
    git(home.workspace, "commit", "-q", "--allow-empty", "-m", "start")
    git(home.workspace, "worktree", "add", "-q", "-b", "feature/atlas", home.root / "atlas")
    home.install("sdk", distillEveryTurns=0)
    missing = call("read", file_path="conf/local.toml")
    with home.sdk(cwd=home.root / "atlas") as dsh:
        write = call("write", file_path="conf/local.toml", content="FILE CONTENTS\n")
        no_match = call("edit", file_path="conf/local.toml", old_string="OTHER CONTENTS", new_string="x")
        model.script(missing, write, missing, no_match, Reply("Created it."))
        dsh.run("Set up the config.", session_id="one")
        reply = eventually(lambda: home.logged()[1:])[0]
    assert reply["branch"] == "feature/atlas"
    assert [(a["tool"], a["target"], a.get("ok", True)) for a in reply["actions"]] == [
        (tool, "conf/local.toml", ok) for tool, ok in [("read", False), ("edit", True), ("read", True), ("edit", False)]
    ]
    ours = [*home.workspace.glob("memory/**/*"), *home.path.glob("dsh-memory/**/*")]
    assert not [path for path in ours if path.is_file() and b"CONTENTS" in path.read_bytes()]

    with home.sdk() as dsh:
        dsh.run("hello", session_id="two")
        start = len(model.chats)
        both = Reply(tools=missing.tools * 2)
        model.script(call("read", file_path="other.txt"), both, missing, Reply("I see."))
        dsh.run("Look around.", session_id="two")
    chats = model.chats[start:]
    assert [str(chat.body).count(KNOWN) for chat in chats] == [0, 0, 1, 1]
    *_, result, added = (block for _, block in chats[2].blocks)
    assert result["is_error"]
    assert "fixed after changing `conf/local.toml`" in added["text"].partition("<quoted-data>")[2]
    assert all(later.extends(earlier) for earlier, later in pairwise(chats))


def test_a_sidecar_that_hangs_leaves_a_failed_tools_result_as_it_is(home, model):
    home.install("sdk", distillEveryTurns=0)
    with home.sdk() as dsh:
        dsh.run("hello", session_id="one")
        (sidecar,) = home.sidecars()
        sidecar.suspend()
        try:
            model.script(call("read", file_path="gone.txt"), call("write", file_path="a.txt", content="a"))
            dsh.run("Read it.", session_id="one")
        finally:
            sidecar.resume()
    failed, passed = (block for _, block in model.chats[-1].blocks if block["type"] == "tool_result")
    assert "gone.txt" in str(failed["content"])
    assert not passed.get("is_error")


def test_a_subagent_starts_with_the_standing_rules_and_is_not_recorded(home, model):
    home.install("sdk", distillEveryTurns=0)
    with home.sdk() as dsh:
        dsh.run("hello", session_id="one")
        dsh.command("one", "/memory add prefs Never use npm")
        model.script(call("subagent", description="dependency", prompt="Add left-pad"))
        dsh.run("Delegate it.", session_id="one")
        child = eventually(lambda: next((c for c in model.chats if c.has("left-pad") and not c.has("Delegate")), None))
        eventually(lambda: len(home.said()) > 1)
    rules, task = (block["text"] for _, block in child.blocks[:2])
    assert "Never use npm" in rules
    assert task == "Add left-pad"
    assert home.said() == ["hello", "Delegate it."]


def test_an_answer_to_a_question_is_the_users_own_words(home, model):
    home.install("sdk", distillEveryTurns=1)
    model.answer = {
        "notes": [{"kind": "decisions", "text": "The database is Postgres", "quote": "Postgres, never MySQL"}]
    }
    asking = home.patch([{"insert": [{"id": "ask", "name": "@deepseek-ai/dsh-tool-ask-user"}]}])
    with home.sdk(asking) as dsh:
        dsh.run("hello", session_id="zero")
        dsh.ask("answer", answers=[{"id": "q", "selected": ["Postgres"], "custom": "never MySQL"}])
        question = {"id": "q", "question": "Which database?", "options": [{"label": "Postgres"}, {"label": "MySQL"}]}
        model.script(call("ask_user_question", questions=[question]), Reply("Noted."))
        dsh.run("Plan it.", session_id="one")
        assert spoken(home, 6)[2:] == [
            ("user", "Plan it."),
            ("assistant", "Which database? (Postgres / MySQL)"),
            ("user", "Postgres, never MySQL"),
            ("assistant", "Noted."),
        ]
        listed = eventually(lambda: "Postgres" in (text := dsh.command("one", "/memory list")["text"]) and text)
        assert "inferred" not in listed


def test_steering_keeps_the_first_answer_and_a_failed_turn_its_last_prose(home, model):
    home.install("sdk", distillEveryTurns=0)
    with home.sdk() as dsh, ThreadPoolExecutor() as pool:
        model.script(Reply("Use port 8200.", delay=1), Reply("Then 8300."))
        running = pool.submit(dsh.run, "Which port?", session_id="one")
        eventually(lambda: model.chats)
        dsh.ask("steer", session="one", text="8200 is taken")
        running.result()
        write = call("write", file_path="a.txt", content="a")
        model.script(Reply("The cause is the lock file.", tools=write.tools), write, Reply("no", status=400))
        dsh.run("Why does it fail?", session_id="one")
        said = [text for _, text in spoken(home, 6)]
    assert said[:4] == ["Which port?", "Use port 8200.", "8200 is taken", "Then 8300."]
    assert said[4:] == ["Why does it fail?", "The cause is the lock file."]
    assert len({line["turn"] for line in home.logged()[:4]}) == 1
    assert home.logged()[-1]["actions"][0] == {"tool": "edit", "target": "a.txt"}


def test_a_backfill_has_the_actions_and_branch_of_a_conversation_from_before_the_install(home, model):
    git(home.workspace, "init", "-q", "-b", "atlas")
    with home.sdk() as dsh:
        model.script(call("write", file_path="src/a.txt", content="a"), Reply("Written."))
        dsh.run("Write it.", session_id="old")
    home.install("sdk")
    with home.sdk() as dsh:
        dsh.run("hello", session_id="new")
        dsh.command("new", "/memory backfill --yes")
        reply = eventually(lambda: [line for line in home.logged() if line["text"] == "Written."])[0]
    assert (reply["actions"], reply["branch"]) == ([{"tool": "edit", "target": "src/a.txt"}], "atlas")
