"""What the hooks of Claude Code and Codex cost, against a new process's first recall. No client is run.

python -m benchmarks.hook_cost [--turns 10000] [--runs 15]
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.overhead import CONFIG, WORDS, alternate, fill, show
from dsh_memory import Memory
from dsh_memory.agents import install
from dsh_memory.store import disk, settings_file
from tests.agents.transcripts import Claude, Codex

RECALL = "import sys; from dsh_memory import Memory; Memory(sys.argv[1], home=sys.argv[2]).recall(sys.argv[3])"
EARLIER_TURNS = 200


def message():
    return f"what did we decide about the {' '.join(random.sample(WORDS, 3))}?"


def run(command, event=None):
    done = subprocess.run(command, shell=bool(event), input=json.dumps(event), text=True, capture_output=True)
    assert not done.returncode and not done.stderr and "systemMessage" not in done.stdout, done


def hook(home, log, kind, **fields):
    """The installed command, through a shell as the client runs it."""
    hooks = json.loads((install._market(home) / f"dsh-memory/hooks/{log.agent}.json").read_bytes())["hooks"]
    where = {"session_id": log.session, "transcript_path": str(log.path), "cwd": log.cwd}
    run(hooks[kind][0]["hooks"][0]["command"], {"hook_event_name": kind, **where, **fields})


def add_turn(log):
    log.user(message())
    for number in range(10):
        log.run(f"pytest tests/test_{number}.py", "x" * 2000).edit(f"src/{number}.py")
    return log.reply(message())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=15)
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as temporary:
        root = fill(Path(temporary), options.turns, 30)
        home, project = root / "home", root / "project"
        settings_file.save(home, CONFIG)
        for name, data in install._files(home).items():
            disk.replace(install._market(home) / name, data)
        claude, codex = Claude(root / "claude.jsonl", project), Codex(root / "codex.jsonl", project)
        for log in (claude, codex):
            for _ in range(EARLIER_TURNS):
                add_turn(log)
            hook(home, log, "SessionStart", source="resume")
            hook(home, add_turn(log), "Stop")
        codex.run("ls", id="passed")
        Memory(project, home=home).search(WORDS[0])
        cases = {
            "first recall": lambda: run([sys.executable, "-E", "-c", RECALL, project, home, message()]),
            "prompt, Claude Code": lambda: hook(home, claude, "UserPromptSubmit", prompt=message()),
            "prompt, Codex": lambda: hook(home, codex, "UserPromptSubmit", prompt=message()),
            "passed command, Codex": lambda: hook(home, codex, "PostToolUse", tool_use_id="passed", tool_response=""),
        }
        show("A new process", alternate(cases, options.runs))
        cases = {"first recall": cases["first recall"], "end of a turn": lambda: hook(home, add_turn(claude), "Stop")}
        show("A new process, as turns come in", alternate(cases, options.runs))


if __name__ == "__main__":
    main()
