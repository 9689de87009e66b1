"""Forgetting: erasing a thing from every layer, and keeping its sources from teaching it again."""

from __future__ import annotations

import os
import re

from msgspec import Struct

from dsh_memory.core.context import Context
from dsh_memory.evidence import quotes
from dsh_memory.forget import targets
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import exclusions, receipts, scrub, topics, turns
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import parse_message_key
from dsh_memory.store.scrub import Erased, ForgetSet
from dsh_memory.store.transaction import Transaction, change, recover
from dsh_memory.text.strings import folded, well_formed


class Forgotten(Struct, frozen=True):
    """What was erased or, in a dry run, would be. `unreached` names the copies that are not ours to erase."""

    target: targets.Target
    erased: list[Erased]
    unreached: list[str]
    dry_run: bool


def forget(context: Context, target: str, *, dry_run: bool) -> Forgotten:
    if not isinstance(target, str) or len(folded(target[:100])) < 2:
        raise DshMemoryError("forget.tooShort")
    if len(target) > turns.MAX_MESSAGE_CHARS:
        raise DshMemoryError("input.tooLong", length=len(target), limit=turns.MAX_MESSAGE_CHARS)
    layers, now = context.every_layer(), context.now()
    for layer in layers:
        recover(layer)
    present = [layer for layer in layers if layer.root.is_dir() or layer.stamp("MEMORY.md")]
    kind, aimed = targets.resolve_target(context, present, _bare(well_formed(target).strip()))
    if not dry_run:
        # First, so that a distillation under way drops its answer instead of adding to what is traced here.
        salt = os.urandom(8).hex()
        aims = [exclusions.of_text(phrase, now, salt) for phrase in aimed.phrases]
        _exclude(context, aims + ([exclusions.of("session", aimed.session, now)] if aimed.session else []))
    forgotten = targets.trace(context, present, aimed, kind)
    for found in forgotten.values():
        aimed.messages |= found.messages
        aimed.blocks |= found.blocks | found.episodes
    sessions = {aimed.session, *(parse_message_key(key)[0] for key in aimed.messages)} - {""}
    if not dry_run:
        knowing = sessions | receipts.given_to(context.state_dir, aimed.notes).keys()
        traces = [exclusions.of("message", key, now) for key in aimed.messages]
        traces += (exclusions.of("note", key, now) for key in aimed.notes)
        _exclude(context, traces + [exclusions.of("echo", session, now) for session in knowing])
    erased: list[Erased] = []
    unreached = [Notice("forget.hostLogs"), Notice("forget.git")]
    for layer in present:
        try:
            gone, unread = _erase(context, layer, forgotten[layer], dry_run)
        except DshMemoryError as error:  # one folder that cannot be written must not spare the others
            gone, unread = [], [error.notice]
        erased += gone
        unreached += (
            Notice("forget.unread", {"cause": cause.say(context.settings.spoken_language)}) for cause in unread
        )
    unreached += (Notice("forget.away", {"path": str(layer.root)}) for layer in layers[1:-1] if layer not in present)
    if not dry_run:
        _erase_derived(context, layers, aimed, sessions)
    return Forgotten(kind, erased, [notice.say(context.settings.spoken_language) for notice in unreached], dry_run)


def _bare(target: str) -> str:
    """No shell takes the quotes off in a chat, and a sentence is typed with a full stop that its note may lack."""
    quoted = re.fullmatch(r"(?s)[\"'`“‘「『](.*)[\"'`”’」』][.。]?", target)
    bare = (quoted[1] if quoted else target).strip().rstrip(".。")
    return bare if len(folded(bare[:100])) >= 2 else target


def _exclude(context: Context, entries: list[exclusions.Exclusion]) -> None:
    with change(context.global_layer) as transaction:
        exclusions.add(transaction, entries)


def _erase(context: Context, layer: Layer, forgotten: ForgetSet, dry_run: bool) -> tuple[list[Erased], list[Notice]]:
    preview = Transaction(layer)
    result = scrub.scrub(preview, forgotten, context.now())
    if dry_run or preview.is_empty:
        return result
    with change(layer) as transaction:
        targets.trace_sections(layer, forgotten)  # a job may have written one meanwhile
        result = scrub.scrub(transaction, forgotten, context.now())
    if layer.stamp(topics.FILE):
        topics.refresh(layer, context.now().date())
    return result


def _erase_derived(context: Context, layers: list[Layer], forgotten: ForgetSet, sessions: set[str]) -> None:
    receipts.blank(
        context.state_dir,
        message=lambda receipt: receipt.session in sessions or forgotten.is_in(receipt.message),
        item=lambda receipt, item: (
            item.key.removeprefix("message:") in forgotten.messages
            or item.id in forgotten.notes
            or item.id in forgotten.blocks
            or item.source == "task"
            or receipt.session == forgotten.session
            or forgotten.is_in(item.text)
        ),
    )
    for layer in layers:
        layer.drop_caches()
    quotes.drop_cache()
    context.finder.purge(layers)
