"""The plugins at work: what the sidecar, the CLI and the demo all drive."""

from __future__ import annotations

import datetime as dt
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from dsh_memory.config import Settings, checked_path, dsh_home
from dsh_memory.hookspecs import Call, Command, Injection, Prompt, Reply
from dsh_memory.i18n import DshMemoryError, Notice, catalogue, say, system_language
from dsh_memory.runtime.command_line import is_mistyped, split_flags, usage_of
from dsh_memory.runtime.registry import Registry, describe, log
from dsh_memory.store import disk, receipts, settings_file
from dsh_memory.store.records import Message, Turn

if TYPE_CHECKING:
    from dsh_memory.core.context import Clock, Context
    from dsh_memory.core.host_protocol import Host
    from dsh_memory.core.model import Model
    from dsh_memory.memory import Memory
    from dsh_memory.search.finder import Finder
    from dsh_memory.store.layer import Layer

Workspace = str | os.PathLike[str]
_FOR_STRANGERS = ("off", "on")
_REMEMBERED_PROMPTS = 200


class Runtime:
    """Safe to call from several threads. The engine is imported on first use, so that starting is quick."""

    def __init__(
        self,
        home: Workspace | None = None,
        *,
        config: Mapping[str, Any] | None = None,
        profile: str | None = None,
        model: Model | None = None,
        host: Host | None = None,
        clock: Clock | None = None,
        background: bool = False,
    ) -> None:
        self.home, self.fixed, self.plugins = dsh_home(home), dict(config or {}), Registry()
        self._model, self._host, self._clock, self._background = model, host, clock, background
        self._started = clock() if clock else dt.datetime.now(dt.timezone.utc)
        self._lock = threading.RLock()
        self._loaded: tuple[disk.Stamp | None, Settings, list[Notice]] | None = None
        self._finder: Finder | None = None
        self._global_layer: Layer | None = None
        self._contexts: dict[Path, tuple[object, Context]] = {}
        self._emptied: set[Path] = set()
        self._previous: dict[str, str] = {}
        if profile:
            try:
                settings_file.record_profile(self.home, profile, self.fixed)
            except DshMemoryError as error:
                log.warning(self.explain(error))

    @property
    def settings(self) -> Settings:
        """Follows the settings file, so that a change needs no restart. Raises while a value is wrong."""
        return self._load()[0]

    def _load(self) -> tuple[Settings, list[Notice]]:
        stamp = disk.stamp(settings_file.path_of(self.home))
        with self._lock:
            if self._loaded is None or self._loaded[0] != stamp:
                self._loaded = (stamp, *settings_file.load(self.home, self.fixed))
                self._loaded[2].extend(
                    Notice("config.unknownTool", {"name": name, "tools": ", ".join(self.plugins.tools)})
                    for name in self._loaded[1].tools or ()
                    if name not in self.plugins.tools
                )
                self._contexts, self._global_layer = {}, None
                if self._finder:
                    self._finder.settings = self._loaded[1]
            return self._loaded[1:]

    def _lenient_settings(self) -> Settings:
        try:
            return self.settings
        except DshMemoryError:
            return Settings()

    @property
    def language(self) -> str:
        return self.language_for("")

    def language_for(self, shown: str) -> str:
        """For somebody whose app is `shown` in a language. Only the setting wins over that."""
        return self._lenient_settings().language or shown or system_language()

    def explain(self, error: DshMemoryError, shown: str = "") -> str:
        return error.notice.say(self.language_for(shown))

    def memory(
        self, workspace: Workspace, *, language: str = "", on_revision: Callable[[str], object] | None = None
    ) -> Memory:
        """The owner's. Its messages, and the headings of its jobs, are in `language`. `on_revision` gets undo's ids."""
        from dsh_memory.memory import memory_of

        context = self.context(workspace)
        settings = msgspec.structs.replace(context.settings, language=language) if language else context.settings
        return memory_of(context.but(settings=settings, on_revision=on_revision, workspace=checked_path(workspace)))

    def context(self, workspace: Workspace) -> Context:
        from dsh_memory.core.context import Context, place_of
        from dsh_memory.search.finder import Finder
        from dsh_memory.store import home
        from dsh_memory.transfer import legacy, relocation

        with self._lock:
            settings, warnings = self._load()
            self._finder = finder = self._finder or Finder(settings, background=self._background)
            self._global_layer = global_layer = self._global_layer or home.global_layer(self.home, settings)
            contexts = self._contexts
        place = place_of(workspace, self.home, settings)
        known = contexts.get(place.tree)
        if known is None or known[0] != place.version:
            context = Context.open(
                *(place.tree, self.home, settings, warnings),
                model=self._model,
                clock=self._clock,
                host=self._host,
                started=self._started,
                finder=finder,
                global_layer=global_layer,
            )
            known = contexts[place.tree] = (place.version, context)
            if not self._background:  # a host does it in `warm`, off the turn's path
                legacy.merge_once(context)
        return self.context(workspace) if relocation.finish_cut_off(known[1]) else known[1]

    def _context_for(self, workspace: Workspace, session: str) -> Context:
        from dsh_memory.core import audience

        return audience.bind(self.context(workspace), session)

    def warnings(self) -> list[str]:
        """What the settings and the projects opened so far have to warn of."""
        from dsh_memory import status

        found = [notice.say(self.language) for notice in self._load()[1]]
        # A layer that has just been relocated leaves tracked files behind, which would look like a stranger's.
        opened = (context for _, context in list(self._contexts.values()) if not context.project.has_moved)
        found += (warning for context in opened for warning in status.warnings(context))
        return list(dict.fromkeys(found))

    def close(self) -> None:
        if self._finder:
            from dsh_memory.store import safety_copy

            self._finder.close()
            safety_copy.flush()

    def guidance(self) -> str:
        return "\n\n".join(self.plugins.call("system_prompt")) if self._lenient_settings().notes_enabled else ""

    def tools(self) -> list[dict[str, Any]]:
        settings = self._lenient_settings()
        return [describe(tool) for name, tool in self.plugins.tools.items() if _offers(settings, name)]

    def warm(self, workspace: Workspace) -> None:
        """Pay for imports and opening the index before the first message does."""
        from dsh_memory.transfer import legacy

        if self.settings.notes_enabled:
            legacy.merge_once(self.context(workspace))
            self.memory(workspace).snapshot()
            self.memory(workspace).recall("memory 记忆")

    def turn_end(self, workspace: Workspace, turn: Turn) -> None:
        """No plugin hears of a conversation in which memory is off."""
        from dsh_memory.learn import off
        from dsh_memory.store.strangers import SPEAKER

        if self._is_silent(workspace, turn.session):
            off.overhear(self.context(workspace), turn)
            return
        if self._context_for(workspace, turn.session).with_stranger:
            said = [msgspec.structs.replace(m, speaker=SPEAKER) if m.is_human else m for m in turn.messages]
            turn = msgspec.structs.replace(turn, messages=said)
        self.plugins.call("turn_end", memory=self.memory(workspace), turn=turn)

    def branched(self, workspace: Workspace, session: str, parent: str, time: dt.datetime) -> None:
        from dsh_memory.learn import off

        off.inherit(self.context(workspace), session, parent, time)

    def _is_silent(self, workspace: Workspace, session: str) -> bool:
        from dsh_memory.recall import injection

        return injection.is_silent(self.context(workspace), session)

    def require_on(self, workspace: Workspace, session: str) -> None:
        if self._is_silent(workspace, session):
            raise DshMemoryError("reply.off" if self.settings.notes_enabled else "input.disabled")

    def snapshot_due(self, workspace: Workspace, session: str) -> bool:
        state_dir = self.context(workspace).state_dir
        return not self._is_silent(workspace, session) and not receipts.window(state_dir, session).has_snapshot

    def inject(self, workspace: Workspace, prompt: Prompt) -> list[Injection]:
        from dsh_memory.recall.lookup import query_text

        if self._is_silent(workspace, prompt.session):
            return []
        with self._lock:
            prompt = Prompt(
                prompt.session, query_text(prompt.text), self._previous.pop(prompt.session, prompt.previous)
            )
            latest = (prompt.session, prompt.text or prompt.previous)
            self._previous = dict([*self._previous.items(), latest][-_REMEMBERED_PROMPTS:])
        memory = self.memory(workspace).for_session(prompt.session)
        results = self.plugins.call("context_inject", memory=memory, prompt=prompt)
        return [Injection(result) if isinstance(result, str) else result for result in results if result]

    def known_fix(self, workspace: Workspace, session: str, output: str) -> Injection | None:
        """What to add after a failed tool's `output`, if the error was fixed before. None of `output` is stored.

        It is given once a conversation, counted from when its receipt is `logged`.
        """
        from dsh_memory.recall import injection

        text, receipt = injection.after_failure(self._context_for(workspace, session), session, output)
        return Injection(text, msgspec.json.decode(msgspec.json.encode(receipt))) if receipt else None

    def standing_rules(self, workspace: Workspace, session: str) -> str:
        """What a subagent of the conversation `session` is told at its start. Empty if there is nothing."""
        from dsh_memory.recall import snapshot

        context = self._context_for(workspace, session)
        return "" if self._is_silent(workspace, session) else snapshot.for_subagent(context)

    def logged(self, workspace: Workspace, receipt: Mapping[str, Any]) -> None:
        from dsh_memory.recall import injection

        injection.record(self.context(workspace), msgspec.convert(receipt, receipts.Receipt))

    def compacting(self, workspace: Workspace, session: str) -> None:
        from dsh_memory.learn import queue

        queue.hurry(self.context(workspace), session)

    def compacted(self, workspace: Workspace, session: str, time: dt.datetime) -> None:
        context = self.context(workspace)
        receipts.record(context.state_dir, receipts.Receipt(session, context.local(time), compaction=True))

    def tool(
        self, workspace: Workspace, name: str, arguments: object, session: str = "", said: Sequence[Message] = ()
    ) -> str:
        tool = self.plugins.tools.get(name)
        self.require_on(workspace, session)
        if tool is None or not _offers(self.settings, name):
            raise DshMemoryError("tool.unknown", name=name[:60])
        if isinstance(arguments, dict):  # models write null for "not given"
            arguments = {key: value for key, value in arguments.items() if value is not None}
        try:
            checked = msgspec.convert(arguments or {}, tool.arguments, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise DshMemoryError("tool.input", name=name, cause=str(error)[:200]) from None
        return tool.run(Call(self.memory(workspace).for_session(session, said), session, said), checked)

    def help_of(self, command: Command, shown: str = "") -> str:
        """A built-in command's help is a key of locale/; another plugin's is its own text."""
        return say(self.language_for(shown), command.help) if command.help in catalogue("en") else command.help

    def command(self, workspace: Workspace, line: str, session: str = "", shown: str = "") -> Reply:
        """Run `/memory <line>` for somebody whose app is `shown` in a language."""
        name, *rest = line.split(maxsplit=1) or ["help"]
        commands = self.plugins.commands
        if name == "help":
            return Reply("\n".join(f"{usage_of(c)} — {self.help_of(c, shown)}" for c in commands.values()))
        if name not in commands:
            from difflib import get_close_matches

            nearest = get_close_matches(name[:40].lower(), commands, n=1, cutoff=0)[0]
            raise DshMemoryError("input.command", name=name[:40], nearest=nearest)
        return self.run(
            workspace, commands[name], *split_flags("".join(rest).strip(), commands[name]), session, shown=shown
        )

    def run(
        self,
        workspace: Workspace,
        command: Command,
        words: str,
        flags: set[str],
        session: str = "",
        progress: Callable[[int, int], None] | None = None,
        shown: str = "",
    ) -> Reply:
        """In a chat, which has a `session`, warnings are part of the text."""
        from dsh_memory import status

        name, memory = command.name, self.memory(workspace, language=self.language_for(shown))
        context = self._context_for(workspace, session).but(settings=memory.settings)
        if session and context.has_shared_audience and name not in _FOR_STRANGERS:
            raise DshMemoryError("input.ownerOnly")
        if (not words and "<" in command.usage) or (words and not command.usage) or is_mistyped(words, command):
            raise DshMemoryError("input.usage", usage=usage_of(command))
        result = command.run(
            Call(memory.for_session(session) if session else memory, session, (), progress), words, flags
        )
        reply = Reply(result) if isinstance(result, str) else result
        warnings = status.warnings(context) if session and not context.has_shared_audience and name != "status" else []
        return Reply("\n".join([reply.text, *(f"⚠ {warning}" for warning in warnings)]), reply.data)

    def tick(self) -> None:
        """Run the jobs, in every known project. One that fails stops no other."""
        from dsh_memory.store import home, safety_copy

        if not self.settings.notes_enabled:
            return
        safety_copy.flush()  # before any job waits for a model
        layers = home.known_layers(self.home, self.settings)
        for layer in layers:
            # The index of a project that was deleted would keep its conversations for ever.
            if layer.root.is_dir():
                self._emptied.discard(layer.root)
            elif self._finder and layer.root not in self._emptied:
                self._emptied.add(layer.root)
                self._finder.purge([layer])
        for project in dict.fromkeys(layer.project for layer in layers if layer.project and layer.root.is_dir()):
            for job in self.plugins.jobs.values():
                try:
                    job.run(self.memory(project))
                except DshMemoryError as error:
                    log.warning("%s: %s", job.name, self.explain(error))
                except Exception:
                    log.exception("the job %s failed", job.name)
        for layer in layers:
            safety_copy.update(self._open_layer(layer))
        if layers:
            safety_copy.expire(layers[0], self._clock() if self._clock else dt.datetime.now(dt.timezone.utc))

    def _open_layer(self, layer: Layer) -> Layer:
        """The one that a conversation has open, so that its warnings are seen."""
        opened = (context.project for _, context in list(self._contexts.values()))
        return next((each for each in opened if each.root == layer.root), layer)


def _offers(settings: Settings, tool: str) -> bool:
    return settings.notes_enabled and (settings.tools is None or tool in settings.tools)
