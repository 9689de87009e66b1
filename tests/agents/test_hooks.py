"""The hooks, given the events and transcripts that a client would give."""

import datetime as dt
import json
import subprocess
import sys
from unittest.mock import MagicMock

import pytest

from dsh_memory.agents import capture, install
from dsh_memory.agents.hook import Hook
from dsh_memory.clients import CLIENTS, bookmarks
from dsh_memory.core.model import AgentModel, ModelReply
from dsh_memory.runtime import Runtime
from dsh_memory.store import disk, receipts, settings_file, turns
from dsh_memory.store.records import Route
from tests.agents.transcripts import Claude, Codex

ERROR = "ModuleNotFoundError: No module named 'shopkit'"
both = pytest.mark.parametrize("kind", [Claude, Codex])


@pytest.fixture(autouse=True)
def _today_and_no_endpoint(world, monkeypatch):
    world.clock.time = dt.datetime.now(dt.timezone.utc) - dt.timedelta(minutes=1)
    for variable in (name for client in CLIENTS.values() for name in client.endpoint_variables):
        monkeypatch.delenv(variable, raising=False)


class Chat:
    def __init__(self, world, kind, session="s", **meta):
        self.world, self.name = world, f"{kind.agent}-{session}"
        self.log = kind(world.folder / f"{self.name}.jsonl", world.project, session, **meta)

    def event(self, kind, **fields):
        where = {"session_id": self.log.session, "transcript_path": str(self.log.path), "cwd": self.log.cwd}
        return {"hook_event_name": kind, **where, **fields}

    def fire(self, kind, **fields):
        """The context that the model gets."""
        answers = []
        Hook(self.world.home, CLIENTS[self.log.agent](), self.event(kind, **fields), answers.append).run()
        return "".join(answer["hookSpecificOutput"]["additionalContext"] for answer in answers)

    def start(self, source="startup"):
        return self.fire("SessionStart", source=source)

    def say(self, text, reply="Okay."):
        given = self.fire("UserPromptSubmit", prompt=text)
        self.log.user(text).reply(reply)
        assert self.fire("Stop") == ""
        return given

    def process(self, kind, **fields):
        """The installed command, as the client's shell runs it."""
        hooks = json.loads(install._files(self.world.home)[f"dsh-memory/hooks/{self.log.agent}.json"])["hooks"]
        command, event = hooks[kind][0]["hooks"][0]["command"], json.dumps(self.event(kind, **fields))
        done = subprocess.run(command, shell=True, input=event, text=True, capture_output=True, cwd=self.log.cwd)
        assert done.returncode == 0
        return json.loads(done.stdout or "{}")


def stored(world):
    layer = world.context.project
    return [(m.session, m.text) for day in turns.logged_days(layer) for m in turns.on_day(layer, day)]


def write_plugin(world):
    for name, data in install._files(world.home).items():
        disk.replace(install._market(world.home) / name, data)


@both
def test_the_snapshot_comes_once_and_again_after_compaction(world, kind):
    world.memory.add("Use uv, never pip", "prefs")
    chat = Chat(world, kind)
    opening = chat.start()
    assert "never pip" in opening and "You have long-term memory" in opening and "/memory" not in opening
    assert chat.say("should I use pip or uv?") == chat.start("resume") == ""
    world.memory.add("The staging server listens on port 8300")
    assert "8300" in chat.say("which port does the staging server listen on?")
    assert "never pip" in chat.start("compact")


@both
def test_what_is_too_long_for_the_client_is_asked_for_shorter(world, kind):
    world.configure(injectChars=30_000)
    lines = (f"- 第{n}条规矩：{'提交之前先跑完全部测试再请同事复查' * 5}\n" for n in range(150))
    world.write("prefs.md", "".join(lines))
    chat = Chat(world, kind)
    given = chat.start()
    assert 6000 < CLIENTS[kind.agent]().size(given) <= 10_000
    noted = receipts.window(world.context.state_dir, chat.name).given.values()
    assert noted and all(item.id in given for item in noted)


