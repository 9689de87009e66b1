"""Text to terms: the one normalisation behind the index, queries and the evidence check."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain, filterfalse
from operator import add

from dsh_memory.text.stopwords import IRREGULAR, STOP_CHARACTERS, STOP_PAIRS, STOP_WORDS

HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# Scripts whose words are not set apart by spaces, or carry their particles: also kana, Hangul, Thai, Lao and Khmer.
UNSPACED = HAN + "\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3\u0e01-\u0eff\u1780-\u17d3"
LONGEST_TERM = 64

RUN = re.compile(f"([{UNSPACED}]+)")
# Combining accents and Indic vowel signs belong to a word, though `\w` leaves them out.
_LETTERS = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0981-\u0dff])+"
WORD = re.compile(rf"{_LETTERS}(?:[-_.'’]+{_LETTERS})*(?:(?<=\b[A-Za-z])(?:\+\+|#))?")
_CLITIC = re.compile(r"(?:^(?:won|can)['’]t|['’](?:s|t|d|m|re|ve|ll))$", re.IGNORECASE)
_JOINT = re.compile(r"[-_.'’]+|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD_CHARACTER = re.compile(f"[{HAN}\uac00-\ud7a3]")
_ACCENT = re.compile("[\u0300-\u036f]")
_UNFIT = re.compile("[\0\ud800-\udfff]")
_STOP_PAIRS = STOP_PAIRS | {first + second for first in STOP_CHARACTERS for second in STOP_CHARACTERS}


def terms(text: str) -> list[str]:
    """The content terms of `text`, in order: stems, the parts of identifiers, and 2-character windows."""
    if text.isascii():
        return spaced_terms(text)
    found: list[str] = []
    for place, piece in enumerate(RUN.split(simplified(normalise(text)))):
        if place % 2:
            found += windows(piece)
        elif len(piece) > 1 or piece.isalnum():
            found += spaced_terms(piece)
    return found


def characters(text: str) -> set[str]:
    """The characters that can be a word by themselves, as 猫 is. The index holds them beside the terms."""
    return set() if text.isascii() else set(_WORD_CHARACTER.findall(text)) - STOP_CHARACTERS


def normalise(text: str) -> str:
    """Full-width forms made plain, and nothing left that UTF-8 or a C string cannot hold."""
    return text if text.isascii() else unicodedata.normalize("NFKC", _UNFIT.sub(" ", text))


def simplified(text: str) -> str:
    return text if text.isascii() else _converter()(text)


def windows(run: str) -> list[str]:
    if len(run) == 1:
        return [] if run in STOP_CHARACTERS else [run]
    return list(filterfalse(_STOP_PAIRS.__contains__, map(add, run, run[1:])))


def spaced_terms(text: str) -> list[str]:
    return list(chain.from_iterable(map(_chunk_terms, text.split())))


def forget_cached_words() -> None:
    _chunk_terms.cache_clear()


@lru_cache(maxsize=30_000)
def _chunk_terms(chunk: str) -> tuple[str, ...]:
    return tuple(term for word in WORD.findall(chunk) for term in _word_terms(word))


def _word_terms(word: str) -> list[str]:
    """`getUserName` and `get_user_name` both give their three parts and the whole."""
    parts = [_fold(part) for part in _JOINT.split(_CLITIC.sub("", word))]
    found = [stem(part) for part in parts if part and part not in STOP_WORDS]
    if len(parts) > 1:
        # Version 3.11 is not the number 311.
        found.append(stem(("_" if parts[0][-1:].isdigit() and parts[1][:1].isdigit() else "").join(parts)))
    return [term for term in found if term]


def _fold(word: str) -> str:
    return word.lower() if word.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold()))


def stem(word: str) -> str:
    return _stemmer()(IRREGULAR.get(word, word)[:LONGEST_TERM])


@cache
def _stemmer() -> Callable[[str], str]:
    import Stemmer

    stem_word: Callable[[str], str] = Stemmer.Stemmer("english", 0).stemWord
    return stem_word


@cache
def _converter() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert
