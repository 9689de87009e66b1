"""ZIP files: our export, and those of chat apps. No name in one is ever used as a path without being checked."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import disk

MAX_UNPACKED_BYTES = 4 * 1024**3
_DIRECTORY_ENTRY = b"PK\x01\x02"


def pack(path: Path, files: Mapping[str, bytes]) -> None:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o600 << 16  # private also once a person has unpacked it
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    with disk.explained(path):
        disk.replace(path, packed.getvalue())


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    with disk.explained(path), open(path, "rb") as file:
        try:
            yield zipfile.ZipFile(file)
        except Exception as error:  # what is raised depends on the byte that is wrong
            raise DshMemoryError("import.damaged", path=str(path), cause=str(error) or repr(error)) from None


def sizes(path: Path) -> dict[str, int]:
    """Of its files, by name. Raises if the ZIP's directory is damaged: that has no checksum, and would hide files."""
    with _opened(path) as archive:
        for member in archive.infolist():
            archive.open(member).close()  # compares its name with the copy that stands before its content
            if _DIRECTORY_ENTRY in member.comment + member.extra:  # a wrong length has swallowed the next entries
                raise zipfile.BadZipFile(f"the files after {member.filename!r} are not listed")
        return {member.filename: member.file_size for member in archive.infolist() if not member.is_dir()}


def unpack(path: Path, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Raises for a file that does not fit its checksum."""
    with _opened(path) as archive:
        for name in names:
            yield name, archive.read(name)
