"""What a distillation shows the model: the turns, and the notes and tasks that they may bear on."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import msgspec

from dsh_memory.core.context import Context
from dsh_memory.evidence import excerpts, pasted
from dsh_memory.learn import languages
from dsh_memory.store import actions, handoffs, ledger, notes, tasks, turns
from dsh_memory.store.records import Logged, Note, Passage
from dsh_memory.text.strings import shorten
from dsh_memory.text.terms import terms

Batch = Sequence[Sequence[Logged]]  # turns of one conversation, held with one model
_REPLY_CHARS = 800
_ANSWERED_ITEM_CHARS = 200  # more room for each question that the user answers by its number
_PASTED_CHARS = 1200
_KNOWN_NOTES = 40
_ARCHIVED_NOTES = 500
_KNOWN_BYTES = 2000  # of their texts; bytes weigh Chinese and English about as tokens do


def shown_text(message: Logged, answer: str = "") -> str:
    """The user's own words are never cut. `answer` is the message that follows a reply."""
    if message.is_assistant:
        room = _REPLY_CHARS + _ANSWERED_ITEM_CHARS * min(len(excerpts.answered_items(answer)), 12)
        return excerpts.abridge(message.text, room, answer=answer)
    own = len(message.text) - sum(end - start for start, end in pasted.spans(message.text))
    return excerpts.abridge(message.text, own + _PASTED_CHARS)


def earlier_reply(context: Context, batch: Batch) -> list[Logged]:
    """The reply before the batch, if this model gave it: an "ok" may come long after what it agrees to."""
    first = batch[0][0]
    before = turns.around(context.project, first.session, first.time)
    at = next((at for at, message in enumerate(before) if message.key == first.key), 0)
    return [m for m in before[:at][-1:] if m.is_assistant and m.route == batch[0][-1].route]


def prompt(context: Context, batch: Batch, earlier: Sequence[Logged] = (), known: dict[str, Note] | None = None) -> str:
    """Without `known`, only the turns are shown."""
    messages = [*earlier, *(message for turn in batch for message in turn)]
    answers = [*(message.text for message in messages[1:]), ""]
    texts = {message.key: shown_text(message, answer) for message, answer in zip(messages, answers, strict=True)}
    known = known and _shortlisted(context, messages, known)
    shown: dict[str, Any] = {"other_languages": _other_languages(context, messages, known or {})}
    if known is not None:
        shown |= {"known_notes": _known_notes(context, messages, known), "known_tasks": _known_tasks(context)}
    shown["earlier"] = "\n".join(texts[message.key] for message in earlier)
    # Like the earlier reply, the earlier handoff is only for the model that has seen that part of the conversation.
    first = batch[0][0]
    if earlier and (left := handoffs.before(context.project, first.session, context.local(first.time).date())):
        shown["handoff"] = {name: shorten(getattr(left, name), 160) for name in ("goal", "done", "open")}
    shown["turns"], branch = [], ""
    for number, turn in enumerate(batch, 1):
        said = [{"speaker": m.speaker, "text": texts[m.key]} | _given(did=actions.in_short(m.actions)) for m in turn]
        entry = {"turn": number, "date": f"{context.local(turn[0].time):%Y-%m-%d %A}", "messages": said}
        if (now_on := next((m.branch for m in reversed(turn) if m.branch), branch)) != branch:
            entry["branch"] = branch = now_on
        shown["turns"].append(entry)
    return msgspec.json.encode(_given(**shown)).decode()


def _given(**fields: object) -> dict[str, Any]:
    """Empty fields would only cost tokens."""
    return {name: value for name, value in fields.items() if value}


def _shortlisted(context: Context, messages: Sequence[Logged], known: dict[str, Note]) -> dict[str, Note]:
    """Of a large archive, only the notes that a search for these turns finds."""
    if sum(note.place == "overflowed" for note in known.values()) <= _ARCHIVED_NOTES:
        return known

    def is_archived(passage: Passage, _: object) -> bool:
        return passage.source == "note" and passage.id in known and known[passage.id].place == "overflowed"

    search = partial(context.finder.search, now=context.now(), limit=_KNOWN_NOTES, keep=is_archived, thorough=False)
    # Turn by turn, as a long query keeps only its rarest words.
    starts = [at for at, message in enumerate(messages) if message.is_human]
    exchanges = (" ".join(m.text[:_PASTED_CHARS] for m in messages[max(at - 1, 0) : at + 1][::-1]) for at in starts)
    found = {match.passage.id for text in exchanges for match in search(context.layers, text)}
    return {key: note for key, note in known.items() if note.place != "overflowed" or key in found}


def _other_languages(context: Context, messages: Sequence[Logged], known: dict[str, Note]) -> list[str]:
    """The languages that the user has been seen to use, besides that of these turns."""
    here = Counter(filter(None, (languages.of(message.text) for message in messages if message.is_human)))
    seen = languages.seen([*messages, *languages.said_lately(context)], known.values())
    return sorted(seen - {name for name, _ in here.most_common(1)})


def _known_notes(context: Context, messages: Sequence[Logged], known: dict[str, Note]) -> list[dict[str, str]]:
    """The notes that these turns are most likely to repeat or correct."""
    # "No, it's 8300 now" names nothing: its subject is in the reply before it.
    spoken = [set(terms(" ".join(m.text for m in messages if m.is_assistant is side))) for side in (False, True)]
    ledgers = [ledger.read(layer) for layer in context.layers]
    topics = {key: topic for each in ledgers for key, topic in each.among("topics", known).items()}
    from_here = {key for each in ledgers for key in each.said_in(messages[0].session)}
    newest = notes.newest_first(list(known.values()))
    words = {note: set(terms(f"{note.text} {topics.get(note.id, '')}")) for note in newest}
    frequency = Counter(word for found in words.values() for word in found)

    def relevance(note: Note) -> float:
        own, replied = (math.fsum(1 / frequency[word] for word in words[note] & said) for said in spoken)
        # A rule may be corrected in other words ("I use Zed now"), so it fills any room that is left.
        return own + replied / 2 + (note.id in from_here) + (0.01 if note.is_rule else 0)

    def shown(note: Note) -> dict[str, str]:
        state = note.place if note.place in ("held", "rejected") else "inferred" if note.trust == "inferred" else ""
        scope, topic = "global" if note.scope == "global" else "", topics.get(note.id)
        return _given(id=note.id, kind=note.kind, scope=scope, state=state, topic=topic, text=shorten(note.text, 200))

    wanted = (note for note in words if note.place != "rejected" or words[note] & spoken[0])
    best = [shown(note) for note in sorted(wanted, key=relevance, reverse=True)[:_KNOWN_NOTES]]
    sizes = accumulate((len(note["text"].encode()) for note in best), initial=0)
    return [note for note, size in zip(best, sizes, strict=False) if size < _KNOWN_BYTES]


def _known_tasks(context: Context) -> list[dict[str, str]]:
    if not context.settings.task_tracking or context.has_shared_audience:
        return []
    known = list(tasks.read(context.project).values())
    shown = [task for task in known if task.is_open][:20] + [task for task in known if not task.is_open][:5]
    return [{"id": task.id, "title": task.title, "project": task.project, "status": task.status} for task in shown]
