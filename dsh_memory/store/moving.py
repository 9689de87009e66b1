"""Merging one layer into another: to restore a safety copy, and to move a layer. It is safe to do again."""

from __future__ import annotations

import os
from contextlib import suppress

from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import disk, git, merge, notes, outside_files, safety_copy, scaffold
from dsh_memory.store.layer import LOCAL, PUBLISHED, Layer, moved_mark
from dsh_memory.store.transaction import Transaction, change


def _merge_layer(source: Layer, target: Layer) -> int:
    """Returns how many files it added or added to. The source's lines come first, as they are the older ones."""
    count = 0
    with change(target) as transaction:
        for name in sorted(safety_copy.files(source).keys() - set(scaffold.FILES)):
            data, path = outside_files.read(source.path(name)), target.path(name)
            if not path.exists():
                disk.replace(path, data, locked=True)  # not through the plan, which would hold the whole layer
                count += 1
            elif data != transaction.data(name):
                _merge(transaction, name, data)
                count += not transaction.is_empty
            transaction.commit()
    return count


def _merge(transaction: Transaction, name: str, older: bytes) -> None:
    layer, newer = transaction.layer, transaction.data(name)
    if name.endswith((".jsonl", ".removed")) or name.startswith(".state/seen/"):
        known = set(older.splitlines())
        lines = [*older.splitlines(), *(line for line in newer.splitlines() if line not in known)]
        transaction.write(name, b"".join(line + b"\n" for line in lines))
    elif name.endswith(".md") and name != "index.md":
        try:
            old_text, new_text = (outside_files.markdown_of(data, name) for data in (older, newer))
        except DshMemoryError:  # it needs mending before it can be merged
            transaction.write(f"archive/unmerged-{disk.digest(older, 8)}/{name}", older)
            return
        if not git.tracked(layer.path(name)):
            transaction.write(name, older)
            merge.prose(transaction, name, new_text, ())
        elif notes.kind_of(layer, name):  # what was private stays so
            merge.prose(transaction, LOCAL + name, merge.lacking(new_text, old_text), ())
        elif name != PUBLISHED:
            merge.prose(transaction, name, old_text, ())
    elif not name.startswith(".state/") and name != "index.md":
        transaction.write(f"archive/unmerged-{disk.digest(older, 8)}/{name}", older)


def restore(layer: Layer) -> int:
    """Bring back what vanished, and return how many files that changed."""
    kept, copy, main = safety_copy.restorable(layer), safety_copy.current(layer), layer.in_tree(layer.project)
    published = copy.data(PUBLISHED) if copy and not main.stamp(PUBLISHED) else b""
    if not kept and not published:
        return 0
    with change(main) as transaction:
        if published:
            transaction.write(PUBLISHED, published)
    count = bool(published) + sum(_merge_layer(each.layer, main) for each in kept)
    safety_copy.update(layer, thorough=True)
    for each in kept:
        safety_copy.discard(each.layer)
    return count


def move(source: Layer, target: Layer) -> int:
    """Returns how many files arrived. What git tracks is copied, and stays."""
    tracked = git.tracked(source.root) if source.inside else frozenset()
    if tracked is None:
        raise DshMemoryError("relocate.noGit", path=str(source.root))
    with change(source):
        count = _merge_layer(source, target)
        disk.replace(moved_mark(source.state_dir, source.root), os.urandom(8).hex().encode())
        safety_copy.discard_current(source)
        # .state last: while it is there, a move that was cut short is seen and can be made again.
        names = {name for name, _ in source.scan("", deep=True)} - tracked - {".state/lock", ".gitignore"}
        for name in sorted(names, key=lambda name: name.startswith(".state/")):
            (source.root / name).unlink(missing_ok=True)
    with suppress(OSError):
        for name in {".state/lock", ".gitignore"} - tracked:
            (source.root / name).unlink(missing_ok=True)
        git.exclude(source.root, [])
    for folder, _, _ in os.walk(source.root, topdown=False):
        with suppress(OSError):
            os.rmdir(folder)
    (source.cache / "project.json").unlink(missing_ok=True)
    safety_copy.update(target, thorough=True)
    return count
