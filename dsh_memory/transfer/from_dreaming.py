"""Reading dsh-memory-dreaming's state.sqlite, which alone has its quotes, candidates, tasks and exclusions."""

from __future__ import annotations

import datetime as dt
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.evidence import grounds
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.search import foreign_sqlite
from dsh_memory.store import blocks, disk, exclusions, markdown, notes, outside_files, tasks
from dsh_memory.store.layer import PUBLISHED
from dsh_memory.store.ledger import Doubt
from dsh_memory.store.records import Evidence, Kind, Note, message_key
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import one_line, well_formed
from dsh_memory.text.terms import terms
from dsh_memory.transfer.batch import ImportSource, IncomingNote, LayerImport
from dsh_memory.transfer.from_jsonl import EPOCH

T = TypeVar("T")
Milliseconds = Annotated[float, Meta(ge=0, le=10**14)]
STATE = "memory-dreaming/state.sqlite"  # under $DSH_HOME
CONFIG = "../plugins/dsh-memory-dreaming/config.json"
_RENAMED = {"autoRecallMaxItems": "recallLimit", "autoRecallMaxChars": "recallChars"}
_PRESETS = ("agent", "standard", "minimal", "ptc", "cordis")
_TABLES = ("candidates", "sources", "forgotten", "memory_tasks", "memory_task_events")
_KINDS: dict[str, Kind] = {
    "preference": "prefs",
    "decision": "decisions",
    "project": "projects",
    "lesson": "lessons",
    "pending": "projects",
}


class _Candidate(Struct):
    id: str | int
    scope: str
    state: Literal["pending", "promoted", "superseded", "forgotten"]
    created: Milliseconds
    text: str = ""
    topic: str = ""
    category: str = ""


class _Source(Struct):
    candidate: str | int
    payload: str = ""


class _Quote(Struct, rename="camel"):
    session_id: str = ""
    seq: int = 0
    time: Milliseconds = 0
    quote: str = ""


class _Excluded(Struct):
    session: str


class _Task(Struct):
    id: str | int
    scope: str
    title: str
    project: str = ""


class _Event(Struct):
    task: str | int
    status: tasks.Status
    session: str
    seq: int
    time: Milliseconds
    quote: str = ""


def settings(home: Path) -> dict[str, object]:
    """Its settings as we would write them, without those that are not set."""
    path = (home / CONFIG).resolve()
    text = disk.decode_text(outside_files.read(path), str(path)) if path.is_file() else "{}"
    try:
        given = msgspec.json.decode(text.removeprefix(markdown.BOM), type=dict[str, object])
    except msgspec.DecodeError as error:
        raise DshMemoryError("import.damaged", path=str(path), cause=str(error)) from None
    return {
        _RENAMED.get(key, key): re.sub(r"^(\d\d:\d\d):\d\d$", r"\1", value) if isinstance(value, str) else value
        for key, value in given.items()
        if value != "" and key != "schemaVersion"
    }


def scope_of(workspace: Path, preset: str) -> str:
    return disk.digest(json.dumps([str(workspace).lower(), preset], separators=(",", ":"), ensure_ascii=False), 64)


