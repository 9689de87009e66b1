"""What a message asks for: its terms and their weights, the days that it names, and the part that is the question."""

from __future__ import annotations

import datetime as dt
import re

from msgspec import Struct

from dsh_memory.search.dates import Span, named_days
from dsh_memory.search.terms import WORD, characters, normalise, simplified, terms
from dsh_memory.search.words import STOP_CHARACTERS
from dsh_memory.store.turns import clip

MAX_QUERY_CHARS = 8000
DATE_WORDS = 0.3
CHARACTER = 0.2
BROKEN_PAIR = 0.5
BACKGROUND = 0.3
_SHORT_TERMS = 40
_SENTENCE = re.compile(r"[^\n]+?(?:[.!?]+(?=\s|$)|[。?!]+|$)", re.MULTILINE)


class Query(Struct):
    text: str
    weights: dict[str, float]
    spans: list[Span]
    unfinished: str = ""


def parse(text: str, today: dt.date, *, prefix: bool = False, previous: str = "") -> Query:
    text = normalise(clip(text, MAX_QUERY_CHARS)).replace("\0", " ").strip()
    plain = text if text.isascii() else simplified(text)
    spans, phrases = named_days(plain, today)
    weights = _weights(plain)
    for term in _weights(" ".join(phrases)).keys() & weights.keys():
        weights[term] *= DATE_WORDS
    words = WORD.findall(text[-80:])
    unfinished = words[-1].lower() if prefix and words and text.endswith(words[-1]) else ""
    return Query(text, weights, spans, unfinished)


def _weights(text: str) -> dict[str, float]:
    weights = dict.fromkeys(sorted(characters(text)), CHARACTER)
    for term in terms(text):
        weights[term] = 1.0 if STOP_CHARACTERS.isdisjoint(term) else BROKEN_PAIR
    return weights
