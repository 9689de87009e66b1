import json

from tests.host.harness import Home, eventually
from tests.host.stub_model import StubModel


def test_conversations_from_before_the_install_are_learnt_in_the_real_host(tmp_path):
    kiln, ferry = "The kiln fires at 1240 degrees", "The ferry leaves from pier nine"
    with StubModel({"notes": [{"text": t, "quote": t} for t in (kiln, ferry)]}) as model, Home(tmp_path, model) as home:
        other = home.project("other")
        for folder, text in ((home.workspace, kiln), (other, ferry)):
            with home.sdk(cwd=folder) as dsh:
                dsh.run(text, session_id=folder.name)
        home.install("sdk")
        with home.sdk() as dsh:
            dsh.run("Hello", session_id="new")
            assert "2 turns in 2 conversations" in dsh.command("new", "/memory backfill")["text"]
            assert model.jobs == []
            dsh.command("new", "/memory backfill --yes")
            dsh.run("Thanks", session_id="new")
            eventually(lambda: "finished" in dsh.command("new", "/memory backfill")["text"])
        assert [note["text"] for note in json.loads(home.cli("list", "--json", cwd=home.workspace))] == [kiln]
        assert [note["text"] for note in json.loads(home.cli("list", "--json", cwd=other))] == [ferry]
        assert len(model.jobs) == 2
