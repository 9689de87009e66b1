"""From the lines of a client's transcript to turns. Each client's subclass says what its lines mean."""

from __future__ import annotations

import copy
import datetime as dt
import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from dsh_memory.store import git
from dsh_memory.store.records import Action, Message, Route, Turn
from dsh_memory.text.errors import error_line

Row = dict[str, Any]
# Said to us and not to the model, so it is no turn.
COMMAND = re.compile(r"\s*/?(?:dsh-)?memory +(off|on|status)\s*", re.IGNORECASE)
_OWN_TOOL = re.compile(r"dsh.memory|^memory\.memory")  # Codex names the server, and not its plugin


class Position(Struct):
    """What is known of a conversation at byte `offset`. It holds none of its words, and a reader can start from it."""

    offset: int = 0
    number: int = 0  # of the latest turn
    session: str = ""  # like `parent`, as the client names it
    parent: str = ""  # the conversation that this one was forked from
    subagent: bool = False
    workspace: str = ""  # where it began
    cwd: str = ""
    branch: str = ""
    provider: str = ""
    model: str = ""
    version: str = ""  # the client's

    @property
    def held_with(self) -> str:
        return f"{self.provider}/{self.model}" if self.provider else self.model


class Reader:
    """Reads one transcript, holding one turn at a time. Lines of an unknown kind or shape are skipped."""

    agent: ClassVar[str]

    def __init__(self, start: Position | None = None) -> None:
        self.at = copy.copy(start or Position())
        self.last_turn = copy.copy(self.at)  # where the latest turn begins, which may yet go on
        self.damaged: list[int] = []  # the numbers of the lines that are not JSON
        self.understood = False  # some line was a message or a tool call
        self._time = dt.datetime.now(dt.timezone.utc)
        self._said: list[Message] = []
        self._actions: list[Action] = []
        self._calls: dict[str, Row] = {}  # of tools, by id, until their results come
        self._reply_id = self._prose = self._held_in = self._held_with = ""
        self._reply_time, self._needs_reply = self._time, False
        self._finished: list[Turn] = []

    @classmethod
    def session_name(cls, session: str) -> str:
        """Our name for a conversation, which shows the agent that it was held in."""
        return f"{cls.agent}-{session}"

    def turns(self, lines: Iterable[bytes], recorded: int = 0) -> Iterator[Turn]:
        """The last may be unfinished. A reply ends at byte `recorded`, so that a later reading repeats none of it."""
        for number, line in enumerate(lines, 1):
            if self.at.offset == recorded:
                self._end_reply()
            try:
                self._hear(json.loads(line.decode("utf-8-sig", "replace")))
            except (json.JSONDecodeError, RecursionError):
                self.damaged += [number] if line.strip() else []
            except (LookupError, TypeError, AttributeError, ValueError, msgspec.ValidationError):
                pass
            self.at.offset += len(line)
            while self._finished:
                yield self._finished.pop()
        self._end_turn()
        while self._finished:
            yield self._finished.pop()

    def _hear(self, row: Row) -> None:
        raise NotImplementedError

    def _note(self, time: str | None = None, **known: object) -> None:
        """Take a line's time, and the fields of `Position` that it gives."""
        if time:
            moment = msgspec.convert(time, dt.datetime)
            self._time = moment if moment.tzinfo else moment.replace(tzinfo=dt.timezone.utc)
        for name, value in known.items():
            if isinstance(value, str) and value:
                setattr(self.at, name, value)
        self.at.workspace = self.at.workspace or self.at.cwd

    def _asked(self, message_id: str | None, text: str, *, needs_reply: bool = False) -> None:
        """The user's words begin a turn. With `needs_reply` they may have been for the client alone."""
        self._end_turn()
        self.understood, self.last_turn = True, copy.copy(self.at)
        self.at.number += 1
        self._held_in, self._held_with, self._needs_reply = self.at.session, self.at.held_with, needs_reply
        if not COMMAND.fullmatch(text):
            self._said = [Message(self._id(message_id), "", self._time, "user", text.strip(), (), self.at.branch)]

    def _replied(self, message_id: str | None, text: str = "") -> None:
        """A reply is the last prose with all that was done, and has the id of the last of these."""
        self.understood, self._prose = True, text.strip() or self._prose
        self._reply_id, self._reply_time = self._id(message_id), self._time
        self._held_with = self.at.held_with  # by the turn's end, the user may have chosen another

    def _ran(self, call: str | None, command: str, status: int | None, output: str) -> None:
        """A `status` of None means that the command was still running."""
        detail = (error_line(output) or f"exit code: {status}") if status else ""
        self._did(call, Action("other" if status is None else "run", command.strip(), not status, detail))

    def _did(self, call: str | None, action: Action) -> None:
        if not (action.tool == "other" and _OWN_TOOL.search(action.target)):
            self._replied(call)
            self._actions.append(action)

    def _relative(self, path: str) -> str:
        """From the root of the work tree, which may be another one of the repository that it began in."""
        full = Path(os.path.normpath(Path(self.at.cwd, path)))
        (here, repository), (start, own) = _tree(self.at.cwd), _tree(self.at.workspace)
        roots = [here, start] if repository == own else [start]
        return next((full.relative_to(root) for root in roots if full.is_relative_to(root)), full).as_posix()

    def _id(self, given: str | None) -> str:
        return str(given or f"at{self.at.offset}")[:100]

    def _end_reply(self) -> None:
        if self._said and (self._prose or self._actions):
            reply = (self._reply_time, "assistant", self._prose, tuple(self._actions), self.at.branch)
            self._said.append(Message(self._reply_id, "", *reply))
        self._prose, self._actions = "", []

    def _end_turn(self) -> None:
        self._end_reply()
        if len(self._said) > self._needs_reply:
            at, session = self.at, self.session_name(self._held_in)
            messages = [msgspec.structs.replace(message, session=session) for message in self._said]
            route = Route(f"agent:{self.agent}", self._held_with)
            self._finished.append(Turn(session, at.number, messages, route=route, subagent=at.subagent))
        self._said = []


def text_of(content: str | list[Row] | None) -> str:
    """Both clients write a message as a string, or as blocks of which some have text."""
    return content if isinstance(content, str) else "\n".join(b["text"] for b in content or () if "text" in b)


@cache
def _tree(folder: str) -> tuple[Path, Path]:
    """The work tree around `folder`, and the main one of its repository."""
    root = git.root_of(Path(folder)) if folder and os.path.isdir(folder) else None
    return (root, git.main_tree(root)) if root else (Path(folder), Path(folder))
