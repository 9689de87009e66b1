"""Whether a text holds a phrase that is to be forgotten, or only comes close to it."""

from __future__ import annotations

import re

from dsh_memory.text.strings import folded
from dsh_memory.text.terms import HAN, normalise, terms

_INSIDE_WORD = re.compile(r"(?<=[a-z])[a-z]|(?<=\d)\d")
_PLURAL = re.compile(r"e?s(?![a-z])")
_SENTENCE_END = r"(?<=[.!?])\s+|(?<=[。！？])|\n"
SHORTEST_STUB = 3


def phrase_of(typed: str) -> str:
    """Folded, except that one capitalised word stays so: it is a name, and Will is not "will"."""
    return typed if re.fullmatch("[A-Z][a-z]+", typed) else folded(typed)


def sentences(text: str) -> list[str]:
    return list(filter(None, re.split(_SENTENCE_END, text)))


def holds(text: str, phrase: str) -> bool:
    """As whole words, or their plural: "Maria" is not in "MariaDB", nor 小明 in 缩小明细表."""
    if phrase != phrase.casefold():
        return any(_names(sentence, phrase) for sentence in sentences(normalise(text)))
    plain = folded(text)
    return any(_is_whole(plain, *found.span(1)) for found in re.finditer(f"(?=({re.escape(phrase)}))", plain))


def _names(sentence: str, name: str) -> bool:
    # A function word that opens a question has its capital from the grammar: "Will it rain?"
    start = int(sentence.endswith("?") and not terms(name))
    return bool(re.compile(rf"(?<![A-Za-z]){name[0]}(?i:{name[1:]}(e?s)?(?![a-z]))").search(sentence, start))


def _is_whole(text: str, start: int, end: int) -> bool:
    if end - start < 4 and not text.isascii() and re.fullmatch(f"[{HAN}]+", text[start:end]):
        import rjieba  # its dictionary takes 30 MB

        offset = max(start - 20, 0)
        words = ((a + offset, b + offset) for _, a, b in rjieba.tokenize(text[offset : end + 20], hmm=False))
        return not any(a < start < b < end or start < a < end < b for a, b in words)
    return not _INSIDE_WORD.match(text, start) and (not _INSIDE_WORD.match(text, end) or bool(_PLURAL.match(text, end)))


def stub_length(text: str, phrase: str) -> int:
    """How much of the phrase's start stands before a "…", where we cut a text short."""
    heads, phrase = map(folded, text.split("…")[:-1]), phrase.casefold()
    lengths = (
        size
        for head in heads
        for size in range(SHORTEST_STUB, min(len(phrase), len(head) + 1))
        if head.endswith(phrase[:size]) and not _INSIDE_WORD.match(head, len(head) - size)
    )
    return max(lengths, default=0)


def codes(words: set[str]) -> set[str]:
    """The numbers that are distinctive: a code or an amount, and not a year or a count."""
    return {word for word in words if re.search(r"\d{3}", word) and not re.fullmatch(r"(19|20)\d\d", word)}


def most_of(count: int) -> int:
    """How many of a phrase's words make a mention."""
    return count if count < 3 else -(-count * 3 // 5)


def mentions(text: str, phrase: str) -> bool:
    """Whether it has the phrase in any case or cut short, one of its codes, or most of its words."""
    words = set(terms(phrase))
    shared = words.intersection(terms(text))
    is_close = bool(shared) and (bool(codes(shared)) or len(shared) >= most_of(len(words)))
    return is_close or holds(text, phrase.casefold()) or bool(stub_length(text, phrase))
