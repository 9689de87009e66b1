"""Reading a distillation's answer. One bad item does not spoil the rest, and near misses in spelling are understood."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from dsh_memory.core.model import ModelError
from dsh_memory.i18n import say
from dsh_memory.store.records import KINDS, Kind, Scope
from dsh_memory.store.tasks import Status
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import shorten, well_formed

T = TypeVar("T")
KEYS = ("notes", "forget", "tasks", "episodes", "keywords", "diary", "letter", "handoff")
_MOST_ITEMS = 60
_MOST_CUES = 24  # a dozen in each of two languages: a cut would take the second language first
_SCOPES = {"global": "global", "user": "global", "全局": "global", "project": "project", "项目": "project"}


class Proposal(Struct, frozen=True):
    """A note that a model wants kept. `accepted` is the user's agreement to a `quote` that is not their own."""

    text: str
    kind: Kind = "facts"
    quote: str = ""
    scope: Scope | None = None
    topic: str = ""
    replaces: tuple[str, ...] = ()
    until: str = ""
    accepted: str = ""
    repeats: str = ""
    cues: tuple[str, ...] = ()


class TaskProposal(Struct, frozen=True):
    status: Status
    quote: str
    title: str = ""
    project: str = ""
    task: str = ""
    accepted: str = ""


class Withdrawal(Struct, frozen=True):
    """The user `asked` for a known `note`, or else the words `quote`, to be forgotten."""

    asked: str
    note: str = ""
    quote: str = ""


class Summary(Struct, frozen=True):
    turn: int
    summary: str
    cues: tuple[str, ...] = ()


class Answer(Struct, frozen=True):
    """`prose` is the diary and the letter. `malformed` counts the notes and tasks that could not be read."""

    notes: list[Proposal] = []
    tasks: list[TaskProposal] = []
    episodes: list[Summary] = []
    keywords: tuple[str, ...] = ()
    prose: dict[str, str] = {}
    malformed: int = 0
    forget: list[Withdrawal] = []
    handoff: dict[str, str] = {}


def label(text: str | None, limit: int = 60) -> str:
    """A model's short name for something, fit to store."""
    return shorten(redact(well_formed((text or "")[:1000])), limit)


def words(given: object) -> tuple[str, ...]:
    """Cues or keywords, fit to store, from a list or from one string with commas."""
    listed = (
        re.split("[,，、;；]", given) if isinstance(given, str) else given if isinstance(given, list | tuple) else ()
    )
    labels = (label(word, 40) for word in listed[:_MOST_ITEMS] if isinstance(word, str))
    return tuple(dict.fromkeys(filter(None, labels)))[:_MOST_CUES]


def read(given: dict[str, Any]) -> Answer:
    """Raises ModelError if its notes are all malformed, or all that it has is: the turns must not be spent on that."""
    listed = {key: _listed(given.get(key)) for key in ("notes", "tasks", "episodes")}
    notes, tasks = _items(listed["notes"], Proposal), _items(listed["tasks"], TaskProposal)
    summaries, keywords = _items(listed["episodes"], Summary), words(given.get("keywords"))[:8]
    prose = {key: text for key in ("diary", "letter") if isinstance(text := given.get(key), str) and text.strip()}
    forget = _items(_listed(given.get("forget")), Withdrawal)
    handoff = _handoff(given.get("handoff"))
    is_empty = not (forget or notes or tasks or summaries or prose or handoff)
    if (listed["notes"] and not notes) or (is_empty and any(value for key, value in given.items() if key in listed)):
        raise ModelError("BAD_JSON")
    malformed = len(listed["notes"]) + len(listed["tasks"]) - len(notes) - len(tasks)
    return Answer(notes, tasks, summaries, keywords, prose, malformed, forget, handoff)


def _handoff(given: object) -> dict[str, str]:
    """A part may come as a list, and the whole as one text."""
    parts = given if isinstance(given, dict) else {"done": given}
    listed = {name: _listed(parts.get(name)) for name in ("goal", "done", "open", "next")}
    texts = {name: label("; ".join(i for i in items if isinstance(i, str)), 400) for name, items in listed.items()}
    return {name: text for name, text in texts.items() if text.strip("….")}


def _listed(given: object) -> list[object]:
    return given if isinstance(given, list) else [given] if given else []


def _items(listed: list[object], shape: type[T]) -> list[T]:
    items = []
    for item in listed[:_MOST_ITEMS]:
        if isinstance(item, dict):
            fields = {name: _field(name, value) for name, value in item.items() if value not in ("", None)}
            with suppress(msgspec.ValidationError, UnicodeError):
                items.append(msgspec.convert(fields, shape, strict=False))
    return items


def _field(name: str, value: object) -> object:
    """A slip in a field that only describes a note must not cost the note."""
    word = value.strip().lower() if isinstance(value, str) else ""
    match name:
        case "kind":
            return next((k for k in KINDS if word[:4] == k[:4] or word == say("zh", f"kind.{k}")), "facts")
        case "scope":
            return _SCOPES.get(word)
        case "status":
            return re.sub("[ -]", "_", word).replace("done", "completed").replace("canceled", "cancelled")
        case "cues":
            return words(value)
        case "replaces":
            return [str(item) for item in _listed(value)]
        case "quote" | "accepted" | "repeats" | "topic" | "until" | "project" | "task":
            return next((str(item) for item in _listed(value) if type(item) in (str, int)), "")
    return value
