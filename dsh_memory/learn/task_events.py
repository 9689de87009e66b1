"""Linking what a model reports about tasks to stable ids. An unclear alias makes a task of its own."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.evidence import grounds, quotes
from dsh_memory.evidence.check import Claim, Verdict
from dsh_memory.evidence.grounds import Grounds
from dsh_memory.learn.proposals import TaskProposal, label
from dsh_memory.store import tasks
from dsh_memory.store.editor import Editor
from dsh_memory.store.records import Logged, Route, role_of
from dsh_memory.store.tasks import TaskEvent
from dsh_memory.text.strings import folded
from dsh_memory.text.terms import terms


class GroundedTask(Struct, frozen=True):
    event: TaskEvent
    claim: Claim


def ground(proposal: TaskProposal, messages: Sequence[Logged], events: Sequence[TaskEvent]) -> GroundedTask | str:
    """The event as it would be stored after `events`, or the reason for rejecting it."""
    found = grounds.locate(proposal.quote, proposal.accepted, messages)
    if found is None:
        return "no_quote"
    title, project = label(proposal.title, 120), label(proposal.project)
    known = _linked(events, proposal.task, title, project)
    # The assistant can report the end of the user's task. It cannot set one, or say that the user gave one up.
    if found.voice != "owner" and not (found.voice == "assistant" and known and proposal.status == "completed"):
        return "assistant" if found.voice == "assistant" else "pasted"
    if not (title := title or (known.title if known else "")):
        return "malformed"
    spoken = set(terms(" ".join(message.text for message in messages)))
    if known:
        project = known.project
    elif not spoken.intersection(terms(project)) and not any(event.project == project for event in events):
        project = ""  # a name that nobody used
    task = known.task if known else tasks.task_id(project, title)
    event = TaskEvent(task, title, proposal.status, found.evidence[-1], project, tasks.project_id(project))
    # With no verdict, an event counts only as the user's whole sentence about work that was named.
    is_plain = bool(quotes.find(found.statement, proposal.quote) and (known or spoken.intersection(terms(title))))
    return GroundedTask(replace(event, doubt="unchecked" if is_plain else "waiting"), claim_of(event, found))


def claim_of(event: TaskEvent, found: Grounds) -> Claim:
    return Claim(f"{event.title}: {event.status}", "task", found)


def judged(event: TaskEvent, verdict: Verdict | None, route: Route | None) -> TaskEvent | None:
    """What is kept of an event. A status is shown as the report of whoever is quoted, so it needs their word."""
    if verdict is None:
        return replace(event, route=route)
    is_report = verdict == "assistant" and role_of(event.evidence.speaker) == "assistant"
    return replace(event, doubt="", route=None) if verdict == "user" or is_report else None


def record(editor: Editor, events: Sequence[TaskEvent]) -> int:
    """Log the events that are new, and return how many of them count."""
    seen = {event.key for event in editor.layer.records(tasks.FILE, TaskEvent)}
    fresh = {event.key: replace(event, change=editor.id) for event in events if event.key not in seen}
    editor.transaction.log(tasks.FILE, fresh.values())
    return sum(event.doubt != "waiting" for event in fresh.values())


def _linked(events: Sequence[TaskEvent], claimed: str, title: str, project: str) -> TaskEvent | None:
    """An earlier event of the task that is meant, if that is clear."""
    possible = [e for e in events if not (project and e.project) or e.project_id == tasks.project_id(project)]
    words = set(terms(title))
    first = next((event for event in possible if event.task == claimed), None)
    if first and _may_be_one(words, set(terms(first.title))):
        return first
    named = {e.task: e for e in possible if folded(e.title) == folded(title)}
    return next(iter(named.values())) if len(named) == 1 else None


def _may_be_one(first: set[str], second: set[str]) -> bool:
    """ "The migration" may be "billing migration"; "search migration" is another piece of work."""
    return first <= second or second <= first or len(first & second) * 2 > max(len(first), len(second))
