"""What was done lately: the conversations of some days, and the one that a new conversation may continue."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterable, Iterator
from functools import reduce

from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.notes import handoff_drafts, remarks
from dsh_memory.notes.handoff_drafts import WORK, Standing
from dsh_memory.store import disk, episodes, git, handoffs, turns
from dsh_memory.store.handoffs import DAYS_OF_A_CONVERSATION, Handoff
from dsh_memory.store.layer import Layer
from dsh_memory.text.query_dates import named_days
from dsh_memory.text.stopwords import STOP_CHARACTERS
from dsh_memory.text.terms import RUN, normalise, simplified, terms

Period = tuple[dt.date, dt.date]
_DEFAULT_DAYS = 7
_MOST_DAYS = 366
_DAYS_FOR_A_BRANCH = 60  # days with any conversation, over which the branch's latest one is looked for
_OTHERS = 3
_COUNT = re.compile(r"(\d{1,9}) ?(?:d|days?|天)?")
_ASKS_FOR_AN_ACCOUNT = re.compile(
    r"\bwh(?:at|ere)\b.*\b(?:did|was|were|have|happened|changed|got)\b|recap|summar|[了过在].*(?:什么|啥|哪)|[什啥].*了|总结|回顾",
    re.I,
)
# All that such a question may say besides its days, if it is about the days and not about something in them.
_ANY = "work talk discuss happen get accomplish change thing tell give please recap summary summarise summarize remind"
_ANY_ZH = STOP_CHARACTERS.union("做干聊忙搞弄谈改讨论事情工作总结回顾一下发生过完成进展咱内容来帮请")


def _active_days(layer: Layer) -> list[dt.date]:
    """The latest first."""
    return sorted({*turns.logged_days(layer), *handoffs.days(layer)}, reverse=True)


def _standings(context: Context, days: Iterable[dt.date], hidden: frozenset[str]) -> list[Standing]:
    """Each conversation once, the latest first. One that is switched off has gone on where we cannot see."""
    found: dict[str, Standing] = {}
    for day in sorted(days):
        for session, later in handoff_drafts.on_day(context.project, day, hidden).items():
            earlier = found.pop(session, None)
            found[session] = handoff_drafts.joined(earlier, later) if earlier else later
    excluded = context.excluded
    shown = (standing for session, standing in found.items() if not excluded.is_off(session))
    return sorted(shown, key=lambda standing: standing.handoff.time.timestamp())[::-1]


def _marked(context: Context, handoff: Handoff) -> Handoff:
    newer = remarks.newer_than_conversation(context, handoff.session)
    return replace(handoff, newer=newer.text) if newer else handoff


def of_session(context: Context, session: str, hidden: frozenset[str]) -> Handoff | None:
    """One conversation's handoff. Its summary names its days; without one, it is looked for in the latest."""
    days = {line.time.date() for line in episodes.read(context.project, session)}
    found = _standings(context, days or _active_days(context.project)[:DAYS_OF_A_CONVERSATION], hidden)
    return next((_marked(context, s.handoff) for s in found if s.handoff.session == session and s.weight), None)


def to_continue(context: Context, hidden: frozenset[str], session: str, *, is_compacted: bool) -> list[Handoff]:
    """First the latest work on this working tree's branch, else in the project; then a few other recent conversations.

    The conversation `session` has its own handoff in its context, until it is compacted.
    """

    def worked(days: Iterable[dt.date]) -> list[Handoff]:
        found = _standings(context, days, hidden)
        return [s.handoff for s in found if s.weight >= WORK and (is_compacted or s.handoff.session != session)]

    days, branch = _active_days(context.project), git.branch_of(context.workspace) if context.workspace else ""
    lately = worked(days[:DAYS_OF_A_CONVERSATION])
    here = [found for found in lately if found.branch == branch or not branch]
    for day in days[DAYS_OF_A_CONVERSATION:_DAYS_FOR_A_BRANCH]:
        names = (turns.log_file(day), handoffs.file_of(day))
        if not here and (not lately or any(branch.encode() in context.project.data(name) for name in names)):
            older = worked([day])
            here, lately = [found for found in older if found.branch == branch or not branch], lately or older
    if not lately:
        return []
    first, *before = [found for found in lately if found.session == session] or here or lately
    # A conversation that began with "continue" has the goal of the one that it continued.
    goal = first.goal or next((found.goal for found in before if found.goal), "")
    others = [found for found in lately if found.session != first.session][:_OTHERS]
    return [_marked(context, found) for found in (replace(first, goal=goal), *others)]