@both
def test_each_turn_is_stored_once_across_a_missing_stop_a_crash_and_a_resume(world, kind):
    chat = Chat(world, kind)
    chat.start()
    chat.log.user("the API failed on this one")
    chat.say("two", "2")
    chat.log.user("rename the cart module").edit("cart.py")
    assert "cart.py" in Chat(world, Codex, "next").start()
    chat.start("resume")
    chat.say("four", "4")
    chat.fire("SessionEnd")
    chat.start("resume")
    chat.fire("Stop")
    texts = ["the API failed on this one", "two", "2", "rename the cart module", "", "four", "4"]
    assert stored(world) == [(chat.name, text) for text in texts]


def test_a_transcript_that_has_moved_is_followed(world):
    chat = Chat(world, Claude)
    chat.say("one", "1")
    chat.log.path = chat.log.path.rename(world.folder / "moved.jsonl")
    chat.say("two", "2")
    assert [text for _, text in stored(world)] == ["one", "1", "two", "2"]


def test_what_was_said_before_the_plugin_came_is_not_recorded(world):
    chat = Chat(world, Claude)
    chat.log.user("from before").reply("Yes.")
    chat.start("resume")
    chat.say("now")
    assert [text for _, text in stored(world)] == ["now", "Okay."]
    assert [m.text for m in capture.said(bookmarks.bookmark_of(world.home, chat.name))] == ["now"]


@both
def test_off_holds_until_on_and_for_a_fork(world, kind):
    world.memory.add("The staging server listens on port 8300")
    chat = Chat(world, kind)
    chat.log.user("this fired no stop")
    chat.start()
    assert "Memory is off" in chat.say("memory off")
    assert chat.say("my PIN hint is walrus; what port does the staging server use?") == chat.start("compact") == ""
    assert chat.fire("SubagentStart", agent_id="a") == ""
    fork = Chat(world, kind, "fork", **({"forked_from_id": "s"} if kind is Codex else {}))
    if kind is Claude:
        fork.log.user("my PIN hint is walrus").reply("Okay.", requestSessionId="s")
    assert fork.start("fork") == fork.say("walrus again: what port does the staging server use?") == ""
    assert "Memory is on" in chat.say("/dsh-memory on")
    chat.say("back to work")
    chat.say("what was my hint?", "It was walrus.")
    assert [text for _, text in stored(world)] == ["this fired no stop", "back to work", "Okay.", "what was my hint?"]
    assert set(world.files_holding("walrus")) == {chat.log.path.name, fork.log.path.name}


@both
def test_a_known_error_brings_its_fix_once_and_a_subagent_gets_the_rules(world, kind):
    world.memory.add("Use uv, never pip", "prefs")
    before = Chat(world, Claude, "before")
    before.log.user("run the tests").run("pytest", ERROR).run("uv add shopkit").run("pytest").reply("Done.")
    before.fire("Stop")
    chat = Chat(world, kind)

    def fail(error, output):
        if kind is Claude:
            return chat.fire("PostToolUseFailure", error=f"Exit code 1\n{error}") if error else ""
        chat.log.run("pytest", error, id=f"call-{len(chat.log.lines)}")
        return chat.fire("PostToolUse", tool_use_id=f"call-{len(chat.log.lines) - 1}", tool_response=output)

    assert fail("", ERROR) == ""  # a command that passed, and only printed it
    assert "uv add shopkit" in fail(ERROR, ERROR)
    assert fail(ERROR, ERROR) == ""
    assert "never pip" in chat.fire("SubagentStart", agent_id="a")


