"""`dsh-memory`: the commands of `/memory`, and those that only make sense in a terminal."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import Any

import click
import msgspec

from dsh_memory import config
from dsh_memory.hookspecs import Command, Reply
from dsh_memory.i18n import LANGUAGES, DshMemoryError, Notice, catalogue, say, system_language
from dsh_memory.runtime import Runtime
from dsh_memory.runtime.registry import Registry
from dsh_memory.store import settings_file

Progress = Callable[[int, int], None]
# A user's text may well hold something that looks like an option.
_FREE_TEXT = {"ignore_unknown_options": True}


class Terminal:
    """One invocation: the current folder's project, under the settings of the chosen profile."""

    def __init__(self, home: Path, language: str, profile: str | None) -> None:
        self.home, self.workspace, self.profile, self.language = home, Path.cwd(), profile, language
        self.say = partial(say, language)
        self.exit_code = 0
        self._runtime: Runtime | None = None

    @property
    def runtime(self) -> Runtime:
        if self._runtime is None:
            self._runtime = Runtime(self.home, config=settings_file.profile_settings(self.home, self.profile))
        return self._runtime

    def notices(self, notices: list[Notice]) -> Reply:
        lines = [self.say(notice.key, **notice.values) for notice in notices]
        return Reply("\n".join(lines), lines)

    @contextmanager
    def progress(self, label: str) -> Iterator[Progress]:
        with click.progressbar(length=1000, label=label, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
            yield lambda done, total: bar.update(1000 * done // max(total, 1) - bar.pos)

    def finish(self, *, warn: bool) -> None:
        if self._runtime is not None:
            for warning in self._runtime.warnings() if warn else ():
                click.echo(self.say("cli.warning", text=warning), err=True)
            self._runtime.close()


def _install(terminal: Terminal, profiles: tuple[str, ...], force: bool, agent: str | None, distill: bool) -> Reply:
    from dsh_memory.agents import install as agents
    from dsh_memory.host import install

    if (distill and not agent) or (agent and (force or len(profiles) > 1)):
        raise DshMemoryError("input.usage", usage="install --agent claude|codex [--distill] [--profile NAME]")
    if agent:
        return terminal.notices(agents.install(terminal.home, agent, next(iter(profiles), None), distill=distill))
    return terminal.notices(install.install(terminal.home, profiles, force=force))


def _uninstall(terminal: Terminal, profiles: tuple[str, ...], agent: str | None) -> Reply:
    from dsh_memory.agents import install as agents
    from dsh_memory.host import install

    home = terminal.home
    return terminal.notices(agents.uninstall(home, agent) if agent else install.uninstall(home, profiles))


def _mcp(terminal: Terminal, project: Path | None) -> Reply:
    try:
        from dsh_memory.agents import mcp
    except ImportError as error:
        raise DshMemoryError("mcp.noExtra", cause=str(error)) from None
    mcp.serve(terminal.home, terminal.profile, project, terminal.language)
    raise click.exceptions.Exit  # stdout is the protocol's, so there is no reply to print


def _demo(terminal: Terminal) -> Reply:
    from dsh_memory.cli import demo

    return demo.run(terminal.say)


def _recall(terminal: Terminal, message: tuple[str, ...]) -> Reply:
    found = terminal.runtime.memory(terminal.workspace).recall(" ".join(message))
    return Reply(found.text or terminal.say("cli.silent"), found)


def _config(terminal: Terminal, words: tuple[str, ...]) -> Reply:
    match words:
        case ("set", key, value):
            settings_file.save(terminal.home, {key: _typed(key, value)})
        case ("unset", key):
            settings_file.save(terminal.home, {key: None})
        case (key,) | ("get", key) if key not in ("set", "unset", "get"):
            pass
        case ():
            key = ""
        case _:
            raise DshMemoryError("input.usage", usage="config [KEY | set KEY VALUE | unset KEY]")
    if key and key not in config.schema():
        raise DshMemoryError("config.unknown", **config.unknown_key(key).values)
    runtime = terminal.runtime
    values = {name: value for name, value in msgspec.to_builtins(runtime.settings).items() if key in ("", name)}
    fixed = f"  ({terminal.say('cli.fixed')})"
    lines = (f"{k} = {msgspec.json.encode(v).decode()}{fixed if k in runtime.fixed else ''}" for k, v in values.items())
    return Reply("\n".join(lines), values)


def _typed(key: str, text: str) -> object:
    """A value as people type it: text without quotes, `True`, or a list with commas."""
    described = config.schema().get(key, {})
    if described.get("type") == "string" or "enum" in described:
        return text
    if described.get("type") not in ("boolean", "integer") and not text.startswith("["):
        return [item.strip() for item in text.split(",") if item.strip()]
    try:
        return msgspec.json.decode(text if text.startswith("[") else text.lower())
    except msgspec.DecodeError:
        return text


def _reindex(terminal: Terminal) -> Reply:
    with terminal.progress(terminal.say("cli.indexing")) as progress:
        passages = terminal.runtime.memory(terminal.workspace).reindex(progress)
    return Reply(terminal.say("cli.reindexed", count=passages), {"passages": passages})


def _prune(terminal: Terminal) -> Reply:
    pruned = terminal.runtime.memory(terminal.workspace).prune()
    return Reply(terminal.say("cli.pruned", messages=pruned.messages, notes=pruned.notes), pruned)


def _import(terminal: Terminal, path: Path | None, to_global: bool, **options: Any) -> Reply:
    """With no `path` or `agent`: the other memory plugins' settings, and dreaming's state if it is there."""
    from dsh_memory.host import carried_settings

    home, agent, dry_run = terminal.home, options["agent"], options["dry_run"]
    path = path and path.expanduser().resolve()
    carried, notices = ({}, []) if agent else carried_settings.choose(home, terminal.profile, path)
    source = path if agent else path or carried_settings.dreaming_state(home)
    # The import runs under the new settings, which are saved only once it has succeeded.
    overlay = {key: value for key, value in carried.items() if key not in ("notesEnabled", "legacyRoot")}
    data: dict[str, Any] = {"dry_run": dry_run, "settings": carried}
    with closing(Runtime(home, config=overlay | settings_file.profile_settings(home, terminal.profile))) as runtime:
        memory, language = runtime.memory(terminal.workspace), runtime.language
        options |= {"scope": "global" if to_global else "project", "moved": dict(options["moved"])}
        if source or agent:
            with terminal.progress(terminal.say("cli.importing")) as progress:
                tell = partial(click.echo, err=True)
                imported = memory.import_from(source, ask=_ask, tell=tell, progress=progress, **options)
            data |= msgspec.structs.asdict(imported)
    if carried and not dry_run:
        settings_file.save(home, carried)
    lines = [*data.get("report", ()), *dict.fromkeys(notice.say(language) for notice in notices)]
    lines = (lines or [say(language, "import.nothingNew")]) + ([say(language, "import.dryRun")] if dry_run else [])
    return Reply("\n".join(lines), data | {"report": lines})


def _ask(question: str) -> str:
    click.echo(question, nl=False, err=True)
    try:
        return input().strip().strip("\"'")
    except (EOFError, OSError):  # nobody is there to answer
        return ""


def _export(terminal: Terminal, path: Path, all_projects: bool) -> Reply:
    done = terminal.runtime.memory(terminal.workspace).export(path, all_projects=all_projects)
    return Reply(terminal.say("export.done", path=done.path, files=done.files, notes=done.notes), done)


def _doctor(terminal: Terminal) -> Reply:
    from dsh_memory.agents import install as agents
    from dsh_memory.host import doctor

    findings = doctor.examine(
        terminal.home, terminal.workspace, terminal.profile, terminal.language, agents.examine(terminal.home)
    )
    problems = sum(finding.level == "problem" for finding in findings)
    terminal.exit_code = int(problems > 0)
    lines = [f"[{terminal.say(f'doctor.level.{finding.level}')}] {finding.text}" for finding in findings]
    verdict = terminal.say("doctor.problems" if problems else "doctor.healthy", count=problems)
    return Reply("\n".join([*lines, verdict]), findings)


def _chat_command(command: Command, terminal: Terminal, words: tuple[str, ...], **flags: bool) -> Reply:
    given = {flag for flag in command.flags if flags[flag.replace("-", "_")]}
    with terminal.progress(terminal.say("cli.searching")) if command.name == "forget" else nullcontext() as progress:
        return terminal.runtime.run(terminal.workspace, command, " ".join(words).strip(), given, progress=progress)


def _language(home: Path) -> str:
    """Without loading the settings, which may be broken, and which `doctor` must leave as they are."""
    with suppress(DshMemoryError, OSError):
        if (chosen := settings_file.stored(home)[0].get("language")) in LANGUAGES:
            return str(chosen)
    return system_language()


def _build(home: Path, language: str) -> click.Group:
    words = partial(say, language)

    def common(*, with_profile: bool = True) -> list[click.Parameter]:
        profile = [click.Option(["--profile"], help=words("cli.profile"))] if with_profile else []
        return [click.Option(["--json", "as_json"], is_flag=True, help=words("cli.json")), *profile]

    group = click.Group("dsh-memory", help=words("cli.about"), params=common())
    click.version_option(package_name="dsh-memory")(group)

    def add(name: str, run: Callable[..., Reply], *params: click.Parameter, text: str | None = None) -> None:
        about = words(f"command.{name}") if text is None else text

        def callback(as_json: bool, profile: str | None = None, **given: Any) -> int:
            before = click.get_current_context().find_root().params
            terminal = Terminal(home, language, profile or before["profile"])
            if "profiles" in given and before["profile"]:
                given["profiles"] = (before["profile"], *given["profiles"])
            try:
                reply = run(terminal, **given)
            except DshMemoryError:
                terminal.finish(warn=False)
                raise
            terminal.finish(warn=name != "status")
            data = msgspec.json.format(msgspec.json.encode(reply.data, enc_hook=str)).decode()
            click.echo(data if as_json or before["as_json"] else reply.text)
            return terminal.exit_code

        own_profile = any(param.name == "profiles" for param in params)
        group.add_command(
            click.Command(
                name,
                context_settings=_FREE_TEXT if any(param.nargs == -1 for param in params) else None,
                callback=callback,
                params=[*params, *common(with_profile=not own_profile)],
                help=about,
                short_help=about,
            )
        )

    with redirect_stdout(sys.stderr):  # what a plugin prints as it loads is no part of our output
        commands = Registry().commands
    for command in commands.values():
        flags = (click.Option([f"--{flag}"], is_flag=True) for flag in command.flags)
        argument = click.Argument(["words"], nargs=-1, metavar=command.usage)
        text = words(command.help) if command.help in catalogue("en") else command.help
        add(command.name, partial(_chat_command, command), argument, *flags, text=text)
    profiles = click.Option(["--profile", "profiles"], multiple=True, help=words("cli.profile"))
    agent = click.Option(["--agent"], type=click.Choice(["claude", "codex"]), help=words("cli.agent"))
    force = click.Option(["--force"], is_flag=True, help=words("cli.force"))
    distill = click.Option(["--distill"], is_flag=True, help=words("cli.agentDistill"))
    add("install", _install, profiles, force, agent, distill)
    add("uninstall", _uninstall, profiles, agent)
    folder = click.Path(exists=True, file_okay=False, path_type=Path)
    add("mcp", _mcp, click.Option(["--project"], type=folder, help=words("cli.project")))
    add("demo", _demo)
    add("recall", _recall, click.Argument(["message"], nargs=-1, required=True))
    add("config", _config, click.Argument(["words"], nargs=-1, metavar="[KEY | set KEY VALUE | unset KEY]"))
    path = click.Path(path_type=Path)
    add(
        "import",
        _import,
        click.Argument(["path"], type=path, required=False),
        click.Option(["--dry-run"], is_flag=True, help=words("cli.dryRun")),
        click.Option(["--global", "to_global"], is_flag=True, help=words("cli.global")),
        click.Option(["--distill"], is_flag=True, help=words("cli.distill")),
        click.Option(["--workspace", "workspaces"], type=path, multiple=True, help=words("cli.workspace")),
        click.Option(["--preset", "presets"], multiple=True, help=words("cli.preset")),
        click.Option(["--moved"], type=(str, path), multiple=True, metavar="OLD NEW", help=words("cli.moved")),
        click.Option(["--agent"], type=agent.type, help=words("cli.importAgent")),
    )
    everything = click.Option(["--all", "all_projects"], is_flag=True, help=words("cli.exportAll"))
    add("export", _export, click.Argument(["path"], type=path), everything)
    add("doctor", _doctor)
    add("reindex", _reindex)
    add("prune", _prune)
    return group


def main(arguments: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a GBK or cp1252 pipe cannot take every note
            stream.reconfigure(encoding="utf-8", errors="replace")
    language = system_language()
    try:
        home = config.dsh_home()
        language = _language(home)
        # On Windows, click would expand $VAR and *.py in a note's text.
        code = _build(home, language).main(arguments, "dsh-memory", standalone_mode=False, windows_expand_args=False)
        return int(code or 0)
    except click.exceptions.NoArgsIsHelpError as usage:
        click.echo(usage.format_message())
        return 0
    except click.ClickException as error:
        return _fail(error.format_message(), 2)
    except click.Abort:
        return 130
    except DshMemoryError as error:
        return _fail(error.notice.say(language), 1)
    except OSError as error:
        return _fail(say(language, "store.failed", path=error.filename or ".", cause=error.strerror), 1)


def _fail(message: str, code: int) -> int:
    click.echo(f"dsh-memory: {message}", err=True)
    return code
