"""Finding the JSON object in what a model wrote, among its reasoning, drafts and remarks."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from msgspec import Struct

from dsh_memory.core.model import ModelError, ModelReply
from dsh_memory.store import disk

_MAX_CHARS = 100_000
_TAG = r"(?:\w{1,20}:)?(?:think|thinking|thoughts?|reasoning|reflection|analysis|scratchpad)"
_LANDMARK = re.compile(
    rf"""<(?P<opens>{_TAG})(?:\s[^<>]{{0,200}})?>|(?P<closes></{_TAG}>)|\{{(?=\s*(?:["'“]|\w+\s*:|//))""", re.I
)
# Models leave quotes unescaped, so a string ends only at one that JSON's punctuation follows.
_TOKEN = re.compile(
    rf"""(?<!\w)(["'])(?:\\.|[^\\])*?(?:\1(?=\s*(?:[,:}}\]]|//))|\\?\Z)|[{{}}\[\]]|(?P<stop>```|</{_TAG}>)""",
    re.I | re.S,
)
_EMPTY = re.compile(r"\A(?:<\w+>\s*)?`?\{\s*\}`?(?:\s*</\w+>)?\Z|```\w*\s*\{\s*\}\s*```")
_PLACEHOLDER = re.compile(r"…+|\.\.\.|<[\w ]+>")


class _Span(Struct, frozen=True):
    """What looks like a JSON object."""

    text: str
    is_whole: bool
    lead_in: str  # what stands between it and the one before


def parse(reply: ModelReply, keys: tuple[str, ...]) -> dict[str, Any]:
    """The object that the model meant, which is empty or has one of `keys`. Raises ModelError otherwise."""
    spans, rest = _scan(reply.text[:_MAX_CHARS].lstrip("\ufeff"))
    if not spans and not rest:
        raise ModelError("ONLY_REASONING" if reply.truncated else "EMPTY_RESPONSE")
    spans = [span for span in spans if any(key in span.text for key in keys)]
    # A cut-off answer could be repaired, but would silently lack its last notes. Not every provider flags one.
    if reply.truncated or (spans and not spans[-1].is_whole):
        raise ModelError("TRUNCATED")
    answer: dict[str, Any] = {}
    for span in spans:
        # Objects in a row are parts of one answer. After prose, a later one corrects an earlier.
        is_sequel = not span.lead_in.strip(", \t\r\n")
        for key, value in _read(span, keys).items():
            earlier = answer.get(key)
            if is_sequel and isinstance(earlier, list) and isinstance(value, list):
                earlier += [item for item in value if item not in earlier]
            elif is_sequel and isinstance(earlier, dict) and isinstance(value, dict):
                earlier |= value
            elif value or not earlier:
                answer[key] = value
    if not answer and (spans or not _EMPTY.search(rest)):
        raise ModelError("BAD_JSON")
    return answer


def _scan(text: str) -> tuple[list[_Span], str]:
    """The objects outside any reasoning, and the text after the last. A tag within an object is only a word."""
    spans: list[_Span] = []
    prose, at = "", 0
    while found := _LANDMARK.search(text, at):
        prose += text[at : found.start()]
        if found["closes"]:  # some chat templates open the tag themselves
            spans, prose, at = [], "", found.end()
        elif found["opens"]:
            closing = re.compile(f"</{found['opens']}>", re.I).search(text, found.end())
            at = closing.end() if closing else len(text)
        else:
            at, is_whole = _end_of_object(text, found.start())
            spans.append(_Span(text[found.start() : at], is_whole, prose))
            prose = ""
    return spans, (prose + text[at:]).strip()


def _end_of_object(text: str, start: int) -> tuple[int, bool]:
    """Where it ends, and whether it is whole. One that lacks only its last brace is."""
    braces = brackets = 0
    end, last = len(text), ""
    for token in _TOKEN.finditer(text, start):
        if token["stop"]:
            end = token.start()
            break
        last = token[0]
        braces += (last == "{") - (last == "}")
        brackets += (last == "[") - (last == "]")
        if not braces:
            return token.end(), True
    return end, (braces, brackets) == (1, 0) and last in ("]", "}") and text[start:end].rstrip().endswith(last)


def _read(span: _Span, keys: tuple[str, ...]) -> dict[str, Any]:
    """Empty unless it is an answer, perhaps in a wrapper, and more than the format's example."""
    with suppress(ValueError, RecursionError):
        nested = [_decode(span.text)] if span.is_whole else []
        while objects := [value for value in nested if isinstance(value, dict)]:
            for found in objects:
                if found.keys() & set(keys):
                    blank = [bool(_PLACEHOLDER.fullmatch(text)) for text in disk.strings_in(found)]
                    return {} if sum(blank) * 2 > len(blank) else found
            nested = [value for found in objects for value in found.values()]
    return {}


def _decode(text: str) -> object:
    import json_repair

    def escaped(token: re.Match[str]) -> str:
        inner = re.sub(r'(?s)(\\.)|"', lambda found: found[1] or '\\"', token[0][1:-1])
        return f'"{inner}"' if token[1] == '"' else token[0]

    try:  # json_repair would run a string with one stray quote on into the next field
        return json.loads(_TOKEN.sub(escaped, text), strict=False)
    except ValueError:
        return json_repair.loads(text)
