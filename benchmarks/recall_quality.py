"""How much `Memory.search` finds and how quiet `Memory.recall` stays, beside simple baselines.

    python benchmarks/recall_quality.py FOLDER [--ablate] [--model NAME]

Each line of each .jsonl file in FOLDER is one person's store:
    {"lang", "turns": [{"id", "session", "time", "speaker", "text"}], "questions": [{"text", "evidence", "category"}]}
A file named unrelated*.jsonl holds {"lang", "text"} instead: messages that should recall nothing.
recall_cases.json adds model-written stores that such data lacks: five notes, and nothing but talk about code.
"""

from __future__ import annotations

import argparse
import datetime as dt
import json
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Any
from unittest import mock

import apsw
import bm25s
import numpy as np
from numpy.typing import NDArray

from dsh_memory import Memory, Message
from dsh_memory.search import embedders, weights
from dsh_memory.text.terms import terms

CASES = json.loads((Path(__file__).parent / "recall_cases.json").read_text(encoding="utf-8"))
# Each signal, and the weights that switch it off.
ABLATIONS: dict[str, dict[str, float]] = {
    "Neighbouring turns": dict.fromkeys(("BEFORE", "QUESTION_BEFORE", "TWO_BEFORE", "AFTER", "TWO_AFTER"), 0),
    "of which the question before": {"QUESTION_BEFORE": 0},
    "Named day": {"NAMED_DAY": 0, "DAY_ALONE": 0},
    "Named speaker": {"NAMED_SPEAKER": 0, "SPEAKER_NAME": 1},
    "Says when": {"TELLS_WHEN": 0, "ANSWERS_WHEN": 0},
    "Question over background": {"BACKGROUND": 1},
    "Lone characters": {"CHARACTER": 0},
    "Pairs with a particle count less": {"BROKEN_PAIR": 1},
    "Rare terms of the best hit": {"LINK": 0},
}
Record = dict[str, Any]


class Store:
    def __init__(self, record: Record, parent: Path) -> None:
        self.language, self.turns = record["lang"], record["turns"]
        self.questions = [q for q in record.get("questions", ()) if q["category"] != "adversarial"]
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        with self.open() as memory:
            memory.ingest(Message(**{**turn, "time": dt.datetime.fromisoformat(turn["time"])}) for turn in self.turns)
            for note in record.get("notes", ()):
                memory.add(note)

    @contextmanager
    def open(self, **config: str) -> Iterator[Memory]:
        with Memory(self.folder, home=self.folder / "home", config=config) as memory:
            yield memory
            if warnings := memory.status().warnings:  # a model that fails would be measured as keywords
                raise SystemExit(warnings[0])


def asked_at(question: Record) -> dt.datetime | None:
    return dt.datetime.fromisoformat(question["time"]) if question.get("time") else None


def searching(**config: str) -> Callable[[Store], Iterator[list[str]]]:
    def answers(store: Store) -> Iterator[list[str]]:
        with store.open(**config) as memory:
            for question in store.questions:
                yield [hit.id for hit in memory.search(question["text"], 10, asked_at(question))]

    return answers


def recalling(**config: str) -> Callable[[Store], Iterator[list[str]]]:
    def answers(store: Store) -> Iterator[list[str]]:
        with store.open(**config) as memory:
            for question in store.questions:
                yield [hit.id for hit in memory.recall(question["text"], asked_at(question)).hits]

    return answers


def fts5(split: Callable[[str], list[str]]) -> Callable[[Store], Iterator[list[str]]]:
    def answers(store: Store) -> Iterator[list[str]]:
        database = apsw.Connection(":memory:")
        database.execute("CREATE VIRTUAL TABLE turns USING fts5(id UNINDEXED, text)")
        rows = [(turn["id"], " ".join(split(turn["text"]))) for turn in store.turns]
        database.executemany("INSERT INTO turns VALUES(?, ?)", rows)
        for question in store.questions:
            match = " OR ".join(f'"{term}"' for term in split(question["text"])) or "none"
            found = database.execute("SELECT id FROM turns WHERE turns MATCH ? ORDER BY rank LIMIT 10", (match,))
            yield [turn_id for (turn_id,) in found]

    return answers


def with_bm25s(store: Store) -> Iterator[list[str]]:
    index = bm25s.BM25()
    index.index([terms(turn["text"]) for turn in store.turns], show_progress=False)
    for question in store.questions:
        found = index.retrieve([terms(question["text"]) or ["none"]], k=10, show_progress=False).documents[0]
        yield [store.turns[place]["id"] for place in found]


def recalls(stores: list[Store], answers: Callable[[Store], Iterable[list[str]]]) -> NDArray[np.float64]:
    """For each question, the share of its evidence among the first 3 and the first 10 hits, in percent."""
    pairs = [(set(q["evidence"]), ids) for s in stores for q, ids in zip(s.questions, answers(s), strict=True)]
    return np.array([[100 * len(wanted & set(ids[:k])) / len(wanted) for k in (3, 10)] for wanted, ids in pairs])


def recall_at(stores: list[Store], answers: Callable[[Store], Iterable[list[str]]]) -> list[float]:
    return list(recalls(stores, answers).mean(axis=0))


def injection_rate(stores: list[Store], messages: Callable[[int], list[str]], **config: str) -> float:
    injected = []
    for place, store in enumerate(stores):
        with store.open(**config) as memory:
            injected += [bool(memory.recall(message).text) for message in messages(place)]
    return 100 * sum(injected) / len(injected)


