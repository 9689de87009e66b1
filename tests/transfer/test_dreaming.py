"""dsh-memory-dreaming's state, and the other plugins' settings."""

import datetime as dt
import hashlib
import json
import sqlite3

import pytest

from dsh_memory.store import settings_file
from tests.transfer.terminal import block, contents, put

SCHEMA = """
PRAGMA journal_mode=wal;
CREATE TABLE candidates(id, scope, topic, text, category, confidence, state, created, confirmed, tags, published);
CREATE TABLE sources(candidate, identity, payload);
CREATE TABLE forgotten(scope, session);
CREATE TABLE memory_tasks(
    id, scope, project, project_id, title, aliases, status, status_at, session, seq, confidence, created, updated);
CREATE TABLE memory_task_events(id, scope, task, session, seq, time, quote, status, created, owner_required);
"""
MARCH_4 = 1772587800000
DAY = 86_400_000


class State:
    """Kept open, so that its rows are still in the write-ahead log."""

    def __init__(self, world):
        self.path, self.project = world.home / "memory-dreaming/state.sqlite", world.project
        self.path.parent.mkdir()
        self.db = sqlite3.connect(self.path, isolation_level=None)
        self.db.executescript(SCHEMA)

    def insert(self, table, *row):
        self.db.execute(f"INSERT INTO {table} VALUES({','.join('?' * len(row))})", row)

    def scope(self, workspace=None, preset="agent"):
        return hashlib.sha256(
            f'[{json.dumps(str(workspace or self.project).lower(), ensure_ascii=False)},"{preset}"]'.encode()
        ).hexdigest()

    def candidate(self, text, state="pending", quote=None, session="a", time=MARCH_4, category="project", **scope):
        key = hashlib.sha256(f"{text}{session}".encode()).hexdigest()
        self.insert("candidates", key, self.scope(**scope), "topic", text, category, 0.9, state, time, None, "[]", None)
        payload = {"sessionId": session, "seq": 12, "time": time, "channel": "web", "quote": quote or text}
        self.insert("sources", key, "i", json.dumps(payload))
        return key


@pytest.fixture
def state(world):
    made = State(world)
    yield made
    made.db.close()


def test_published_facts_get_their_quotes_and_no_file_of_dreamings_changes(world, cli, state):
    key = state.candidate("灯塔项目用 uv 管理依赖", "promoted", quote="我们用 uv 管理依赖")
    put(world.project, {"MEMORY.md": block(key, "- 灯塔项目一律用 uv\n  来源：a#12").replace("\n", "\r\n")})
    before = contents(state.path.parent), (world.project / "MEMORY.md").read_bytes()
    cli("import", state.path)
    [note] = world.memory.notes()
    [said] = world.memory.why(note.id).evidence
    assert (note.trust, said.quote, said.key, said.time.date()) == (
        "published",
        "我们用 uv 管理依赖",
        "a#12",
        dt.date(2026, 3, 4),
    )
    assert (contents(state.path.parent), (world.project / "MEMORY.md").read_bytes()) == before


def test_a_closed_state_gets_no_side_files(cli, state):
    state.db.close()
    cli("import", state.path)
    assert list(contents(state.path.parent)) == ["state.sqlite"]


def test_each_state_of_a_candidate_has_its_place_and_a_second_import_adds_nothing(world, cli, state):
    state.candidate("Staging listens on port 8100", "superseded")
    state.candidate("Staging listens on port 8200", time=MARCH_4 + DAY, session="b")
    state.candidate("Is a dentist", quote="My tooth hurts", session="c", time=MARCH_4 + 2 * DAY)
    state.candidate("Deleted from the file by hand", "promoted", session="d", time=MARCH_4 + 2 * DAY)
    state.insert(
        "memory_tasks", "t", state.scope(), "灯塔", "p", "迁移数据库", "[]", "blocked", MARCH_4, "a", 3, 1, 0, 0
    )
    for seq, status in enumerate(("requested", "blocked")):
        state.insert("memory_task_events", seq, state.scope(), "t", "a", seq, MARCH_4 + seq, "迁移卡住了", status, 0, 0)
    cli("import")
    assert [(note.text, note.trust) for note in world.memory.notes()] == [("Staging listens on port 8200", "quoted")]
    assert "8100 <!-- replaced until 2026-03-05 -->" in world.read("archive/projects-2026.md")
    assert {c.note.text for c in world.memory.review() if c.reason} == {"Is a dentist", "Deleted from the file by hand"}
    assert [(task.title, task.status, len(task.events)) for task in world.memory.tasks()] == [
        ("迁移数据库", "blocked", 2)
    ]
    before = contents(world.project)
    assert cli.json("import")["new"] == {}
    assert contents(world.project) == before


