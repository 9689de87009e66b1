"""A program written against the last release keeps working: what it could use is all still there."""

import json
from pathlib import Path

import pytest

from tests.last_release import surface

THEN = json.loads(Path(__file__).with_name("surface.json").read_bytes())


@pytest.fixture
def now(old):
    return surface.describe(old)


def positional(parameters):
    return [name for name, (kind, _) in parameters.items() if kind != "KEYWORD_ONLY"]


def test_every_call_still_fits():
    today = surface.callables()
    for name, then in THEN["callables"].items():
        now = today[name]
        assert positional(now)[: len(positional(then))] == positional(then), name
        for parameter, (_, default) in then.items():
            assert parameter in now and default in ("required", now[parameter][1]), (name, parameter)
        assert [new for new in now.keys() - then.keys() if now[new][1] == "required"] == [], name


def test_every_name_flag_and_choice_is_still_there(now):
    assert set(THEN["results"]) - set(now["results"]) == set()
    for part in ("hooks", "entry points", "commands", "options", "settings"):
        for name, then in THEN[part].items():
            assert set(then) <= set(now[part][name]), (part, name)


def test_tools_and_commands_keep_their_order(now):
    for part in ("tools", "commands"):
        assert [name for name in now[part] if name in THEN[part]] == list(THEN[part])


def test_tools_take_what_they_took(now):
    for name, then in THEN["tools"].items():
        schema = now["tools"][name]
        assert set(schema.get("required", ())) <= set(then.get("required", ())), name
        for field, was in then["properties"].items():
            today = schema["properties"][field]
            assert (today["type"], today.get("default")) == (was["type"], was.get("default")), (name, field)
            assert set(was.get("enum", ())) <= set(today.get("enum", ())), (name, field)
