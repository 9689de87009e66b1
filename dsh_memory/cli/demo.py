"""A short conversation through the real hooks, in a throwaway home. Only the model's answers are scripted."""

from __future__ import annotations

import datetime as dt
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from dsh_memory import ModelRequest
from dsh_memory.hookspecs import Prompt, Reply
from dsh_memory.runtime import Runtime
from dsh_memory.store.records import Action, Message, Turn

_CONVERSATION = (
    ("I always want short answers. This repo uses uv, not pip.", "Understood: short answers, and uv."),
    ("我每周二晚上上陶艺课，那天别安排发布。", "好的，周二晚上不安排发布。"),
    ("The flaky upload test was a clock skew on the runner. My token is sk-demo4f9a8b7c6d5e4f3a2b1c", "Good find."),
    ("Now make the upload retry when it times out.", "It retries three times. One test still fails: shall I fix it?"),
)
_LAST_ACTIONS = (Action("edit", "app/upload.py"), Action("run", "pytest tests/test_upload.py", False, "TimeoutError"))
_ANSWER = {
    "diary": "We settled on uv, and traced a flaky test.",
    "notes": [
        {"kind": "prefs", "scope": "global", "text": "Wants short answers", "quote": "I always want short answers"},
        {"kind": "facts", "text": "This repo uses uv, not pip", "quote": "This repo uses uv, not pip"},
        {"kind": "profile", "scope": "global", "text": "每周二晚上上陶艺课", "quote": "我每周二晚上上陶艺课"},
        {"kind": "profile", "text": "Is a dentist", "quote": "I work as a dentist"},  # nobody said so
    ],
}
_QUESTION = "Why was the upload test flaky?"


def _model(request: ModelRequest) -> str:
    """The distillation's answer, or the check's."""
    claims = json.loads(request.prompt).get("claims")
    return json.dumps({"verdicts": {claim["n"]: "user" for claim in claims}} if claims else _ANSWER)


def run(say: Callable[..., str]) -> Reply:
    with tempfile.TemporaryDirectory(prefix="dsh-memory-demo-") as folder:
        home, project, other = (Path(folder, name) for name in ("home", "project", "other"))
        project.mkdir()
        other.mkdir()
        # `root` is fixed so that DSH_MEMORY_ROOT cannot lead the demo into real memory.
        runtime = Runtime(home, config={"root": str(home / "memory")}, model=_model)
        try:
            now = dt.datetime.now().astimezone()
            for number, (said, answer) in enumerate(_CONVERSATION, 1):
                messages = [
                    Message(f"{number}{who[0]}", "first", now, who, text)
                    for who, text in (("user", said), ("assistant", answer))
                ]
                if number == len(_CONVERSATION):
                    messages[-1] = replace(messages[-1], actions=_LAST_ACTIONS)
                runtime.turn_end(project, Turn("first", number, messages))
            steps = {
                "conversation": "\n".join(f"user: {said}\nassistant: {answer}" for said, answer in _CONVERSATION),
                "continued": "\n".join(found.text for found in runtime.inject(project, Prompt("next", "continue"))),
                "distilled": runtime.command(project, "distill").text + "\n" + runtime.command(project, "list").text,
                "given": "\n".join(found.text for found in runtime.inject(project, Prompt("second", _QUESTION))),
                "elsewhere": "\n".join(found.text for found in runtime.inject(other, Prompt("third", _QUESTION))),
            }
        finally:
            runtime.close()
    return Reply(
        "\n\n".join(f"== {say(f'demo.{name}', question=_QUESTION)}\n{text}" for name, text in steps.items()), steps
    )
