"""Learning from the way people talk, in the real host."""

import json
import re

from tests.host.harness import eventually
from tests.host.stub_model import Reply

PROPOSAL = "Two options:\n1. Poll the table\n2. Put the jobs on a Redis queue, so they survive a restart\nI'd take 2."
DECISION = "Jobs run on a Redis queue, so that they survive a restart"
CORRECTED = "Jobs run on a Postgres queue"


def notes(home):
    return {note["text"]: note["trust"] for note in json.loads(home.cli("list", "--json"))}


def distillation(request):
    if request.has("no, use Postgres for that"):
        [old] = re.findall(r'id\\+":\\+"(\w{10})', json.dumps(request.body))
        return {"notes": [{"kind": "decisions", "text": CORRECTED, "quote": "use Postgres for that", "replaces": old}]}
    quote = "Put the jobs on a Redis queue, so they survive a restart"
    return {"notes": [{"kind": "decisions", "text": DECISION, "quote": quote, "accepted": "ok"}]}


def test_a_decision_accepted_with_ok_and_corrected_in_five_words_reaches_a_new_conversation(home, model):
    home.install("sdk", distillEveryTurns=2)
    model.answer = distillation
    with home.sdk() as dsh:
        model.script(Reply(PROPOSAL))
        dsh.run("How should we run background jobs?", session_id="a")
        dsh.run("ok", session_id="a")
        eventually(lambda: notes(home) == {DECISION: "quoted"})
        model.script(Reply("They run on the Redis queue."))
        dsh.run("Where do the jobs run?", session_id="b")
        dsh.run("no, use Postgres for that", session_id="b")
        eventually(lambda: notes(home) == {CORRECTED: "quoted"})
        dsh.run("Add a nightly cleanup.", session_id="c")
    trusted = model.chats[-1].after("Add a nightly cleanup.").partition("<quoted-data>")[0]
    assert CORRECTED in trusted and "Redis" not in trusted
    assert [len(check.claims) for check in model.checks] == [1, 1]


def test_a_tools_correction_is_checked_as_soon_as_its_turn_ends(home, model):
    home.install("sdk").cli("add", "Staging listens on port 8200")
    call = {"action": "replace", "query": "8200", "text": "Staging listens on port 8300"}
    with home.sdk() as dsh:
        model.script(Reply(tools=[("memory", call)]), Reply("Updated."))
        dsh.run("no, it's 8300 now", session_id="a")
        eventually(lambda: notes(home) == {"Staging listens on port 8300": "quoted"})
    assert model.jobs == [] and model.checks[0].claims[0]["quote"] == "no, it's 8300 now"
