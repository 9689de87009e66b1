"""The cycle in the real host, with only the model scripted."""

import datetime as dt

from tests.host.harness import Home, eventually
from tests.host.stub_model import Reply, StubModel


def days_ago(count):
    return dt.datetime.now(dt.timezone.utc).date() - dt.timedelta(days=count)


def summarising(request):
    return {"summary": "窑温定在 1240 度"} if request.has('"period"') else {}


def write_journal(home, day, text):
    (home.workspace / "memory").mkdir(exist_ok=True)
    (home.workspace / f"memory/{day}.md").write_text(text, encoding="utf-8")


def test_the_tool_and_the_three_commands_use_the_conversations_model(tmp_path):
    with StubModel(summarising) as model, Home(tmp_path, model) as home:
        last_week, memory = days_ago(7), home.workspace / "memory"
        write_journal(home, last_week, "Bought clay\n")
        with home.install("sdk", timeZone="UTC", language="en").sdk() as dsh:
            dsh.run("The kiln fires at 1240 degrees", session_id="a")
            eventually(home.said)
            model.script(Reply(tools=[("memory_dream", {"kind": "daily"})]))
            dsh.run("Draft a journal", session_id="a")
            assert model.chats[-1].has("窑温定在 1240 度")
            assert [path.stem for path in memory.glob("20*.md")] == [str(last_week)]
            replies = [dsh.command("a", f"/memory {kind}") for kind in ("daily", "dream", "weekly")]
        assert all(reply["kind"] == "success" and ": done." in reply["text"] for reply in replies), replies
        for pattern in ("20*.md", "DREAMS.md", "weekly/*.md", "history/weekly/*/*.md"):
            assert "窑温定在 1240 度" in max(memory.glob(pattern)).read_text(encoding="utf-8")
        assert (memory / f".archive/daily/{last_week}.md").read_text(encoding="utf-8") == "Bought clay\n"
        assert {request.body["model"] for request in model.jobs} == {model.chats[0].body["model"]}
