"""Forgetting: finding everything that holds a thing or came from it, in every layer, and erasing it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from dsh_memory.curate import paraphrase
from dsh_memory.curate.context import Context
from dsh_memory.search.terms import terms
from dsh_memory.store import (
    blocks,
    conversations,
    disk,
    episodes,
    exclusions,
    journals,
    ledger,
    markdown,
    notes,
    passages,
    scrub,
    sections,
    tasks,
    topics,
    turns,
)
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Evidence, Logged, Note
from dsh_memory.store.scrub import Doomed, Erased
from dsh_memory.store.transaction import Transaction, change, recover
from dsh_memory.texts import DshMemoryError, Notice

Target = Literal["text", "note", "session"]


class Forgotten(Struct, frozen=True):
    """What was erased or, in a dry run, would be. `unreached` names the copies that are not ours to erase."""

    target: Target
    erased: list[Erased]
    unreached: list[str]
    dry_run: bool


def forget(context: Context, target: str, *, dry_run: bool) -> Forgotten:
    if not isinstance(target, str) or len(markdown.folded(target[:100])) < 2:
        raise DshMemoryError("forget.tooShort")
    if len(target) > turns.MAX_MESSAGE_CHARS:
        raise DshMemoryError("input.tooLong", length=len(target), limit=turns.MAX_MESSAGE_CHARS)
    layers, now = context.every_layer(), context.now()
    for layer in layers:
        recover(layer)
    present = [layer for layer in layers if layer.root.is_dir() or layer.stamp("MEMORY.md")]
    kind, doomed = _aim(context, present, markdown.well_formed(target).strip())
    if not dry_run:
        # First, so that a distillation under way drops its answer instead of adding to what is traced here.
        salt = os.urandom(8).hex()
        aims = [exclusions.of_text(phrase, now, salt) for phrase in doomed.phrases]
        _exclude(context, aims + ([exclusions.of("session", doomed.session, now)] if doomed.session else []))
    _trace(present, doomed, kind)
    if not dry_run:
        sources = [exclusions.of("message", key, now) for key in doomed.messages]
        _exclude(context, sources + [exclusions.of("note", key, now) for key in doomed.notes])
    erased: list[Erased] = []
    unreached = [Notice("forget.hostLogs"), Notice("forget.git")]
    for layer in present:
        try:
            found, unread = _erase(context, layer, doomed, dry_run)
        except DshMemoryError as error:  # one folder that cannot be written must not spare the others
            found, unread = [], [error.notice]
        erased += found
        unreached += (
            Notice("forget.unread", {"cause": cause.say(context.settings.spoken_language)}) for cause in unread
        )
    unreached += (Notice("forget.away", {"path": str(layer.root)}) for layer in layers[1:-1] if layer not in present)
    if not dry_run:
        _erase_derived(context, layers, doomed)
    return Forgotten(kind, erased, [notice.say(context.settings.spoken_language) for notice in unreached], dry_run)


def _exclude(context: Context, entries: list[exclusions.Exclusion]) -> None:
    with change(context.shared) as transaction:
        exclusions.add(transaction, entries)


def _erase(context: Context, layer: Layer, doomed: Doomed, dry_run: bool) -> tuple[list[Erased], list[Notice]]:
    preview = Transaction(layer)
    result = scrub.scrub(preview, doomed, context.now())
    if dry_run or preview.is_empty:
        return result
    with change(layer) as transaction:
        _trace_sections(layer, doomed)  # a job may have written one meanwhile
        result = scrub.scrub(transaction, doomed, context.now())
    if layer.stamp(topics.FILE):
        topics.refresh(layer, context.now().date())
    return result


def _erase_derived(context: Context, layers: list[Layer], doomed: Doomed) -> None:
    keys = {f"message:{key}" for key in doomed.messages}
    prose = doomed.episodes.union(*doomed.blocks.values())
    sessions = {doomed.session, *(key.rpartition("#")[0] for key in doomed.messages)}
    conversations.blank(
        context.own,
        message=lambda receipt: receipt.session in sessions or doomed.is_in(receipt.message),
        item=lambda receipt, item: (
            item.key in keys
            or item.id in doomed.notes
            or item.id in prose
            or item.source == "task"
            or receipt.session == doomed.session
            or doomed.is_in(item.text)
        ),
    )
    for layer in layers:
        layer.drop_caches()
    paraphrase.forget_cached_notes()
    context.finder.purge(layers)


def _versions(layer: Layer) -> Iterator[Note]:
    """Every note that the layer has or has had."""
    book = notes.read(layer)
    yield from (*book.live.values(), *book.retired)
    yield from (note for made in ledger.read(layer).changes for note in (made.before, made.after) if note)


def _messages(layer: Layer) -> Iterator[Logged]:
    for name in scrub.log_files(layer):
        yield from disk.decode_lines(layer.data(name), Logged)


def _aim(context: Context, layers: list[Layer], target: str) -> tuple[Target, Doomed]:
    named = {target}
    for layer in layers:  # earlier wordings of an edited note are the same note
        for made in reversed(ledger.read(layer).changes):
            if made.action == "edit" and made.before and made.note.id in named:
                named.add(made.before.id)
    found = [note for layer in layers for note in _versions(layer) if note.id in named]
    if found:
        # A very short note, such as "ok", would match everywhere.
        phrases = {markdown.folded(note.text).rstrip(".。!") for note in found}
        return "note", Doomed({phrase for phrase in phrases if len(phrase.encode()) >= 8}, notes={n.id for n in found})
    if any(_has_session(layer, target) for layer in layers) or conversations.receipts(context.own, target):
        return "session", Doomed(session=target)
    return "text", Doomed({markdown.folded(target)})


def _has_session(layer: Layer, session: str) -> bool:
    return (
        bool(layer.stamp(episodes.file_of(session)))
        or f"short-term/{session}.md" in layer.names("short-term")
        or any(item.session == session for made in ledger.read(layer).changes for item in made.evidence)
        or any(key.startswith(f"{session}#") for section in sections.read(layer).values() for key in section.sources)
        or any(message.session == session for message in layer.records(turns.PENDING, Logged))
        or bool(turns.of_session(layer, session))
    )


def _trace(layers: list[Layer], doomed: Doomed, kind: Target) -> None:
    """Widen `doomed` from the thing itself to its sources, and from those to what was written from them."""
    for layer in layers:
        doomed.messages |= {m.key for m in _messages(layer) if m.session == doomed.session or doomed.is_in(m.text)}
    sources = [item for layer in layers for item in _trace_notes(layer, doomed, kind)]
    for layer in layers:
        sources += (e.evidence for e in layer.records(tasks.FILE, tasks.TaskEvent) if doomed.covers(e.evidence))
    doomed.messages |= {item.key for item in sources}
    doomed.episodes |= {episodes.section_id(item.session, item.turn) for item in sources if item.turn}
    for layer in layers:
        _trace_replies(layer, doomed)
    for layer in layers:
        _trace_sections(layer, doomed)


def _trace_notes(layer: Layer, doomed: Doomed, kind: Target) -> list[Evidence]:
    """Adds the notes that hold the thing or may reword it, and returns the messages that they came from."""
    changes = ledger.read(layer).changes
    evidence: dict[str, list[Evidence]] = {}
    for made in changes:
        evidence.setdefault(made.note.id, []).extend(made.evidence)
    words = {word for phrase in doomed.phrases for word in terms(phrase)}
    written_there = {made.note.id for made in changes if made.session == doomed.session and made.before is None}
    for note in set(_versions(layer)):
        items = evidence.get(note.id, [])
        if kind == "session":
            # A note that was also said elsewhere, or that the user typed, only loses that evidence.
            hit = note.id in written_there or (note.trust != "user" and any(map(doomed.covers, items)))
            hit = hit and all(map(doomed.covers, items))
        elif kind == "text":
            shared = words.intersection(terms(note.text))
            rewords = (len(words) > 1 and shared == words) or (shared and any(i.key in doomed.messages for i in items))
            hit = bool(rewords) or doomed.is_in(note.text) or any(map(doomed.covers, items))
        else:
            hit = doomed.is_in(note.text)
        if hit:
            doomed.notes.add(note.id)
    return [item for key, items in evidence.items() for item in items if key in doomed.notes or doomed.covers(item)]


def _trace_replies(layer: Layer, doomed: Doomed) -> None:
    """The assistant's reply to a forgotten message may say the same in other words."""
    answering: dict[str, Logged] = {}
    for message in _messages(layer):
        asked = answering.get(message.session)
        if message.speaker == "assistant" and asked and asked.turn == message.turn:
            doomed.messages.add(message.key)
        if message.key in doomed.messages and message.speaker != "assistant":
            answering[message.session] = message
        elif message.speaker == "assistant" or not message.turn:
            answering.pop(message.session, None)
        if message.key in doomed.messages and message.turn:
            doomed.episodes.add(episodes.section_id(message.session, message.turn))


def _trace_sections(layer: Layer, doomed: Doomed) -> None:
    """A journal comes from messages, and a dream or review from journals."""
    written = layer.records(sections.FILE, sections.Section)
    if doomed.session:
        doomed.messages |= {
            key for section in written for key in section.sources if key.startswith(f"{doomed.session}#")
        }
    found = {
        key
        for name in passages.markdown_files(layer)
        for part in blocks.read(layer, name)
        if (key := journals.source_id(name, part)) and doomed.is_in(markdown.unescape(part.body))
    }
    while fresh := {s.id for s in written if any(key in doomed.messages or key in found for key in s.sources)} - found:
        found |= fresh
    doomed.blocks[layer.root] = found
    doomed.episodes |= {key for key in found if key.startswith("episode:")}
