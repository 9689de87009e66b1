"""What the assistant did in a turn, as it is stored: redacted, clipped and bounded."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dsh_memory.store import git
from dsh_memory.store.records import Action, Message
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import shorten, well_formed

MAX_ACTIONS = 60
_MAX_CHARS = 240
_HERE_DOCUMENT = re.compile(r"""((?<!<)<<-? ?["'\\]?[A-Za-z_][^\n]*)\n.*""", re.DOTALL)


def clean_line(text: str) -> str:
    # Redact with a wide margin before the cut, which could otherwise leave half of a secret unrecognised.
    return shorten(redact(well_formed(text[: 16 * _MAX_CHARS])), _MAX_CHARS)


def relative(path: str, folders: Sequence[Path | None]) -> str:
    """From the top of the working tree around one of `folders`, if it is an absolute path in that."""
    if not os.path.isabs(path):
        return path
    tops = (git.root_of(folder) or folder for folder in folders if folder)
    return next((Path(path).relative_to(top).as_posix() for top in tops if Path(path).is_relative_to(top)), path)


def cleaned(actions: Sequence[Action], folders: Sequence[Path | None] = ()) -> tuple[Action, ...]:
    """`actions` as they may be stored. A here-document is a file's contents, so a command ends where one begins."""

    def target(action: Action) -> str:
        if action.tool in ("edit", "read"):
            return relative(action.target, folders)
        return _HERE_DOCUMENT.sub(r"\1", action.target) if "<<" in action.target else action.target

    return tuple(
        Action(
            action.tool,
            clean_line(target(action)),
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


def in_short(actions: Sequence[Action]) -> str:
    """For a model: the last errors, what was changed, and what was run after an error."""
    failures = [a for a in dict.fromkeys(actions) if not a.ok and a.tool in ("run", "other")][-2:]
    since = actions[actions.index(failures[0]) :] if failures else ()
    ran = list(dict.fromkeys(a.target for a in reversed(since) if a.ok and a.tool == "run"))[:3]
    files = list(dict.fromkeys(a.target for a in (*since, *actions) if a.ok and a.tool == "edit"))
    parts = [f"{shorten(a.target, 60)} failed: {shorten(a.detail, 120)}" for a in failures]
    parts += [f"changed {shorten(', '.join(files), 100)}"] if files else []
    parts += [f"then passed: {', '.join(shorten(command, 60) for command in reversed(ran))}"] if ran else []
    return "; ".join(parts)


def places_named(note: str, messages: Sequence[Message]) -> list[str]:
    """The branches and folders in which `messages` worked and that `note` names: what "this package" stood for."""
    folders = (a.target.rpartition("/")[0] for m in messages for a in m.actions if a.tool == "edit")
    places = {*(m.branch for m in messages), *(folder for path in folders for folder in path.split("/"))}
    return sorted(place for place in places if place and re.search(rf"(?a)(?<!\w){re.escape(place)}(?!\w)", note))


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
