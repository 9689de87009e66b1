"""Taking forgotten things out of a layer's files."""

from __future__ import annotations

import datetime as dt
import time
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.store import (
    blocks,
    disk,
    episodes,
    journals,
    ledger,
    markdown,
    notes,
    removals,
    sections,
    sweep,
    tasks,
    topics,
    turns,
    work,
)
from dsh_memory.store.layer import PUBLISHED, Layer
from dsh_memory.store.records import MACHINES, Evidence, Logged, Note
from dsh_memory.store.transaction import Transaction, change
from dsh_memory.text import phrases
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import folded

# The fields of our records that hold ids, times and fixed words. Any other string is taken for somebody's text.
_LABELS = {
    "id", "session", "message", "time", "date", "until", "day", "since", "machine", "route", "change", "digest", "hash",
    "salt", "what", "file", "sources", "versions", "key", "version", "withdrawn", "source", "kind", "scope", "trust",
    "place", "action", "author", "replaces", "undoes", "follows", "doubt", "status", "task", "project_id", "tool",
}  # fmt: skip
_MAKE_WAY_SECONDS = 0.01  # longer than a waiting turn takes to try the lock again


class ForgetSet(Struct):
    """What is to be forgotten in one layer."""

    phrases: set[str] = set()  # from `phrases.phrase_of`
    chosen: set[str] = set()  # whole texts, folded: the mentions that a person picked
    session: str = ""
    notes: dict[str, str] = {}  # texts by id
    messages: set[str] = set()  # keys
    episodes: set[str] = set()  # section ids
    blocks: set[str] = set()  # section ids
    files: set[str] = set()  # those that may hold any of it
    recued: set[str] = set()  # the files whose cues changed; the ledger stands for those of notes
    trimmed: dict[str, dict[str, str]] = {}  # by block that only lost sentences, its new digest for each old one

    def is_in(self, text: str) -> bool:
        """Whether it holds a phrase, or most of one where we cut a line short, or is a chosen mention."""
        return (bool(self.chosen) and folded(text) in self.chosen) or any(
            phrases.holds(text, phrase) or 2 * phrases.stub_length(text, phrase) > len(phrase)
            for phrase in self.phrases
        )

    def covers(self, evidence: Evidence) -> bool:
        return evidence.key in self.messages or evidence.session == self.session or self.is_in(evidence.quote)

    def takes(self, note: Note | None) -> bool:
        return note is not None and (note.id in self.notes or self.is_in(note.text))

    def prefilter(self) -> sweep.Prefilter:
        keys = (self.session, *self.notes, *self.messages, *self.episodes, *self.blocks)
        return sweep.Prefilter(self.phrases | self.chosen, map(conversation_in, keys))


def conversation_in(key: str) -> str:
    """The conversation that a message's key or an episode's id names. Any other id is given back."""
    return key.removeprefix("episode:").rpartition("#")[0] or key


def log_files(layer: Layer) -> list[str]:
    return [*layer.names(".raw", ".jsonl", deep=True), *layer.names(".pending", ".jsonl")]


def episode_id(layer: Layer, name: str, entry: markdown.Entry) -> str:
    """The section id of the turn that a line of an episode file is about, if it is one."""
    if not name.startswith("episodes/"):
        return ""
    session, zone = episodes.session_of(name), layer.settings.zone
    if summary := episodes.episode_of(entry, zone):
        return episodes.section_id(session, summary.turn)
    return done.id if (done := work.of_entry(session, entry, zone)) else ""


def texts_in(value: object) -> Iterator[str]:
    """Every text of a decoded record, whatever its shape."""
    if isinstance(value, dict):
        yield from texts_in([item for key, item in value.items() if not _is_label(key, item)])
    elif isinstance(value, list | tuple):
        yield from (text for item in value for text in texts_in(item))
    elif isinstance(value, str):
        yield value


def _is_label(key: str, value: object) -> bool:
    return key in _LABELS or (key == "speaker" and value in ("user", "assistant", *MACHINES))


def _words(name: str, line: bytes) -> str:
    """The text of a line of any shape, torn ones too. In another plugin's turn log, our labels mean nothing."""
    value = disk.decode_line(line, object)
    if value is None:
        return line.decode(errors="replace").replace("\\n", " ")
    return " ".join(texts_in(value) if name.startswith(".state/") else disk.strings_in(value))


def scrub(layer: Layer, name: str, forgotten: ForgetSet, now: dt.datetime, *, dry_run: bool) -> list[str]:
    """The texts that went from one file. The lock is taken only if it changes, and for no longer than that takes."""
    path, gone, is_log = layer.path(name), list[str](), name.endswith(".jsonl")
    with disk.explained(path):
        if is_log:
            prefilter = forgotten.prefilter()
            changes = sum(_cleaned(name, line, forgotten, gone) != line for line in sweep.lines(path, prefilter)) > 0
        else:
            gone = _markdown(preview := Transaction(layer), name, forgotten, now)
            changes = not preview.is_empty
    if changes and not dry_run:
        with change(layer) as transaction:
            if is_log:  # it may be too large for a transaction, which holds its files in memory
                disk.replace(path, _rewritten(name, sweep.pieces(path), prefilter, forgotten), locked=True)
                if not path.stat().st_size:
                    path.unlink()
            else:
                gone = _markdown(transaction, name, forgotten, now)
        time.sleep(_MAKE_WAY_SECONDS)
    return list(filter(None, dict.fromkeys(gone) if name == ledger.FILE else gone))


