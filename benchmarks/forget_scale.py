"""`forget` with its preview in a store of ten years, against `grep -r` over the same files.

python benchmarks/forget_scale.py FOLDER [--index]    builds the store if FOLDER does not exist, and measures
"""

import datetime as dt
import os
import random
import resource
import subprocess
import sys
import threading
import time
from pathlib import Path

from dsh_memory import Memory, Message, Turn
from dsh_memory.store import blocks, disk, episodes, ledger, notes, receipts, sections
from dsh_memory.store.records import Evidence, Note

PROJECTS, CONVERSATIONS, TURNS = 30, 9, 11


def build(folder, indexed):
    """Nine conversations of eleven turns and nine notes a day, 70% in one project. A third of the text is Chinese."""
    rng = random.Random(1)
    english = ["".join(rng.choices("etaoinshrdlcumwfgyp", k=rng.randint(3, 9))) for _ in range(5000)]
    chinese = ["".join(chr(rng.randint(0x4E00, 0x5DFF)) for _ in range(2)) for _ in range(3000)]

    def prose(words):
        return (
            "".join(rng.choices(chinese, k=words)) + "。"
            if rng.random() < 0.3
            else " ".join(rng.choices(english, k=words))
        )

    def append(path, data):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "ab") as file:
            file.write(data.encode() if isinstance(data, str) else disk.encode_lines(data))

    for number in range(PROJECTS):
        (folder / f"p{number}").mkdir(parents=True)
        with Memory(folder / f"p{number}", home=folder / "home") as memory:
            memory.add(prose(8))
    for ago in range(3650, 0, -1):
        now = dt.datetime.now(dt.timezone.utc) - dt.timedelta(days=ago)
        for number in range(CONVERSATIONS):
            root = folder / f"p{0 if rng.random() < 0.7 else rng.randrange(PROJECTS)}/memory"
            session, change, text = f"{rng.getrandbits(128):032x}", f"{rng.getrandbits(48):012x}", prose(12)
            keys, batch, name = (
                tuple(f"{session}#{n}" for n in range(2 * TURNS)),
                f"batch-{change}",
                episodes.file_of(session),
            )
            append(root / name, "".join(f"- {now:%F %H:%M} #{n + 1} {prose(18)}\n" for n in range(TURNS)))
            written = [sections.Section(batch, "", now, keys, "", change, "distillation")]
            for turn in range(1, TURNS + 1):
                cues = tuple(rng.choices(english, k=8))
                written.append(sections.Section(f"episode:{session}#{turn}", name, now, (batch,), change, cues=cues))
            for block, file in (
                (f"diary-{change}", f"diary/{now:%F}.md"),
                (f"daily-{now:%F}-{number}", f"history/daily/{now:%Y/%F}.md"),
            ):
                append(root / file, blocks.with_block("", block, prose(60)))
                written.append(sections.Section(block, file, now, keys if "daily" in block else (batch,), change))
            append(root / sections.FILE, written)
            note = Note(notes.note_id(text), "facts", "project", now.date(), text, "quoted", place="overflowed")
            evidence = (Evidence(session, "0", now, "user", text, 1),)
            append(root / ledger.FILE, [ledger.Change(change, now, "distillation", "add", "", None, note, evidence)])
            append(root / notes.archive_file("facts", now.year), notes.line_of(note) + "\n")
            if ago <= 30:
                given = tuple(receipts.Given(f"note:{n}", str(n), "note", "project", prose(12)) for n in range(30))
                receipts.record(folder / "home/dsh-memory", receipts.Receipt(session, now, prose(10), given))
                said = (Message(str(n), session, now, "assistant" if n % 2 else "user", prose(80)) for n in range(22))
                append(root / f".raw/{now:%F}.jsonl", said)
    for number in range(PROJECTS if indexed else 0):
        with Memory(folder / f"p{number}", home=folder / "home") as memory:
            memory.reindex()


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(folder):
    memory, secret, waits = Memory(folder / "p0", home=folder / "home"), f"quokka {os.getpid() + 1000}", []

    def say(text):
        session = os.urandom(8).hex()
        memory.record(Turn(session, 1, [Message("1", session, dt.datetime.now(), "user", text)]))

    def chat():
        while not done.wait(0.2):
            waits.append(timed(lambda: say("Another turn")))

    # One old diary entry names it, so the largest log has to be rewritten.
    diary = random.choice(list((folder / "p0/memory/diary").iterdir()))
    diary.write_text(diary.read_text("utf-8").replace("-->\n", f"-->\n{secret} ", 1), "utf-8")
    say(f"My code is {secret}")
    grep = min(timed(lambda: subprocess.run(["grep", "-rlF", secret, folder], capture_output=True)) for _ in range(3))
    done = threading.Event()
    (thread := threading.Thread(target=chat)).start()
    preview, erasing = timed(lambda: memory.forget(secret, dry_run=True)), timed(lambda: memory.forget(secret))
    done.set()
    thread.join()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    assert not subprocess.run(["grep", "-rlF", secret, folder], capture_output=True).stdout
    sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
    print(f"{len(sizes)} files, {sum(sizes) / 1e6:.0f} MB; grep {grep:.2f} s; peak {peak} MB")
    print(f"preview {preview / grep:.1f}x, erasing {erasing / grep:.1f}x")
    print(f"{len(waits)} turns meanwhile, the slowest {max(waits):.2f} s")


if __name__ == "__main__":
    store = Path(sys.argv[1]).resolve()
    if store.exists():
        measure(store)
    else:  # measuring in a new process leaves the building out of its peak memory
        build(store, "--index" in sys.argv)
        subprocess.run([sys.executable, __file__, store], check=True)
