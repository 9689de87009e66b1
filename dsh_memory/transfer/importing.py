"""An import from start to end: reading a source, storing it, and distilling its conversations if that was asked."""

from __future__ import annotations

import math
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.clients import CLIENTS
from dsh_memory.core import model_calls
from dsh_memory.core.context import Context, place_of
from dsh_memory.core.model import AgentModel
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import turns
from dsh_memory.transfer import apply, backlog, conversations, detect, export, from_agents, relocation, report
from dsh_memory.transfer.batch import ImportCounts, ImportSource, Item, Request, escape_filename


class Imported(Struct, frozen=True):
    """The counts are by kind of item. `left_out` says what could not be read, and `report` says it all in lines."""

    kind: str
    new: dict[Item, int]
    known: dict[Item, int]
    unwanted: dict[Item, int]
    left_out: list[str]
    report: list[str]


def run(context: Context, request: Request) -> Imported:
    if request.agent and not request.path and request.scope == "project":
        path = from_agents.folder_of(request.agent)
    elif request.path and not request.agent:
        path = request.path
    else:
        raise DshMemoryError("input.usage", usage="import --agent claude|codex [--dry-run] [--distill]")
    listed = export.manifest_of(path).projects if request.path and detect.form_of(path) == "export" else []
    if unknown := request.moved.keys() - {project.path for project in listed}:
        raise DshMemoryError("import.notListed", path=min(unknown))
    folders = [_whereabouts(context, project, request) for project in listed]
    if request.agent:
        source = from_agents.of_project(context, request.agent, request.workspaces)
    else:
        source = detect.read(context, path, request)
    counts, lines = _store(context, str(path), source, request)
    for number, (project, folder) in enumerate(zip(listed, folders, strict=True), 1):
        if folder:
            there = context.at(place_of(folder, context.home, context.settings))
            there = relocation.finish_cut_off(there) or there
            lines += _store(there, f"{project.path} → {folder}", export.read(there, path, number), request)[1]
        else:
            lines.append(context.say("import.skippedProject", path=project.path))
    left_out = [escape_filename(why.say(context.settings.spoken_language)) for why in source.left_out.values()]
    return Imported(source.kind, dict(+counts.new), dict(+counts.known), dict(+counts.unwanted), left_out, lines)


def _store(context: Context, name: str, source: ImportSource, request: Request) -> tuple[ImportCounts, list[str]]:
    if source.kind in ("messages", "conversations"):
        counts, after = _store_conversations(context, source, request)
    else:
        counts, after = apply.store_import(context, source, dry_run=request.dry_run, progress=request.progress), []
    return counts, [*map(escape_filename, report.imported(context, name, source, counts)), *after]


def _store_conversations(context: Context, source: ImportSource, request: Request) -> tuple[ImportCounts, list[str]]:
    """Also returns what to say about distilling them. The size of an agent's history is told before it is stored."""
    if is_previewed := request.agent and source.files and not request.dry_run:
        untouched, dry_run = ImportSource(source.kind, files=source.files), replace(request, dry_run=True)
        request.tell(_size(context, conversations.store(context, untouched, dry_run)[1]))
    counts, waiting = conversations.store(context, source, request)
    lines = [_size(context, waiting)] if source.kind == "conversations" and source.files and not is_previewed else []
    if waiting.turns:
        lines += _distil(context, waiting, request) if request.distill else [context.say("import.askToDistil")]
    return counts, lines


def _size(context: Context, waiting: backlog.Backlog) -> str:
    size = report.size(context, len(waiting.conversations), waiting.turns, waiting.tokens)
    return context.say("import.size" if waiting.tokens else "import.noTurns", **size)


def _distil(context: Context, waiting: backlog.Backlog, request: Request) -> list[str]:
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
        client = replace(client, program=client.program or agent)
        context = context.but(model=AgentModel(client.provider, client.complete))
    elif not (settings.model and settings.model_provider):
        return [context.say("import.chooseAgent" if agent else "import.chooseModel", name=agent)]
    if request.dry_run:
        return [context.say("import.goesTo", models=models)]
    request.tell(context.say("import.goesTo", models=models))
    backlog.start(context, waiting)
    try:
        held_up = backlog.work(context, request.progress, math.inf)
    except KeyboardInterrupt:
        backlog.stop(context)
        return [context.say("import.stopped")]
    if not held_up:
        return [context.say("import.distilled")]
    cause = [] if held_up == model_calls.ELSEWHERE else [report.held_up(context, held_up)]
    return [*cause, context.say("import.goesOn")]


def _whereabouts(context: Context, project: export.Project, request: Request) -> Path | None:
    """Where one project of an export is on this machine. None leaves it out."""
    if folder := request.moved.get(project.path):
        if not folder.expanduser().is_dir():
            raise DshMemoryError("import.missing", path=str(folder))
        return folder
    if export.is_in_place(project):
        return Path(project.path)
    question = context.say("import.whereIs", path=" ".join(filter(None, (project.path, project.origin))))
    while not request.dry_run and (answer := request.ask(question)):
        if Path(answer).expanduser().is_dir():
            return Path(answer)
    return None
