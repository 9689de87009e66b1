"""Unlabelled logs of whole projects, for distil_quality.py: what Memory makes of each, for a person to judge."""

from __future__ import annotations

import datetime as dt
from collections import Counter
from pathlib import Path

import msgspec
from msgspec import Struct

from benchmarks import recording
from dsh_memory import Memory, Message, Note
from dsh_memory.core.model import Model

# The budget would stop a busy day's run halfway.
SETTINGS = {"timeZone": "UTC", "dailyTokenBudget": 100_000_000}


class Project(Struct):
    store: str
    turns: list[Message]


class Learned(Struct):
    report: str
    turns: int
    usage: Counter[tuple[str, str]]


def load(path: Path) -> list[Project]:
    return msgspec.json.Decoder(Project).decode_lines(path.read_bytes())


def run(project: Project, folder: Path, model: Model) -> Learned:
    sessions: dict[str, list[Message]] = {}
    for message in sorted(project.turns, key=lambda message: message.time):
        sessions.setdefault(message.session, []).append(message)
    (workspace := folder / "project").mkdir()
    now, runs, meter = project.turns[0].time, [], recording.Meter(model)
    with Memory(workspace, home=folder / "home", config=SETTINGS, model=meter, clock=lambda: now) as memory:
        for messages in sessions.values():
            now = max(now, messages[-1].time + dt.timedelta(minutes=10))
            memory.ingest(messages, distill=True)
            runs.append(memory.distill())
        notes, turns = memory.notes(), sum(outcome.turns for outcome in runs)
        held = [candidate for candidate in memory.review(limit=100_000) if candidate.note not in notes]
        lines = [
            f"# {project.store}\n",
            f"in use   {dict(Counter(note.trust for note in notes))}; {len(held)} held",
            f"replaced {sum(outcome.replaced for outcome in runs)}",
            f"rejected {dict(sum((Counter(outcome.rejected) for outcome in runs), Counter()))}",
            f"failures {[outcome.error for outcome in runs if outcome.error] or 'none'}; {runs[-1].pending} pending",
            f"tokens   {recording.cost(meter.usage, turns)}",
            "\n## In use\n",
            *(
                _line(note, note.trust, [e.quote for e in memory.why(note.id, scope=note.scope).evidence])
                for note in notes
            ),
            "\n## Held\n",
            *(_line(one.note, one.reason, [e.quote for e in one.evidence]) for one in held),
            "\n## Snapshot\n",
            memory.snapshot(),
        ]
    return Learned("\n".join(lines), turns, meter.usage)


def _line(note: Note, standing: str, quotes: list[str]) -> str:
    return "\n  > ".join([f"- [{note.scope} {note.kind}, {standing}] {note.text}", *map(repr, quotes)])
