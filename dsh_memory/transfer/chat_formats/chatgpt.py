"""ChatGPT's data export: each conversation is a tree of nodes, and names the one that was last shown."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from dsh_memory.store.records import Message
from dsh_memory.transfer.chat_formats import branch, time_of

NAME, KEY = "ChatGPT", "mapping"
# The app shows these as a name, as a citation or widget, or not at all.
_MARKUP = re.compile(r'\ue200(?:entity\ue202\["[^"]*", ?"([^"]*))?[^\ue201]*\ue201|[\ue203-\ue206]|【\d[^】]*†[^】]*】')
_PROSE = ("text", "multimodal_text")  # not custom instructions, reasoning, or code for a tool
_HIDDEN = "is_visually_hidden_from_conversation"


def messages(conversation: dict[str, Any]) -> Iterator[Message]:
    nodes, session = conversation[KEY], f"chatgpt-{conversation.get('conversation_id') or conversation['id']}"
    time, leaf = conversation.get("create_time"), conversation.get("current_node")
    parents = {key: node.get("parent") for key, node in nodes.items()}
    for key in branch(parents, leaf if leaf in nodes else next(reversed(nodes), None)):
        if not (message := nodes[key].get("message")):
            continue
        role, content, marks = message["author"]["role"], message["content"], message.get("metadata") or {}
        time = message.get("create_time") or time
        is_said = role in ("user", "assistant") and message.get("recipient") in ("all", None)  # else to a tool
        if is_said and content["content_type"] in _PROSE and not marks.get(_HIDDEN):
            # A part that is no string is a picture or a sound. Speech has its transcript as `text`.
            parts = (part.get("text") if isinstance(part, dict) else part for part in content.get("parts") or ())
            text = "\n".join(filter(None, parts))
            yield Message(key, session, time_of(time), role, text if role == "user" else _MARKUP.sub(r"\1", text))
