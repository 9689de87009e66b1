"""Whether a request recalls the preference that bears on it, with and without cues.

    python benchmarks/recall_preferences.py FOLDER

Each line of FOLDER/prefeval*.jsonl is a store: {"notes": [{"text", "cues", "request", "request_zh"}]}. Its notes are
added beside 400 turns of locomo*.jsonl. That file and unrelated*.jsonl are as recall_quality.py describes them.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from statistics import mean

import msgspec

from dsh_memory import Memory, Message

TURNS = 400


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    stores, chats, unrelated = (
        [json.loads(line) for path in sorted(folder.glob(f"{name}*.jsonl")) for line in path.read_bytes().splitlines()]
        for name in ("prefeval", "locomo", "unrelated")
    )
    if not (stores and chats and unrelated):
        parser.error(f"{folder} needs prefeval*.jsonl, locomo*.jsonl and unrelated*.jsonl")
    print("| | Recalled for a request | For one in Chinese | Injects for unrelated messages |\n|---|---|---|---|")
    for title, with_cues in (("Without cues", False), ("With cues", True)):
        outcomes: dict[str, list[bool]] = defaultdict(list)
        for store, chat in zip(stores, cycle(chats)):
            with tempfile.TemporaryDirectory() as temporary, Memory(temporary, home=f"{temporary}/home") as memory:
                memory.ingest(msgspec.convert(chat["turns"][:TURNS], list[Message]))
                ids = [memory.add(n["text"], "prefs", cues=n["cues"] if with_cues else ()).id for n in store["notes"]]
                for key in ("request", "request_zh"):
                    for note_id, note in zip(ids, store["notes"], strict=True):
                        outcomes[key].append(note_id in (hit.id for hit in memory.recall(note[key]).hits))
                outcomes["unrelated"] += (bool(memory.recall(message["text"]).hits) for message in unrelated)
        print(f"| {title} | {' | '.join(f'{mean(found):.0%}' for found in outcomes.values())} |")


if __name__ == "__main__":
    main()
