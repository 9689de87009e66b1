"""Changing a layer: under its lock, and all or nothing even across files.

A change to several files is first written down in full, then carried out. Whoever takes the lock next finishes
what a crash left, and each step can tell whether it already ran.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from dsh_memory.i18n import DshMemoryError, say
from dsh_memory.store import disk, ledger, safety_copy, scaffold, written
from dsh_memory.store.layer import Layer

T = TypeVar("T")
_PLAN = ".state/unfinished.json"


class _Step(msgspec.Struct):
    name: str
    action: Literal["append", "replace", "delete"]
    data: bytes = b""
    offset: int = 0  # append: the size of the file before
    before: bytes = b""  # replace, delete: what the file held


class _Plan(msgspec.Struct):
    machine: str
    steps: list[_Step]
    change: str = ""
    decided_in: str = ""  # the root of another layer: the plan counts only if `change` took place there
    tree: str = ""  # whose MEMORY.md is meant


class Transaction:
    """Collects writes. Reading through it gives the file as those writes would leave it."""

    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        self._before: dict[str, bytes] = {}
        self._after: dict[str, bytes | None] = {}
        self._appended: dict[str, list[bytes]] = {}

    def data(self, name: str) -> bytes:
        if name not in self._before:
            self._before[name] = disk.read_bytes(self.layer.path(name))
        data = self._after.get(name, self._before[name]) or b""
        if name in self._appended:
            data += (b"\n" if data and not data.endswith(b"\n") else b"") + b"".join(self._appended.pop(name))
            self._after[name] = data
        return data

    def text(self, name: str) -> str:
        if name not in self._before:
            self._before[name] = self.layer.exact_text(name).encode()
        return self.data(name).decode()

    def write(self, name: str, content: str | bytes) -> None:
        self.data(name)
        self._after[name] = content.encode() if isinstance(content, str) else content

    def delete(self, name: str) -> None:
        self.data(name)
        self._after[name] = None

    def append(self, name: str, lines: str | bytes) -> None:
        """Add whole lines without reading the file, so that the cost does not grow with it."""
        self.layer.path(name)
        if lines:
            self._appended.setdefault(name, []).append(lines.encode() if isinstance(lines, str) else lines)

    def log(self, name: str, records: Iterable[object]) -> None:
        self.append(name, disk.encode_lines(records))

    def drop_records(self, name: str, shape: type[T], unwanted: Callable[[T], object]) -> int:
        """Remove some records of a log, and the file once it is empty. Lines of another shape stay. Returns a count."""
        lines = self.data(name).splitlines(keepends=True)
        kept = [line for line in lines if not ((found := disk.decode_line(line, shape)) and unwanted(found))]
        if len(kept) < len(lines):
            self._after[name] = b"".join(kept) or None
        return len(lines) - len(kept)

    @property
    def is_empty(self) -> bool:
        return not self._steps()

    def commit(self, change_id: str = "") -> None:
        """Carry out the writes so far. `change` does this when its block ends."""
        if steps := self._write_down(change_id, ""):
            _carry_out(self.layer, steps)

    def commit_with(self, other: Transaction, change_id: str) -> None:
        """Commit to two layers, or to neither. `other` must be adding `change_id` to its ledger."""
        steps = self._write_down(change_id, str(other.layer.root))
        other.commit(change_id)
        _carry_out(self.layer, steps)

    def _write_down(self, change_id: str, decided_in: str) -> list[_Step]:
        steps = self._steps()
        self._before, self._after, self._appended = {}, {}, {}
        if steps:
            plan = _Plan(self.layer.machine, steps, change_id, decided_in, str(self.layer.tree or ""))
            disk.replace(self.layer.path(_PLAN), msgspec.json.encode(plan), locked=True)
        return steps

    def _steps(self) -> list[_Step]:
        for name in self._after.keys() & self._appended.keys():
            self.data(name)
        steps = []
        for name, chunks in self._appended.items():
            offset, data = disk.on_a_new_line(self.layer.path(name), b"".join(chunks))
            steps.append(_Step(name, "append", data, offset))
        for name, after in self._after.items():
            if after is None:
                steps.append(_Step(name, "delete", before=self._before[name]))
            elif after != self._before[name]:
                steps.append(_Step(name, "replace", after, before=self._before[name]))
        # Deletions come last, so that no moment lacks a moved file.
        return sorted(steps, key=lambda step: step.action == "delete")


@contextmanager
def change(layer: Layer) -> Iterator[Transaction]:
    """Commits when the block ends, unless it raises. Take a project's lock before the global one, never after."""
    _check_not_moved(layer)
    with disk.explained(layer.root), disk.lock(layer.path(".state/lock")):
        _check_not_moved(layer)
        _finish(layer)
        transaction = Transaction(layer)
        prepare(transaction)
        transaction.commit()
        yield transaction
        transaction.commit()


