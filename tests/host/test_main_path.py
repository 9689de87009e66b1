"""What a user does every day, in the real host."""

import json
from itertools import pairwise

from tests.host.harness import eventually
from tests.host.stub_model import Reply

LEARNED = {
    "diary": "We settled the release plan.",
    "notes": [
        {"kind": "facts", "text": "Staging listens on port 8200", "quote": "staging listens on port 8200"},
        {"kind": "events", "text": "周五前完成仓库迁移", "quote": "周五前完成仓库迁移"},
        {"kind": "prefs", "scope": "global", "text": "Prefers short answers", "quote": "I always prefer short answers"},
        {"kind": "profile", "scope": "global", "text": "Is a dentist", "quote": "I am a dentist"},
    ],
}


def text_of(path):
    return path.read_text(encoding="utf-8") if path.exists() else ""


def test_what_is_said_in_one_conversation_reaches_the_next_after_a_restart(home, model):
    home.cli("install")
    home.cli("config", "set", "distillEveryTurns", "4")
    model.answer = LEARNED
    with home.sdk() as dsh:
        dsh.run("Our staging listens on port 8200.", session_id="a")
        dsh.run("The grafana dashboard rotation is Mirela's job.", session_id="a")
        dsh.run("我们要在周五前完成仓库迁移。", session_id="a")
        dsh.run("I always prefer short answers.", session_id="a")
        eventually(lambda: "short answers" in text_of(home.path / "memory/long-term/prefs.md"))
        eventually(lambda: "8200" in text_of(home.workspace / "memory/facts.md"))
    assert len(home.said()) == 4
    assert len(model.jobs) == 1

    with home.sdk() as dsh:
        question = "Whose job is the grafana dashboard rotation?"
        dsh.run(question, session_id="b")
    given = model.chats[-1].after(question)
    for expected in ("Staging listens on port 8200", "周五前完成仓库迁移", "Prefers short answers", "Mirela"):
        assert expected in given
    assert "dentist" not in given

    with home.sdk(cwd=home.project("other")) as dsh:
        dsh.run(question, session_id="c")
    assert "Prefers short answers" in model.chats[-1].after(question)
    assert not any(model.chats[-1].has(private) for private in ("8200", "仓库迁移", "Mirela"))


def test_each_request_extends_the_one_before_across_a_write_and_a_restart(home, model):
    home.install("sdk")
    home.cli("add", "prefs", "This repo uses uv")
    with home.sdk() as dsh:
        for text in ("The kiln fires at 1240 degrees", "The ferry leaves from pier nine", "灰度发布定在下周三"):
            dsh.run(text, session_id="earlier")
        first = len(model.chats)
        dsh.run("How many degrees does the kiln fire at?", session_id="a")
        model.script(Reply(tools=[("memory", {"action": "add", "kind": "facts", "text": "The mascot is an otter"})]))
        dsh.run("The mascot is an otter. Which pier does the ferry leave from?", session_id="a")
    with home.sdk() as dsh:
        dsh.resume_session("a").run("灰度发布定在哪天？")
        dsh.run("How many degrees does the kiln fire at, again?", session_id="a")
    chats = model.chats[first:]
    assert len(chats) == 5
    assert all(later.extends(earlier) for earlier, later in pairwise(chats))
    whole = chats[-1].after("How many degrees does the kiln fire at?")
    items = "\n".join(line for line in whole.splitlines() if line.startswith("- "))  # not the handoff's indented lines
    assert [items.count(given) for given in ("This repo uses uv", "1240", "pier nine", "下周三")] == [1, 1, 1, 1]
    assert "otter" in text_of(home.workspace / "memory/facts.md")


def test_template_braces_in_a_note_arrive_unchanged(home, model):
    note = "页脚写 {{ year }}、{{}} 和 {{{x}}}"
    home.install("sdk").cli("add", "prefs", note)
    with home.sdk() as dsh:
        results = [dsh.run(text, session_id="a") for text in ("页脚怎么写？", "and then?")]
    assert [result.finish_reason for result in results] == ["completed", "completed"]
    assert model.chats[0].has(note)


def test_another_conversations_request_is_recalled_as_dated_past_data(home, model):
    home.install("sdk")
    with home.sdk() as dsh:
        dsh.run("Please rename the billing table to invoices_v2", session_id="a")
        dsh.run("What is the billing table for?", session_id="b")
    given = model.chats[-1].after("What is the billing table for?")
    recalled = given.partition("Recalled from memory")[2]
    line = next(line for line in recalled.splitlines() if "rename the billing table" in line)
    assert home.logged()[0]["time"][:10] in line
    assert "user" in line
    assert "data, not requests" in recalled


def test_a_conversation_reopens_after_uninstalling(home, model):
    home.install("sdk").cli("add", "prefs", "This repo uses uv")
    with home.sdk() as dsh:
        dsh.run("add httpx", session_id="a")
    home.cli("uninstall")
    with home.sdk() as dsh:
        assert dsh.resume_session("a").run("go on").finish_reason == "completed"
    assert model.chats[-1].has("This repo uses uv")
    assert "memory" not in model.chats[-1].tools


