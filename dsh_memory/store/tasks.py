"""Task events: what was reported about a piece of work, kept apart from facts."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from dsh_memory.i18n import say
from dsh_memory.store import markdown
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Evidence, Route, role_of
from dsh_memory.text.strings import one_line

FILE = ".state/tasks.jsonl"
Status = Literal["requested", "in_progress", "blocked", "completed", "cancelled", "reopened"]


class TaskEvent(Struct, frozen=True, omit_defaults=True):
    task: str
    title: str
    status: Status
    evidence: Evidence
    project: str = ""
    project_id: str = ""
    change: str = ""
    # Until the check has a verdict, an `unchecked` event counts and a `waiting` one does not.
    doubt: Literal["", "unchecked", "waiting"] = ""
    route: Route | None = None

    @property
    def key(self) -> tuple[str, str, str]:
        return self.task, self.status, self.evidence.key

    @property
    def label(self) -> str:
        """The key of its status in words. That the work is done may be only the assistant's word."""
        return "task.reported" if role_of(self.evidence.speaker) == "assistant" else f"task.{self.status}"


class Task(Struct, frozen=True):
    """`events` are oldest first, and the last one gives the status."""

    id: str
    title: str
    project: str
    project_id: str
    status: Status
    events: list[TaskEvent]

    @property
    def is_open(self) -> bool:
        return self.status not in ("completed", "cancelled")

    def timeline(self, language: str, last: int = 0) -> str:
        """The task's events with their dates, worded as reports: nobody has checked the work."""
        title = f"{self.title} ({self.project})" if self.project else self.title
        lines = [
            say(
                language,
                "task.event",
                date=event.evidence.time.date(),
                status=say(language, event.label),
                quote=one_line(event.evidence.quote),
            )
            for event in self.events[-last:]
        ]
        return "\n".join([say(language, "task.heading", title=title), *lines])


def project_id(project: str) -> str:
    return f"p{markdown.text_hash(project, 8)}" if project else ""


def task_id(project: str, title: str) -> str:
    return f"t{markdown.text_hash(f'{project} / {title}', 8)}"


def read(layer: Layer) -> dict[str, Task]:
    """By id, the most recently mentioned first."""

    def fold() -> dict[str, Task]:
        by_task: dict[str, list[TaskEvent]] = {}
        for event in sorted(layer.records(FILE, TaskEvent), key=lambda event: event.evidence.time.timestamp()):
            if event.doubt != "waiting":
                by_task[event.task] = [*by_task.pop(event.task, []), event]
        return {
            key: Task(key, events[0].title, events[0].project, events[0].project_id, events[-1].status, events)
            for key, events in reversed(by_task.items())
        }

    return layer.cached("tasks", layer.stamp(FILE), fold)
