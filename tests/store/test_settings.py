import json
import re
import string
from pathlib import Path

import pytest

import dsh_memory
from dsh_memory import DshMemoryError, Memory
from dsh_memory.i18n import catalogue, say
from dsh_memory.runtime import Runtime
from dsh_memory.store import settings_file


@pytest.mark.parametrize(
    ("key", "value", "allowed"),
    [
        ("recallLimit", "many", "0..20"),
        ("rawKeepDays", -1, "0..36500"),
        ("audience", "public", "owner | shared"),
        ("dailyTime", "25:00", "HH:MM"),
        ("timeZone", "Mars/Olympus", "Area/City"),
        ("timeZone", "../etc", "Area/City"),
        ("notesDir", "~nosuchuser/x", "folder"),
        ("autoRecall", "yes", "true | false"),
    ],
)
def test_a_wrong_value_names_the_key_and_what_is_allowed_and_changes_nothing(world, key, value, allowed):
    before = world.files()
    for attempt in (lambda: Memory(world.project, config={key: value}), lambda: world.configure(**{key: value})):
        with pytest.raises(DshMemoryError) as refusal:
            attempt()
        assert key in str(refusal.value) and allowed in str(refusal.value)
    assert world.files() == before


def test_an_unknown_key_warns_and_suggests_the_nearest(world):
    with Memory(world.project, config={"recalLimit": 2}) as memory:
        assert 'Did you mean "recallLimit"?' in memory.status().warnings[0]


def test_the_patch_wins_over_the_file_and_the_file_applies_without_a_restart(world):
    runtime = Runtime(world.home, config={"recallLimit": 5})
    assert runtime.settings.inject_chars == 4000
    world.configure(recallLimit=1, injectChars=900)
    assert (runtime.settings.recall_limit, runtime.settings.inject_chars) == (5, 900)


def test_a_settings_file_as_people_save_it_is_read(world):
    settings_file.path_of(world.home).write_bytes(b'\xef\xbb\xbf{\r\n "recallLimit": "1", "root": null\r\n}\r\n')
    assert world.runtime.settings.recall_limit == 1


@pytest.mark.parametrize("damage", [b'{"audience": "sha', b"\0\0\0", b"\xff\xfe{", b""])
def test_a_corrupt_settings_file_gives_way_to_its_last_good_copy(world, damage):
    world.configure(audience="shared")
    settings_file.path_of(world.home).write_bytes(damage)
    world.restart()
    assert world.runtime.settings.audience == "shared"
    assert any("settings.json" in warning for warning in world.memory.status().warnings)
    world.configure(recallLimit=2)
    assert json.loads(settings_file.path_of(world.home).read_text())["audience"] == "shared"


def test_the_cli_follows_the_profiles_and_asks_when_they_disagree(world):
    for profile in ("web", "sdk"):
        (world.home / "profiles" / profile).mkdir(parents=True)
        Runtime(world.home, config={"notesDir": "notes"}, profile=profile)
    assert settings_file.profile_settings(world.home, None) == {"notesDir": "notes"}
    Runtime(world.home, config={}, profile="sdk")
    with pytest.raises(DshMemoryError, match="--profile"):
        settings_file.profile_settings(world.home, None)
    assert settings_file.profile_settings(world.home, "web") == {"notesDir": "notes"}


def test_both_languages_have_the_same_strings_with_the_same_placeholders():
    def shape(language):
        strings = {key: text for key, text in catalogue(language).items() if key != "meta"}
        return {
            key: {name for _, name, _, _ in string.Formatter().parse(text) if name} for key, text in strings.items()
        }

    assert shape("en") == shape("zh")


def test_a_count_of_one_is_never_followed_by_a_plural():
    counts = "count|total|turns|conversations|tokens|calls|budget|daily|days|length|seconds|added|tasks|files|notes"
    bare = re.compile(rf"\{{({counts})\}} (new |model |task |standing )?[a-z]+s\b|\w\(s\)")
    assert [key for key, text in catalogue("en").items() if key != "meta" and bare.search(text)] == []
    worded = say("en", "distil.done", turns=1, added=2, replaced=0, confirmed=0, held=0, tasks=1)
    assert worded.startswith("Distilled 1 turn: 2 new notes") and worded.endswith("1 task event.")


@pytest.mark.parametrize(
    ("typed", "zone"), [("asia/shanghai", "Asia/Shanghai"), ("America/New York", "America/New_York")]
)
def test_a_zone_is_understood_as_people_type_it(world, typed, zone):
    world.configure(timeZone=typed)
    assert world.memory.settings.zone.key.lower() == zone.lower()


def test_every_string_that_the_code_names_exists():
    source = "".join(path.read_text("utf-8") for path in Path(dsh_memory.__file__).parent.rglob("*.py"))
    named = set(re.findall(r'(?:DshMemoryError|Busy|Notice|say)\(\s*(?:\w+, )?"(\w+\.[\w.]+)"', source))
    assert "config.broken" in named and named - catalogue("en").keys() == set()