def _rewritten(name: str, pieces: Iterable[bytes], prefilter: sweep.Prefilter, forgotten: ForgetSet) -> Iterator[bytes]:
    for piece in pieces:
        if prefilter.passes(piece):
            lines = piece.splitlines(keepends=True)
            yield from (_cleaned(name, line, forgotten, []) if prefilter.passes(line) else line for line in lines)
        else:
            yield piece


def _cleaned(name: str, line: bytes, forgotten: ForgetSet, gone: list[str]) -> bytes:
    """A line of any log as it may stay. Adds what goes to `gone`."""
    shapes: dict[str, type] = {ledger.FILE: ledger.Change, sections.FILE: sections.Line, tasks.FILE: tasks.TaskEvent}
    record: Any = disk.decode_line(line, shapes.get(name, Logged))
    if record is None:
        keys = {forgotten.session} - {""} | forgotten.messages | forgotten.episodes | forgotten.blocks
        is_linked = not keys.isdisjoint(disk.strings_in(disk.decode_line(line, object)))
        hit = is_linked or forgotten.is_in(_words(name, line))
        gone += [_words(name, line)] if hit else []
        return b"" if hit else line
    before = list(sections.unpacked([record])) if name == sections.FILE else [record]
    after = [kept for each in before if (kept := _record(name, each, forgotten, gone))]
    return line if after == before else disk.encode_lines(sections.packed(after) if name == sections.FILE else after)


def _record(name: str, record: Any, forgotten: ForgetSet, gone: list[str]) -> Any:
    match record:
        case ledger.Change():
            kept: object = _change(record, forgotten, gone)
        case sections.Section():
            kept = _section(record, forgotten)
        case tasks.TaskEvent():
            hit = forgotten.covers(record.evidence) or forgotten.is_in(f"{record.project} {record.title}")
            gone += [f"{record.title}: {record.evidence.quote}"] * hit
            kept = None if hit else record
        case _:
            hit = record.key in forgotten.messages or record.session == forgotten.session
            kept = None if hit or forgotten.is_in(record.text) else record
            gone += [] if kept else [record.text]
    fields = _without(msgspec.to_builtins(kept), forgotten, gone) if kept else {}
    if tuple(fields.get("cues", ())) != getattr(record, "cues", ()):
        forgotten.recued.add(getattr(record, "file", name))
    return kept and msgspec.convert(fields, type(record))


def _without(fields: dict[str, Any], forgotten: ForgetSet, gone: list[str]) -> dict[str, Any]:
    """A record that stays loses any item of a list, and the text of any other field, that holds the thing."""

    def stays(value: object) -> bool:
        found = list(filter(forgotten.is_in, texts_in(value)))
        gone.extend(found)
        return not found

    def cleaned(value: object) -> object:
        if isinstance(value, list | tuple):
            return type(value)(filter(stays, value))
        return _without(value, forgotten, gone) if isinstance(value, dict) else value if stays(value) else ""

    return {key: value if _is_label(key, value) else cleaned(value) for key, value in fields.items()}


def _change(made: ledger.Change, forgotten: ForgetSet, gone: list[str]) -> ledger.Change | None:
    before, after = (None if forgotten.takes(note) else note for note in (made.before, made.after))
    evidence = tuple(item for item in made.evidence if not forgotten.covers(item))
    gone += (item.quote for item in made.evidence if item not in evidence)
    gone += (note.text for note in (made.before, made.after) if note and forgotten.takes(note))
    if not after and (made.after or not before):
        return None
    action = "add" if made.action == "edit" and not before else made.action
    # Cues may say in other words what their message did.
    return replace(made, action=action, before=before, evidence=evidence, cues=made.cues * (evidence == made.evidence))


def _section(section: sections.Section, forgotten: ForgetSet) -> sections.Section | None:
    """A distillation's record stays for the sake of its other turns, and a block's if the block does."""
    if section.id not in forgotten.blocks and section.id not in forgotten.episodes:
        return section
    sources = tuple(key for key in section.sources if key not in forgotten.messages)
    digests = forgotten.trimmed.get(section.id, {})
    if digests or (sources and section.id.startswith(sections.BATCH)):
        return replace(
            section, sources=sources, digest=digests.get(section.digest, section.digest), keywords=(), cues=()
        )
    return None