def _check_not_moved(layer: Layer) -> None:
    if layer.has_moved:
        raise DshMemoryError("relocate.stale", path=str(layer.root))


def prepare(transaction: Transaction) -> None:
    """Runs before every change, and writes only what is missing."""
    layer = transaction.layer
    scaffold.check_format(layer)
    scaffold.hide(layer, locked=True)
    if not layer.stamp(".format") and scaffold.is_free(layer, ".format"):
        transaction.write(".format", f"{scaffold.FORMAT}\n")
        if layer.scope == "global" and not layer.stamp("README.md"):
            # In both languages, so that two machines write the same file.
            transaction.write("README.md", "\n".join(say(language, "store.readme") for language in ("en", "zh")))
    if layer.scope == "project" and not layer.stamp(layer.acceptance) and layer.accepted:
        mark_accepted(transaction)
    safety_copy.tie(layer)


def mark_accepted(transaction: Transaction) -> None:
    transaction.write(transaction.layer.acceptance, "\n")


def recover(layer: Layer) -> None:
    """Finish a change that a crash cut short, or clear away its half-written plan. Otherwise it takes no lock."""
    if layer.stamp(_PLAN) or layer.stamp(disk.temporary_name(Path(_PLAN)).as_posix()):
        try:
            with change(layer):
                pass
        except DshMemoryError as error:
            layer.warn(_PLAN, error.notice)


def _finish(layer: Layer) -> None:
    path = layer.path(_PLAN)
    disk.temporary_name(path).unlink(missing_ok=True)
    plan = disk.decode_line(disk.read_bytes(path), _Plan)
    # A plan that came with a cloned repository is not ours to carry out.
    if plan and (plan.machine == layer.machine or layer.accepted) and _was_decided(plan):
        _carry_out(layer.in_tree(Path(plan.tree)) if plan.tree and plan.machine == layer.machine else layer, plan.steps)
    path.unlink(missing_ok=True)
    layer.warnings.pop(_PLAN, None)


def _was_decided(plan: _Plan) -> bool:
    # The other plan first: it goes only after its ledger has been written.
    traces = (disk.read_bytes(Path(plan.decided_in, name)) for name in (_PLAN, ledger.FILE))
    return not plan.decided_in or any(f'"{plan.change}"'.encode() in data for data in traces)


def _carry_out(layer: Layer, steps: list[_Step]) -> None:
    for step in steps:
        with safety_copy.noting(layer, step.name, appends=step.action == "append"):
            _take(layer, step)
    written.mark(layer, (step.name for step in steps if not step.name.startswith((".state/", ".pending/"))))
    layer.path(_PLAN).unlink(missing_ok=True)


def _take(layer: Layer, step: _Step) -> None:
    path = layer.path(step.name)
    now = disk.read_bytes(path, step.offset)
    if step.action == "append":
        if step.data.startswith(now):
            disk.append(path, step.data[len(now) :])
        elif step.data.strip() not in disk.read_bytes(path):
            disk.append(path, disk.on_a_new_line(path, step.data)[1])
    elif now == step.before and step.action == "delete":
        path.unlink(missing_ok=True)
        disk.sync_folder(path.parent)
    elif now != step.data:
        data = step.data if now == step.before else _merged(step.before, step.data, now)
        disk.replace(path, data, locked=True)


def _merged(before: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Our change, line by line, on a file that a person edited meanwhile. Their lines all stay."""
    old, new, edited = ({line.strip() for line in data.splitlines()} for data in (before, ours, theirs))
    removed, added = old - new, new - old - edited
    kept = b"".join(line for line in theirs.splitlines(keepends=True) if line.strip() not in removed)
    fresh = b"".join(line for line in ours.splitlines(keepends=True) if line.strip() in added)
    return kept + (b"\n" if fresh and kept and not kept.endswith(b"\n") else b"") + fresh
