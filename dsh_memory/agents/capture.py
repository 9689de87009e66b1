"""Records what a transcript has gained since its bookmark."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dsh_memory.clients import CLIENTS, bookmarks
from dsh_memory.clients.bookmarks import Bookmark
from dsh_memory.clients.transcript import Position, Reader
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import disk, git
from dsh_memory.store.records import Message, Turn

if TYPE_CHECKING:
    from dsh_memory.runtime import Runtime

_IDLE_SECONDS = 600
_STALE_SECONDS = 7 * 86_400
_CATCH_UP_SECONDS = 1.5


def read(mark: Bookmark) -> tuple[Reader, Iterator[Turn]]:
    """The turns from the last recorded one on. A line that is still being written is left for the next time."""
    reader = CLIENTS[mark.agent].reader(mark.last_turn if mark.unread >= 0 else None)

    def lines() -> Iterator[bytes]:
        with suppress(FileNotFoundError), open(mark.transcript, "rb") as file:
            file.seek(reader.at.offset)
            yield from (line for line in file if line.endswith(b"\n"))

    return reader, reader.turns(lines(), mark.recorded)


def said(mark: Bookmark) -> list[Message]:
    """The user's words in the latest turn."""
    return [turn.messages[0] for turn in read(mark)[1] if not turn.subagent][-1:]


def inherit(runtime: Runtime, mark: Bookmark) -> None:
    """Give a fork what its parent had, as soon as its transcript names that."""
    if mark.is_new_fork:
        reader, turns = read(mark)
        deque(turns, maxlen=0)  # the parent is the conversation of the last turn that was copied
        if reader.at.parent:
            runtime.branched(mark.workspace, mark.session, reader.session_name(reader.at.parent), mark.opened)
        if reader.at.parent or reader.understood:
            mark.is_new_fork = False
            bookmarks.save(runtime.home, mark)


def _overhear(runtime: Runtime, mark: Bookmark) -> None:
    """Each hook is a new process. A fork's transcript need not say what its parent heard, or when."""
    from dsh_memory.learn import off

    context = runtime.context(mark.workspace)
    if context.excluded.was_off(mark.session) and not context.excluded.is_off(mark.session):
        reader, turns = read(replace(mark, last_turn=Position()))
        whole = list(turns)
        off.overhear_all(context, mark.session, [] if reader.at.parent else whole)


def record(runtime: Runtime, mark: Bookmark) -> Reader | None:
    """Returns the reader, if there was anything to read. Reading a turn twice stores it once."""
    if not mark.unread or not os.path.exists(mark.transcript):
        return None
    inherit(runtime, mark)
    _overhear(runtime, mark)
    reader, turns = read(mark)
    branch = "" if CLIENTS[mark.agent].logs_branch else git.branch_of(Path(mark.workspace))
    for turn in turns:
        if turn.route and not (mark.is_resumed and turn.messages[-1].time < mark.opened):
            messages = [replace(message, branch=branch or message.branch) for message in turn.messages]
            route = replace(turn.route, provider=mark.provider)
            runtime.turn_end(mark.workspace, replace(turn, messages=messages, route=route))
            # The deadline may end a long backlog.
            bookmarks.save(runtime.home, replace(mark, last_turn=reader.last_turn))
    mark.last_turn, mark.recorded = reader.last_turn, reader.at.offset
    bookmarks.save(runtime.home, mark)
    return reader


def catch_up(runtime: Runtime, workspace: str) -> None:
    """Record what no hook was called for, as after a crash: here at once, and elsewhere when it has lain idle."""
    deadline = time.monotonic() + _CATCH_UP_SECONDS
    for mark in sorted(bookmarks.every(runtime.home), key=lambda mark: mark.workspace != workspace):
        changed = max((disk.stamp(mark.transcript) or (0,))[0] / 1e9, mark.opened.timestamp())
        idle = time.time() - changed
        if time.monotonic() < deadline and (mark.workspace == workspace or idle > _IDLE_SECONDS):
            with suppress(DshMemoryError):  # another project's trouble must not cost this one its snapshot
                if os.path.isdir(mark.workspace):
                    record(runtime, mark)
                if idle > _STALE_SECONDS:
                    bookmarks.close(runtime.home, mark)
