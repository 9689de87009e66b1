"""The page's operations that change memory. One that can be undone answers with its revision."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from dsh_memory.i18n import DshMemoryError
from dsh_memory.memory import memory_of
from dsh_memory.notes import edit
from dsh_memory.panel.request import Name, Operation, PanelRequest
from dsh_memory.store import ledger
from dsh_memory.store.records import Kind, Note, Scope

Names = Annotated[list[Name], Meta(min_length=1, max_length=1000)]
_PREVIEWED = 200


def _done(request: PanelRequest, action: ledger.Action, note: Note) -> dict[str, object]:
    """Found by action and note, since the agent may have made a later change already."""
    changes = reversed(ledger.read(request.context.layer(note.scope)).changes)
    return {"revision": next((c.id for c in changes if c.action == action and c.note.id == note.id), None)}


def _saved(request: PanelRequest, scope: Scope, save: Callable[[], Note]) -> dict[str, object]:
    """Saving what is there already changes nothing, and must not offer to undo an earlier change."""
    layer = request.context.layer(scope)
    earlier = len(ledger.read(layer).changes)
    note = save()
    return {"revision": next((c.id for c in ledger.read(layer).changes[earlier:] if c.note.id == note.id), None)}


class Add(Operation, frozen=True):
    text: str
    kind: Kind = "facts"
    scope: Scope = "project"

    def run(self, request: PanelRequest) -> object:
        return _saved(request, self.scope, lambda: request.memory.add(self.text, self.kind, self.scope))


class Edit(Operation, frozen=True):
    """`was` is the text that the page showed. An id alone does not tell a change of case or spacing."""

    id: Name
    scope: Scope
    was: str
    text: str

    def run(self, request: PanelRequest) -> object:
        if edit.find(request.context, self.id, self.scope).text != self.was:
            raise DshMemoryError("note.missing", id=self.id[:40])
        return _saved(request, self.scope, lambda: request.memory.edit(self.id, self.text, scope=self.scope))


class Move(Operation, frozen=True):
    id: Name
    to: Scope

    def run(self, request: PanelRequest) -> object:
        moved = request.memory.move(self.id, self.to)
        # The layer that it left always records the move; the other may have had the note already.
        return _done(request, "move", replace(moved, scope="project" if self.to == "global" else "global"))


class Remove(Operation, frozen=True):
    id: Name
    scope: Scope

    def run(self, request: PanelRequest) -> object:
        return _done(request, "remove", request.memory.remove(self.id, scope=self.scope))


class Undo(Operation, frozen=True):
    revision: Name

    def run(self, request: PanelRequest) -> object:
        return {"revision": request.memory.undo(self.revision).id}


class Publish(Operation, frozen=True):
    ids: Names

    def run(self, request: PanelRequest) -> object:
        return _done(request, "publish", request.memory.publish(*self.ids)[0])


class Reject(Operation, frozen=True):
    ids: Names

    def run(self, request: PanelRequest) -> object:
        return _done(request, "reject", request.memory.reject(*self.ids)[0])


class Accept(Operation, frozen=True):
    def run(self, request: PanelRequest) -> object:
        return {"count": request.memory.accept()}


class Forget(Operation, frozen=True):
    """Only a preview, unless `confirmed`."""

    target: str
    confirmed: bool = False

    def run(self, request: PanelRequest) -> object:
        found = memory_of(request.localised).forget(self.target, dry_run=not self.confirmed)
        return {
            "count": len(found.erased),
            "files": len({item.file for item in found.erased}),
            "items": [] if self.confirmed else found.erased[:_PREVIEWED],
            "unreached": found.unreached,
        }


class Switch(Operation, frozen=True):
    on: bool

    def run(self, request: PanelRequest) -> object:
        request.memory.switch(request.session, on=self.on)
        return {"on": self.on}


OPERATIONS = (Add, Edit, Move, Remove, Undo, Publish, Reject, Accept, Forget, Switch)
