"""What recording actions costs: the end of a turn, a tool call in the real host, and looking an error up.

python -m benchmarks.actions_cost [--conversations 10000] [--runs 15]
"""

import argparse
import datetime as dt
import random
import tempfile
import time
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from benchmarks.overhead import CONFIG, NOW, WORDS, alternate, fill, new_turn, numbers, show
from dsh_memory import Action, Message
from dsh_memory.runtime import Runtime
from tests.host.harness import Home
from tests.host.stub_model import Reply, StubModel

CALLS = 20


def path():
    return f"src/{random.choice(WORDS)}/{random.choice(WORDS)}.py"


def error():
    return f"E   AttributeError: '{random.choice(WORDS)}' object has no attribute '{random.choice(WORDS)}'"


def fifty_actions():
    """Thirty reads, ten edits and ten commands, of which two fail and then pass."""
    actions = []
    for _ in range(2):
        test = f"pytest -q {path()}"
        actions += [*(Action("read", path()) for _ in range(15)), Action("run", test, False, error())]
        actions += [
            *(Action("edit", path()) for _ in range(5)),
            *(Action("run", f"ruff check {path()}") for _ in range(3)),
        ]
        actions.append(Action("run", test))
    return tuple(actions)


def turn_ends(folder, runs):
    def turn_with(actions):
        turn = new_turn()
        asked, reply = (replace(message, session=f"s{turn.number // 120}") for message in turn.messages)
        return replace(turn, session=asked.session, messages=[asked, replace(reply, actions=actions, branch="main")])

    with closing(Runtime(folder / "home", config=CONFIG)) as runtime:
        cases = {"no actions": [turn_with(()) for _ in range(runs)]}
        cases["50 actions"] = [turn_with(fifty_actions()) for _ in range(runs)]
        ends = {
            name: lambda turns=turns: runtime.turn_end(folder / "project", turns.pop(0))
            for name, turns in cases.items()
        }
        show("`turn_end`", alternate(ends, runs))


def look_ups(root, conversations, runs):
    cases = {}
    for count in (conversations // 100, conversations):
        project = fill(root / str(count), 0, 1) / "project"
        runtime = Runtime(project.parent / "home", config=CONFIG)
        times = (NOW - dt.timedelta(days=3650 * n / count) for n in range(count))
        done = [Message("1", f"c{n}", when, "assistant", "", fifty_actions()[15:25]) for n, when in enumerate(times)]
        runtime.memory(project).ingest(done)
        runtime.memory(project).search(WORDS[0])

        def look_up(runtime=runtime, project=project, done=done):
            assert runtime.known_fix(project, "new", random.choice(done).actions[0].detail)

        cases[f"{count:,} conversations over ten years"] = look_up
    show("A known error", alternate(cases, runs))


def tool_calls(root, runs):
    with StubModel() as model, Home(root / "without", model) as without, Home(root / "with", model) as installed:
        installed.install("sdk", distillEveryTurns=0)
        with without.sdk() as plain, installed.sdk() as remembering:

            def turn(dsh):
                writes = [("write", {"file_path": f"{next(numbers)}.txt", "content": "a"}) for _ in range(CALLS)]
                model.script(Reply(tools=writes))
                time.sleep(1)  # for the last turn's background work to end
                start = len(model.chats)
                dsh.run("Write them.", session_id=f"s{next(numbers)}")
                return model.chats[start + 1].time - model.chats[start].time

            cases = {"without memory": lambda: turn(plain), "with memory": lambda: turn(remembering)}
            show(f"{CALLS} successful calls in DSH, from one request to the next", alternate(cases, runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=15)
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        turn_ends(fill(root / "turns", 0, 1), 10 * options.runs)
        look_ups(root, options.conversations, options.runs)
        tool_calls(root, options.runs)


if __name__ == "__main__":
    main()
