"""Where a forgotten thing still stands: in our own folders, by their bytes, and in the host's logs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.search import stored_bytes
from dsh_memory.store import disk, scrub, sweep
from dsh_memory.store.layer import DREAMS, PUBLISHED, Layer
from dsh_memory.store.scrub import ForgetSet

_HASH_OR_TIME = re.compile(r"[0-9a-f][0-9a-f:.T-]{7,}")


def places(layer: Layer) -> list[Path]:
    """The folders that it searches, and its files beside them with any copies that an editor or sync tool has made."""
    beside = (at.glob(f"*{name[:-3]}*") for at, name in ((layer.tree, PUBLISHED), (layer.project, DREAMS)) if at)
    return [
        *filter(None, (layer.root, layer.theirs)),
        *(path for paths in beside for path in paths if path.is_file() and not path.is_symlink()),
    ]


def has_changed(path: str, since: float) -> bool:
    """With a margin, as a file system may round its times to two seconds."""
    try:
        status = os.stat(path)
    except OSError:
        return True
    return max(status.st_mtime, status.st_ctime) > since - 2


def holding(paths: Iterable[str], forgotten: ForgetSet, caches: str) -> Iterator[str]:
    """The files that hold the text, and those that cannot be read. The databases in `caches` are ours."""
    prefilter = sweep.Prefilter(forgotten.phrases | forgotten.chosen)

    def is_in(data: bytes) -> bool:
        # The digits of a hash may match a code by chance.
        text = _HASH_OR_TIME.sub(
            lambda found: found[0] if any(phrase in found[0] or found[0] in phrase for phrase in long) else " ",
            data.decode(errors="replace").replace("\\n", "\n").replace('\\"', '"'),
        )
        return forgotten.is_in(text)

    def is_in_line(line: bytes) -> bool:
        record = disk.decode_line(line, object)
        return is_in(line) if record is None else any(map(forgotten.is_in, scrub.texts_in(record)))

    long = [phrase for phrase in forgotten.phrases if len(phrase) >= 8]
    for path in paths:
        try:
            if path.startswith(caches) and re.search(r"\.db(-wal|-shm)?$", path):
                pieces = stored_bytes.pieces(Path(path)) if path.endswith(".db") else ()
                found = any(is_in(piece) for piece in pieces if prefilter.passes(piece, binary=True))
            elif path.endswith((".jsonl", ".json")):
                found = any(map(is_in_line, sweep.lines(path, prefilter)))
            else:
                found = any(map(is_in, filter(prefilter.passes, sweep.pieces(path))))
        except (OSError, DshMemoryError):
            found = True
        if found:
            yield path


def host_logs(context: Context, sessions: Iterable[str]) -> list[str]:
    """Where DSH keeps these conversations: a log, and a cache with the first message. It cannot delete one."""
    names = {re.sub(r"[^A-Za-z0-9._-]", lambda found: f"~{ord(found[0]):04X}", session) for session in sessions}
    logs = (folder for folder in context.home.glob("sessions/*/*") if folder.name in names)
    cached = (file for file in context.home.glob("storages/session_projcache/sessions/*.json") if file.stem in names)
    return sorted(map(str, [*logs, *cached]))
