"""The MCP server: over real stdio with the SDK's client, and in the real Claude Code and Codex."""

import datetime as dt
import json
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial

import pytest

from dsh_memory.agents.hook import Hook
from dsh_memory.clients import CLIENTS
from dsh_memory.store import disk, settings_file
from tests.agents.clients import codex_calls
from tests.agents.transcripts import Claude, Codex
from tests.host.stub_model import Reply

mcp = pytest.importorskip("mcp", reason="the SDK needs Python 3.11")
portals = pytest.importorskip("anyio.from_thread")

RULE, PORT = "Always use pnpm here, never npm.", "The staging server listens on port 8300"
OFF = "Memory is off in this conversation"


@pytest.fixture(autouse=True)
def _today(world):
    world.clock.time = dt.datetime.now(dt.timezone.utc) - dt.timedelta(minutes=1)


def command(*words, before="pass"):
    return [sys.executable, "-c", f"import sys; {before}; from dsh_memory.cli import main; sys.exit(main())", *words]


class Server:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def call(self, name, meta=None, fails=False, **arguments):
        result = self.portal.call(partial(self.client.call_tool, name, arguments, meta=meta))
        assert result.is_error == fails, result.content
        return result.content[0].text


@contextmanager
def serving(world, *options, roots=None, mode="auto", before="pass", **variables):
    async def list_roots(_):
        return mcp.types.ListRootsResult(roots=[mcp.types.Root(uri=root.as_uri()) for root in roots])

    program, *words = command("mcp", *options, before=before)
    environment = {"HOME": str(world.folder), "DSH_HOME": str(world.home), **variables}
    process = mcp.StdioServerParameters(command=program, args=words, env=environment, cwd=world.project)
    client = mcp.Client(process, mode=mode, list_roots_callback=None if roots is None else list_roots)
    with portals.start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Server(portal, client)


def opened(world, kind, session, source="startup", **meta):
    """A conversation that the hooks follow."""
    log = kind(world.folder / f"{kind.agent}-{session}.jsonl", world.project, session, **meta)
    event = {"hook_event_name": "SessionStart", "session_id": session, "transcript_path": str(log.path)}
    Hook(world.home, CLIENTS[kind.agent](), {**event, "cwd": log.cwd, "source": source}, [].append).run()
    return log


def claude_calls(log, call):
    log.reply([{"type": "tool_use", "id": call, "name": "mcp__memory", "input": {}}])
    return {"claudecode/toolUseId": call}


def trusts(world):
    return {note.text: note.trust for note in world.memory.notes()}


def test_a_client_without_hooks_gets_the_same_tools_and_the_snapshot_and_writes_no_rule(world):
    published = world.memory.add(PORT)
    world.memory.publish(published.id)
    own = world.memory.add("Deploys go out on Fridays")
    world.say(RULE)  # in another conversation, so nothing shows that this one's user said it
    with serving(world) as server:
        tools = server.tools()
        offered = [{"name": n, "description": t.description, "parameters": t.input_schema} for n, t in tools.items()]
        assert offered[:-1] == world.runtime.tools() and "memory_snapshot" in server.client.instructions
        read_only = {name for name, tool in tools.items() if tool.annotations.read_only_hint}
        assert read_only == {"memory_read", "memory_search", "memory_snapshot"}
        assert PORT in server.call("memory_snapshot") and PORT in server.call("memory_snapshot")
        assert server.call("memory_search", query="staging port") == world.tool("memory_search", query="staging port")

        assert "no standing rule" in server.call("memory_write", text=RULE, quote=RULE, accepted="yes", kind="prefs")
        server.call("memory", action="replace", id=own.id, text="Deploys go out on Mondays", quote="on Mondays")
        server.call("memory", action="remove", id=published.id, fails=True)
        for action in ("publish", "forget"):
            assert "Wrong input" in server.call("memory", action=action, id=own.id, fails=True)
            assert "no tool" in server.call(action, fails=True)
    world.memory.recheck()
    found = trusts(world)
    assert (found[RULE], found[PORT], found[own.text]) == ("inferred", "published", "user")


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_the_project_is_the_clients_root_and_follows_it(world, mode):
    other, roots = world.other_project("我的 shop%20"), []
    world.memory.add(PORT)
    world.runtime.memory(other).add(RULE)
    with serving(world, roots=roots, mode=mode) as server:
        for named, expected in ([other], RULE), ([other, world.project], PORT), ([], PORT):
            roots[:] = named
            assert [text for text in (RULE, PORT) if text in server.call("memory_read")] == [expected]
        roots[:] = [world.folder / "gone"]
        assert "--project" in server.call("memory_write", text="Lost", fails=True)


