""" "Forget that", said in a chat. A model may hide a thing, which can be undone; only the user can erase it."""

from __future__ import annotations

from collections.abc import Sequence

from dsh_memory.core.context import Context, Editors
from dsh_memory.evidence import quotes
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn.proposals import Withdrawal
from dsh_memory.notes import edit
from dsh_memory.store import notes
from dsh_memory.store.records import Evidence, Logged, Note
from dsh_memory.text import phrases
from dsh_memory.text.strings import folded, shorten


def _turns(said: Sequence[Logged], text: str, request: Sequence[Logged]) -> list[Evidence]:
    """The request, and the messages around it that mention `text`. Their words are not stored once more."""
    last = max((message.turn for message in said), default=0)  # the open turn has no number yet
    found = [message for message in said if message in request or phrases.mentions(message.text, folded(text))]
    return [Evidence(m.session, m.id, m.time, m.speaker, "", m.turn or (0 if m.imported else last + 1)) for m in found]


def _hide_words(editors: Editors, text: str, turns: Sequence[Evidence]) -> Note:
    """Words that are no note yet become a rejected one, which hides its turns and gives `forget` an id."""
    editor, text = editors["project"], edit.checked_text(shorten(text, notes.MAX_NOTE_CHARS))
    note = Note(notes.note_id(text), "facts", "project", editor.now.date(), text, "inferred", place="rejected")
    return editor.put("reject", None, note, evidence=turns).note


def by_tool(context: Context, note: Note | None, words: str, recent: Sequence[Logged]) -> Note:
    """Removes `note`, or without one hides the turns of this conversation that said `words`."""
    request = [message for message in recent if message.id in {open.id for open in context.said}]
    if note and note.place == "published":
        raise DshMemoryError("note.published", id=note.id)
    if not note and (context.faces_strangers or not _turns(recent, words, ())):
        raise DshMemoryError("note.missing", id=words[:40])
    turns = _turns(recent, note.text if note else words, request)
    with context.editing(
        "tool", [context.layer(note.scope) if note else context.project], context.session or ""
    ) as editors:
        if not note:
            return _hide_words(editors, words, turns)
        editor = editors[note.scope]
        return editor.put("remove", edit.pick(list(editor.live.values()), note.id), None, evidence=turns).note


def by_distillation(context: Context, editors: Editors, wish: Withdrawal, said: Sequence[Logged]) -> None:
    """Only at the owner's own request, and never a published note."""
    request = [m for m in said if m.is_owner and not context.has_shared_audience and quotes.find(wish.asked, m.text)]
    holders = [editor for editor in editors.values() if wish.note in editor.live] if request else []
    for editor in holders:
        if (note := editor.live[wish.note]).place != "published":
            editor.put("remove", note, None, evidence=_turns(said, note.text, request))
    sources = [message for message in said if request and not holders and quotes.find(wish.quote, message.text)]
    if sources and notes.note_id(wish.quote) not in editors["project"].ledger.removed:
        _hide_words(editors, wish.quote, _turns(said, wish.quote, [*request, *sources]))