def during(context: Context, period: Period, hidden: frozenset[str]) -> list[Handoff]:
    """What each conversation of these days came to, the latest first."""
    first, last = period
    found = _standings(context, (day for day in _active_days(context.project) if first <= day <= last), hidden)
    known = {standing.handoff.session for standing in found}
    older = (h for h in _summarised(context, period, hidden) if h.session not in known)
    listed = [_marked(context, h) for h in (*(standing.handoff for standing in found if standing.weight), *older)]
    return sorted(listed, key=lambda handoff: handoff.time.timestamp(), reverse=True)


def _summarised(context: Context, period: Period, hidden: frozenset[str]) -> Iterator[Handoff]:
    """Conversations whose turns expired before handoffs were kept. Only their summaries are left."""
    layer, settings, (first, last) = context.project, context.settings, period
    is_logged = settings.raw_enabled and not 0 < settings.raw_keep_days < (context.now().date() - first).days
    if is_logged or first > min(handoffs.days(layer), default=first):
        return
    for name, entry in layer.scan("episodes"):
        stamp, session = disk.stamp(entry.path), episodes.session_of(name)
        if stamp and dt.date.fromtimestamp(stamp[0] / 1e9 + 86400) >= first and not context.excluded.is_off(session):
            lines = [line for line in episodes.read(layer, session) if first <= line.time.date() <= last]
            if lines := [line for line in lines if episodes.section_id(session, line.turn) not in hidden]:
                yield Handoff(session, lines[-1].time, lines[0].text, lines[-1].text if lines[1:] else "")


def period_of(context: Context, span: str | int | dt.date | None) -> Period:
    """A day, a count of days, or words such as "last week" and 上周."""
    today, text = context.now().date(), simplified(normalise(str(_DEFAULT_DAYS if span is None else span)[:100]))
    if count := _COUNT.fullmatch(text.strip().lower() or str(_DEFAULT_DAYS)):
        if 1 <= int(count[1]) <= _MOST_DAYS:
            return today - dt.timedelta(int(count[1]) - 1), today
    elif named := _named(text, today)[0]:
        return named
    raise DshMemoryError("input.span", value=text[:40], most=_MOST_DAYS)


def _named(text: str, today: dt.date) -> tuple[Period | None, str]:
    """The days that `text` names, and the rest of it. A date without a year is the latest such day."""
    spans, phrases = named_days(text, today)
    rest = reduce(lambda left, phrase: left.replace(phrase, " "), phrases, text.lower())
    past = [span for span in spans if span[0] <= today.toordinal()]
    if not past:
        return None, rest
    latest = max(past)
    near = [span for span in past if len(phrases) > 1 and latest[0] - span[0] < 365] or [latest]
    return (dt.date.fromordinal(min(near)[0]), dt.date.fromordinal(max(end for _, end in near))), rest


def asked_about(message: str, today: dt.date) -> Period | None:
    """The days about which `message` asks what was done, if it names nothing in particular."""
    text = simplified(normalise(message)).strip() if len(message) <= 120 else ""
    period, rest = _named(text, today) if _ASKS_FOR_AN_ACCOUNT.search(text) else (None, "")
    others = period and (set(terms(RUN.sub(" ", rest))) - set(terms(_ANY)) or {*"".join(RUN.findall(rest))} - _ANY_ZH)
    return None if others else period
