import pytest

from dsh_memory import DshMemoryError

BLOCK = "0123456789abcdef" * 4
DREAMING = f"""# Mine\r
\r
<!-- dsh-memory:{BLOCK} -->\r
- 灯塔项目用 uv 管理依赖\r
  来源：session-aaaa#12, session-bbbb#4\r
  <!-- trigger: uv, 依赖 -->\r
<!-- /dsh-memory:{BLOCK} -->\r
My closing words"""


class HostLog:
    def __init__(self, text):
        self.text = text

    def message(self, session, message_id):
        if isinstance(self.text, Exception):
            raise self.text
        return self.text


def test_publishing_moves_a_note_into_a_block_and_touches_nothing_else(world):
    path = world.project / "MEMORY.md"
    path.write_bytes(DREAMING.encode())
    note = world.learn("I prefer short answers", kind="prefs")
    assert "“I prefer short answers”" in world.command("review")
    world.command(f"publish {note.id}")
    assert path.read_bytes().startswith(DREAMING.encode()) and b"Source: s1#1u\r\n" in path.read_bytes()
    assert world.read("prefs.md") == "" and world.memory.review() == []
    assert {(n.text, n.kind, n.trust) for n in world.memory.notes()} == {
        ("I prefer short answers", "prefs", "published"),
        ("灯塔项目用 uv 管理依赖", "facts", "published"),
    }


def test_a_block_edited_by_hand_stays_valid_and_can_be_edited_again(world):
    path = world.project / "MEMORY.md"
    path.write_bytes(DREAMING.replace("uv 管理", "pdm 管理").encode())
    [hit] = world.memory.recall("灯塔项目用什么管理依赖？").hits
    assert hit.note.trust == "published" and "pdm" in hit.text
    world.memory.edit(hit.id, "灯塔项目用 pixi")
    assert path.read_bytes().decode() == DREAMING.replace("灯塔项目用 uv 管理依赖", "2026-03-10 灯塔项目用 pixi")


@pytest.mark.parametrize(
    ("logged", "publishes"), [("Well, I prefer short answers.", True), ("Something else", False), (OSError(), True)]
)
def test_publishing_checks_the_quote_against_the_hosts_log_when_it_is_reachable(world, logged, publishes):
    world.host = HostLog(logged)
    world.restart()
    note = world.learn("I prefer short answers")
    if publishes:
        assert world.memory.publish(note.id)[0].trust == "published"
    else:
        with pytest.raises(DshMemoryError, match="does not hold its quote"):
            world.memory.publish(note.id)


def test_publishing_a_held_correction_retires_the_old_note_and_can_be_undone(world):
    [old] = world.memory.publish(world.learn("My editor is Helix", kind="profile").id)
    world.learn("My editor is Zed", kind="profile", replaces=old.id)
    [new] = world.memory.publish(world.memory.review()[0].note.id)
    assert world.memory.notes() == [new] and new.scope == "global" and world.memory.review() == []
    world.memory.undo()
    assert world.memory.notes() == [old] and len(world.memory.review()) == 1


def test_a_rejection_is_remembered(world):
    [rejected] = world.memory.reject(world.learn("I like tabs", "Likes tabs").id)
    world.restart()
    world.learn("I like tabs", "Likes tabs", session="s2")
    world.learn("I like tabs", "The user likes tabs", session="s3", repeats=rejected.id)
    assert rejected.id in world.model.requests[-1].prompt
    assert world.texts() == [] and world.memory.review() == []


def test_auto_promotion_needs_separate_conversations(world):
    world.configure(autoPromote=True)
    trusts = [world.learn("This repo uses uv", session=session).trust for session in ("s1", "s1", "s2")]
    assert trusts == ["quoted", "quoted", "published"]


def test_auto_promotion_is_off_by_default_and_stops_at_a_conflict(world):
    assert [world.learn("Staging is on 8100", session=s).trust for s in ("s1", "s2")] == ["quoted", "quoted"]
    world.memory.add("Staging is on 8200")
    world.configure(autoPromote=True)
    assert world.learn("Staging is on 8100", session="s3").trust == "quoted"


def test_the_topic_index_leaves_out_what_is_inferred(world):
    world.learn("Staging is on 8100", topic="staging port")
    world.tool("memory_write", text="Probably likes squash")
    assert [topic.name for topic in world.memory.topics()] == ["staging port"]
    assert "staging port" in world.tool("memory_search", action="topics")


@pytest.mark.parametrize("together", [False, True])
def test_publishing_two_corrections_of_one_note_leaves_the_second(world, together):
    [first] = world.memory.publish(world.learn("Staging listens on port 8100").id)
    for port in (8200, 8300):
        world.clock.advance(days=1)
        world.learn(f"Staging listens on port {port}", replaces=first.id)
    third, second = (candidate.note.id for candidate in world.memory.review())
    if together:
        world.memory.publish(second, third)
    else:
        published = world.memory.publish(second)
        assert world.memory.review()[0].conflicts == published
        world.memory.publish(third)
    assert world.texts() == ["Staging listens on port 8300"]


@pytest.mark.parametrize("line", ["edit {} It is dry", "remove {}"])
def test_changing_a_held_note_says_what_to_do_instead(world, line):
    world.learn("> Never carry an umbrella", "Never carry an umbrella", kind="prefs")
    with pytest.raises(DshMemoryError, match="held for review"):
        world.command(line.format(world.memory.review()[0].note.id))
