"""The numbers and signs in a note, which code can compare exactly."""

from __future__ import annotations

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from dsh_memory.store import notes
from dsh_memory.text import note_dates
from dsh_memory.text.numbers import HAN_NUMERAL, NUMBER_WORDS, number

_DIGITS = re.compile(r"\d+(?:\.\d+)*")
_THOUSANDS = re.compile(r"(?<=\d)[,_](?=\d{3}(?!\d))")
_INSIDE_WORD = re.compile(r"(?<=[A-Za-z])\d+(?=[A-Za-z])")  # e2e and i18n count nothing
_WORD = "|".join(NUMBER_WORDS)
_IN_WORDS = re.compile(rf"\b(?:{_WORD})(?:-(?:{_WORD}))?\b|{HAN_NUMERAL}", re.IGNORECASE | re.ASCII)
_SCALES = {"k": 3, "千": 3, "thousand": 3, "万": 4, "m": 6, "million": 6, "亿": 8}
_SCALED = re.compile(rf"(\d{{1,9}}(?:\.\d{{1,9}})?) ?({'|'.join(_SCALES)})(?![a-z])", re.IGNORECASE | re.ASCII)
_SIGN = re.compile(r"\w[+#-]+(?!\w)|(?<!\w)[+-]\d|[<>≤≥≠]=?|!=")


def in_note(text: str) -> set[str]:
    return _numbers(_INSIDE_WORD.sub("", _THOUSANDS.sub("", unicodedata.normalize("NFKC", text))))


def unsaid(text: str, said: Iterable[tuple[str, dt.date]]) -> set[str]:
    """The numbers in the note `text` that none of the texts in `said` has. Each comes with the day it was said on."""
    allowed: set[str] = set()
    meant: set[str] = set()
    for words, day in said:
        allowed |= _readings(words)
        meant |= {str(day), *note_dates.meant_dates(words, day)}
    text = note_dates.ISO_DATE.sub(lambda iso: "" if any(day.startswith(iso[0]) for day in meant) else iso[0], text)
    return in_note(text) - allowed - {day[:4] for day in meant}


def may_repeat(new: str, old: str) -> bool:
    """False where `new` has a number, sign, flag or unit that `old` lacks, whatever a model says: A- is not A+."""
    signs = [set(_SIGN.findall(text)) for text in (new, old)]
    cased = [{word.casefold(): word for word in notes.cased_words(text)} for text in (new, old)]
    same_case = all(cased[1].get(key, word) == word for key, word in cased[0].items())
    return in_note(new) <= _readings(old) and signs[0] <= signs[1] and same_case


def outline(text: str) -> str:
    """The same for two notes that differ only in their numbers."""
    return _DIGITS.sub("0", notes.identity(text)[0])


def _numbers(text: str) -> set[str]:
    return {found.lstrip("0") or "0" for found in _DIGITS.findall(text)}


def _readings(text: str) -> set[str]:
    """Every number that `text` can be said to hold: 3.11.7 is also 3.11, and 10k is also 10000."""
    text = unicodedata.normalize("NFKC", text)
    joined = _THOUSANDS.sub("", text)
    found = _numbers(text) | _numbers(joined)
    found |= {".".join(parts[:count]) for parts in (n.split(".") for n in found) for count in range(1, len(parts))}
    found |= {str(number(word)) for word in _IN_WORDS.findall(text)}
    return found | {str(int(Decimal(n).scaleb(_SCALES[scale.lower()]))) for n, scale in _SCALED.findall(joined)}
