"""What must be said beside a note wherever it is shown: that the user has disputed it, or what little it rests on."""

from __future__ import annotations

from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.store import episodes, ledger, notes, sections
from dsh_memory.store.records import Evidence, Note

# Holds of a correction that is in the user's own words.
_CORRECTIONS = ("wide", "published", "unwritable")


class Remark(Struct, frozen=True, omit_defaults=True):
    """`doubt` is "unchecked" or "unsure", with the words that the note `rests_on`.

    `disputed_by` is a newer note that would replace this one, and `dispute` the user's words for it.
    """

    doubt: str = ""
    rests_on: Evidence | None = None
    disputed_by: Note | None = None
    dispute: Evidence | None = None


def read(context: Context) -> dict[str, Remark]:
    """By note id. Strangers are shown none: a remark holds words that were never published."""
    found: dict[str, Remark] = {}
    layers = [] if context.has_shared_audience else context.layers
    ledgers = [ledger.read(layer) for layer in layers]
    disputes = []
    for layer, known in zip(layers, ledgers, strict=True):
        live = notes.read(layer).live if known.doubts else {}
        trusted = layer.accepted
        for made in (*known.doubts.values(), *known.held.values()):
            if not made.evidence or not (trusted or made.machine == layer.machine):
                continue
            if made.doubt and made.note.id in live:
                found[made.note.id] = Remark(made.doubt.reason, made.evidence[-1])
                disputes.append((made, made.doubt.disputes))
            elif made.reason in _CORRECTIONS:
                disputes.append((made, made.replaces))
    for made, disputed in sorted(disputes, key=lambda pair: pair[0].evidence[-1].time.timestamp()):
        for key in set(disputed) - {made.note.id}:
            found[key] = replace(found.get(key, Remark()), disputed_by=made.note, dispute=made.evidence[-1])
    return found


def newer_than(context: Context, sources: Collection[str]) -> Note | None:
    """A note that has replaced or disputes one that rests on `sources`, which are message keys or episode ids."""
    quoted = (found for layer in context.layers for key in sources for found in episodes.quoted_in(layer, key))
    return _newer(context, {note_id for note_id, _ in quoted})


def newer_than_conversation(context: Context, session: str) -> Note | None:
    """As `newer_than`, for what sums up a whole conversation."""
    return _newer(context, {key for layer in context.layers for key in ledger.read(layer).said_in(session)})


def newer_than_section(context: Context, section_id: str) -> Note | None:
    """As `newer_than`, for a diary entry or a letter."""
    return newer_than(context, sections.read(context.project).messages_of(section_id))


def _newer(context: Context, learnt: set[str]) -> Note | None:
    layers = context.layers
    if not learnt or context.has_shared_audience:
        return None
    live = {note_id for note_id in learnt if any(note_id in notes.read(layer).live for layer in layers)}
    later = learnt - live
    for layer in (*layers, *layers):  # twice, as a line of corrections may cross between the layers
        later = ledger.read(layer).with_successors(later)
    successors = (note for layer in layers for key in sorted(later) if (note := notes.read(layer).live.get(key)))
    marks = read(context)
    disputing = (marks[key].disputed_by for key in sorted(live) if key in marks)
    return next(filter(None, (*disputing, *successors)), None)
