"""`dsh-memory doctor`: what is wrong, and how to mend it. It changes nothing, and runs however much is broken."""

from __future__ import annotations

import datetime as dt
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from dsh_memory import config
from dsh_memory.core.model import ModelError
from dsh_memory.host import exposure, patches, profiles
from dsh_memory.host.prompt_prefix import version
from dsh_memory.i18n import BUNDLE_ROOT, DshMemoryError, Notice
from dsh_memory.learn import queue
from dsh_memory.search import health
from dsh_memory.store import blocks, disk, outside_files, passages, scaffold, scrub, settings_file, state, turns
from dsh_memory.store.home import global_layer, project_layer
from dsh_memory.store.layer import Layer
from dsh_memory.store.places import locate, own_folder
from dsh_memory.transfer import legacy

Level = Literal["ok", "note", "problem"]
Check = Literal["install", "host", "python", "plugins", "settings", "folders", "files", "index", "turns", "agents"]
Found = Iterator[tuple[Level, Check, Notice]]
_STUCK_AFTER = dt.timedelta(days=1)
_COMMAND_SECONDS = 60
_VERSION = re.compile(r"(\d+)\.(\d+)\.(\d+)(?:-([\w.]+))?")
_PROBE = "import dsh_memory.memory, dsh_memory.host.sidecar as sidecar; print(sidecar.version())"


class Finding(Struct, frozen=True):
    """Unless it is ok, `text` ends with the remedy."""

    level: Level
    check: Check
    text: str


def examine(
    home: Path, workspace: Path, profile: str | None, language: str, agents: Iterable[tuple[Level, Check, Notice]] = ()
) -> list[Finding]:
    """`agents` is what was found in other agents. Whoever uses one of those may well have no DSH."""
    others = list(agents)
    found = [*_profiles(home, profile, is_needed=not others), *_host(home), *others]
    found += _memory(home, workspace, profile, language)
    return list(dict.fromkeys(Finding(level, check, notice.say(language)) for level, check, notice in found))


def _profiles(home: Path, chosen: str | None, *, is_needed: bool) -> Found:
    if chosen:
        profiles.check_known(home, chosen)
    installed, interpreters = False, set()
    for name in [chosen] if chosen else profiles.existing(home):
        try:
            found = profiles.inspect(home, name)
            installed |= found.ours
            interpreters |= {found.python} if found.ours else set()
            yield from _profile(home, found, is_chosen=bool(chosen))
        except DshMemoryError as error:
            yield "problem", "install", error.notice
    if not installed and not chosen:
        yield "problem" if is_needed else "note", "install", Notice("doctor.notInstalled", {"home": str(home)})
    for python in sorted(interpreters):
        yield from _interpreter(home, python)


def _profile(home: Path, found: profiles.Installation, *, is_chosen: bool) -> Found:
    named = {"profile": found.profile, "patch": str(found.folder / patches.PATCH)}
    if found.foreign:
        yield "problem", "plugins", Notice("doctor.foreign", named)
    elif not found.ours:
        yield "problem" if is_chosen else "note", "install", Notice("doctor.absent", named)
    elif not found.current:
        yield "problem", "install", Notice("doctor.outdated", {**named, "version": version()})
    elif not found.enabled:
        yield "note", "install", Notice("install.off", named)
    else:
        yield "ok", "install", Notice("install.current", named)
    rows = patches.rows(home, found)
    ours = rows.pop(patches.OURS, patches.Row())
    if found.ours and ours.disabled:
        yield "note", "install", Notice("doctor.disabled", named)
    for row, other in rows.items() if found.ours and found.enabled and not ours.disabled else ():
        if other.loaded and not other.disabled:
            yield "problem", "plugins", Notice("doctor.otherPlugin", {**named, "row": row})
    plain = {key: value for key, value in ours.config.items() if not isinstance(value, patches.Code)}
    yield from _checked(plain, named["patch"])