def read_state(context: Context, path: Path, workspaces: Sequence[Path], presets: Sequence[str]) -> ImportSource:
    """What the file holds of `workspaces`, and the exclusions of all: no backfill may learn from those."""
    tables = foreign_sqlite.read_tables(path, _TABLES)
    if "candidates" not in tables:
        raise DshMemoryError("import.notDreaming", path=str(path))

    def rows(table: str, shape: type[T]) -> list[T]:
        given = [{key: value for key, value in row.items() if value is not None} for row in tables.get(table, [])]
        try:
            return msgspec.convert(given, list[shape], strict=False)  # type: ignore[valid-type]
        except msgspec.ValidationError as error:
            raise DshMemoryError("import.damaged", path=str(path), cause=f"{table}: {error}") from None

    presets = [*presets, str(settings(context.home).get("agentPreset", _PRESETS[0]))]
    mine = {scope_of(folder, preset): preset for folder in workspaces for preset in (*_PRESETS, *presets)}
    candidates = sorted(rows("candidates", _Candidate), key=lambda c: c.created)
    known_tasks = rows("memory_tasks", _Task)
    quotes: dict[str | int, list[Evidence]] = {}
    for source in rows("sources", _Source):
        if (said := disk.decode_line(source.payload.encode(), _Quote)) and said.session_id:
            item = _evidence(context, said.session_id, said.seq, said.time, said.quote)
            quotes.setdefault(source.candidate, []).append(item)
    layer_import, excluded = LayerImport("project"), [row.session for row in rows("forgotten", _Excluded)]
    # Off from the start: nothing of the conversation is learnt, also if it goes on, until the user says `on`.
    layer_import.exclusions = [exclusions.of("off", session, EPOCH) for session in excluded]
    forgotten = [candidate for candidate in candidates if candidate.state == "forgotten"]
    layer_import.exclusions += (
        exclusions.of("message", message_key(item.session, item.message), EPOCH)
        for candidate in forgotten
        for item in quotes.get(candidate.id, ())
    )
    # Only a hash is left of a forgotten fact, and not even the time when it was forgotten.
    had = {entry.hash for entry in context.global_layer.records(exclusions.FILE, exclusions.Exclusion)}
    layer_import.exclusions += (
        exclusions.Exclusion("fact", str(c.id), context.now(), salt=c.scope) for c in forgotten if c.id not in had
    )
    wanted = [c for c in candidates if c.scope in mine and c.state != "forgotten" and c.text.strip()]
    in_place = _published(context)
    layer_import.notes = [_incoming(context, c, wanted, quotes.get(c.id, []), in_place) for c in wanted]
    hidden = [a for a in layer_import.notes if any(item.session in excluded for item in a.evidence)]
    layer_import.hidden = [incoming.note for incoming in hidden if incoming.note.place == "published"]
    layer_import.notes = [incoming for incoming in layer_import.notes if incoming.note not in layer_import.hidden]
    layer_import.tasks = _task_events(
        context, [t for t in known_tasks if t.scope in mine], rows("memory_task_events", _Event)
    )
    scopes = {candidate.scope for candidate in candidates} | {task.scope for task in known_tasks}
    used = sorted({mine[scope] for scope in scopes if scope in mine})
    remarks = [Notice("import.presets", {"presets": ", ".join(used)})] if used else []
    remarks += [Notice("import.otherScopes", {"count": len(scopes - mine.keys())})] if scopes - mine.keys() else []
    return ImportSource("dreaming", [layer_import], remarks=remarks)


def _time(context: Context, milliseconds: float) -> dt.datetime:
    return context.local(EPOCH + dt.timedelta(milliseconds=milliseconds))


def _evidence(context: Context, session: str, seq: int, time: float, quote: str) -> Evidence:
    return Evidence(session, str(seq), _time(context, time), "user", redact(quote))


def _published(context: Context) -> dict[str | int, Note]:
    """The facts that stand in MEMORY.md, by their own id and by their block's, which outlives an edit by hand."""
    found: dict[str | int, Note] = {}
    for part in blocks.read(context.project, PUBLISHED):
        for entry in notes.published_entries(part):
            note = notes.note_of(context.project, PUBLISHED, "facts", entry)
            found = {part.id: note, note.id: note} | found
    return found


def _incoming(
    context: Context,
    candidate: _Candidate,
    every: list[_Candidate],
    quotes: list[Evidence],
    in_place: dict[str | int, Note],
) -> IncomingNote:
    text = redact(one_line(well_formed(candidate.text)))
    day = _time(context, candidate.created).date()
    note = Note(notes.note_id(text), _KINDS.get(candidate.category, "facts"), "project", day, text, "quoted")
    evidence, reason = tuple(item for item in quotes if item.quote.strip()), ""
    if candidate.state == "superseded":
        later = (c for c in every if (c.scope, c.topic) == (candidate.scope, candidate.topic))
        ended = next((c.created for c in later if c.created > candidate.created), candidate.created)
        note = replace(note, place="replaced", until=_time(context, ended).date())
    elif published := in_place.get(note.id) or in_place.get(candidate.id):
        note = published
    elif reason := "unlisted" if candidate.state == "promoted" else _objection(context, text, evidence):
        note = replace(note, place="held")
    else:  # nobody has approved it, so it is checked as our own model's proposals are
        said = evidence[-1]
        found = grounds.locate(said.quote, "", [grounds.as_message(said)])
        is_owners = bool(found and found.voice == "owner" and grounds.numbers_stand(text, found, []) == "here")
        note = replace(note, trust="quoted" if found and found.is_word_for_word(text) else "inferred")
        return IncomingNote(note, evidence, candidate.topic, doubt=Doubt("unchecked", is_owners))
    return IncomingNote(note, evidence, candidate.topic, reason)


def _objection(context: Context, text: str, evidence: Sequence[Evidence]) -> str:
    """An import calls no model, so a candidate that shares no word with its quote is held until `recheck`."""
    if not any(set(terms(text)).intersection(terms(item.quote)) for item in evidence):
        return "unrelated" if evidence else "no_quote"
    return "shared" if context.has_shared_audience else ""


def _task_events(context: Context, wanted: list[_Task], events: list[_Event]) -> list[tasks.TaskEvent]:
    by_id = {task.id: task for task in wanted}
    return [
        tasks.TaskEvent(
            *(tasks.task_id(task.project, task.title), task.title, event.status),
            _evidence(context, event.session, event.seq, event.time, event.quote),
            *(task.project, tasks.project_id(task.project)),
        )
        for event in events
        if (task := by_id.get(event.task))
    ]
