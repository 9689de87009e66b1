"""Reading a day's diary or letter, or one conversation."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Set

from msgspec import Struct

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import episodes, sections, turns
from dsh_memory.store.handoffs import Handoff
from dsh_memory.store.records import Message
from dsh_memory.text.redact import redact

_DAYS_AGO = {"today": 0, "今天": 0, "yesterday": 1, "昨天": 1}


class DayText(Struct, frozen=True):
    day: dt.date
    text: str


class Conversation(Struct, frozen=True):
    """`episodes` is its summary, a line a turn; `messages` are those that the turn log still has."""

    id: str
    episodes: str
    messages: list[Message]
    off: bool
    handoff: Handoff | None = None


def parse_day(context: Context, day: str | dt.date) -> dt.date:
    if type(day) is dt.date:
        return day
    text = str(day).strip().lower()
    if text in _DAYS_AGO:
        return context.now().date() - dt.timedelta(days=_DAYS_AGO[text])
    try:
        found = re.fullmatch(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)[日号]?", text)
        return dt.date(*map(int, found.groups() if found else ()))
    except (TypeError, ValueError):
        raise DshMemoryError("input.day", value=text[:40]) from None


def page(context: Context, source: str, day: str | dt.date | None, hidden: Set[str] = frozenset()) -> DayText | None:
    """The diary or the letters of `day`, or of the latest day that has any."""
    if day is None:
        names = [name for layer in context.layers for name in layer.names(sections.FOLDERS[source])]
        chosen = max(filter(None, map(turns.day_of, names)), default=None)
    else:
        chosen = parse_day(context, day)
    texts = (
        [sections.readable(layer, sections.day_file(source, chosen), hidden) for layer in context.layers]
        if chosen
        else []
    )
    return DayText(chosen, "\n\n".join(filter(None, texts))) if chosen and any(texts) else None


def latest_session(context: Context) -> str | None:
    for day in reversed(turns.logged_days(context.project)):
        if messages := turns.on_day(context.project, day):
            return messages[-1].session
    return None


def conversation(context: Context, session: str | None, hidden: Set[str] = frozenset()) -> Conversation | None:
    """One conversation, or the latest, without the messages and turns that are `hidden`."""
    session = session or latest_session(context)
    if session is None:
        return None
    name = episodes.file_of(session)
    files = (name, name.replace("episodes/", "short-term/", 1))
    text = "\n".join(filter(None, (sections.readable(layer, file) for layer in context.layers for file in files)))
    messages = [
        Message(m.id, m.session, m.time, m.speaker, redact(m.text), m.actions, m.branch)
        for m in turns.of_session(context.project, session)
        if hidden.isdisjoint((m.key, episodes.section_id(session, m.turn)))
    ]
    numbered = ((line, re.search(r"\d\d:\d\d \[?#(\d+)", line)) for line in text.split("\n"))
    text = "\n".join(line for line, n in numbered if not (n and episodes.section_id(session, int(n[1])) in hidden))
    summary = text.replace(" <!-- draft -->", "")
    return Conversation(session, summary, messages, context.excluded.is_off(session)) if text or messages else None