def _output(command: list[str], home: Path) -> str:
    """The last line that a command prints, or why it could not run."""
    environment = {**os.environ, "DSH_HOME": str(home), "DSH_TELEMETRY_DISABLED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    try:
        # Not in the project, whose files could shadow an import.
        done = subprocess.run(
            command, cwd=sys.prefix, env=environment, input=b"", capture_output=True, timeout=_COMMAND_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (done.stderr if done.returncode else done.stdout).decode(errors="replace").strip().rpartition("\n")[2]


def _interpreter(home: Path, python: str) -> Found:
    if not python:
        yield "note", "python", Notice("doctor.noPython")
    elif (said := _output([python, "-c", _PROBE], home)) == version():
        yield "ok", "python", Notice("doctor.python", {"path": python, "version": said})
    else:
        values = {"path": python, "version": version(), "said": said[:200]}
        yield "problem", "python", Notice("doctor.badPython", values)


def _order(found: re.Match[str]) -> tuple[object, ...]:
    """Semantic versions: a release comes after its candidates, in whose names numbers come before words."""
    parts = [(0, int(part)) if part.isdecimal() else (1, part) for part in (found[4] or "").split(".")]
    return (*map(int, found.groups()[:3]), found[4] is None, parts)


def _host(home: Path) -> Found:
    wanted = msgspec.json.decode((BUNDLE_ROOT / "package.json").read_bytes())["engines"]["dsh"]
    command = shutil.which("dsh") or shutil.which("dsh", path=Path(sys.executable).parent)
    found = _VERSION.fullmatch(_output([command, "--version"], home).rpartition(" ")[2]) if command else None
    if found is None:
        yield "note", "host", Notice("doctor.noHost", {"wanted": wanted})
        return
    lowest, beyond = map(_order, _VERSION.finditer(wanted))
    fits, values = lowest <= _order(found) < beyond, {"version": found[0], "wanted": wanted}
    yield "ok" if fits else "problem", "host", Notice("doctor.host" if fits else "doctor.badHost", values)


def _error_of(key: str, value: object) -> Notice | None:
    try:
        config.validate({key: value})
    except DshMemoryError as error:
        return error.notice
    return None


def _checked(values: Mapping[str, Any], path: str) -> Found:
    for key, value in values.items():
        if key not in config.schema():
            yield "note", "settings", Notice("doctor.unknownKey", {**config.unknown_key(str(key)).values, "path": path})
        elif error := _error_of(key, value):
            yield "problem", "settings", Notice("doctor.wrongValue", {**error.values, "path": path})


def _memory(home: Path, workspace: Path, profile: str | None, language: str) -> Found:
    values: dict[str, Any] = {}
    try:
        with disk.explained(home):
            values, damage = settings_file.stored(home)
        if damage:
            yield "problem", "settings", damage[0]
        yield from (wrong := list(_checked(values, str(settings_file.path_of(home)))))
        if not damage and not wrong:
            yield "ok", "settings", Notice("doctor.settings")
        values = {**values, **settings_file.profile_settings(home, profile)}
    except DshMemoryError as error:
        yield "note" if error.notice.key == "config.profiles" else "problem", "settings", error.notice
    settings = config.validate({key: value for key, value in values.items() if not _error_of(key, value)})[0]
    if not settings.notes_enabled:
        yield "note", "settings", Notice("doctor.switchedOff")
    if settings.legacy_root and not (old := legacy.folder_of(home, settings.legacy_root)).is_dir():
        yield "problem", "folders", Notice("doctor.noLegacy", {"path": str(old)})
    machine = disk.read_bytes(own_folder(home) / "machine").decode(errors="replace").strip() or "none yet"
    project = project_layer(home, locate(home, workspace.resolve(), settings), settings, machine)
    if place := project.warnings.pop("place", None):
        yield "note", "folders", place
    if not outside_files.is_writable(own_folder(home)):
        yield "problem", "folders", Notice("doctor.readOnly", {"path": str(own_folder(home))})
    for layer in (project, global_layer(home, settings, machine)):
        yield from _layer(layer)
    yield from ((level, "folders", notice) for level, notice in exposure.findings(home, project))
    yield from _turns(project, language)


def _layer(layer: Layer) -> Found:
    named = {"path": str(layer.root)}
    try:
        scaffold.check_format(layer)
    except DshMemoryError as error:
        yield "problem", "folders", error.notice
        return
    if outside_files.is_writable(layer.root) and not layer.root.is_file():
        yield "ok", "folders", Notice(f"doctor.folder.{layer.scope}", named)
    else:
        yield "problem", "folders", Notice("doctor.readOnly", named)
    if not layer.accepted:
        yield "note", "folders", Notice("status.unaccepted")
    for name in (*passages.markdown_files(layer), "index.md"):
        blocks.read(layer, name)
    for name in scrub.log_files(layer):
        try:
            outside_files.check_log(layer.data(name), str(layer.path(name)))
        except DshMemoryError as error:
            layer.warn(name, error.notice)
    for name in _working_files(layer):
        layer.stamp(name)  # warns of a link, which would stop every write
    yield from (("problem", "files", notice) for notice in layer.warnings.values())
    if not layer.warnings:
        yield "ok", "files", Notice("doctor.files")
    if cause := health.damage(layer):
        yield "problem", "index", Notice("doctor.badIndex", {**named, "cause": cause})
    else:
        yield "ok", "index", Notice("doctor.index")


def _working_files(layer: Layer) -> list[str]:
    folders = (layer.root / name for name in (".state", ".raw", ".pending"))
    found = (path for folder in folders if not folder.is_symlink() for path in folder.rglob("*"))
    return [".gitignore", ".gitattributes", ".removed", *(path.relative_to(layer.root).as_posix() for path in found)]


def _turns(layer: Layer, language: str) -> Found:
    waiting = [turn for known in turns.by_conversation(turns.pending(layer)).values() for turn in known]
    due = [turn for turn in waiting if not turns.awaits_choice(layer, turn[0])]
    retries = state.retries(layer)
    limit = (dt.datetime.now(dt.timezone.utc) - _STUCK_AFTER).timestamp()
    # An imported turn is old from the start, so it is stuck once the queue has stood still.
    stood_still = (layer.stamp(turns.PENDING) or (0,))[0] / 1e9 < limit
    stuck = [
        turn
        for turn in due
        if queue.is_set_aside(retries, turn) or (stood_still if turn[0].imported else turn[0].time.timestamp() < limit)
    ]
    failure = state.load(layer.state_dir / "spend.json", state.Spend).last_error
    cause = ModelError(failure.code).notice.say(language) if failure and waiting else ""
    if stuck and layer.settings.distill_every_turns:
        yield "problem", "turns", Notice("doctor.stuck", {"count": len(stuck), "cause": cause and f" {cause}"})
    elif cause:
        yield "note", "turns", Notice("doctor.failing", {"count": len(waiting), "cause": cause})
    else:
        yield "ok", "turns", Notice("status.pending", {"count": len(waiting)})
