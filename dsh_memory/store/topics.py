"""index.md: what a layer's notes are about. It is derived, so it is written after the change that it describes."""

from __future__ import annotations

import datetime as dt
from collections import Counter
from contextlib import suppress

from dsh_memory.i18n import DshMemoryError, say
from dsh_memory.store import blocks, ledger, notes, scaffold, sections
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import KINDS
from dsh_memory.store.transaction import change

FILE = "index.md"
_BLOCK = "index"
_RECENT_DISTILLATIONS = 50


def subjects(layer: Layer) -> tuple[Counter[str], Counter[str]]:
    """The topics of the notes in use, and the keywords of recent distillations."""
    book, written = notes.read(layer), sections.read(layer)

    def count() -> tuple[Counter[str], Counter[str]]:
        topics = Counter(ledger.read(layer).among("topics", (note.id for note in book.in_use)).values())
        recent = written.last_keywords(_RECENT_DISTILLATIONS)
        return topics, Counter(word for words in reversed(recent) for word in words)

    return layer.cached("subjects", (book, written), count)


def render(layer: Layer) -> str:
    language = layer.settings.spoken_language
    counts = Counter(note.kind for note in notes.read(layer).in_use)
    topics, keywords = subjects(layer)
    parts = {
        "index.notes": [f"- {say(language, f'kind.{kind}')}: {counts[kind]}" for kind in KINDS if counts[kind]],
        "index.topics": [f"- {topic}: {count}" for topic, count in topics.most_common(100)],
        "index.keywords": [", ".join(word for word, _ in keywords.most_common(60))] if keywords else [],
    }
    return "\n\n".join(f"## {say(language, key)}\n\n" + "\n".join(lines) for key, lines in parts.items() if lines)


def refresh(layer: Layer, today: dt.date) -> None:
    if layer.inside and not scaffold.is_free(layer, FILE):
        return
    # A failure here must not make a change that has been stored look as if it had failed.
    with suppress(DshMemoryError), change(layer) as transaction:
        old = transaction.text(FILE)
        if old.strip() and not any(part.id for part in blocks.split(old)[0]):
            transaction.append(f"archive/index-{today.isoformat()}.md", old.replace("\r\n", "\n"))  # another plugin's
            transaction.write(FILE, "")
        # An empty block stays, or a person's text around it would look like another plugin's index.
        blocks.put(transaction, FILE, _BLOCK, sections.prose(render(layer)))
