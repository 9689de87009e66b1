"""Reading messages from JSONL: one object a line, in our field names or in those of a chat API."""

from __future__ import annotations

import datetime as dt
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import disk, markdown
from dsh_memory.store.records import MACHINES, MAX_NAME_CHARS, Action, Message, Turn, role_of
from dsh_memory.text.strings import well_formed
from dsh_memory.transfer import streams
from dsh_memory.transfer.batch import Advance, ImportSource

_NAMES = {
    "id": ("id", "message_id", "messageId"),
    "session": ("session", "session_id", "sessionId", "conversation_id"),
    "time": ("time", "timestamp", "created_at"),
    "speaker": ("speaker", "role"),
    "text": ("text", "content"),
}
EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.timezone.utc)
_FIRST_SECOND, _FIRST_MILLISECOND = 10**8, 10**11  # both in 1973; a smaller number, such as 20260304, is no moment
# Year first only: 03/04/2026 could be either of two days.
_DAY = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?(?:[ T]+(\d{1,2}):(\d\d)(:\d\d)? ?(.*))?")


def turns(path: Path, source: ImportSource, advance: Advance) -> Iterator[Turn]:
    """Each message alone, with no number: the lines of several conversations may be mixed."""
    texts: dict[int, int] = {}  # only hashes, so that a million messages take little room
    silent = 0
    for number, line in enumerate(streams.lines(path, advance), 1):
        place = {"path": str(path), "line": number}
        try:
            if not (message := message_in(line, place)):
                silent += bool(line.strip())
            elif (key := hash((message.session, message.id))) not in texts:
                texts[key] = hash(message.text)
                yield Turn(message.session, 0, [message])
            elif texts[key] != hash(message.text):
                raise DshMemoryError("import.sameId", id=message.id[:40], **place)
        except DshMemoryError as error:
            source.leave_out(error.notice)
    source.remarks += [Notice("import.silent", {"count": silent})] if silent else []


def message_in(line: bytes, place: dict[str, Any]) -> Message | None:
    """None for a line in which neither a person nor the assistant says or does anything."""
    if not (decoded := disk.decode_text(line, "{path}:{line}".format(**place)).lstrip(markdown.BOM).strip()):
        return None
    try:
        given = msgspec.convert(json.loads(decoded), dict[str, Any])  # msgspec would refuse half of an emoji
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise DshMemoryError("import.badJson", cause=str(error), **place) from None
    fields = {ours: next((given[n] for n in names if given.get(n) is not None), None) for ours, names in _NAMES.items()}

    def name(key: str, default: str = "") -> str:
        value = default if fields[key] in (None, "") else fields[key]
        if type(value) not in (str, int) or not 0 < len(str(value).strip()) <= MAX_NAME_CHARS:
            raise DshMemoryError("import.badField", name=key, **place)
        return well_formed(str(value).strip())

    speaker = role_of(name("speaker"), may_be_name=given.get("speaker") is not None)
    if speaker in MACHINES:
        return None
    text, time = text_of(fields["text"]), moment(fields["time"])
    try:
        actions = msgspec.convert(given.get("actions") or (), tuple[Action, ...])
    except msgspec.ValidationError:
        raise DshMemoryError("import.badField", name="actions", **place) from None
    branch = given["branch"] if isinstance(given.get("branch"), str) else ""
    if text is None and not given.get("tool_calls") and not actions:
        raise DshMemoryError("import.badField", name="text", **place)
    if time is None:
        raise DshMemoryError(
            "import.badTime", value=well_formed(json.dumps(fields["time"], ensure_ascii=False)[:40]), **place
        )
    text = well_formed(text or "")
    if not text.strip() and not actions:
        return None
    message_id = name("id", disk.digest(f"{time.isoformat()} {speaker} {text}{actions or ''}"))
    return Message(message_id, name("session", "imported"), time, speaker, text, actions, branch)


def text_of(value: object) -> str | None:
    if isinstance(value, list) and all(isinstance(block, dict) for block in value):
        return "\n".join(str(block.get("text", "")) for block in value if block.get("type") == "text")
    return value if isinstance(value, str) else None


def moment(value: object) -> dt.datetime | None:
    """A time written year first, or as seconds or milliseconds since 1970."""
    time = None
    with suppress(ValueError, OverflowError, msgspec.ValidationError):
        if isinstance(value, str) and (found := _DAY.fullmatch(value.strip())):
            year, month, day, hour, minute = (int(part or 0) for part in found.groups()[:5])
            rest = (found[6] or ":00") + (found[7] or "").replace("UTC", "Z")
            time = msgspec.convert(f"{year}-{month:02}-{day:02}T{hour:02}:{minute:02}{rest}", dt.datetime)
        elif isinstance(value, str | int | float) and (number := float(value)) >= _FIRST_SECOND:
            time = EPOCH + dt.timedelta(milliseconds=number if number >= _FIRST_MILLISECOND else number * 1000)
    return time if time and 1900 <= time.year < 9999 else None
