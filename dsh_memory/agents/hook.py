"""The process that a client starts for an event. Whatever happens, it ends in time, and with status 0."""

from __future__ import annotations

import datetime as dt
import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dsh_memory.agents import capture
from dsh_memory.clients import CLIENTS, bookmarks
from dsh_memory.clients.bookmarks import Bookmark
from dsh_memory.clients.client import CONTEXT_LIMIT, SWITCH, Client, folder_in
from dsh_memory.clients.transcript import COMMAND, Position, Row
from dsh_memory.hookspecs import Injection, Prompt
from dsh_memory.i18n import DshMemoryError, Notice, system_language
from dsh_memory.store import disk, settings_file

if TYPE_CHECKING:
    from dsh_memory.runtime import Runtime

DEADLINE_SECONDS = 5
_LOOK_BACK_BYTES = 2_000_000
_SHRINKINGS = 4


def warning_file(home: Path, client: Client) -> Path:
    """Holds the last fault, for `doctor`."""
    return folder_in(home) / f"{client.name}.warning"


class Hook:
    """One event. `send` gets the one answer, if there is any."""

    def __init__(self, home: Path, client: Client, event: Row, send: Callable[[Row], None]) -> None:
        self.home, self.client, self.event, self.send = home, client, event, send
        self.kind, self.session = event["hook_event_name"], client.reader.session_name(event["session_id"])
        self.command = COMMAND.fullmatch(client.typed(event.get("prompt", "")))

    def run(self) -> None:
        if self.kind == "SubagentStart":
            self._give(lambda runtime: [Injection(runtime.standing_rules(self.mark.workspace, self.session))])
        elif self.event.get("agent_id"):
            return
        elif self.kind == "SessionStart":
            self._start()
        elif self.kind == "UserPromptSubmit":
            self._obey(self.command[1].lower()) if self.command else self._prompt()
        elif self.kind in ("Stop", "SessionEnd"):
            self._stop()
        elif output := self.client.failure(self.event):
            self._give(lambda runtime: [runtime.known_fix(self.mark.workspace, self.session, output) or Injection("")])
        if "runtime" in vars(self):
            self.runtime.close()

    def _open(self, **settings: int) -> Runtime:
        from dsh_memory.runtime import Runtime  # Codex calls after each command, and a success needs none of it

        return Runtime(self.home, config=settings_file.profile_settings(self.home, self.client.profile) | settings)

    @cached_property
    def runtime(self) -> Runtime:
        return self._open()

    @cached_property
    def mark(self) -> Bookmark:
        mark, source = bookmarks.bookmark_of(self.home, self.session), self.event.get("source", "")
        if mark is None:
            place = (self.event["transcript_path"], self.event["cwd"], self.client.provider)
            is_resumed = source not in ("startup", "clear") and self.kind not in ("Stop", "SessionEnd")
            now = dt.datetime.now(dt.timezone.utc)
            mark = Bookmark(self.client.name, self.session, *place, now, is_resumed, source == "fork")
            bookmarks.save(self.home, mark)
        elif mark.transcript != self.event["transcript_path"] and not self.event.get("agent_id"):
            mark.transcript, mark.last_turn, mark.recorded = self.event["transcript_path"], Position(), 0
            bookmarks.save(self.home, mark)
        return mark

    def _start(self) -> None:
        mark, source = self.mark, self.event["source"]
        capture.catch_up(self.runtime, mark.workspace)
        if source == "resume" and mark.provider != self.client.provider:
            self.mark = mark = bookmarks.bookmark_of(self.home, self.session) or mark
            mark.provider = self.client.provider
            bookmarks.save(self.home, mark)
        if source == "compact":
            self.runtime.compacted(mark.workspace, self.session, dt.datetime.now(dt.timezone.utc))
        self._recall(Prompt(self.session, ""))
        self._distil(least=1)

    def _prompt(self) -> None:
        mark, text = self.mark, self.client.typed(self.event["prompt"])
        if not text:
            return
        is_near = mark.recorded + mark.unread - mark.last_turn.offset < _LOOK_BACK_BYTES
        earlier = [turn.messages[0].text for turn in capture.read(mark)[1] if len(turn.messages) > 1] if is_near else []
        self._recall(Prompt(self.session, text, "".join(earlier[-1:])))

    def _recall(self, prompt: Prompt) -> None:
        def gather(runtime: Runtime) -> list[Injection]:
            guidance = runtime.guidance() if runtime.snapshot_due(self.mark.workspace, self.session) else ""
            guidance = guidance.replace("types /memory forget", "runs dsh-memory forget in a terminal")
            return [Injection(guidance), *runtime.inject(self.mark.workspace, prompt)]

        self._give(gather)

    def _give(self, gather: Callable[[Runtime], list[Injection]]) -> None:
        """The client would cut what is too long. We ask for less, so that a receipt names only what the model got."""
        capture.inherit(self.runtime, self.mark)
        if self.mark.is_new_fork:  # until its transcript is written, we cannot know whether its parent was off
            return
        if not self.is_readable:
            return
        given, settings = gather(self.runtime), self.runtime.settings
        rooms = {"injectChars": settings.inject_chars, "recallChars": settings.recall_chars}
        for _ in range(_SHRINKINGS):
            if (size := self.client.size(text := _joined(given))) > CONTEXT_LIMIT:
                rooms = {key: int(min(room, len(text)) * 0.9 * CONTEXT_LIMIT / size) for key, room in rooms.items()}
                given = gather(smaller) if self._is_readable(smaller := self._open(**rooms)) else []
        while self.client.size(_joined(given)) > CONTEXT_LIMIT:
            given.remove(max(given, key=lambda injection: len(injection.text)))
        if text := _joined(given):
            self.send(self._context(text))
        for receipt in filter(None, (injection.receipt for injection in given)):
            self.runtime.logged(self.mark.workspace, receipt)

    @cached_property
    def is_readable(self) -> bool:
        return self._is_readable(self.runtime)

    def _is_readable(self, runtime: Runtime) -> bool:
        """No turn waits for a rebuild."""
        from dsh_memory.agents import indexer

        return indexer.start_if_due(runtime.context(self.mark.workspace), self.client)

    def _context(self, text: str) -> Row:
        return {"hookSpecificOutput": {"hookEventName": self.kind, "additionalContext": text}}

    def _tell(self, text: str) -> None:
        """Not every screen shows a hook's message, so the answer to a command is also left to the model."""
        relay = f"That was a command to dsh-memory, not to you. Give the user its answer, and do nothing else:\n{text}"
        self.send({"systemMessage": text, **(self._context(relay[: CONTEXT_LIMIT // 4]) if self.command else {})})

    def _obey(self, command: str) -> None:
        with suppress(DshMemoryError):
            capture.record(self.runtime, self.mark)  # while the switch still stands as it did for those turns
        reply = self.runtime.command(self.mark.workspace, command, self.session)
        self._tell(reply.text.replace("/memory ", "memory "))

    def _stop(self) -> None:
        mark, fault = self.mark, warning_file(self.home, self.client)
        reader = capture.record(self.runtime, mark)
        if reader and reader.understood:
            fault.unlink(missing_ok=True)
        elif reader and self.kind == "Stop":
            version = reader.at.version or self.client.output("--version")
            raise DshMemoryError("agents.unknownTranscript", agent=self.client.title, version=version)
        if self.kind == "SessionEnd":
            bookmarks.close(self.home, mark)
        if not self.is_readable:
            return
        self._distil(least=self.runtime.settings.distill_every_turns if self.kind == "Stop" else 1)
        expired, today = self.runtime.context(mark.workspace).project.cache / "expired-on", str(dt.date.today())
        if self.kind == "Stop" and expired.parent.is_dir() and disk.read_bytes(expired) != today.encode():
            disk.replace(expired, today.encode())
            self.runtime.memory(mark.workspace).prune()  # there may be no DSH to do it

    def _distil(self, least: int) -> None:
        if self.client.name in self.runtime.settings.agent_distill and self.is_readable:
            from dsh_memory.agents import worker

            worker.start_if_due(self.runtime.context(self.mark.workspace), self.client, self.session, least)

    def report(self, notice: Notice) -> None:
        """A fault is shown when it is new, at each start, and always in answer to a command."""
        try:
            language = self.runtime.language
        except DshMemoryError:
            language = system_language()
        fault, text = warning_file(self.home, self.client), f"dsh-memory: {notice.say(language)}"
        if self.command:
            self._tell(f"{text} {Notice('agents.notObeyed').say(language)}")
        elif self.kind == "SessionStart" or disk.read_bytes(fault) != text.encode():
            self._tell(text)
        disk.replace(fault, text.encode())


def _joined(given: list[Injection]) -> str:
    return "\n\n".join(injection.text for injection in given if injection.text)


def main(agent: str, home: str) -> None:
    # Anything else on stdout, such as a plugin's print(), would reach the model as context.
    output, once, hook = os.fdopen(os.dup(1), "w"), threading.Lock(), None
    os.dup2(2, 1)

    def send(answer: Row) -> None:
        if once.acquire(blocking=False):
            print(json.dumps(answer), file=output, flush=True)

    def end(notice: Notice | None) -> None:
        with suppress(BaseException):
            if notice and hook:
                hook.report(notice)
        os._exit(0)

    threading.Timer(DEADLINE_SECONDS, end, [Notice("agents.late", {"seconds": DEADLINE_SECONDS})]).start()
    try:
        event = json.loads(sys.stdin.buffer.read())
        # With no transcript it is an ephemeral run, or DSH, which can run other clients' hooks and records for itself.
        if os.environ.get(SWITCH) != "off" and event.get("transcript_path"):
            hook = Hook(Path(home), CLIENTS[agent].of(Path(home)), event, send)
            hook.run()
    except DshMemoryError as error:
        end(error.notice)
    except BaseException as error:
        sys.excepthook(*sys.exc_info())
        end(Notice("bridge.failed", {"kind": type(error).__name__}))
    end(None)
