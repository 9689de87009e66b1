"""Which messages and journals a job may read, and why not the others."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Sequence

from msgspec import Struct

from dsh_memory.core.context import Context
from dsh_memory.cycle.report import JobInput, Reason
from dsh_memory.cycle.run import JobRun
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn.briefing import shown_text
from dsh_memory.recall import visibility
from dsh_memory.store import disk, episodes, journals, scratch, strangers, turns
from dsh_memory.store.journals import Journal
from dsh_memory.store.records import Logged, Route, parse_message_key
from dsh_memory.text.redact import redact

_RECENT_DAYS = 7


class Input(Struct, frozen=True):
    """A message or a journal, as the model gets it: `labels` and `text`."""

    id: str
    version: str
    source: JobInput
    route: Route | None  # the model that it was held with
    labels: dict[str, str]
    text: str


def sources_of(inputs: Iterable[Input], reason: Reason | None = None) -> list[JobInput]:
    return list(dict.fromkeys(JobInput(item.source.day, item.source.name, reason) for item in inputs))


def messages_of(
    context: Context, day: dt.date, messages: Iterable[Logged], *, imported: bool
) -> tuple[list[Input], list[JobInput]]:
    """Turns count whole or not at all, as a reply may repeat what it answers."""
    inputs: list[Input] = []
    skipped: list[JobInput] = []
    muted, accepted = visibility.muted(context), context.project.accepted
    for session, known in turns.by_conversation(messages).items():
        for turn in known:
            if not accepted and any(message.machine != context.project.machine for message in turn):
                reason: Reason | None = "unaccepted"
            else:
                reason = "imported" if turn[0].imported and not imported else _against_turn(context, turn, muted)
            if reason:
                skipped.append(JobInput(day, session, reason))
            else:
                inputs += (_message_input(context, day, message) for message in turn)
    return inputs, skipped


def _against_turn(context: Context, turn: Sequence[Logged], muted: set[str]) -> Reason | None:
    excluded, first = context.excluded, turn[0]
    if excluded.is_off(first.session) or excluded.is_off(first.session, first.time):
        return "off"
    if strangers.among(turn) and not context.has_shared_audience:
        return "stranger"
    if episodes.section_id(first.session, first.turn) in muted or any(message.key in muted for message in turn):
        return "removed"
    if any(map(excluded.blocks, turn)):
        return "forgotten"
    return "reply_only" if all(message.is_assistant for message in turn) else None


def _message_input(context: Context, day: dt.date, message: Logged) -> Input:
    time = f"{context.local(message.time):%H:%M}"
    labels = {"conversation": disk.digest(message.session, 4), "time": time, "speaker": message.speaker}
    source = JobInput(day, message.session)
    return Input(message.key, message.key, source, message.route, labels, redact(shown_text(message)))


def journal_days(job: JobRun) -> list[dt.date]:
    staged = (draft.day for draft in _staged(job))
    return sorted({*journals.days(job.layer), *staged})


def _staged(job: JobRun) -> list[Journal]:
    found = [] if job.session is None else scratch.staged(job.layer, job.session, job.context.now())
    return [draft for draft in found if draft.id.startswith("daily-")]


def journals_of(job: JobRun, day: dt.date) -> tuple[list[Input], list[JobInput]]:
    """Never a raw turn. A conversation gets its own drafts, or else the journals that were made from it alone."""
    try:
        found = journals.read_day(job.layer, day)
    except DshMemoryError as error:
        if job.session is None:
            job.warn(error)
            return [], [JobInput(day, "", "damaged")]
        found = []
    if job.session is not None:
        own = [j for j in found if not j.edited and {parse_message_key(key)[0] for key in j.sources} == {job.session}]
        found = [draft for draft in _staged(job) if draft.day == day] or own
    inputs, skipped = [], []
    for journal in found:
        if reason := _against_journal(job.context, journal):
            skipped.append(JobInput(day, journal.id, reason))
        else:
            route = _only_route(job, day) if journal.is_handwritten else journal.route
            labels = {"day": f"{day:%Y-%m-%d %A}", "author": "user" if journal.is_handwritten else "assistant"}
            inputs.append(Input(journal.id, journal.version, JobInput(day, journal.id), route, labels, journal.text))
    return inputs, skipped


def _against_journal(context: Context, journal: Journal) -> Reason | None:
    excluded, said = context.excluded, [parse_message_key(key) for key in journal.sources]
    if not journal.sources and not context.project.accepted:
        return "unaccepted"
    if any(excluded.is_off(session) for session in {session for session, _ in said}):
        return "off"
    if not visibility.muted(context).isdisjoint(journal.sources):
        return "removed"
    # Forgetting erases such a journal, but may be under way, or have found this folder out of reach.
    forgotten = any(excluded.blocks_source(session, name, journal.time) for session, name in said)
    return "forgotten" if forgotten or excluded.blocks_text(journal.text, journal.time) else None


def _only_route(job: JobRun, day: dt.date) -> Route | None:
    """What a person wrote was held with no model. It goes to that of its day, or to the only one in use lately."""
    layer = job.layer
    routes = {record.route for record in journals.written(layer, f"daily-{day}").values()}
    if not routes:
        latest = list(journals.written(layer, "daily-").values())[-_RECENT_DAYS:]
        routes = {record.route for record in latest}
    return routes.pop() if len(routes) == 1 else None


def logged_on(context: Context, day: dt.date) -> list[Logged]:
    """With `rawEnabled` off, what an earlier setting left in the log is not ours to read."""
    return turns.on_day(context.project, day) if context.settings.raw_enabled else []
