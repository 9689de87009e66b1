"""What was done to a file or folder, when and why."""

from __future__ import annotations

import datetime as dt
import posixpath
from collections.abc import Collection

from msgspec import Struct

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.recall import past_work
from dsh_memory.store import actions, episodes, turns
from dsh_memory.store.work import Work
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import shorten, well_formed

_MAX_PATH_CHARS = 1000


class FileChange(Struct, frozen=True):
    """One turn's change to `files`. `why` is what was asked and what came of it, as far as that is still known."""

    time: dt.datetime
    session: str
    branch: str
    files: tuple[str, ...]
    why: str


def changes(context: Context, path: str, withheld: Collection[str]) -> list[FileChange]:
    """The latest first. `withheld` are the section ids and message keys of turns to leave out."""
    wanted = _relative(context, path)
    return [
        FileChange(
            done.time, done.session, done.branch, past_work.within(wanted, done.files), _why(context, done, withheld)
        )
        for done in past_work.changes_to(context, wanted)
        if done.id not in withheld
    ]


def _relative(context: Context, given: str) -> str:
    """A path as it is typed or pasted, in the form in which actions name it."""
    text = well_formed(given).strip().strip("\"'`").removeprefix("@")
    text = actions.relative(text, (context.workspace, context.project.project))
    text = posixpath.normpath(text.replace("\\", "/"))
    if not text.strip("./") or len(text) > _MAX_PATH_CHARS:
        raise DshMemoryError("input.filePath", value=given[:40])
    return text


def _why(context: Context, done: Work, withheld: Collection[str]) -> str:
    """The turn's line in its episode. An imported turn has none, but stays in the log."""
    if done.turn:
        return next((line.text for line in episodes.read(context.project, done.session) if line.turn == done.turn), "")
    end = done.time + dt.timedelta(minutes=1)
    said = [m for m in turns.on_day(context.project, done.time.date()) if m.session == done.session and m.time < end]
    edited = [at for at, m in enumerate(said) if m.time >= done.time and done.files[0] in (a.target for a in m.actions)]
    asked = [message for message in said[: edited[0] if edited else 0] if message.is_human]
    return shorten(redact(asked[-1].text), 200) if asked and asked[-1].key not in withheld else ""
