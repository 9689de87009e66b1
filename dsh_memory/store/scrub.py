"""Taking forgotten things out of every file of a layer."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import (
    blocks,
    disk,
    episodes,
    exclusions,
    ledger,
    markdown,
    notes,
    passages,
    removals,
    sections,
    tasks,
    topics,
)
from dsh_memory.store.layer import PUBLISHED, SCRATCH, Layer
from dsh_memory.store.records import Evidence, Logged
from dsh_memory.store.transaction import Transaction
from dsh_memory.text import strings
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import shorten


class ForgetSet(Struct):
    """What is to be forgotten in one layer."""

    phrases: set[str] = set()  # folded
    session: str = ""
    notes: set[str] = set()
    messages: set[str] = set()  # keys
    episodes: set[str] = set()  # section ids
    blocks: set[str] = set()  # section ids

    def is_in(self, text: str) -> bool:
        folded = strings.folded(text) if self.phrases else ""
        for phrase in self.phrases:
            start = folded.find(phrase)
            while start >= 0:
                if exclusions.counts_as_match(folded, start, start + len(phrase)):
                    return True
                start = folded.find(phrase, start + 1)
        return False

    def covers(self, evidence: Evidence) -> bool:
        return evidence.key in self.messages or evidence.session == self.session or self.is_in(evidence.quote)


class Erased(Struct, frozen=True):
    file: str
    text: str


def log_files(layer: Layer) -> list[str]:
    return [*layer.names(".raw", ".jsonl", deep=True), *layer.names(".pending", ".jsonl")]


def scrub(transaction: Transaction, forgotten: ForgetSet, now: dt.datetime) -> tuple[list[Erased], list[Notice]]:
    """What went, and the files that could not be read. A transaction that is never committed gives a preview."""
    layer = transaction.layer
    found = [(name, text) for name in log_files(layer) for text in _log(transaction, name, forgotten)]
    unread = []
    for name in (*passages.markdown_files(layer), topics.FILE):
        try:
            found += ((name, text) for text in _markdown(transaction, name, forgotten, now))
        except DshMemoryError as error:
            unread.append(error.notice)
    found += ((ledger.FILE, text) for text in _ledger(transaction, forgotten))
    found += ((tasks.FILE, text) for text in _tasks(transaction, forgotten))
    transaction.drop_lines(sections.FILE, lambda line: _is_forgotten_section(line, forgotten))
    for name, _ in list(layer.scan(SCRATCH, deep=True)):
        transaction.delete(name)
    return [Erased(str(layer.path(name)), shorten(redact(text), 160)) for name, text in found if text], unread


def _words(line: bytes) -> str:
    """The text of a line that is not of the expected shape: another plugin's, or a torn one."""
    value = disk.decode_line(line, object)
    return line.decode(errors="replace").replace("\\n", " ") if value is None else " ".join(disk.strings_in(value))


def _is_forgotten_line(line: bytes, forgotten: ForgetSet) -> bool:
    words = _words(line)
    return forgotten.is_in(words) or bool(forgotten.session and f'"{forgotten.session}"'.encode() in line)


def _log(transaction: Transaction, name: str, forgotten: ForgetSet) -> list[str]:
    gone = []

    def is_forgotten(line: bytes) -> bool:
        message = disk.decode_line(line, Logged)
        if message is None:
            hit = _is_forgotten_line(line, forgotten)
        else:
            hit = (
                message.key in forgotten.messages
                or message.session == forgotten.session
                or forgotten.is_in(message.text)
            )
        if hit:
            gone.append(message.text if message else _words(line))
        return hit

    transaction.drop_lines(name, is_forgotten)
    return gone


def _markdown(transaction: Transaction, name: str, forgotten: ForgetSet, now: dt.datetime) -> list[str]:
    layer, before = transaction.layer, transaction.text(name)
    if forgotten.session and name in (episodes.file_of(forgotten.session), f"short-term/{forgotten.session}.md"):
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
        elif part.id in forgotten.blocks or forgotten.is_in(markdown.unescape(part.body)):
            gone.append(part.body)
            # Keep the index's empty block: see `topics.refresh`.
            kept.append(blocks.with_block("", part.id, "") if name == topics.FILE else "")
        else:
            kept.append(part.raw)
    if gone and "".join(kept).strip():
        transaction.write(name, "".join(kept))
    elif gone:
        transaction.delete(name)
    return [] if name == topics.FILE else gone


def _without_forgotten(
    layer: Layer, name: str, entries: list[markdown.Entry], forgotten: ForgetSet, gone: list[str]
) -> list[markdown.Entry]:
    """Adds what goes to `gone`. Of a person's paragraph, only the lines that hold the thing go, if that is enough."""
    left = list(entries)
    for position in reversed(range(len(entries))):
        entry = entries[position]
        if not _is_forgotten_entry(layer, name, entry, forgotten):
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


def _is_forgotten_entry(layer: Layer, name: str, entry: markdown.Entry, forgotten: ForgetSet) -> bool:
    if forgotten.is_in(entry.text or entry.raw) or (entry.date and forgotten.is_in(f"{entry.date} {entry.text}")):
        return True
    if name.startswith("episodes/") and (episode := episodes.episode_of(entry, layer.settings.zone)):
        return episodes.section_id(episodes.session_of(name), episode.turn) in forgotten.episodes
    return bool(entry.text) and notes.note_id(redact(entry.text)) in forgotten.notes


def _ledger(transaction: Transaction, forgotten: ForgetSet) -> Iterator[str]:
    lines: list[bytes] = []
    gone: dict[str, None] = {}
    for line in transaction.data(ledger.FILE).splitlines(keepends=True):
        change = disk.decode_line(line, ledger.Change)
        if change is None:
            lines.append(b"" if _is_forgotten_line(line, forgotten) else line)
            continue
        before, after = (
            None if note is None or note.id in forgotten.notes else note for note in (change.before, change.after)
        )
        evidence = tuple(item for item in change.evidence if not forgotten.covers(item))
        gone |= {item.quote: None for item in change.evidence if forgotten.covers(item)}
        gone |= {note.text: None for note in (change.before, change.after) if note and note.id in forgotten.notes}
        topic = "" if forgotten.is_in(change.topic) else change.topic
        # Cues may say in other words what their message did.
        cues = () if evidence != change.evidence or forgotten.is_in(" ".join(change.cues)) else change.cues
        if after or (before and not change.after):
            action = "add" if change.action == "edit" and not before else change.action
            cleaned = replace(change, action=action, before=before, evidence=evidence, topic=topic, cues=cues)
            lines.append(line if cleaned == change else disk.encode_lines([cleaned]))
    if gone or lines:
        transaction.write(ledger.FILE, b"".join(lines))
    return iter(gone)


def _tasks(transaction: Transaction, forgotten: ForgetSet) -> list[str]:
    gone = []

    def is_forgotten(line: bytes) -> bool:
        event = disk.decode_line(line, tasks.TaskEvent)
        if event is None:
            return _is_forgotten_line(line, forgotten)
        said = event.evidence
        hit = forgotten.covers(said) or forgotten.is_in(f"{event.project} {event.title}")
        if hit:
            gone.append(f"{event.title}: {said.quote}")
        return hit

    transaction.drop_lines(tasks.FILE, is_forgotten)
    return gone


def _is_forgotten_section(line: bytes, forgotten: ForgetSet) -> bool:
    section = disk.decode_line(line, sections.Section)
    if section is None:
        return _is_forgotten_line(line, forgotten)
    words = " ".join((*section.keywords, *section.cues))
    return section.id in forgotten.blocks or section.id in forgotten.episodes or forgotten.is_in(words)
