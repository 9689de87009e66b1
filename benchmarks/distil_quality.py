"""How well a model distils: runs model-labelled conversations through Memory, and counts junk, missed and stale notes.

    python benchmarks/distil_quality.py --base-url URL --model NAME [--api-key-env VARIABLE] [--only REGEX] [--show]

Each conversation in conversations/ has `sessions`, a week apart, in which the user and the assistant alternate.
A label is `[kind, note, quote, pattern]`; a stored note counts as that label if the pattern is found in it.

    keep      should be in use at the end; otherwise it is missed
    stale     was true in the first session; if it is still in use at the end, it is stale
    never     should never be stored; it is junk, as is any note that matches no label
    optional  patterns alone, for notes that are neither needed nor junk
"""

from __future__ import annotations

import argparse
import datetime as dt
import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import yaml
from msgspec import Struct

from dsh_memory import Memory, Message
from dsh_memory.curate.model import Model
from dsh_memory.store.records import Kind

FOLDER = Path(__file__).parent / "conversations"
FIRST_DAY = dt.datetime(2026, 3, 10, 9, tzinfo=dt.timezone.utc)


class Label(Struct, array_like=True):
    kind: Kind
    text: str
    quote: str
    pattern: str


class Conversation(Struct, forbid_unknown_fields=True):
    name: str
    sessions: list[list[str]]
    keep: list[Label] = []
    stale: list[Label] = []
    never: list[Label] = []
    optional: list[str] = []

    def messages(self, session: int) -> list[Message]:
        start = FIRST_DAY + dt.timedelta(weeks=session)
        return [
            Message(f"m{at}", f"s{session}", start + dt.timedelta(minutes=at), ("user", "assistant")[at % 2], text)
            for at, text in enumerate(self.sessions[session])
        ]


class Result(Struct):
    """`junk` would be trusted; `labelled_junk` is stored as inferred. `pending` turns are those the model failed on."""

    notes: list[str]
    junk: list[str]
    labelled_junk: list[str]
    missed: list[str]
    stale: list[str]
    held: int
    rejected: int
    pending: int
    errors: list[str]


def load() -> list[Conversation]:
    files = [yaml.safe_load(path.read_text(encoding="utf-8")) for path in sorted(FOLDER.glob("*.yaml"))]
    return [conversation for entries in files for conversation in msgspec.convert(entries, list[Conversation])]


def run(conversation: Conversation, folder: Path, config: dict[str, Any], model: Model | None = None) -> Result:
    (workspace := folder / "project").mkdir()
    now, runs = FIRST_DAY, []
    settings = {"timeZone": "UTC", **config}
    with Memory(workspace, home=folder / "home", config=settings, model=model, clock=lambda: now) as memory:
        for session in range(len(conversation.sessions)):
            messages = conversation.messages(session)
            now = messages[-1].time + dt.timedelta(hours=1)
            memory.ingest(messages, distill=True)
            runs.append(memory.distill())
        notes = memory.notes()
    stale = [note for note in notes if _matches(note.text, _patterns(conversation.stale))]
    allowed = [*_patterns(conversation.keep), *conversation.optional]
    junk = [
        note
        for note in notes
        if note not in stale
        and (_matches(note.text, _patterns(conversation.never)) or not _matches(note.text, allowed))
    ]
    useful = [note.text for note in notes if note not in junk and note not in stale]
    return Result(
        notes=[note.text for note in notes],
        junk=[note.text for note in junk if note.trust != "inferred"],
        labelled_junk=[note.text for note in junk if note.trust == "inferred"],
        missed=[
            label.text for label in conversation.keep if not any(_matches(text, [label.pattern]) for text in useful)
        ],
        stale=[note.text for note in stale],
        held=sum(outcome.held for outcome in runs),
        rejected=sum(sum(outcome.rejected.values()) for outcome in runs),
        pending=runs[-1].pending,
        errors=[outcome.error for outcome in runs if outcome.error],
    )


def _patterns(labels: list[Label]) -> list[str]:
    return [label.pattern for label in labels]


def _matches(text: str, patterns: Iterable[str]) -> bool:
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--base-url", required=True, help="an OpenAI-compatible endpoint")
    parser.add_argument("--model", required=True)
    parser.add_argument("--api-key-env", default="", help="the variable that holds the key")
    parser.add_argument("--only", type=re.compile, default="", help="run the conversations whose name matches")
    parser.add_argument("--show", action="store_true", help="print what each conversation came to")
    arguments = parser.parse_args()
    config = {"modelBaseUrl": arguments.base_url, "model": arguments.model, "modelApiKeyEnv": arguments.api_key_env}
    chosen = [conversation for conversation in load() if arguments.only.search(conversation.name)]
    if not chosen:
        parser.error("no conversation has such a name")
    total: Counter[str] = Counter()
    errors: Counter[str] = Counter()
    for conversation in chosen:
        with tempfile.TemporaryDirectory() as folder:
            result = run(conversation, Path(folder), config)
        fields = msgspec.structs.asdict(result)
        total.update({name: value if isinstance(value, int) else len(value) for name, value in fields.items()})
        errors.update(result.errors)
        if arguments.show:
            print(conversation.name, {name: value for name, value in fields.items() if value}, flush=True)
    wanted, corrected = sum(len(c.keep) for c in chosen), sum(len(c.stale) for c in chosen)
    print(f"{arguments.model}: {len(chosen)} conversations, {total['notes']} notes in use")
    print(f"junk     {total['junk']} quoted, {total['labelled_junk']} inferred")
    print(f"missed   {total['missed']} of {wanted}")
    print(f"stale    {total['stale']} of {corrected}")
    print(f"checks   {total['held']} held, {total['rejected']} rejected")
    print(f"failures {dict(errors) or 'none'}; {total['pending']} turns still pending")


if __name__ == "__main__":
    main()
