"""What each operation costs in a store of ten years, against one of a month. Linux only.

    python -m benchmarks.age FOLDER [--runs 3] [--only add,undo] [--profile]

The stores are built in FOLDER if it lacks them, and indexed. Every run is a new process, and the figure is the median
of its processor time, which other load on the machine hardly moves. What a terminal or another agent's hook does counts
from the start of the process. What the host does is counted twice: by itself, once the host has warmed up, and from the
start.
"""

import argparse
import compileall
import contextlib
import datetime as dt
import json
import os
import random
import re
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

AGES = {"month": 30, "decade": 3650}
SLOW = ("idle_minute", "forget")  # these are run once
OPERATIONS = {}


def operation(function):
    """It prepares what it needs. If it returns a function, only that is timed."""
    OPERATIONS[function.__name__] = function
    return function


class Case:
    def __init__(self, store):
        self.store, self.project, self.session = store, store / "p0", os.urandom(8).hex()
        (self.project / "memory/.pending/pending.jsonl").unlink(missing_ok=True)  # the turns of earlier runs
        with open(self.project / "memory/facts.md", encoding="utf-8") as file:
            self.fact = file.readlines()[3][13:].strip()

    def runtime(self, **options):
        from dsh_memory.runtime import Runtime

        return Runtime(self.store / "home", config={"timeZone": "UTC"}, **options)

    def memory(self, **options):
        return self.runtime(**options).memory(self.project)

    def host(self):
        runtime = self.runtime(background=True)
        runtime.warm(self.project)
        settle()
        return runtime

    def ask(self, runtime):
        from dsh_memory import Prompt

        (given,) = runtime.inject(self.project, Prompt(self.session, f"What did we say about {self.fact}?"))
        runtime.logged(self.project, given.receipt)

    def say(self, runtime, text):
        from dsh_memory import Message, Turn

        said = [Message(who, self.session, dt.datetime.now(), who, text) for who in ("user", "assistant")]
        runtime.turn_end(self.project, Turn(self.session, 1, said))

    def panel(self, *bodies):
        from dsh_memory import panel

        runtime = self.host()
        return lambda: [panel.handle(runtime, None, self.project, {"op": op, "sessionId": "s"}) for op in bodies]


def settle():
    while any(thread.name == "dsh-memory-search" for thread in threading.enumerate()):
        time.sleep(0.01)


@operation
def libraries_of_a_recall(case):
    for name in ("apsw", "filelock", "msgspec", "numpy", "opencc", "pluggy", "rank_bm25", "Stemmer", "tzlocal"):
        __import__(name)


@operation
def required_libraries(case):
    libraries_of_a_recall(case)
    for name in ("click", "ijson", "json_repair", "markdown_it", "rjieba", "yaml"):
        __import__(name)


@operation
def first_message(case):
    case.ask(case.runtime())


@operation
def first_recall(case):
    assert case.memory().recall(f"What did we say about {case.fact}?").hits


@operation
def recall_after_a_pause(case):
    runtime = case.host()
    time.sleep(1.5)
    return lambda: runtime.memory(case.project).recall(f"What did we say about {case.fact}?").hits[0]


@operation
def turn_end(case):
    case.say(case.runtime(), "Thanks, that works.")


@operation
def work_after_a_turn(case):
    runtime = case.host()
    runtime.tick()
    settle()
    case.say(runtime, "Thanks, that works.")
    return lambda: (runtime.tick(), settle())


@operation
def idle_minute(case):
    runtime = case.host()
    runtime.tick()
    settle()
    time.sleep(61)
    return lambda: (runtime.tick(), settle())


@operation
def distillation(case):
    text = f"The build server is called {case.session}."
    answer = {"notes": [{"kind": "facts", "text": text, "quote": text}], "diary": "A build server was named."}
    answer |= {"episodes": [{"turn": 1, "summary": text}], "keywords": ["build"], "verdicts": {"1": "user"}}
    runtime = case.runtime(model=lambda request: json.dumps(answer))
    case.say(runtime, text)
    assert runtime.memory(case.project).distill().added == 1


@operation
def undo_a_distillation(case):
    """Each run takes back one of those just made."""
    assert case.memory().undo().author == "distillation"


@operation
def add(case):
    case.memory().add(f"The printer is called {case.session}")


@operation
def edit(case):
    memory = case.memory()
    memory.edit(memory.notes(kind="facts")[0].id, f"The scanner is called {case.session}")


@operation
def undo(case):
    case.memory().undo()


@operation
def why(case):
    memory = case.memory()
    assert memory.why(memory.notes(kind="decisions")[0].id).evidence


