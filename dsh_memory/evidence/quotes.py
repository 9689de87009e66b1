"""Finding a quote in a message, and the sentences that it stands in."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from dsh_memory.evidence.pasted import Span

_ALIKE = str.maketrans("‘’“”「」『』–—。", '\'\'""""""--.')
# A full stop after a digit or a single letter more likely ends a list's number or "e.g.".
_STOP = r"[。！？؟]+|(?<!^\d)(?<!^\d\d)(?<!\b\w\.\w)[.!?]{1,9}[\"'”’)]?(?=\s|$)"
_LINE_OR_SENTENCE = re.compile(rf"{_STOP}|\n", re.MULTILINE)
_SENTENCE = re.compile(rf"{_STOP}|(?<![:：\s])[ \t\r]*\n\s*\n", re.MULTILINE)
_QUESTION = re.compile(r"[?？؟]")


def find(quote: str, text: str) -> list[Span]:
    """Where `quote` stands in `text`, whatever its white space, width, case, emphasis and style of quotation mark."""
    wanted = _folded(quote)[0]
    haystack, places = _folded(text)
    for candidate in (wanted, wanted.strip("\"'").rstrip(".")):
        found = re.finditer(re.escape(candidate), haystack) if candidate.strip(".\"'") else ()
        spans = [(places[match.start()], places[match.end() - 1] + 1) for match in found]
        if spans := [span for span in spans if not any(_cuts_word(text, edge) for edge in span)]:
            return spans
    return []


def pieces(text: str) -> list[Span]:
    """The sentences of `text`, none of which goes past the end of a line."""
    return _cut(text, _LINE_OR_SENTENCE)


def widened(span: Span, text: str) -> Span:
    """`span` grown to whole sentences, since a quote may have lost its "don't" or its "if"."""
    touched = [piece for piece in pieces(text) if piece[0] < span[1] and span[0] < piece[1]] or [span]
    return touched[0][0], touched[-1][1]


def whole_statement(span: Span, text: str) -> str:
    """The sentences that `span` touches, or nothing if one is a question.

    A line's end does not end a sentence here: a wrapped line, or an item under "Never:", says nothing by itself.
    """
    touched = "".join(text[start:end] for start, end in _cut(text, _SENTENCE) if start < span[1] and span[0] < end)
    return "" if is_question(touched) else touched.strip()


def is_question(text: str) -> bool:
    return bool(_QUESTION.search(text))


def drop_cache() -> None:
    _folded.cache_clear()


def _cut(text: str, end: re.Pattern[str]) -> list[Span]:
    cuts = sorted({0, len(text), *(match.end() for match in end.finditer(text))})
    return [(start, stop) for start, stop in pairwise(cuts) if text[start:stop].strip()]


@lru_cache(maxsize=64)  # each of a batch's quotes is looked for in each of its messages
def _folded(text: str) -> tuple[str, list[int]]:
    """`text` in a form for comparing, with the place that each character came from."""
    characters, places = [], []
    for place, original in enumerate(text):
        for character in unicodedata.normalize("NFKD", original).casefold().translate(_ALIKE):
            if not character.isspace() and character not in "*`":
                characters.append(character)
                places.append(place)
    return "".join(characters), places


def _cuts_word(text: str, edge: int) -> bool:
    pair = text[max(edge - 1, 0) : edge + 1]
    return len(pair) == 2 and pair.isascii() and pair.isalnum()
