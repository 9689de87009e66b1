"""A worker that kills itself in the middle of a chosen kind of write."""

import os
import random
import signal

from dsh_memory.store import derived
from dsh_memory.transfer import conversations
from tests.faults import worker

# About how often a step changes a file. A kill that comes later falls on the random work that follows.
MOMENTS = {"tool": 60, "correct": 60, "distil": 60, "stream": 50, "forget": 120, "restore": 150, "relocate": 200}


def die_in(folder, seed, kind):
    """Work, and be killed at a seeded moment at which a file changes, half-way through a write if it is one."""
    os.dup2(os.open(folder / "log", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 1)
    derived.SMALL_BYTES, conversations._CHARS_PER_COMMIT = 2000, 500  # so that a small store is handled as a large one
    left, is_armed = iter(range(random.Random(seed).randrange(MOMENTS.get(kind, 24)), -1, -1)), []

    def fatal(real):
        def call(target, *arguments, **options):
            if is_armed and next(left) == 0:
                if real.__name__ == "fsync" and random.Random(-seed).random() < 0.5:
                    tear(target)
                os.kill(os.getpid(), signal.SIGKILL)
            return real(target, *arguments, **options)

        return call

    os.fsync, os.replace, os.unlink, os.utime = map(fatal, (os.fsync, os.replace, os.unlink, os.utime))
    derived._tail = fatal(derived._tail)  # within the transaction of the ledger's cache
    runtime = worker.open_runtime(folder)
    worker.work(runtime, folder, seed, 1, ["turn"])
    worker.work(runtime, folder, seed + 1_000_000, 1, [kind], ready=lambda: is_armed.append(True))
    worker.work(runtime, folder, seed + 2_000_000, 1000)


def tear(descriptor):
    """What is not yet synced may be only partly there."""
    status = os.fstat(descriptor)
    if status.st_mode & 0o100000 and status.st_size > 5:
        os.ftruncate(descriptor, status.st_size - 5)
