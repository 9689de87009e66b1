"""The parts of a message that its sender did not write, as far as their markup shows it. No words are read."""

from __future__ import annotations

import re

from dsh_memory.text import envelope

Span = tuple[int, int]

_OPENING = re.compile(
    r"""(?P<fence>`{3,}|~{3,}(?=[\w \t]*$)|\"\"\")
    |(?P<comment><!--)
    |^[ \t]*<(?P<tag>[A-Za-z][\w-]{0,40})(?:\s[^<>]{0,500})?>
    |\[(?P<bracket>\w{1,40})\b[^\]\n]{0,2000}\](?!\()
    |^[ ]{0,3}>(?!=).*""",
    re.MULTILINE | re.VERBOSE,
)


def spans(text: str) -> list[Span]:
    """Code fences, blockquotes, quoted replies, tagged blocks and a transport's envelope, in order."""
    found, at = [], 0
    while opening := _OPENING.search(text, at):
        end = _end_of(opening, text)
        found += [(opening.start(), end)] if end else []
        at = end or opening.end()
    return sorted([*found, *envelope.fields(text)])


def _end_of(opening: re.Match[str], text: str) -> int:
    """0 if it opens nothing. An unclosed fence or quoted reply runs to the end, since nothing says where it stops."""
    tag, bracket = opening["tag"], opening["bracket"]
    closing = (
        opening["fence"] or (opening["comment"] and "-->") or (tag and f"</{tag}>") or (bracket and f"[/{bracket}]")
    )
    if not closing:  # a line of a blockquote
        return opening.end()
    if (at := text.find(closing, opening.end())) >= 0:
        return at + len(closing)
    if not bracket:
        return 0 if tag else len(text)
    if bracket == "Replying" and text.startswith(("\n", "\r"), opening.end()) and ": " not in opening[0]:
        return len(text)
    is_header = ":" in opening[0] and not text[text.rfind("\n", 0, opening.start()) + 1 : opening.start()].strip()
    return opening.end() if is_header else 0  # such as [Chat Guest id:1 09:12 UTC]


def overlaps(span: Span, pasted: list[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in pasted)


def own_words(text: str) -> str:
    """`text` with what was pasted turned into empty lines, so that every place in it stays the same."""
    for start, end in spans(text):
        text = text[:start] + "\n" * (end - start) + text[end:]
    return text
