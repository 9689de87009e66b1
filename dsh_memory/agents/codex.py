"""All that is particular to Codex."""

from __future__ import annotations

import json
import re
import shlex

from dsh_memory.agents.transcript import Position, Reader, Row, text_of
from dsh_memory.store.records import Action

_EDITOR_CONTEXT = re.compile(r"\A# (?:Context from my IDE|Files mentioned).*?^## My request[^\n]*:\n", re.DOTALL | re.M)
_INSERTED = re.compile(r"\s*(<[a-z]+_[a-z_]+>|# AGENTS\.md instructions)")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)


def typed(text: str) -> str:
    """What the user wrote of a message."""
    return _EDITOR_CONTEXT.sub("", text).strip()


class CodexReader(Reader):
    """Today a turn is a row of items. Before, it was events beside the model's own calls, and at first those alone."""

    agent = "codex"

    def __init__(self, start: Position | None = None) -> None:
        super().__init__(start)
        self._calls: dict[str, Row] = {}
        self._has_items = False

    def _hear(self, row: Row) -> None:
        body, outer = row.get("payload", row), row.get("type", "session_meta" if "id" in row else "")
        kind = body.get("type")
        self._note(row.get("timestamp"))
        if outer == "session_meta" and not self.at.session:
            self._note(session=body["id"], cwd=body.get("cwd"), version=body.get("cli_version"))
            self._note(parent=body.get("forked_from_id"), provider=body.get("model_provider"))
            self._note(branch=(body.get("git") or {}).get("branch"))
            self.at.subagent = "subagent" in f"{body.get('thread_source')} {body.get('source')}"
        elif outer == "turn_context" or kind == "thread_settings_applied":
            settings = body.get("thread_settings", body)
            self._note(model=settings.get("model"), provider=settings.get("model_provider_id"), cwd=settings.get("cwd"))
        elif kind == "task_complete":
            self._end_reply()
        elif kind == "item_completed":
            self._item(body["item"])
        elif kind == "user_message" and not _INSERTED.match(body["message"]):
            self._user(None, body["message"], has_items=False)
        elif kind == "agent_message" and outer == "event_msg" and not self._has_items:
            self._replied(None, body["message"])
        elif outer == "message":
            self._bare_message(body["role"], text_of(body["content"]))
        elif kind in ("function_call", "custom_tool_call") and not self._has_items:
            self._calls[body["call_id"]] = body
        elif kind in ("function_call_output", "custom_tool_call_output"):
            self._result(self._calls.pop(body["call_id"]), text_of(body["output"]))

    def _user(self, message_id: str | None, text: str, *, has_items: bool) -> None:
        self._has_items = has_items
        self._asked(message_id, typed(text))

    def _item(self, item: Row) -> None:
        kind, ok = item["type"], item.get("status") == "completed"
        if kind == "UserMessage":
            self._user(item["id"], text_of(item["content"]), has_items=True)
        elif kind == "AgentMessage":
            self._replied(item["id"], text_of(item["content"]))
        elif item.get("status") == "declined":
            return
        elif kind == "CommandExecution":
            self._ran(item["id"], _line(item["command"]), item.get("exit_code"), item.get("aggregated_output") or "")
        elif kind == "FileChange":
            for path in item["changes"]:
                self._did(item["id"], Action("edit", self._relative(path), ok))
        elif kind == "McpToolCall":
            self._did(item["id"], Action("other", f"{item['server']}.{item['tool']}", ok))

    def _bare_message(self, role: str, text: str) -> None:
        if role == "assistant":
            self._replied(None, text)
        elif _INSERTED.match(text):
            self._note(cwd=next(iter(re.findall(r"(?:<cwd>|Current working directory: )([^<\n]+)", text)), ""))
        elif role == "user":
            self._user(None, text, has_items=False)

    def _result(self, call: Row, output: str) -> None:
        given = json.loads(call["arguments"]) if "arguments" in call else {"input": call["input"]}
        command = given.get("command") or given.get("cmd") or ""
        if output.startswith('{"output"'):
            whole = json.loads(output)
            status, output = whole["metadata"]["exit_code"], whole["output"]
        elif found := _EXIT.search(output.partition("Output:")[0]):
            status = int(found[1])
        else:  # refused, or still running
            return
        if call["name"] == "apply_patch" or "apply_patch" in _line(command)[:20]:
            for path in _PATCHED.findall(given.get("input") or _line(command)):
                self._did(call["call_id"], Action("edit", self._relative(path), not status))
        elif command:
            self._ran(call["call_id"], _line(command), status, output)


def _line(command: str | list[str]) -> str:
    """A command as it would be typed, without the shell that Codex puts around it."""
    if isinstance(command, str):
        return command
    return command[-1] if len(command) > 2 and command[-2] in ("-c", "-lc", "-Command") else shlex.join(command)
