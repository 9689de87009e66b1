"""The parts of a message that its sender did not write, as far as their markup shows it. No words are read."""

from __future__ import annotations

import re

Span = tuple[int, int]

# An unclosed fence or quoted reply runs to the end, since nothing says where it stops.
_MARKED = re.compile(
    r"""(?P<fence>`{3,}|~{3,}(?=[\w \t]*$)|\"\"\").*?(?:(?P=fence)|\Z)
    |^[ ]{0,3}>(?!=)[^\n]*                                                     # a blockquote
    |^[ \t]*\[(?:Replying|Quoting|Forwarded)\b[^\]\n]*\][ \t]*\n.*?(?:\[/\w+\]|\Z)
    |\[(?P<bracket>\w{1,40})\b[^\]]{0,500}\].{0,8000}?\[/(?P=bracket)\]        # [Replying to …]…[/Replying]
    |^[ \t]*<(?P<tag>[A-Za-z][\w-]{0,40})(?:\s[^<>]{0,500})?>.*?</(?P=tag)>
    |<!--.*?(?:-->|\Z)
    |^[ \t]*\[[^\]\n]{0,200}:[^\]\n]{0,2000}\](?!\()                           # [Chat Guest id:1 09:12 UTC]
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
# A transport's header is a run of `key: value` lines, and what tells it from a person's list is that it has an id.
_FIELDS = re.compile(r"""(?:^[ \t{]*"?[A-Za-z][\w-]{0,40}"?[ ]?[:=][^\n]{1,200}(?:\n|\Z))+""", re.MULTILINE)
_ID_FIELD = re.compile(r"""^[ \t{]*"?[\w-]*(?:[_-][Ii][Dd]|[a-z]I[Dd])"?[ ]?[:=][ ]?\S+[ \r]*$""", re.MULTILINE)


def spans(text: str) -> list[Span]:
    """Code fences, blockquotes, quoted replies, tagged blocks and a transport's envelope, in order."""
    found = [match.span() for match in _MARKED.finditer(text)]
    found += (match.span() for match in _FIELDS.finditer(text) if _ID_FIELD.search(match[0]))
    return sorted(found)


def overlaps(span: Span, pasted: list[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in pasted)


def own_words(text: str) -> str:
    """`text` with what was pasted turned into empty lines, so that every place in it stays the same."""
    for start, end in spans(text):
        text = text[:start] + "\n" * (end - start) + text[end:]
    return text
