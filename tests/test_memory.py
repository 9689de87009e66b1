"""What holds for every public name."""

import datetime as dt
import inspect
import os
from pathlib import Path

import pytest

import dsh_memory
from dsh_memory import DshMemoryError, Memory, Message, Prompt, Turn, cli

METHODS = {name: member for name, member in vars(Memory).items() if inspect.isfunction(member) and name[0] != "_"}
PARAMETERS = [(name, p) for name, m in METHODS.items() for p in list(inspect.signature(m).parameters.values())[1:]]
NOW = dt.datetime(2026, 3, 10)


def test_every_public_name_has_a_docstring():
    owners = {name: getattr(dsh_memory, name) for name in dsh_memory.__all__ if name != "hookimpl"}  # pluggy's
    members = {
        f"{name}.{inner}": member
        for name, owner in owners.items()
        for inner, member in (vars(owner).items() if inspect.isclass(owner) else ())
        if inner[0] != "_" and (inspect.isfunction(member) or isinstance(member, property))
    }
    assert [name for name, value in (owners | members).items() if not value.__doc__] == []


def test_every_method_is_in_the_manual():
    text = (Path(__file__).parents[1] / "docs/python.md").read_text("utf-8")
    assert [name for name in METHODS if f"`{name}(" not in text] == []


@pytest.mark.parametrize(("name", "parameter"), PARAMETERS, ids=lambda value: getattr(value, "name", value))
def test_an_argument_of_the_wrong_type_is_refused_by_name(world, name, parameter):
    fitting = {"on": True, "messages": [], "source": "diary", "kind": "daily"}
    others = [p for method, p in PARAMETERS if method == name and p != parameter and p.kind != p.VAR_POSITIONAL]
    named = {p.name: fitting.get(p.name, "x") for p in others if p.default is p.empty}
    wrong = ([object()], {}) if parameter.kind == parameter.VAR_POSITIONAL else ([], {parameter.name: object()})
    with pytest.raises(DshMemoryError, match=f"^{parameter.name} "):
        getattr(world.memory, name)(*wrong[0], **named, **wrong[1])


@pytest.mark.parametrize(
    "call",
    [
        lambda memory: Memory(5),
        lambda memory: Memory(b"."),
        lambda memory: Memory("a\0b"),
        lambda memory: Memory(".", config=["language"]),
        lambda memory: Memory(".", model="gpt"),
        lambda memory: memory.publish(["abcd"]),
        lambda memory: memory.forget("a secret", dry_run="false"),
        lambda memory: memory.ingest("Hello"),
        lambda memory: memory.ingest(Message("m", "s", NOW, "user", "Hello")),
        lambda memory: memory.search("x", now=NOW.date()),
        lambda memory: memory.record(Turn("s", 1, None)),
        lambda memory: memory.inject(Prompt(None, "Hello")),
        lambda memory: memory.session("\udcff"),
    ],
)
def test_a_likely_slip_is_a_refusal_and_changes_nothing(world, call):
    memory, before = world.memory, world.files()
    with pytest.raises(DshMemoryError):
        call(memory)
    assert world.files() == before


def test_a_project_whose_path_is_not_utf8_is_refused_with_the_cause(world, monkeypatch, capsys):
    folder = Path(os.fsdecode(bytes(world.folder) + "/项目".encode("gbk")))
    try:
        folder.mkdir()
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only Unicode names")
    for opening in (Memory, world.runtime.memory):
        with pytest.raises(DshMemoryError, match="UTF-8"):
            opening(folder)
    monkeypatch.chdir(folder)
    assert cli.main(["add", "Hello"]) == 1 and "UTF-8" in capsys.readouterr().err
    assert list(folder.iterdir()) == []
