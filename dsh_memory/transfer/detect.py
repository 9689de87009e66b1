"""Telling what a path holds, and reading it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import outside_files
from dsh_memory.store.layer import DREAMS, PUBLISHED
from dsh_memory.transfer import (
    conversations,
    export,
    from_agents,
    from_dreaming,
    from_folder,
    from_graph,
    from_jsonl,
    from_markdown,
    streams,
)
from dsh_memory.transfer.batch import ImportSource, Request

Form = Literal["folder", "markdown", "messages", "dreaming", "export", "conversations", "graph"]
_HEAD_BYTES = 65_536
_HEAD_LINES = 50


def form_of(path: Path) -> Form:
    """`messages` is any other file of JSON: `read` tells whose it is."""
    if path.is_dir():
        return "conversations" if _exports_in(path) else "folder"
    if not path.is_file():
        raise DshMemoryError("import.missing", path=str(path))
    start, suffix = outside_files.read(path, _HEAD_BYTES).lstrip(b"\xef\xbb\xbf \t\r\n"), path.suffix.lower()
    if start.startswith(b"SQLite format 3"):
        return "dreaming"
    if start.startswith(b"PK\x03\x04"):
        return "conversations" if streams.export_names(path) else "export"
    if start.startswith(b"[") and any(f'"{app.KEY}":'.encode() in start for app in conversations.APPS):
        return "conversations"
    if suffix in (".jsonl", ".ndjson", ".json", ".zst") or start.startswith(b'{"'):
        return "graph" if any(map(from_graph.sentences, islice(streams.lines(path), _HEAD_LINES))) else "messages"
    if (suffix or path.name) in from_markdown.SUFFIXES:
        return "markdown"
    raise DshMemoryError("import.unknown", path=str(path))


def _exports_in(folder: Path) -> list[Path]:
    paths = (folder / name for name in streams.export_names(folder))
    return [path for path in paths if form_of(path) == "conversations"]


def _messages(context: Context, path: Path) -> ImportSource:
    """Raises, with the fault of its first line, if the file is neither our JSONL nor a transcript."""
    faults = []
    for number, line in enumerate(islice(streams.lines(path), _HEAD_LINES), 1):
        try:
            if from_jsonl.message_in(line, {"path": str(path), "line": number}):
                return ImportSource("messages", files={path: from_jsonl.turns})
        except DshMemoryError as error:
            faults.append(error)
    if transcript := from_agents.reader_of(context.home, path):
        return ImportSource("conversations", files={path: transcript})
    if faults:
        raise DshMemoryError("import.unknown", path=f"{context.explain(faults[0])} {path.name}")
    remarks = [] if path.stat().st_size else [Notice("import.empty", {"path": str(path)})]
    return ImportSource("messages", remarks=remarks, files={path: from_jsonl.turns})


def read(context: Context, path: Path, request: Request) -> ImportSource:
    form, project, to_global = form_of(path), context.project, request.scope == "global"
    if to_global and form not in ("folder", "markdown", "graph"):
        raise DshMemoryError("import.notGlobal")
    if request.distill and form not in ("messages", "conversations"):
        raise DshMemoryError("import.notDistill")
    target = context.layer(request.scope)
    # Named with --global, a part of the project's memory is a source like any other.
    local = (project.root, project.path(PUBLISHED), project.path(DREAMS))
    own = [context.global_layer.root, *(place for place in local if not (to_global and place == path))]
    has_own_rules = path in (project.project, project.path(PUBLISHED)) and not to_global
    rules = from_markdown.read_rules(project.path(PUBLISHED), target) if has_own_rules else []
    if path in own or (path == project.project and project.root.is_dir() and not to_global):
        unread = from_folder.unread(_not_memory(context, path, own)) if path.is_dir() else []
        return ImportSource("markdown" if rules else "inPlace", rules, remarks=unread)
    if form == "dreaming":
        return from_dreaming.read_state(context, path, [*request.workspaces, project.project or path], request.presets)
    if form == "export":
        return export.read(context, path)
    if form == "messages":
        return _messages(context, path)
    if form == "conversations":
        files = _exports_in(path) if path.is_dir() else [path]
        return ImportSource(form, files=dict.fromkeys(files, conversations.export_turns))
    if form == "graph":
        return from_graph.read_file(path, target.scope)
    if form == "markdown":
        return from_markdown.read_file(path, target)
    for folder in (path, path / "memory"):
        if folder not in own and outside_files.is_memory_folder(folder):
            is_global = (folder / "long-term").is_dir()
            return from_folder.read_folder(folder, context.layer("global") if is_global else target)
    tree = from_markdown.read_tree(path, target, [*own, context.state_dir])
    tree.parts += rules
    return tree


def _not_memory(context: Context, folder: Path, own: list[Path]) -> Iterator[str]:
    """The files below `folder` that are not read where they lie."""
    for name, path in outside_files.listing(folder, [context.state_dir]).items():
        within = (path.relative_to(place).as_posix() for place in own if path.is_relative_to(place))
        if path not in own and "/." not in f"/{name}" and not any(map(outside_files.is_memory_name, within)):
            yield name
