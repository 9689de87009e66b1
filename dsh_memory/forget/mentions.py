"""What comes close to a forgotten thing without holding it. Only a person can tell whether it should go too."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from dsh_memory.store import blocks, disk, episodes, ledger, markdown, scrub, sweep, tasks, topics
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Logged
from dsh_memory.store.scrub import ForgetSet
from dsh_memory.text import phrases
from dsh_memory.text.strings import folded


class Mention(Struct, frozen=True):
    """`id` is made from the text, so it holds from a preview to the erasing."""

    id: str
    file: str
    text: str


def find(forgotten: dict[Layer, ForgetSet]) -> list[Mention]:
    """Each text once, whole and not yet redacted."""
    found: dict[str, Mention] = {}
    for layer, own in forgotten.items():
        turns = set[str]()  # a line that sums up a turn goes with the turn's message, so it is not listed as well
        for name in sorted(own.files, key=lambda name: (name.endswith(".md"), name)) if own.phrases else ():
            for text, found_by, turn in _texts(layer, name, own):
                is_near = any(phrases.mentions(found_by, phrase) for phrase in own.phrases)
                if is_near and not own.is_in(text) and not (name.endswith(".md") and turn and turn in turns):
                    turns.add(turn)
                    key = f"m{disk.digest(folded(text), 6)}"
                    if key not in found or name.endswith(".md") or name.startswith(".raw"):
                        found[key] = Mention(key, str(layer.path(name)), text)
    return list(found.values())


def _texts(layer: Layer, name: str, forgotten: ForgetSet) -> Iterator[tuple[str, str, str]]:
    """What would stay in a file: each text, the words by which search finds it, and its turn."""
    prefilter = sweep.Prefilter(forgotten.phrases, near=True)
    if name == ledger.FILE:
        for made in sweep.records(layer, [name], ledger.Change, prefilter):
            if (made.before or made.after) and not forgotten.takes(made.note):
                yield made.note.text, " ".join((made.note.text, made.topic, *made.cues)), ""
                quotes = (item for item in made.evidence if not forgotten.covers(item))
                yield from ((q.quote, q.quote, episodes.section_id(q.session, q.turn)) for q in quotes)
    elif name == tasks.FILE:
        for event in sweep.records(layer, [name], tasks.TaskEvent, prefilter):
            if not forgotten.covers(event.evidence):
                yield event.evidence.quote, f"{event.title} {event.evidence.quote}", ""
    elif name.endswith(".jsonl"):
        for message in sweep.records(layer, [name], Logged, prefilter):
            if message.key not in forgotten.messages:
                yield message.text, message.text, episodes.section_id(message.session, message.turn)
                yield from ((text, text, "") for text in scrub.texts_in(msgspec.to_builtins(message.actions)))
    elif name != topics.FILE:
        for part in blocks.read(layer, name):
            goes = part.id in forgotten.blocks and not scrub.is_in_block(part, forgotten)
            for entry in () if goes else markdown.parse(part.body):
                if entry.text and (part.id or not scrub.is_forgotten_entry(layer, name, entry, forgotten)):
                    said = scrub.statements(entry) if part.id else [entry.text]
                    yield from ((text, text, scrub.episode_id(layer, name, entry)) for text in said)
