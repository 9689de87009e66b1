"""What each command does, put into words. They are plain text, as the chat shows no Markdown in a result."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable
from functools import cached_property

from dsh_memory.core.model import ModelError
from dsh_memory.hookspecs import Call, Reply
from dsh_memory.i18n import DshMemoryError, say
from dsh_memory.learn.distil import Distilled
from dsh_memory.memory import context_of
from dsh_memory.notes import reading, review
from dsh_memory.notes.history import Revision
from dsh_memory.notes.remarks import Remark
from dsh_memory.recall.lookup import Hit
from dsh_memory.store import tasks
from dsh_memory.store.editor import LIVE
from dsh_memory.store.ledger import Change
from dsh_memory.store.records import IN_USE, KINDS, Evidence, Note
from dsh_memory.text.strings import folded, one_line, shorten

_PAGE = 20
_LISTED_IN_CHAT = 100


def _count(words: str, default: int) -> int:
    if words and not (words.isdecimal() and len(words) < 9 and int(words) > 0):
        raise DshMemoryError("input.count", value=words[:40])
    return int(words or default)


def _kind(word: str) -> str | None:
    """The kind that a word names, also as a Chinese reply shows it."""
    return next((kind for kind in KINDS if word in (kind, say("zh", f"kind.{kind}"))), None)


class Replies:
    """One method for each command, named with a closing underscore that keeps it apart from the helpers."""

    def __init__(self, call: Call, flags: set[str]) -> None:
        self.memory, self.session, self.flags = call.memory, call.session, flags
        self.context = context_of(call.memory)
        self.say = self.context.say
        self.scope = next((scope for scope in ("global", "project") if scope in flags), None)

    def _lines(self, lines: Iterable[str], data: object, empty: str = "reply.nothing") -> Reply:
        return Reply("\n".join(lines) or self.say(empty), data)

    def _time(self, time: dt.datetime) -> str:
        return f"{self.context.local(time):%Y-%m-%d %H:%M}"

    @cached_property
    def _remarks(self) -> dict[str, Remark]:
        return self.memory.remarks()

    def _note(self, note: Note) -> str:
        remark = self._remarks.get(note.id, Remark()) if note.place in LIVE else Remark()
        labels = [self.say(f"kind.{note.kind}"), self.say(f"trust.{note.trust}")]
        labels += [self.say("scope.global")] if note.scope == "global" else []
        labels += [self.say(f"place.{note.place}")] if note.place not in ("current", "published") else []
        labels += [self.say("reply.until", date=note.until)] if note.until else []
        labels += [self.say(f"doubt.{remark.doubt}")] if remark.doubt else []
        parts = [note.id, str(note.date or ""), f"[{', '.join(labels)}]", note.text]
        if remark.rests_on and note.trust == "inferred":
            parts.append(self.say("reply.restsOn", quote=shorten(remark.rests_on.quote, 120)))
        if remark.dispute and remark.disputed_by:
            quote, day = shorten(remark.dispute.quote, 120), self.context.local(remark.dispute.time).date()
            parts.append(self.say("reply.disputed", quote=quote, date=day, id=remark.disputed_by.id))
        return " ".join(filter(None, parts))

    def _hit(self, hit: Hit) -> str:
        place = f" ({hit.project})" if hit.project not in ("", str(self.context.project.project)) else ""
        if hit.note:
            return self._note(hit.note) + place
        labels = filter(None, (self.say(f"source.{hit.source}"), hit.speaker, hit.session))
        text = hit.text.replace("\n", "\n  ") if hit.source == "task" else one_line(hit.text)
        return f"{hit.time.date() if hit.time else ''} [{', '.join(labels)}] {text}{place}".strip()

    def _quote(self, item: Evidence) -> str:
        quote = one_line(item.quote)
        return "  " + self.say(
            "reply.quote", quote=quote, speaker=item.speaker, time=self._time(item.time), session=item.session
        )

    def _change(self, change: Change) -> str:
        note, before = change.note, change.before
        text = f"{before.text} → {note.text}" if before and before.text != note.text else note.text
        period = f" ({note.date or '…'} – {note.until})" if note.place in ("replaced", "expired") else ""
        is_back = change.undoes and note.place in IN_USE and change.after and (not before or before.place not in IN_USE)
        action = self.say("reply.restored" if is_back else f"action.{change.action}")
        return f"{action} {note.id} {shorten(text, 200)}{period}"

    def _revision(self, revision: Revision) -> list[str]:
        undone = f" ({self.say('reply.undone')})" if revision.undone else ""
        heading = f"{revision.id} {self._time(revision.time)} {self.say(f'author.{revision.author}')}{undone}"
        details = [*map(self._change, revision.changes), *revision.files]
        more = [self.say("reply.more", count=len(details) - _PAGE)] if len(details) > _PAGE else []
        return [heading, *(f"  {line}" for line in details[:_PAGE] + more)]

    def _page(self, page: reading.DayText | None) -> Reply:
        return Reply(f"{page.day}\n\n{page.text}" if page else self.say("reply.nothing"), page)

    def list_(self, words: str) -> Reply:
        notes = self.memory.notes(_kind(words.lower()) or words or None, self.scope)
        shown = notes[:_LISTED_IN_CHAT] if self.session else notes
        more = [self.say("reply.more", count=len(notes) - len(shown))] if len(notes) > len(shown) else []
        return self._lines([*map(self._note, shown), *more], notes, "reply.noNotes")

    def search_(self, words: str) -> Reply:
        hits = self.memory.search(words, all_projects="all" in self.flags)
        return self._lines(map(self._hit, hits), hits, "reply.noMatch")

    def diary_(self, words: str) -> Reply:
        return self._page(self.memory.diary(words or None))

    def letter_(self, words: str) -> Reply:
        return self._page(self.memory.letter(words or None))

    def session_(self, words: str) -> Reply:
        found = self.memory.session(words or self.session or None)
        if found is None and words:
            raise DshMemoryError("input.unknownSession", session=words[:80])
        if found is None:
            return self._lines([], None)
        said = (f"{self._time(message.time)} {message.speaker}: {message.text}" for message in found.messages)
        return Reply("\n\n".join(filter(None, (found.id, found.episodes, "\n".join(said)))), found)

    def topics_(self, _: str) -> Reply:
        topics = self.memory.topics()
        disputed = {key for key, remark in self._remarks.items() if remark.dispute}
        shown = [(topic, next((n for n in topic.notes if n.id not in disputed), topic.notes[0])) for topic in topics]
        lines = (
            f"{t.name} ({len(t.notes)}): {self._note(n) if n.id in disputed else shorten(n.text, 100)}"
            for t, n in shown
        )
        return self._lines(lines, topics, "reply.noNotes")

    def tasks_(self, words: str) -> Reply:
        found = self.memory.tasks()
        if words:
            name = folded(words)
            named = [task for task in found if name in folded(f"{task.id} {task.project} {task.title}")]
            hits = {hit.id for hit in self.memory.search(words, 50) if hit.source == "task"}
            found = named or [task for task in found if task.id in hits]
        language = self.memory.settings.spoken_language
        lines = (tasks.timeline(task, language, 0 if words else 1).replace("\n", "\n  ") for task in found)
        return self._lines(lines, found, "reply.noMatch" if words else "reply.nothing")

    def _reasons(self, counts: dict[str, int]) -> str:
        return "; ".join(f"{self.say(f'reason.{reason}')} ({count})" for reason, count in sorted(counts.items()))

    def status_(self, _: str) -> Reply:
        status, error = (found := self.memory.status()), found.last_error
        kinds = ", ".join(f"{self.say(f'kind.{kind}')} {status.notes[kind]}" for kind in KINDS if kind in status.notes)
        lines = [
            not status.enabled and self.say("input.disabled"),
            self.session and self.context.excluded.is_off(self.session) and self.say("reply.off"),
            self.say("status.folders", project=status.project_folder, shared=status.global_folder),
            self.say("status.notes", notes=kinds or 0, held=status.held),
            self.say("status.pending", count=status.pending_turns),
            status.unchecked and self.say("status.unchecked", count=status.unchecked),
            status.set_aside and self.say("status.setAside", count=status.set_aside),
            self.say("status.spend", calls=status.calls, tokens=status.tokens, budget=status.budget),
            status.rejections and self.say("status.rejections", reasons=self._reasons(status.rejections)),
            error and self.say("status.lastError", time=self._time(error.time), code=error.code, message=error.message),
            *(f"⚠ {warning}" for warning in status.warnings),
        ]
        return self._lines([str(line) for line in lines if line], status)

    def add_(self, words: str) -> Reply:
        first, *rest = words.split(maxsplit=1)
        kind, text = (named, "".join(rest)) if (named := _kind(first)) else ("facts", words)
        note = self.memory.add(text, kind, self.scope or "project")
        return Reply(self.say("reply.saved", note=self._note(note)), note)

    def edit_(self, words: str) -> Reply:
        note_id, *text = words.split(maxsplit=1)
        note = self.memory.edit(note_id, "".join(text), scope=self.scope)
        return Reply(self.say("reply.saved", note=self._note(note)), note)

    def remove_(self, words: str) -> Reply:
        note = self.memory.remove(words, scope=self.scope)
        return Reply(self.say("reply.removed", note=self._note(note)), note)

    def why_(self, words: str) -> Reply:
        found = self.memory.why(words, scope=self.scope)
        quotes = [*map(self._quote, found.evidence)] or [f"  {self.say('reply.noQuote')}"]
        quotes += [f"  {self.say('reply.cues', cues=', '.join(found.cues))}"] if found.cues else []
        past = [f"{self._time(c.time)} {self.say(f'author.{c.author}')}: {self._change(c)}" for c in found.history]
        return self._lines([self._note(found.note), *quotes, *past], found)

    def history_(self, words: str) -> Reply:
        revisions = self.memory.history()[: _count(words, _PAGE)]
        return self._lines((line for revision in revisions for line in self._revision(revision)), revisions)

    def undo_(self, words: str) -> Reply:
        revision = self.memory.undo(words or None)
        return self._lines([self.say("reply.tookBack"), *self._revision(revision)], revision)

    def forget_(self, words: str) -> Reply:
        result = self.memory.forget(words, dry_run="yes" not in self.flags)
        count, files = len(result.erased), len({item.file for item in result.erased})
        if result.erased and not result.dry_run:
            # Without the text: the host logs a command's result.
            lines = [self.say("forget.done", count=count, files=files)]
        elif result.erased:
            shown = [f"  {item.file}: {item.text}" for item in result.erased[:50]]
            more = [f"  {self.say('reply.more', count=count - len(shown))}"] if count > len(shown) else []
            lines = [self.say("forget.preview", count=count, files=files), *shown, *more, self.say("forget.confirm")]
        else:
            lines = [self.say("forget.nothing")]
        return self._lines([*lines, *result.unreached], result)

    def _switch(self, words: str, *, on: bool) -> Reply:
        if words and self.session:  # "off please" must not switch off a conversation named "please"
            raise DshMemoryError("input.usage", usage="on" if on else "off")
        self.memory.switch(words or self.session, on=on)
        lines = [(f"{words}: " if words else "") + self.say("reply.on" if on else "reply.off")]
        if not on and not self.context.has_shared_audience and self.memory.session(words or self.session):
            lines.append(self.say("reply.offKeeps", session=words or self.session))
        return self._lines(lines, {"on": on})

    def off_(self, words: str) -> Reply:
        return self._switch(words, on=False)

    def on_(self, words: str) -> Reply:
        return self._switch(words, on=True)

    def distilled(self, result: Distilled) -> str:
        counts = {name: getattr(result, name) for name in ("turns", "added", "replaced", "confirmed", "held", "tasks")}
        rejected = result.rejected and self.say("status.rejections", reasons=self._reasons(result.rejected))
        lines = [
            result.turns and self.say("distil.done", **counts),
            result.checked and self.say("check.done", count=result.checked),
            rejected,
            result.unchecked and self.say("status.unchecked", count=result.unchecked),
        ]
        return " ".join(str(line) for line in lines if line)

    def distill_(self, _: str) -> Reply:
        result = self.memory.distill()
        if result.error:
            cause = self.context.explain(ModelError(result.error))
            raise DshMemoryError("distil.failed", turns=result.turns, pending=result.pending, cause=cause)
        return Reply(self.distilled(result) or self.say("distil.nothing"), result)

    def recheck_(self, _: str) -> Reply:
        result = self.memory.recheck()
        if result.error:
            raise DshMemoryError(
                "check.failed", count=result.checked, cause=self.context.explain(ModelError(result.error))
            )
        held = result.held and self.say("check.held", count=result.held)
        return Reply(" ".join(filter(None, (self.distilled(result), held or ""))) or self.say("check.nothing"), result)

    def review_(self, words: str) -> Reply:
        page = _count(words, 1)
        found, lines = self.memory.review(_PAGE, (page - 1) * _PAGE), []
        for at, candidate in enumerate(found):
            if not at or bool(candidate.reason) != bool(found[at - 1].reason):
                lines += [""] * bool(at) + [self.say("review.needsYou" if candidate.reason else "review.candidates")]
            lines += [self._note(candidate.note), *map(self._quote, candidate.evidence[-3:])]
            if candidate.reason:
                lines.append("  " + self.say("review.heldBecause", reason=self.say(f"reason.{candidate.reason}")))
            conflict = "review.replaces" if candidate.reason else "review.conflicts"
            lines += ("  " + self.say(conflict, note=self._note(note)) for note in candidate.conflicts)
        waiting = len(review.waiting(self.context))
        if waiting and not found:
            raise DshMemoryError("input.choice", name="page", value=page, allowed=f"1..{-(-waiting // _PAGE)}")
        if waiting > page * _PAGE:
            lines.append(self.say("review.nextPage", page=page + 1))
        return self._lines(lines, found, "review.nothing")

    def approve_(self, words: str) -> Reply:
        notes = self.memory.approve(*words.split())
        return self._lines((self.say("review.approved", note=self._note(note)) for note in notes), notes)

    def publish_(self, words: str) -> Reply:
        notes = self.memory.publish(*words.split())
        return self._lines((self.say("review.published", note=self._note(note)) for note in notes), notes)

    def reject_(self, words: str) -> Reply:
        notes = self.memory.reject(*words.split())
        return self._lines((self.say("review.rejected", note=self._note(note)) for note in notes), notes)

    def accept_(self, _: str) -> Reply:
        count = self.memory.accept()
        return Reply(self.say("review.accepted", count=count), {"accepted": count})
