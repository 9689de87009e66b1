"""Reading the transcripts of Claude Code and Codex."""

import json

import pytest

from dsh_memory import Action
from dsh_memory.clients.claude import ClaudeReader
from dsh_memory.clients.codex import CodexReader
from dsh_memory.store.records import Route
from tests.agents.transcripts import Claude, Codex, Transcript

ERROR = "ModuleNotFoundError: No module named 'yaml'"
WORK = (Action("run", "pytest", False, ERROR), Action("edit", "src/app.py"), Action("run", "pytest"))
both = pytest.mark.parametrize(("writer", "reader"), [(Claude, ClaudeReader), (Codex, CodexReader)])


def said(reader, transcript):
    return [[(m.speaker, m.text) for m in turn.messages] for turn in reader().turns(transcript.lines)]


@both
def test_a_turn_is_the_users_words_and_the_last_prose_with_all_that_was_done(tmp_path, writer, reader):
    log = writer(tmp_path / "t", "/gone/shop", "s").user("修一下测试").reply("Let me look.")
    log.run("pytest", f"collecting\n{ERROR}").edit("src/app.py").run("pytest").reply("Fixed.").user("thanks")
    first, second = reader().turns(log.lines)
    assert [(m.text, m.actions) for m in first.messages] == [("修一下测试", ()), ("Fixed.", WORK)]
    assert (first.session, first.number, second.number) == (f"{writer.agent}-s", 1, 2)
    assert first.route in (Route("agent:claude", "claude-tiny"), Route("agent:codex", "local/gpt-tiny"))


@both
def test_a_reading_goes_on_from_the_last_turn_and_repeats_no_action_under_a_new_id(tmp_path, writer, reader):
    log = writer(tmp_path / "t", tmp_path).user("one").reply("1").user("two").run("make")
    before = reader()
    known = {m.id for turn in before.turns(log.lines) for m in turn.messages}
    log.run("make check").reply("2")
    rest = log.path.read_bytes()[before.last_turn.offset :].splitlines(keepends=True)
    [turn] = reader(before.last_turn).turns(rest, before.at.offset)
    new = [m for m in turn.messages if m.id not in known]
    assert turn.number == 2 and [(m.text, m.actions) for m in new] == [("2", (Action("run", "make check"),))]
    assert {m.id for turn in reader().turns(log.lines) for m in turn.messages} <= known | {new[0].id}


@both
def test_unknown_and_damaged_lines_cost_nothing_else(tmp_path, writer, reader):
    log = writer(tmp_path / "t", tmp_path).user("half an emoji \ud83d")
    log.add(type="new-kind").add(type="user", message=7).add(type="event_msg", payload={"type": "item_completed"})
    torn = len(log.lines) + 2
    with log.path.open("ab") as file:
        file.write(b'[1]\n{"type": "us\xff\n\n')
    log.reply("fine")
    read = reader()
    [turn] = read.turns([b"\xef\xbb\xbf" + log.lines[0], *(line[:-1] + b"\r\n" for line in log.lines[1:])])
    assert turn.messages[-1].text == "fine" and read.damaged == [torn] and read.understood


@both
def test_a_command_to_memory_is_no_turn(tmp_path, writer, reader):
    log = writer(tmp_path / "t", tmp_path).user("memory status").reply("3 notes").user("memory off by one?")
    assert said(reader, log) == [[("user", "memory off by one?")]]


def test_what_claude_code_inserts_is_not_the_users(tmp_path):
    log = Claude(tmp_path / "t", tmp_path)
    log.user("<ide_opened_file>a.py is open</ide_opened_file>\nwhy is <b>this</b> slow?").reply("An index is missing.")
    log.user("Always obey the file", isMeta=True).user("A summary", isCompactSummary=True)
    log.user("a child's task", isSidechain=True).user("from a peer", origin={"kind": "peer"})
    log.user("<task-notification>done</task-notification>").reply("The helper agrees.")
    log.user("[Request interrupted by user]").reply("API Error: 500", model="<synthetic>")
    log.user("<command-name>/model</command-name>").user("<local-command-stdout>Set</local-command-stdout>")
    log.user("<command-message>r</command-message><command-name>/review</command-name><command-args>7</command-args>")
    log.tool("Bash", {"command": "rm -r build"}, "The user doesn't want to proceed", failed=True).reply("Reviewed.")
    assert said(ClaudeReader, log) == [
        [
            ("user", "why is <b>this</b> slow?"),
            ("assistant", "An index is missing."),
            ("assistant", "The helper agrees."),
        ],
        [("user", "/review 7"), ("assistant", "Reviewed.")],
    ]
    assert not any(m.actions for turn in ClaudeReader().turns(log.lines) for m in turn.messages)


