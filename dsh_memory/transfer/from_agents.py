"""The transcripts that a client has kept, as a source for `import`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice, takewhile
from pathlib import Path

from msgspec.structs import replace

from dsh_memory.clients import CLIENTS, bookmarks
from dsh_memory.clients.transcript import Reader
from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import git, places
from dsh_memory.store.records import Turn
from dsh_memory.transfer import streams
from dsh_memory.transfer.batch import Advance, ImportSource, Read

_HEAD_LINES = 1000
_PLACES = {
    "claude": ("CLAUDE_CONFIG_DIR", "projects/*/*.jsonl"),
    "codex": ("CODEX_HOME", "*sessions/**/rollout-*.jsonl*"),  # archived and compressed ones too
}


def folder_of(agent: str) -> Path:
    return Path(os.environ.get(_PLACES[agent][0]) or f"~/.{agent}").expanduser()


def _head(agent: str, path: Path) -> Reader:
    """A reader that has come as far as the first message."""
    reader = CLIENTS[agent].reader()
    list(reader.turns(takewhile(lambda _: not reader.understood, islice(streams.lines(path), _HEAD_LINES))))
    return reader


def reader_of(home: Path, path: Path) -> Read | None:
    return next((partial(_turns, home, agent) for agent in CLIENTS if _head(agent, path).understood), None)


def of_project(context: Context, agent: str, workspaces: Sequence[Path]) -> ImportSource:
    """A transcript says where it began. The name of its folder does not: `a-b` and `a/b` share one."""

    @cache
    def is_ours(began: Path) -> bool:
        near = next(folder for folder in (began, *began.parents) if os.path.isdir(folder))
        # A removed worktree or folder belongs to the repository around it.
        is_known = near == began or git.root_of(near)
        project = is_known and places.locate(context.home, near, context.settings).project
        return began in workspaces or project == context.project.project

    source = ImportSource("conversations")
    paths = folder_of(agent).glob(_PLACES[agent][1])
    # Oldest first, since a fork repeats the turns of its parent.
    for path in sorted(filter(Path.is_file, paths), key=os.path.getmtime):
        try:
            began = Path(_head(agent, path).at.workspace)
        except DshMemoryError as error:
            source.leave_out(error.notice)
            continue
        with suppress(OSError, ValueError):
            if began.is_absolute() and is_ours(began.resolve()):
                source.files[path] = partial(_turns, context.home, agent)
    source.remarks += [] if source.files else [Notice("import.noHistory", {"agent": CLIENTS[agent].title})]
    return source


def _turns(home: Path, agent: str, path: Path, source: ImportSource, advance: Advance) -> Iterator[Turn]:
    client = CLIENTS[agent].of(home)
    reader, bookmark_of = client.reader(), cache(partial(bookmarks.bookmark_of, home))
    source.recognised(client.title)

    def lines() -> Iterator[bytes]:
        for number, line in enumerate(streams.lines(path, advance), 1):
            if line.decode(errors="ignore").encode() != line:
                source.remarks += [Notice("import.badCharacter", {"path": str(path), "line": number})]
            yield line

    for turn in reader.turns(lines()):
        # The hooks record what is said while they follow a conversation, and its last turn may not be over.
        mark = bookmark_of(turn.session)
        if turn.route and not (mark and turn.messages[-1].time >= mark.opened):
            yield replace(turn, route=replace(turn.route, provider=client.provider))
    for number in reader.damaged:
        source.leave_out(Notice("import.badLine", {"path": str(path), "line": number}))
