"""What a subagent is told. It sees nothing of its parent's snapshot, yet must not break the user's rules."""

from __future__ import annotations

from dsh_memory.core.context import Context
from dsh_memory.notes import remarks
from dsh_memory.recall import lookup, render, visibility
from dsh_memory.store import notes

_HEADING = "The user's standing rules, from memory. Follow them unless your task says otherwise."


def standing_rules(context: Context) -> str:
    """As many as fit in `injectChars`: published ones, then the newest."""
    today, marks = context.now().date(), remarks.read(context)
    in_use = {note.id: note for layer in reversed(context.layers) for note in notes.read(layer).in_use}
    rules = notes.newest_first([n for n in in_use.values() if n.is_rule and visibility.may_inject(context, n, today)])
    lines, room = [], context.settings.inject_chars - len(render.block(_HEADING, [], []))
    for rule in sorted(rules, key=lambda note: note.trust != "published"):
        if len(line := lookup.note_line(rule, marks)) < room:
            lines.append(line)
            room -= len(line) + 1
    return render.block(_HEADING, lines, []) if lines else ""
