"""Forgetting: erasing a thing from every layer, and keeping its sources from teaching it again."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.evidence import quotes
from dsh_memory.forget import mentions, remains, targets
from dsh_memory.forget.mentions import Mention
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import (
    disk,
    exclusions,
    journals,
    ledger,
    notes,
    passages,
    receipts,
    safety_copy,
    scrub,
    sections,
    sweep,
    topics,
    turns,
)
from dsh_memory.store.layer import SCRATCH, Layer
from dsh_memory.store.scrub import ForgetSet
from dsh_memory.store.transaction import change, recover
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import folded, shorten, well_formed

T = TypeVar("T")
Progress = Callable[[int, int], None]
_MOST_NAMED = 20
_STEPS = 1000  # of each stage: searching, erasing, and the closing scan


class Erased(Struct, frozen=True):
    file: str
    text: str


class Forgotten(Struct, frozen=True):
    """What was erased or, in a dry run, would be. `unreached` says in sentences which copies stay.

    `mentions` come close to the target, and stay unless chosen. `remaining` are the files that still hold it.
    """

    target: targets.Target
    erased: list[Erased]
    unreached: list[str]
    dry_run: bool
    mentions: list[Mention] = []
    remaining: list[str] = []


def forget(
    context: Context, target: str, *, dry_run: bool, also: Collection[str] = (), progress: Progress | None = None
) -> Forgotten:
    if len(folded(target[:100])) < 2:
        raise DshMemoryError("forget.tooShort")
    if len(target) > turns.MAX_MESSAGE_CHARS:
        raise DshMemoryError("input.tooLong", length=len(target), limit=turns.MAX_MESSAGE_CHARS)

    def paced(stage: int, items: Sequence[T]) -> Iterator[T]:
        for done, item in enumerate(items, 1):
            yield item
            if progress and (done % 100 == 0 or done == len(items)):
                progress(stage * _STEPS + done * _STEPS // len(items), _STEPS * (2 if dry_run else 3))

    layers, now = context.every_layer(), context.now()
    for layer in layers:
        recover(layer)
    present = [layer for layer in layers if layer.root.is_dir() or layer.stamp("MEMORY.md")]
    present[-1:-1] = safety_copy.reach(layers, dry_run=dry_run)
    kind, aimed = targets.resolve_target(context, present, _bare(well_formed(target).strip()))
    if not dry_run:
        # First, so that a distillation under way drops its answer instead of adding to what is traced here.
        salt = os.urandom(8).hex()
        aims = [exclusions.of_text(phrase, now, salt) for phrase in aimed.phrases]
        _exclude(context, aims + ([exclusions.of("session", aimed.session, now)] if aimed.session else []))
    started = time.time()
    found, strays, clear = _search(present, aimed, partial(paced, 0))
    stamps = {layer: layer.stamp(sections.FILE) for layer in present}
    forgotten, near = _trace(context, found, aimed, kind, also)
    for own in forgotten.values():
        aimed.messages |= own.messages
        aimed.blocks |= own.blocks | own.episodes
    sessions = {aimed.session, *map(scrub.conversation_in, aimed.messages)} - {""}
    knowing = sessions | receipts.given_to(context.state_dir, aimed.notes.keys()).keys()
    if not dry_run:
        traces = [exclusions.of("message", key, now) for key in aimed.messages]
        traces += (exclusions.of("note", key, now) for key in aimed.notes)
        _exclude(context, traces + [exclusions.of("echo", session, now) for session in knowing])
        for layer in present:
            if layer.stamp(sections.FILE) != stamps[layer]:  # a job may have written a section meanwhile
                targets.trace_sections(layer, forgotten[layer])

    erased, notices = list[Erased](), list[Notice]()
    for layer, name in paced(1, _in_order(forgotten, found)):
        try:
            gone = scrub.scrub(layer, name, forgotten[layer], now, dry_run=dry_run)
            erased += (Erased(str(layer.path(name)), _shown(text)) for text in gone)
        except DshMemoryError as error:  # one file that cannot be read or written must not spare the others
            notices.append(Notice("forget.unread", {"cause": context.explain(error)}))
    if not dry_run:
        _erase_derived(context, list(dict.fromkeys([*layers, *present])), aimed, sessions)
        safety_copy.reach(layers)
        own_files = (path for path in context.state_dir.iterdir() if path.name != "bundle")
        folders = [*own_files, *(place for layer in present for place in remains.places(layer))]
        paths = (path for folder in folders for path in sweep.files(folder)) if aimed.phrases else ()
        strays = [path for path in paths if hash(path) not in clear or remains.has_changed(path, started)]
    remaining = sorted(
        {*remains.holding(strays if dry_run else paced(2, strays), aimed, str(context.state_dir / "layers"))}
    )

    notices += _naming("forget.remains", remaining)
    notices += (Notice("forget.away", {"path": str(layer.root)}) for layer in layers[1:-1] if layer not in present)
    notices += (Notice("forget.git"), Notice("forget.hostLogs", {"path": str(context.home / "sessions")}))
    notices += _naming("forget.hostLog", remains.host_logs(context, knowing))
    if elsewhere := sorted(session for session in knowing if session.startswith(("claude-", "codex-"))):
        notices.append(Notice("forget.agentLogs", {"sessions": ", ".join(elsewhere[:_MOST_NAMED])}))
    unreached = list(dict.fromkeys(notice.say(context.settings.spoken_language) for notice in notices))
    return Forgotten(kind, erased, unreached, dry_run, [replace(m, text=_shown(m.text)) for m in near], remaining)


def _bare(target: str) -> str:
    """No shell takes the quotes off in a chat, and a sentence is typed with a full stop that its note may lack."""
    quoted = re.fullmatch(r"(?s)[\"'`“‘「『](.*)[\"'`”’」』][.。]?", target)
    bare = (quoted[1] if quoted else target).strip().rstrip(".。")
    return bare if len(folded(bare[:100])) >= 2 else target


def _shown(text: str) -> str:
    return shorten(redact(text), 160)


def _naming(key: str, paths: Sequence[str]) -> list[Notice]:
    more = [Notice("reply.more", {"count": len(paths) - _MOST_NAMED})] if paths[_MOST_NAMED:] else []
    return [Notice(key, {"path": path}) for path in paths[:_MOST_NAMED]] + more


def _exclude(context: Context, entries: list[exclusions.Exclusion]) -> None:
    with change(context.global_layer) as transaction:
        exclusions.add(transaction, entries)


def _search(
    layers: list[Layer], aimed: ForgetSet, paced: Callable[[list[tuple[Layer, str]]], Iterator[tuple[Layer, str]]]
) -> tuple[dict[Layer, set[str]], list[str], set[int]]:
    """The files that may hold the thing or a mention: ours by layer and name, and the paths of any others.

    Also the hashes of the paths of those whose bytes do not: the paths themselves would take too much memory.
    """
    prefilter = sweep.Prefilter(aimed.phrases, [aimed.session], near=True)
    # These are large, and read anyway.
    records = {str(layer.root / name) for layer in layers for name in (sections.FILE, ledger.FILE)}
    hits, clear = {layer: dict[str, str]() for layer in layers}, set[int]()
    listed = ((layer, path) for layer in layers for place in remains.places(layer) for path in sweep.files(place))
    for layer, path in paced([pair for pair in listed if pair[1] not in records]):
        if sweep.may_hold(path, prefilter):
            hits[layer][path] = _name_in(layer, path)
        else:
            clear.add(hash(path))
    found, strays = {layer: {ledger.FILE} for layer in layers}, list[str]()
    for layer, names in hits.items():
        ours = {*passages.markdown_files(layer, names.values()), topics.FILE, *_logs(layer)} if names else set()
        for path, name in names.items():
            if name in ours and layer.stamp(name) == disk.stamp(path):
                found[layer].add(name)
            elif not name.startswith(f"{SCRATCH}/"):
                strays.append(path)
    return found, strays, clear


def _name_in(layer: Layer, path: str) -> str:
    return Path(path).relative_to(layer.root if Path(path).is_relative_to(layer.root) else Path(path).parent).as_posix()


def _logs(layer: Layer) -> list[str]:
    """The logs, the ledger last. Those left out hold nothing that was said, and must outlive what they list."""
    kept = (exclusions.FILE, journals.ORIGINS, ".state/merged.jsonl", ledger.FILE)
    state = [name for name in layer.names(".state", ".jsonl", deep=True) if name not in kept]
    return [*state, *scrub.log_files(layer), ledger.FILE]


def _trace(
    context: Context, found: dict[Layer, set[str]], aimed: ForgetSet, kind: targets.Target, also: Collection[str]
) -> tuple[dict[Layer, ForgetSet], list[Mention]]:
    """What goes, with the mentions that `also` names, and the mentions that stay."""
    forgotten = targets.trace(context, found, aimed, kind)
    near = mentions.find(forgotten)
    if unknown := {*also} - {"all", *(mention.id for mention in near)}:
        raise DshMemoryError("forget.noMention", id=min(unknown)[:40])
    aimed.chosen = {folded(mention.text) for mention in near if mention.id in also or "all" in also}
    if aimed.chosen:
        forgotten = targets.trace(context, found, aimed, kind)
        near = mentions.find(forgotten)
    return forgotten, near


def _in_order(forgotten: dict[Layer, ForgetSet], found: dict[Layer, set[str]]) -> list[tuple[Layer, str]]:
    """What was derived goes before what leads to it, so that a `forget` that was cut off can be run again."""
    prose = [
        (name in found[layer], passages.holds_notes(layer, name), name, layer)
        for layer, own in forgotten.items()
        for name in own.files
        if name.endswith(".md")
    ]
    documents = [(layer, name) for *_, name, layer in sorted(prose, key=lambda item: item[:3])]
    return documents + [(layer, name) for layer in forgotten for name in _logs(layer) if layer.stamp(name)]


def _erase_derived(context: Context, layers: list[Layer], forgotten: ForgetSet, sessions: set[str]) -> None:
    receipts.blank(
        context.state_dir,
        message=lambda receipt: receipt.session in sessions or forgotten.is_in(receipt.message),
        item=lambda receipt, item: (
            item.key.removeprefix("message:") in forgotten.messages
            or item.id in forgotten.notes
            or item.id in forgotten.blocks
            or item.id.rpartition(":")[0] in forgotten.blocks  # one of a turn's lines of work
            or item.source in ("task", "handoff")
            or receipt.session == forgotten.session
            or forgotten.is_in(item.text)
        ),
    )
    for layer in layers:
        if cached := [name for name, _ in layer.scan(SCRATCH, deep=True)]:
            with suppress(DshMemoryError), change(layer) as transaction:  # the closing scan names what is left
                for name in cached:
                    transaction.delete(name)
        layer.drop_caches()
    quotes.drop_cache()
    of_notes = (name for layer in layers if ledger.FILE in forgotten.recued for name in notes.files(layer))
    context.finder.purge(layers, list({*forgotten.recued, *of_notes}))
