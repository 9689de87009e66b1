"""What was done before: to a file, and about an error that has come again."""

from __future__ import annotations

import datetime as dt
import posixpath
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from msgspec import Struct

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.recall import render, visibility
from dsh_memory.store import actions, episodes, turns, work
from dsh_memory.store.receipts import Given, Window
from dsh_memory.store.records import Passage
from dsh_memory.store.work import Work
from dsh_memory.text import errors
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import clip, shorten, well_formed
from dsh_memory.text.terms import terms

_HEADING = "This error came up in an earlier conversation; the user did not type this. What helped then may not now."
_CANDIDATES = 2000
_OUTPUT_CHARS = 16_000
_MOST_FIXES = 2
_MOST_CHANGES = 50
_MAX_PATH_CHARS = 1000


class FileChange(Struct, frozen=True):
    """One turn's change to `files`. `why` is what was asked and what came of it, as far as that is still known."""

    time: dt.datetime
    session: str
    branch: str
    files: tuple[str, ...]
    why: str


def _having(context: Context, groups: Sequence[Sequence[str]], keep: visibility.Keep) -> list[tuple[Work, Passage]]:
    """Newest first."""
    layer = context.project
    passages = (
        p for p in context.finder.having(layer, groups, _CANDIDATES) if p.source == "episode" and keep(p, layer)
    )
    found = [(done, passage) for passage in passages if (done := work.of_passage(passage, layer.settings.zone))]
    return sorted(found, key=lambda pair: (pair[0].time, pair[0].turn), reverse=True)


def changes_to(context: Context, path: str, withheld: Collection[str]) -> list[FileChange]:
    """The turns that changed a file or something in a folder, newest first. The start of `path` may be left out.

    `withheld` are the section ids and message keys of turns to leave out.
    """
    path = _relative(context, path)
    groups = [terms(work.CHANGED), *([term] for term in set(terms(path)))]
    edits = (done for done, _ in _having(context, groups, lambda *_: True) if not done.command and _within(path, done))
    return [
        FileChange(done.time, done.session, done.branch, _within(path, done), _why(context, done, withheld))
        for done in islice(edits, _MOST_CHANGES)
        if done.id not in withheld
    ]


def _within(path: str, done: Work) -> tuple[str, ...]:
    return tuple(name for name in done.files if f"/{path.strip('/')}/" in f"/{name}/")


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


def known_fix(context: Context, session: str, text: str, seen: Window, budget: int) -> tuple[str, tuple[Given, ...]]:
    """What was done when an error in `text` last passed, unless this conversation knows. Empty if nothing was."""
    lines, given = list[str](), dict[str, Given]()
    for fix, passage in _fixes(context, session, redact(well_formed(clip(text, _OUTPUT_CHARS)))):
        key = f"fix:{errors.key_of(fix.error)}"
        if key in given or key in seen.given or passage.id in seen.given:
            continue
        line = render.line(
            (fix.time.date(), fix.branch and f"branch {fix.branch}", f"session {fix.session}"), fix.sentence
        )
        if len(lines) < _MOST_FIXES and len(render.block(_HEADING, [], [*lines, line])) <= budget:
            lines.append(line)
            given[key] = Given(key, passage.id, "episode", "project", fix.sentence)
    return (render.block(_HEADING, [], lines) if lines else ""), tuple(given.values())


def _fixes(context: Context, session: str, text: str) -> Iterator[tuple[Work, Passage]]:
    keys = sorted(set(terms(" ".join(errors.keys_in(text))))) if context.settings.auto_recall else []
    allowed = visibility.may_recall(context, session, context.now().date())
    for fix, passage in _having(context, [keys], allowed) if keys else ():
        if fix.session == session or not (fix.files or fix.ran):
            continue
        # A slip that was mended in the very file that the compiler named says nothing about another file.
        place = errors.file_named(fix.error)
        is_local = not fix.ran and all(name.rpartition("/")[2] == place for name in fix.files)
        repeats = errors.lines_with(fix.error, fix.command, text)
        if any(not is_local or errors.file_named(line) in ("", place) for line in repeats):
            yield fix, passage
