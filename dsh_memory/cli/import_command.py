"""`dsh-memory import`: a source's memory, together with the settings that belong to it."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import click
import msgspec
from msgspec import Struct

from dsh_memory import config
from dsh_memory.agents import CLIENTS, history
from dsh_memory.core import model_calls
from dsh_memory.core.context import Context
from dsh_memory.core.model import AgentModel, ModelError
from dsh_memory.hookspecs import Reply
from dsh_memory.host import patches, profiles
from dsh_memory.i18n import DshMemoryError, Notice, say
from dsh_memory.runtime import Runtime
from dsh_memory.store import settings_file, turns
from dsh_memory.store.places import global_root
from dsh_memory.transfer import apply, backfill, backlog, conversations, detect, export, from_dreaming, report
from dsh_memory.transfer.batch import ImportCounts, ImportSource, Progress, escape_filename

# How each plugin behaves unless told otherwise, where we would not.
_IMPLIED: dict[str, dict[str, Any]] = {
    patches.LAYERED: {"timeZone": "Asia/Shanghai"},
    patches.THREE_LAYER: {},
    patches.DREAMING: {"autoRecallTrust": "published", "timeZone": "Asia/Shanghai"},
}
_GLOBAL_FOLDERS = ("root", "legacyRoot")


class _Offer(Struct):
    """Settings that could be carried over, and why others cannot."""

    values: dict[str, Any] = {}
    notices: list[Notice] = []

    def add(self, key: str, value: object, origin: str) -> None:
        try:
            config.validate({key: value})
        except DshMemoryError:
            self.refuse("carry.unusable", key, origin)
        else:
            self.values[key] = value

    def refuse(self, why: str, key: str, origin: str) -> None:
        self.notices.append(Notice(why, {"name": key[:60], "origin": origin}))  # the value may be a secret


def run(
    home: Path,
    profile: str | None,
    workspace: Path,
    path: Path | None,
    choices: detect.Choices,
    *,
    dry_run: bool,
    progress: Progress,
    moved: Mapping[str, Path],
    agent: str | None,
) -> Reply:
    """With no `path` or `agent`: the other memory plugins' settings in `home`, and dreaming's state if it is there."""
    fixed, offer = settings_file.profile_settings(home, profile), _Offer()
    if agent and (path or choices.to_global):
        raise DshMemoryError("input.usage", usage="import --agent claude|codex [--dry-run] [--distill]")
    source = path or (home / from_dreaming.STATE if (home / from_dreaming.STATE).is_file() else None)
    form = "conversations" if agent else source and detect.form_of(source)
    source = history.folder_of(agent) if agent else source
    if source and form == "export":
        offer = _from_export(export.manifest_of(source).settings)
    elif form in (None, "dreaming"):
        offer = _from_plugins(home, profile, list(_IMPLIED) if path is None else [patches.DREAMING], bool(form))
    chosen = {**settings_file.stored(home)[0], **fixed}
    # In a home that is in use, an export's rawKeepDays or model would change every other project too.
    is_settled = form == "export" and _is_used(home, config.validate(chosen)[0])
    carried = {key: value for key, value in offer.values.items() if key not in chosen and not is_settled}
    notices = [
        Notice("carry.set" if key in carried else "carry.kept", {"name": key, "value": _shown(value)})
        for key, value in offer.values.items()
        if _shown(chosen.get(key)) != _shown(value)
    ]
    # The import runs under the new settings, which are saved only once it has succeeded.
    overlay = {key: value for key, value in carried.items() if key not in ("notesEnabled", "legacyRoot")}
    data: dict[str, object] = {"dry_run": dry_run, "settings": carried}
    with closing(Runtime(home, config={**overlay, **fixed})) as runtime:
        context, language = runtime.context(workspace), runtime.language
        lines = [] if source or offer.values or offer.notices else [context.say("import.noPlugins", home=home)]
        listed = export.manifest_of(source).projects if source and form == "export" else []
        if unknown := moved.keys() - {project.path for project in listed}:
            raise DshMemoryError("import.notListed", path=min(unknown))
        folders = [_whereabouts(project, moved, language, ask=not dry_run) for project in listed]
        if source:
            read = partial(detect.read, context, source, choices, partial(history.reader_of, home))
            imported = history.of_project(context, agent, choices.workspaces) if agent else read()
            if imported.kind in ("messages", "conversations"):
                counts, after = _store_conversations(
                    context, imported, progress, dry_run=dry_run, distill=choices.distill, from_agent=bool(agent)
                )
            else:
                counts, after = apply.store_import(context, imported, dry_run=dry_run, progress=progress), []
            lines += [*map(escape_filename, report.imported(context, str(source), imported, counts)), *after]
            left_out = [escape_filename(why.say(language)) for why in imported.left_out.values()]
            data |= {"kind": imported.kind, **msgspec.structs.asdict(counts), "left_out": left_out}
        for number, (project, folder) in enumerate(zip(listed, folders, strict=True), 1):
            if source and folder:
                there = runtime.context(folder)
                imported = export.read(there, source, number)
                counts = apply.store_import(there, imported, dry_run=dry_run, progress=progress)
                lines += map(escape_filename, report.imported(there, f"{project.path} → {folder}", imported, counts))
            else:
                lines.append(context.say("import.skippedProject", path=project.path))
        if not dry_run and carried:
            settings_file.save(home, carried)
        lines += dict.fromkeys(notice.say(language) for notice in notices + offer.notices)
        lines = [*(lines or [context.say("import.nothingNew")]), *([context.say("import.dryRun")] if dry_run else [])]
    return Reply("\n".join(lines), data | {"report": lines})


def _store_conversations(
    context: Context, imported: ImportSource, progress: Progress, *, dry_run: bool, distill: bool, from_agent: bool
) -> tuple[ImportCounts, list[str]]:
    """Also returns what to say about distilling them. The size of an agent's history is told before it is stored."""
    store = partial(conversations.store, context, distill=distill, progress=progress)
    if is_previewed := from_agent and not dry_run:
        preview = store(ImportSource(imported.kind, files=imported.files), dry_run=True)[1]
        click.echo("\n".join(_size(context, preview)), err=True)
    counts, waiting = store(imported, dry_run=dry_run)
    lines = _size(context, waiting) if imported.kind == "conversations" and not is_previewed else []
    if waiting.turns and distill:
        lines += _distil(context, waiting, progress, dry_run=dry_run)
    elif waiting.turns:
        lines.append(context.say("import.askToDistil"))
    return counts, lines


