"""`legacyRoot`: an old global folder is merged into the present one, once."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import disk

_FILE = ".state/merged.jsonl"


class _Merged(Struct, frozen=True):
    folder: str
    left_out: list[str] = []  # only these are tried again, so that a line deleted since stays deleted


def folder_of(home: Path, setting: str) -> Path:
    return (home / Path(setting).expanduser()).resolve()


def merge_once(context: Context) -> None:
    """Never raises. After a failure it warns, and is tried again when the settings are next loaded."""
    settings = context.settings
    if settings.legacy_root and settings.notes_enabled:
        context.global_layer.cached("legacy", settings.legacy_root, lambda: _try(context))


def _try(context: Context) -> None:
    # Imported here, since every start comes through this module.
    from dsh_memory.transfer import apply, from_folder

    folder, shared = folder_of(context.home, context.settings.legacy_root), context.global_layer
    earlier = {record.folder: record for record in shared.records(_FILE, _Merged)}.get(str(folder))
    if folder == shared.root or (earlier and not earlier.left_out):
        return
    try:
        if not folder.is_dir():
            raise DshMemoryError("import.missing", path=str(folder))
        with disk.explained(folder):
            imported = from_folder.read_folder(folder, shared, earlier.left_out if earlier else ())
        apply.store_import(context, imported)
        for path, why in imported.left_out.items():
            _warn(context, path, why)
        if (merged := _Merged(str(folder), list(imported.left_out))) != earlier:
            with context.changing(shared) as transaction:
                transaction.log(_FILE, [merged])
    except DshMemoryError as error:
        _warn(context, str(folder), error.notice)


def _warn(context: Context, path: str, why: Notice) -> None:
    context.global_layer.warn(path, Notice("legacy.failed", {"cause": why.say(context.settings.spoken_language)}))
