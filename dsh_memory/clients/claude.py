"""All that is particular to Claude Code."""

from __future__ import annotations

import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from dsh_memory.clients.client import Client, rows_in
from dsh_memory.clients.transcript import Reader, Row, text_of
from dsh_memory.core.model import ModelError, ModelReply, ModelRequest
from dsh_memory.store.records import Action
from dsh_memory.text.errors import error_line

_FILE_TOOLS = ("Read", "Write", "Edit", "MultiEdit", "NotebookEdit")
# What the client and its editor extensions put into the user's messages.
_INSERTED = re.compile(
    r"<((?:local-command|bash|task|teammate|system|user-prompt-submit|ide)[-_][\w-]+)[ >].*?(?:</\1>|\Z)"
    r"|^\[Request interrupted by user.*",
    re.DOTALL,
)
_TYPED = ("prompt", None)
_SLASH_COMMAND = re.compile(r"<command-(?:name|args)>(.*?)</command-", re.DOTALL)
_EXIT = re.compile(r"Exit code (-?\d+)")
_NOT_RUN = re.compile(r"The user doesn't want|Permission (to|for) |Claude requested permission|\[Request interrupted")
# No settings are read: their `env` could name another endpoint than the one that our environment has from the hook.
_BARE_CALL = (
    *("-p", "--safe-mode", "--tools=", "--setting-sources=", "--strict-mcp-config", "--disable-slash-commands"),
    *("--no-session-persistence", "--input-format=stream-json", "--output-format=stream-json", "--verbose"),
)
_FLUSH_SECONDS = 2  # a tool can be called before its line is in the transcript
_TAIL_BYTES = 1_000_000
_REFUSALS = {401: "AUTH", 403: "AUTH", 404: "UNKNOWN_MODEL", 429: "RATE_LIMIT"}


class ClaudeReader(Reader):
    agent = "claude"

    def _hear(self, row: Row) -> None:
        kind = row["type"]
        if kind not in ("user", "assistant", "attachment") or row.get("isSidechain"):
            self.understood |= bool(row.get("isSidechain"))
            self._note(version=row.get("version"))
            return
        self._note(row["timestamp"], session=row["sessionId"], cwd=row.get("cwd"), version=row.get("version"))
        if kind == "assistant":
            self._assistant(row)
        elif kind == "user" and any(map(_is_result, row["message"]["content"])):
            for block in filter(_is_result, row["message"]["content"]):
                self._result(block, row)
        elif kind == "user":
            self._user(row, row, text_of(row["message"]["content"]))
        elif (queued := row["attachment"])["type"] == "queued_command" and queued.get("commandMode") in _TYPED:
            self._user(row, queued, text_of(queued["prompt"]))  # typed while the model was at work

    def _branch(self, row: Row) -> None:
        self.at.branch = "" if row.get("gitBranch") == "HEAD" else str(row.get("gitBranch") or "")

    def _user(self, row: Row, marks: Row, text: str) -> None:
        is_inserted = marks.get("isMeta") or marks.get("isCompactSummary") or marks.get("promptSource") == "system"
        is_command = text.startswith("<command-")
        words = " ".join(_SLASH_COMMAND.findall(text)) if is_command else _INSERTED.sub("", text).strip()
        self._end_reply()
        if words and not is_inserted and (marks.get("origin") or {}).get("kind", "human") == "human":
            self._branch(row)
            self._asked(row["uuid"], words, needs_reply=is_command)

    def _assistant(self, row: Row) -> None:
        message = row["message"]
        if message.get("model") == "<synthetic>":  # the client's own words, such as an API error
            return
        self._note(model=row.get("requestedModel") or message.get("model"))
        self._branch(row)
        # A fork copies the earlier turns. They keep the name under which they are stored already.
        origin = (row.get("forkedFrom") or {}).get("sessionId") or row.get("requestSessionId")
        if origin and origin != self.at.session:
            self._held_in = self.at.parent = str(origin)
        if text := text_of(message["content"]):
            self._replied(row["uuid"], text)
        self._calls.update((b["id"], b) for b in message["content"] if isinstance(b, dict) and b["type"] == "tool_use")

    def _result(self, block: Row, row: Row) -> None:
        call = self._calls.pop(block["tool_use_id"])
        name, given, output, ok = call["name"], call["input"], text_of(block.get("content")), not block.get("is_error")
        if not ok and _NOT_RUN.match(output):
            return
        if name == "AskUserQuestion" and ok:
            answers = row["toolUseResult"]["answers"]
            self._end_reply()
            self._replied(call["id"], "\n".join(answers))
            self._asked(row["uuid"], "\n".join(answers.values()))
        elif name in ("Bash", "PowerShell"):
            if ok:
                self._ran(call["id"], given["command"], None if given.get("run_in_background") else 0, "")
            elif status := _EXIT.match(output):  # any other error means that it was not allowed to run
                self._ran(call["id"], given["command"], int(status[1]), output)
            elif "promptId" not in row and error_line(output):  # early versions gave the output alone
                self._ran(call["id"], given["command"], 1, output)
        elif name in _FILE_TOOLS:
            path = self._relative(given.get("file_path") or given["notebook_path"])
            detail = "" if ok else re.sub("</?tool_use_error>", "", output).partition("\n")[0]
            self._did(call["id"], Action("read" if name == "Read" else "edit", path, ok, detail))
        else:
            self._did(call["id"], Action("other", str(name), ok))


