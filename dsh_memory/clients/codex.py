"""All that is particular to Codex."""

from __future__ import annotations

import json
import os
import re
import shlex
from pathlib import Path

from dsh_memory.clients.client import PLUGIN, Client, rows_in
from dsh_memory.clients.transcript import Reader, Row, text_of
from dsh_memory.core.model import ModelError, ModelReply, ModelRequest
from dsh_memory.i18n import Notice
from dsh_memory.store import disk
from dsh_memory.store.records import Action

_EDITOR_CONTEXT = re.compile(r"\A# (?:Context from my IDE|Files mentioned).*?^## My request[^\n]*:\n", re.DOTALL | re.M)
_INSERTED = re.compile(r"\s*(<[a-z]+_[a-z_]+>|# AGENTS\.md instructions)")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)
_TAIL_BYTES = 4_000_000
# No flag takes every tool away. These do, together with a list of models that asks for none.
_FEATURES = (
    *("hooks", "plugins", "apps", "memories", "shell_tool", "unified_exec", "view_image", "goals", "multi_agent"),
    *("sleep_tool", "image_generation", "tool_suggest"),
)
_SWITCHES = (
    *("agents.enabled", "tools.experimental_request_user_input.enabled", "skills.include_instructions"),
    *(f"include_{part}" for part in ("environment_context", "permissions_instructions")),
    "include_collaboration_mode_instructions",
)
_NO_TOOLS: Row = dict.fromkeys(("tool_mode", "apply_patch_tool_type", "multi_agent_version"))
_NO_TOOLS |= {"supports_search_tool": False, "experimental_supported_tools": []}


class CodexReader(Reader):
    """Today a turn is a row of items. Before, it was events beside the model's own calls, and at first those alone."""

    agent = "codex"
    _has_items = False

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
        self._asked(message_id, _EDITOR_CONTEXT.sub("", text))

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


class Codex(Client, frozen=True):
    reader = CodexReader
    title = "Codex"
    manifest = ".codex-plugin"
    failure_event = "PostToolUse"  # it has none for failures alone
    endpoint_variables = ("CODEX_HOME", "OPENAI_BASE_URL")
    logs_branch = False
    install_verbs = ("add", "remove")
    approval = "agents.approve.codex"

    def size(self, text: str) -> int:
        return len(text.encode(errors="replace"))

    def typed(self, prompt: str) -> str:
        return _EDITOR_CONTEXT.sub("", prompt).strip()

    def failure(self, event: Row) -> str:
        """Only the transcript has the exit status."""
        path, call = Path(event["transcript_path"]), event["tool_use_id"].encode()
        lines = disk.read_bytes(path, max(path.stat().st_size - _TAIL_BYTES, 0)).split(b"\n")
        rows = (disk.decode_line(line, Row) or {} for line in lines if call in line)
        has_failed = any(row.get("payload", {}).get("item", {}).get("exit_code") for row in rows)
        return str(event["tool_response"]) if has_failed else ""

    def callers(self, meta: Row, transcripts: dict[str, Path]) -> list[str]:
        return [self.reader.session_name(meta["sessionId"])] if {"sessionId", "threadId"} <= meta.keys() else []

    def plugins(self) -> dict[str, bool]:
        listed = json.loads(self.output("plugin", "list", "--json"))["installed"]
        return {plugin["pluginId"]: plugin["enabled"] for plugin in listed}

    def unapproved(self) -> list[Notice]:
        """Only its app server tells, and that stops at the end of its input, answered or not."""
        import subprocess
        import threading

        hello = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "dsh-memory", "version": "1"}}}
        asked = (hello, {"method": "initialized"}, {"id": 2, "method": "hooks/list", "params": {}})
        pipe, command = subprocess.PIPE, [self.program, "app-server"]
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, encoding="utf-8") as server:
            assert server.stdin and server.stdout
            (limit := threading.Timer(20, server.kill)).start()
            print(*map(json.dumps, asked), sep="\n", file=server.stdin, flush=True)
            answer = next((row for line in server.stdout for row in rows_in(line) if row.get("id") == 2), {})
            limit.cancel()
            server.kill()
        hooks = [hook for place in answer.get("result", {}).get("data", ()) for hook in place["hooks"]]
        states = {hook["trustStatus"] for hook in hooks if hook.get("pluginId") == PLUGIN}
        return [] if states == {"trusted"} else [Notice("agents.untrusted")]

    def complete(self, request: ModelRequest, model: str) -> ModelReply:
        import tempfile

        provider, _, model = model.partition("/") if "/" in model else ("openai", "", model)
        catalogue = [listed | _NO_TOOLS for listed in json.loads(self.output("debug", "models"))["models"]]
        servers = json.loads(self.output("mcp", "list", "--json", "--disable", "plugins"))
        settings: dict[str, object] = {"model_provider": provider, "web_search": "disabled", "project_doc_max_bytes": 0}
        settings |= {"model_reasoning_effort": "low", "notify": []}
        settings |= dict.fromkeys((*_SWITCHES, *(f"mcp_servers.{server['name']}.enabled" for server in servers)), False)
        files = {"model_instructions_file": request.system, "model_catalog_json": json.dumps({"models": catalogue})}
        with tempfile.TemporaryDirectory() as folder:
            for key, text in files.items():
                settings[key] = path = os.path.join(folder, key)
                Path(path).write_text(text, "utf-8")
            done = self.run(
                *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"),
                *(f"--disable={feature}" for feature in _FEATURES),
                *(f"--config={key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()),
                *([f"--model={model}"] if model else []),
                stdin=request.prompt.replace("$", "\\u0024"),  # the same in JSON, where $name would pull in that skill
                seconds=request.seconds,
            )
        rows = list(rows_in(done.stdout))
        said = [row["item"]["text"] for row in rows if row.get("item", {}).get("type") == "agent_message"]
        if done.returncode or not said:
            raise ModelError("CLIENT_FAILED")
        usage = rows[-1].get("usage", {})
        return ModelReply(said[-1], usage.get("input_tokens", 0) + usage.get("output_tokens", 0))
