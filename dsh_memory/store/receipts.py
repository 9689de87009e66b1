"""What each conversation has been given. It lives in our own folder, as recall must write nothing in a project."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Collection
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.store import disk, sweep
from dsh_memory.store.records import Scope, Source

_KEPT_BLANK = dt.timedelta(days=60)


class Given(Struct, frozen=True, omit_defaults=True):
    """One injected item. `text` and `matched` are blanked by expiry and by forgetting."""

    key: str
    id: str
    source: Source
    scope: Scope
    text: str = ""
    matched: tuple[str, ...] = ()
    version: str = ""  # notes: differs when the note has changed in a way that its id does not show


class Receipt(Struct, frozen=True, omit_defaults=True):
    """One injection, or a compaction, after which nothing counts as given."""

    session: str
    time: dt.datetime
    message: str = ""
    snapshot: tuple[Given, ...] | None = None
    recalled: tuple[Given, ...] = ()
    updated: tuple[Given, ...] = ()
    withdrawn: tuple[str, ...] = ()  # keys of notes that the model was told no longer hold
    compaction: bool = False
    left_out: tuple[str, ...] = ()  # ids of the rules for which its snapshot had no room
    tokens: int = 0  # of all but the snapshot, estimated

    @property
    def items(self) -> tuple[Given, ...]:
        return (*(self.snapshot or ()), *self.updated, *self.recalled)


class _Dated(Struct):
    time: dt.datetime


PicksMessage = Callable[[Receipt], bool]
PicksItem = Callable[[Receipt, Given], bool]


class Window(Struct):
    """What the model can still see of a conversation: everything since its last compaction."""

    since: dt.datetime | None = None
    has_snapshot: bool = False
    given: dict[str, Given] = {}
    withdrawn: dict[str, Given] = {}  # given once, and then said to hold no longer
    left_out: tuple[str, ...] = ()


def _path(state_dir: Path, session: str) -> Path:
    return state_dir / "conversations" / f"{disk.digest(session)}.jsonl"


def record(state_dir: Path, receipt: Receipt) -> None:
    path = _path(state_dir, receipt.session)
    with disk.explained(path), disk.lock(state_dir / "conversations.lock"):
        line = disk.encode_lines([receipt])
        if line not in disk.read_bytes(path):  # the bridge may deliver it twice
            disk.append(path, disk.on_a_new_line(path, line)[1])


def receipts(state_dir: Path, session: str) -> list[Receipt]:
    return disk.decode_lines(disk.read_bytes(_path(state_dir, session)), Receipt)


def window(state_dir: Path, session: str) -> Window:
    data = disk.read_bytes(_path(state_dir, session))
    seen = Window()
    for receipt in disk.decode_lines(
        data[data.rfind(b"\n", 0, max(data.rfind(b'"compaction":true'), 0)) + 1 :], Receipt
    ):
        if receipt.compaction:
            seen = Window(receipt.time)
        seen.has_snapshot |= receipt.snapshot is not None
        seen.left_out += receipt.left_out
        seen.withdrawn.update((key, seen.given.pop(key)) for key in receipt.withdrawn if key in seen.given)
        seen.given.update((item.key, item) for item in receipt.items)
    return seen


def _files(state_dir: Path, wanted: Callable[[bytes], object]) -> list[Path]:
    paths = (path for path in sweep.files(state_dir / "conversations") if path.endswith(".jsonl"))
    return [Path(path) for path in paths if any(map(wanted, sweep.pieces(path)))]


def given_to(state_dir: Path, note_ids: Collection[str]) -> dict[str, set[str]]:
    """The conversations that were given any of these notes, with the texts that have not expired."""
    found: dict[str, set[str]] = {}
    for path in _files(state_dir, sweep.Prefilter(keys=note_ids).passes) if note_ids else ():
        for receipt in disk.decode_lines(disk.read_bytes(path), Receipt):
            for item in receipt.items:
                if item.source == "note" and item.id in note_ids:
                    found.setdefault(receipt.session, set()).add(item.text)
    return found


def blanked(receipt: Receipt, message: PicksMessage, item: PicksItem) -> Receipt:
    """The receipt without the text of the message and the items that the two tests pick."""

    def each(items: tuple[Given, ...]) -> tuple[Given, ...]:
        return tuple(replace(given, text="", matched=()) if item(receipt, given) else given for given in items)

    return replace(
        receipt,
        # A message that brought up such an item is about it.
        message="" if message(receipt) or any(item(receipt, given) for given in receipt.recalled) else receipt.message,
        snapshot=receipt.snapshot and each(receipt.snapshot),
        recalled=each(receipt.recalled),
        updated=each(receipt.updated),
    )


def blank(state_dir: Path, message: PicksMessage, item: PicksItem) -> None:
    """`blanked`, in every conversation that still has any text."""
    for path in _files(state_dir, lambda data: b'"text":' in data or b'"message":' in data):
        with disk.explained(path), disk.lock(state_dir / "conversations.lock"):
            before = disk.read_bytes(path)
            after = disk.encode_lines(blanked(r, message, item) for r in disk.decode_lines(before, Receipt))
            if after != before:
                disk.replace(path, after, locked=True)


def expire(state_dir: Path, first_day: dt.date) -> None:
    """Blank what is older than the turn log, and later delete it: a conversation that goes on then gets a new snapshot.

    Every project's upkeep asks, so it is done once for each `first_day`.
    """
    done = state_dir / "conversations" / "expired-until"
    if done.parent.is_dir() and disk.read_bytes(done) != str(first_day).encode():
        blank(
            state_dir,
            lambda receipt: receipt.time.date() < first_day,
            lambda receipt, _: receipt.time.date() < first_day,
        )
        for path in done.parent.glob("*.jsonl"):
            with disk.explained(path), disk.lock(state_dir / "conversations.lock"):
                latest = disk.decode_lines(disk.read_bytes(path), _Dated)[-1:]
                if latest and first_day - latest[0].time.date() > _KEPT_BLANK:
                    path.unlink()
        with disk.explained(done):
            disk.replace(done, str(first_day).encode())