def _is_result(block: str | Row) -> bool:
    return isinstance(block, dict) and block.get("type") == "tool_result"


def _has_made(transcript: Path, call: str) -> bool:
    """Whether the conversation, or a subagent of it, has lately made this tool call."""
    for path in (transcript, *transcript.with_suffix("").glob("subagents/**/*.jsonl")):
        with suppress(OSError), path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
            if json.dumps(call).encode() in file.read():
                return True
    return False


class Claude(Client, frozen=True):
    reader = ClaudeReader
    title = "Claude Code"
    manifest = ".claude-plugin"
    failure_event = "PostToolUseFailure"
    endpoint_variables = (
        *("CLAUDE_CONFIG_DIR", "ANTHROPIC_BASE_URL"),
        *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
    )
    logs_branch = True
    install_verbs = ("install", "uninstall")
    approval = "agents.approve.claude"

    def size(self, text: str) -> int:
        return len(text.encode("utf-16-le", "replace")) // 2  # as JavaScript counts

    def typed(self, prompt: str) -> str:
        return _INSERTED.sub("", prompt).strip()

    def failure(self, event: Row) -> str:
        return "" if event.get("is_interrupt") else str(event["error"])

    def callers(self, meta: Row, transcripts: dict[str, Path]) -> list[str]:
        """The id in a server's environment goes stale at /clear, so the call is looked for in the transcripts."""
        if not (call := meta.get("claudecode/toolUseId")):
            return []
        deadline = time.monotonic() + _FLUSH_SECONDS
        while transcripts and time.monotonic() < deadline:
            if found := [session for session, path in transcripts.items() if _has_made(path, call)]:
                return found
            time.sleep(0.05)
        first = self.reader.session_name(os.environ.get("CLAUDE_CODE_SESSION_ID", "unknown"))
        return list(dict.fromkeys([first, *transcripts]))

    def plugins(self) -> dict[str, bool]:
        return {plugin["id"]: plugin["enabled"] for plugin in json.loads(self.output("plugin", "list", "--json"))}

    def complete(self, request: ModelRequest, model: str) -> ModelReply:
        # Without `client_composed`, an @path in the conversation would send that file along.
        message = {"type": "user", "client_composed": True, "message": {"role": "user", "content": request.prompt}}
        done = self.run(
            *(*_BARE_CALL, f"--system-prompt={request.system}", *([f"--model={model}"] if model else [])),
            stdin=json.dumps(message) + "\n",
            seconds=request.seconds,
            CLAUDE_CODE_MAX_OUTPUT_TOKENS=str(request.max_tokens),
            CLAUDE_CODE_MAX_RETRIES="1",
            CLAUDE_CODE_EFFORT_LEVEL="low",
            MAX_THINKING_TOKENS="0",
        )
        result: Row = next((row for row in rows_in(done.stdout) if row.get("type") == "result"), {"is_error": True})
        if result["is_error"]:
            raise ModelError(_REFUSALS.get(result.get("api_error_status", 0), "CLIENT_FAILED"))
        return ModelReply(
            result["result"], sum(n for kind, n in result["usage"].items() if kind.endswith("put_tokens"))
        )
