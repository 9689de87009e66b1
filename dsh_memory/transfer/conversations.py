"""The one way in for conversations of every format: read a turn at a time, filter it, and store it in parts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path

from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.learn import capture
from dsh_memory.store import disk, turns, work
from dsh_memory.store.records import Logged, Message, Turn
from dsh_memory.transfer import backlog, streams
from dsh_memory.transfer.batch import Advance, ImportCounts, ImportSource, Progress, Request
from dsh_memory.transfer.chat_formats import chatgpt, claude

APPS = (chatgpt, claude)
_CHARS_PER_COMMIT = 4_000_000  # a live turn waits for the lock no longer than one of these takes
_CHARS_AROUND_A_MESSAGE = 400


def export_turns(path: Path, source: ImportSource, advance: Advance) -> Iterator[Turn]:
    title, is_whole = "", True
    for name, item in streams.objects(path, advance):
        app = next((app for app in APPS if item and app.KEY in item), None)
        said = None
        if app and item:
            with suppress(LookupError, TypeError, AttributeError, ValueError):
                said = list(app.messages(item))
                source.recognised(app.NAME)
                title, is_whole = str(item.get("title") or item.get("name") or "…")[:60], True
        if said is None and is_whole:
            source.leave_out(
                Notice("import.badConversation" if title else "import.badStart", {"path": name, "title": title})
            )
            is_whole = False
        yield from _numbered(said or [])


def _numbered(said: list[Message]) -> Iterator[Turn]:
    """A message that was only a file or a picture still begins a turn, or its answer would be lost."""
    # The log is read in the order of time, and an export may date an answer before its question.
    said = list(accumulate(said, lambda before, message: replace(message, time=max(before.time, message.time))))
    starts = [at for at, message in enumerate(said) if message.is_human]
    for number, (start, end) in enumerate(pairwise([*starts, len(said)]), 1):
        asked = replace(said[start], text=said[start].text.strip() or "[attachment]")
        yield Turn(asked.session, number, [asked, *said[start + 1 : end]])


def store(context: Context, source: ImportSource, request: Request) -> tuple[ImportCounts, backlog.Backlog]:
    """Also returns the turns that are not distilled yet. JSONL has no turns: its new messages join the queue."""
    counts, waiting, layer, log = ImportCounts(), backlog.Backlog(), context.project, context.settings.raw_enabled
    queue = request.distill and (source.kind == "messages" or not log)
    context.require_enabled()
    if not (log or queue):
        raise DshMemoryError("input.noLog")
    before = context.exclusions_version
    for part in _parts(_admitted(context, _turns(source, request.progress), counts)):
        fresh = {message.key for message in turns.unseen(layer, (message for turn in part for message in turn))}
        numbered = [turn for turn in part if turn[0].turn]
        # A hook may have cut the replies otherwise, so a turn that it recorded is left as it is.
        ours = {turn[0].key for turn in backlog.marked(layer, numbered, backlog.IMPORTED)} | fresh
        new = [message for turn in part if turn[0].key in ours for message in turn if message.key in fresh]
        counts.new["messages"] += len(new)
        counts.known["messages"] += sum(map(len, part)) - len(new)
        numbered = [turn for turn in numbered if turn[0].key in ours and not queue]
        waiting.add(context, numbered)
        if new and not request.dry_run:
            with context.changing(layer) as transaction:
                if context.exclusions_version != before:  # the filtering is done outside the lock
                    raise DshMemoryError("import.overtaken")
                work.add(transaction, turns.store(transaction, new, log=log, queue=queue))
                backlog.mark(transaction, numbered, backlog.IMPORTED)
    return counts, waiting


def _turns(source: ImportSource, progress: Progress) -> Iterator[Turn]:
    sizes = {path: (disk.stamp(path) or (0, 0))[1] for path in source.files}
    done, total = 0, sum(sizes.values())
    for path, read in source.files.items():
        try:
            yield from read(path, source, partial(lambda start, at: progress(start + at, total), done))
        except DshMemoryError as error:
            source.leave_out(error.notice)
        progress(done := done + sizes[path], total)


def _admitted(context: Context, said: Iterator[Turn], counts: ImportCounts) -> Iterator[list[Logged]]:
    excluded = context.excluded
    given: set[int] = set()  # a fork repeats the messages before it
    unanswered: set[str] = set()  # a reply may repeat what it answers, so it goes with a message that was excluded
    for turn in said:
        if turn.number:
            keys = {hash((turn.session, message.id)) for message in turn.messages if not message.is_empty}
            if turn.subagent or keys <= given:
                continue
            given |= keys
            kept, count = capture.admissible(context, turn, imported=True), len(keys)
        else:
            message, count = capture.logged(context, turn.messages[0], imported=True), 1
            is_blocked = excluded.blocks(message) or (message.is_assistant and turn.session in unanswered)
            kept = [] if is_blocked or message.is_empty else [message]
            if not message.is_assistant:
                (unanswered.add if is_blocked else unanswered.discard)(turn.session)
        counts.unwanted["messages"] += count - len(kept)
        if kept:
            yield kept


def _parts(admitted: Iterator[list[Logged]]) -> Iterator[list[list[Logged]]]:
    part, size = [], 0
    for turn in admitted:
        part.append(turn)
        size += sum(len(m.text) + _CHARS_AROUND_A_MESSAGE * (1 + len(m.actions)) for m in turn)
        if size > _CHARS_PER_COMMIT:
            yield part
            part, size = [], 0
    yield part
