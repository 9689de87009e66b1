"""A process that writes to memory until it is done or killed, and prints each step once it has been acknowledged."""

import datetime as dt
import json
import os
import random
import sys

from dsh_memory import Message, Turn
from dsh_memory.runtime import Runtime

STEPS = (
    "turn",
    "add",
    "add_global",
    "edit",
    "remove",
    "move",
    "publish",
    "undo",
    "distil",
    "ingest",
    "forget",
    "prune",
)


def sentence(name):
    return f"The server {name} is ready"


def model(request):
    """Makes a note and a diary line of every turn, so that a turn distilled twice shows."""
    if claims := json.loads(request.prompt).get("claims"):
        return json.dumps({"verdicts": {claim["n"]: "user" for claim in claims}})
    said = [turn["messages"][0]["text"] for turn in json.loads(request.prompt)["turns"]]
    notes = [{"text": text, "quote": text} for text in said]
    return json.dumps({"notes": notes, "diary": "\n\n".join(f"Heard: {text}" for text in said)})


def open_runtime(folder):
    return Runtime(folder / "home", config={"dailyTokenBudget": 10**9, "maxFileLines": 10_000}, model=model)


def step(runtime, project, kind, name):
    memory, now = runtime.memory(project), dt.datetime.now(dt.timezone.utc)
    if kind == "turn":
        runtime.turn_end(project, Turn(name, 1, [Message("1", name, now, "user", sentence(name))]))
    elif kind == "ingest":
        memory.ingest([Message(str(n), name, now - dt.timedelta(days=n), "user", sentence(name)) for n in range(3)])
    elif kind == "prune":
        memory.add(sentence(name), until=dt.date(2000, 1, 1))
        memory.prune()
    elif kind == "distil":
        memory.distill()
    else:
        note = memory.add(sentence(name), scope="global" if kind == "add_global" else "project")
        say(f"added {name}")
        then = {
            "edit": lambda: memory.edit(note.id, sentence(f"{name}e")),
            "remove": lambda: memory.remove(note.id),
            "move": lambda: memory.move(note.id, "global"),
            "publish": lambda: memory.publish(note.id),
            "undo": lambda: memory.undo(
                next(r.id for r in memory.history() if r.changes and r.changes[0].note == note)
            ),
            "forget": lambda: memory.forget(name),
        }
        then.get(kind, lambda: None)()
    memory.search(name)


def say(line):
    os.write(1, f"{line}\n".encode())


def work(folder, seed, count, kinds=STEPS):
    runtime, chance = open_runtime(folder), random.Random(seed)
    for number in range(count):
        kind, name = chance.choice(kinds), f"x{seed}n{number}z"
        say(f"begin {kind} {name}")
        step(runtime, folder / "project", kind, name)
        say(f"done {name}")
    runtime.close()


if __name__ == "__main__":
    from pathlib import Path

    work(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:] or STEPS)