@operation
def review(case):
    assert case.memory().review()


@operation
def status(case):
    case.memory().status()


for tab, requests in {
    "notes": ("pulse", "notes"),
    "days": ("calendar", "days"),
    "tasks": ("tasks",),
    "review": ("review",),
    "status": ("status",),
}.items():
    OPERATIONS[f"panel_{tab}"] = lambda case, requests=requests: case.panel(*requests)


@operation
def forget(case):
    """With its preview, against `grep -r` over the same files, while turns are recorded. An old diary names it."""
    runtime, secret, waits, done = case.runtime(), f"quokka{case.session}", [], threading.Event()

    def grep():
        before = sum(os.times()[2:4])
        found = subprocess.run(["grep", "-rlF", secret, case.store], capture_output=True).stdout
        return found, sum(os.times()[2:4]) - before

    def chat():
        while not done.wait(2):
            case.session, start = os.urandom(8).hex(), time.perf_counter()
            case.say(runtime, "Another turn")
            waits.append(time.perf_counter() - start)

    diary = random.choice(list((case.project / "memory/diary").iterdir()))
    diary.write_text(diary.read_text("utf-8").replace("-->\n", f"-->\n{secret} ", 1), "utf-8")
    case.say(runtime, f"My code is {secret}")
    memory, floor = runtime.memory(case.project), min(grep()[1] for _ in range(2))
    memory.add(f"My code is {secret}")
    memory.search(secret)
    threading.Thread(target=chat, daemon=True).start()
    for dry_run in (True, False):
        start = time.thread_time()
        memory.forget(secret, dry_run=dry_run)
        seconds = time.thread_time() - start
        print(f"{'preview' if dry_run else 'erasing'} {seconds:.1f} s, {seconds / floor:.1f}× grep", file=sys.stderr)
    done.set()
    assert not grep()[0]
    print(f"{len(waits)} turns meanwhile, the slowest {max(waits, default=0):.2f} s by the clock", file=sys.stderr)


def run_here(name, store, profile):
    import cProfile

    profiler = cProfile.Profile() if profile else contextlib.nullcontext()
    case, start = Case(store), 0
    with profiler:
        timed = OPERATIONS[name](case)
    if timed:
        profiler, start = cProfile.Profile() if profile else profiler, time.process_time()
        with profiler:
            timed()
    end = time.process_time()
    if profile:
        profiler.dump_stats(store.parent / f"{name}.prof")
    print(end, end - start, int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) // 1024)


def run(name, store, *flags):
    command = [sys.executable, "-m", "benchmarks.age", store, "--here", name, *flags]
    return tuple(map(float, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()))


def prepare(store, days):
    from benchmarks import aged_store
    from dsh_memory import Memory

    if not store.exists():
        aged_store.build(store, days)
    for project in store.glob("p*"):
        with Memory(project, home=store / "home", config=aged_store.SETTINGS) as memory:
            for job in ("index", "copy"):
                memory.run_due(job)
            memory.snapshot()
    run("panel_days", store)  # its very first visit reads every conversation's file


def megabytes(paths):
    return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6


def compared(rounds, column):
    young, old = (statistics.median(pair[side][column] for pair in rounds) * 1000 for side in (0, 1))
    return f"{young:,.0f} ms | {old:,.0f} ms | {old / young:.1f}×"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", type=lambda text: text.split(","), help="and take the stores as they are")
    parser.add_argument("--profile", action="store_true", help="leave cProfile's figures of ten years in FOLDER")
    parser.add_argument("--here", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        run_here(options.here, options.folder, options.profile)
        return
    compileall.compile_dir(Path(__file__).parents[1] / "dsh_memory", quiet=1)  # as installing does
    stores = [options.folder.resolve() / age for age in AGES]
    for store in () if options.only else stores:
        prepare(store, AGES[store.name])
        files, own = megabytes(store.glob("p*/**/*")), store / "home/dsh-memory"
        print(f"{store.name}: files {files:.0f} MB, indexes {megabytes(own.glob('layers/**/*')):.0f} MB")
    print("| | One month | Ten years | Ratio | By itself: one month | Ten years | Ratio | Peak memory |\n" + "|---" * 8)
    for name in options.only or OPERATIONS:
        flags = ["--profile"] * options.profile
        runs = 1 if name in SLOW else options.runs
        rounds = [[run(name, store, *flags) for store in stores] for _ in range(runs)]
        whole, alone = (compared(rounds, column) for column in (0, 1))
        peak = max(pair[1][2] for pair in rounds)
        print(f"| {name} | {whole} | {'| |' if alone == whole else alone} | {peak:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
