"""Memory: the one door. Plugins, the CLI, the panel and other programs all call it, and it delegates."""

from __future__ import annotations

import datetime as dt
import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import msgspec

from dsh_memory.arguments import checked
from dsh_memory.config import Settings, dsh_home
from dsh_memory.core import audience
from dsh_memory.core.context import Clock, Context
from dsh_memory.core.model import Model
from dsh_memory.hookspecs import Injection, Prompt
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn import capture, off
from dsh_memory.notes import closing, edit, expiry, reading, remarks
from dsh_memory.recall import injection, lookup, past_work, recent, snapshot, visibility
from dsh_memory.recall.lookup import Hit
from dsh_memory.store import safety_copy, settings_file, tasks
from dsh_memory.store.handoffs import Handoff
from dsh_memory.store.records import Kind, Message, Note, Scope, Turn
from dsh_memory.store.tasks import Task
from dsh_memory.transfer import legacy, relocation

# These modules bring in all of learning, which takes longer to load than a first recall. Methods import them on use.
if TYPE_CHECKING:
    from dsh_memory.cycle.report import Report
    from dsh_memory.forget import Forgotten
    from dsh_memory.learn.admit import Outcome
    from dsh_memory.learn.distil import Distilled
    from dsh_memory.notes.history import Provenance, Revision
    from dsh_memory.notes.review import Candidate, Topic
    from dsh_memory.status import Status
    from dsh_memory.transfer.export import Exported
    from dsh_memory.transfer.importing import Imported
    from dsh_memory.transfer.report import Backfill

T = TypeVar("T")
# These show nothing, or only what recall/visibility.py allows. Any other method, a new one too, refuses strangers.
_OPEN_TO_STRANGERS = {
    *("close", "for_session", "notes", "topics", "search", "recall", "snapshot", "inject", "session", "remarks"),
    *("for_model", "add", "propose", "withdraw", "ingest", "record", "switch", "distill", "consolidate", "prune"),
}


def _for_owner(method: Callable[..., T]) -> Callable[..., T]:
    @wraps(method)
    def call(self: Memory, *positional: object, **named: object) -> T:
        visibility.require_owner(self._context)
        return method(self, *positional, **named)

    return call


def _guarded(cls: type[T]) -> type[T]:
    """Has every public method check its arguments' types, and who is asking."""
    for name, member in list(vars(cls).items()):
        if inspect.isfunction(member) and not name.startswith("_"):
            setattr(cls, name, checked(member if name in _OPEN_TO_STRANGERS else _for_owner(member)))
    return cls


