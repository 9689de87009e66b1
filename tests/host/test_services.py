"""What Python asks of the host: its model, its stored conversations, and its neighbours' events."""

import json

import pytest

from tests.host.harness import Home, eventually
from tests.host.stub_model import Reply, StubModel

# `/memory ask <method> <JSON arguments>` calls the host as a job would.
ASKING = """
import json, msgspec
from dsh_memory import Command, ModelError, ModelRequest, hookimpl

def ask(call, words, flags):
    from dsh_memory.memory import context_of

    context = context_of(call.memory)
    method, arguments = json.loads(words)
    try:
        if method == "model":
            result = context.model(msgspec.convert(*arguments, ModelRequest))
        else:
            result = getattr(context.host, method)(*arguments)
    except ModelError as error:
        result = error.code
    return msgspec.json.encode(list(result) if method == "turns" else result).decode()

@hookimpl
def command_register():
    return [Command("ask", "<request>", "Ask the host.", ask)]
"""
FLASH = {"provider": "deepseek-official", "model": "deepseek-flash"}
LOCAL = {"provider": "local", "model": "tiny"}


def local_provider(model):
    """The stub as an OpenAI-compatible provider of the host."""
    return {
        "api": "openai-completions",
        "baseURL": f"{model.url}/v1",
        "apiKeyEnv": "DEEPSEEK_API_KEY",
        "models": [{"id": "tiny", "contextWindow": 32768, "maxTokens": 2048}],
    }


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with StubModel() as model, Home(tmp_path_factory.mktemp("services"), model) as home:
        home.plugin(ASKING)
        local = local_provider(model)
        patch = home.patch([{"id": "llm-pi-ai", "config": {"providers": {"local": local}}}])
        with home.install("web", distillEveryTurns=0).web(patch) as web:
            web.first = web.session()
            web.say(web.first, "The kiln fires at 1240 degrees")
            eventually(home.said)
            yield web


def ask(web, method, *arguments):
    reply = web.command(web.first, f"/memory ask {json.dumps([method, arguments])}")
    assert reply["kind"] == "success", reply
    return json.loads(reply["text"])


def complete(web, reply, route=FLASH, **options):
    web.home.model.answer = reply
    return ask(web, "model", {"system": "Be brief", "prompt": "hi", "max_tokens": 50, "route": route, **options})


def test_a_model_call_has_thinking_off_and_a_limit_and_reports_its_tokens(host):
    assert complete(host, Reply("答", thinking="hm")) == {"text": "答", "tokens": 15, "truncated": False}
    sent = host.home.model.jobs[-1].body
    assert (sent["thinking"]["type"], sent["max_tokens"]) == ("disabled", 50)


def test_a_model_with_no_thinking_to_switch_off_is_called_too(host):
    assert complete(host, Reply("local"), LOCAL)["text"] == "local"
    assert host.home.model.jobs[-1].path == "/v1/chat/completions"


def test_a_cut_off_answer_says_so(host):
    assert complete(host, Reply("{", truncated=True))["truncated"]


@pytest.mark.parametrize(
    ("reply", "options", "code"),
    [
        (Reply("busy", status=429), {}, "RATE_LIMIT"),
        (Reply("who?", status=401), {}, "AUTH"),
        (Reply("late", delay=600), {"seconds": 0.3}, "TIMEOUT"),
        (Reply("unused"), {"route": None}, "NO_ROUTE"),
        (Reply("unused"), {"route": {"provider": "gone", "model": "m"}}, "NO_ADAPTER"),
    ],
)
def test_a_failed_model_call_keeps_its_code(host, reply, options, code):
    assert complete(host, reply, **options) == code


def test_the_hosts_models_are_listed(host):
    listed = ask(host, "models")
    assert FLASH in listed and LOCAL in listed


def test_a_message_is_read_from_the_hosts_own_log(host):
    said = host.home.logged()[0]
    assert ask(host, "message", host.first, said["id"]) == said["text"]
    missing = [(host.first, "99999"), (host.first, "0"), (host.first, "imported-7"), ("nobody", "1")]
    assert [ask(host, "message", *where) for where in missing] == [None] * 4


