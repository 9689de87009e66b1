"""Search and recall on real conversations with a coding agent, beside plain FTS5.

    python benchmarks/recall_coding.py FOLDER

Each line of FOLDER/coding.jsonl is a project. A turn's id is its exchange's, then "u" or "a".
    {"store", "turns": [{"id", "session", "time", "speaker", "text", "actions"}], "questions": [{"text", "evidence"}],
     "later": [{"text", "time", "previous", "helps", "harmless"}]}
FOLDER/*distilled.jsonl holds a model's recorded answer for each exchange, which is replayed:
    {"store", "turn", "summary", "cues", "notes": [{"kind", "text", "cues"}]}
"""

from __future__ import annotations

import argparse
import datetime as dt
import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

import apsw
import msgspec

from dsh_memory import Hit, Memory, Message
from dsh_memory.text.terms import HAN

Record = dict[str, Any]
SETTINGS = {"timeZone": "UTC", "rawKeepDays": 0, "dailyTokenBudget": 10**9}
FIGURES = {
    "Look-back questions answered in the top three": ("found", "questions"),
    "The same by plain FTS5": ("fts5", "questions"),
    "Messages that memory could help, and does": ("helped", "helpable"),
    "Messages that nothing helps, yet get an injection": ("needless", "unhelpable"),
    "Injected hits that help or do no harm": ("good", "hits"),
}


def read(path: Path) -> list[Record]:
    return msgspec.json.Decoder().decode_lines(path.read_bytes())


def exchanges(ids: Iterable[str]) -> set[str]:
    return {message_id[:-1] for message_id in ids}


def plain_words(text: str) -> list[str]:
    pieces = re.findall(rf"([{HAN}]+)|([^\W_{HAN}]+)", text)
    return [w for run, word in pieces for w in ([word] if word else [run[n : n + 2] for n in range(len(run) - 1 or 1)])]


def found_by_fts5(project: Record) -> int:
    """A row a turn, with Porter stems and 2-character windows, and any word of the question."""
    database = apsw.Connection(":memory:")
    database.execute("CREATE VIRTUAL TABLE turns USING fts5(id UNINDEXED, text, tokenize='porter unicode61')")
    rows = [(turn["id"], " ".join(plain_words(turn["text"]))) for turn in project["turns"]]
    database.executemany("INSERT INTO turns VALUES(?, ?)", rows)

    def best(text: str) -> set[str]:
        match = " OR ".join(f'"{word}"' for word in plain_words(text))
        found = database.execute("SELECT id FROM turns WHERE turns MATCH ? ORDER BY rank LIMIT 3", (match,))
        return exchanges(turn_id for (turn_id,) in found)

    return sum(bool(best(q["text"]) & exchanges(q["evidence"])) for q in project["questions"])


def fill(memory: Memory, project: Record, recorded: dict[str, Record], answer: Record) -> dict[str, str]:
    """Stores the project. Returns the exchange of each message and note by its id, and of each summary by its start."""
    origins = {turn["id"]: turn["id"][:-1] for turn in project["turns"]}
    for exchange, turns in groupby(project["turns"], lambda turn: turn["id"][:-1]):
        said = [turn for turn in turns if turn["text"] or turn.get("actions")]
        memory.ingest(msgspec.convert(said, list[Message]), distill=bool(recorded))
        row = recorded.get(exchange)
        answer["episodes"] = [{"turn": 1, "summary": row["summary"], "cues": row.get("cues", [])}] if row else []
        if recorded and (error := memory.distill().error):
            raise SystemExit(error)
        origins |= {row["summary"][:60]: exchange} if row else {}
        for note in row.get("notes", ()) if row else ():
            origins[memory.add(note["text"], note["kind"], cues=note.get("cues", ())).id] = exchange
    return origins


def measure(project: Record, recorded: dict[str, Record], folder: Path) -> Counter[str]:
    now = max(dt.datetime.fromisoformat(turn["time"]) for turn in project["turns"]) + dt.timedelta(weeks=3)
    answer: Record = {}
    total = Counter(questions=len(project["questions"]), fts5=found_by_fts5(project))
    with Memory(folder, home=folder / "h", config=SETTINGS, clock=lambda: now, model=lambda _: json.dumps(answer)) as m:
        origins = fill(m, project, recorded, answer)

        def of(hits: list[Hit]) -> list[str]:
            return [origins.get(hit.id) or origins.get(hit.text[:60], "") for hit in hits]

        for question in project["questions"]:
            total["found"] += not exchanges(question["evidence"]).isdisjoint(of(m.search(question["text"])[:3]))
        for later in project["later"]:
            now = dt.datetime.fromisoformat(later["time"])
            hits, helps = of(m.recall(later["text"], previous=later["previous"]).hits), exchanges(later["helps"])
            total["helpable" if helps else "unhelpable"] += 1
            total.update(helped=int(not helps.isdisjoint(hits)), needless=int(bool(hits) and not helps))
            total.update(hits=len(hits), good=sum(hit in helps | exchanges(later["harmless"]) for hit in hits))
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not (folder / "coding.jsonl").is_file():
        parser.error(f"{folder} needs a coding.jsonl")
    answers = [row for path in sorted(folder.glob("*distilled.jsonl")) for row in read(path)]
    totals = {"Nothing distilled": Counter[str]()} | ({"Distilled": Counter[str]()} if answers else {})
    for project in read(folder / "coding.jsonl"):
        recorded = {row["turn"]: row for row in answers if row["store"] == project["store"]}
        for total, given in zip(totals.values(), ({}, recorded), strict=False):
            with tempfile.TemporaryDirectory() as temporary:
                total.update(measure(project, given, Path(temporary)))
    print(f"| | {' | '.join(totals)} |\n{'|---' * (len(totals) + 1)}|")
    for title, (count, out_of) in FIGURES.items():
        print(f"| {title} | {' | '.join(f'{total[count]} of {total[out_of]}' for total in totals.values())} |")


if __name__ == "__main__":
    main()
