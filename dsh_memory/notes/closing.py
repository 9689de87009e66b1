"""Closing a task by hand."""

from __future__ import annotations

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import sections, tasks
from dsh_memory.store.records import Evidence
from dsh_memory.store.tasks import Task, TaskEvent
from dsh_memory.text.strings import folded

_NO_CONVERSATION = "by-hand"


def close_task(context: Context, reference: str) -> Task:
    """`reference` is an open task's id, its title, or words that only its title holds."""
    wanted, waiting = folded(reference), [task for task in tasks.read(context.project).values() if task.is_open]
    found = [task for task in waiting if wanted in (task.id, folded(task.title))] or [
        task for task in waiting if wanted and wanted in folded(f"{task.project} {task.title}")
    ]
    if len(found) != 1:
        names = "; ".join(f"{task.id} {task.title}" for task in found[:10])
        raise DshMemoryError("task.ambiguous" if found else "task.missing", name=reference[:60], tasks=names)
    task = found[0]
    with context.editing("user", [context.project]) as editors:
        editor = editors["project"]
        time = max(editor.now, task.events[-1].evidence.time, key=lambda time: time.timestamp())
        said = Evidence(_NO_CONVERSATION, editor.id, time, "user", "/memory done")
        event = TaskEvent(task.id, task.title, "completed", said, task.project, task.project_id, editor.id)
        editor.transaction.log(tasks.FILE, [event])
        # By this record, `history` lists it and `undo` takes it back.
        record = sections.Section(f"task-{editor.id}", "", editor.now, (), "", editor.id, editor.author)
        editor.transaction.log(sections.FILE, [record])
    return tasks.read(context.project)[task.id]
