"""What the assistant did in a turn, as it is stored: redacted, clipped and bounded."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from dsh_memory.store.records import Action
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import shorten, well_formed

MAX_ACTIONS = 60
_MAX_CHARS = 240
_HERE_DOCUMENT = re.compile(r"""((?<!<)<<-? ?["'\\]?[A-Za-z_][^\n]*)\n.*""", re.DOTALL)


def clean_line(text: str) -> str:
    # Redact with a wide margin before the cut, which could otherwise leave half of a secret unrecognised.
    return shorten(redact(well_formed(text[: 16 * _MAX_CHARS])), _MAX_CHARS)


def cleaned(actions: Sequence[Action]) -> tuple[Action, ...]:
    """`actions` as they may be stored. A here-document is a file's contents, so a command ends where one begins."""
    return tuple(
        Action(
            action.tool,
            clean_line(_HERE_DOCUMENT.sub(r"\1", action.target) if "<<" in action.target else action.target),
            action.ok,
            "" if action.ok else clean_line(action.detail.strip().partition("\n")[0]),
        )
        for action in _bounded([action for action in actions if action.target.strip()])
    )


def line_of(action: Action) -> str:
    return f"{action.tool} {action.target}" + ("" if action.ok else f" failed: {action.detail}".rstrip(": "))


def text_of(actions: Sequence[Action]) -> str:
    """A line each."""
    return "\n".join(map(line_of, actions))


def _bounded(actions: Sequence[Action]) -> list[Action]:
    """At most MAX_ACTIONS, in order. Failures, what then passed, what lay between, and edits share the room evenly,
    the latest first. Other commands, then reads and repeats, get what is left."""
    if len(actions) <= MAX_ACTIONS:
        return list(actions)
    roles = ["edit" if action.tool == "edit" and action.ok else "" for action in actions]
    failed: dict[str, int] = {}
    for position, action in enumerate(actions):
        if action.tool == "run" and not action.ok:
            roles[position], failed[action.target] = "failure", position
        elif action.tool == "run" and action.target in failed:
            roles[position] = "pass"
            for between in range(failed.pop(action.target), position):
                if actions[between].ok and actions[between].tool != "read" and roles[between] != "pass":
                    roles[between] = f"{actions[between].tool} that fixed"
    seen, counts, ranks = set(), Counter[str](), {}
    for position in reversed(range(len(actions))):
        role, action = roles[position], actions[position]
        tier = 3 if (role, action) in seen else 0 if role else 1 if action.tool == "run" else 2
        seen.add((role, action))
        counts[role] += tier < 3
        ranks[position] = (tier, counts[role])
    return [actions[position] for position in sorted(sorted(ranks, key=ranks.__getitem__)[:MAX_ACTIONS])]
