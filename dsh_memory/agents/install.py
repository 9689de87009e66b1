"""Writes the one plugin folder, has a client add or remove it with its own commands, and checks on it."""

from __future__ import annotations

import json
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import msgspec

from dsh_memory.agents.hook import DEADLINE_SECONDS, warning_file
from dsh_memory.clients import CLIENTS, bookmarks
from dsh_memory.clients.client import NAME, PLUGIN, Client, folder_in
from dsh_memory.host import doctor
from dsh_memory.host.prompt_prefix import version
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import disk, settings_file

# As scripts they have this folder first on their path. With -m it would be the project, which could shadow an import.
_SCRIPTS = {
    "run_hook.py": "import sys\n\nfrom dsh_memory.agents.hook import main\n\nmain(*sys.argv[1:])\n",
    "run_cli.py": "import sys\n\nfrom dsh_memory.cli import main\n\nsys.exit(main())\n",
}
_END_SECONDS = 3  # the most that Codex allows


def _market(home: Path) -> Path:
    return folder_in(home) / "marketplace"


def _files(home: Path) -> dict[str, bytes]:
    plugin, about = _market(home) / NAME, {"name": NAME, "version": version(), "description": "Long-term memory"}
    server = {
        "command": sys.executable,
        "args": ["-E", str(plugin / "run_cli.py"), "mcp"],
        "env": {"DSH_HOME": str(home)},
    }
    files: dict[str, object] = {".mcp.json": {"mcpServers": {"memory": server} if find_spec("mcp") else {}}}
    for name, client in CLIENTS.items():
        # Python's own status 2, for a missing script, would discard the user's prompt.
        command = shlex.join([sys.executable, "-E", str(plugin / "run_hook.py"), name, str(home)]) + " || exit 0"
        hooks = {}
        for event in ("SessionStart", "UserPromptSubmit", client.failure_event, "SubagentStart", "Stop", "SessionEnd"):
            seconds = _END_SECONDS if event == "SessionEnd" else DEADLINE_SECONDS + 3
            only = {"matcher": "Bash"} if event == "PostToolUse" else {}
            hooks[event] = [{**only, "hooks": [{"type": "command", "command": command, "timeout": seconds}]}]
        files[f"hooks/{name}.json"] = {"hooks": hooks}
        files[f"{client.manifest}/plugin.json"] = {
            **about,
            "hooks": f"./hooks/{name}.json",
            "mcpServers": "./.mcp.json",
        }
    market = {"name": NAME, "owner": {"name": NAME}, "plugins": [{"name": NAME, "source": f"./{NAME}"}]}
    texts = {name: json.dumps(value, indent=2) for name, value in files.items()} | _SCRIPTS
    inside = {f"{NAME}/{name}": text.encode() for name, text in texts.items()}
    return inside | {".claude-plugin/marketplace.json": json.dumps(market).encode()}


def _choose(home: Path, name: str, *, distill: bool) -> None:
    others = [chosen for chosen in settings_file.stored(home)[0].get("agentDistill") or () if chosen != name]
    settings_file.save(home, {"agentDistill": [*others, name] if distill else others or None})


def install(home: Path, name: str, profile: str | None, *, distill: bool) -> list[Notice]:
    """Install or upgrade. No approval is ever granted: the notices say which the user has to give."""
    program, title = shutil.which(name), {"agent": CLIENTS[name].title, "name": name}
    if not program:
        raise DshMemoryError("agents.notFound", **title)
    settings = settings_file.load(home, settings_file.profile_settings(home, profile))[0]
    client = CLIENTS[name](str(Path(program).absolute()), profile)
    with disk.explained(home), disk.lock(folder_in(home) / "install.lock"):
        for file, data in _files(home).items():
            disk.replace(_market(home) / file, data)
        client.output("plugin", "marketplace", "add", str(_market(home)))
        client.output("plugin", client.install_verbs[0], PLUGIN)
        disk.replace(client.record_in(home), msgspec.json.encode(client))
        warning_file(home, client).unlink(missing_ok=True)
    if distill:
        _choose(home, name, distill=True)
    keys = ["agents.installed", client.approval, *(() if find_spec("mcp") else ["agents.noTools"])]
    keys.append("agents.distils" if distill or name in settings.agent_distill else "agents.offer")
    return [Notice(key, title) for key in keys]


def uninstall(home: Path, name: str) -> list[Notice]:
    client, title = CLIENTS[name].of(home), {"agent": CLIENTS[name].title}
    if not client.program:
        return [Notice("agents.absent", title)]
    with disk.explained(home), disk.lock(folder_in(home) / "install.lock"):
        if program := shutil.which(client.program) or shutil.which(name):
            client = CLIENTS[name](program)
            if PLUGIN in client.plugins():
                client.output("plugin", client.install_verbs[1], PLUGIN)
            with suppress(DshMemoryError):  # the user has removed it already
                client.output("plugin", "marketplace", "remove", NAME)
        for mark in bookmarks.every(home):
            if mark.agent == name:
                bookmarks.close(home, mark)
        for path in (client.record_in(home), warning_file(home, client)):
            path.unlink(missing_ok=True)
        if not any(other.of(home).program for other in CLIENTS.values()):
            shutil.rmtree(_market(home), ignore_errors=True)
    if name in (settings_file.stored(home)[0].get("agentDistill") or ()):
        _choose(home, name, distill=False)
    return [Notice("agents.removed", title), Notice("install.kept")]


def examine(home: Path) -> doctor.Found:
    """Only the clients that we were installed into are run."""
    for client in (kind.of(home) for kind in CLIENTS.values()):
        try:
            problems = list(_problems(home, client)) if client.program else None
            if problems == []:
                named = {"agent": client.title, "version": client.output("--version")}
                yield "ok", "agents", Notice("agents.healthy", named)
        except DshMemoryError as error:
            problems = [error.notice]
        yield from (("problem", "agents", notice) for notice in problems or ())
        if fault := disk.read_bytes(warning_file(home, client)).decode(errors="replace"):
            yield "note", "agents", Notice("agents.lastFault", {"agent": client.title, "text": fault})


def _problems(home: Path, client: Client) -> Iterator[Notice]:
    named = {"agent": client.title, "name": client.name}
    if not client.plugins().get(PLUGIN):
        yield Notice("agents.disabled", named)
        return
    if any(disk.read_bytes(_market(home) / file) != data for file, data in _files(home).items()):
        yield Notice("agents.outdated", named)
    yield from client.unapproved()
