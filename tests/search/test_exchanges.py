import datetime as dt

import pytest

from dsh_memory import Action, Message

LONG = "I went through the settings of the service and explained each of them in turn. " * 8


def summed_up(world, summary, cues=()):
    world.distil(episodes=[{"turn": 1, "summary": summary, "cues": list(cues)}])


@pytest.mark.parametrize("imported", [False, True])
def test_a_message_its_reply_and_their_summary_are_one_result(world, imported):
    said = ("The zeppelin uploader times out", f"The zeppelin uploader now retries. {LONG}")
    if imported:
        sides = zip(("user", "assistant"), said, strict=True)
        world.memory.ingest([Message(who, "s1", world.clock(), who, text) for who, text in sides], distill=True)
    else:
        world.say(*said)
    assert len([hit for hit in world.memory.search("zeppelin uploader") if hit.source == "message"]) == 1
    summed_up(world, "Made the zeppelin uploader retry", ["flaky", "上传"])
    (hit,) = (hit for hit in world.memory.search("zeppelin uploader") if hit.source in ("message", "episode"))
    assert "Made the zeppelin uploader retry" in (hit.summary, hit.text)
    assert [(hit.source, hit.cues) for hit in world.memory.search("上传")] == [("episode", ("上传",))]


def test_a_distilled_turn_is_recalled_by_its_summary_unless_the_past_is_asked_about(world):
    world.say("The zeppelin uploader times out after the quartz handshake", "It retries now.")
    summed_up(world, "Made the zeppelin uploader retry")
    assert [hit.source for hit in world.memory.recall("Speed up the zeppelin uploader").hits] == ["episode"]
    assert "quartz" in world.memory.recall("What did I say about the quartz handshake?").text


def test_a_short_rule_beats_a_long_reply_and_pasted_code(shelf):
    shelf.chat("Explain the service", f"{LONG * 3} Migrations run on staging. {LONG * 3} Then migrations.")
    shelf.told(
        "It broke\n```\n" + "at migrations.run (staging.js:1)\nat layer.handle (router.js:9)\n" * 2 + LONG + "```"
    )
    shelf.told("Never run migrations on staging")
    assert shelf.found("migrations staging")[0] == "Never run migrations on staging"


def test_a_reply_is_found_by_what_was_done_for_it(shelf):
    done = [Action("run", "make reseed-ledger"), Action("read", "notes.txt")]
    shelf.memory.ingest([Message("a", "s", dt.datetime(2026, 1, 5), "assistant", "All set.", done)])
    assert shelf.found("reseed") == ["All set.\nrun make reseed-ledger"]


@pytest.mark.parametrize(
    "wrapper",
    [
        "[Chat Guest id:88001 2026-03-04 09:12 UTC] ",
        "【飞书 Guest 用户ID：88001】",
        "[09:12 UTC] [Guest user_id=88001] ",
    ],
)
def test_a_wrapper_around_every_message_matches_nothing(shelf, wrapper):
    shelf.told(f"{wrapper}The ladder is red", f"{wrapper}We quarrelled about the rent", on="2026-03-04")
    assert shelf.found("Guest 88001 UTC") == []
    assert shelf.recalled(f"{wrapper}what is a good soup?") == []
    assert shelf.recalled(f"{wrapper}what colour is my ladder?") == [f"{wrapper}The ladder is red"]


@pytest.mark.parametrize(
    ("earlier", "told", "asked"),
    [
        ("Where did I leave the spare boat key last spring?", "The key is in the shed", "Where is my spare boat key?"),
        ("我的备用钥匙到底放在哪里了？", "钥匙在车库", "我的备用钥匙放哪了？"),
        ("Hey, which gym locker is mine?", "My locker is 31", "What is my gym locker?"),
        ("请问，我的备用钥匙是不是丢了", "钥匙在车库", "我的备用钥匙放哪了？"),
    ],
)
def test_an_unanswered_question_takes_no_place(shelf, earlier, told, asked):
    shelf.told(earlier, told)
    assert shelf.found(asked, limit=1) == [told]
    assert earlier not in shelf.recalled(asked)


@pytest.mark.parametrize("verdict", ["user", None])
def test_the_turn_behind_a_replaced_or_disputed_note_is_marked(world, verdict):
    world.say("The gateway port is 8200, and the heron dashboard sits behind it")
    proposal = {"text": "The gateway port is 8200", "quote": "The gateway port is 8200"}
    world.distil(proposal, episodes=[{"turn": 1, "summary": "Heron dashboard is behind gateway port 8200"}])
    (old,) = world.memory.notes()
    world.model.verdict = verdict
    world.say("no, that's wrong, it's 8300 now", session="s3")
    world.distil({"text": "The gateway port is 8300", "quote": "it's 8300 now", "replaces": old.id})
    for message in ("Restyle the heron dashboard", "What did I say about the heron dashboard?"):
        stale = [line for line in world.memory.recall(message).text.splitlines() if "8200" in line]
        assert stale and all("8300" in line for line in stale)


@pytest.mark.parametrize(
    "message",
    [
        *("目前天气怎么样？", "马上周末了，有什么建议？", "线上月活怎么算？", "脚本周期怎么设置？"),
        *("这周围有什么？", "页面上月份为什么显示乱码？", "上周股市为什么大跌？", "Who won the derby last week?"),
    ],
)
def test_a_word_that_only_holds_a_date_or_a_question_about_the_world_recalls_no_day(shelf, message):
    for day in ("2026-03-10", "2026-03-04", "2026-02-12"):
        shelf.told("和妹妹大吵了一架", on=day)
    assert shelf.recalled(message) == []


def test_a_cue_in_the_second_language_is_kept_after_a_dozen_in_the_first_and_is_named_in_the_reply(world):
    world.memory.add("Dislikes synthetic fabrics", "prefs", cues=[*(f"cloth{n}" for n in range(20)), "沙发"])
    assert [hit.cues for hit in world.memory.recall("推荐一款沙发").hits] == [("沙发",)]
    assert "Found by its cues: 沙发" in world.command("search 沙发")
    assert "沙发" not in world.memory.recall("推荐一款沙发").text


@pytest.mark.parametrize(
    ("told", "asked"),
    [("会议室门禁卡由前台小周保管", "会议室门禁卡在哪？"), ("给你推荐《海街日记》这部电影", "你推荐过哪部电影？")],
)
def test_a_chinese_question_is_not_taken_for_a_request(shelf, told, asked):
    shelf.told(told, "会议室在三楼", "门禁坏了", "电影院关门了", "推荐信写好了")
    assert told in shelf.recalled(asked)


@pytest.mark.parametrize("message", ["昨天吃了什么？", "昨天那家店叫什么？"])
def test_a_chinese_question_about_a_day_need_not_say_who(shelf, message):
    shelf.told("中午和小李去了海底捞", on="2026-03-11")
    assert shelf.recalled(message) == ["中午和小李去了海底捞"]
