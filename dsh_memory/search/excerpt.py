"""The part of a passage that matched, and the words in it that did."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from msgspec import Struct

from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Passage
from dsh_memory.text.terms import RUN, WORD, simplified, terms

EXCERPT_CHARS = 400
_LEAD_CHARS = 80
_Found = tuple[int, int, str]  # start, end, term


class Match(Struct, frozen=True):
    """`matched` holds pieces of `excerpt`, exactly as they are written there."""

    passage: Passage
    layer: Layer
    score: float
    excerpt: str
    matched: list[str]
    cues: tuple[str, ...]  # those that hold a term which the text lacks
    summary: str  # of the exchange that a message belongs to
    sources: Collection[str]  # the names under which a note may rest on it


def excerpt(text: str, weights: Mapping[str, float]) -> tuple[str, list[str]]:
    """At most `EXCERPT_CHARS` of `text` around the weightiest terms, and the matches as they are written there."""
    found = sorted(_occurrences(text, weights))
    start, end = 0, len(text)
    if end > EXCERPT_CHARS:
        start, end = _window(text, _best_start(found, weights))
    merged: list[list[int]] = []
    for first, last, _ in found:
        if start <= first and last <= end:
            if merged and first < merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], last)
            else:
                merged.append([first, last])
    shown = ("…" if start else "") + text[start:end].strip() + ("…" if end < len(text) else "")
    return shown, list(dict.fromkeys(text[first:last] for first, last in merged))


def _occurrences(text: str, weights: Mapping[str, float]) -> Iterator[_Found]:
    known: dict[str, list[str]] = {}
    for word in WORD.finditer(text):
        if word[0] not in known:
            known[word[0]] = [term for term in terms(word[0]) if term in weights]
        for term in known[word[0]]:
            yield word.start(), word.end(), term
    unspaced = [] if text.isascii() else [term for term in weights if RUN.match(term)]
    if unspaced:
        plain = simplified(text.replace("\0", " "))
        plain = plain if len(plain) == len(text) else text
        # A lone character is worth showing only where no pair is there to show.
        for term in [term for term in unspaced if len(term) > 1 and term in plain] or unspaced:
            start = -1
            while (start := plain.find(term, start + 1)) >= 0:
                yield start, start + len(term), term


def _best_start(found: list[_Found], weights: Mapping[str, float]) -> int:
    """Where the stretch with the greatest weight of different terms begins."""
    best, best_start, total, ahead = 0.0, 0, 0.0, 0
    inside: dict[str, int] = {}
    for start, _, term in found:
        while ahead < len(found) and found[ahead][0] < start + EXCERPT_CHARS - 2 * _LEAD_CHARS:
            coming = found[ahead][2]
            inside[coming] = inside.get(coming, 0) + 1
            total += weights[coming] * (inside[coming] == 1)
            ahead += 1
        if total > best + 1e-9:
            best, best_start = total, start
        inside[term] -= 1
        total -= weights[term] * (inside[term] == 0)
    return best_start


def _window(text: str, anchor: int) -> tuple[int, int]:
    """Begins at a sentence, or else at a word, and leaves room for two ellipses."""
    room = EXCERPT_CHARS - 2
    start = max(min(anchor - _LEAD_CHARS, len(text) - room), 0)
    if start:
        lead = text[start : min(anchor, start + _LEAD_CHARS)]
        breaks = [lead.find(mark) + len(mark) for mark in ("\n", ". ", "。", "! ", "? ", "！", "？") if mark in lead]
        start += min(breaks, default=lead.find(" ") + 1)
    end = min(start + room, len(text))
    if end < len(text) and (space := text.rfind(" ", end - 20, end)) > 0:
        end = space
    return start, end
