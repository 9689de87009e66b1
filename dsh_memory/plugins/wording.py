"""Results put into words for a person. They are plain text, as the chat shows no Markdown in a result."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from dsh_memory import DshMemoryError, ModelError, Note, Reply
from dsh_memory.i18n import say
from dsh_memory.store.records import IN_USE, LIVE, Evidence
from dsh_memory.text.strings import one_line, shorten

if TYPE_CHECKING:
    from dsh_memory import Hit, Memory
    from dsh_memory.cycle.report import JobInput, Report
    from dsh_memory.learn.distil import Distilled
    from dsh_memory.notes.history import Revision
    from dsh_memory.notes.remarks import Remark
    from dsh_memory.store.ledger import Change

_DETAILS_SHOWN = 20
_NAMES_SHOWN = 8


class Wording:
    """Speaks the language of `memory`, and tells the time in its zone."""

    def __init__(self, memory: Memory) -> None:
        self.memory, self.language, self._zone = memory, memory.settings.spoken_language, memory.settings.zone

    @cached_property
    def remarks(self) -> dict[str, Remark]:
        return self.memory.remarks()

    def say(self, key: str, /, **values: object) -> str:
        return say(self.language, key, **values)

    def at_most(self, limit: int, lines: Sequence[str]) -> list[str]:
        return [*lines[:limit], *([self.say("reply.more", count=len(lines) - limit)] if len(lines) > limit else [])]

    def time(self, time: dt.datetime) -> str:
        return f"{time.astimezone(self._zone) if time.tzinfo else time:%Y-%m-%d %H:%M}"

    def note(self, note: Note) -> str:
        labels = [self.say(f"kind.{note.kind}"), self.say(f"trust.{note.trust}")]
        labels += [self.say("scope.global")] if note.scope == "global" else []
        labels += [self.say(f"place.{note.place}")] if note.place not in IN_USE else []
        labels += [self.say("reply.until", date=note.until)] if note.until else []
        remark = self.remarks.get(note.id) if note.place in LIVE else None
        labels += [self.say(f"doubt.{remark.doubt}")] if remark and remark.doubt else []
        parts = [note.id, str(note.date or ""), f"[{', '.join(labels)}]", note.text]
        if remark and remark.rests_on and note.trust == "inferred":
            parts.append(self.say("reply.restsOn", quote=shorten(remark.rests_on.quote, 120)))
        if remark and remark.dispute and remark.disputed_by:
            quote, day = shorten(remark.dispute.quote, 120), remark.dispute.time.astimezone(self._zone).date()
            parts.append(self.say("reply.disputed", quote=quote, date=day, id=remark.disputed_by.id))
        return " ".join(filter(None, parts))

    def hit(self, hit: Hit) -> str:
        place = f" ({hit.project})" if hit.project not in ("", str(self.memory.project)) else ""
        place += f" ({self.say('reply.foundBy', cues=', '.join(hit.cues))})" if hit.cues else ""
        place += f" ({self.say('reply.newer', text=hit.newer.text)})" if hit.newer else ""
        if hit.note:
            return self.note(hit.note) + place
        labels = filter(None, (self.say(f"source.{hit.source}"), hit.speaker, hit.session))
        text = hit.text.replace("\n", "\n  ") if hit.source == "task" else one_line(hit.text)
        return f"{hit.time.date() if hit.time else ''} [{', '.join(labels)}] {text}{place}".strip()

    def quote(self, item: Evidence) -> str:
        quote, time = one_line(item.quote), self.time(item.time)
        return "  " + self.say("reply.quote", quote=quote, speaker=item.speaker, time=time, session=item.session)

    def change(self, change: Change) -> str:
        note, before = change.note, change.before
        text = f"{before.text} → {note.text}" if before and before.text != note.text else note.text
        period = f" ({note.date or '…'} – {note.until})" if note.place in ("replaced", "expired") else ""
        is_back = change.undoes and note.place in IN_USE and change.after and (not before or before.place not in IN_USE)
        action = self.say("reply.restored" if is_back else f"action.{verb_of(change)}")
        return f"{action} {note.id} {shorten(text, 200)}{period}"

    def revision(self, revision: Revision) -> list[str]:
        undone = f" ({self.say('reply.undone')})" if revision.undone else ""
        heading = f"{revision.id} {self.time(revision.time)} {self.say(f'author.{revision.author}')}{undone}"
        details = self.at_most(_DETAILS_SHOWN, [*dict.fromkeys(map(self.change, revision.changes)), *revision.files])
        return [heading, *(f"  {line}" for line in details)]

    def rejections(self, counts: dict[str, int]) -> str:
        reasons = "; ".join(f"{self.say(f'reason.{reason}')} ({count})" for reason, count in sorted(counts.items()))
        return reasons and self.say("status.rejections", reasons=reasons)

    def _cause(self, code: str) -> str:
        return code and ModelError(code).notice.say(self.language)

    def distilled(self, result: Distilled) -> str:
        if result.error:
            return self.say(
                "distil.failed", turns=result.turns, pending=result.pending, cause=self._cause(result.error)
            )
        return self._learnt(result) or self.say("distil.nothing")

    def rechecked(self, result: Distilled) -> str:
        if result.error:
            return self.say("check.failed", count=result.checked, cause=self._cause(result.error))
        held = self.say("check.held", count=result.held) if result.held else ""
        return " ".join(filter(None, (self._learnt(result), held))) or self.say("check.nothing")

    def _learnt(self, result: Distilled) -> str:
        counts = {name: getattr(result, name) for name in ("turns", "added", "replaced", "confirmed", "held", "tasks")}
        lines = [
            result.turns and self.say("distil.done", **counts),
            result.checked and self.say("check.done", count=result.checked),
            self.rejections(result.rejected),
            result.unchecked and self.say("status.unchecked", count=result.unchecked),
        ]
        return " ".join(str(line) for line in lines if line)

    def report(self, report: Report) -> str:
        """A run of the daily, dream or weekly job."""
        job, cause = self.say(f"cycle.job.{report.kind}"), self._cause(report.error)
        lines = [self.say(f"cycle.{report.status}", job=job, cause=cause, code=report.error)]
        lines += (f"⚠ {warning}" for warning in report.warnings)
        if report.distilled:
            lines.append(self.say("cycle.distilled", count=report.distilled))
        for key, names in (("wrote", report.files), ("filed", report.filed), ("eligible", _names(report.eligible))):
            if names:
                lines.append(self.say(f"cycle.{key}", names=self._listed(names)))
        if len(report.models) > 1:
            lines.append(self.say("cycle.split", names=self._listed(report.models)))
        for reason in dict.fromkeys(source.reason for source in report.skipped):
            names = _names([source for source in report.skipped if source.reason == reason])
            lines.append(self.say("cycle.skipped", reason=self.say(f"cycle.skip.{reason}"), names=self._listed(names)))
        if report.draft:
            lines += [self.say("cycle.draft"), "", report.draft]
        return "\n".join(lines)

    def _listed(self, names: Sequence[str]) -> str:
        more = len(names) - _NAMES_SHOWN
        return ", ".join([*names[:_NAMES_SHOWN], *([self.say("cycle.more", count=more)] if more > 0 else [])])


def verb_of(change: Change) -> str:
    """A move is a change in each layer. Both get the same words, with its direction, so that it can be shown once."""
    if change.action != "move" or change.note.place == "held":
        return change.action
    return "move.global" if (change.note.scope == "global") == bool(change.after) else "move.project"


def outcome(text: str, result: Distilled | Report) -> Reply:
    """A model's failure is only a field of its result, but it must fail the command."""
    if result.error:
        raise DshMemoryError("cycle.report", report=text)
    return Reply(text, result)


def _names(sources: Sequence[JobInput]) -> list[str]:
    newest_first = sorted(sources, key=lambda source: source.day, reverse=True)
    return [s.name if str(s.day) in s.name else f"{s.day} {s.name}".strip() for s in newest_first]