def _size(context: Context, waiting: backlog.Backlog) -> list[str]:
    daily, tokens = backfill.daily_tokens(context), waiting.tokens
    size = {"conversations": len(waiting.conversations), "turns": waiting.turns, "days": -(-tokens // daily)}
    return [context.say("import.size" if tokens else "import.noTurns", tokens=f"{round(tokens, -2):,}", **size)]


def _distil(context: Context, waiting: backlog.Backlog, progress: Progress, *, dry_run: bool) -> list[str]:
    """Here and now if this process can call the chosen model. What is left goes on in the background."""
    settings, routes = context.settings, {entry.route for entry in waiting.conversations.values()}
    agent = turns.agent_of(next(iter(routes)))
    chosen = filter(None, (model_calls.route_for(context, route) for route in routes))
    models = ", ".join(sorted({f"{route.provider}/{route.model}".strip("/") for route in chosen}))
    if not settings.distill_every_turns:
        return [context.say("backfill.noDistilling")]
    if settings.model and settings.model_base_url:
        models = f"{settings.model} (modelBaseUrl)"
    elif agent in settings.agent_distill:
        client = CLIENTS[agent].of(context.home)
        client = msgspec.structs.replace(client, program=client.program or agent)
        context = context.but(model=AgentModel(client.provider, client.complete))
    elif not (settings.model and settings.model_provider):
        return [context.say("import.chooseAgent" if agent else "import.chooseModel", name=agent)]
    if dry_run:
        return [context.say("import.goesTo", models=models)]
    click.echo(context.say("import.goesTo", models=models), err=True)
    backlog.start(context, waiting)
    try:
        held_up = backlog.work(context, progress, math.inf)
    except KeyboardInterrupt:
        backlog.stop(context)
        return [context.say("import.stopped")]
    if not held_up:
        return [context.say("import.distilled")]
    cause = context.say("backfill.budget") if held_up == "BUDGET" else context.explain(ModelError(held_up))
    return [*([] if held_up == model_calls.ELSEWHERE else [cause]), context.say("import.goesOn")]


def _whereabouts(project: export.Project, moved: Mapping[str, Path], language: str, *, ask: bool) -> Path | None:
    """Where one project of an export is on this machine. None leaves it out."""
    if folder := moved.get(project.path):
        if not folder.expanduser().is_dir():
            raise DshMemoryError("import.missing", path=str(folder))
        return folder
    if export.is_in_place(project):
        return Path(project.path)
    question = say(language, "import.whereIs", path=" ".join(filter(None, (project.path, project.origin))))
    with suppress(EOFError, OSError):  # nobody is there to answer
        while ask:
            click.echo(question, nl=False, err=True)
            if not (answer := input().strip().strip("\"'")):
                break
            if Path(answer).expanduser().is_dir():
                return Path(answer)
    return None


def _shown(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _is_used(home: Path, settings: config.Settings) -> bool:
    """A project's first write also enters it in the global layer."""
    return (global_root(home, settings) / ".format").exists()


def _from_export(values: Mapping[str, Any]) -> _Offer:
    """A file must not choose where memory is written."""
    offer = _Offer()
    for key, value in values.items():
        folder = PureWindowsPath(str(value))  # knows the separators and roots of every system
        leaves = folder.anchor or str(value).startswith("~") or not folder.parts or {"..", ".git"} & set(folder.parts)
        if key in _GLOBAL_FOLDERS or (key == "notesDir" and leaves):
            offer.notices.append(Notice("carry.folder", {"name": key, "value": _shown(value)}))
        elif key in config.schema():
            offer.add(key, value, export.MANIFEST)
        else:
            offer.refuse("carry.unknown", key, export.MANIFEST)
    return offer


def _from_plugins(home: Path, profile: str | None, plugins: list[str], has_dreaming_state: bool) -> _Offer:
    """Settings that have one of our names, whatever their case, from plugins that are on or off."""
    ours = {key.lower(): key for key in config.schema()}
    offer, disputed = _Offer(), set[str]()
    dreamings = from_dreaming.settings(home)
    configs: list[tuple[str, Mapping[Any, Any]]] = (
        [(patches.DREAMING, dreamings)] if dreamings or has_dreaming_state else []
    )
    for name in [profile] if profile else profiles.existing(home):
        rows = patches.rows(home, profiles.inspect(home, name))
        configs += ((plugin, row.config) for plugin, row in rows.items() if plugin in plugins)
    for plugin, values in configs:
        for given, value in values.items():
            key = ours.get(re.sub("[-_]", "", str(given)).lower())
            if key is None or (key in _GLOBAL_FOLDERS and plugin != patches.THREE_LAYER):
                offer.refuse("carry.unknown", str(given), plugin)
            elif offer.values.get(key, value) != value:
                disputed.add(key)
            else:
                offer.add(key, value, plugin)
    used = {plugin for plugin, _ in configs}
    unusable = {notice.values["name"] for notice in offer.notices}
    implied = {key: value for plugin in sorted(used) for key, value in _IMPLIED[plugin].items() if key not in unusable}
    offer.values = {key: value for key, value in (implied | offer.values).items() if key not in disputed}
    offer.notices += (Notice("carry.disputed", {"name": key}) for key in sorted(disputed))
    return offer
