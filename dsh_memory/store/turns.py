"""The turn log, the queue of turns not yet distilled, and the record that stores each message once."""

from __future__ import annotations

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from dsh_memory.store import disk, strangers
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Logged, Route
from dsh_memory.store.transaction import Transaction
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import clip, well_formed

PENDING = ".pending/pending.jsonl"
MAX_MESSAGE_CHARS = 8000
_DAYS_AROUND = 5
_SEEN_FILES = 64  # so that a look-up reads a few hundred kB at a million messages


def redact_and_clip(text: str, cut: Callable[[str, int], str] = clip) -> str:
    # Redact with a wide margin before the final cut, which could otherwise leave half of a secret unrecognised.
    return cut(redact(well_formed(cut(text, 8 * MAX_MESSAGE_CHARS))), MAX_MESSAGE_CHARS)


def log_file(day: dt.date) -> str:
    return f".raw/{day.isoformat()}.jsonl"


def logged_days(layer: Layer) -> list[dt.date]:
    return [day for name in layer.names(".raw", ".jsonl") if (day := day_of(name))]


def day_of(name: str) -> dt.date | None:
    """The day that a file's name begins with."""
    stem = name.rpartition("/")[2][:10]
    try:
        return dt.date.fromisoformat(stem) if stem[4:5] == "-" else None
    except ValueError:
        return None


def _seen_file(key_hash: str) -> str:
    return f".state/seen/{int(key_hash[:2], 16) % _SEEN_FILES:02}"


def unseen(layer: Layer, messages: Iterable[Logged]) -> list[Logged]:
    """The messages that this layer has never stored. One that has expired or was forgotten counts as stored."""
    by_hash: dict[str, Logged] = {}
    for message in messages:
        by_hash.setdefault(disk.digest(message.key), message)
    wanted, seen = {key_hash.encode() for key_hash in by_hash}, set[bytes]()
    for name in set(map(_seen_file, by_hash)):
        data = layer.data(name)
        # Searching the bytes is quicker for a turn, and a set for an import.
        seen.update(wanted.intersection(data.split()) if len(wanted) > 500 else (h for h in wanted if h in data))
    return [message for key_hash, message in by_hash.items() if key_hash.encode() not in seen]


def store(transaction: Transaction, messages: Sequence[Logged], *, log: bool, queue: bool) -> list[Logged]:
    """Add the messages that are new, and return them."""
    fresh = unseen(transaction.layer, messages)
    by_day = defaultdict(list)
    zone = transaction.layer.settings.zone
    by_file = defaultdict(list)
    for message in fresh:
        by_day[message.time.astimezone(zone).date()].append(message)
        key_hash = disk.digest(message.key)
        by_file[_seen_file(key_hash)].append(f"{key_hash}\n")
    for day, of_day in by_day.items() if log else ():
        transaction.log(log_file(day), of_day)
    for name, hashes in by_file.items():
        transaction.append(name, "".join(hashes))
    strangers.add(transaction, fresh)
    if queue:
        transaction.log(PENDING, fresh)
    return fresh


def on_day(layer: Layer, day: dt.date) -> list[Logged]:
    return disk.decode_lines(layer.data(log_file(day)), Logged)


def of_session(layer: Layer, session: str, days: Iterable[dt.date] = ()) -> list[Logged]:
    """A conversation's short-term record: a view of the log, oldest first."""
    return _of_session(layer, session, days or logged_days(layer))


def around(layer: Layer, session: str, time: dt.datetime) -> list[Logged]:
    """A conversation on the day of `time`, the next, and the last few before, with what is only in the queue."""
    last = time.date() + dt.timedelta(days=1)
    logged = _of_session(layer, session, [day for day in logged_days(layer) if day <= last][-_DAYS_AROUND:])
    found = {m.key: m for m in (*logged, *pending(layer)) if m.session == session}
    ours = (m for m in found.values() if m.machine == layer.machine) if not layer.accepted else found.values()
    return sorted(ours, key=lambda message: message.time.timestamp())


def _of_session(layer: Layer, session: str, days: Iterable[dt.date]) -> list[Logged]:
    needle = disk.encode_lines([session]).strip()
    found = (line for day in days for line in _lines_with(layer.data(log_file(day)), needle))
    messages = disk.decode_lines(b"\n".join(found), Logged)
    return sorted((m for m in messages if m.session == session), key=lambda message: message.time.timestamp())


def _lines_with(data: bytes, needle: bytes) -> Iterator[bytes]:
    return (line for line in (data.splitlines() if needle in data else ()) if needle in line)


def pending(layer: Layer) -> list[Logged]:
    """What awaits distillation. A queue that came with a cloned repository is not the user's own words."""
    queued = layer.records(PENDING, Logged)
    return queued if layer.accepted else [message for message in queued if message.machine == layer.machine]


def agent_of(route: Route | None) -> str:
    """`claude` or `codex` for a turn that was held there, whose provider is `agent:<name>[@<endpoint>]`."""
    return route.provider.removeprefix("agent:").partition("@")[0] if route and route.provider[:6] == "agent:" else ""


def awaits_choice(layer: Layer, message: Logged) -> bool:
    """Whether it was held in another agent, and the user has not yet said who may distil it."""
    agent, settings = agent_of(message.route), layer.settings
    return bool(agent) and agent not in settings.agent_distill and not (settings.model and settings.model_provider)


def dequeue(transaction: Transaction, keys: Collection[str]) -> None:
    transaction.drop_records(PENDING, Logged, lambda message: message.key in keys)


def expired_days(layer: Layer, today: dt.date) -> list[dt.date]:
    keep = layer.settings.raw_keep_days
    return [day for day in logged_days(layer) if keep and (today - day).days > keep]


def expire(transaction: Transaction, today: dt.date, spared: Collection[str]) -> int:
    """Drop old turns, except imported ones, those that await distillation, and lines that are not ours."""
    layer, settings = transaction.layer, transaction.layer.settings

    def is_old(message: Logged) -> bool:
        return not message.imported and 0 < settings.raw_keep_days < (today - message.time.date()).days

    def is_wanted(message: Logged) -> bool:
        return not is_old(message) or (settings.distill_every_turns > 0 and not awaits_choice(layer, message))

    waiting = {message.key for message in layer.records(PENDING, Logged) if is_wanted(message)}
    transaction.drop_records(PENDING, Logged, lambda message: message.key not in waiting)
    waiting.update(spared)
    return sum(
        transaction.drop_records(log_file(day), Logged, lambda m: not m.imported and m.key not in waiting)
        for day in expired_days(layer, today)
        if has_own_turns(layer.data(log_file(day)))
    )


def has_own_turns(data: bytes) -> bool:
    """Spares reading years of imported days line by line, every day."""
    return data.count(b"\n") != data.count(b'"imported":true')


def by_conversation(messages: Iterable[Logged]) -> dict[str, list[list[Logged]]]:
    """Messages as turns. Imported ones have no numbers: there a turn is a message and the replies to it."""
    conversations: dict[str, list[list[Logged]]] = {}
    for message in sorted(messages, key=lambda message: (message.turn, message.time.timestamp())):
        known = conversations.setdefault(message.session, [])
        if known and known[-1][0].turn == message.turn and (message.turn or not message.is_human):
            known[-1].append(message)
        else:
            known.append([message])
    return dict(sorted(conversations.items(), key=lambda item: item[1][0][0].time.timestamp()))
