"""What an import is asked to do, what every kind of source is read into, and what is counted."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from dsh_memory.i18n import Notice
from dsh_memory.store.exclusions import Exclusion
from dsh_memory.store.ledger import Change, Doubt
from dsh_memory.store.records import Evidence, Logged, Note, Scope, Turn
from dsh_memory.store.sections import Section
from dsh_memory.store.tasks import TaskEvent

Progress = Callable[[int, int], None]
Advance = Callable[[int], object]  # is told how many bytes of a file have been read
Read = Callable[[Path, "ImportSource", Advance], Iterator[Turn]]  # it names in the source what it leaves out
Item = Literal["notes", "held", "retired", "quotes", "documents", "messages", "tasks", "exclusions"]
_MOST_NAMED = 20


class Request(Struct, frozen=True):
    """The arguments of `Memory.import_from`."""

    path: Path | None
    agent: str | None
    scope: Scope
    dry_run: bool
    distill: bool
    workspaces: Sequence[Path]
    presets: Sequence[str]
    moved: Mapping[str, Path]
    ask: Callable[[str], str]
    tell: Callable[[str], object]
    progress: Progress


class IncomingNote(Struct, frozen=True):
    """A note on its way in. `reason` says why a held one is held; it is held as well while a rival is in use."""

    note: Note
    evidence: tuple[Evidence, ...] = ()
    topic: str = ""
    reason: str = ""
    rivals: frozenset[str] = frozenset()
    doubt: Doubt | None = None


class LayerImport(Struct):
    """Everything that is bound for one layer, read and checked before anything is written."""

    scope: Scope
    notes: list[IncomingNote] = []
    documents: dict[str, str] = {}  # Markdown other than notes, by its name in the layer
    changes: list[Change] = []
    sections: list[Section] = []
    tasks: list[TaskEvent] = []
    logged: list[Logged] = []
    queued: list[Logged] = []
    foreign_lines: dict[str, list[bytes]] = {}  # of another plugin's logs
    exclusions: list[Exclusion] = []
    hidden: list[Note] = []  # published notes that another plugin no longer showed, yet left in MEMORY.md
    seen: dict[str, bytes] = {}
    # An export's note files and working state as they were. A blank layer takes these instead of `notes`.
    originals: dict[str, bytes] = {}


class ImportCounts(Struct):
    """`known` was there already. `unwanted` was forgotten, switched off, removed or changed here."""

    new: Counter[Item] = field(default_factory=Counter)
    known: Counter[Item] = field(default_factory=Counter)
    unwanted: Counter[Item] = field(default_factory=Counter)


class ImportSource(Struct):
    """A whole source. `left_out` holds, by name, why a file could not be read."""

    kind: Literal["markdown", "folder", "messages", "dreaming", "export", "inPlace", "conversations", "graph"]
    parts: list[LayerImport] = []
    left_out: dict[str, Notice] = {}
    remarks: list[Notice] = []
    files: dict[Path, Read] = {}  # of conversations, which are read only as they are stored
    unnamed: int = 0  # further places that were left out

    def leave_out(self, why: Notice) -> None:
        if len(self.left_out) < _MOST_NAMED:
            self.left_out[str(why)] = why
        else:
            self.unnamed += 1

    def recognised(self, name: str) -> None:
        remark = Notice("import.format", {"name": name})
        self.remarks += [] if remark in self.remarks else [remark]


def escape_filename(name: str) -> str:
    """A file's name with %XX for each byte that is not UTF-8, as a GBK archive leaves them when it is unpacked."""
    return re.sub("[\udc80-\udcff]", lambda found: f"%{ord(found[0]) & 0xFF:X}", name)