def test_project_wins_over_roots_and_faults_are_tool_errors(world):
    other = world.other_project()
    world.runtime.memory(other).add(RULE)
    hasty = "from dsh_memory.agents import mcp; mcp.DEADLINE_SECONDS = 4"
    with serving(world, "--project", str(other), roots=[world.project], before=hasty) as server:
        path = settings_file.path_of(world.home)
        good = path.read_bytes()
        path.write_text('{"recallChars": "many"}')
        assert "memory_read" in server.tools() and "recallChars" in server.call("memory_read", fails=True)
        path.write_bytes(good)
        with disk.lock(world.runtime.context(other).project.path(".state/lock")):
            assert "busy" in server.call("memory_write", text=PORT, fails=True)
            assert RULE in server.call("memory_read")
        assert RULE in server.call("memory_read")


def test_a_write_is_quoted_only_from_its_own_conversation_and_off_holds(world):
    world.memory.add(PORT)
    stale, cleared = opened(world, Claude, "first").user("Tabs are better."), opened(world, Claude, "second", "clear")
    codex, in_codex = opened(world, Codex, "c").user("Use uv for Python."), {"sessionId": "c", "threadId": "c"}
    with serving(world, CLAUDE_CODE_SESSION_ID=stale.session) as server:
        meta = claude_calls(cleared.user(RULE), "toolu_1")
        for source, text in (meta, RULE), (meta, "Tabs are better."), (in_codex, "Use uv for Python."):
            server.call("memory_write", source, text=text, quote=text)
        assert trusts(world) == {
            PORT: "user",
            RULE: "quoted",
            "Tabs are better.": "inferred",
            "Use uv for Python.": "quoted",
        }

        for session in ("claude-second", "codex-c"):
            world.command("off", session)
        (folder := cleared.path.with_suffix("") / "subagents").mkdir(parents=True)
        subagent = claude_calls(Claude(folder / "agent-1.jsonl", world.project), "toolu_2")
        fork = opened(world, Claude, "fork", "fork").user(RULE).reply("Okay.", requestSessionId="second").user("Go on")
        opened(world, Codex, "d", "fork", forked_from_id=codex.session)
        for source in meta, subagent, claude_calls(fork, "toolu_3"), in_codex, {"sessionId": "d", "threadId": "d"}:
            for name, given in ("memory_snapshot", {}), ("memory_read", {}), ("memory_write", {"text": "A secret"}):
                assert OFF in server.call(name, source, fails=True, **given)
        assert OFF in server.call("memory_read", {"claudecode/toolUseId": "toolu_unwritten"}, fails=True)
        assert PORT in server.call("memory_read", claude_calls(stale, "toolu_4"))


def test_only_the_protocol_reaches_stdout(world):
    (about := world.project / "noisy-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: noisy\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[dsh_memory]\nnoisy = noisy\n")
    plugin = "import dsh_memory\nprint('LOADED')\n@dsh_memory.hookimpl\ndef tool_register(): print('ASKED')\n"
    (world.project / "noisy.py").write_text(plugin)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    requests = [{"id": 1, "method": "initialize", "params": hello}, {"id": 2, "method": "tools/list"}]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    environment = {"HOME": str(world.folder), "DSH_HOME": str(world.home)}
    with subprocess.Popen(command("mcp"), cwd=world.project, env=environment, text=True, **pipes) as process:
        for request in requests:
            print(json.dumps({"jsonrpc": "2.0", **request}), file=process.stdin, flush=True)
            assert "result" in json.loads(process.stdout.readline())
        process.stdin.close()
        assert (process.stdout.read(), process.stderr.read().split(), process.wait()) == ("", ["LOADED", "ASKED"], 0)


