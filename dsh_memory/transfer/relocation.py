"""`restore` and `relocate`.

Each takes many commits. Memory that is used half-way has two versions, and joining them would distil turns twice and
bring back removed notes. So each is written down first, and whoever next opens the project finishes what a crash left.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import disk, home, moving, places, safety_copy, topics


def _intent(context: Context) -> Path:
    return context.state_dir / "moves" / disk.digest(os.fsencode(context.project.project or context.project.root))


@contextmanager
def _written_down(context: Context, what: str) -> Iterator[None]:
    path = _intent(context)
    with disk.explained(path), disk.lock(path.with_suffix(".lock")):
        disk.replace(path, what.encode(), locked=True)
        try:
            yield
        except Exception:  # the user is told, and no later turn should wait for it to fail again
            path.unlink()
            raise
        path.unlink()


def finish_cut_off(context: Context) -> Context | None:
    """If there was a move to finish, the context on the layer's place after it. It costs one look otherwise."""
    path = _intent(context)
    if not disk.stamp(path):
        return None
    with suppress(DshMemoryError, OSError), disk.lock(path.with_suffix(".lock"), 0):  # held while its maker lives
        what = disk.read_bytes(path).decode(errors="replace")
        try:
            if what == "restore":
                _restore(context)
            elif what in ("inside", "home"):
                context = _relocate(context, what)
        except DshMemoryError as error:
            context.project.warn("move", error.notice)
        path.unlink(missing_ok=True)
        return context
    return None


def restore(context: Context, *, discard: bool) -> int:
    if not discard:
        with _written_down(context, "restore"):
            return _restore(context)
    copies = [copy.layer for copy in safety_copy.restorable(context.project)]
    count = sum(len(safety_copy.files(copy)) for copy in copies)
    for copy in copies:
        safety_copy.discard(copy)
    return count


def _restore(context: Context) -> int:
    layer = context.project
    if count := moving.restore(layer):
        home.register(layer)
        topics.refresh(layer, context.now().date())
    return count


def relocate(context: Context, store: str) -> Context:
    """Returns the context on the layer's new place."""
    with _written_down(context, store):
        return _relocate(context, store)


def _relocate(context: Context, store: str) -> Context:
    layer, settings = context.project, context.settings
    if Path(settings.notes_dir).expanduser().is_absolute() or layer.project is None:
        raise DshMemoryError("relocate.absolute")
    if not layer.accepted:
        raise DshMemoryError("status.unaccepted")
    place = places.locate(context.home, layer.tree or layer.project, settings)
    if store == "inside":
        is_global = place.inside.resolve() == context.global_layer.root
        if obstacle := "global" if is_global else places.obstacle(place.project, place.inside):
            raise DshMemoryError(f"place.{obstacle}", wanted=str(place.inside), path=str(place.at_home))
    roots = dict.fromkeys((place.inside.resolve() if store == "inside" else place.at_home, place.root, *place.others))
    target, *sources = (home.layer_at(context.home, root, place.project, place.tree, settings) for root in roots)
    with context.changing(target):  # a layer that exists is found there from now on, even an empty one
        pass
    for source in sources:
        if source.root.is_dir():
            moving.move(source, target)
            context.finder.purge([source])
    topics.refresh(target, context.now().date())
    return context.at(places.locate(context.home, place.tree, settings))
