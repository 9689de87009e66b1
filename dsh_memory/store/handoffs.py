"""Handoffs as they are kept: a file a day, with a block for each conversation."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterable
from functools import cache
from urllib.parse import quote, unquote

from msgspec import Struct

from dsh_memory.i18n import say
from dsh_memory.store import blocks, markdown, sections, turns
from dsh_memory.store.layer import Layer
from dsh_memory.store.ledger import Author
from dsh_memory.store.transaction import Transaction
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import one_line, shorten

FOLDER = "handoffs"
DAYS_OF_A_CONVERSATION = 7  # days with any conversation, over which the earlier parts of one are looked for
_PARTS = ("branch", "goal", "done", "open", "next", "steps", "asked", "reply", "failure", "files")
_HEADING = re.compile(r"#+\s*([01]?\d|2[0-3]):([0-5]\d)\s+(\S+)")
_LABELLED = re.compile(r"([^:：]{1,20})[:：]\s*(.*)")


class Handoff(Struct, frozen=True):
    """Where a conversation stood at `time`.

    `done`, `open` and `next` are a model's or a person's account. `steps` are the requests since then but the last,
    which is `asked`, with its `reply`. `files` were changed, the latest first.
    `id` names the stored block that it rests on, if there is one. `newer` is a note that has since replaced or
    disputed one of that conversation's.
    """

    session: str
    time: dt.datetime
    goal: str = ""
    done: str = ""
    open: str = ""
    next: str = ""
    steps: str = ""
    asked: str = ""
    reply: str = ""
    branch: str = ""
    failure: str = ""
    files: tuple[str, ...] = ()
    id: str = ""
    newer: str = ""

    def parts(self, language: str) -> list[tuple[str, str]]:
        """What it has to say, as labels and texts."""
        texts = {name: ", ".join(self.files) if name == "files" else getattr(self, name) for name in _PARTS}
        return [(say(language, f"handoff.{name}"), text) for name, text in texts.items() if text]

    def outcome(self, longest: int = 240) -> str:
        """One line: what was wanted, and what it came to."""
        result = (self.reply if self.asked else "") or self.done or self.reply
        goal = shorten(self.goal, max(longest // 2, longest - len(result) - 3))
        return shorten(" → ".join(filter(None, (goal, result))), longest)


def file_of(day: dt.date) -> str:
    return f"{FOLDER}/{day}.md"


def days(layer: Layer) -> list[dt.date]:
    return [day for name in layer.names(FOLDER) if (day := turns.day_of(name))]


def session_in(heading: str) -> str:
    found = _HEADING.match(heading)
    return unquote(found[3]) if found else ""


def on_day(layer: Layer, day: dt.date) -> dict[str, Handoff]:
    """By conversation. Of two blocks, the later counts."""
    parts = blocks.read(layer, file_of(day))
    return {found.session: found for part in parts if part.id and (found := _parse(layer, day, part))}


def before(layer: Layer, session: str, day: dt.date) -> Handoff | None:
    """The conversation's latest, up to `day`."""
    earlier = [other for other in reversed(days(layer)) if other <= day][:DAYS_OF_A_CONVERSATION]
    return next((found for other in earlier if (found := on_day(layer, other).get(session))), None)


@cache
def _names() -> dict[str, str]:
    return {say(language, f"handoff.{name}").lower(): name for language in ("en", "zh") for name in _PARTS}


def _parse(layer: Layer, day: dt.date, part: blocks.Part) -> Handoff | None:
    heading = _HEADING.match(part.body)
    if not heading:
        return None
    texts, name = dict.fromkeys(_PARTS, ""), "goal"
    for line in redact(markdown.unescape(part.body)).splitlines()[1:]:
        text = line.strip().lstrip("-*+ ")
        if (labelled := _LABELLED.fullmatch(text)) and (known := _names().get(labelled[1].strip("* ").lower())):
            name, text = known, labelled[2]
        elif name in ("branch", "files"):  # a line that a person added is no part of a name
            name = "open"
        texts[name] = f"{texts[name]} {text}".strip()
    time = dt.datetime.combine(day, dt.time(int(heading[1]), int(heading[2])), layer.settings.zone)
    files = tuple(filter(None, texts.pop("files").split(", ")))
    return Handoff(unquote(heading[3]), time, files=files, id=part.id, **texts)


def write(
    transaction: Transaction,
    handoff: Handoff,
    keys: Iterable[str],
    now: dt.datetime,
    change: str = "",
    author: Author = "job",
) -> None:
    """Store a handoff that takes in `keys`: messages, or their batch. It replaces its `id` on that day, if unedited."""
    layer, name, keys = transaction.layer, file_of(handoff.time.date()), tuple(keys)
    lines = (f"- {label}: {one_line(text)}" for label, text in handoff.parts(layer.settings.spoken_language))
    body = "\n".join([f"## {handoff.time:%H:%M} {quote(handoff.session, safe='')}", "", *lines])
    record, parts = sections.read(layer).get(handoff.id), blocks.split(blocks.sound_text(transaction, name))[0]
    if record and any(part.id == record.id and sections.digest_of(part.body) == record.digest for part in parts):
        blocks.put(transaction, name, record.id, None)
    block, sources = f"handoff-{markdown.text_hash(keys[-1] + body, 16)}", filter(None, (handoff.id, *keys))
    sections.write(transaction, name, block, body, sources=sources, now=now, change=change, author=author)
