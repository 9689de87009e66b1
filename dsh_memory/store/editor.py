"""Writing notes. Every change is one note going from a state to another, recorded in the ledger."""

from __future__ import annotations

import datetime as dt
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from dsh_memory.i18n import DshMemoryError, say
from dsh_memory.store import blocks, git, ledger, markdown, notes, removals
from dsh_memory.store.layer import LOCAL, PUBLISHED
from dsh_memory.store.ledger import Action, Author, Change, Doubt
from dsh_memory.store.markdown import Entry
from dsh_memory.store.records import ARCHIVED, LIVE, Evidence, Kind, Note
from dsh_memory.store.transaction import Transaction
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import one_line


def new_change_id(now: dt.datetime, latest: str) -> str:
    """Begins with the time, but sorts after `latest` even if the clock has gone back."""
    floor = int(latest[:8], 16) + 1 if re.match(r"[0-9a-e][0-9a-f]{7}", latest) else 0
    return f"{max(int(now.timestamp()), floor):08x}{os.urandom(2).hex()}"


class Editor:
    """One command's or one distillation's changes to a layer. `live`, `held` and `doubts` follow them."""

    def __init__(
        self,
        transaction: Transaction,
        author: Author,
        now: dt.datetime,
        change_id: str,
        session: str = "",
        follows: str = "",
    ):
        self.transaction, self.layer = transaction, transaction.layer
        self.author, self.now, self.id, self.session = author, now, change_id, session
        self.follows = follows
        self.ledger = ledger.read(self.layer)
        self.live = dict(notes.read(self.layer, as_written=True).live)
        self.held, self.doubts = dict(self.ledger.held), dict(self.ledger.doubts)
        self.changes: list[Change] = []
        self._note_files: dict[Kind, str] = {}
        self._opened: dict[str, list[Entry]] = {}
        self._files: dict[str, list[Entry]] = {}

    def put(
        self,
        action: Action,
        before: Note | None,
        after: Note | None,
        *,
        evidence: Sequence[Evidence] = (),
        topic: str = "",
        replaces: Sequence[str] = (),
        reason: str = "",
        undoes: str = "",
        cues: Sequence[str] = (),
        doubt: Doubt | None = None,
    ) -> Change:
        """Raises before it changes anything if one of the two files cannot be edited safely."""
        made = Change(
            *(self.id, self.now, self.author, action, self.layer.machine, before, after),
            *(tuple(evidence), topic, tuple(replaces), reason, undoes, self.session),
            cues=tuple(cues),
            doubt=doubt,
            follows=self.follows,
        )
        old, new = ((note and notes.line_of(note), self._homes(note)) for note in (before, after))
        if old != new:
            self._rewrite(before, after, evidence)
        if before and before.place in LIVE:
            self.live.pop(before.id, None)
        if before and before.place == "held":
            self.held.pop(before.id, None)
        if after and after.place in LIVE:
            self.live[after.id] = after
        if after and after.place == "held":
            self.held[after.id] = made
        ledger.follow_doubts(self.doubts, made)
        self.changes.append(made)
        return made

    def check(self, before: Note | None, after: Note | None) -> None:
        """Raises where `put` would."""
        for name in self._copies(before) + self._homes(after):
            self._open(name)
        for name in self._copies(before) if before and "[redacted" in before.text else ():
            # We only ever hold the masked text, so moving or restoring the line would lose what a person typed.
            for entry in self._opened[name]:
                typed = (entry.text, entry.context + entry.text)
                if before and any(
                    text != redact(text) == before.text and not ledger.has_written(self.layer, text) for text in typed
                ):
                    raise DshMemoryError("note.secret", id=before.id, path=str(self.layer.path(name)))

    def _homes(self, note: Note | None) -> list[str]:
        """The file that the note's line belongs in, if any."""
        if note is None or note.place in ("held", "rejected"):
            return []
        if note.place in ARCHIVED:
            return [notes.archive_file(note.kind, note.date.year if note.date else 0)]
        if note.place == "published":
            return [PUBLISHED]
        # A note stays in its file: one of local/ is private, even where the usual file is tracked.
        usual = self.layer.note_file(note.kind)
        return self._holding(note, (usual, LOCAL + usual))[:1] or [self._note_file(note.kind)]

    def _holding(self, note: Note, names: Sequence[str]) -> list[str]:
        return [name for name in names if any(n.id == note.id for n in notes.in_file(self.layer, name))]

    def _note_file(self, kind: Kind) -> str:
        if kind not in self._note_files:
            name = self.layer.note_file(kind)
            self._note_files[kind] = LOCAL + name if self.layer.inside and self._is_gits(name) else name
        return self._note_files[kind]

    def _is_gits(self, name: str) -> bool:
        """Whether writing it would make a switch, a pull or `stash pop` fail, or be undone by one."""
        layer = self.layer
        if name in git.stashed(layer.root):
            return True
        if not layer.stamp(name):
            return any(git.versions(layer.path(name)))
        # Users know of a change that they make themselves, and commit it like any other.
        is_unseen = self.author != "user" and name in (git.tracked(layer.root) or ())
        return is_unseen and len(git.versions(layer.path(name))) > 1

    def _copies(self, note: Note | None) -> list[str]:
        """Every file that holds the note: a merge or a person may have put it in more than one."""
        if note is None or note.place not in LIVE:
            return self._homes(note)
        return list(dict.fromkeys([*self._homes(note), *self._holding(note, notes.files(self.layer))]))

    def _rewrite(self, before: Note | None, after: Note | None, evidence: Sequence[Evidence]) -> None:
        self.check(before, after)
        sources, target = self._copies(before), self._homes(after)
        if before and after and (before.place, before.kind) == (after.place, after.kind) and after.place == "current":
            target = sources[:1]  # also under a new wording
        if before and before.place == "current" and target == [PUBLISHED] and self._has_other_trees():
            sources = []  # they keep the note until this tree's MEMORY.md reaches them
        for name in sources:
            assert before is not None
            stays = [name] == target
            if self._take_out(name, before, after if stays else None):
                target = [] if stays else target
        if after and target == [PUBLISHED]:
            self._publish(after, [*self.ledger.evidence.get(after.id, []), *evidence])
        elif after and target:
            entries = self._files[target[0]]
            if (position := _position(entries, after)) is None:
                markdown.append(entries, notes.line_of(after))
            else:
                markdown.insert(entries, position, notes.line_of(after))

    def _has_other_trees(self) -> bool:
        layer = self.layer
        main = layer.tree and layer.project and (git.root_of(layer.project) or layer.project)
        return main is not None and (not layer.inside or len(git.trees(main)) > 1) and bool(git.common_folder(main))

    def _open(self, name: str) -> None:
        if name in self._opened:
            return
        text = blocks.sound_text(self.transaction, name)
        entries = self._opened[name] = _published(text) if name == PUBLISHED else markdown.parse(text)
        revived = removals.revived(self.layer, name, entries)
        if name != PUBLISHED:
            self._files[name] = [entry for entry in entries if entry not in revived]
        for entry in revived if name == PUBLISHED else ():
            self._take_out(name, notes.note_of(self.layer, name, "facts", entry), None)

    def _take_out(self, name: str, note: Note, successor: Note | None) -> bool:
        """Remove the note's lines from a file, or put `successor` in the place of the first."""

        def is_it(entry: Entry) -> bool:
            if not notes.is_note(entry) or (name.startswith("archive/") and entry.date != note.date):
                return False
            found = notes.note_of(self.layer, name, note.kind, entry)
            same_period = found.place in LIVE if note.place in LIVE else (found.place, found.until) == ending
            return same_period and notes.identity(found.text) == identity

        ending, identity = (note.place, note.until), notes.identity(note.text)
        if name != PUBLISHED:
            return self._edit(
                name, note.kind, self._files[name], [is_it(entry) for entry in self._files[name]], successor
            )
        found = False
        for part in blocks.split(self.transaction.text(name))[0]:
            entries = notes.published_entries(part)
            if any(hits := [is_it(entry) for entry in entries]):
                self._edit(name, note.kind, entries, hits, None if found else successor)
                found = True
                body = [entry.raw.rstrip() for entry in entries if entry.text]
                blocks.put(
                    self.transaction, name, part.id, "\n".join(body + notes.source_lines(part)) if body else None
                )
        return found

    def _edit(self, name: str, kind: Kind, entries: list[Entry], hits: list[bool], successor: Note | None) -> bool:
        positions = [position for position, hit in enumerate(hits) if hit]
        for position in reversed(positions):
            old = entries[position]
            if successor and position == positions[0]:
                line = notes.line_of(successor, old.context)
                is_step = old.step and successor.context == old.context
                markdown.replace(entries, position, old.step + line[2:] if is_step else line)
                entries[position] = replace(entries[position], under=old.under, step=old.step)
            else:
                markdown.remove(entries, position)
        if positions and any(entry.under for entry in entries):
            self._keep_contexts(name, kind, entries, is_reworded=bool(successor))
        return bool(positions)

    def _keep_contexts(self, name: str, kind: Kind, entries: list[Entry], *, is_reworded: bool) -> None:
        """An item that an edit has parted from its parent or lead-in gets them written into its own line."""
        now = [entry for entry in markdown.parse(markdown.render(entries)) if entry.text]
        positions = [position for position, entry in enumerate(entries) if entry.text]
        for position, found in reversed(list(zip(positions, now, strict=True))) if len(now) == len(positions) else ():
            old = entries[position]
            holds = len(found.under) == len(old.under) if is_reworded else found.under == old.under
            can_move = notes.is_note(old) and not old.is_verbatim and "under" not in old.marks
            if holds or not can_move or redact(old.text) != old.text:
                entries[position] = found
            else:
                note = notes.note_of(self.layer, name, kind, old)
                markdown.replace(entries, position, notes.line_of(note, found.context))
                entries[position] = replace(entries[position], under=found.under)

    def _publish(self, note: Note, evidence: Sequence[Evidence]) -> None:
        lines = [notes.line_of(note)]
        if keys := list(dict.fromkeys(item.key for item in evidence))[-5:]:
            label = say(self.layer.settings.spoken_language, "store.sourceLabel")
            lines.append(f"  {label}{markdown.escape(one_line(', '.join(keys)))}")
        block, text = markdown.text_hash(note.text, 64), self.transaction.text(PUBLISHED)
        while block in text:  # a block that was edited keeps the id of its first text
            block = markdown.text_hash(block, 64)
        blocks.put(self.transaction, PUBLISHED, block, "\n".join(lines))

    def _overflow(self, name: str) -> None:
        excess = sum(1 for entry in self._files[name] if entry.text) - self.layer.settings.max_file_lines
        if excess <= 0:
            return
        kind = notes.kind_of(self.layer, name)
        current = [note for note in self.live.values() if note.place == "current" and note.kind == kind]
        automatic = [note for note in current if note.trust in ("quoted", "inferred") and not note.is_rule]
        oldest = sorted(automatic, key=lambda note: note.date or dt.date.min)
        for note in islice((note for note in oldest if self._homes(note) == [name]), excess):
            with suppress(DshMemoryError):  # a long file is better than a failed change
                self.put("overflow", note, replace(note, place="overflowed"))

    def finish(self) -> None:
        if any(made.action == "add" for made in self.changes):
            for name in [name for name in self._files if not name.startswith("archive/")]:
                self._overflow(name)
        for name, before in self._opened.items():
            if name != PUBLISHED:
                self.transaction.write(name, markdown.render(self._files[name]))
            after = _published(self.transaction.text(name)) if name == PUBLISHED else self._files[name]
            removals.record(self.transaction, name, before, after, self.now)
        self.transaction.log(ledger.FILE, self.changes)


def _published(text: str) -> list[Entry]:
    return [entry for part in blocks.split(text)[0] for entry in notes.published_entries(part)]


def _position(entries: list[Entry], note: Note) -> int | None:
    """Events stand newest first, outside a person's sections; everything else is added at the end."""
    if note.kind == "events" and note.place == "current" and note.date:
        return next((i for i, e in enumerate(entries) if e.date and e.date <= note.date and not e.under), None)
    return None
