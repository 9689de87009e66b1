"""`restore` and `relocate`."""

from __future__ import annotations

from pathlib import Path

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import home, moving, places, safety_copy, topics


def restore(context: Context, *, discard: bool) -> int:
    layer = context.project
    if discard:
        copies = [copy.layer for copy in safety_copy.restorable(layer)]
        count = sum(len(safety_copy.files(copy)) for copy in copies)
        for copy in copies:
            safety_copy.discard(copy)
    elif count := moving.restore(layer):
        home.register(layer)
        topics.refresh(layer, context.now().date())
    return count


def relocate(context: Context, store: str) -> Context:
    """Returns the context on the layer's new place."""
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
