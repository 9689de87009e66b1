"""Shortening a message for a model, so that what was asked, answered and quoted survives. Code goes first."""

from __future__ import annotations

import re

from dsh_memory.evidence import pasted, quotes
from dsh_memory.evidence.pasted import Span
from dsh_memory.text.strings import clip
from dsh_memory.text.terms import terms

_ITEM = re.compile(r"(?:^|(?<=[\s，；。]))[#*\s]{0,8}(\d\d?)(?:[.)]\**\s|[、）]|\.(?=[^\x00-\x7f]))", re.MULTILINE)
_PIECE_CHARS = 300
_SHORT_BLOCK = 200  # a command or one line of an error, which is worth as much as a sentence
_GAP = "\n…\n"


def answered_items(answer: str) -> set[str]:
    """The numbers by which a message refers to the items of the one before."""
    return set(_ITEM.findall(pasted.own_words(answer)))


def abridge(text: str, limit: int, *, answer: str = "", about: str = "", keep: Span | None = None) -> str:
    """About `limit` characters of `text`, in whole sentences.

    First comes `keep`, whatever its length; then the items that `answer` refers to by number; then questions, and what
    shares words with `about`; then the two ends; and long pasted blocks last.
    """
    if len(text) <= limit:
        return text
    numbers, wanted = answered_items(answer), set(terms(about))
    blocks = [span for span in pasted.spans(text) if span[1] - span[0] > _SHORT_BLOCK]
    pieces = [
        (at, min(at + _PIECE_CHARS, end))
        for start, end in quotes.pieces(text)
        for at in range(start, end, _PIECE_CHARS)
    ]
    ranks: dict[Span, tuple[float, int]] = {}
    item_at: int | None = None  # where the answered item that we are in began
    for start, end in pieces:
        piece = text[start:end]
        if item := _ITEM.match(piece):
            item_at = start if item[1] in numbers else None
        is_answered = item_at is not None and (start - item_at < _SHORT_BLOCK or quotes.is_question(piece))
        shared = len(wanted.intersection(terms(piece))) if wanted else 0
        rank = 4.0 * is_answered + quotes.is_question(piece) + min(shared, 6) / 2
        if pasted.overlaps((start, end), blocks):
            rank = -1
        distance = min(abs(start - keep[0]), 2 * start) if keep else min(start, len(text) - end)
        ranks[start, end] = (100 if keep and pasted.overlaps((start, end), [keep]) else rank, -distance)
    chosen, room = [], limit
    for span in sorted(pieces, key=ranks.__getitem__, reverse=True):
        if span[1] - span[0] <= room or ranks[span][0] == 100:
            chosen.append(span)
            room -= span[1] - span[0] + 1
        elif ranks[span][0] <= 0 and chosen:
            break  # scraps from the middle would only fill the room
    return _joined(text, sorted(chosen))


def fitted(text: str, limit: int, *, is_reply: bool) -> str:
    """A message cut to `limit` for the log. Pasted blocks lose their middle first, so that they stay closed."""
    for start, end in reversed(pasted.spans(text) if len(text) > limit else []):
        if (room := max(end - start - (len(text) - limit), _SHORT_BLOCK)) < end - start:
            text = f"{text[: start + room // 2 - 2]} … {text[end - room // 2 + 2 :]}"
    return clip(abridge(text, limit - limit // 20) if is_reply and len(text) > limit else text, limit)


def _joined(text: str, chosen: list[Span]) -> str:
    parts, done = [], 0
    for start, end in [*chosen, (len(text), len(text))]:
        between = text[done:start]
        parts += [_GAP if between.strip() else between, text[start:end]]
        done = end
    return re.sub(r"\s*\n…\n\s*", _GAP, "".join(parts)).strip()