def test_a_branch_has_only_its_own_turns_and_none_of_our_text(host):
    branch = host.rpc("session/fork", request={"sessionId": host.first})["sessionId"]
    host.command(host.first, "/memory add prefs This repo uses uv")
    assert host.say(branch, "only in the branch").has("This repo uses uv")
    eventually(lambda: "only in the branch" in host.home.said())
    [turn] = ask(host, "turns", branch)
    said = [message["text"] for message in turn["messages"] if turn["sources"].get(message["id"]) in ("user", None)]
    assert (said, turn["route"]["provider"]) == (["only in the branch", "stub reply"], FLASH["provider"])
    assert "uses uv" not in json.dumps(turn)
    assert host.home.said().count("The kiln fires at 1240 degrees") == 1
    workspaces = {session["id"]: session["workspace"] for session in ask(host, "sessions")}
    assert workspaces[branch] == workspaces[host.first] == str(host.home.workspace)


@pytest.mark.parametrize("preset", ["standard", "minimal", "ptc"])
def test_memory_reaches_every_preset(host, preset):
    host.command(host.first, "/memory add prefs This repo uses uv")
    text = f"add httpx, says {preset}"
    assert "This repo uses uv" in host.say(host.session(agentPreset=preset), text).after(text)


def test_the_pages_files_are_served_and_nothing_else(host):
    status, body = host.fetch("api/dsh-memory/locale/zh.json")
    assert (status, json.loads(body)["meta"]["title"]) == (200, "记忆")
    for path in ("index.js", "installed.json", "page/../installed.json", "page/%2e%2e/installed.json", "call"):
        assert host.fetch(f"api/dsh-memory/{path}")[0] == 404


def test_the_pages_route_refuses_a_malformed_request_and_an_unknown_conversation(host):
    assert [host.fetch("api/dsh-memory/call", body)[0] for body in ([], {"op": 3})] == [400, 400]
    status, answer = host.call("status", sessionId="../elsewhere")
    assert (status, answer["key"]) == (400, "bridge.noSession")


def test_an_alert_and_a_diagnosis_reach_the_neighbours(home):
    home.plugin(ASKING)
    alert = {"source": "dsh-memory", "id": "run-1", "kind": "daily", "origin": "scheduled", "state": "failed"}
    with home.install("sdk").sdk() as dsh:
        dsh.run("hello", session_id="a")
        for request in (["alert", [alert]], ["diagnose", ["warn", "daily.run", {"code": "AUTH"}]]):
            dsh.command("a", f"/memory ask {json.dumps(request)}")
        heard = dsh.ask("heard")
    assert heard == {"alerts": [alert], "diagnostics": [["dsh-memory", "warn", "daily.run", {"code": "AUTH"}]]}


def test_with_the_sidecar_down_the_pages_route_and_commands_say_so(home):
    home.plugin("import os, pathlib\nif pathlib.Path.home().joinpath('crash').exists(): os._exit(3)")
    home.install("web")
    (home.root / "crash").touch()
    with home.web() as web:
        status, answer = web.call("status")
        reply = web.command(web.session(), "/memory list")
    assert (status, reply["kind"]) == (503, "error")
    assert "dsh-memory doctor" in answer["error"] and "dsh-memory doctor" in reply["text"]


def test_a_long_conversation_is_read_in_pages(host):
    session, count = host.session(), 18
    host.home.model.script(*(Reply(f"{n} " + "reply " * 11_000) for n in range(count)))
    for n in range(count):
        host.say(session, f"{n} " + "message " * 8000)
    eventually(lambda: any(line["text"].startswith(f"{count - 1} reply") for line in host.home.logged()))
    turns = ask(host, "turns", session)
    assert [turn["number"] for turn in turns] == list(range(1, count + 1))
    assert len(json.dumps(turns[:-1])) > 2_000_000  # a page


def test_the_pages_route_reaches_python_and_a_change_of_tools_needs_no_restart(host):
    status, refusal = host.call("no-such-operation", sessionId=host.first)
    assert status == 400 and "no-such-operation" in refusal["error"]
    host.home.cli("config", "set", "tools", '["memory_search"]')
    host.call("no-such-operation")

    def offered():
        return [name for name in host.say(host.session(), "which tools?").tools if name.startswith("memory")]

    eventually(lambda: offered() == ["memory_search"])
    (host.home.path / "dsh-memory/settings.json").write_text("{}")
    host.call("no-such-operation")
    eventually(lambda: "memory" in offered())
