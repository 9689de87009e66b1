"""Loading plugins and calling their hooks, so that a broken one harms neither the chat nor the others."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from functools import cache, cached_property
from importlib.metadata import entry_points
from typing import Any

import msgspec
import pluggy

from dsh_memory import hookspecs
from dsh_memory.arguments import fits
from dsh_memory.hookspecs import Command, Injection, Job, Tool

log = logging.getLogger("dsh_memory")
_LISTS: dict[str, type[Tool | Command | Job]] = {"tool_register": Tool, "command_register": Command, "schedule": Job}
_VALUES: dict[str, Any] = {"system_prompt": str, "context_inject": Injection | str}


class Registry:
    def __init__(self) -> None:
        self.manager = pluggy.PluginManager("dsh_memory")
        self.manager.add_hookspecs(hookspecs)
        # In a fixed order, ours first: the order of tools and guidance is part of the cached prompt.
        found = {point.value: point for point in entry_points(group="dsh_memory")}.values()
        for point in sorted(found, key=lambda point: (not point.value.startswith("dsh_memory."), point.value)):
            try:
                self.manager.register(point.load(), point.value)
            except Exception:
                log.exception("the plugin %s cannot be loaded", point.value)
        self._warn_once = cache(log.warning)

    def call(self, hook: str, **arguments: object) -> list[Any]:
        """Each plugin's result, in the order of loading. Only a failure of our own plugins is raised."""
        results = []
        for name, plugin in self.manager.list_name_plugin():
            alone = self.manager.subset_hook_caller(hook, self.manager.get_plugins() - {plugin})
            if any(found.wrapper or found.hookwrapper for found in alone.get_hookimpls()):
                self._warn_once(f"{hook}: each plugin is called alone, so the wrapper in {name} wraps nothing")
            try:
                results += [_checked(hook, result) for result in alone(**arguments) if result]
            except Exception:
                if name.startswith("dsh_memory."):
                    raise
                log.exception("the plugin %s failed in %s", name, hook)
        return results

    def _named(self, hook: str) -> dict[str, Any]:
        named: dict[str, Any] = {}
        for item in (item for items in self.call(hook) for item in items):
            if named.setdefault(item.name, item) is not item:
                log.warning("%s: the name %s is taken already", hook, item.name)
        return named

    @cached_property
    def tools(self) -> dict[str, Tool]:
        return self._named("tool_register")

    @cached_property
    def commands(self) -> dict[str, Command]:
        return self._named("command_register")

    @cached_property
    def jobs(self) -> dict[str, Job]:
        return self._named("schedule")


def _checked(hook: str, result: Any) -> Any:
    """Raises for a result that would fail later, where it could no longer be blamed on its plugin."""
    if hook not in _LISTS:
        if not fits(result, _VALUES.get(hook, Any)) or (isinstance(result, Injection) and not fits(result.text, str)):
            raise TypeError(f"{hook} cannot return {result!r:.80}")
        return result
    items = list(result) if isinstance(result, Iterable) else None
    if items is None or not all(isinstance(item, _LISTS[hook]) and fits(item.name, str) for item in items):
        raise TypeError(f"{hook} must return a list of {_LISTS[hook].__name__}, not {result!r:.80}")
    for item in items:
        if isinstance(item, Tool):
            msgspec.json.encode(describe(item))
        elif isinstance(item, Command) and not (
            fits([item.usage, item.help], list[str]) and fits(item.flags, Iterable[str])
        ):
            raise TypeError(f"the usage, help and each flag of the command {item.name} must be text")
    return items


def describe(tool: Tool) -> dict[str, Any]:
    """The tool as the model gets it. Its schema is paid for in every request, so it says no more than it must."""
    schema = msgspec.json.schema(tool.arguments)
    definitions = schema["$defs"]
    own = definitions.pop(schema["$ref"].rpartition("/")[2])
    parameters = {"type": "object", "properties": {name: _plain(field) for name, field in own["properties"].items()}}
    extra = {"required": own["required"], "$defs": definitions}
    return {
        "name": tool.name,
        "description": tool.description,
        "parameters": parameters | {k: v for k, v in extra.items() if v},
    }


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    options = [option for option in field.get("anyOf", ()) if option != {"type": "null"}]
    if len(options) == 1:
        field = {**options[0], **{key: value for key, value in field.items() if key != "anyOf"}}
    if all(isinstance(value, str) for value in field.get("enum", [0])):  # some providers refuse an enum with no type
        field = {"type": "string", **field}
    return {key: value for key, value in field.items() if key != "default" or value}
