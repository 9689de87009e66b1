"""How well a model distils: runs model-labelled conversations through Memory, and counts junk, missed and stale notes.

    python benchmarks/distil_quality.py [--answers DIR [--wait]] [--base-url URL --model NAME] [--only REGEX] [--show]

Each conversation in conversations/ has `sessions`, a week apart, in which the user and the assistant alternate.
A label is `[kind, note, quote, pattern]`; a stored note counts as that label if the pattern is found in it.
A fifth item gives the user's words that accept a quote from the assistant.

    keep      should be in use at the end; otherwise it is missed
    stale     was true in the first session; if it is in use at the end and not marked as disputed, it is stale.
              The first `keep` label corrects the first of these, and so on
    never     should never be stored; it is junk, as is any note that matches no label
    optional  patterns alone, for notes that are neither needed nor junk

`--projects FILE` runs unlabelled logs instead, and prints the notes and the snapshot that each comes to. A line of the
file is `{"store": name, "turns": [{"id", "session", "time", "speaker", "text"}]}`.
"""

from __future__ import annotations

import argparse
import datetime as dt
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec
import yaml
from msgspec import Struct

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks import projects, recording
from dsh_memory import Memory, Message
from dsh_memory.core.model import Model
from dsh_memory.store.records import Kind

FOLDER = Path(__file__).parent / "conversations"
FIRST_DAY = dt.datetime(2026, 3, 10, 9, tzinfo=dt.timezone.utc)


class Label(Struct, array_like=True):
    kind: Kind
    text: str
    quote: str
    pattern: str
    accepted: str = ""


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
    disputed: list[str]
    turns: int
    held: int
    rejected: int
    pending: int
    errors: list[str]
    usage: Counter[tuple[str, str]]


def load() -> list[Conversation]:
    files = [yaml.safe_load(path.read_text(encoding="utf-8")) for path in sorted(FOLDER.glob("*.yaml"))]
    return [conversation for entries in files for conversation in msgspec.convert(entries, list[Conversation])]


def run(conversation: Conversation, folder: Path, model: Model) -> Result:
    (workspace := folder / "project").mkdir()
    now, runs, meter = FIRST_DAY, [], recording.Meter(model)
    with Memory(workspace, home=folder / "home", config=projects.SETTINGS, model=meter, clock=lambda: now) as memory:
        for session in range(len(conversation.sessions)):
            messages = conversation.messages(session)
            now = messages[-1].time + dt.timedelta(hours=1)
            memory.ingest(messages, distill=True)
            runs.append(memory.distill())
        notes = memory.notes()
        marked = "\n".join(line for line in memory.snapshot().splitlines() if "disputed" in line)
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
        stale=[note.text for note in stale if note.text not in marked],
        disputed=[note.text for note in stale if note.text in marked],
        turns=sum(outcome.turns for outcome in runs),
        held=sum(outcome.held for outcome in runs),
        rejected=sum(sum(outcome.rejected.values()) for outcome in runs),
        pending=runs[-1].pending,
        errors=[outcome.error for outcome in runs if outcome.error],
        usage=meter.usage,
    )


def _patterns(labels: list[Label]) -> list[str]:
    return [label.pattern for label in labels]


def _matches(text: str, patterns: Iterable[str]) -> bool:
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)


def report_conversations(chosen: list[Conversation], folder: str, model: recording.Recording, show: bool) -> None:
    results = model.each(lambda conversation: run(conversation, Path(tempfile.mkdtemp(dir=folder)), model), chosen)
    total: Counter[str] = Counter()
    for conversation, result in zip(chosen, results, strict=True):
        fields = {name: value for name, value in msgspec.structs.asdict(result).items() if value and name != "usage"}
        total.update({name: value if isinstance(value, int) else len(value) for name, value in fields.items()})
        if show:
            print(conversation.name, fields)
    errors = Counter(error for result in results for error in result.errors)
    wanted, corrected = sum(len(c.keep) for c in chosen), sum(len(c.stale) for c in chosen)
    print(f"{len(chosen)} conversations, {total['notes']} notes in use")
    print(f"junk     {total['junk']} quoted, {total['labelled_junk']} inferred")
    print(f"missed   {total['missed']} of {wanted}")
    print(f"stale    {total['stale']} of {corrected}; {total['disputed']} more are marked as disputed")
    print(f"checks   {total['held']} held, {total['rejected']} rejected")
    print(f"failures {dict(errors) or 'none'}; {total['pending']} turns still pending")
    print(f"tokens   {recording.cost(sum((result.usage for result in results), Counter()), total['turns'])}")


def report_projects(chosen: list[projects.Project], folder: str, model: recording.Recording) -> None:
    results = model.each(lambda project: projects.run(project, Path(tempfile.mkdtemp(dir=folder)), model), chosen)
    usage, turns = sum((result.usage for result in results), Counter()), sum(result.turns for result in results)
    print(*(result.report for result in results), f"# All\n\ntokens   {recording.cost(usage, turns)}", sep="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--projects", type=Path, metavar="FILE", help="run these logs, not the labelled conversations")
    parser.add_argument("--only", type=re.compile, default="", help="run only those whose name matches")
    parser.add_argument("--show", action="store_true", help="print what each conversation came to")
    recording.add_options(parser)
    options = parser.parse_args()
    model, is_chosen = recording.from_options(parser, options), options.only.search
    with tempfile.TemporaryDirectory() as folder:
        if options.projects and (logs := [one for one in projects.load(options.projects) if is_chosen(one.store)]):
            report_projects(logs, folder, model)
        elif not options.projects and (chosen := [one for one in load() if is_chosen(one.name)]):
            report_conversations(chosen, folder, model, options.show)
        else:
            parser.error("nothing has such a name")


if __name__ == "__main__":
    main()