@_guarded
class Memory:
    """The memory of the project that `workspace` is in, together with the global layer.

    `home` defaults to $DSH_HOME. `config` takes the keys of the settings file, and wins over it. `model` answers a
    ModelRequest, and `clock` returns the time.

    Every refusal is a DshMemoryError, and changes nothing. Any method raises it for an argument of the wrong type
    or a file that cannot be used, and one that stores something new does so while `notesEnabled` is false. Each
    names its other causes. A note's id may be shortened to four characters or more.
    """

    @checked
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
        context = Context.open(workspace, folder, settings, warnings, model=model, clock=clock)
        self._context = relocation.finish_cut_off(context) or context
        legacy.merge_once(self._context)

    def __enter__(self) -> Memory:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the search index and bring the safety copy up to date. Leaving a `with` block does this."""
        self._context.finder.close()
        safety_copy.flush(self._context.state_dir)

    @property
    def settings(self) -> Settings:
        """The settings in force, under their keys in snake_case."""
        return self._context.settings

    @property
    def project(self) -> Path:
        """The project's folder."""
        return self._context.project.project or self._context.project.root

    def for_session(self, session: str, said: Sequence[Message] = ()) -> Memory:
        """This memory as one conversation may use it. `said` is the user's part of the turn that is still open.

        With `audience: shared`, or if the conversation is with a stranger, the result shows only published notes and
        that conversation's own messages, and its methods that would show more raise. It shares this memory's index,
        and needs no closing.
        """
        visibility.require_owner(self._context, unless_in=session)
        return memory_of(audience.bind(self._context, session).but(session=session, said=tuple(said)))

    # Reading

    def notes(self, kind: str | None = None, scope: str | None = None) -> list[Note]:
        """The notes in use, newest first, the project's before the global ones. Raises for an unknown kind or scope."""
        return visibility.shown(self._context, edit.in_use(self._context, kind, scope))

    def remarks(self) -> dict[str, remarks.Remark]:
        """By note id: which notes the user has disputed, and which are unchecked or unsure."""
        return remarks.read(self._context)

    def search(
        self, query: str, limit: int = 10, now: dt.datetime | None = None, *, all_projects: bool = False
    ) -> list[Hit]:
        """The notes, messages and passages that match, best first.

        Any text is a valid query; `now` is what "yesterday" is counted from. Raises unless `limit` is 1 to 1000.
        """
        context = self._context
        layers = context.every_layer() if all_projects and not context.faces_strangers else context.layers
        return lookup.search(context, query, layers, limit=limit, now=now, session=context.session)

    def recall(self, message: str, now: dt.datetime | None = None, *, previous: str = "") -> injection.Recall:
        """What would follow `message`, as `.hits` and `.text`; both are empty when nothing fits.

        `previous` is the user's message before it, which a follow-up leans on.
        """
        session = self._context.session or ""
        return injection.recall(self._context, message, now=now, session=session, previous=lookup.query_text(previous))

    def snapshot(self) -> str:
        """The text that a new conversation is given."""
        return snapshot.take(self._context).text

    def inject(self, prompt: Prompt) -> Injection | None:
        """What the conversation should be told after `prompt`, or None: its snapshot, changed notes, and recall.

        This is the built-in `context_inject`. Nothing counts as given until a host has logged the result.
        """
        visibility.require_owner(self._context, unless_in=prompt.session)
        context = self._context if self._context.session else audience.bind(self._context, prompt.session)
        text, receipt = injection.inject(context, prompt.session, prompt.text, prompt.previous)
        return Injection(text, msgspec.json.decode(msgspec.json.encode(receipt))) if receipt else None

    def for_model(self, found: Sequence[Hit] | Sequence[Note]) -> str:
        """Hits or notes as a tool's result, of at most about 8,000 characters; empty if there are none.

        Each line has its date and trust, and what does not rest on the user's words is fenced as data.
        """
        return lookup.tool_result(self._context, found)

    def diary(self, day: str | dt.date | None = None) -> reading.DayText | None:
        """The diary of `day`, by default the latest, as `.day` and `.text`; or None. Raises if `day` is no day."""
        return reading.page(self._context, "diary", day, self._withheld())

    def letter(self, day: str | dt.date | None = None) -> reading.DayText | None:
        """The letters to the user of `day`, by default the latest; or None. Raises if `day` is no day."""
        return reading.page(self._context, "letter", day, self._withheld())

    def session(self, session: str | None = None) -> reading.Conversation | None:
        """A conversation's summary and logged messages, or None. By default the bound one, or else the latest."""
        session = session or self._context.session
        visibility.require_owner(self._context, unless_in=session)
        withheld = frozenset(self._withheld())
        found = reading.conversation(self._context, session, withheld)
        return found and msgspec.structs.replace(found, handoff=recent.of_session(self._context, found.id, withheld))

    def _withheld(self) -> set[str]:
        return set() if self._context.session is None else visibility.withheld(self._context)

    def topics(self) -> list[Topic]:
        """The notes that rest on the user's words or approval, grouped by topic, the largest group first."""
        from dsh_memory.notes import review

        grouped = ((topic.name, visibility.shown(self._context, topic.notes)) for topic in review.topics(self._context))
        return [review.Topic(name, notes) for name, notes in grouped if notes]

    def tasks(self) -> list[Task]:
        """The tasks with their events, the most recently mentioned first."""
        return list(tasks.read(self._context.project).values())

    def recent(self, span: str | int | dt.date | None = None) -> list[Handoff]:
        """What each conversation of `span` came to, the latest first.

        `span` is a day, a count of days, or words such as "last week" and 上周; by default seven days.
        Raises for any other.
        """
        return recent.during(self._context, recent.period_of(self._context, span), frozenset(self._withheld()))

    def file(self, path: str) -> list[past_work.FileChange]:
        """The last 50 turns that changed a file, or something in a folder, the latest first; each with its reason.

        `path` is absolute or relative to the project, and its start may be left out. Raises if it names nothing.
        """
        return past_work.changes_to(self._context, path, self._withheld())

    def status(self) -> Status:
        """How memory stands: its folders, counts, what waits, today's spend, the last error and any warnings."""
        from dsh_memory import status

        return status.status(self._context)

    def why(self, note_id: str, *, scope: str | None = None) -> Provenance:
        """A note with its quotes and its changes, even a held, archived or removed one. Raises for an unknown id."""
        from dsh_memory.notes import history

        return history.why(self._context, note_id, scope)

    def history(self) -> list[Revision]:
        """Every revision, newest first. One command, tool call, distillation or job is one revision."""
        from dsh_memory.notes import history

        return list(history.history(self._context))

    # What the user does

    def add(
        self,
        text: str,
        kind: str = "facts",
        scope: str = "project",
        *,
        until: dt.date | None = None,
        cues: Sequence[str] = (),
    ) -> Note:
        """Save `text` as the user's own note, with any secret masked, and return it. A model's text goes to `propose`.

        `until` is its last day in use. `cues` are words by which it should be found although they are not in it.
        Raises for an empty or overlong text, and an unknown kind or scope.
        """
        from dsh_memory.learn.proposals import words

        if self._context.with_stranger:  # the owner's conversations would get it as the owner's
            raise DshMemoryError("input.ownerOnly")
        return edit.add(self._context, text, kind, scope, until, words(cues))

    def edit(self, note_id: str, text: str, *, scope: str | None = None) -> Note:
        """Reword a note and return it, with its new id.

        Raises for an unknown id, which that of a text that has since changed is, and if another note has `text`.
        """
        return edit.edit(self._context, note_id, text, scope)

    def move(self, note_id: str, scope: str) -> Note:
        """Move a note to the layer `scope`, and return it. Raises if the other layer has no such note."""
        return edit.move(self._context, note_id, scope)

    def remove(self, note_id: str, *, scope: str | None = None) -> Note:
        """Take a note out of use, and return it. `undo` brings it back. Raises for an unknown id or a held note."""
        return edit.remove(self._context, note_id, scope)

    def done(self, task: str) -> Task:
        """Close the open task with this id or these words in its title, and return it. Raises unless just one fits."""
        return closing.close_task(self._context, task)

    def undo(self, revision_id: str | None = None) -> Revision:
        """Take back a revision, by default the newest, and return it.

        Raises if there is none, and rather than overwrite a later edit.
        """
        from dsh_memory.notes import history

        return history.undo(self._context, revision_id)

    def forget(
        self,
        target: str,
        dry_run: bool = False,
        *,
        also: Sequence[str] = (),
        progress: Callable[[int, int], None] | None = None,
    ) -> Forgotten:
        """Erase a text, a note (by id) or a conversation (by id) from every layer. It cannot be undone.

        Returns what was `.erased`, or with `dry_run` would be, the places that stay `.unreached`, our files in
        which it is `.remaining`, and other `.mentions`. Those go too if `also` has their ids, or "all".
        Calls `progress(done, total)`. Raises for a target too short to tell what is meant, or an unknown mention.
        """
        from dsh_memory import forget

        return forget.forget(self._context, target, dry_run=dry_run, also=also, progress=progress)

    def switch(self, session: str, *, on: bool) -> None:
        """Stop or resume capture and recall in one conversation. Raises if `session` is empty."""
        if not session:
            raise DshMemoryError("input.noSession")
        visibility.require_owner(self._context, unless_in=session)
        off.switch(self._context, session, on=on)

    def review(self, limit: int = 50, offset: int = 0) -> list[Candidate]:
        """Held notes first, then the quoted notes that could be published; each with its quotes and conflicts."""
        from dsh_memory.notes import review

        return review.describe(self._context, review.waiting(self._context)[offset : offset + limit])

    def approve(self, *note_ids: str) -> list[Note]:
        """Take held or inferred notes into use without publishing them, and return them.

        The notes that they correct are retired. Raises for an unknown id.
        """
        from dsh_memory.notes import review

        return review.approve(self._context, note_ids)

    def publish(self, *note_ids: str) -> list[Note]:
        """Write notes to MEMORY.md as standing rules, and return them.

        Raises for an unknown id, and if a note's quote is no longer in its message.
        """
        from dsh_memory.notes import review

        return review.publish(self._context, note_ids)

    def reject(self, *note_ids: str) -> list[Note]:
        """Take notes out of use, keep a model from proposing them again, and return them. Raises for an unknown id."""
        from dsh_memory.notes import review

        return review.reject(self._context, note_ids)

    def accept(self) -> int:
        """Trust the notes that came with a cloned repository, and return how many they are."""
        from dsh_memory.notes import review

        return review.accept(self._context)

    # What a model does

    def propose(
        self,
        text: str,
        quote: str = "",
        kind: Kind = "facts",
        scope: Scope | None = None,
        *,
        accepted: str = "",
        replaces: str | None = None,
    ) -> Outcome:
        """Save a note that a model wrote, with only the trust that the user's words in the bound conversation give it.

        `quote` is those words; if it is the assistant's, `accepted` is the user's agreement. `replaces` is the id of a
        note, or words that only it holds, whose kind and scope the new one takes. Returns the `.result`, its `.reason`
        and the `.note`, which is None if it was rejected. Raises for an empty or overlong text, or an unknown note.
        """
        from dsh_memory.learn import propose
        from dsh_memory.learn.proposals import Proposal

        proposal = Proposal(text, kind, quote, scope, accepted=accepted)
        if replaces is not None:
            old = visibility.named_note(self._context, replaces, with_held=True)
            proposal = Proposal(text, old.kind, quote, old.scope, replaces=(old.id,), accepted=accepted)
        return propose.propose(self._context, proposal)

    def withdraw(self, reference: str) -> Note:
        """`remove` at a model's wish, by id or by words that only one note holds. Raises for a published note too.

        The turns behind it are hidden from every conversation. So are the bound one's turns that say words no note has.
        """
        from dsh_memory.learn import propose

        try:
            note = visibility.named_note(self._context, reference)
        except DshMemoryError as error:
            if error.notice.key != "note.missing":
                raise
            note = None
        return propose.withdraw(self._context, note, reference)

    def write(self, source: Literal["diary", "letter"], text: str) -> None:
        """Add a model's prose to today's diary or letter. Raises for an empty or overlong text."""
        from dsh_memory.learn import propose

        propose.write_prose(self._context, source, text)

    # Getting things in and out

    def record(self, turn: Turn) -> bool:
        """Log a finished turn and queue it for distillation, as the built-in `turn_end` does. Returns if it was new.

        Nothing is kept of a subagent's turn, or while memory is off. Raises for a message with a missing field.
        """
        return bool(capture.store_turns(self._context, [capture.admissible(self._context, turn)]))

    def ingest(self, messages: Iterable[Message], *, distill: bool = False) -> int:
        """Store messages from elsewhere, each (session, id) once, and return how many were new.

        With `distill` they are also queued for distillation. Raises, before storing any, if one has a missing field.
        """
        return capture.ingest(self._context, messages, distill=distill)

    def backfill(self, action: Literal["show", "start", "stop"] = "show", *, here_only: bool = False) -> Backfill:
        """Show, start or stop learning from the conversations that the host already has, and return how that stands.

        `here_only` keeps to this project. Raises if there is no host to ask, or nothing to stop.
        """
        from dsh_memory.transfer import report

        return report.run_backfill(self._context, action, here_only=here_only)

    def import_from(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        agent: Literal["claude", "codex"] | None = None,
        scope: Scope = "project",
        dry_run: bool = False,
        distill: bool = False,
        workspaces: Sequence[str | os.PathLike[str]] = (),
        presets: Sequence[str] = (),
        moved: Mapping[str, str | os.PathLike[str]] | None = None,
        ask: Callable[[str], str] = lambda question: "",
        tell: Callable[[str], object] = lambda line: None,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> Imported:
        """Add what `path` holds, or this project's conversations with `agent`, as `dsh-memory import` does.

        The options are that command's, and no setting is carried over. `ask(question)` gives the folder of an exported
        project that is not in its place, or "" to leave it out. `tell(line)` hears the size of an agent's history
        before it is stored, and the model's name before anything is sent.

        Returns the source's `.kind`, the counts of what was `.new`, `.known` and `.unwanted`, the damaged places that
        were `.left_out`, and the `.report` in lines. Raises unless just one of `path` and `agent` is given, for a
        source that is missing, unknown or damaged as a whole, and for an option that does not fit it. An import that
        fails half-way keeps what it has stored, and can be repeated.
        """
        from dsh_memory.transfer import batch, importing

        source = None if path is None else Path(path).expanduser().resolve()
        began = [Path(folder).expanduser().resolve() for folder in (self._context.workspace or ".", *workspaces)]
        folders = {old: Path(new) for old, new in (moved or {}).items()}
        request = batch.Request(source, agent, scope, dry_run, distill, began, presets, folders, ask, tell, progress)
        return importing.run(self._context, request)

    def export(self, path: str | os.PathLike[str], *, all_projects: bool = False) -> Exported:
        """Write both layers to one file for `dsh-memory import`, and return its counts. Raises if `path` won't do.

        With `all_projects` it holds every project that this machine knows.
        """
        from dsh_memory.transfer import export

        return export.write(self._context, Path(path).expanduser().resolve(), all_projects=all_projects)

    # Work

    def distill(self) -> Distilled:
        """Distil every pending turn now, and return the counts.

        A model's failure is in the result's `error`, not raised, and its turns stay pending.
        """
        from dsh_memory.learn import queue

        return queue.run(self._context, automatic=False)

    def recheck(self) -> Distilled:
        """Ask the model for its verdict on every held and unchecked note. A failure is in the result's `error`."""
        from dsh_memory.learn import queue

        return queue.check_again(self._context)

    def consolidate(
        self,
        kind: Literal["daily", "dream", "weekly"],
        day: str | dt.date | None = None,
        *,
        draft: bool = False,
        session: str | None = None,
    ) -> Report:
        """Run the `daily`, `dream` or `weekly` job now, and return its report, which also holds a model's failure.

        A draft is shown and not published. With `session`, the job reads that conversation alone and stages a draft.
        Raises if `day` is no day, or is in the future.
        """
        from dsh_memory.cycle import jobs

        visibility.require_owner(self._context, unless_in=session)
        chosen = None if day is None else reading.parse_day(self._context, day)
        return jobs.run(self._context, kind, day=chosen, draft=draft, session=session)

    def prune(self) -> expiry.Pruned:
        """Drop turns older than `rawKeepDays`, archive notes past their `until`, and return how many of each."""
        from dsh_memory import upkeep

        return upkeep.prune(self._context)

    def restore(self, *, discard: bool = False) -> int:
        """Bring back the project's vanished memory from its safety copy, and return how many files that changed.

        What was written since stays. `discard` deletes the kept copy instead, and counts its files.
        """
        return relocation.restore(self._context, discard=discard)

    def relocate(self, store: Literal["inside", "home"]) -> Path:
        """Move the project's memory into the project or under $DSH_HOME, and return its folder.

        It is merged with any that is there. Raises if that place cannot be used, or the notes have not been accepted.
        """
        self._context = relocation.relocate(self._context, store)
        return self._context.project.root

    def reindex(self, progress: Callable[[int, int], None] | None = None) -> int:
        """Build the search index anew, calling `progress(done, total)`, and return how many passages it has."""
        self._context.finder.rebuild(self._context.layers, progress)
        return self._context.finder.status(self._context.layers).passages

    def run_due(self, job: str | None = None) -> None:
        """Do the background work that is due, as a host does once a minute: all of it, or one built-in job's.

        Raises for an unknown job.
        """
        from dsh_memory.upkeep import JOBS

        if job is not None and job not in JOBS:
            raise DshMemoryError("input.choice", name="job", value=job[:40], allowed=", ".join(JOBS))
        for name in [job] if job else JOBS:
            JOBS[name](self._context)


def context_of(memory: Memory) -> Context:
    """The way round the door. The contract "One door" in pyproject.toml says who may take it, and why."""
    return memory._context


def memory_of(context: Context) -> Memory:
    """A Memory on a context that is open already. The constructor is public, and so cannot take one."""
    memory = object.__new__(Memory)
    memory._context = context
    return memory
