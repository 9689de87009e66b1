"""Everything that an operation on one project's memory needs, in one value."""

from __future__ import annotations

import copy
import datetime as dt
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from dsh_memory.config import Settings, checked_path
from dsh_memory.core import openai_model
from dsh_memory.core.host_protocol import Host
from dsh_memory.core.model import Model
from dsh_memory.i18n import DshMemoryError, Notice, say
from dsh_memory.search.finder import Finder
from dsh_memory.store import exclusions, home, ledger, places, safety_copy, scaffold, sections, topics, transaction
from dsh_memory.store.editor import Editor, new_change_id
from dsh_memory.store.layer import Layer
from dsh_memory.store.ledger import Author
from dsh_memory.store.records import Message, Scope

Clock = Callable[[], dt.datetime]
Editors = dict[Scope, Editor]


class Context(Struct, kw_only=True):
    home: Path
    settings: Settings
    project: Layer
    global_layer: Layer
    finder: Finder
    model: Model | None = None
    host: Host | None = None
    clock: Clock | None = None
    started: dt.datetime | None = None  # when the host started
    warnings: list[Notice] = []  # about the settings
    session: str | None = None  # the conversation that asks; None is the owner, outside any
    with_stranger: bool = False  # the conversation at hand came through a channel, and is not the owner's
    said: Sequence[Message] = ()  # the user's part of its open turn
    on_revision: Callable[[str], object] | None = None  # is told the id of each change to notes
    workspace: Path | None = None  # where the caller works. Linked work trees share a project, but not a branch

    @classmethod
    def open(
        cls,
        workspace: str | os.PathLike[str],
        dsh_home: Path,
        settings: Settings,
        warnings: list[Notice],
        *,
        model: Model | None,
        clock: Clock | None,
        host: Host | None = None,
        started: dt.datetime | None = None,
        finder: Finder | None = None,
        global_layer: Layer | None = None,
    ) -> Context:
        """The one way to make one. A host passes the `finder` and `global_layer` that all its projects share."""
        folder = checked_path(workspace)
        place = places.locate(dsh_home, folder, settings)
        context = cls(
            home=dsh_home,
            settings=settings,
            project=home.project_layer(dsh_home, place, settings),
            global_layer=global_layer or home.global_layer(dsh_home, settings),
            finder=finder or Finder(settings),
            model=model or openai_model.from_settings(settings),
            host=host,
            clock=clock,
            started=started,
            warnings=warnings,
            workspace=folder,
        ).at(place)
        safety_copy.expire(context.global_layer, context.now())
        return context

    def at(self, place: places.Place) -> Context:
        """The same, with the project's layer opened at `place`."""
        other = self.but(project=home.project_layer(self.home, place, self.settings))
        for layer in (other.project, other.global_layer):
            scaffold.check_format(layer)
            transaction.recover(layer)
        home.settle(self.home, place, other.project)
        return other

    def but(self, **changes: Any) -> Context:
        """A copy with other values for some fields."""
        other = copy.copy(self)
        for name, value in changes.items():
            setattr(other, name, value)
        return other

    def now(self) -> dt.datetime:
        return self.local(self.clock()) if self.clock else dt.datetime.now(self.settings.zone)

    def local(self, time: dt.datetime) -> dt.datetime:
        zone = self.settings.zone
        return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)

    def say(self, key: str, /, **values: object) -> str:
        return say(self.settings.spoken_language, key, **values)

    def explain(self, error: DshMemoryError) -> str:
        return error.notice.say(self.settings.spoken_language)

    def diagnose(self, level: str, event: str, details: dict[str, object]) -> None:
        if self.host:
            with suppress(OSError):
                self.host.diagnose(level, event, details)

    @property
    def state_dir(self) -> Path:
        return self.global_layer.state_dir

    @property
    def has_shared_audience(self) -> bool:
        """Strangers talk to this agent, or in the conversation at hand."""
        return self.with_stranger or self.settings.audience == "shared"

    @property
    def faces_strangers(self) -> bool:
        """Strangers talk to this agent, and it is one of its conversations that asks."""
        return self.has_shared_audience and self.session is not None

    @property
    def layers(self) -> list[Layer]:
        """What this project reads."""
        return [self.project] if self.has_shared_audience else [self.project, self.global_layer]

    @property
    def excluded(self) -> exclusions.Exclusions:
        return exclusions.read(self.global_layer)

    @property
    def exclusions_version(self) -> object:
        """Differs after a `forget` or a switch. Work that was done outside the lock is then out of date."""
        return self.global_layer.stamp(exclusions.FILE)

    def require_enabled(self) -> None:
        if not self.settings.notes_enabled:
            raise DshMemoryError("input.disabled")

    def layer(self, scope: str) -> Layer:
        if scope not in ("project", "global"):
            raise DshMemoryError("input.choice", name="scope", value=str(scope)[:40], allowed="project, global")
        if scope == "global" and self.has_shared_audience:
            raise DshMemoryError("input.noGlobal")
        return self.project if scope == "project" else self.global_layer

    def within(self, scope: str | None) -> list[Layer]:
        return self.layers if scope is None else [self.layer(scope)]

    def every_layer(self) -> list[Layer]:
        """This project, every other one that this machine knows, and the global layer last."""
        others = [layer for layer in home.known_layers(self.home, self.settings) if layer.root != self.project.root]
        return [self.project, *others, self.global_layer]

    @contextmanager
    def changing(self, layer: Layer) -> Iterator[transaction.Transaction]:
        """A transaction that stores something new, which the master switch forbids."""
        self.require_enabled()
        home.introduce(layer, self.global_layer)
        with transaction.change(layer) as opened:
            yield opened

    def _latest_change(self) -> str:
        ids = [key for layer in self.layers for key in ledger.read(layer).change_ids(1)]
        return max([*ids, *sections.read(self.project).change_ids(1)], default="")

    @contextmanager
    def editing(
        self, author: Author, layers: Sequence[Layer], session: str = "", *, follows: str = ""
    ) -> Iterator[Editors]:
        """Editors for `layers`, whose changes share one id in the history."""
        with ExitStack() as stack:
            ordered = sorted(layers, key=lambda layer: layer.scope == "global")
            opened, now = [stack.enter_context(self.changing(layer)) for layer in ordered], self.now()
            change_id = new_change_id(now, self._latest_change())
            editors: Editors = {
                each.layer.scope: Editor(each, author, now, change_id, session, follows) for each in opened
            }
            yield editors
            for editor in editors.values():
                editor.finish()
            if len(editors) == 2 and editors["global"].changes:
                editors["project"].transaction.commit_with(editors["global"].transaction, change_id)
        if self.on_revision and any(editor.changes for editor in editors.values()):
            self.on_revision(change_id)
        for editor in editors.values():
            if editor.changes or editor.layer is self.project:
                topics.refresh(editor.layer, now.date())


def place_of(workspace: str | os.PathLike[str], dsh_home: Path, settings: Settings) -> places.Place:
    """Raises for a path that is not UTF-8, since the files that name a project could not hold it."""
    return places.locate(dsh_home, checked_path(workspace), settings)
