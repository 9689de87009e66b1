import datetime as dt

import pytest

from dsh_memory import DshMemoryError, Message

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
SHA = "9fceb02d0ae598e95dc970b74767f19372d61af8"


def said(world, session="s1"):
    found = world.memory.session(session)
    return [message.text for message in found.messages] if found else []


def test_a_turn_is_logged_queued_and_searchable_with_no_model_call(world):
    world.say("发布 ✅ Đà\u2028next", "好的")
    assert said(world) == ["发布 ✅ Đà\u2028next", "好的"]
    assert world.memory.status().pending_turns == 1
    assert [(hit.id, hit.speaker) for hit in world.memory.search("发布")] == [("1u", "user")]
    assert world.model.requests == []


def test_a_turn_delivered_twice_is_stored_once_even_after_it_was_distilled(world):
    turn = world.say("hello there")
    world.distil()
    world.restart()
    world.runtime.turn_end(world.project, turn)
    assert len(said(world)) == 2 and world.memory.status().pending_turns == 0
    assert len(world.read("episodes/s1.md").splitlines()) == 1


def test_scheduled_and_subagent_turns_are_not_captured(world):
    for _ in range(30):
        world.say("backup finished", source="schedule")
    world.say("child task", subagent=True)
    assert not world.root.exists()
    world.configure(captureSources=["user", "schedule"])
    world.say("backup finished", source="schedule")
    assert said(world) == ["backup finished", "Okay."]


def test_a_secret_reaches_no_file_and_no_prompt_but_a_git_sha_survives(world):
    world.say(f"push {SHA} with {TOKEN}, call 13812345678", f"Using {TOKEN}")
    world.distil({"text": f"The token is {TOKEN}", "quote": f"push {SHA}"}, diary=TOKEN, keywords=[TOKEN])
    world.memory.add(f"token {TOKEN}")
    world.ask(f"which push used {TOKEN} and {SHA}?")
    assert world.files_holding(TOKEN[4:]) == world.files_holding("13812345678") == []
    assert TOKEN not in world.model.requests[0].prompt and SHA in world.model.requests[0].prompt


def test_a_secret_typed_into_a_file_is_masked_on_the_way_out(world):
    world.write("prefs.md", f"- deploy with {TOKEN}\n")
    world.write("diary/2026-03-09.md", f"## 10:00\ndeploy with {TOKEN}\n")
    shown = [world.memory.snapshot(), *(world.command(line) for line in ("list", "search deploy", "diary"))]
    assert all("deploy" in text and TOKEN not in text for text in shown)


def test_a_long_message_keeps_its_head_and_tail(world):
    world.say("HEAD " + "filler words " * 100_000 + "TAIL")
    text = said(world)[0]
    assert len(text) == 8000 and text.startswith("HEAD") and text.endswith("TAIL")


def test_half_a_surrogate_pair_does_not_lose_the_turn(world):
    world.say("cut emoji \ud83d here")
    assert said(world)[0].startswith("cut emoji")


def test_ingest_stores_each_message_once_and_queues_only_on_request(world):
    naive = dt.datetime(2020, 1, 1, 23, 30)
    messages = [Message("m1", session, naive, "Ada", "the heron came back") for session in ("a", "b", "a")]
    assert world.memory.ingest(messages) == 2
    assert world.memory.ingest([Message("m1", "a", world.clock(), "Ada", "changed")]) == 0
    assert world.memory.status().pending_turns == 0
    assert world.memory.search("heron")[0].time.isoformat() == "2020-01-01T23:30:00+08:00"
    world.memory.ingest([Message("m2", "a", naive, "user", "more")], distill=True)
    assert world.memory.status().pending_turns == 1


@pytest.mark.parametrize(("field", "value"), [("id", 7), ("session", ""), ("time", "2026-01-01"), ("text", None)])
def test_one_bad_message_stops_an_ingest_before_anything_is_stored(world, field, value):
    good = {"id": "m", "session": "s", "time": world.clock(), "speaker": "user", "text": "hi"}
    with pytest.raises(DshMemoryError, match=f"no valid {field}"):
        world.memory.ingest([Message(**good), Message(**{**good, "id": "n", field: value})])
    assert not world.root.exists()


def test_expiry_spares_imports_pending_turns_and_other_plugins_lines(world):
    world.say("distilled aardvark", session="done")
    world.distil(episodes=[{"turn": 1, "summary": "an animal"}])
    world.say("waiting buffalo")
    world.memory.ingest([Message("m", "old", world.clock(), "user", "imported cheetah")])
    world.write(".raw/2026-03-10.jsonl", world.read(".raw/2026-03-10.jsonl") + '{"content": "foreign dingo"}\n')
    world.ask("what about the distilled aardvark?")
    world.clock.advance(days=31)
    assert world.memory.prune().messages == 2
    assert not world.memory.search("aardvark")
    assert all(world.memory.search(word) for word in ("buffalo", "cheetah", "dingo"))
    assert [name for name in world.files_holding("aardvark") if "layers" not in name] == []


def test_with_distillation_off_pending_turns_expire_like_raw_ones(world):
    world.configure(distillEveryTurns=0, episodeSummary="off")
    world.say("waiting buffalo")
    world.runtime.compacting(world.project, "s1")
    world.clock.advance(days=31)
    world.runtime.tick()
    assert world.model.requests == [] and world.memory.status().pending_turns == 0
    assert not world.memory.search("buffalo")


def test_with_the_log_off_turns_are_not_searchable_and_go_once_distilled(world):
    world.configure(rawEnabled=False)
    world.say("passing remark on buffalo")
    assert not world.memory.search("buffalo")
    assert world.distil().turns == 1
    assert world.files_holding("buffalo") == []


def test_the_master_switch_stops_capture_recall_tools_and_writes(world):
    world.memory.add("Likes tea", "prefs")
    world.configure(notesEnabled=False)
    world.say("anything")
    assert said(world) == [] and world.ask("tea") == "" and world.runtime.tools() == []
    with pytest.raises(DshMemoryError, match="notesEnabled"):
        world.memory.add("more")


def test_off_stops_capture_recall_and_tools_in_one_conversation(world):
    world.memory.add("Likes tea", "prefs")
    world.command("off")
    missed = world.say("said while off")
    world.restart()
    assert world.ask("tea", session="s1") == "" and "Likes tea" in world.ask("tea", session="s2")
    with pytest.raises(DshMemoryError, match="off"):
        world.tool("memory_search", query="tea")
    world.command("on")
    world.runtime.turn_end(world.project, missed)  # replayed from the host's log
    world.say("said while on")
    assert said(world) == ["said while on", "Okay."]
