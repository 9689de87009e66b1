"""Other agents' Markdown, and what an import keeps of a file's structure. All files are invented."""

import pytest

from dsh_memory.store import notes
from tests.transfer.terminal import contents, put

FEEDBACK = "---\nname: db\ndescription: Tests: use a real database\n{}\n---\n\nNo mocks.\n\n**Why:** one hid a bug.\n"
CLAUDE = {
    "MEMORY.md": "# Memory\n\n- [Database](db.md) — real database\n- The ferry is blue\n",
    "db.md": FEEDBACK.format("metadata:\n  type: feedback"),
    "ci.md": "---\ndescription: >\n  How to rerun\n  the build\ntype: reference\n---\nRun:\n```\nmake walrus\n```\n",
}
OPENCLAW = {
    "USER.md": "# USER.md - About Your Human\n\n- **Name:** Ines\n- **Pronouns:** _(optional)_\n- **Timezone:**\n",
    "MEMORY.md": "# MEMORY.md - Long-Term Memory\n\n## Never\n- Email the landlord\n",
    "memory/2026-03-04-kiln.md": "# 2026-03-04\n- Fired the walrus\n",
    **dict.fromkeys(["SOUL.md", "AGENTS.md", "skills/tea/README.md"], "- Be a quokka\n"),
}
CLINE = {
    "memory-bank/projectbrief.md": "# Project Brief: Kiln\n\n## Out of scope\n- Billing\n",
    "memory-bank/decisionLog.md": "# Decision Log\n\n[2026-03-04 10:15:00] - Chose SQLite\n",
    "memory-bank/progress.md": "# Progress\n\n- The walrus page is half done\n",
}
CURSOR = {
    "all.mdc": "---\ndescription:\nglobs:\nalwaysApply: true\n---\n- Answer briefly\n",
    "ts.mdc": "---\nglobs: *.ts,*.tsx\nalwaysApply: false\n---\n- No default exports\n\n```\nwalrus()\n```\n",
    "ship.mdc": "---\ndescription: When releasing\nglobs: []\n---\n1. Tag\n",
}
FORMATS = {
    "Claude Code": (
        CLAUDE,
        {
            ("prefs", "Tests: use a real database: No mocks. **Why:** one hid a bug."),
            ("facts", "How to rerun the build"),
            ("facts", "The ferry is blue"),
        },
    ),
    "OpenClaw": (OPENCLAW, {("profile", "**Name:** Ines"), ("facts", "Never: Email the landlord")}),
    "Cline": (CLINE, {("projects", "Out of scope: Billing"), ("decisions", "Chose SQLite")}),
    "Cursor": (
        CURSOR,
        {("prefs", "Answer briefly"), ("facts", "*.ts,*.tsx: No default exports"), ("facts", "When releasing: 1. Tag")},
    ),
}


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
@pytest.mark.parametrize("name", FORMATS)
def test_a_format_is_previewed_imported_once_and_left_as_it_was(world, cli, tmp_path_factory, name, start, end):
    files, expected = FORMATS[name]
    saved = {key: start + text.replace("\n", end) for key, text in files.items()}
    source = put(tmp_path_factory.mktemp("theirs"), saved)
    before = contents(source)
    assert name in cli("import", source, "--dry-run") and world.texts() == []
    cli("import", source)
    assert {(note.kind, note.text) for note in world.memory.notes()} == expected
    assert len(world.memory.search("walrus")) == 1 and not world.memory.search("quokka")
    assert "Nothing is new" in cli("import", source)
    assert contents(source) == before


@pytest.mark.parametrize("name", ["AGENTS.md", "docs/CLAUDE.local.md", ".cursorrules"])
def test_an_instruction_file_is_imported_only_when_named(world, cli, tmp_path, name):
    source = put(tmp_path / "repo", {name: "- Use uv\n", "ideas.md": "- A kite\n"})
    report = cli("import", source)
    assert world.texts() == ["A kite"] and (name in report or name.startswith("."))
    cli("import", source / name)
    assert sorted(world.texts()) == ["A kite", "Use uv"]


@pytest.mark.parametrize("heading", ["User Preferences", "⚙️ Preferences", "用户偏好", "偏好设置"])
@pytest.mark.parametrize("named", ["MEMORY.md", "."])
def test_preferences_in_the_projects_own_memory_md_become_rules(world, cli, heading, named):
    text = f"## {heading}\n- Answer briefly\n\n## Hosts\n- hopper\n"
    put(world.project, {"MEMORY.md": text})
    cli("import", named), cli("import", named)
    [note] = world.memory.notes()
    assert note.is_rule and note.text.endswith("Answer briefly")
    assert (world.project / "MEMORY.md").read_text(encoding="utf-8") == text


def test_steps_stay_in_order_and_a_table_stays_a_table_under_its_label(world, cli, tmp_path):
    table = "| Host | Port |\n|---|---|\n| hopper | 8300 |\n"
    cli("import", put(tmp_path, {"ops.md": f"To release:\n1. Tag\n2. Push\n\nRetired hosts:\n{table}"}) / "ops.md")
    assert world.texts() == ["To release: 1. Tag", "To release: 2. Push"]
    assert world.memory.search("hopper")[0].text == f"Retired hosts\n{table}".strip()


def test_importing_again_mends_an_item_that_came_without_its_heading(world, cli, tmp_path):
    cli("import", put(tmp_path, {"a.md": "- Force-push\n"}) / "a.md")
    with world.context.editing("import", [world.context.project]) as editors:
        [note] = world.memory.notes()
        editors["project"].put("confirm", note, note, topic="Never")
    cli("import", put(tmp_path, {"a.md": "## Never\n- Force-push\n"}) / "a.md")
    assert [(found.id, found.text) for found in world.memory.notes()] == [(note.id, "Never: Force-push")]


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize("which", [0, 1])
def test_forgetting_an_item_spares_its_twin_under_another_heading(world, cli, tmp_path, imported, which):
    text = "## Alice\n- Allergic to nuts\n## Bob\n- Allergic to nuts\n"
    path = put(tmp_path, {"a.md": text}) / "a.md"
    cli("import", path) if imported else world.write("facts.md", text)
    both = world.memory.notes()
    assert both[0].id == notes.note_id("Allergic to nuts")
    world.memory.forget(both[which].id)
    cli("import", path)
    assert world.texts() == [both[1 - which].text]


def test_a_nul_is_named_as_such(cli, tmp_path):
    error = cli.error("import", put(tmp_path, {"a.md": "- One\0\n"}) / "a.md")
    assert "NUL" in error and "not UTF-8" not in error
