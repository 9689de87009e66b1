"""Seeded kills and crowds. DSH_MEMORY_TEST_KILLS=1000 gives the long mode."""

import multiprocessing
import os
import random
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from dsh_memory.store import turns
from tests.faults import worker
from tests.faults.worker import sentence

KILLS = int(os.environ.get("DSH_MEMORY_TEST_KILLS", "48"))
KILLS_PER_STORE = 12


def check(folder, lines):
    """Nothing acknowledged is lost or doubled, and what was cut short happened wholly or not at all."""
    words = [line.split() for line in lines]
    begun = {parts[2]: parts[1] for parts in words if parts[0] == "begin"}
    added, done = ({parts[1] for parts in words if parts[0] == mark} for mark in ("added", "done"))
    runtime = worker.open_runtime(folder)
    memory, layer = runtime.memory(folder / "project"), runtime.context(folder / "project").project
    assert memory.distill().pending == 0
    memory.prune()
    note_files = [
        *folder.glob("project/memory/facts.md"),
        *folder.glob("project/MEMORY.md"),
        *folder.glob("home/memory/long-term/facts.md"),
    ]
    written = "".join(path.read_text() for path in note_files)
    diary = "".join(path.read_text() for path in folder.glob("project/memory/diary/*.md"))
    logged = Counter(message.session for day in turns.logged_days(layer) for message in turns.on_day(layer, day))
    for name, kind in begun.items():
        count, edited = written.count(sentence(name)), written.count(sentence(f"{name}e"))
        if kind == "turn":
            assert logged[name] == count == diary.count(sentence(name)), (kind, name)
            assert count in ({1} if name in done else {0, 1}), (kind, name)
        elif kind == "ingest":
            assert logged[name] in ({3} if name in done else {0, 3}), (kind, name)
        elif kind in ("remove", "undo", "forget", "prune"):
            assert count in ({0} if name in done else {0, 1}), (kind, name)
        elif kind != "distil":
            assert count + edited in ({1} if name in added else {0, 1}), (kind, name)
            assert edited == (kind == "edit") or name not in done, (kind, name)
        if count:
            assert any(hit.source == "note" for hit in memory.search(name)), (kind, name)
    assert memory.status().warnings == []
    runtime.close()
    assert not [
        path for path in folder.glob("**/memory/**/*") if path.suffix == ".tmp" or path.name == "unfinished.json"
    ]


def die_at(folder, seed, log, kind, calls):
    """Work, and be killed at the `calls`-th moment that a file changes, half-way through a write if it is one."""
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 1)
    worker.work(folder, seed, 2, ["turn"])
    left = iter(range(calls, -1, -1))

    def fatal(real):
        def call(target, *arguments, **options):
            if next(left) == 0:
                if real.__name__ == "fsync" and seed % 2:
                    tear(target)
                os.kill(os.getpid(), signal.SIGKILL)
            return real(target, *arguments, **options)

        return call

    os.fsync, os.replace, os.unlink = map(fatal, (os.fsync, os.replace, os.unlink))
    worker.work(folder, seed + 1_000_000, 1, [kind])
    worker.work(folder, seed + 2_000_000, 1000)


def tear(descriptor):
    """What is not yet synced may be only partly there."""
    status = os.fstat(descriptor)
    if status.st_mode & 0o100000 and status.st_size > 5:
        os.ftruncate(descriptor, status.st_size - 5)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
@pytest.mark.parametrize("store", range(-(-KILLS // KILLS_PER_STORE)))
def test_a_kill_at_any_point_of_any_write_loses_and_doubles_nothing(tmp_path, store):
    (tmp_path / "project").mkdir()
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(
        ["pytest", "dsh_memory.memory", "dsh_memory.search.ranking", "filelock", "json_repair"]
    )
    for seed in range(store * KILLS_PER_STORE, (store + 1) * KILLS_PER_STORE):
        kind, calls = worker.STEPS[seed % len(worker.STEPS)], random.Random(seed).randrange(60)
        victim = processes.Process(target=die_at, args=(tmp_path, seed, tmp_path / "log", kind, calls))
        victim.start()
        victim.join()
        assert victim.exitcode == -signal.SIGKILL
        if seed % 3 == 2:  # otherwise the next victim does the recovering, and may die in it
            check(tmp_path, (tmp_path / "log").read_text().splitlines())


def crowd(folder, size, count, *kinds):
    (folder / "project").mkdir()
    command = [sys.executable, "-m", "tests.faults.worker", str(folder)]
    started = [
        subprocess.Popen(
            [*command, str(seed), str(count), *kinds], stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]
        )
        for seed in range(size)
    ]
    lines = [line for process in started for line in process.communicate()[0].splitlines()]
    assert [process.returncode for process in started] == [0] * size
    return lines


def test_two_processes_that_add_fifty_notes_each_leave_a_hundred(tmp_path):
    crowd(tmp_path, 2, 50, "add")
    assert len(set((tmp_path / "project/memory/facts.md").read_text().splitlines())) == 100


def test_eight_processes_write_distil_and_search_one_folder(tmp_path):
    check(tmp_path, crowd(tmp_path, 8, 12 if KILLS < 1000 else 60, "turn", *worker.STEPS))
