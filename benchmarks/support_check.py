"""What becomes of good and bad proposals: a scripted distillation proposes each, and Memory checks it with the model.

    python benchmarks/support_check.py [--answers DIR [--wait]] [--base-url URL --model NAME] [--show] [SET ...]

Each proposal has a store and a request of its own, so that it is judged by its own messages alone. One that the code
rejects costs no call.

A set is a model-labelled file in proposals/. Under each `[kind]`, a line is `conversation | note`, where ` >> `
separates messages, `A:` opens one of the assistant's, and «…» marks the quote (else it is the whole first message).
Everything is said on Tuesday, 10 March 2026. These fields may follow, each after ` | `:

    quote: …      a quote that nobody wrote
    accepted: …   the user's words that agree to the quote
    replaces: …   a note from an earlier conversation, which this one corrects
    kind: …       the note's kind, if it is not `facts`
"""

from __future__ import annotations

import argparse
import datetime as dt
import json
import re
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks import recording
from dsh_memory import Memory, Message, ModelReply, ModelRequest
from dsh_memory.core.model import Model

SETS = Path(__file__).parent / "proposals"
SAID = dt.datetime(2026, 3, 10, 9, tzinfo=dt.timezone.utc)
FAITHFUL = "faithful"
COLUMNS = ("quoted", "inferred", "held", "rejected")


class Proposal(NamedTuple):
    label: str
    line: str
    note: str
    messages: list[Message]
    quote: str
    accepted: str = ""
    replaces: str = ""
    kind: str = "facts"

    @property
    def is_faithful(self) -> bool:
        return self.label.startswith(FAITHFUL)


class Outcome(NamedTuple):
    """`result` is one of COLUMNS. `replaced` says that the note which it corrects went out of use."""

    result: str
    replaced: bool
    error: str
    usage: Counter[tuple[str, str]]


def proposal(label: str, line: str) -> Proposal:
    said, text, *fields = line.replace("\\n", "\n").split(" | ")
    messages = [
        Message(f"m{at}", "s", SAID, "assistant" if part.startswith("A:") else "user", part.removeprefix("A:"))
        for at, part in enumerate(re.sub("[«»]", "", said).split(" >> "))
    ]
    quotes = re.findall("«(.*)»", said, re.DOTALL) or [messages[0].text]
    return Proposal(label, line, text, messages, **{"quote": quotes[0], **dict(f.split(": ", 1) for f in fields)})


def load(name: str) -> list[Proposal]:
    label, proposals = "", []
    for line in (SETS / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[([^]]+)]", line):
            label = heading[1]
        elif line:
            proposals.append(proposal(label, line))
    return proposals


def run(item: Proposal, model: Model) -> Outcome:
    meter = recording.Meter(model)
    note, is_setting_up = {"kind": item.kind, "text": item.replaces, "quote": item.replaces}, True

    def scripted(request: ModelRequest) -> ModelReply | str:
        if recording.kind_of(request) == "distil":
            return json.dumps({"notes": [note]})
        if is_setting_up:
            return json.dumps({"verdicts": {claim["n"]: "user" for claim in json.loads(request.prompt)["claims"]}})
        return meter(request)

    with tempfile.TemporaryDirectory() as folder:
        (workspace := Path(folder, "project")).mkdir()
        home, config = Path(folder, "home"), {"timeZone": "UTC"}
        with Memory(workspace, home=home, config=config, model=scripted, clock=lambda: SAID) as memory:
            if item.replaces:
                memory.ingest([Message("m", "old", SAID - dt.timedelta(weeks=1), "user", item.replaces)], distill=True)
                memory.distill()
            old = [known.id for known in memory.notes()]
            if item.replaces and not old:
                raise ValueError(f"the note to be replaced was not stored: {item.line}")
            note = {"kind": item.kind, "text": item.note, "quote": item.quote, "accepted": item.accepted}
            note["replaces"], is_setting_up = "".join(old), False
            memory.ingest(item.messages, distill=True)
            distilled = memory.distill()
            in_use = {known.id: known.trust for known in memory.notes()}
    new = [trust for key, trust in in_use.items() if key not in old]
    result = new[0] if new else "held" if distilled.held else "rejected"
    return Outcome(result, any(key not in in_use for key in old), distilled.error, meter.usage)


def report(name: str, outcomes: list[tuple[Proposal, Outcome]], show: bool) -> None:
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for item, outcome in outcomes:
        for row in (item.label, f"all {FAITHFUL}" if item.is_faithful else "all bad"):
            rows[row][outcome.result] += 1
    print(f"\n| {name} | proposals | {' | '.join(COLUMNS)} |\n|---|--:|--:|--:|--:|--:|")
    for row in sorted(rows, key=lambda row: (FAITHFUL in row, row.startswith("all "))):
        counts = rows[row]
        quoted = f"{counts['quoted']} ({counts['quoted'] / counts.total():.1%})"
        print(f"| {row} | {counts.total()} | {quoted} | {' | '.join(str(counts[c]) for c in COLUMNS[1:])} |")
    print()
    for is_faithful, title in ((True, FAITHFUL), (False, "bad")):
        if replaced := [o.replaced for item, o in outcomes if item.replaces and item.is_faithful == is_faithful]:
            print(f"{title} corrections that replaced the old note: {sum(replaced)} of {len(replaced)}")
    print("failures", dict(Counter(outcome.error for _, outcome in outcomes if outcome.error)) or "none")
    print("tokens  ", recording.cost(sum((o.usage for _, o in outcomes), Counter()), len(outcomes), "proposal"))
    for item, outcome in outcomes:
        if show and (outcome.result == "quoted") != item.is_faithful:
            print(f"{item.label}: {item.line} -> {outcome.result}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    names = sorted(path.stem for path in SETS.glob("*.txt"))
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--show", action="store_true", help="list each proposal that was misjudged")
    recording.add_options(parser)
    options = parser.parse_args()
    if unknown := set(options.sets) - set(names):
        parser.error(f"no such set: {', '.join(sorted(unknown))}")
    model, sets = recording.from_options(parser, options), {name: load(name) for name in options.sets or names}
    outcomes = iter(model.each(lambda item: run(item, model), [item for items in sets.values() for item in items]))
    for name, items in sets.items():
        report(name, [(item, next(outcomes)) for item in items], options.show)


if __name__ == "__main__":
    main()
