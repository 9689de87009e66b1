"""Where a note came from, what has changed, and taking a change back."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.notes import edit, remarks
from dsh_memory.notes.remarks import Remark
from dsh_memory.store import blocks, episodes, ledger, notes, sections, sweep, tasks, turns
from dsh_memory.store.editor import Editor
from dsh_memory.store.ledger import Author, Change
from dsh_memory.store.records import LIVE, Evidence, Note
from dsh_memory.store.turns import by_conversation
from dsh_memory.text.strings import shorten


class Revision(Struct):
    """One command, tool call, distillation or job: what `undo` takes back as a whole."""

    id: str
    time: dt.datetime
    author: Author
    changes: list[Change] = []
    files: list[str] = []  # diaries, letters, episodes and the task log that it wrote to
    undone: bool = False


class Provenance(Struct, frozen=True):
    """`history` holds the changes to this note and to those that it replaced or was edited from, oldest first."""

    note: Note
    evidence: list[Evidence]
    history: list[Change]
    remark: Remark | None = None
    cues: tuple[str, ...] = ()


def why(context: Context, note_id: str, scope: str | None = None) -> Provenance:
    layers = context.within(scope)
    books, ledgers = [notes.read(layer) for layer in layers], [ledger.read(layer) for layer in layers]
    candidates = [note for book in books for note in book.live.values()]
    candidates += [hold.note for known in ledgers for hold in known.held.values()]
    candidates += [note for book in books for note in reversed(book.retired)]
    candidates += [change.note for known in ledgers for change in known.removed.values()]
    refused = {change.note: change for known in ledgers for change in known.refused()}
    note = edit.pick([*candidates, *refused], note_id)
    known = ledger.read(context.layer(note.scope))
    related = {note.id, *(key for layer in context.layers for key in ledger.read(layer).predecessors(note.id))}
    history = [change for layer in context.layers for change in ledger.read(layer).changes_to(related)]
    history.sort(key=lambda change: change.id)
    evidence = list(refused[note].evidence) if note in refused else known.evidence.get(note.id, [])
    return Provenance(note, evidence, history, remarks.read(context).get(note.id), known.cues.get(note.id, ()))


def history(context: Context) -> Iterator[Revision]:
    """Newest first, and lazily."""
    logs: list[ledger.Indexed | sections.Sections] = [*map(ledger.read, context.layers), sections.read(context.project)]
    listed: set[str] = set()
    while True:
        limit = 2 * len(listed) + 10
        page = set(sorted({key for log in logs for key in log.change_ids(limit)})[-limit:]) - listed
        if not page:
            return
        yield from _revisions(context, page)
        listed |= page


def _revisions(context: Context, ids: set[str]) -> list[Revision]:
    revisions: dict[str, Revision] = {}
    for layer in context.layers:
        known = ledger.read(layer)
        for change in known.of_revisions(ids):
            fresh = Revision(change.revision, change.time, change.author, undone=True)
            revision = revisions.setdefault(change.revision, fresh)
            revision.changes.append(change)
            revision.undone &= change.id in known.undone
    with_tasks = {event.change for event in context.project.records(tasks.FILE, tasks.TaskEvent)}
    for section in sections.read(context.project).of_changes(ids):
        # A distillation that kept nothing is no change: a bare `undo` must not be spent on it.
        file = section.file or (tasks.FILE if section.change in with_tasks else "")
        if section.change and file:
            revision = revisions.setdefault(section.change, Revision(section.change, section.time, section.author))
            revision.undone = False
            revision.files += [file] if file not in revision.files else []
    return sorted(revisions.values(), key=lambda revision: revision.id, reverse=True)


def undo(context: Context, revision_id: str | None = None) -> Revision:
    """Take back one revision: without an id, the newest that is not a job's upkeep or itself an undo."""
    revision = _choose(context, revision_id)
    _check_is_whole(context, revision)
    scopes = {change.note.scope for change in revision.changes}
    is_prose = revision.author == "distillation" or revision.files
    layers = [layer for layer in context.layers if layer.scope in scopes or (is_prose and layer is context.project)]
    with context.editing("user", layers) as editors:
        for editor in editors.values():
            _undo_notes(editor, revision.id)
        if is_prose:
            _undo_prose(editors["project"], revision.id)
    return revision


