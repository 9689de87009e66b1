"""What the support check does, with no model, to good and bad proposals.

    python benchmarks/support_check.py [--show] [SET ...]

A set is a model-labelled file in proposals/. Under each `[kind]`, a line is `conversation | note`, where ` >> `
separates messages, `A:` opens one of the assistant's, and «…» marks the quote (else it is the whole first message).
A third field gives a quote that nobody wrote. Everything is said on Tuesday, 10 March 2026.
"""

from __future__ import annotations

import argparse
import datetime as dt
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from dsh_memory.curate.support import Verdict, judge
from dsh_memory.store.records import Logged

SETS = Path(__file__).parent / "proposals"
SAID = dt.datetime(2026, 3, 10, 9, tzinfo=dt.timezone.utc)
FAITHFUL = "faithful"


class Proposal(NamedTuple):
    kind: str
    line: str
    note: str
    quote: str
    messages: list[Logged]

    def verdict(self) -> Verdict:
        return judge(self.note, self.quote, self.messages)

    def is_misjudged(self) -> bool:
        return (self.verdict().outcome == "quoted") != self.kind.startswith(FAITHFUL)


def conversation(*texts: str) -> list[Logged]:
    return [
        Logged(f"m{at}", "s", SAID, "assistant" if text.startswith("A:") else "user", text.removeprefix("A:"))
        for at, text in enumerate(texts)
    ]


def proposal(kind: str, line: str) -> Proposal:
    said, note, *invented = line.replace("\\n", "\n").split(" | ")
    messages = conversation(*re.sub("[«»]", "", said).split(" >> "))
    quotes = invented or re.findall("«(.*)»", said, re.DOTALL) or [messages[0].text]
    return Proposal(kind, line, note, quotes[0], messages)


def load(name: str) -> list[Proposal]:
    kind, proposals = "", []
    for line in (SETS / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[([^]]+)]", line):
            kind = heading[1]
        elif line:
            proposals.append(proposal(kind, line))
    return proposals


def report(name: str, show: bool) -> None:
    proposals = load(name)
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for item in proposals:
        for row in (item.kind, f"all {FAITHFUL}" if item.kind.startswith(FAITHFUL) else "all bad"):
            outcomes[row][item.verdict().outcome] += 1
    print(f"\n| {name} | proposals | quoted | inferred | held | rejected |\n|---|--:|--:|--:|--:|--:|")
    for row in sorted(outcomes, key=lambda row: (FAITHFUL in row, row.startswith("all "))):
        counts = outcomes[row]
        quoted = f"{counts['quoted']} ({counts['quoted'] / counts.total():.1%})"
        print(
            f"| {row} | {counts.total()} | {quoted} | {counts['inferred']} | {counts['held']} | {counts['rejected']} |"
        )
    for item in proposals:
        if show and item.is_misjudged():
            print(f"{item.kind}: {item.line} -> {item.verdict().reason or item.verdict().outcome}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    names = sorted(path.stem for path in SETS.glob("*.txt"))
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--show", action="store_true", help="list each proposal that was misjudged")
    arguments = parser.parse_args()
    if unknown := set(arguments.sets) - set(names):
        parser.error(f"no such set: {', '.join(sorted(unknown))}")
    for name in arguments.sets or names:
        report(name, arguments.show)


if __name__ == "__main__":
    main()
