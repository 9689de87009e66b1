"""The plugin in the real Claude Code and Codex."""

import json
import shlex

from tests.agents.clients import codex_calls
from tests.host.harness import eventually
from tests.host.stub_model import Reply

RULE = "Always use pnpm here, never npm"
FIX = "fixed after changing `conf/local.toml`"


def test_what_is_learnt_in_dsh_reaches_both_and_work_goes_on_from_one_agent_to_the_next(clients):
    home, dsh_model = clients.home, clients.home.model
    home.install("sdk", distillEveryTurns=1)
    dsh_model.answer = {"notes": [{"kind": "prefs", "text": RULE, "quote": RULE}]}
    with home.sdk() as dsh:
        # DSH's shell does not run on every machine, so its error is a file tool's, which a script then repeats.
        read = Reply(tools=[("read", {"file_path": "conf/local.toml"})])
        dsh_model.script(read, Reply(tools=[("write", {"file_path": "conf/local.toml", "content": "a = 1"})]), read)
        dsh.run(RULE, session_id="rule")
        eventually(lambda: RULE in home.cli("list"))
    error = home.logged()[1]["actions"][0]["detail"]
    (home.workspace / "build.sh").write_text(f"echo {shlex.quote(error)}; exit 1")
    for agent in ("claude", "codex"):
        clients.run("dsh-memory", "install", "--agent", agent)

    write = Reply(tools=[("Write", {"file_path": str(home.workspace / "cart.py"), "content": "TOTAL = 0\n"})])
    build = Reply(tools=[("Bash", {"command": "sh build.sh"})])
    sent = clients.claude("Start on the walrus checkout", write, build, Reply("The cart is there; tax is left."))
    assert RULE in sent[0]
    assert [FIX in request for request in sent] == [False, False, True]

    patch = codex_calls("apply_patch", "*** Begin Patch\n*** Add File: tax.py\n+RATE = 1\n*** End Patch")
    build = codex_calls("exec_command", {"cmd": "sh build.sh"})
    sent = clients.codex("continue", patch, build, Reply("Tax is in; refunds are left."))
    assert RULE in sent[0] and "tax is left" in sent[0] and "cart.py" in sent[0]
    assert [FIX in request for request in sent] == [False, False, True]

    with home.sdk() as dsh:
        dsh.run("continue", session_id="last")
        handoff = dsh_model.chats[-1].after("continue")
        assert "refunds are left" in handoff and "tax.py" in handoff
        eventually(lambda: len(dsh_model.jobs) == 2)
        status = dsh.command("last", "/memory status")["text"]
    assert "Held in Claude Code: 1" in status and "Held in Codex: 1" in status and "Last error" not in status
    assert not any(job.has("walrus") or job.has("refunds are left") for job in dsh_model.jobs)
    assert len(clients.model.requests) == 6 and not clients.workers()
    recent = home.cli("recent")
    assert "claude-" in recent and "codex-" in recent


def test_claude_code_stores_a_turn_once_across_resume_and_fork_and_a_fork_stays_off(clients):
    clients.run("dsh-memory", "add", RULE, "--json")
    clients.run("dsh-memory", "install", "--agent", "claude")
    resume, fork = ["--continue"], ["--continue", "--fork-session"]
    clients.claude("one")
    assert clients.claude("two", options=fork)[0].count(RULE) == 1
    assert "Memory is off" in clients.claude("memory off", options=resume)[0]
    clients.run("dsh-memory", "add", "The staging server listens on port 8300")
    assert "8300" not in clients.claude("which port does the staging server listen on?", options=fork)[0]
    assert clients.home.said() == ["one", "two"]


def distils(request):
    if r"{\"claims\"" in request:
        return Reply('{"verdicts": {"1": "user"}}')
    for said in ("Deploys go out on Fridays", "Always use pnpm here"):
        if r"\"turns\"" in request and f"{said}." in request:
            return Reply(json.dumps({"notes": [{"kind": "facts", "text": said, "quote": said}]}))
    return None


def test_once_chosen_each_client_distils_its_own_turns_in_calls_without_tools_or_files(clients):
    (secret := clients.home.root / "secret.txt").write_text("FILE-TEXT")
    skill = clients.home.project("user/.codex/skills/ship") / "SKILL.md"
    skill.write_text("---\nname: ship\ndescription: Ships.\n---\nFILE-TEXT")
    clients.model.answer = distils
    for agent, said in ("claude", "Always use pnpm here"), ("codex", "Deploys go out on Fridays"):
        clients.run("dsh-memory", "install", "--agent", agent, "--distill")
        seen = len(clients.model.requests)
        getattr(clients, agent)(f"{said}.", Reply(f"See @{secret} and $ship"))
        eventually(lambda: not clients.workers(), 60)
        chat, *calls = clients.model.requests[seen:]
        assert len(calls) == 2 and not any("FILE-TEXT" in call or '"description"' in call for call in calls)
        assert {json.loads(call)["model"] for call in calls} == {json.loads(chat)["model"]}
    notes = json.loads(clients.run("dsh-memory", "list", "--json"))
    assert [note["trust"] for note in notes] == ["quoted", "quoted"] and len(clients.home.said()) == 2


def test_installing_can_be_repeated_and_undone_and_grants_no_approval(clients):
    settings = clients.home.project("user/.claude") / "settings.json"
    settings.write_text('{"theme": "dark"}')
    before = clients.codex_config.read_text()
    for agent in ("claude", "codex") * 2:
        said = clients.run("dsh-memory", "install", "--agent", agent)
    assert "/hooks" in said and "--distill" in said
    assert "trust" not in clients.codex_config.read_text() and "permissions" not in settings.read_text()
    found = json.loads(clients.run("dsh-memory", "doctor", "--json", check=False))
    claude, codex = (finding for finding in found if finding["check"] == "agents")
    assert claude["level"] == "ok" and codex["level"] == "problem" and "/hooks" in codex["text"]
    for agent in ("claude", "codex"):
        clients.run("dsh-memory", "uninstall", "--agent", agent)
    assert clients.codex_config.read_text().strip() == before.strip()
    assert {key: value for key, value in json.loads(settings.read_text()).items() if value} == {"theme": "dark"}
    assert not (clients.home.path / "dsh-memory/agents/marketplace").exists()
