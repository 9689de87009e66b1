"""Claude's data export: each conversation lists the messages of all its branches, newer exports with their parents."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from dsh_memory.store.records import Message, role_of
from dsh_memory.transfer.chat_formats import branch, time_of
from dsh_memory.transfer.from_jsonl import text_of

NAME, KEY = "Claude", "chat_messages"
_INLINE = re.compile(r"<(antThinking|antArtifact)\b.*?(?:</\1>|\Z)\s*", re.DOTALL)  # before there were blocks for them


def messages(conversation: dict[str, Any]) -> Iterator[Message]:
    said = {m["uuid"]: m for m in sorted(conversation[KEY], key=lambda message: message["created_at"])}
    parents = {key: said[key].get("parent_message_uuid") or before for before, key in pairwise(["", *said])}
    # An export seldom says which branch was shown last. The one that was last written to is then the one that was kept.
    for key in branch(parents, conversation.get("current_leaf_message_uuid") or next(reversed(said), None)):
        message = said[key]
        # Where there are blocks, `text` also holds the reasoning, and a notice in the place of each tool call.
        text = text_of(message.get("content") or message["text"]) or ""
        role, time = role_of(message["sender"]), time_of(message["created_at"])
        text = text if role == "user" else _INLINE.sub("", text).strip()
        yield Message(key, f"claudeai-{conversation['uuid']}", time, role, text)
