"""The slow cycle, with the host's model and the host's events."""

import datetime as dt
from contextlib import closing

from dsh_memory import Message, Turn
from dsh_memory.runtime import Runtime
from dsh_memory.store.records import Route
from tests.host.harness import eventually
from tests.host.stub_model import Reply


def talk_days_ago(home, days, text):
    when = dt.datetime.now().astimezone() - dt.timedelta(days=days)
    route = Route("deepseek-official", "deepseek-flash")
    with closing(Runtime(home.path, clock=lambda: when)) as runtime:
        runtime.turn_end(home.workspace, Turn("past", 1, [Message("1", "past", when, "user", text)], route=route))
    return when.date()


def test_daily_dream_and_weekly_run_by_command(home, model):
    home.install("sdk", distillEveryTurns=0)
    day = talk_days_ago(home, 7, "We moved the kiln to the north shed")
    model.answer = lambda request: {} if request.has('"episodes"') else {"summary": "The kiln moved north."}
    with home.sdk() as dsh:
        dsh.run("hello", session_id="a")
        replies = [dsh.command("a", f"/memory {line}") for line in (f"daily {day}", "dream", "weekly")]
        heard = dsh.ask("heard")
    assert [reply["kind"] for reply in replies] == ["success"] * 3, replies
    for pattern in (f"**/{day}.md", "DREAMS.md", "weekly/*.md"):
        texts = [path.read_text(encoding="utf-8") for path in (home.workspace / "memory").glob(pattern)]
        assert any("The kiln moved north." in text for text in texts), pattern
    assert heard["diagnostics"] and not heard["alerts"]
    assert (home.workspace / f"memory/.archive/daily/{day}.md").exists()
    assert {request.body["model"] for request in model.jobs} == {model.chats[0].body["model"]}


def test_the_tool_shows_a_draft_and_publishes_nothing(home, model):
    model.answer = {"summary": "窑温定在 1240 度"}
    with home.install("sdk").sdk() as dsh:
        dsh.run("The kiln fires at 1240 degrees", session_id="a")
        eventually(home.said)
        model.script(Reply(tools=[("memory_dream", {"kind": "daily"})]))
        dsh.run("Draft a journal", session_id="a")
    assert model.chats[-1].has("窑温定在 1240 度")
    assert not list(home.workspace.glob("memory/20*.md"))


def test_a_scheduled_run_that_fails_raises_one_alert(home, model):
    home.install("sdk", distillEveryTurns=0, automatic=True)
    talk_days_ago(home, 2, "We moved the kiln to the north shed")
    model.answer = Reply("bad key", status=401)
    with home.sdk() as dsh:
        dsh.run("hello", session_id="a")
        [alert] = eventually(lambda: dsh.ask("heard")["alerts"])
    assert alert | {"id": ""} == {
        "source": "dsh-memory",
        "id": "",
        "kind": "daily",
        "origin": "scheduled",
        "state": "failed",
    }
