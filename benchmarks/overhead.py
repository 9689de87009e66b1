"""What memory costs a chat: start-up, the end of a turn, model calls, and a whole one-shot run.

    python -m benchmarks.overhead [--turns 100000] [--runs 15]

Compared cases take turns, so that the machine's load falls on both.
"""

import argparse
import datetime as dt
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from dsh_memory import Memory, Message, Prompt, Turn
from dsh_memory.runtime import Runtime
from dsh_memory.store.records import Route
from tests.host.harness import Home, eventually
from tests.host.stub_model import StubModel

CONFIG = {"rawKeepDays": 0, "distillEveryTurns": 0}
NOW = dt.datetime.now(dt.timezone.utc)
WORDS = ["".join(letters) for letters in itertools.product("bdfgklmnprst", "aeiou", "lmnrs", "aeiou", "dkt")]
numbers = itertools.count(1)


def sentence(length):
    return " ".join(random.choices(WORDS, k=length))


def exchange(session, when):
    return [
        Message(str(next(numbers)), session, when, speaker, sentence(length))
        for speaker, length in (("user", 15), ("assistant", 40))
    ]


def new_turn():
    return Turn("live", next(numbers), exchange("live", dt.datetime.now(dt.timezone.utc)), route=Route("p", "m"))


def fill(folder, turns, days, *, pending=False):
    """A project with `turns` indexed turns, evenly over the last `days` days."""
    (folder / "project").mkdir(parents=True)
    with Memory(folder / "project", home=folder / "home", config=CONFIG) as memory:
        memory.add("This repo uses uv", kind="prefs")
        times = (NOW - dt.timedelta(days=days * n / turns) for n in range(turns, 0, -1))
        messages = (message for n, when in enumerate(times) for message in exchange(f"s{n // 20}", when))
        memory.ingest(messages, distill=pending)
        memory.search(WORDS[0])
    return folder


def alternate(cases, runs):
    """The milliseconds of each run of each case. A case that returns a number has timed itself."""
    taken = {name: [] for name in cases}
    for _ in range(runs):
        for name, case in cases.items():
            start = time.perf_counter()
            own = case()
            taken[name].append(1000 * (own if isinstance(own, float) else time.perf_counter() - start))
    return taken


def show(title, taken):
    base = statistics.median(next(iter(taken.values())))
    print(f"\n| {title} | fastest, ms | median, ms | ratio of medians |\n|---|--:|--:|--:|")
    for name, times in taken.items():
        median = statistics.median(times)
        print(f"| {name} | {min(times):.1f} | {median:.1f} | {median / base:.2f}× |", flush=True)


def round_trip(child, message):
    child.stdin.write(json.dumps(message).encode() + b"\n")
    child.stdin.flush()
    return json.loads(child.stdout.readline())


def launch(folder, *later):
    """Seconds from launching a sidecar to its answer to `hello`, or to the last of the requests `later`."""
    start = time.perf_counter()
    command = [sys.executable, "-X", "utf8", "-m", "dsh_memory.host.sidecar"]
    # As under the bridge, compiled files are kept between starts.
    environment = {**os.environ, "DSH_HOME": str(folder / "home"), "PYTHONDONTWRITEBYTECODE": ""}
    with subprocess.Popen(command, env=environment, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        for method, params in [("hello", {"profile": None, "config": CONFIG}), *later]:
            answer = round_trip(child, {"id": 1, "method": method, "params": params})
            if answer.get("method") == "origins":  # as the bridge answers for a conversation from no channel
                answer = round_trip(child, {"id": answer["id"], "result": {params["session"]: ""}})
            assert answer.get("result"), answer
        return time.perf_counter() - start


def first_snapshot(folder):
    inputs = [{"kind": "user", "text": sentence(8)}]
    return launch(folder, ("inject", {"workspace": str(folder / "project"), "session": "new", "inputs": inputs}))


def count_model_calls(folder, turns=50):
    """Calls made by recall and capture, and then by a distillation, which shows that the count works."""
    calls, project = [], folder / "project"
    with closing(Runtime(folder / "home", model=lambda request: calls.append(request) or "{}")) as runtime:
        for turn in (new_turn() for _ in range(turns)):
            for injection in runtime.inject(project, Prompt(turn.session, turn.messages[0].text)):
                runtime.logged(project, injection.receipt)
            runtime.turn_end(project, turn)
        chatting = len(calls)
        runtime.command(project, "distill")
    print(f"\nModel calls in {turns} turns of recall and capture: {chatting}. To distil them: {len(calls) - chatting}.")


def one_shot_runs(root, runs):
    with StubModel() as model, Home(root / "without", model) as without, Home(root / "with", model) as installed:
        installed.install("headless", distillEveryTurns=0).cli("add", "prefs", "This repo uses uv")
        cases = {
            "without memory": lambda: without.headless("hello"),
            "with memory": lambda: installed.headless("hello"),
        }
        show("`dsh headless`, with an instant model", alternate(cases, runs))
        assert model.chats[-1].has("This repo uses uv")
        eventually(lambda: len(installed.said()) == runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=15)
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as temporary:
        root, many = Path(temporary), f"{options.turns:,} turns"
        folders = {
            "no turns": fill(root / "none", 0, 1),
            f"{many} over a year": fill(root / "year", options.turns, 365),
            f"{many} of one day, all awaiting distillation": fill(root / "day", options.turns, 0, pending=True),
        }
        starts = {"Python alone, started and ended": lambda: subprocess.run([sys.executable, "-c", ""], check=True)}
        for name, folder in list(folders.items())[:2]:
            starts[f"first answer, {name}"] = lambda folder=folder: launch(folder)
            starts[f"first snapshot and recall, {name}"] = lambda folder=folder: first_snapshot(folder)
        show("From the sidecar's launch", alternate(starts, options.runs))

        def turn_end(runtime, folder):
            return lambda: runtime.turn_end(folder / "project", new_turn())

        def in_a_new_runtime(folder):
            with closing(Runtime(folder / "home", config=CONFIG)) as runtime:
                return alternate({"": turn_end(runtime, folder)}, 1)[""][0] / 1000

        running = {name: turn_end(Runtime(folder / "home", config=CONFIG), folder) for name, folder in folders.items()}
        show("`turn_end`", alternate(running, 10 * options.runs))
        fresh = {name: lambda folder=folder: in_a_new_runtime(folder) for name, folder in folders.items()}
        show("The first `turn_end` after a start", alternate(fresh, options.runs))
        count_model_calls(fill(root / "calls", 100, 10))
        one_shot_runs(root, options.runs)


if __name__ == "__main__":
    main()
