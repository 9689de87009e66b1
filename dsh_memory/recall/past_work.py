"""What was done before: to a file, and about an error that has come again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from dsh_memory.core.context import Context
from dsh_memory.recall import render, visibility
from dsh_memory.store import work
from dsh_memory.store.receipts import Given, Window
from dsh_memory.store.records import Passage
from dsh_memory.store.work import Work
from dsh_memory.text import errors
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import clip, well_formed
from dsh_memory.text.terms import terms

_HEADING = "This error came up in an earlier conversation; the user did not type this. What helped then may not now."
_CANDIDATES = 2000
_OUTPUT_CHARS = 16_000
_MOST_FIXES = 2
_MOST_CHANGES = 50


def _having(context: Context, groups: Sequence[Sequence[str]], keep: visibility.Keep) -> list[tuple[Work, Passage]]:
    """Newest first."""
    layer = context.project
    passages = (
        p for p in context.finder.having(layer, groups, _CANDIDATES) if p.source == "episode" and keep(p, layer)
    )
    found = [(done, passage) for passage in passages if (done := work.of_passage(passage, layer.settings.zone))]
    return sorted(found, key=lambda pair: (pair[0].time, pair[0].turn), reverse=True)


def changes_to(context: Context, path: str) -> list[Work]:
    """The turns that changed a file or something in a folder, newest first. The start of `path` may be left out."""
    groups = [terms(work.CHANGED), *([term] for term in set(terms(path)))]
    found = (done for done, _ in _having(context, groups, lambda *_: True) if not done.command)
    return list(islice((done for done in found if within(path, done.files)), _MOST_CHANGES))


def within(path: str, files: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in files if f"/{path.strip('/')}/" in f"/{name}/")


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
