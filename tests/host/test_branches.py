"""A branch starts with its parent's context, so it shares the parent's switch and snapshot."""

import pytest

from tests.host.harness import Home, eventually
from tests.host.stub_model import Reply, StubModel


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with (
        StubModel() as model,
        Home(tmp_path_factory.mktemp("branches"), model) as home,
        home.install("web", distillEveryTurns=0).web() as web,
    ):
        web.command(web.session(), "/memory add prefs This repo uses uv")
        yield web


def finished(host, session, text):
    chat = host.say(session, text)
    eventually(lambda: not host.home.markers())
    return chat


def fork(host, session):
    return host.rpc("session/fork", request={"sessionId": session})["sessionId"]


def test_a_branch_gets_no_second_snapshot_but_hears_of_a_new_rule(host):
    parent = host.session()
    assert "uses uv" in finished(host, parent, "hello there").after("hello there")
    branch = fork(host, parent)
    host.command(parent, "/memory add prefs Never use tabs")
    given = finished(host, branch, "and in the branch").after("and in the branch")
    assert "Never use tabs" in given and "uses uv" not in given


def test_a_branch_of_a_conversation_that_is_off_is_off_until_it_is_switched_on(host):
    parent = host.session()
    host.command(parent, "/memory off")
    finished(host, parent, "the safe opens with swordfish")
    branch = fork(host, fork(host, parent))
    assert not finished(host, branch, "still about swordfish").has("uses uv")
    host.command(branch, "/memory on")
    finished(host, branch, "on the record")
    finished(host, parent, "swordfish once more")
    assert "on the record" in host.home.said() and "swordfish" not in str(host.home.logged())


def test_forget_names_the_log_and_the_cache_in_which_the_host_keeps_the_conversation(host):
    session = host.session()
    finished(host, session, "my pet is a quokka")
    [folder] = host.home.path.glob(f"sessions/*/{session}")
    [cache] = eventually(lambda: list(host.home.path.glob(f"storages/**/{session}.json")))
    answer = host.command(session, "/memory forget quokka --yes")["text"]
    assert str(folder) in answer and str(cache) in answer


def test_after_a_restart_an_echo_is_left_out_and_other_replies_are_recorded(home, model):
    home.install("sdk", distillEveryTurns=0)
    with home.sdk() as dsh:
        dsh.run("hello there", session_id="a")
        dsh.command("a", "/memory off")
        dsh.run("the safe opens with swordfish", session_id="a")
        dsh.command("a", "/memory on")
    with home.sdk() as dsh:
        model.script(Reply("Swordfish."), Reply("Cobalt."))
        dsh.resume_session("a").run("what was it again?")
        dsh.run("what colour is the kiln?", session_id="a")
        eventually(lambda: "Cobalt." in str(home.logged()))
    assert "what was it again?" in home.said() and "swordfish" not in str(home.logged()).lower()