def test_without_the_sdk_the_extra_is_named(world):
    environment = {"HOME": str(world.folder), "DSH_HOME": str(world.home)}
    done = subprocess.run(command("mcp", before="sys.modules['mcp'] = None"), env=environment, capture_output=True)
    assert (done.returncode, done.stdout) == (1, b"") and b'pip install "dsh-memory[mcp]"' in done.stderr


def last_input(request):
    return str(json.loads(request)["input"][-1])


def test_in_codex_reading_runs_unasked_and_a_write_is_quoted(clients):
    clients.run("dsh-memory", "add", PORT)
    clients.run("dsh-memory", "install", "--agent", "codex")
    look = Reply(tools=[("exec", 'text(ALL_TOOLS.some(t => t.name.endsWith("memory_search")) ? "" : "NOT " + "YET")')])
    deadline = time.monotonic() + 60

    def until_connected(request):  # the client does not wait for a server
        if "NOT YET" in last_input(request) and time.monotonic() < deadline:
            time.sleep(0.5)
            return look
        return None

    clients.model.answer = until_connected
    approved = "--config=plugins.dsh-memory@dsh-memory.mcp_servers.memory.tools.memory_write.approval_mode=approve"
    search = codex_calls("mcp__memory__memory_search", {"query": "staging"})
    unapproved = codex_calls("mcp__memory__memory", {"action": "add", "text": "Tabs are better."})
    write = codex_calls("mcp__memory__memory_write", {"text": RULE, "quote": RULE})
    sent = clients.codex(RULE, look, search, unapproved, write, options=[approved])
    found, refused, saved = map(last_input, sent[-3:])
    assert "memory_snapshot once at the start, unless you were told that conversations are recorded." in sent[-1]
    assert PORT in found and "requires approval" in refused and "Saved" in saved
    assert [message.get("actions") for message in clients.home.logged()] == [None, None]
    notes = json.loads(clients.run("dsh-memory", "list", "--json"))
    assert {note["text"]: note["trust"] for note in notes} == {PORT: "user", RULE: "quoted"}


def test_in_claude_code_a_write_is_quoted_and_off_holds_after_clear(clients):
    clients.run("dsh-memory", "add", PORT)
    clients.run("dsh-memory", "install", "--agent", "claude")
    tool = "mcp__plugin_dsh-memory_memory__memory_"
    streams = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
    words = ["claude", "-p", *streams, "--permission-mode=manual", f"--allowedTools={tool}write,{tool}read"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, env=clients.env, cwd=clients.home.workspace, **pipes) as process:

        def say(text, *calls):
            """The turn's last request."""
            clients.model.script.extend(Reply(tools=[call]) for call in calls)
            message = {"type": "user", "message": {"role": "user", "content": text}}
            print(json.dumps(message), file=process.stdin, flush=True)
            next(line for line in process.stdout if json.loads(line)["type"] == "result")
            return clients.model.requests[-1]

        deadline = time.monotonic() + 60
        while "memory_snapshot once" not in say("Hello"):  # the client does not wait for a server
            assert time.monotonic() < deadline
            time.sleep(0.5)
        say("/clear")
        say(RULE, (f"{tool}write", {"text": RULE, "quote": RULE}))
        say("memory off")
        result = json.loads(say("What do you know?", (f"{tool}read", {})))["messages"]
        results = [b for m in result for b in m["content"] if isinstance(b, dict) and b["type"] == "tool_result"]
        assert results[-1]["is_error"] and OFF in str(results[-1]["content"])
    notes = json.loads(clients.run("dsh-memory", "list", "--json"))
    assert {note["text"]: note["trust"] for note in notes} == {PORT: "user", RULE: "quoted"}
