"""Channel conversations in the real host, with a stand-in for Channel Core."""

import json
import sqlite3
from contextlib import closing

from tests.host.harness import HERE, eventually
from tests.host.stub_model import Reply

PRIVATE, QUESTION = "My cardiologist is Dr Okafor", "Who is my cardiologist?"


def list_sessions(home, *sessions):
    (home.path / "channel-core").mkdir()
    with closing(sqlite3.connect(home.path / "channel-core" / "state.sqlite")) as database, database:
        database.execute("CREATE TABLE bindings (session_id TEXT)")
        database.executemany("INSERT INTO bindings VALUES (?)", [(session,) for session in sessions])


def test_a_subagent_has_the_audience_of_its_conversation(home, model):
    home.install("sdk", distillEveryTurns=0).cli("add", "prefs", PRIVATE)
    list_sessions(home, "group")

    def child_is_told(session):
        task = f"count the lighthouses for {session}"
        model.script(Reply(tools=[("subagent", {"description": "count", "prompt": task})]))
        dsh.run("delegate this", session_id=session)
        [child, *_] = eventually(
            lambda: [chat for chat in model.chats if chat.has(task) and not chat.has("delegate this")]
        )
        return child.has(PRIVATE)

    for session, is_told in (("group", False), ("plain", True)):
        with home.sdk() as dsh:
            assert child_is_told(session) == is_told


def test_only_the_verified_owners_chat_gets_full_memory(home):
    verified = home.root / "verified.json"
    row = {"id": "channel-core", "name": str(HERE / "channel_core.mjs"), "config": {"file": str(verified)}}
    home.install("web", distillEveryTurns=0)

    def may_search(session):
        return "Okafor" in web.command(session, "/memory search cardiologist")["text"]

    def branch(session):
        return web.rpc("session/fork", request={"sessionId": session})["sessionId"]

    with home.web(home.patch([{"insert": [row]}])) as web:
        plain, private, group = web.session(), web.session(), web.session()
        web.command(plain, f"/memory add profile {PRIVATE}")
        list_sessions(home, private, group)
        verified.write_text(json.dumps({private: "owner"}))

        assert [web.say(session, QUESTION).has(PRIVATE) for session in (plain, private, group)] == [True, True, False]
        eventually(lambda: len(home.logged()) == 6)
        speakers = {line["session"]: line["speaker"] for line in home.logged() if line["text"] == QUESTION}
        assert speakers == {plain: "user", private: "user", group: "stranger"}
        twig = branch(branch(group))
        assert not web.say(twig, QUESTION).has(PRIVATE)
        assert [may_search(session) for session in (plain, private, group, twig)] == [True, True, False, False]

        for answer in ("{}", "not JSON, so the service throws", '"hang"'):
            verified.write_text(answer)
            assert (may_search(private), may_search(plain)) == (False, True)
        verified.write_text(json.dumps({private: "owner"}))
        assert may_search(private)

    with home.web() as web:  # the plugin is not loaded, and the branch's parents are only on disk
        assert [may_search(session) for session in (plain, private, twig)] == [True, False, False]
