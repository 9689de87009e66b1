"""The page's operations, without a host."""

import datetime as dt
import re
import threading
from pathlib import Path

import pytest

from dsh_memory import DshMemoryError, Message, config, panel
from dsh_memory.core.model import ModelError
from dsh_memory.i18n import catalogue
from dsh_memory.panel import markdown_tree
from dsh_memory.runtime import Runtime
from dsh_memory.store import settings_file
from tests.host.harness import eventually
from tests.panel import sample
from tests.world import git

TOKEN = "sk-demo4f9a8b7c6d5e4f3a2b1c"


def refusal(call, op, **body):
    with pytest.raises(DshMemoryError) as raised:
        call(op, **body)
    return raised.value.notice.key


def every(call, op, **body):
    items, page = [], {"more": True}
    while page["more"]:
        page = call(op, offset=len(items), **body)
        items += page["items"]
    return items


def outcome(call, **body):
    eventually(lambda: not call("pulse")["work"]["running"])
    return call("pulse", **body)["work"]


@pytest.mark.parametrize(
    ("op", "body", "key"),
    [
        ("close", {}, "input.choice"),
        ("notes", {"path": "facts.md"}, "tool.input"),
        ("notes", {"shelf": "../facts"}, "tool.input"),
        ("notes", {"offset": -1}, "tool.input"),
        ("days", {"day": "../../2026-03-10"}, "tool.input"),
        ("remove", {"id": ["a"], "scope": "project"}, "tool.input"),
        ("undo", {}, "tool.input"),
        ("publish", {"ids": []}, "tool.input"),
        ("conversation", {"id": "../facts"}, "input.unknownSession"),
        ("notes", {"workspace": None}, "input.noSession"),
        ("add", {"text": " "}, "input.noText"),
        ("configure", {"changes": {"root": "elsewhere"}}, "card.isFolder"),
        ("configure", {"changes": {"embeddingModel": "../models/x"}}, "card.isFolder"),
        ("configure", {"changes": {"recallLimit": 4, "dailyTime": "25:00"}}, "config.wrong"),
        ("configure", {"changes": {"recalLimit": 4}}, "config.unknown"),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(world, call, op, body, key):
    world.memory.add("Staging listens on 8200")
    before = world.files()
    assert refusal(call, op, **body) == key
    assert world.files() == before


def test_looking_creates_nothing_in_a_project(world, call):
    for op in (
        "pulse",
        "notes",
        "index",
        "calendar",
        "days",
        "tasks",
        "recent",
        "review",
        "given",
        "status",
        "settings",
    ):
        call(op)
    assert call("search", query="anything")["items"] == []
    assert list(world.project.iterdir()) == []


def test_pages_of_notes_hold_each_note_once(world, call):
    world.write("facts.md", "".join(f"- Fact {n}\n" for n in range(120)))
    world.memory.add("Use uv", "prefs")
    assert len(call("notes")["items"]) == 50
    assert [note["text"] for note in every(call, "notes")] == world.texts()
    assert call("notes", shelf="prefs")["counts"] == {"all": 121, "facts": 120, "prefs": 1, "archive": 0}


def test_an_edit_is_refused_when_only_the_case_has_changed_meanwhile(world, call):
    note = world.memory.add("the api key is called token")
    world.write("facts.md", "- the API key is called TOKEN\n")
    assert refusal(call, "edit", id=note.id, scope="project", was=note.text, text="other") == "note.missing"
    assert world.texts() == ["the API key is called TOKEN"]


@pytest.mark.parametrize(
    ("op", "body"), [("remove", {"scope": "project"}), ("move", {"to": "global"}), ("publish", None), ("reject", None)]
)
def test_undo_takes_back_the_pages_own_change_and_not_a_later_one(world, call, op, body):
    note = world.learn("Staging listens on port 8200")
    revision = call(op, **({"id": note.id, **body} if body else {"ids": [note.id]}))["revision"]
    assert world.memory.notes() != [note]
    later = world.memory.add("Backups run at night")
    call("undo", revision=revision)
    assert set(world.memory.notes()) == {note, later}


def test_an_add_or_edit_can_be_undone_unless_it_changed_nothing(world, call):
    note = world.memory.add("Use uv", "prefs")
    edit = {"id": note.id, "scope": "project", "was": note.text}
    for op, body in (("edit", {**edit, "text": "Use pip"}), ("add", {"text": "Use uv", "kind": "facts"})):
        call("undo", revision=call(op, **body)["revision"])
        assert world.memory.notes() == [note]
    assert call("edit", **edit, text=note.text)["revision"] is None


def test_a_day_kept_in_three_places_is_listed_once(world, call):
    for name in ("2026-03-02.md", ".archive/daily/2026-03-02.md", "history/daily/2026/2026-03-02.md"):
        world.write(name, "A quiet day\n")
    world.write("2026-03-03-someone-elses.md", "Not ours\n")
    assert [item["tree"] for item in call("days")["items"]] == [[["p", {}, "A quiet day"]]]
    assert call("calendar") == {"2026-03-02": 1}


def test_each_day_shows_all_of_its_own_dreams_and_no_others(world, call):
    blocks = {"dream-2026-03-02": "First", "dream-2026-03-02-2": "Second", "dream-2026-03-03": "Third"}
    lines = (f"<!-- dsh-memory:{name} -->\n{text}\n<!-- /dsh-memory:{name} -->\n" for name, text in blocks.items())
    world.write("DREAMS.md", "".join(lines))
    assert [[node[2] for node in item["tree"]] for item in call("days")["items"]] == [["Third"], ["First", "Second"]]


def test_each_strand_has_its_own_days(world, call):
    sample.fill(world)
    sources = {
        strand: {i.get("source") for i in every(call, "days", strand=strand)} for strand in ("diary", "journals")
    }
    assert sources == {"diary": {"diary"}, "journals": {"daily", "dream", "weekly"}}
    assert list(call("calendar", strand="letters")) == ["2026-03-09"]
    days = [item["day"] for item in every(call, "days")]
    assert days == sorted(days, reverse=True)


def test_a_conversation_is_still_listed_by_its_summary_once_its_turns_have_expired(world, call):
    world.say("Staging moved to 8200")
    world.distil(episodes=[{"turn": 1, "summary": "The port moved"}])
    assert call("days")["items"][0]["talk"]["messages"] == 2
    world.clock.advance(days=40)
    world.memory.prune()
    talk = {"session": "s1", "opening": "The port moved", "time": None, "messages": 0}
    assert call("days")["items"] == [{"day": "2026-03-10", "talk": talk}]
    assert "The port moved" in str(call("conversation", id="s1")["summary"])


def test_a_long_conversation_opens_at_the_message_that_was_found(world, call):
    times = (world.clock() + dt.timedelta(seconds=n) for n in range(200))
    world.memory.ingest(Message(f"m{n}", "long", time, "user", f"Line {n}") for n, time in enumerate(times))
    assert [m["id"] for m in call("conversation", id="long", around="m150")["items"][:3]] == ["m148", "m149", "m150"]
    assert len(every(call, "conversation", id="long")) == 200


def test_a_long_diary_is_clipped_in_the_list_and_can_be_read_whole(world, call):
    world.write("diary/2026-03-02.md", "word " * 2000 + "end")
    assert call("days")["items"][0]["clipped"]
    assert call("read", scope="project", source="diary", day="2026-03-02")["tree"][0][2].endswith("end")


def test_a_secret_typed_into_a_file_is_masked_in_every_view(world, call):
    for name in ("facts.md", "diary/2026-03-02.md", "short-term/old.md", "index.md"):
        world.write(name, f"- the deploy key is {TOKEN}\n")
    world.write(
        "DREAMS.md",
        f"<!-- dsh-memory:dream-2026-03-02 -->\nthe deploy key is {TOKEN}\n<!-- /dsh-memory:dream-2026-03-02 -->\n",
    )
    for answer in (
        *map(call, ("notes", "days", "index")),
        call("search", query="deploy"),
        call("conversation", id="old"),
    ):
        assert "deploy key" in str(answer)
        assert TOKEN not in str(answer)


def test_what_was_forgotten_is_in_no_view(world, call):
    world.learn("My gym locker is number 4417")
    world.ask("Which gym locker is mine?", session="s1")

    def views():
        return [str(call(op)) for op in ("notes", "days", "review", "given")] + [str(call("search", query="gym"))]

    assert call("forget", target="4417")["count"] > 0  # only a preview
    assert all("4417" in view for view in views())
    assert "4417" not in str(call("forget", target="4417", confirmed=True))
    assert not any("4417" in view for view in views())


def test_markdown_keeps_its_structure_and_nothing_that_could_load_or_run():
    assert markdown_tree.tree("3. **a** `b`\n\n<b onclick=x>c</b> ![d](e) <https://f.example>") == [
        ["ol", {"start": 3}, ["li", {}, ["strong", {}, "a"], " ", ["code", {}, "b"]]],
        ["p", {}, "<b onclick=x>c</b> ![d](e) <https://f.example>"],
    ]


@pytest.mark.parametrize("text", ["> " * 3000 + "deep", "*" * 3000 + "deep" + "*" * 3000, "- " * 3000 + "deep"])
def test_markdown_nested_without_end_is_still_shown(world, call, text):
    world.write("diary/2026-03-02.md", text)
    assert "deep" in str(call("read", scope="project", source="diary", day="2026-03-02"))


def test_the_pulse_changes_its_version_with_memory_and_only_then(world, call):
    world.memory.add("Staging listens on 8200")
    versions = [call("pulse")["version"]]
    call("notes"), call("status"), call("search", query="staging")
    assert call("pulse")["version"] == versions[0]
    for change in (
        lambda: world.write("facts.md", "- Typed by hand\n"),
        lambda: world.memory.add("Short answers", "prefs", "global"),
        lambda: world.configure(recallLimit=2),
        lambda: world.say("hello"),
    ):
        change()
        versions.append(call("pulse")["version"])
    assert len(set(versions)) == 5


def test_with_a_shared_audience_the_owner_sees_the_project_but_no_global_layer(world, call):
    world.memory.add("Lives in Lisbon", "profile", "global")
    world.configure(audience="shared")
    world.say("Lisbon is lovely", session="stranger")
    assert not call("pulse")["hasGlobal"]
    assert [hit["session"] for hit in call("search", query="Lisbon")["items"]] == ["stranger"]
    assert refusal(call, "notes", scope="global") == "input.noGlobal"


def test_notes_that_came_with_a_repository_can_be_trusted(world, call):
    world.write("facts.md", "- Staging listens on 8200\n")
    git(world.project, "init")
    git(world.project, "add", ".")
    assert not call("pulse")["accepted"]
    assert call("accept") == {"count": 1}
    assert call("notes")["items"][0]["trust"] == "user"


def test_a_second_run_is_refused_while_one_is_at_work(world, call):
    world.say("hello")
    released = threading.Event()
    world.model.script(lambda _: released.wait(30) and {})
    call("run", kind="distill")
    assert refusal(call, "run", kind="dream") == "panel.busy"
    released.set()
    assert not outcome(call)["error"]


def test_a_result_is_not_shown_for_ever(world, call):
    call("run", kind="weekly")
    assert outcome(call)["text"]
    world.clock.advance(minutes=6)
    assert call("pulse")["work"] is None


def test_a_failure_is_shown_only_until_other_work_has_mended_it(world, call):
    world.say("hello")
    world.model.script(ModelError("AUTH"))
    call("run", kind="distill")
    assert outcome(call)["error"] == "AUTH" and call("pulse")["failing"] == {"distill": "AUTH"}
    world.distil()
    assert (call("pulse")["work"], call("pulse")["failing"]) == (None, {})


def test_a_failed_run_is_worded_in_the_pages_language_and_files_keep_their_own(world, call):
    world.say("Staging listens on port 8200")
    world.model.script(ModelError("AUTH"))
    call("run", kind="distill", language="zh")
    remedy = catalogue("zh")["model.AUTH"]
    assert remedy in outcome(call, language="zh")["text"]
    assert call("status", language="zh")["status"]["last_error"]["message"] == remedy
    call("add", text="Use uv", language="zh")
    assert "## Notes" in world.read("index.md")


def test_a_setting_that_the_profile_fixes_is_marked_and_cannot_be_saved(world, call):
    world.runtime = Runtime(world.home, config={"recallLimit": 1})
    assert [(f["key"], f["value"]) for f in call("settings")["fields"] if f["fixed"]] == [("recallLimit", 1)]
    assert refusal(call, "configure", changes={"recallLimit": 2}) == "card.isFixed"


def test_two_wrong_values_can_be_mended_one_at_a_time(world, call):
    settings_file.path_of(world.home).write_text('{"recallLimit": -1, "notesDir": ""}')
    assert [f["key"] for f in call("settings", workspace=None)["fields"] if "error" in f] == ["notesDir", "recallLimit"]
    assert [f["key"] for f in call("configure", changes={"notesDir": None})["fields"] if "error" in f] == [
        "recallLimit"
    ]
    call("configure", changes={"recallLimit": 2})
    assert world.runtime.settings.recall_limit == 2


def test_every_setting_has_its_words():
    for key, described in config.schema().items():
        choices = [f"choice.{key}.{value or 'none'}" for value in described.get("enum", ())]
        assert {f"setting.{key}", f"settingName.{key}", f"group.{described['group']}", *choices} <= catalogue(
            "zh"
        ).keys()


def test_the_page_names_only_strings_that_exist():
    source = "".join(
        path.read_text("utf-8") for path in (Path(panel.__file__).parents[1] / "bundle/page").rglob("*.js")
    )
    named = set(re.findall(r"'((?:panel|card|reply|review|forget|cli|bridge)\.[\w.]+)'", source))
    assert len(named) > 50
    assert named <= catalogue("en").keys()