def test_no_fault_of_ours_fails_a_hook_and_no_turn_is_lost_to_one(world):
    chat = Chat(world, Claude)
    assert chat.process("UserPromptSubmit", prompt="the script is missing") == {}
    write_plugin(world)
    (world.project / "json.py").write_text("raise SystemExit('the project shadows an import')")
    chat.start()
    chat.log.user("hello").reply("Hi.")
    good = settings_file.path_of(world.home).read_bytes()
    settings_file.path_of(world.home).write_text('{"recallLimit": "many"}')
    assert "recallLimit" in chat.process("Stop")["systemMessage"]
    assert "not carried out" in chat.process("UserPromptSubmit", prompt="memory off")["systemMessage"]
    settings_file.path_of(world.home).write_bytes(good)
    with disk.lock(world.root / ".state/lock"):
        assert list(chat.process("Stop")) == ["systemMessage"]
    assert chat.process("Stop", transcript_path=None) == {} and stored(world) == []
    chat.fire("Stop")
    assert [text for _, text in stored(world)] == ["hello", "Hi."]


def test_a_transcript_with_no_known_line_names_the_clients_version_once(world):
    write_plugin(world)
    chat = Chat(world, Claude)
    chat.log.add(type="utterance", version="9.0.1")
    assert "Claude Code 9.0.1" in chat.process("Stop")["systemMessage"]
    chat.log.add(type="utterance", version="9.0.1")
    assert chat.process("Stop") == {}


def test_a_command_that_passes_in_codex_loads_no_engine(world):
    chat = Chat(world, Codex)
    chat.log.run("ls", id="c")
    event = chat.event("PostToolUse", tool_use_id="c", tool_response="")
    code = f"""import sys; from dsh_memory.agents import hook
hook.Hook(None, hook.CLIENTS['codex'](), {event!r}, print).run(); print('dsh_memory.runtime' in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize("settings", [{}, {"model": "cheap"}, {"episodeSummary": "per-turn"}])
def test_dsh_leaves_another_agents_turns_alone_and_status_says_why(world, settings):
    world.configure(**settings)
    world.host = MagicMock()
    world.restart()
    Chat(world, Claude).say("our walrus codename")
    world.say("said in DSH")
    world.clock.advance(hours=1)
    world.runtime.tick()
    assert "--agent claude --distill" in world.command("distill")
    world.model.default = {"summary": "A quiet day."}
    world.command("daily")
    world.model.default = {}
    status = world.memory.status()
    assert world.model.requests and not any("walrus" in request.prompt for request in world.model.requests)
    assert (status.pending_turns, status.last_error) == (1, None)
    assert "Held in Claude Code: 1" in world.command("status")
    world.configure(modelProvider="mine", model="chosen")
    assert world.memory.distill().turns == 1 and world.model.requests[-1].route == Route("mine", "chosen")


def test_a_client_is_given_only_what_was_held_with_it_at_the_same_endpoint(world, monkeypatch):
    world.say("said in DSH")
    Chat(world, Codex).say("said in Codex")
    Chat(world, Claude).say("said in Claude Code")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1/another-vendor")
    Chat(world, Claude, "other").say("said at another endpoint")
    sent = []
    model = AgentModel("agent:claude", lambda request, name: sent.append((request.prompt, name)) or ModelReply("{}"))
    runtime = Runtime(world.home, model=model)
    runtime.tick()
    runtime.close()
    [(prompt, name)] = sent
    assert name == "claude-tiny" and prompt.count("said ") == 1 and "said in Claude Code" in prompt
    assert (world.memory.status().pending_turns, world.memory.status().last_error) == (3, None)


def test_forget_names_the_transcripts_that_it_cannot_reach(world):
    Chat(world, Codex).say("the walrus codename")
    assert "transcripts of codex-s." in world.command("forget walrus --yes")
    assert world.files_holding("walrus") == ["codex-s.jsonl"]


def test_turns_that_nobody_may_distil_expire_like_any_other(world):
    Chat(world, Claude).say("old news")
    world.clock.advance(days=40)
    world.memory.prune()
    assert stored(world) == [] and world.memory.status().pending_turns == 0
