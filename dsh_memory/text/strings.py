"""Shortening, cleaning and comparing text."""

from __future__ import annotations

import re
import unicodedata

CJK = "\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef"
# A range this wide is slow to compile, so that is left to its first use.
_SPACE_BY_CJK = rf" (?=[{CJK}])|(?<=[{CJK}]) "
_FEW = 5


def one_line(text: str) -> str:
    return " ".join(text.split())


def well_formed(text: str) -> str:
    """`text` without what a file cannot hold: a NUL, or half of a surrogate pair."""
    return text.encode(errors="replace").decode().replace("\0", " ")


def folded(text: str) -> str:
    """`text` without the differences that a reader would not call a change."""
    return re.sub(_SPACE_BY_CJK, "", one_line(unicodedata.normalize("NFKC", text).casefold()))


def clip(text: str, limit: int) -> str:
    """The head and the tail of a long text."""
    gap = "\n…\n"
    if len(text) <= limit:
        return text
    head = (limit - len(gap)) // 2
    return text[:head] + gap + text[len(text) - (limit - len(gap) - head) :]


def first_few(names: list[str]) -> str:
    return ", ".join(names[:_FEW]) + ("…" if names[_FEW:] else "")


def shorten(text: str, limit: int) -> str:
    text = one_line(text)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def estimate_tokens(text: str) -> int:
    """About four Latin letters a token, and one Han character."""
    latin = len(text.encode("ascii", "ignore"))
    return latin // 4 + len(text) - latin + 1
