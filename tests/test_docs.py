import re
from pathlib import Path

import pytest

from docs import settings_table

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_the_settings_tables_are_up_to_date():
    assert settings_table.PAGE.read_text("utf-8") == settings_table.page(), "run: python docs/settings_table.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_its_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], name


def test_every_command_and_tool_is_documented(world):
    text = (ROOT / "docs/commands.md").read_text("utf-8")
    names = [*world.runtime.plugins.commands, *world.runtime.plugins.tools]
    assert [name for name in names if not re.search(rf"`{name}[ `]", text)] == []


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"))[1], {})
    assert "Use uv, never pip" in capsys.readouterr().out
