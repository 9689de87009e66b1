"""Linking what a model reports about tasks to stable ids. An unclear alias makes a task of its own."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from dsh_memory.curate import support
from dsh_memory.curate.admit import label
from dsh_memory.search.terms import terms
from dsh_memory.store import markdown, tasks
from dsh_memory.store.editor import Editor
from dsh_memory.store.records import Logged
from dsh_memory.store.tasks import Status, TaskEvent


class TaskProposal(Struct, frozen=True):
    status: Status
    quote: str
    title: str | None = None
    project: str | None = None
    task: str | None = None


def track(editor: Editor, proposals: Sequence[TaskProposal], messages: Sequence[Logged]) -> tuple[int, list[str]]:
    """Record the events that the user's words bear out. Returns their number, and why the others were rejected."""
    events = list(editor.layer.records(tasks.FILE, TaskEvent))
    stored, rejected = len(events), []
    spoken = set(terms(" ".join(message.text for message in messages)))
    for proposal in proposals:
        title, project = label(proposal.title, 120), label(proposal.project)
        known = _linked(events, proposal.task, title, project)
        title = title or (known.title if known else "")
        verdict = support.judge_task(title, proposal.status, proposal.quote, messages)
        if verdict.outcome != "quoted" or verdict.evidence is None:
            rejected.append(verdict.reason or "unrelated")
            continue
        if not known and not spoken.intersection(terms(title)):
            rejected.append("unrelated")
            continue
        if known:
            project = known.project
        elif not spoken.intersection(terms(project)) and not any(event.project == project for event in events):
            project = ""  # a name that nobody used
        task, said = known.task if known else tasks.task_id(project, title), verdict.evidence
        if not any((e.task, e.status, e.evidence.key) == (task, proposal.status, said.key) for e in events):
            events.append(TaskEvent(task, title, proposal.status, said, project, tasks.project_id(project), editor.id))
    editor.transaction.log(tasks.FILE, events[stored:])
    return len(events) - stored, rejected


def _linked(events: list[TaskEvent], claimed: str | None, title: str, project: str) -> TaskEvent | None:
    """An earlier event of the task that is meant, if that is clear."""
    possible = [e for e in events if not (project and e.project) or e.project_id == tasks.project_id(project)]
    words = set(terms(title))
    first = next((event for event in possible if event.task == claimed), None)
    if first and _may_be_one(words, set(terms(first.title))):
        return first
    named = {e.task: e for e in possible if markdown.folded(e.title) == markdown.folded(title)}
    return next(iter(named.values())) if len(named) == 1 else None


def _may_be_one(first: set[str], second: set[str]) -> bool:
    """ "The migration" may be "billing migration"; "search migration" is another piece of work."""
    return first <= second or second <= first or len(first & second) * 2 > max(len(first), len(second))
