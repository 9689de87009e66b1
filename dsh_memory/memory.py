"""Memory: the one object that hooks, commands, the CLI and the panel call. It delegates."""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from dsh_memory.config import Settings, dsh_home
from dsh_memory.core import openai_model
from dsh_memory.core.context import Clock, Context
from dsh_memory.core.model import Model
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn import capture
from dsh_memory.notes import edit, expiry, reading, remarks
from dsh_memory.recall import injection, lookup
from dsh_memory.search.finder import Finder
from dsh_memory.store import exclusions, settings_file, tasks
from dsh_memory.store.home import find_project, global_layer, project_layer
from dsh_memory.store.records import Message, Note
from dsh_memory.store.tasks import Task
from dsh_memory.store.transaction import change
from dsh_memory.transfer import legacy

# These modules bring in all of learning, which takes longer to load than a first recall. Methods import them on use.
if TYPE_CHECKING:
    from dsh_memory.cycle.jobs import Report
    from dsh_memory.forget import Forgotten
    from dsh_memory.learn.distil import Distilled
    from dsh_memory.notes.history import Provenance, Revision
    from dsh_memory.notes.review import Candidate, Topic
    from dsh_memory.status import Status


class Memory:
    """The memory of the project that `workspace` is in, together with the global layer.

    `config` takes the keys of the settings file, and wins over it. A refusal raises DshMemoryError.
    """

    def __init__(
        self,
        workspace: str | os.PathLike[str] = ".",
        *,
        home: str | os.PathLike[str] | None = None,
        config: Mapping[str, Any] | None = None,
        model: Model | None = None,
        clock: Clock | None = None,
    ) -> None:
        folder = dsh_home(home)
        settings, warnings = settings_file.load(folder, config or {})
        project = find_project(Path(workspace).expanduser().resolve(), settings)
        self._context = Context(
            home=folder,
            settings=settings,
            project=project_layer(folder, project, settings),
            global_layer=global_layer(folder, settings),
            finder=Finder(settings),
            model=model or openai_model.from_settings(settings),
            clock=clock,
            warnings=warnings,
        )
        legacy.merge_once(self._context)

    def __enter__(self) -> Memory:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._context.finder.close()

    @property
    def settings(self) -> Settings:
        return self._context.settings

    @property
    def project(self) -> Path:
        """The project's folder."""
        return self._context.project.project or self._context.project.root

    def notes(self, kind: str | None = None, scope: str | None = None) -> list[Note]:
        """The notes in use, newest first, the project's before the global ones."""
        return edit.in_use(self._context, kind, scope)

    def add(
        self,
        text: str,
        kind: str = "facts",
        scope: str = "project",
        *,
        until: dt.date | None = None,
        cues: Sequence[str] = (),
    ) -> Note:
        """`cues` are words by which the note should be found although they are not in it."""
        from dsh_memory.learn.proposals import words

        return edit.add(self._context, text, kind, scope, until, words(cues))

    def edit(self, note_id: str, text: str, *, scope: str | None = None) -> Note:
        """The result has a new id. The id of a text that has since changed is refused."""
        return edit.edit(self._context, note_id, text, scope)

    def move(self, note_id: str, scope: str) -> Note:
        return edit.move(self._context, note_id, scope)

    def remove(self, note_id: str, *, scope: str | None = None) -> Note:
        """Can be undone. `forget` is for what must leave no trace."""
        return edit.remove(self._context, note_id, scope)

    def ingest(self, messages: Iterable[Message], *, distill: bool = False) -> int:
        """Store messages from elsewhere, each (session, id) once, and return how many were new."""
        return capture.ingest(self._context, messages, distill=distill)

    def search(
        self, query: str, limit: int = 10, now: dt.datetime | None = None, *, all_projects: bool = False
    ) -> list[lookup.Hit]:
        """Best first. Any text is a valid query; `now` is what "yesterday" is counted from."""
        layers = self._context.every_layer() if all_projects else self._context.layers
        return lookup.search(self._context, query, layers, limit=limit, now=now)

    def recall(self, message: str, now: dt.datetime | None = None, *, previous: str = "") -> injection.Recall:
        """What would follow `message`. `previous` is the user's message before it, which a follow-up leans on."""
        return injection.recall(self._context, message, now=now, previous=lookup.query_text(previous))

    def snapshot(self) -> str:
        """What a new conversation is given."""
        return injection.take_snapshot(self._context).text

    def diary(self, day: str | dt.date | None = None) -> reading.DayText | None:
        return reading.page(self._context, "diary", day)

    def letter(self, day: str | dt.date | None = None) -> reading.DayText | None:
        return reading.page(self._context, "letter", day)

    def session(self, session: str | None = None) -> reading.Conversation | None:
        return reading.conversation(self._context, session)

    def topics(self) -> list[Topic]:
        from dsh_memory.notes import review

        return review.topics(self._context)

    def tasks(self) -> list[Task]:
        """The most recently mentioned first."""
        return list(tasks.read(self._context.project).values())

    def status(self) -> Status:
        from dsh_memory import status

        return status.status(self._context)

    def why(self, note_id: str, *, scope: str | None = None) -> Provenance:
        from dsh_memory.notes import history

        return history.why(self._context, note_id, scope)

    def history(self) -> list[Revision]:
        from dsh_memory.notes import history

        return history.history(self._context)

    def undo(self, revision_id: str | None = None) -> Revision:
        """Take back a revision, by default the newest. Refuses rather than overwrite a later edit."""
        from dsh_memory.notes import history

        return history.undo(self._context, revision_id)

    def forget(self, target: str, dry_run: bool = False) -> Forgotten:
        """Erase a text, a note (by id) or a conversation (by id) from every layer. It cannot be undone."""
        from dsh_memory import forget

        return forget.forget(self._context, target, dry_run=dry_run)

    def switch(self, session: str, *, on: bool) -> None:
        """Stop or resume capture and recall in one conversation."""
        if not session:
            raise DshMemoryError("input.noSession")
        with change(self._context.global_layer) as transaction:
            exclusions.add(transaction, [exclusions.of("on" if on else "off", session, self._context.now())])

    def distill(self) -> Distilled:
        """Distil every pending turn now. A model's failure is in the result's `error`, and its turns stay pending."""
        from dsh_memory.learn import queue

        return queue.run(self._context, automatic=False)

    def recheck(self) -> Distilled:
        """Ask the model for its verdict on every held and unchecked note. A failure is in the result's `error`."""
        from dsh_memory.learn import queue

        return queue.check_again(self._context)

    def remarks(self) -> dict[str, remarks.Remark]:
        """By note id: which notes the user has disputed, and which are unchecked or unsure."""
        return remarks.read(self._context)

    def consolidate(
        self, kind: Literal["daily", "dream", "weekly"], day: str | dt.date | None = None, *, draft: bool = False
    ) -> Report:
        """Run the `daily`, `dream` or `weekly` job now. A draft is shown and not published."""
        from dsh_memory.cycle import jobs

        chosen = None if day is None else reading.parse_day(self._context, day)
        return jobs.run(self._context, kind, day=chosen, draft=draft)

    def review(self, limit: int = 50, offset: int = 0) -> list[Candidate]:
        """Held notes first, then the quoted notes that could be published."""
        from dsh_memory.notes import review

        return review.describe(self._context, review.waiting(self._context)[offset : offset + limit])

    def approve(self, *note_ids: str) -> list[Note]:
        """Take held or inferred notes into use without publishing them, and retire the notes that they correct."""
        from dsh_memory.notes import review

        return review.approve(self._context, note_ids)

    def publish(self, *note_ids: str) -> list[Note]:
        from dsh_memory.notes import review

        return review.publish(self._context, note_ids)

    def reject(self, *note_ids: str) -> list[Note]:
        from dsh_memory.notes import review

        return review.reject(self._context, note_ids)

    def accept(self) -> int:
        """Trust the notes that came with a cloned repository, and return how many they are."""
        from dsh_memory.notes import review

        return review.accept(self._context)

    def prune(self) -> expiry.Pruned:
        from dsh_memory.cycle import daily

        return expiry.prune(self._context, spared=daily.spared(self._context))


def context_of(memory: Memory) -> Context:
    """For dsh-memory's own plugins, panel and CLI, where they need more than the public methods."""
    return memory._context


def memory_of(context: Context) -> Memory:
    """A Memory on a context that shares its index and global layer with others, as in a host."""
    memory = Memory.__new__(Memory)
    memory._context = context
    return memory
