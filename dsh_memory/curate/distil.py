"""One distillation: a batch of turns goes to the model once, and what the checks let through is stored."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from dsh_memory.curate import calls, notebook, support, tracking
from dsh_memory.curate.admit import Proposal, admit, label
from dsh_memory.curate.context import Context
from dsh_memory.curate.model import ModelError, ModelRequest
from dsh_memory.search.terms import terms
from dsh_memory.store import episodes, exclusions, ledger, notes, sections, tasks, turns
from dsh_memory.store.editor import Editor
from dsh_memory.store.records import Logged, Note
from dsh_memory.texts import DshMemoryError

T = TypeVar("T")
Batch = Sequence[Sequence[Logged]]  # turns of one conversation, held with one model
_KEYS = ("notes", "tasks", "episodes", "keywords", "diary", "letter")
_ANSWER_TOKENS = 3000
_REPLY_CHARS = 1200  # the assistant's side is context; the evidence is in the user's
_KNOWN_NOTES = 40
_MOST_ITEMS = 60
_RETRY = "\n\nThe last answer could not be used. Do not deliberate. Start with { at once, and keep every text short."


class Distilled(Struct):
    """What one run came to. `error` is the code of the last failure; the turns that it hit are still pending."""

    turns: int = 0
    added: int = 0
    replaced: int = 0
    confirmed: int = 0
    held: int = 0
    tasks: int = 0
    rejected: dict[str, int] = {}
    pending: int = 0
    error: str = ""


class _Summary(Struct, frozen=True):
    turn: int
    summary: str


def shown_text(message: Logged) -> str:
    return turns.clip(message.text, _REPLY_CHARS) if message.speaker == "assistant" else message.text


def distil(context: Context, batch: Batch, total: Distilled, *, is_retry: bool) -> None:
    """Adds the outcome to `total`. Raises ModelError, leaving the turns pending."""
    settings, messages = context.settings, [message for turn in batch for message in turn]
    system = calls.system_prompt("distil", settings.distill_prompt) + (_RETRY if is_retry else "")
    known = {"known_notes": _known_notes(context, messages), "known_tasks": _known_tasks(context)}
    route = calls.route_for(context, messages[-1].route)
    request = ModelRequest(system, _prompt(context, batch, known), _ANSWER_TOKENS * (2 if is_retry else 1), route)
    before = context.shared.stamp(exclusions.FILE)
    answer = calls.ask(context, request, _KEYS)
    results: Counter[str] = Counter()
    rejected: Counter[str] = Counter()
    with context.editing("distillation", context.layers, messages[0].session) as editors:
        editor = editors["project"]
        if _is_overtaken(context, messages, before):
            return
        for proposal in _items(answer, "notes", Proposal, rejected):
            verdict = support.judge(proposal.text[: notes.MAX_NOTE_CHARS], proposal.quote or "", messages)
            outcome = admit(context, editors, proposal, verdict)
            results[outcome.result] += 1
            rejected.update([outcome.reason] if outcome.result == "rejected" else [])
        if settings.task_tracking and not context.is_public:
            proposals = _items(answer, "tasks", tracking.TaskProposal, rejected)
            results["tasks"], reasons = tracking.track(editor, proposals, messages)
            rejected.update(reasons)
        _store_prose(context, editor, answer, batch)
        turns.dequeue(editor.transaction, {message.key for message in messages})
    calls.count_rejections(context, rejected)
    total.turns += len(batch)
    total.rejected = dict(Counter(total.rejected) + rejected)
    for name in ("added", "replaced", "confirmed", "held", "tasks"):
        setattr(total, name, getattr(total, name) + results[name])


def summarise_turn(context: Context, turn: Sequence[Logged]) -> bool:
    """`episodeSummary: per-turn`. A turn is sent once, whatever comes of it. False if it could not be sent."""
    route = calls.route_for(context, turn[-1].route)
    request = ModelRequest(calls.prompt_text("episode"), _prompt(context, [turn], {}), 300, route)
    before, answer = context.shared.stamp(exclusions.FILE), {}
    try:
        answer = calls.ask(context, request, ("episodes",))
    except ModelError as error:
        if error.code in calls.NOT_SENT:
            return False
    with context.editing("job", [context.project]) as editors:
        if not _is_overtaken(context, turn, before):
            _store_episodes(editors["project"], answer, [turn], tuple(message.key for message in turn), mark_all=True)
    return True


def _is_overtaken(context: Context, messages: Sequence[Logged], exclusions_before: object) -> bool:
    """Whether something was forgotten while the model wrote, so that its answer may hold it."""
    waiting = {message.key for message in turns.pending(context.project)}
    return context.shared.stamp(exclusions.FILE) != exclusions_before or any(m.key not in waiting for m in messages)


def _prompt(context: Context, batch: Batch, known: dict[str, Any]) -> str:
    shown = [
        {
            "turn": number,
            "date": f"{context.local(turn[0].time):%Y-%m-%d %A}",
            "messages": [{"speaker": message.speaker, "text": shown_text(message)} for message in turn],
        }
        for number, turn in zip(_numbers(batch), batch, strict=True)
    ]
    return msgspec.json.encode({**{key: value for key, value in known.items() if value}, "turns": shown}).decode()


def _numbers(batch: Batch) -> range:
    return range(1, len(batch) + 1)


def _known_notes(context: Context, messages: Sequence[Logged]) -> list[dict[str, str]]:
    """The notes that these turns are most likely to repeat or correct."""
    spoken = set(terms(" ".join(message.text for message in messages if message.speaker != "assistant")))
    topics = {key: topic for layer in context.layers for key, topic in ledger.read(layer).topics.items()}
    live = notebook.live(context)
    words = {note: set(terms(f"{note.text} {topics.get(note.id, '')}")) for note in notes.newest_first(live)}
    frequency = Counter(word for found in words.values() for word in found & spoken)

    def relevance(note: Note) -> float:
        # A rule may be corrected in other words ("I use Zed now"), so it fills any room that is left.
        return sum(1 / frequency[word] for word in words[note] & spoken) + (0.01 if note.is_rule else 0)

    visible = [note for note in words if note.trust == "published" or not context.is_public]
    return [
        {"id": note.id, "kind": note.kind, "scope": note.scope, "topic": topics.get(note.id, "")}
        | {"text": episodes.shorten(note.text, 200)}
        for note in sorted(visible, key=relevance, reverse=True)[:_KNOWN_NOTES]
    ]


def _known_tasks(context: Context) -> list[dict[str, str]]:
    if not context.settings.task_tracking or context.is_public:
        return []
    known = list(tasks.read(context.project).values())
    shown = [task for task in known if task.is_open][:20] + [task for task in known if not task.is_open][:5]
    return [{"id": task.id, "title": task.title, "project": task.project, "status": task.status} for task in shown]


def _items(answer: dict[str, Any], key: str, shape: type[T], rejected: Counter[str]) -> list[T]:
    """The well-formed items under `key`: one bad item does not spoil the rest."""
    given = answer.get(key) or []
    given, items = given if isinstance(given, list) else [given], []
    for item in given[:_MOST_ITEMS]:
        if isinstance(item, dict):
            item = {name: value for name, value in item.items() if value not in ("", None)}
        with suppress(msgspec.ValidationError, UnicodeError):
            items.append(msgspec.convert(item, shape, strict=False))
    rejected.update(["malformed"] * (len(given) - len(items)))
    return items


def _store_prose(context: Context, editor: Editor, answer: dict[str, Any], batch: Batch) -> None:
    keys, ended = tuple(message.key for turn in batch for message in turn), context.local(batch[-1][-1].time)
    words = (label(word, 40) for word in _items(answer, "keywords", str, Counter()))
    keywords, name = tuple(dict.fromkeys(filter(None, words)))[:8], sections.BATCH + editor.id
    record = sections.Section(name, "", editor.now, keys, "", editor.id, editor.author, keywords)
    editor.transaction.log(sections.FILE, [record])
    for source in sections.FOLDERS:
        if isinstance(text := answer.get(source), str) and text.strip():
            try:
                sections.add_entry(editor, source, ended, text[:4000], [name])
            except DshMemoryError as error:  # one file that cannot be edited must not cost the notes
                editor.layer.warn(sections.day_file(source, ended.date()), error.notice)
    if context.settings.episode_summary != "off":
        _store_episodes(editor, answer, batch, (name,))


def _store_episodes(
    editor: Editor, answer: dict[str, Any], batch: Batch, sources: tuple[str, ...], *, mark_all: bool = False
) -> None:
    session = batch[0][0].session
    written = {item.turn: label(item.summary, 300) for item in _items(answer, "episodes", _Summary, Counter())}
    # Imported messages have no turn numbers, so theirs go on from the file's last.
    last = max((episode.turn for episode in episodes.read(editor.layer, session)), default=0)
    numbered = {
        position: turn[0].turn or last + position for position, turn in zip(_numbers(batch), batch, strict=True)
    }
    lines = {
        number: episodes.Episode(number, batch[position - 1][0].time, written[position], draft=False)
        for position, number in numbered.items()
        if written.get(position)
    }
    drafts = {episodes.draft(part).text for turn in batch for part in (turn, turn[:1])}
    stored: list[int] = []
    with suppress(DshMemoryError):  # a file that cannot be edited keeps its drafts
        stored = episodes.summarise(editor.transaction, session, lines, drafts) if lines else []
    change = "" if mark_all else editor.id
    records = (
        sections.Section(
            *(episodes.section_id(session, number), episodes.file_of(session), editor.now, sources),
            *(sections.digest_of(lines[number].text) if number in lines else "", change, editor.author),
        )
        for number in (numbered.values() if mark_all else stored)
    )
    editor.transaction.log(sections.FILE, records)
