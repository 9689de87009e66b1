"""One file for each conversation, with one line for each turn."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Collection, Mapping, Sequence
from urllib.parse import quote, unquote

from msgspec import Struct

from dsh_memory.store import disk, ledger, markdown
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Evidence, Logged
from dsh_memory.store.transaction import Transaction
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import shorten

_DRAFT = "draft"
_TURN = re.compile(r"(\d\d):(\d\d) #(\d+) (.*)")
_RESERVED_BY_WINDOWS = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)$")


class Episode(Struct, frozen=True):
    """`draft` lines are the start of what was said; the others are the model's summaries."""

    turn: int
    time: dt.datetime
    text: str
    draft: bool


def file_of(session: str) -> str:
    """A name that is safe on every system, and gives the session back unless it is very long."""
    name = quote(session, safe="").replace(".", "%2E")
    if _RESERVED_BY_WINDOWS.match(name):
        name = f"%{ord(name[0]):02X}{name[1:]}"
    return f"episodes/{name if len(name) <= 150 else f'{name[:120]}-{disk.digest(session)}'}.md"


def session_of(name: str) -> str:
    return unquote(name.removeprefix("short-term/").removeprefix("episodes/").removesuffix(".md"))


def section_id(session: str, turn: int) -> str:
    return f"episode:{session}#{turn}"


def keys_of(evidence: Evidence) -> set[str]:
    """The key of the message that was quoted, and the id of its turn's episode."""
    return {evidence.key, section_id(evidence.session, evidence.turn)} if evidence.turn else {evidence.key}


def quoted_in(layer: Layer, key: str) -> list[tuple[str, str]]:
    """The notes that rest on the message or episode `key`, as their ids with the quotes."""
    known, session = ledger.read(layer), key.rpartition("#")[0]
    said = (known.said_in(name) for name in {session, session.removeprefix("episode:")} if name)
    return [(note, e.quote) for found in said for note, items in found.items() for e in items if key in keys_of(e)]


def episode_of(entry: markdown.Entry, zone: dt.tzinfo) -> Episode | None:
    found = _TURN.fullmatch(entry.text)
    if not found or not entry.date or int(found[1]) > 23 or int(found[2]) > 59:
        return None
    time = dt.datetime.combine(entry.date, dt.time(int(found[1]), int(found[2])), zone)
    return Episode(int(found[3]), time, redact(found[4]), _DRAFT in entry.marks)


def read(layer: Layer, session: str) -> list[Episode]:
    zone = layer.settings.zone
    return [found for entry in markdown.parse(layer.text(file_of(session))) if (found := episode_of(entry, zone))]


def _line(episode: Episode) -> str:
    marks = (_DRAFT,) if episode.draft else ()
    return markdown.bullet(f"{episode.time:%H:%M} #{episode.turn} {episode.text}", episode.time.date(), marks)


def draft(turn: Sequence[Logged]) -> Episode:
    first, last = turn[0], turn[-1]
    text = shorten(first.text, 120) + (f" → {shorten(last.text, 80)}" if last.is_assistant and last.text else "")
    return Episode(first.turn, first.time, text, draft=True)


def add(transaction: Transaction, session: str, episode: Episode) -> None:
    transaction.append(file_of(session), _line(episode) + "\n")


def summarise(
    transaction: Transaction, session: str, summaries: Mapping[int, Episode], drafts: Collection[str]
) -> list[int]:
    """Put the model's lines in the place of the drafts, and return their turns. A line changed by hand stays."""
    name, zone = file_of(session), transaction.layer.settings.zone
    entries, left, stored = markdown.parse(transaction.text(name)), dict(summaries), []
    for position in reversed(range(len(entries))):
        old = episode_of(entries[position], zone)
        if old and (new := left.pop(old.turn, None)) and old.draft and old.text in map(redact, drafts):
            markdown.replace(entries, position, _line(new))
            stored.append(new.turn)
    for episode in left.values():
        markdown.insert(entries, len(entries), _line(episode))
    transaction.write(name, markdown.render(entries))
    return [*stored, *left]


def drop(transaction: Transaction, session: str, turns: Collection[int]) -> None:
    name, zone = file_of(session), transaction.layer.settings.zone
    entries = markdown.parse(transaction.text(name))
    kept = [entry for entry in entries if not ((found := episode_of(entry, zone)) and found.turn in turns)]
    transaction.write(name, markdown.render(kept))
