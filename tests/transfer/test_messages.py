import datetime as dt
import json

import pytest

from tests.transfer.terminal import contents
from tests.world import ZONE

GOOD = {"id": "m1", "session": "s", "time": "2026-03-04T09:30:00", "speaker": "user", "text": "The kiln is electric"}


@pytest.fixture
def jsonl(tmp_path_factory):
    def write(*lines):
        path = tmp_path_factory.mktemp("source") / "chat.jsonl"
        path.write_text("".join(f"{x if isinstance(x, str) else json.dumps(x)}\n" for x in lines), encoding="utf-8")
        return path

    return write


def test_messages_are_stored_once_and_queued_only_on_request(world, cli, jsonl):
    path = jsonl(GOOD)
    assert cli.json("import", path)["new"] == cli.json("import", path)["known"] == {"messages": 1}
    assert [hit.id for hit in world.memory.search("kiln")] == ["m1"]
    assert world.memory.status().pending_turns == 0
    cli("import", jsonl({**GOOD, "id": "m2"}), "--distill")
    assert world.memory.status().pending_turns == 1


def test_imported_messages_outlive_the_turn_log(world, cli, jsonl):
    cli("import", jsonl({**GOOD, "time": "2019-01-01"}))
    cli("prune")
    assert world.memory.search("kiln")


@pytest.mark.parametrize(
    "time", ["2026-03-04T01:30:00Z", "2026/3/4 9:30", "2026年3月4日 09:30:00.000", 1772587800, 1772587800000]
)
def test_a_chat_apis_field_names_and_any_unambiguous_time_are_read(world, cli, jsonl, time):
    line = {"role": "User", "timestamp": time, "content": [{"type": "text", "text": "The kiln is electric"}]}
    path = jsonl("\ufeff" + json.dumps(line) + "\r", "", {"role": "system", "content": "kiln"})
    cli("import", path), cli("import", path)
    [hit] = world.memory.search("kiln")
    assert (hit.speaker, hit.time) == ("user", dt.datetime(2026, 3, 4, 9, 30, tzinfo=ZONE))


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ('{"id": "m2", "te', "JSON"),
        ("[1]", "JSON"),
        ({**GOOD, "id": "m2", "time": "03/04/2026"}, "03/04/2026"),
        ({**GOOD, "id": "m2", "time": 20260304}, "20260304"),
        ({**GOOD, "id": "m2", "text": None}, '"text"'),
        ({**GOOD, "id": "m2", "speaker": ""}, '"speaker"'),
        ({**GOOD, "text": "Something else"}, '"m1"'),
    ],
)
def test_a_bad_line_is_named_and_does_not_cost_the_rest(world, cli, jsonl, line, named):
    found = cli.json("import", jsonl(GOOD, line, {**GOOD, "id": "m3", "text": "Half an emoji: \ud83d"}))
    [error] = found["left_out"]
    assert "chat.jsonl, line 2" in error
    assert named in error
    assert found["new"] == {"messages": 2}


def test_a_line_that_is_not_utf_8_comes_in_once_it_is_mended(world, cli, jsonl):
    path = jsonl(GOOD, json.dumps({**GOOD, "id": "m2", "text": "电窑"}, ensure_ascii=False))
    whole = path.read_bytes()
    path.write_bytes(whole.decode().encode("gbk"))
    assert "chat.jsonl:2 is not UTF-8" in cli("import", path)
    path.write_bytes(whole)
    assert cli.json("import", path)["new"] == {"messages": 1}


def test_a_file_without_one_good_line_is_refused_with_its_first_fault(world, cli, jsonl):
    assert "03/04/2026" in cli.error("import", jsonl({**GOOD, "time": "03/04/2026"}))
    assert contents(world.project) == {}


def test_a_forgotten_phrase_keeps_out_its_message_and_the_reply_to_it(world, cli, jsonl):
    world.memory.forget("locker 4417")
    said = [
        ("user", "It is in locker 4417"),
        ("assistant", "The one ending in 17"),
        ("user", "Bye"),
        ("assistant", "Ciao"),
    ]
    cli("import", jsonl(*({**GOOD, "id": n, "speaker": who, "text": text} for n, (who, text) in enumerate(said))))
    assert [message.text for message in world.memory.session("s").messages] == ["Bye", "Ciao"]


@pytest.mark.parametrize(
    ("field", "given", "speaker"),
    [("role", "model", "assistant"), ("role", "AI", "assistant"), ("role", "human", "user"), ("speaker", "Ai", "Ai")],
)
def test_another_apis_role_is_not_taken_for_a_persons_name(world, cli, jsonl, field, given, speaker):
    cli("import", jsonl({field: given, "time": GOOD["time"], "text": GOOD["text"]}))
    assert [hit.speaker for hit in world.memory.search("kiln")] == [speaker]


def test_an_empty_file_is_named(cli, jsonl):
    assert "chat.jsonl is empty" in cli("import", jsonl())
