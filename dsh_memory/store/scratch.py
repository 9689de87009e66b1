"""Finished batches and staged drafts. They last a week, and forgetting removes them all."""

from __future__ import annotations

import datetime as dt

import msgspec
from msgspec import Struct

from dsh_memory.store import disk
from dsh_memory.store.journals import Journal
from dsh_memory.store.layer import SCRATCH, Layer
from dsh_memory.store.transaction import Transaction

KEPT_FOR = dt.timedelta(days=7)
_BATCHES, _DRAFTS = f"{SCRATCH}/batches", f"{SCRATCH}/drafts"


class _Entry(Struct, frozen=True):
    time: dt.datetime
    text: str


def _name(layer: Layer, key: str) -> str:
    """Salted with this machine's id, so that a cloned repository cannot supply an entry."""
    return disk.digest(layer.machine + key, 32)


def _is_fresh(entry: _Entry | Journal, now: dt.datetime) -> bool:
    return abs(now.timestamp() - entry.time.timestamp()) < KEPT_FOR.total_seconds()


def cached(layer: Layer, request: str, now: dt.datetime) -> str | None:
    entry = disk.decode_line(layer.data(f"{_BATCHES}/{_name(layer, request)}.json"), _Entry)
    return entry.text if entry and _is_fresh(entry, now) else None


def cache(transaction: Transaction, request: str, text: str, now: dt.datetime) -> None:
    transaction.write(f"{_BATCHES}/{_name(transaction.layer, request)}.json", msgspec.json.encode(_Entry(now, text)))


def stage(transaction: Transaction, session: str, draft: Journal) -> None:
    name = f"{_DRAFTS}/{_name(transaction.layer, session)}-{draft.id}.json"
    transaction.write(name, msgspec.json.encode(draft))


def staged(layer: Layer, session: str, now: dt.datetime) -> list[Journal]:
    own = (name for name in layer.names(_DRAFTS, ".json") if name.startswith(f"{_DRAFTS}/{_name(layer, session)}-"))
    return [draft for name in own if (draft := disk.decode_line(layer.data(name), Journal)) and _is_fresh(draft, now)]


def stale(layer: Layer, now: dt.datetime) -> list[str]:
    names = (*layer.names(_BATCHES, ".json"), *layer.names(_DRAFTS, ".json"))
    entries = {name: disk.decode_line(layer.data(name), _Entry) for name in names}
    return [name for name, entry in entries.items() if not entry or not _is_fresh(entry, now)]