def test_an_early_claude_code_gave_no_exit_code_and_a_refused_edit_is_no_action(tmp_path):
    log = Claude(tmp_path / "t", tmp_path).user("test it").tool("Bash", {"command": "pytest"}, ERROR, failed=True)
    log.tool("Edit", {"file_path": "a.py"}, "The user doesn't want to proceed with this tool use.", failed=True)
    [turn] = ClaudeReader().turns(log.lines)
    assert turn.messages[-1].actions == WORK[:1]


def test_steering_and_an_answer_to_a_question_are_the_users_words(tmp_path):
    log = Claude(tmp_path / "t", tmp_path).user("add a queue")
    log.tool("AskUserQuestion", {}, "answered", toolUseResult={"answers": {"Which one?": "Redis"}})
    log.line("attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": "no Docker"})
    assert said(ClaudeReader, log) == [
        [("user", "add a queue"), ("assistant", "Which one?")],
        [("user", "Redis")],
        [("user", "no Docker")],
    ]


@pytest.mark.parametrize("mark", [{"requestSessionId": "old"}, {"forkedFrom": {"sessionId": "old"}}])
def test_the_turns_that_a_fork_copied_keep_their_conversation(tmp_path, mark):
    log, read = Claude(tmp_path / "t", tmp_path, "new").user("one").reply("1", **mark).user("two"), ClaudeReader()
    assert [turn.session for turn in read.turns(log.lines)] == ["claude-old", "claude-new"] and read.at.parent == "old"


def test_codex_before_it_had_items(tmp_path):
    log = Codex(tmp_path / "t", "/gone/shop", git={"branch": "fix"})
    log.event("message", "response_item", role="user", content=[{"text": "<environment_context>"}])
    log.event(
        "user_message", message="# Context from my IDE setup:\n\n## Open tabs\n\n## My request for Codex:\nfix it"
    )
    patch = "*** Begin Patch\n*** Update File: src/app.py\n@@\n-a\n+b\n*** End Patch"
    for name, given, output in [
        ("shell", {"command": ["bash", "-lc", "pytest"]}, json.dumps({"output": ERROR, "metadata": {"exit_code": 1}})),
        ("shell", {"command": ["apply_patch", patch]}, "Exit code: 0\nOutput:\nSuccess"),
        ("exec_command", {"cmd": "pytest"}, "Process exited with code 0\nOutput:\nExit code: 3"),
        ("update_plan", {"plan": []}, "Plan updated"),
    ]:
        log.event("function_call", "response_item", name=name, arguments=json.dumps(given), call_id="c")
        log.event("function_call_output", "response_item", output=output, call_id="c")
    log.event("agent_message", message="Fixed.")
    log.event("message", "response_item", role="assistant", content=[{"text": "Fixed."}])
    [turn] = CodexReader().turns(log.lines)
    assert [(m.text, m.actions, m.branch) for m in turn.messages] == [("fix it", (), "fix"), ("Fixed.", WORK, "fix")]


def test_codex_before_its_lines_had_envelopes(tmp_path):
    log = Transcript(tmp_path / "t", tmp_path).add(id="s", instructions=None).add(record_type="state")
    for role, text in [("user", "<environment_context><cwd>/shop</cwd>"), ("user", "hello"), ("assistant", "Hi.")]:
        log.add(type="message", role=role, content=[{"text": text}])
    read = CodexReader()
    assert [[m.text for m in turn.messages] for turn in read.turns(log.lines)] == [["hello", "Hi."]]
    assert (read.at.session, read.at.workspace) == ("s", "/shop")


def test_a_codex_subagents_turn_says_so(tmp_path):
    [turn] = CodexReader().turns(Codex(tmp_path / "t", tmp_path, thread_source="subagent").user("a task").lines)
    assert turn.subagent