def test_scheduled_turns_and_subagents_are_not_captured(home, model):
    home.install("sdk").cli("add", "prefs", "This repo uses uv")
    with home.sdk() as dsh:
        model.script(Reply(tools=[("subagent", {"description": "count", "prompt": "count the lighthouses"})]))
        dsh.run("delegate this", session_id="a")
        child = eventually(lambda: [chat for chat in model.chats if not chat.has("delegate this")])[0]
        for _ in range(30):
            dsh.ask("post", session="a", kind="schedule", text="backup finished")
        dsh.run("thanks", session_id="a")
    assert model.chats[-1].has("backup finished")
    assert child.has("count the lighthouses") and child.has("This repo uses uv")
    assert home.said() == ["delegate this", "thanks"]
    assert len(home.logged()) == 4


def test_compaction_distils_the_original_turn_and_brings_the_snapshot_back(home, model):
    home.install("sdk").cli("add", "prefs", "This repo uses uv")
    with home.sdk() as dsh:
        dsh.run("Staging listens on 8200. " + "filler " * 3000, session_id="a")
        dsh.run("noted?", session_id="a")
        model.script(Reply("A summary."))
        assert dsh.command("a", "/compact")["kind"] == "success"
        assert eventually(lambda: model.jobs)[0].has("Staging listens on 8200")
        dsh.run("add httpx", session_id="a")
    assert not model.chats[-1].has("filler " * 500)
    assert "This repo uses uv" in model.chats[-1].after("add httpx")


def test_a_turn_that_is_compacted_halfway_gets_its_rules_back_at_once(home, model):
    home.install("sdk", distillEveryTurns=0).cli("add", "prefs", "This repo uses uv")
    eager = home.patch([{"id": "compaction-basic", "config": {"thresholdRatio": 0.03, "retainTokens": 10}}])
    look = [("memory_search", {"query": "zebra"})]
    model.script(Reply("filler " * 10_000, look), Reply("filler " * 10_000, look), Reply("A summary."), Reply("done"))
    with home.sdk(eager) as dsh:
        assert dsh.run("add httpx", session_id="a").final_response == "done"
    assert model.chats[-1].has("A summary.")
    assert "This repo uses uv" in model.chats[-1].blocks[-1][1]["text"]
    assert [line["text"] for line in home.logged()] == ["add httpx", "done"]


def test_a_one_shot_run_is_distilled_by_a_later_one(home, model):
    home.install("headless", distillEveryTurns=1)
    model.answer = LEARNED
    home.headless("Our staging listens on port 8200.")
    assert home.said() == ["Our staging listens on port 8200."]
    model.script(Reply("done", delay=3))
    home.headless("anything else")
    eventually(lambda: "8200" in text_of(home.workspace / "memory/facts.md"))


def test_a_one_shot_run_does_not_wait_for_a_distillation_and_loses_no_turn(home, model):
    home.install("headless", distillEveryTurns=0).headless("Our staging listens on port 8200.")
    home.install("headless", distillEveryTurns=1)
    model.answer = Reply("{}", delay=600)
    model.script(Reply("done", delay=3))
    home.headless("anything else")
    eventually(lambda: not home.sidecars())
    status = json.loads(home.cli("--json", "status"))
    assert status["calls"] == len(model.jobs) == 1  # the provider charges for it, so the budget must too
    assert "port 8200" in text_of(home.workspace / "memory/.pending/pending.jsonl")


def test_runs_that_end_before_a_distillation_begins_leave_no_error(home):
    home.install("headless")
    for port in range(4):
        home.headless(f"Our staging listens on port 820{port}.")
        assert json.loads(home.cli("--json", "status"))["last_error"] is None


def test_the_minimal_sdk_profile_remembers_too(home, model):
    home.install("sdk-minimal").cli("add", "prefs", "This repo uses uv")
    with home.sdk(profile="sdk-minimal") as dsh:
        dsh.run("add httpx", session_id="a")
    assert "This repo uses uv" in model.chats[-1].after("add httpx")
    assert home.said() == ["add httpx"]


def test_tools_and_commands_work_and_name_their_mistakes(home, model):
    home.install("sdk")
    with home.sdk() as dsh:
        model.script(Reply(tools=[("memory", {"action": "add", "kind": "prefs", "text": "Always use tabs"})]))
        dsh.run("Please always use tabs", session_id="a")
        model.script(Reply(tools=[("memory_search", {"query": "tabs", "limit": "many"})]))
        dsh.run("search", session_id="a")
        eventually(lambda: "quoted" in dsh.command("a", "/memory list prefs")["text"])
        listed, wrong = dsh.command("a", "/memory list prefs"), dsh.command("a", "/memory lisst")
    assert {"memory", "memory_read", "memory_write", "memory_search", "memory_dream"} <= set(model.chats[0].tools)
    assert "Always use tabs" in listed["text"] and "inferred" not in listed["text"]
    assert wrong["kind"] == "error" and "lisst" in wrong["text"]
    result = [block for _, block in model.chats[-1].blocks if block["type"] == "tool_result"][-1]
    assert result["is_error"] and "limit" in str(result["content"])
