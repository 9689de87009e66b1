import datetime as dt
import json

import pytest

from dsh_memory.agents import capture
from dsh_memory.clients import bookmarks
from dsh_memory.clients.claude import Claude as ClaudeClient
from dsh_memory.core.model import ModelReply
from dsh_memory.transfer.streams import zstd
from tests.agents.transcripts import Claude, Codex
from tests.transfer.terminal import contents

CHOSEN = {"model": "tiny", "modelProvider": "local"}


@pytest.fixture
def clients(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("clients")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(folder / "codex"))
    return folder


@pytest.fixture
def held(world, clients):
    def hold(name, kind=Claude, cwd=world.project, folder="sessions/2026/03/04"):
        path = clients / (
            f"claude/projects/-p/{name}.jsonl" if kind is Claude else f"codex/{folder}/rollout-{name}.jsonl"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        return kind(path, cwd, name)

    return hold


@pytest.fixture
def three(world, held):
    """Conversations of one turn each, whose files are not in the order of their days."""
    for name, day in (("middle", 2), ("newest", 3), ("oldest", 1)):
        time = f"2026-03-0{day}T09:00:00Z"
        held(name).user(f"The {name} kiln", timestamp=time).reply("Noted", timestamp=time)


def sent(requests):
    return [name for request in requests for name in ("oldest", "middle", "newest") if f"{name} kiln" in request.prompt]


@pytest.mark.parametrize("kind", [Claude, Codex])
def test_this_projects_history_is_announced_and_then_found_with_its_actions(world, cli, held, clients, kind):
    ours = held("ours", kind).user("Make the kiln timer count down").run("npm test", "TypeError: no timer")
    ours.edit("timer.js").run("npm test").reply("It counts down now.")
    held("theirs", kind, world.other_project()).user("Another kiln").reply("Yes")
    before = contents(clients)
    assert "1 turn in 1 conversation" in cli("import", "--agent", kind.agent, "--dry-run")
    assert contents(world.project) == {}
    _, out, first = cli.run("import", "--agent", kind.agent)
    assert "tokens" in first
    assert "New: messages 2" in out
    assert {hit.session for hit in world.memory.search("kiln")} == {f"{kind.agent}-ours"}
    assert "TypeError: no timer" in world.read(f"episodes/{kind.agent}-ours.md")
    world.clock.time = dt.datetime.now(dt.timezone.utc)
    assert "timer.js" in world.ask("continue")
    assert cli.json("import", ours.path)["known"] == {"messages": 2}
    assert (contents(clients), world.memory.status().pending_turns) == (before, 0)


def test_archived_compressed_and_moved_conversations_are_found(world, cli, held):
    path = held("old", Codex, world.folder / "gone", "archived_sessions").user("Wedge the clay").reply("Done").path
    path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()
    assert "--workspace" in cli("import", "--agent", "codex")
    assert cli.json("import", "--agent", "codex", "--workspace", world.folder / "gone")["new"] == {"messages": 2}


def test_a_damaged_line_is_named_and_what_the_client_inserted_is_not_the_users(world, cli, held):
    transcript = held("s").user("<system-reminder><dsh-memory>Old note</dsh-memory></system-reminder>Fire it")
    transcript.user("Expanded skill", isMeta=True).tool("Read", {"file_path": "a"}, "File contents")
    with transcript.path.open("ab") as file:
        file.write(b'{"type": "us\xff\n')
    assert "line 5" in cli("import", transcript.reply("Fired").path)
    assert [message.text for message in world.memory.session("claude-s").messages] == ["Fire it", "Fired"]


def test_turns_that_the_hooks_recorded_or_will_record_are_not_doubled(world, cli, held):
    transcript = held("s").user("Before the install").reply("One")
    now = dt.datetime.now(dt.timezone.utc)
    mark = bookmarks.Bookmark("claude", "claude-s", str(transcript.path), str(world.project), "agent:claude", now, True)
    transcript.user("While the hooks ran").reply("Two")
    capture.record(world.runtime, mark)
    transcript.user("Not over yet").reply("Working")
    assert cli.json("import", "--agent", "claude")["new"] == {"messages": 2}
    capture.record(world.runtime, mark)
    bookmarks.close(world.home, mark)
    again = cli("import", "--agent", "claude", "--dry-run")
    assert "Already here: messages 6" in again
    assert "1 turn in 1 conversation" in again


def test_nothing_goes_to_a_model_without_a_request_and_a_choice(world, cli, three):
    assert "until you choose" in cli("import", "--agent", "claude", "--distill")
    world.configure(**CHOSEN)
    cli("import", "--agent", "claude")
    assert "local/tiny" in cli("import", "--agent", "claude", "--distill", "--dry-run")
    world.runtime.tick()
    assert world.model.requests == []


def test_distilling_goes_newest_first_within_the_budget_and_is_stopped_and_resumed(world, cli, three):
    world.configure(**CHOSEN, dailyTokenBudget=20_000)
    world.model.default = lambda _: ModelReply("{}", 13_000)
    cli("import", "--agent", "claude")
    assert "background" in cli("import", "--agent", "claude", "--distill")
    world.runtime.tick()
    assert sent(world.model.requests) == ["newest"]
    assert "stopped" in cli("backfill", "stop")
    world.clock.advance(days=1)
    world.configure(dailyTokenBudget=200_000)
    world.runtime.tick()
    assert sent(world.model.requests) == ["newest"]
    assert "2 turns" in cli.run("import", "--agent", "claude", "--distill")[2]
    world.runtime.tick()
    assert sent(world.model.requests) == ["newest", "middle", "oldest"]
    assert {request.route.provider for request in world.model.requests} == {"local"}
    assert "No turns are left" in cli("import", "--agent", "claude", "--dry-run")


def test_the_chosen_client_distils_in_the_terminal_and_an_interrupt_loses_nothing(world, cli, three, monkeypatch):
    requests = []

    def complete(_, request, model):
        assert model == "claude-tiny"
        requests.append(request)
        if len(requests) == 2:
            raise KeyboardInterrupt
        return ModelReply(json.dumps({"notes": []}))

    monkeypatch.setattr(ClaudeClient, "complete", complete)
    world.configure(agentDistill=["claude"])
    assert "stopped" in cli("import", "--agent", "claude", "--distill")
    assert "All of them are distilled" in cli("import", "--agent", "claude", "--distill")
    assert sent(requests) == ["newest", "middle", "middle", "oldest"]
