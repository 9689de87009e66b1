"""The shell's documented results, fed through the bridge's fold."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import msgspec
import pytest

import dsh_memory
from dsh_memory import Action, Turn
from dsh_memory.store import work
from tests.work.outputs import OUTPUTS

pytestmark = pytest.mark.skipif(not shutil.which("node") and not os.environ.get("CI"), reason="needs node")
FOLD = f"""
import {{ readFileSync }} from 'node:fs'
import {{ foldLog }} from '{(Path(dsh_memory.__file__).parent / "bundle/fold.js").as_uri()}'
console.log(JSON.stringify(foldLog(JSON.parse(readFileSync(0))).calls[0].params.turn))
"""


def text(words):
    return [{"type": "text", "text": words}]


def tool(name, arguments, output, is_error=False):
    message = {"toolCallId": "c", "content": text(output), "isError": is_error}
    call = {"callId": "c", "name": name, "arguments": json.dumps(arguments)}
    return [("tool/call", call), ("tool/result", {"message": message})]


def bash(command, output="(no output)", is_error=False):
    return tool("bash", {"command": command}, output, is_error)


def fold(folder, *steps, when=None):
    events = [
        ("turn/start", {"turn": 1}),
        ("user/message", {"source": {"kind": "user"}, "content": text("go")}),
        *(event for step in steps for event in step),
        ("turn/end", {}),
    ]
    moment = (when or time.time()) * 1000
    log = [{"type": kind, "seq": seq, "time": moment, "data": data} for seq, (kind, data) in enumerate(events)]
    given = json.dumps({"session": {"id": "s1", "cwd": str(folder)}, "events": log}).encode()
    done = subprocess.run(["node", "--input-type=module", "-e", FOLD], input=given, capture_output=True, check=True)
    assert b"PRIVATE" not in done.stdout
    return msgspec.json.decode(done.stdout, type=Turn)


def test_a_commands_outcome_is_read_from_its_last_line(tmp_path):
    nested = {"name": "bash", "arguments": {"command": "inner"}, "isError": False, "content": text("[exit code: 3]")}
    turn = fold(
        tmp_path,
        bash("passes", "PRIVATE error: none\n[exit code: 1]\nPRIVATE"),
        bash("diff a b", "< PRIVATE\n[exit code: 1]"),
        bash("deploy", "PRIVATE\n[stderr]\nno such target\n[exit code: 2]"),
        bash("slow", "PRIVATE\n[timed out after 10ms]\n[killed by signal: SIGTERM]"),
        bash("kept", "PRIVATE\n[Command finished with exit code 0]"),
        bash("kept", "PRIVATE\n[Command finished with exit code 7]"),
        bash("refused", "no sandbox backend is usable", is_error=True),
        bash("denied", "[sandbox: file access denied under read-only mode]\n[exit code: 1]"),
        bash("serve", "started background job 4"),
        bash("cat > a <<EOF\nPRIVATE\nEOF"),
        [("tool/ptc-dispatch", nested)],
        tool("memory_search", {"query": "PRIVATE"}, "PRIVATE"),
        tool("str_replace_editor", {"command": "str_replace", "path": "a", "old_str": "PRIVATE"}, "no PRIVATE", True),
        tool("read", "not an object", "invalid arguments", True),
    )
    assert turn.messages[-1].actions == (
        Action("run", "passes"),
        Action("run", "diff a b", False, "exit code: 1"),
        Action("run", "deploy", False, "no such target"),
        Action("run", "slow", False, "killed by signal: SIGTERM"),
        Action("run", "kept"),
        Action("run", "kept", False, "Command finished with exit code 7"),
        Action("other", "serve"),
        Action("run", "cat > a <<EOF"),
        Action("run", "inner", False, "exit code: 3"),
        Action("edit", "a", False),
        Action("other", "read", False, "invalid arguments"),
    )


def test_the_bridge_finds_the_same_error_lines_as_python(tmp_path):
    turn = fold(tmp_path, *(bash("make", f"PRIVATE\n{output}\n[exit code: 1]") for output, _ in OUTPUTS))
    assert [action.detail for action in turn.messages[-1].actions] == [line for _, line in OUTPUTS]


def test_a_fix_among_500_calls_comes_back(world):
    reads = [tool("read", {"file_path": f"f{number}"}, "PRIVATE") for number in range(250)]
    failure, edit = f"{OUTPUTS[0][0]}\n[exit code: 2]", tool("edit", {"file_path": "setup.cfg"}, "PRIVATE")
    world.runtime.turn_end(
        world.project, fold(world.project, *reads, bash("pytest", failure), edit, bash("pytest"), *reads)
    )
    assert work.read(world.context.project, "s1")[-1].files == ("setup.cfg",)
    assert "setup.cfg" in world.runtime.known_fix(world.project, "s2", failure).text


def test_a_late_answer_to_a_question_is_the_users(tmp_path):
    questions = [{"id": "a", "question": "Tea?"}, {"id": "b", "question": "Port?"}]
    answers = [{"id": "b", "selected": [], "custom": "8300"}, {"id": "a", "selected": ["yes"]}]
    content = text(json.dumps({"questions": questions, "answers": answers}))
    turn = fold(tmp_path, [("user/message", {"source": {"kind": "user-question-reply"}, "content": content})])
    assert [message.text for message in turn.messages] == ["go", "1. Tea?\n2. Port?", "1. yes\n2. 8300"]
    assert turn.sources[turn.messages[-1].id] == "user"


def test_a_turn_has_the_branch_of_its_own_time_and_worktree(tmp_path):
    def git(seconds, *words):
        environment = {**os.environ, "GIT_COMMITTER_DATE": f"{seconds} +0000"}
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@localhost", *words]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True)

    def branch(when=None):
        return fold(tmp_path, when=when).messages[0].branch

    start = 1_700_000_000
    git(start, "init", "-b", "main")
    git(start, "commit", "--allow-empty", "-m", "start")
    git(start + 100, "checkout", "-b", "later")
    git(start + 100, "worktree", "add", "-b", "aside", "trees/aside")
    assert [branch(when=start + seconds) for seconds in (-50, 50, 150)] == ["", "main", "later"]
    move = [("working-directory/change", {"cwd": str(tmp_path / "trees/aside")})]
    reply = fold(tmp_path, move, tool("write", {"file_path": "a.py"}, "")).messages[-1]
    assert (reply.branch, reply.actions[0].target) == ("aside", "a.py")
    git(start + 200, "checkout", "--detach")
    assert branch() == ""


AFTER_A_TOOL = f"""
import {{ injectFixes }} from '{(Path(dsh_memory.__file__).parent / "bundle/inject.js").as_uri()}'
let listener
const asked = []
const sidecar = {{ async call(_, {{ output }}) {{ asked.push(output); throw new Error('broken') }} }}
injectFixes({{ on(_, given) {{ listener = given }} }}, sidecar, {{ settled: async () => true }}, () => ({{}}))
const call = {{ name: 'bash', agent: {{ session: {{}} }}, signal: new AbortController().signal }}
const decisions = []
for (const [text, isError] of [['fine', false], ['no sandbox', true], ['[exit code: 1]', false]])
  decisions.push(await listener(call, {{ isError, content: [{{ type: 'text', text }}] }}, async () => 'untouched'))
console.log(JSON.stringify([asked, decisions]))
"""


def test_only_a_failed_command_waits_for_python_and_a_fault_there_changes_nothing():
    done = subprocess.run(["node", "--input-type=module", "-e", AFTER_A_TOOL], capture_output=True, check=True)
    assert json.loads(done.stdout) == [["[exit code: 1]"], ["untouched"] * 3]
