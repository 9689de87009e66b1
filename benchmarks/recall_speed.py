"""How fast `Memory.recall` is beside FTS5, rank-bm25 and bm25s, as ratios in one run. Linux only.

    python benchmarks/recall_speed.py [--data FOLDER] [--turns 100000] [--large 1000000] [--keep FOLDER] [--cpu]

The turns are half Chinese and half English, over 1,000 days. They are made of invented words with Zipf frequencies or,
with --data, of shuffled sentences from a recall data folder (see recall_quality.py), where no word is rare.
"""

from __future__ import annotations

import argparse
import datetime as dt
import json
import os
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, islice
from pathlib import Path

import apsw
import bm25s
from rank_bm25 import BM25Okapi

from dsh_memory import Memory, Message
from dsh_memory.memory import context_of
from dsh_memory.text.terms import characters, terms

DAYS = 1000
START = dt.datetime(2023, 1, 1)
NEEDLE = "The spare key to the boathouse hangs behind the barometer."
NEEDLE_QUESTION = "Where does the spare key to the boathouse hang?"
PAUSE_SECONDS = 1.05  # long enough for every file to be looked at again

OURS_FROM_START = """
import json, re, sys, time
from dsh_memory import Memory
with Memory(sys.argv[1], home=sys.argv[1] + "/home") as memory:
    for message in json.load(sys.stdin):
        memory.recall(message)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
BM25S_FROM_START = """
import json, sys, bm25s
from dsh_memory.text.terms import terms
index = bm25s.BM25.load(sys.argv[1], mmap=True, load_corpus=True, show_progress=False)
index.retrieve([terms(message) for message in json.load(sys.stdin)], k=3, show_progress=False)
"""


class InventedText:
    def __init__(self) -> None:
        self.random = pick = random.Random(1)
        syllables = [first + vowel for first in "bdfgklmnprstvz" for vowel in "aeiou"]
        english = ["".join(pick.choices(syllables, k=pick.randint(2, 4))) + "k" for _ in range(60_000)]
        han, odds = [chr(0x4E00 + 6 * n) for n in range(3000)], list(accumulate(1 / (n + 20) for n in range(3000)))
        chinese = ["".join(pick.choices(han, cum_weights=odds, k=pick.choice((2, 2, 2, 3)))) for _ in range(60_000)]
        self.words = [english, chinese]
        self.odds = list(accumulate(1 / (rank + 10) for rank in range(60_000)))

    def sentence(self, chinese: bool, length: int = 0) -> str:
        words = self.random.choices(self.words[chinese], cum_weights=self.odds, k=length or self.random.randint(4, 9))
        glue = ["", "", "的", "了", "是", "，"] if chinese else [" ", " ", " the ", " to ", " is ", " and "]
        return "".join(word + self.random.choice(glue) for word in words).strip() + ("。" if chinese else ". ")

    def question(self, chinese: bool) -> str:
        body = self.sentence(chinese, self.random.randint(2, 6)).rstrip("。. ")
        return f"我们的{body}是什么？" if chinese else f"What did we say about {body}?"


class ShuffledText:
    def __init__(self, folder: Path) -> None:
        self.random = random.Random(1)
        self.sentences: list[list[str]] = [[], []]
        self.questions: list[list[str]] = [[], []]
        for path in sorted(folder.glob("*.jsonl")):
            for store in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
                chinese = store.get("lang") == "zh"
                for turn in store.get("turns", ()):
                    self.sentences[chinese] += re.findall(r"[^.!?。！？]{6,}[.!?。！？]", turn["text"])
                self.questions[chinese] += [q["text"] for q in store.get("questions", ()) if len(q["text"]) < 100]

    def sentence(self, chinese: bool) -> str:
        return self.random.choice(self.sentences[chinese])

    def question(self, chinese: bool) -> str:
        return self.random.choice(self.questions[chinese])


Text = InventedText | ShuffledText


def turns(text: Text, count: int) -> Iterator[Message]:
    for number in range(count):
        session = number // 20
        said = "".join(text.sentence(bool(session % 2)) for _ in range(text.random.randint(1, 3)))
        when = START + dt.timedelta(days=DAYS * number / count)
        speaker = ("user", "assistant")[number % 2]
        yield Message(str(number), f"s{session}", when, speaker, NEEDLE if number == 10 else said)


def filled(folder: Path, text: Text, count: int) -> Memory:
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    memory = Memory(folder, home=folder / "home")
    messages = turns(text, count if is_new else 0)
    while chunk := list(islice(messages, 50_000)):
        memory.ingest(chunk)
    memory.search("ready")
    return memory


def processor_time() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def seconds(action: Callable[..., object], *arguments: object) -> float:
    clock = processor_time if "--cpu" in sys.argv else time.perf_counter
    started = clock()
    action(*arguments)
    return clock() - started


def percentile(times: Iterable[float], share: int) -> float:
    return statistics.quantiles(times, n=100, method="inclusive")[share - 1]


def report(name: str, ours: float, theirs: float, rival: str) -> None:
    print(f"| {name} | {ours * 1000:,.1f} ms | {rival} {theirs * 1000:,.1f} ms | {theirs / ours:.2f}× |", flush=True)


def fts5(path: Path, documents: Iterable[Iterable[str]]) -> apsw.Connection:
    path.unlink(missing_ok=True)
    database = apsw.Connection(str(path))
    database.execute("CREATE VIRTUAL TABLE turns USING fts5(terms, tokenize=\"ascii tokenchars '_+#'\")")
    with database:
        database.executemany("INSERT INTO turns VALUES(?)", ((" ".join(document),) for document in documents))
    return database


def or_query(database: apsw.Connection, message: str) -> None:
    match = " OR ".join(f'"{term}"' for term in dict.fromkeys(terms(message))) or "none"
    database.execute("SELECT rowid FROM turns WHERE turns MATCH ? ORDER BY rank LIMIT 3", (match,)).fetchall()


def launch(script: str, folder: Path, messages: list[str]) -> str:
    command = [sys.executable, "-c", script, str(folder)]
    # An installed package starts from bytecode, so let both sides keep theirs.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    return subprocess.check_output(command, input=json.dumps(messages), text=True, env=environment)


def compare_queries(memory: Memory, database: apsw.Connection, corpus: list[list[str]], asked: list[str]) -> None:
    ours = [seconds(memory.recall, message) for message in asked]
    bare = [seconds(or_query, database, message) for message in asked]
    scanner = BM25Okapi(corpus)
    scans = [seconds(scanner.get_scores, terms(message)) for message in asked[:40]]
    report("Short message, p95", percentile(ours, 95), percentile(bare, 95), "FTS5")
    report("Short message, p50", percentile(ours, 50), percentile(scans, 50), "rank-bm25")
    paused = [time.sleep(PAUSE_SECONDS) or seconds(memory.recall, message) for message in asked[:15]]
    report("The same after a pause, p50", percentile(paused, 50), percentile(scans, 50), "rank-bm25")
    answered = sum(bool(memory.recall(message).hits) for message in asked)
    print(f"| Short messages that recalled something | {answered} of {len(asked)} | | |")


def compare_pastes(memory: Memory, database: apsw.Connection, text: Text) -> None:
    bodies = ["".join(text.sentence(bool(n % 2)) for n in range(200)) for _ in range(9)]
    pastes = [f"{body[: 1999 - len(NEEDLE_QUESTION)]}\n{NEEDLE_QUESTION}" for body in bodies]
    ours = statistics.median(seconds(memory.recall, paste) for paste in pastes)
    report("2,000-character paste", ours, statistics.median(seconds(or_query, database, p) for p in pastes), "FTS5")
    answered = sum(NEEDLE in memory.recall(paste).text for paste in pastes)
    print(f"| Its closing question is answered | {answered} of {len(pastes)} | | |")


def compare_bm25s(memory: Memory, folder: Path, texts: list[str], corpus: list[list[str]], asked: list[str]) -> None:
    index = bm25s.BM25()

    def ours(message: str) -> None:
        memory.ingest([Message(str(time.time_ns()), "live", START + dt.timedelta(DAYS), "user", texts[len(message)])])
        memory.recall(message)

    def theirs(message: str) -> None:
        index.index([*corpus, terms(texts[len(message)])], show_progress=False)  # it cannot add to an index
        index.retrieve([terms(message)], k=3, show_progress=False)

    medians = [statistics.median(seconds(way, message) for message in asked[:3]) for way in (ours, theirs)]
    report("Store one turn, then recall", *medians, "bm25s")
    index.save(folder / "bm25s", corpus=[*texts, ""], show_progress=False)
    starts = [
        (seconds(launch, OURS_FROM_START, folder, [m]), seconds(launch, BM25S_FROM_START, folder / "bm25s", [m]))
        for m in asked[:16]
    ][1:]
    report("Start, then recall", *map(statistics.median, zip(*starts, strict=True)), "bm25s")


def compare_builds(memory: Memory, folder: Path, texts: list[str]) -> None:
    def same_terms() -> Iterator[list[str]]:
        return ([*found, *characters("".join(found))] for found in map(terms, texts))

    context = context_of(memory)
    builds = [
        (seconds(context.finder.rebuild, context.layers), seconds(fts5, folder / "built.db", same_terms()))
        for _ in range(3)
    ]
    ours, bare = map(min, zip(*builds, strict=True))
    report("Full rebuild", ours, bare, "FTS5, from text")
    report("Full rebuild", ours, seconds(fts5, folder / "built.db", list(same_terms())), "FTS5, from ready terms")


def compare_sizes(memory: Memory, large: Memory, folder: Path, asked: list[str]) -> None:
    times = [(seconds(large.recall, message), seconds(memory.recall, message)) for message in asked]
    big, small = (percentile(each, 95) for each in zip(*times, strict=True))
    report("Large store, p95", big, small, "the smaller store")
    print(f"| Large store, peak resident memory | {int(launch(OURS_FROM_START, folder, asked)) / 1024:.0f} MB | | |")
    print(f"| Large store, its oldest fact is recalled | {NEEDLE in large.recall(NEEDLE_QUESTION).text} | | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--turns", type=int, default=100_000)
    parser.add_argument("--large", type=int, default=1_000_000, help="0 leaves the large store out")
    parser.add_argument("--keep", type=Path, help="keep the stores here, and use them again")
    parser.add_argument("--cpu", action="store_true", help="count processor time alone, as on a busy machine")
    options = parser.parse_args()

    def new_text() -> Text:
        return ShuffledText(options.data) if options.data else InventedText()

    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)) / str(options.turns)
        text = new_text()
        texts = [message.text for message in turns(text, options.turns)]
        asked = [text.question(bool(number % 2)) for number in range(300)]
        corpus = list(map(terms, texts))
        print("| Measure | dsh-memory | Compared with | Times faster |\n|---|---|---|---|")
        with filled(folder, new_text(), options.turns) as memory:
            database = fts5(folder / "bare.db", corpus)
            compare_queries(memory, database, corpus, asked)
            compare_pastes(memory, database, text)
            compare_bm25s(memory, folder, texts, corpus, asked)
            compare_builds(memory, folder, texts)
            if options.large:
                with filled(folder.with_name(str(options.large)), new_text(), options.large) as large:
                    compare_sizes(memory, large, folder.with_name(str(options.large)), asked)


if __name__ == "__main__":
    main()
