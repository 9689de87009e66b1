"""The background work that needs no timetable: indexing, distillation, cues and expiry."""

from __future__ import annotations

from dsh_memory import Job, hookimpl
from dsh_memory.plugins.declare import job


@hookimpl
def schedule() -> list[Job]:
    return [job("index"), job("distill"), job("cues"), job("expire")]