def _markdown(transaction: Transaction, name: str, forgotten: ForgetSet, now: dt.datetime) -> list[str]:
    layer, before = transaction.layer, transaction.text(name)
    if before and forgotten.session and name in conversation_files(forgotten.session):
        transaction.delete(name)
        return [before]
    kept: list[str] = []
    gone: list[str] = []
    for part in blocks.split(before)[0]:
        if not part.id:
            entries = markdown.parse(part.raw)
            left = _without_forgotten(layer, name, entries, forgotten, gone)
            if notes.kind_of(layer, name) and left != entries:
                removals.record(transaction, name, entries, left, now)
            kept.append(markdown.render(left))
        elif name == PUBLISHED:
            entries = notes.published_entries(part)
            left = _without_forgotten(layer, name, entries, forgotten, gone)
            if left == entries and not forgotten.is_in(part.body):
                kept.append(part.raw)
                continue
            removals.record(transaction, name, entries, left, now)
            gone += [part.body] if left == entries else []
            body = "\n".join(entry.raw.rstrip() for entry in left if entry.text)  # a person's other lines in it
            kept.append(blocks.with_block(part.raw, part.id, body or None))
        elif name == topics.FILE or part.id in forgotten.blocks or is_in_block(part, forgotten):
            # Keep the index's empty block: see `topics.refresh`.
            rest = "" if name == topics.FILE else _trimmed(layer, part, forgotten, gone)
            gone += [] if rest else [part.body]
            kept.append(blocks.with_block(part.raw, part.id, rest))
        else:
            kept.append(part.raw)
    if gone and "".join(kept).strip():
        transaction.write(name, "".join(kept))
    elif gone:
        transaction.delete(name)
    return [] if name == topics.FILE else gone


def conversation_files(session: str) -> tuple[str, str]:
    return episodes.file_of(session), f"short-term/{session}.md"


def statements(entry: markdown.Entry) -> list[str]:
    """The least that can go from a model's prose: an item of a list, or a sentence of a paragraph."""
    return [entry.text] if markdown.is_bullet(entry) else phrases.sentences(entry.text or entry.raw)


def is_in_block(part: blocks.Part, forgotten: ForgetSet) -> bool:
    said = (text for entry in markdown.parse(part.body) for text in statements(entry))
    return forgotten.is_in(markdown.unescape(part.body)) or any(map(forgotten.is_in, said))


def _trimmed(layer: Layer, part: blocks.Part, forgotten: ForgetSet, gone: list[str]) -> str | None:
    """A block without the statements that name the thing, or None if it goes whole.

    It does if it names it nowhere, since then any of it may be a paraphrase, or if it can be written again.
    """
    day, lines, dropped = journals.day_in(part.id), [], list[str]()
    has_turns = day and part.id.startswith("daily-") and layer.stamp(turns.log_file(day))
    if has_turns or part.id.startswith(("dream-", "weekly-")):
        return None
    for entry in markdown.parse(part.body):
        said = statements(entry)
        left = [text for text in said if not forgotten.is_in(text)]
        dropped += (text for text in said if text not in left)
        lines.append(entry.raw if left == said else markdown.escape(" ".join(left)) + "\n" * bool(left))
    rest = "".join(lines).strip()
    if not dropped or forgotten.is_in(markdown.unescape(rest)) or not any(e.text for e in markdown.parse(rest)):
        return None
    gone += dropped
    forgotten.trimmed.setdefault(part.id, {})[sections.digest_of(part.body)] = sections.digest_of(rest)
    return rest


def _without_forgotten(
    layer: Layer, name: str, entries: list[markdown.Entry], forgotten: ForgetSet, gone: list[str]
) -> list[markdown.Entry]:
    """Adds what goes to `gone`. Of a person's paragraph, only the lines that hold the thing go, if that is enough."""
    left = list(entries)
    for position in reversed(range(len(entries))):
        entry = entries[position]
        if not is_forgotten_entry(layer, name, entry, forgotten):
            continue
        lines = markdown.lines_of(entry.raw)
        rest = "".join(line for line in lines if not forgotten.is_in(line))
        if rest.strip() and rest != entry.raw and not markdown.is_bullet(entry) and not forgotten.is_in(rest):
            gone += (line for line in lines if forgotten.is_in(line))
            left[position : position + 1] = markdown.parse(rest)
        else:
            gone.append(entry.text or entry.raw)
            markdown.remove(left, position)
    return left


def is_forgotten_entry(layer: Layer, name: str, entry: markdown.Entry, forgotten: ForgetSet) -> bool:
    if forgotten.is_in(entry.text or entry.raw) or (entry.date and forgotten.is_in(f"{entry.date} {entry.text}")):
        return True
    if turn := episode_id(layer, name, entry):
        return turn in forgotten.episodes
    if forgotten.notes and (entry.context or "under" in entry.marks) and (kind := notes.kind_of(layer, name)):
        return notes.among(notes.note_of(layer, name, kind, entry), notes.read(layer).live).id in forgotten.notes
    return bool(entry.text and forgotten.notes) and notes.note_id(redact(entry.text)) in forgotten.notes
