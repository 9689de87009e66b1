"""Telling what a path holds, and reading it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import outside_files
from dsh_memory.store.layer import DREAMS, PUBLISHED
from dsh_memory.transfer import export, from_dreaming, from_folder, from_jsonl, from_markdown
from dsh_memory.transfer.batch import ImportSource

Form = Literal["folder", "markdown", "messages", "dreaming", "export"]


class Choices(Struct, frozen=True):
    to_global: bool = False  # Markdown and folders
    distill: bool = False  # messages
    workspaces: Sequence[Path] = ()  # dreaming: where the project's conversations began, besides its root
    presets: Sequence[str] = ()  # dreaming: the user's own


def form_of(path: Path) -> Form:
    if path.is_dir():
        return "folder"
    if not path.is_file():
        raise DshMemoryError("import.missing", path=str(path))
    start, suffix = outside_files.read(path, 16), path.suffix.lower()
    if start.startswith(b"SQLite format 3"):
        return "dreaming"
    if start.startswith(b"PK\x03\x04"):
        return "export"
    if suffix in (".jsonl", ".ndjson", ".json") or start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b'{"'):
        return "messages"
    if (suffix or path.name) in from_markdown.SUFFIXES:
        return "markdown"
    raise DshMemoryError("import.unknown", path=str(path))


def read(context: Context, path: Path, choices: Choices) -> ImportSource:
    form, project = form_of(path), context.project
    if choices.to_global and form not in ("folder", "markdown"):
        raise DshMemoryError("import.notGlobal")
    if choices.distill and form != "messages":
        raise DshMemoryError("import.notDistill")
    target = context.layer("global" if choices.to_global else "project")
    # Named with --global, a part of the project's memory is a source like any other.
    local = (project.root, project.path(PUBLISHED), project.path(DREAMS))
    own = [context.global_layer.root, *(place for place in local if not (choices.to_global and place == path))]
    has_own_rules = path in (project.project, project.path(PUBLISHED)) and not choices.to_global
    rules = from_markdown.read_rules(project.path(PUBLISHED), target) if has_own_rules else []
    if path in own or (path == project.project and project.root.is_dir() and not choices.to_global):
        unread = from_folder.unread(_not_memory(context, path, own)) if path.is_dir() else []
        return ImportSource("markdown" if rules else "inPlace", rules, remarks=unread)
    if form == "dreaming":
        return from_dreaming.read_state(context, path, [*choices.workspaces, project.project or path], choices.presets)
    if form == "export":
        return export.read(context, path)
    if form == "messages":
        if not context.settings.raw_enabled and not choices.distill:
            raise DshMemoryError("input.noLog")
        return from_jsonl.read_file(path, distill=choices.distill)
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
