"""Reading the words and flags that several commands take."""

from __future__ import annotations

from dsh_memory import DshMemoryError
from dsh_memory.i18n import LANGUAGES, say
from dsh_memory.store.records import KINDS


def count_in(words: str, default: int) -> int:
    if words and not (words.isdecimal() and len(words) < 9 and int(words) > 0):
        raise DshMemoryError("input.count", value=words[:40])
    return int(words or default)


def kind_in(word: str) -> str | None:
    """The kind that a word names, also as a reply in any language shows it."""
    shown = {say(language, f"kind.{kind}"): kind for language in LANGUAGES for kind in KINDS}
    return word if word in KINDS else shown.get(word)


def scope_in(flags: set[str]) -> str | None:
    return next((scope for scope in ("global", "project") if scope in flags), None)
