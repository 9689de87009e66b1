"""A message, the reply to it and their summary are one exchange, and so one result."""

from __future__ import annotations

from collections.abc import Iterable

from dsh_memory.search.excerpt import EXCERPT_CHARS
from dsh_memory.search.labels import episode_labels, exchange_label
from dsh_memory.search.query import only_asks
from dsh_memory.search.reader import Reader
from dsh_memory.store.episodes import section_id
from dsh_memory.store.records import Passage, message_key, role_of

_COPIES = 4
_LONGEST_TURN = 12  # in messages: an agent may speak between its steps


def beside(reader: Reader, number: int, step: int) -> Passage | None:
    """The loaded message that many places away, if it is of the same conversation."""
    row, session = reader.rows.get(number + step), reader.rows[number].passage.session
    return row.passage if row and session and row.passage.session == session else None


def is_reply(passage: Passage | None) -> bool:
    return passage is not None and passage.source == "message" and role_of(passage.speaker) == "assistant"


def opening(reader: Reader, number: int) -> Passage:
    """The message that a reply answers. Anything else, as a turn between named people, opens its own exchange."""
    passage = reader.rows[number].passage
    for step in range(-1, -_LONGEST_TURN, -1):
        if not is_reply(passage):
            break
        reader.load([number + step])
        if not (before := beside(reader, number, step)) or before.turn != passage.turn:
            break
        passage = before
    return passage


def keys(reader: Reader, number: int) -> set[str]:
    """The names under which a note may rest on this passage. A reply or a summary repeats what the user said."""
    passage = reader.rows[number].passage
    if passage.source == "episode":
        return {section_id(passage.session, passage.turn), message_key(passage.session, passage.opening)}
    if passage.source == "message":
        return {message_key(said.session, said.id) for said in (passage, opening(reader, number))}
    return {f"note:{passage.id}"} if passage.source == "archive" else set()


def label_of(reader: Reader, number: int) -> str:
    first = opening(reader, number)
    return exchange_label(first.session, first.turn or first.id)


def is_brief(reader: Reader, number: int) -> bool:
    """Whether both sides of a turn take no more room than one excerpt. Words cannot tell which of them is wanted."""
    passage = reader.rows[number].passage
    other = beside(reader, number, -1 if is_reply(passage) else 1)
    return other is not None and len(passage.text) + len(other.text) <= EXCERPT_CHARS


def is_bare_question(passage: Passage) -> bool:
    """The user's question tells nothing by itself. What counts is the reply, if there was one."""
    return passage.source == "message" and role_of(passage.speaker) == "user" and only_asks(passage.text)


def summaries(reader: Reader, labels: Iterable[str]) -> dict[str, int]:
    """For those of the exchanges that have been summed up, the id of the episode, which is loaded."""
    asked = set(filter(None, labels))
    numbers = reader.postings([asked], _COPIES * len(asked)) if asked else []
    reader.load(numbers)
    loaded = filter(reader.rows.__contains__, numbers)
    return {label: number for number in loaded for label in episode_labels(reader.rows[number].passage)}