def test_what_dreaming_forgot_stays_excluded_in_every_project(world, cli, state):
    state.candidate("", "forgotten", quote="blanked", session="f")
    state.candidate("Said in an excluded conversation", session="x")
    state.insert("forgotten", state.scope("/another"), "x")
    cli("import")
    assert world.memory.review() == []
    assert world.context.excluded.is_off("x")
    assert world.context.excluded.blocks_source("f", "12", world.clock())


def test_other_workspaces_and_presets_are_counted_and_come_only_when_named(world, cli, state):
    moved = world.folder / "灯塔 Old"
    state.candidate("The kiln is electric", preset="standard")
    state.candidate("The ferry is blue", workspace=moved)
    state.candidate("The otter is grey", preset="mine")
    assert "Other workspaces or presets in the file: 2" in cli("import")
    assert world.texts() == ["The kiln is electric"]
    cli("import", "--workspace", moved, "--preset", "mine")
    assert len(world.texts()) == 3


def test_a_state_that_cannot_be_understood_changes_nothing(world, cli, state):
    state.candidate("Fine"), state.candidate("Odd", "a state of a later version")
    assert "candidates" in cli.error("import")
    assert contents(world.project) == {}
    assert world.memory.settings.auto_recall_trust == "all"


def profile(world, name, bundles, patch):
    manifest = json.dumps({"dsh": {"profile": {"bundles": bundles}}})
    put(world.home / "profiles" / name, {"package.json": manifest, "cordis.patch.yml": patch})


def test_dreamings_settings_are_carried_over_and_the_rest_is_named(world, cli):
    world.configure(timeZone=None, minObservations=4)
    patch = """
- id: memory-dreaming
  disabled: true
  config:
    timezone: Europe/Lisbon
    dailyTime: 23:30
    minObservations: 3
    model: !!js process.env.MODEL
    webhook: hunter2
"""
    profile(world, "web", ["dsh-memory-dreaming"], patch)
    before = settings_file.stored(world.home)
    report = cli("import", "--dry-run")
    assert settings_file.stored(world.home) == before
    assert report.startswith(cli("import"))
    carried = {"timeZone": "Europe/Lisbon", "dailyTime": "23:30", "autoRecallTrust": "published"}
    assert settings_file.stored(world.home)[0] == before[0] | carried
    assert all(name in report for name in ("minObservations", "model of", "webhook"))
    assert "hunter2" not in report


def test_layereds_default_zone_is_carried_over_and_profiles_that_disagree_are_asked_about(world, cli):
    world.configure(timeZone=None)
    for name, days in (("web", 7), ("sdk", 9)):
        patch = f"- {{id: memory-layered, config: {{rawKeepDays: {days}, episodeSummary: off}}}}"
        profile(world, name, ["dsh-memory-layered"], patch)
    assert "disagree on rawKeepDays" in cli("import")
    settings = world.memory.settings
    assert (settings.time_zone, settings.episode_summary, settings.raw_keep_days) == ("Asia/Shanghai", "off", 30)
    cli("import", "--profile", "sdk")
    assert world.memory.settings.raw_keep_days == 9


def test_dreamings_own_settings_file_is_carried_over(world, cli, state):
    world.configure(timeZone=None)
    given = {"dailyTime": "23:50:00", "autoRecallMaxItems": 5, "model": "", "agentPreset": "mine", "maxSessions": 30}
    put(world.home.parent, {"plugins/dsh-memory-dreaming/config.json": json.dumps(given)})
    state.candidate("The otter is grey", preset="mine")
    report = cli("import")
    settings = world.memory.settings
    assert (settings.daily_time, settings.recall_limit, settings.time_zone) == ("23:50", 5, "Asia/Shanghai")
    assert "maxSessions" in report and world.texts() == ["The otter is grey"]


def test_a_fact_that_dreaming_forgot_does_not_come_back(world, cli, state, tmp_path):
    key = hashlib.sha256(f"{state.scope()}\0thekilniselectric".encode()).hexdigest()
    state.insert("candidates", key, state.scope(), "forgotten", "", "project", 1, "forgotten", MARCH_4, 0, "[]", None)
    cli("import")
    assert cli.json("import")["new"] == {}
    cli("import", put(tmp_path, {"old.md": "- The kiln is electric!\n- The ferry is blue\n"}) / "old.md")
    assert world.texts() == ["The ferry is blue"]


def test_a_published_fact_of_an_excluded_conversation_stays_hidden(world, cli, state):
    key = state.candidate("The kiln is electric", "promoted", session="x")
    state.insert("forgotten", state.scope(), "x")
    text = block(key, "- The kiln is electric\n  来源：x#12")
    put(world.project, {"MEMORY.md": text})
    cli("import")
    assert world.texts() == [] and not world.memory.search("kiln") and "kiln" not in world.memory.snapshot()
    assert cli.json("import")["new"] == {}
    assert (world.project / "MEMORY.md").read_text(encoding="utf-8") == text
