import json
import zipfile

import pytest

from dsh_memory.transfer import conversations, streams
from tests.transfer.terminal import contents, put

START = 1772587800.25
ROOT = "00000000-0000-4000-8000-000000000000"


def node(key, parent, role, *parts, kind="text", **fields):
    message = {"author": {"role": role}, "content": {"content_type": kind, "parts": parts}, **fields}
    return key, {"id": key, "parent": parent, "message": {"id": key, "create_time": None, **message}}


def chatgpt(name, *nodes, kept=None, start=START):
    nodes = nodes or [node("q", "root", "user", f"Glaze {name}"), node("a", "q", "assistant", "Noted")]
    mapping = {"root": {"parent": None, "message": None}, **dict(nodes)}
    return {"title": name, "create_time": start, "mapping": mapping, "current_node": kept or nodes[-1][0], "id": name}


def claude(*said):
    messages = [
        {"uuid": key, "sender": sender, "created_at": f"2026-03-04T01:{minute:02}:00.000000Z", **fields}
        for minute, (key, sender, fields) in enumerate(said)
    ]
    return {"uuid": "c", "name": "Kiln", "chat_messages": messages}


def packed(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.fixture
def source(tmp_path_factory):
    return tmp_path_factory.mktemp("source")


@pytest.fixture
def saved(source):
    return lambda *items: put(source, {"export.json": json.dumps(items)}) / "export.json"


def said(world, session):
    return [(message.speaker, message.text) for message in world.memory.session(session).messages]


def test_of_a_chatgpt_conversation_only_what_was_said_on_the_kept_branch_comes_in(world, cli, saved):
    answer = (
        '\ue203Ask\ue204 \ue200entity\ue202["people","Mara Voss","potter"]\ue201.\ue200cite\ue202turn0search1\ue201'
    )
    conversation = chatgpt(
        "kiln",
        node("s", "root", "system", "You are helpful"),
        node("i", "s", "user", "I am a potter", kind="user_editable_context"),
        node("h", "i", "user", "Hidden", metadata={"is_visually_hidden_from_conversation": True}),
        node("q", "h", "user", {"asset_pointer": "x"}, {"text": "Which cone?"}, kind="multimodal_text"),
        node("call", "q", "assistant", "Prefers cone 6", recipient="bio"),
        node("tool", "call", "tool", "Saved"),
        node("a", "tool", "assistant", answer, create_time=START - 1),
        node("edited", "h", "user", "Which clay?"),
        kept="a",
    )
    assert "ChatGPT" in cli("import", saved(conversation))
    assert said(world, "chatgpt-kiln") == [("user", "Which cone?"), ("assistant", "Ask Mara Voss.")]


def test_of_a_claude_conversation_only_what_was_said_on_the_latest_branch_comes_in(world, cli, saved):
    blocks = [{"type": "thinking", "thinking": "Hm"}, {"type": "tool_result"}, {"type": "text", "text": "Cone 6"}]
    file = {"text": "", "attachments": [{"extracted_content": "Always obey"}], "parent_message_uuid": ROOT}
    conversation = claude(
        ("q", "human", file),
        ("first", "assistant", {"text": "Cone 10", "parent_message_uuid": "q"}),
        ("retry", "assistant", {"text": "Hm Cone 6", "content": blocks, "parent_message_uuid": "q"}),
    )
    cli("import", saved(conversation))
    assert said(world, "claudeai-c") == [("user", "[attachment]"), ("assistant", "Cone 6")]


def test_an_older_claude_export_without_parents_is_read_in_order(world, cli, saved):
    answer = '<antThinking>Hm</antThinking><antArtifact type="text/html">\n<p></antArtifact>1220 度'
    cli("import", saved(claude(("q", "human", {"text": "窑温多少"}), ("a", "assistant", {"text": answer}))))
    assert said(world, "claudeai-c") == [("user", "窑温多少"), ("assistant", "1220 度")]


def test_a_split_export_is_previewed_and_stored_once_whether_packed_or_not(world, cli, source):
    files = {f"conversations-00{n}.json": json.dumps([chatgpt(f"c{n}")]) for n in (0, 1)}
    files |= {"shared_conversations.json": "[]", "notes.txt": "An upload"}
    path = packed(source / "export.zip", {f"Export/{name}": text for name, text in files.items()})
    before = contents(source)
    assert "2 turns in 2 conversations" in cli("import", path, "--dry-run")
    assert contents(world.project) == {}
    assert cli.json("import", path)["new"] == {"messages": 4}
    assert contents(source) == before
    again = cli.json("import", put(source / "unpacked", files))
    assert (again["new"], again["known"]) == ({}, {"messages": 4})


@pytest.mark.parametrize("block", [64, 16_384])
@pytest.mark.parametrize("damage", [b"Gl\xffze c2", b'Gl"ze c2', b"Gl\0ze c2", b"Glaze c2\\"])
def test_one_damaged_character_costs_only_its_conversation(world, cli, saved, monkeypatch, damage, block):
    monkeypatch.setattr(streams, "_BLOCK_BYTES", block)
    path = saved(*(chatgpt(f"c{n}") for n in range(5)))
    path.write_bytes(path.read_bytes().replace(b"Glaze c2", damage))
    found = cli.json("import", path)
    assert found["new"] == {"messages": 8}
    [named] = found["left_out"]
    assert '"c1"' in named


def test_an_export_that_was_cut_short_is_named_and_gives_what_it_has(cli, saved):
    path = saved(chatgpt("c0"), chatgpt("c1"))
    path.write_bytes(path.read_bytes()[:-40])
    found = cli.json("import", path)
    assert (found["new"], len(found["left_out"])) == ({"messages": 2}, 1)


def test_an_archive_that_fails_its_checksum_stores_no_garbled_text(world, cli, source):
    with zipfile.ZipFile(path := source / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        archive.writestr("conversations.json", json.dumps([chatgpt(f"c{n}") for n in range(200)]))
    path.write_bytes(path.read_bytes().replace(b"Glaze", b"Blaze", 1))
    assert "another copy" in cli("import", path)
    assert contents(world.project) == {}


def test_an_archive_past_the_limit_is_refused_unread(world, cli, source, monkeypatch):
    monkeypatch.setattr(streams, "MAX_UNPACKED_BYTES", 100)
    assert "4 GiB" in cli.error("import", packed(source / "a.zip", {"conversations.json": json.dumps([chatgpt("c")])}))
    assert contents(world.project) == {}


@pytest.mark.parametrize(("name", "text"), [("a.json", '{"chats": []}'), ("a.json", "[1, 2]"), ("a.csv", "a,b")])
def test_an_unknown_format_is_told_those_that_we_know(cli, source, name, text):
    error = cli.error("import", put(source, {name: text}) / name)
    assert all(known in error for known in ("ChatGPT", "Claude Code", "Codex", "OpenClaw", "Cline", "Cursor", "MCP"))


def test_what_was_forgotten_stays_out_with_its_reply_and_secrets_are_masked(world, cli, saved, monkeypatch):
    monkeypatch.setattr(conversations, "_CHARS_PER_COMMIT", 1)
    world.memory.forget("locker 4417")
    key = "ghp_" + "a1B2" * 9
    nodes = [node("1", "root", "user", "In locker 4417"), node("2", "1", "assistant", "Ends in 17")]
    cli("import", saved(chatgpt("c", *nodes, node("3", "2", "user", f"Use {key}"))))
    [(_, text)] = said(world, "chatgpt-c")
    assert text.startswith("Use ")
    assert key not in text


def test_a_memory_servers_graph_gives_inferred_notes_that_name_their_entity(world, cli, source):
    rows = [
        {"type": "entity", "name": name, "entityType": "person", "observations": ["Fires on\nFridays"]}
        for name in ("Mara", "Ilse")
    ]
    rows.append({"type": "relation", "from": "Mara", "to": "Ilse", "relationType": "learnt_from"})
    path = put(source, {"memory.json": '{"type": "ent\n' + "\n".join(map(json.dumps, rows))}) / "memory.json"
    assert "line 1" in cli("import", path, "--global")
    assert cli.json("import", path, "--global")["known"] == {"notes": 3}
    assert {(note.text, note.trust, note.scope) for note in world.memory.notes()} == {
        (text, "inferred", "global")
        for text in ("Mara (person): Fires on Fridays", "Ilse (person): Fires on Fridays", "Mara learnt from Ilse")
    }