def _check_is_whole(context: Context, revision: Revision) -> None:
    """The global ledger shows its half of what another project did. Undoing that half alone could lose a note."""
    if revision.files or any(change.note.scope == "project" for change in revision.changes):
        return
    prefilter = sweep.Prefilter(keys=[revision.id])
    for layer in context.every_layer()[1:-1]:
        logs = [sections.FILE] if revision.author == "distillation" else []
        written = sections.unpacked(sweep.records(layer, logs, sections.Line, prefilter))
        if any(sweep.records(layer, [ledger.FILE], Change, prefilter)) or any(section.file for section in written):
            raise DshMemoryError("undo.elsewhere", id=revision.id, path=str(layer.project))
    if any(change.action == "move" for change in revision.changes):
        raise DshMemoryError("undo.half", id=revision.id)


def _is_implied(context: Context, revision: Revision) -> bool:
    """Whether a bare `undo` can mean it. The global ledger also shows other projects' distillations."""
    is_elsewhere = revision.author == "distillation" and all(
        change.note.scope == "global" for change in revision.changes
    )
    has_effect = revision.files or any(change.action != "refuse" for change in revision.changes)
    return (
        revision.author != "job"
        and bool(has_effect)
        and (not is_elsewhere or sections.BATCH + revision.id in sections.read(context.project))
    )


def _choose(context: Context, revision_id: str | None) -> Revision:
    listed = history(context) if revision_id is None else _revisions(context, {revision_id})
    possible = (r for r in listed if not r.undone and not any(change.undoes for change in r.changes))
    found = next((revision for revision in possible if revision_id or _is_implied(context, revision)), None)
    if found is None:
        raise DshMemoryError("undo.nothing" if revision_id is None else "undo.missing", id=str(revision_id)[:40])
    return found


def _undo_notes(editor: Editor, revision_id: str) -> None:
    known = editor.ledger
    own = known.of_revisions({revision_id})
    if revision_id in known.undone:
        return  # this layer's part was taken back from another project
    related = known.changes_to(key for change in own for key in change.note_ids)
    for later in related[related.index(own[0]) + 1 :] if own else ():
        if later.id not in known.undone and not later.undoes and later.action != "refuse" and later not in own:
            raise DshMemoryError("undo.later", id=revision_id, later=later.id)
    retired = [replace(note, trust="user") for note in notes.read(editor.layer).retired]
    for change in reversed(own):
        before, after = change.before, change.after
        if not _is_as_left(editor, retired, after) or (
            before and before.place in LIVE and before.id in editor.live and not (after and after.id == before.id)
        ):
            raise DshMemoryError("undo.edited", id=revision_id, text=shorten(change.note.text, 60))
        editor.put("undo", after, before, undoes=revision_id)


def _is_as_left(editor: Editor, retired: list[Note], note: Note | None) -> bool:
    if note is None or note.place in ("held", "rejected"):
        return True
    if note.place not in LIVE:
        return replace(note, trust="user") in retired
    now = editor.live.get(note.id)
    return now is not None and replace(now, trust=note.trust) == note


def _undo_prose(editor: Editor, revision_id: str) -> None:
    transaction, layer = editor.transaction, editor.layer
    records = sections.read(layer).of_changes({revision_id})
    written = [section for section in records if section.file]
    for section in written:
        if not section.file.startswith("episodes/"):
            parts = blocks.split(blocks.sound_text(transaction, section.file))[0]
            if any(part.id == section.id and sections.digest_of(part.body) != section.digest for part in parts):
                raise DshMemoryError("undo.edited", id=revision_id, text=section.file)
            blocks.put(transaction, section.file, section.id, None)
    _undo_episodes(editor, [section for section in written if section.file.startswith("episodes/")])
    sections.retract(transaction, records, editor.now)
    if revision_id.encode() in transaction.data(tasks.FILE):
        transaction.drop_records(tasks.FILE, tasks.TaskEvent, lambda event: event.change == revision_id)


def _undo_episodes(editor: Editor, written: list[sections.Section]) -> None:
    """The model's lines go, unless edited, and the drafts come back while the turn log still has the turns."""
    if not written:
        return
    session, digests = episodes.session_of(written[0].file), {section.id: section.digest for section in written}
    numbers = {
        line.turn
        for line in episodes.read(editor.layer, session)
        if digests.get(episodes.section_id(session, line.turn)) == sections.digest_of(line.text)
    }
    episodes.drop(editor.transaction, session, numbers)
    for turn in by_conversation(turns.of_session(editor.layer, session)).get(session, []):
        if turn[0].turn in numbers:
            episodes.add(editor.transaction, session, episodes.draft(turn))
