"""The page's operations that change memory. One that can be undone answers with its revision."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta

from dsh_memory.i18n import DshMemoryError
from dsh_memory.panel.request import Name, Operation, PanelRequest
from dsh_memory.store.records import Kind, Note, Scope
from dsh_memory.text.redact import redact

Names = Annotated[list[Name], Meta(min_length=1, max_length=1000)]
_PREVIEWED = 200


def _revision(request: PanelRequest) -> dict[str, object]:
    """None if nothing changed, as when saving what is there already: the page must not offer to undo something else."""
    return {"revision": next(iter(request.revisions), None)}


def _saved(request: PanelRequest, typed: str, note: Note, twin: Note | None = None) -> dict[str, object]:
    """With all that the page needs to say how the note differs from what was meant."""
    return {**_revision(request), "note": note, "masked": redact(typed) != typed, "twin": twin}


class Add(Operation, frozen=True):
    text: str
    kind: Kind = "facts"
    scope: Scope = "project"

    def run(self, request: PanelRequest) -> object:
        before = {note.id: note for note in request.memory.notes(scope=self.scope)}
        note = request.memory.add(self.text, self.kind, self.scope)
        return _saved(request, self.text, note, before.get(note.id))


class Edit(Operation, frozen=True):
    """`was` is the text that the page showed. An id alone does not tell a change of case or spacing."""

    id: Name
    scope: Scope
    was: str
    text: str

    def run(self, request: PanelRequest) -> object:
        if request.memory.why(self.id, scope=self.scope).note.text != self.was:
            raise DshMemoryError("note.missing", id=self.id[:40])
        return _saved(request, self.text, request.memory.edit(self.id, self.text, scope=self.scope))


class Move(Operation, frozen=True):
    id: Name
    to: Scope

    def run(self, request: PanelRequest) -> object:
        request.memory.move(self.id, self.to)
        return _revision(request)


class Remove(Operation, frozen=True):
    id: Name
    scope: Scope

    def run(self, request: PanelRequest) -> object:
        request.memory.remove(self.id, scope=self.scope)
        return _revision(request)


class Undo(Operation, frozen=True):
    revision: Name

    def run(self, request: PanelRequest) -> object:
        return {"revision": request.memory.undo(self.revision).id}


class Publish(Operation, frozen=True):
    ids: Names

    def run(self, request: PanelRequest) -> object:
        request.memory.publish(*self.ids)
        return _revision(request)


class Approve(Operation, frozen=True):
    ids: Names

    def run(self, request: PanelRequest) -> object:
        request.memory.approve(*self.ids)
        return _revision(request)


class Reject(Operation, frozen=True):
    ids: Names

    def run(self, request: PanelRequest) -> object:
        request.memory.reject(*self.ids)
        return _revision(request)


class Accept(Operation, frozen=True):
    def run(self, request: PanelRequest) -> object:
        return {"count": request.memory.accept()}


class Done(Operation, frozen=True):
    id: Name

    def run(self, request: PanelRequest) -> object:
        return {"revision": request.memory.done(self.id).events[-1].change}


class Restore(Operation, frozen=True):
    discard: bool = False

    def run(self, request: PanelRequest) -> object:
        return {"count": request.memory.restore(discard=self.discard)}


class Forget(Operation, frozen=True):
    """Only a preview, unless `confirmed`."""

    target: str
    confirmed: bool = False
    also: tuple[str, ...] = ()

    def run(self, request: PanelRequest) -> object:
        found = request.localised.forget(self.target, dry_run=not self.confirmed, also=self.also)
        return {
            "count": len(found.erased),
            "files": len({item.file for item in found.erased}),
            "items": [] if self.confirmed else found.erased[:_PREVIEWED],
            "unreached": found.unreached,
            "mentions": [] if self.confirmed else found.mentions[:_PREVIEWED],
            "mentioned": len(found.mentions),
            "remaining": len(found.remaining),
        }


class Switch(Operation, frozen=True):
    on: bool

    def run(self, request: PanelRequest) -> object:
        request.memory.switch(request.session, on=self.on)
        return {"on": self.on}


OPERATIONS = (Add, Edit, Move, Remove, Undo, Publish, Approve, Reject, Accept, Done, Restore, Forget, Switch)
