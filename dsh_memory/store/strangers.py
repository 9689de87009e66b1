"""The turns that strangers took through a channel. The turn log names their speaker; this also covers the replies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec import Struct

from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Logged
from dsh_memory.store.transaction import Transaction

FILE = ".state/strangers.jsonl"
SPEAKER = "stranger"


class Visit(Struct, frozen=True):
    session: str
    turn: int


def among(messages: Sequence[Logged]) -> list[Visit]:
    return list(dict.fromkeys(Visit(m.session, m.turn) for m in messages if m.speaker == SPEAKER))


def add(transaction: Transaction, messages: Sequence[Logged]) -> None:
    if visits := among(messages):
        transaction.log(FILE, visits)


def read(layer: Layer) -> Iterator[Visit]:
    yield from layer.records(FILE, Visit)
