"""What a transport wraps around a message: who sent it, where and when. Only its markup is read."""

from __future__ import annotations

import re

_HEADER = re.compile(r"[ \t]*[\[【][^\]】\n]{1,500}[\]】](?!\()")  # [Chat Guest id:1 09:12 UTC]
# A run of `key: value` lines. What tells a transport's from a person's list is that it has an id.
_FIELDS = re.compile(r"""(?:^[ \t{]*"?[A-Za-z][\w-]{0,40}"?[ ]?[:=][^\n]{1,200}(?:\n|\Z))+""", re.MULTILINE)
_ID_FIELD = re.compile(r"""^[ \t{]*"?[\w-]*(?:[_-][Ii][Dd]|[a-z]I[Dd])"?[ ]?[:=][ ]?\S+[ \r]*$""", re.MULTILINE)
_STAMP = re.compile(r"\d:\d\d|\d{4}-\d\d-\d\d|(?<![a-z])id ?[:：=]", re.IGNORECASE)


def fields(text: str) -> list[tuple[int, int]]:
    """Where `text` has a header made of fields."""
    return [match.span() for match in _FIELDS.finditer(text) if _ID_FIELD.search(match[0])]


def opened(text: str) -> str:
    """`text` without the envelope that it begins with. One further down was pasted, and may be what is asked about."""
    while (header := _HEADER.match(text)) and _STAMP.search(header[0]) and (rest := text[header.end() :].lstrip()):
        text = rest  # only with a time or an id: "[image: a red kite]" is content
    header = _FIELDS.match(text)
    return (text[header.end() :].lstrip() or text) if header and _ID_FIELD.search(header[0]) else text