def row(name: str, cells: Iterable[object]) -> None:
    print(f"| {name} | {' | '.join(f'{c:.1f}' if isinstance(c, float) else str(c) for c in cells)} |", flush=True)


def heading(title: str, columns: Iterable[str]) -> None:
    columns = list(columns)
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")


def quality(sets: dict[str, list[Store]], modes: dict[str, dict[str, str]]) -> None:
    heading("recall@3 / recall@10, %", sets)
    methods = {
        "FTS5, default tokenizer": fts5(re.compile(r"\w+").findall),
        "FTS5, our terms": fts5(terms),
        "bm25s, our terms": with_bm25s,
        **{f"`Memory.search`{name}": searching(**config) for name, config in modes.items()},
    }
    for name, answers in methods.items():
        row(name, ("{:.1f} / {:.1f}".format(*recall_at(stores, answers)) for stores in sets.values()))


def quietness(sets: dict[str, list[Store]], unrelated: list[Record], name: str, config: dict[str, str]) -> None:
    def rates(stores: list[Store]) -> list[float]:
        given = [message["text"] for message in unrelated if message["lang"] == stores[0].language]
        gated = recall_at(stores, recalling(**config))[0]
        return [
            gated,
            recall_at(stores, searching(**config))[0] - gated,
            injection_rate(stores, lambda _: given, **config),
            injection_rate(stores, lambda _: CASES[stores[0].language]["unrelated"], **config),
            injection_rate(stores, lambda at: [q["text"] for q in stores[(at + 1) % len(stores)].questions], **config),
        ]

    heading(f"`Memory.recall`{name}, %", [*sets, "Mean"])
    names = ("recall@3", "Points lost to the gate", "Injects for the data's unrelated messages")
    names += ("Injects for our unrelated messages", "Injects for another person's questions")
    for title, cells in zip(names, zip(*map(rates, sets.values()), strict=True), strict=True):
        row(title, [*cells, mean(cells)])


def small_stores(folder: Path, unrelated: list[Record]) -> None:
    heading("Store", ["Related messages that recall the answer", "Unrelated messages that recall anything"])
    for language, cases in CASES.items():
        talk = [
            {
                "id": f"{n}{who}",
                "session": f"s{n // 4}",
                "time": f"2025-10-{n // 4 + 1:02}",
                "speaker": who,
                "text": said,
            }
            for n, exchange in enumerate(cases["exchanges"])
            for who, said in zip(("user", "assistant"), exchange, strict=True)
        ]
        others = [*cases["unrelated"], *(message["text"] for message in unrelated if message["lang"] == language)]
        for name, record, questions in (
            ("Five notes", {"turns": [], "notes": cases["notes"]}, cases["note_questions"]),
            ("Talk about code", {"turns": talk}, cases["exchange_questions"]),
        ):
            with Store({"lang": language, **record}, folder).open() as memory:
                found = sum(any(answer in hit.text for hit in memory.recall(text).hits) for text, answer in questions)
                noise = sum(bool(memory.recall(text).text) for text in others)
            row(f"{name}, {language}", [f"{found} of {len(questions)}", f"{noise} of {len(others)}"])


def ablate(sets: dict[str, list[Store]]) -> None:
    heading("Points of recall@3 / recall@10 lost without", [*sets, "recall@3 over all questions, 95% interval"])
    whole = [recalls(stores, searching()) for stores in sets.values()]
    for name, off in ABLATIONS.items():
        with mock.patch.multiple(weights, **off):
            lost = [kept - recalls(stores, searching()) for kept, stores in zip(whole, sets.values(), strict=True)]
        pooled = np.concatenate(lost)[:, 0]
        interval = f"{pooled.mean():.1f} ± {1.96 * pooled.std() / len(pooled) ** 0.5:.1f}"
        row(name, [*("{:.1f} / {:.1f}".format(*each.mean(axis=0)) for each in lost), interval])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ablate", action="store_true", help="also switch off each signal in turn")
    parser.add_argument("--model", help="also search by meaning with this ONNX model")
    options = parser.parse_args()
    files = {
        path.name.split(".")[0]: [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        for path in sorted(options.folder.glob("*.jsonl"))
        if not path.name.startswith("prefeval")  # that is for recall_preferences.py
    }
    unrelated = [message for name in list(files) if name.startswith("unrelated") for message in files.pop(name)]
    if not (files and unrelated):
        parser.error(f"{options.folder} needs a .jsonl file of stores and an unrelated*.jsonl")
    modes: dict[str, dict[str, str]] = {"": {}}
    if options.model:  # each store would load it again
        embedders.load = cache(embedders.load)
    for mode in ("fallback", "hybrid") if options.model else ():
        modes[f", {mode}"] = {"autoRecallMode": mode, "embeddingProvider": "onnx", "embeddingModel": options.model}
    with tempfile.TemporaryDirectory() as temporary:
        sets = {name: [Store(record, Path(temporary)) for record in records] for name, records in files.items()}
        quality(sets, modes)
        for name, config in modes.items():
            quietness(sets, unrelated, name, config)
        small_stores(Path(temporary), unrelated)
        if options.ablate:
            ablate(sets)


if __name__ == "__main__":
    main()
