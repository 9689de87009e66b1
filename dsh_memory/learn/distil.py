"""One distillation: a batch of turns goes to the model, its proposals go to the check, and what passes is stored."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct

from dsh_memory.core import model_calls
from dsh_memory.core.context import Context
from dsh_memory.core.model import ModelError, ModelRequest
from dsh_memory.evidence.check import Verdict
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn import briefing, claims, handoff, proposals, task_events, withdrawal
from dsh_memory.learn.admit import Outcome, admit
from dsh_memory.learn.briefing import Batch
from dsh_memory.learn.proposals import Answer, label
from dsh_memory.store import episodes, sections, tasks, turns
from dsh_memory.store.editor import Editor
from dsh_memory.store.records import Logged

_ANSWER_TOKENS = 4000
_RETRY = "\n\nThe last answer could not be used. Do not deliberate. Start with { at once, and keep every text short."


class Distilled(Struct):
    """What one run came to. `error` is the code of the last failure; the turns that it hit are still pending.

    `checked` counts the earlier notes and task events that got their verdict, and `unchecked` those that wait for one.
    """

    turns: int = 0
    added: int = 0
    replaced: int = 0
    confirmed: int = 0
    held: int = 0
    tasks: int = 0
    rejected: dict[str, int] = {}
    pending: int = 0
    error: str = ""
    checked: int = 0
    unchecked: int = 0


def count(context: Context, total: Distilled, outcomes: Sequence[Outcome]) -> None:
    results = Counter(outcome.result for outcome in outcomes)
    rejected = Counter(outcome.reason for outcome in outcomes if outcome.result == "rejected")
    model_calls.count_rejections(context, rejected)
    total.rejected = dict(Counter(total.rejected) + rejected)
    for name in ("added", "replaced", "confirmed", "held"):
        setattr(total, name, getattr(total, name) + results[name])


def distil(context: Context, batch: Batch, total: Distilled, *, is_retry: bool) -> None:
    """Adds the outcome to `total`. Raises ModelError, leaving the turns pending; a failed check is made up later."""
    settings, messages = context.settings, [message for turn in batch for message in turn]
    system = model_calls.system_prompt("distil", settings.distill_prompt) + (_RETRY if is_retry else "")
    before, route = context.exclusions_version, messages[-1].route
    known, earlier = claims.known_notes(context), briefing.earlier_reply(context, batch)
    prompt, tokens = briefing.prompt(context, batch, earlier, known), _ANSWER_TOKENS * (2 if is_retry else 1)
    request = ModelRequest(system, prompt, tokens, model_calls.route_for(context, route))
    answer = proposals.read(model_calls.ask(context, request, proposals.KEYS))

    said, reasons = [*earlier, *messages], ["malformed"] * answer.malformed
    proposed = [claims.ground(proposal, said, known) for proposal in answer.notes]
    reported = _ground_tasks(context, answer, said)
    reasons += (item for item in (*proposed, *reported) if isinstance(item, str))
    notes = [item for item in proposed if not isinstance(item, str)]
    events = [item for item in reported if not isinstance(item, str)]
    verdicts: list[Verdict | None] = [None] * (len(notes) + len(events))
    if verdicts and not _is_overtaken(context, messages, before):
        with suppress(ModelError):
            verdicts = claims.verdicts(context, [n.claim for n in notes] + [e.claim for e in events], route)

    with context.editing("distillation", context.layers, messages[0].session) as editors:
        if _is_overtaken(context, messages, before):
            return
        outcomes = [admit(context, editors, *pair) for pair in zip(notes, verdicts, strict=False)]
        judged = [task_events.judged(e.event, v, route) for e, v in zip(events, verdicts[len(notes) :], strict=True)]
        recorded = task_events.record(editors["project"], [event for event in judged if event])
        for wish in answer.forget:
            withdrawal.by_distillation(context, editors, wish, said)
        if not context.with_stranger:  # prose does not say who spoke, and the owner would be given it
            _store_prose(context, editors["project"], answer, batch)
            handoff.store(context, editors["project"], answer.handoff, batch)
        turns.dequeue(editors["project"].transaction, {message.key for message in messages})
    reasons += ["status"] * judged.count(None)
    count(context, total, outcomes + [Outcome("rejected", reason) for reason in reasons])
    total.turns += len(batch)
    total.tasks += recorded


def _ground_tasks(context: Context, answer: Answer, said: Sequence[Logged]) -> list[task_events.GroundedTask | str]:
    events, found = list(context.project.records(tasks.FILE, tasks.TaskEvent)), []
    for proposal in answer.tasks if context.settings.task_tracking and not context.has_shared_audience else ():
        found.append(item := task_events.ground(proposal, said, events))
        events += [] if isinstance(item, str) else [item.event]
    return found


def summarise_turn(context: Context, turn: Sequence[Logged]) -> bool:
    """`episodeSummary: per-turn`. A turn is sent once, whatever comes of it. False if no model took it."""
    route = model_calls.route_for(context, turn[-1].route)
    request = ModelRequest(model_calls.prompt_text("episode"), briefing.prompt(context, [turn]), 300, route)
    before, answer = context.exclusions_version, Answer()
    try:
        answer = proposals.read({"episodes": model_calls.ask(context, request, ("episodes",)).get("episodes")})
    except ModelError as error:
        if error.code in model_calls.NOT_SENT + model_calls.TURNED_AWAY:
            return False
    with context.editing("job", [context.project]) as editors:
        if not _is_overtaken(context, turn, before):
            editor, keys = editors["project"], tuple(message.key for message in turn)
            sections.log(editor.transaction, _store_episodes(editor, answer, [turn], keys, mark_all=True))
    return True


def _is_overtaken(context: Context, messages: Sequence[Logged], exclusions_before: object) -> bool:
    """Whether something was forgotten while the model wrote, so that its answer may hold it."""
    waiting = {message.key for message in turns.pending(context.project)}
    return context.exclusions_version != exclusions_before or any(m.key not in waiting for m in messages)


def _store_prose(context: Context, editor: Editor, answer: Answer, batch: Batch) -> None:
    keys, ended = tuple(message.key for turn in batch for message in turn), context.local(batch[-1][-1].time)
    name = sections.BATCH + editor.id
    record = sections.Section(name, "", editor.now, keys, "", editor.id, editor.author, answer.keywords)
    summaries = _store_episodes(editor, answer, batch, (name,)) if context.settings.episode_summary != "off" else []
    sections.log(editor.transaction, [record, *summaries])
    for source, text in answer.prose.items():
        try:
            sections.add_entry(editor, source, ended, text[:4000], [name])
        except DshMemoryError as error:  # one file that cannot be edited must not cost the notes
            editor.layer.warn(sections.day_file(source, ended.date()), error.notice)


def _store_episodes(
    editor: Editor, answer: Answer, batch: Batch, sources: tuple[str, ...], *, mark_all: bool = False
) -> list[sections.Section]:
    """Returns their records, which are still to be logged."""
    session, given = batch[0][0].session, {item.turn: item for item in answer.episodes}
    # Imported messages have no turn numbers, so theirs go on from the file's last.
    last = max((episode.turn for episode in episodes.read(editor.layer, session)), default=0)
    numbers = [turn[0].turn or last + position for position, turn in enumerate(batch, 1)]
    lines, cues = {}, {}
    for position, (number, turn) in enumerate(zip(numbers, batch, strict=True), 1):
        if position in given and (text := label(given[position].summary, 300)):
            lines[number], cues[number] = episodes.Episode(number, turn[0].time, text, False), given[position].cues
    drafts = {episodes.draft(part).text for turn in batch for part in (turn, turn[:1])}
    stored: list[int] = []
    with suppress(DshMemoryError):  # a file that cannot be edited keeps its drafts
        stored = episodes.summarise(editor.transaction, session, lines, drafts) if lines else []
    change = "" if mark_all else editor.id
    return [
        sections.Section(
            *(episodes.section_id(session, number), episodes.file_of(session), editor.now, sources),
            *(sections.digest_of(lines[number].text) if number in lines else "", change, editor.author),
            cues=cues.get(number, ()),
            opening=batch[numbers.index(number)][0].id,
        )
        for number in (numbers if mark_all else stored)
    ]
