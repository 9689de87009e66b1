"""Seeded kills and crowds. DSH_MEMORY_TEST_KILLS=10000 gives the long mode."""

import multiprocessing
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults import victim, worker
from tests.faults.invariants import check

KILLS = int(os.environ.get("DSH_MEMORY_TEST_KILLS", "40"))
KILLS_PER_STORE = 10


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
@pytest.mark.parametrize("first", range(0, KILLS, KILLS_PER_STORE))
def test_a_kill_at_any_point_of_any_write_loses_and_doubles_nothing(tmp_path, first):
    (tmp_path / "project").mkdir()
    processes, log = multiprocessing.get_context("forkserver"), tmp_path / "log"
    processes.set_forkserver_preload(["tests.faults.warm"])
    kinds = random.Random(first // len(worker.STEPS)).sample(worker.STEPS, len(worker.STEPS))
    for seed in range(first, first + KILLS_PER_STORE):
        process = processes.Process(target=victim.die_in, args=(tmp_path, seed, kinds[seed % len(kinds)]))
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        if seed - first in (3, 6, 9):  # otherwise the next victim does the recovering, and may die in it
            lines = log.read_text().splitlines()
            log.write_text("\n".join([*lines, *(f"done {name}" for name in check(tmp_path, lines)), ""]))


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
    check(tmp_path, crowd(tmp_path, 8, 8 if KILLS < 1000 else 60, "turn", *worker.SHARED_STEPS))
