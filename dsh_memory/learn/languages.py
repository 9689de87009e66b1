"""Which languages the user has been seen to write. Cues are asked for in these, and in no others."""

from __future__ import annotations

import re
from collections.abc import Iterable

from dsh_memory.core.context import Context
from dsh_memory.evidence import pasted
from dsh_memory.store import turns
from dsh_memory.store.notes import newest_first
from dsh_memory.store.records import Logged, Note
from dsh_memory.text.stopwords import STOP_WORDS
from dsh_memory.text.terms import HAN

_RECENT_DAYS = 7
_RECENT_NOTES = 200
_HEAD_CHARS = 400
_SCRIPTS = (("Japanese", "[\u3041-\u3096]"), ("Korean", "[\uac00-\ud7a3]"), ("Chinese", f"[{HAN}]"))


def of(text: str) -> str:
    """Empty where the words do not show it, as in "ok", a command, or a name in another script."""
    words = pasted.own_words(text[:_HEAD_CHARS])
    grammar = {word for word in words.lower().split() if len(word) > 1} & STOP_WORDS
    script = next((name for name, letters in _SCRIPTS if len(re.findall(letters, words)) > 2 * (1 + len(grammar))), "")
    return script or ("English" if len(grammar) > 1 else "")


def said_lately(context: Context) -> list[Logged]:
    """The user's messages in this project, on the last few days that had any."""
    layer = context.project
    logged = (message for day in turns.logged_days(layer)[-_RECENT_DAYS:] for message in turns.on_day(layer, day))
    return [message for message in (*logged, *turns.pending(layer)) if message.is_owner]


def seen(messages: Iterable[Logged], notes: Iterable[Note]) -> set[str]:
    """What a teammate published, or a model inferred, says nothing about the user."""
    own = newest_first([note for note in notes if note.trust in ("user", "quoted")])[:_RECENT_NOTES]
    texts = [*(message.text for message in messages if message.is_owner), *(note.text for note in own)]
    return set(map(of, texts)) - {""}
