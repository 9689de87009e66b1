"""Turns in which the assistant does something."""

from itertools import count

from dsh_memory import Action, Message, Turn

ERROR = "src/api.ts(12,24): error TS2307: Cannot find module 'zod' or its corresponding type declarations."
FAILED, PASSED = Action("run", "npm run build", False, ERROR), Action("run", "npm run build")
BUILD_FIX = (
    FAILED,
    Action("read", "tsconfig.json"),
    Action("edit", "tsconfig.json"),
    Action("run", "npm i zod"),
    PASSED,
)
_numbers = count(1)


def do(world, *actions, text="Have a look, please.", reply="Done.", session="s1", branch="main"):
    number = next(_numbers)
    world.clock.advance(minutes=1)
    asked = Message(f"{number}u", session, world.clock(), "user", text)
    answered = Message(f"{number}a", session, world.clock(), "assistant", reply, actions, branch)
    world.runtime.turn_end(world.project, Turn(session, number, [asked, answered]))


def on_disk(world):
    return b"\n".join(path.read_bytes() for path in world.folder.rglob("*") if path.is_file())


def expire(world):
    world.distil()
    world.clock.advance(days=45)
    world.runtime.tick()
    assert not list(world.root.glob(".raw/*.jsonl"))
