"""The public surface, as plain data. surface.json is this module's output at commit ff4adb7."""

import inspect
from importlib.metadata import entry_points

import click
import msgspec

import dsh_memory
from dsh_memory import cli, config, hookspecs
from dsh_memory.host.sidecar import Methods
from dsh_memory.panel import OPERATIONS


def parameters(function):
    """For each parameter: how it is passed, and its default."""
    found = inspect.signature(function).parameters.values()
    return {p.name: [p.kind.name, "required" if p.default is p.empty else repr(p.default)] for p in found}


def methods(owner):
    public = {name: member for name, member in vars(owner).items() if name == "__init__" or name[0] != "_"}
    return {name: parameters(member) if inspect.isfunction(member) else {} for name, member in public.items()}


def fields(struct):
    """As `parameters`. The annotations are left alone, since some name types that are imported only on use."""
    defaults = dict(zip(struct.__struct_fields__[::-1], struct.__struct_defaults__[::-1], strict=False))
    return {
        sent_as: [
            "POSITIONAL_OR_KEYWORD" if name in struct.__match_args__ else "KEYWORD_ONLY",
            "required" if defaults.get(name, msgspec.NODEFAULT) is msgspec.NODEFAULT else "optional",
        ]
        for name, sent_as in zip(struct.__struct_fields__, struct.__struct_encode_fields__, strict=True)
    }


def callables():
    """Everything that a program calls, with its parameters."""
    found = {f"Memory.{name}": taken for name, taken in methods(dsh_memory.Memory).items()}
    found |= {f"sidecar {name}": taken for name, taken in methods(Methods).items() if name != "__init__"}
    found |= {f"panel {name}": fields(operation) for name, operation in OPERATIONS.items()}
    for name in dsh_memory.__all__:
        value = getattr(dsh_memory, name)
        found[name] = fields(value) if isinstance(value, msgspec.StructMeta) else {}
    return found


def names_in(value, path, found):
    """Adds the dotted name of each field that `value` has, however deep."""
    if isinstance(value, msgspec.Struct):
        for name in value.__struct_fields__:
            found.add(f"{path}.{name}")
            names_in(getattr(value, name), f"{path}.{name}", found)
    elif isinstance(value, list | tuple):
        for item in value:
            names_in(item, path, found)


def results(memory):
    """The fields of what the methods return, on the store of store.json."""
    staging = next(note for note in memory.notes() if "8200" in note.text)
    calls = {
        **dict.fromkeys(("notes", "diary", "letter", "topics", "tasks", "status", "history", "review"), ()),
        "session": ("s2",),
        "search": ("staging",),
        "recall": ("Which port does staging listen on?",),
        "why": (staging.id,),
        "forget": ("staging", True),
        "distill": (),
        "consolidate": ("daily",),
        "prune": (),
    }
    found = set()
    for name, arguments in calls.items():
        names_in(getattr(memory, name)(*arguments), name, found)
    return sorted(found)


def describe(world):
    plugins = world.runtime.plugins
    terminal = cli._build(world.home, "en").commands
    hooks = {name: spec for name, spec in vars(hookspecs).items() if hasattr(spec, "dsh_memory_spec")}
    return {
        "callables": callables(),
        "results": results(world.memory),
        "hooks": {name: list(parameters(spec)) for name, spec in hooks.items()},
        "entry points": {p.name: [p.value] for p in entry_points(group="dsh_memory") if p.dist.name == "dsh-memory"},
        "commands": {name: list(command.flags) for name, command in plugins.commands.items()},
        "options": {
            name: [option for p in command.params if isinstance(p, click.Option) for option in p.opts]
            for name, command in terminal.items()
        },
        "tools": {tool["name"]: tool["parameters"] for tool in world.runtime.tools()},
        "settings": {key: described.get("enum", []) for key, described in config.schema().items()},
    }
