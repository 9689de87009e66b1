"""Rewrites the tables of docs/settings.md from the Settings Struct. A test fails while they are out of date."""

import json
from itertools import groupby
from pathlib import Path

from dsh_memory import config
from dsh_memory.i18n import catalogue

PAGE = Path(__file__).with_name("settings.md")
MARKER = "<!-- Generated from here on by: python docs/settings_table.py -->\n"


def row(key: str) -> str:
    default, allowed = json.dumps(config.schema()[key]["default"]), config.allowed(key).replace("|", "\\|")
    return f"| `{key}` | `{default}` | `{allowed}` | {catalogue('en')[f'setting.{key}']} |\n"


def page() -> str:
    text = PAGE.read_text("utf-8").partition(MARKER)[0] + MARKER
    for group, keys in groupby(config.schema(), lambda key: config.schema()[key]["group"]):
        text += (
            f"\n## {catalogue('en')[f'group.{group}']}\n\n| Key | Default | Allowed | Meaning |\n|---|---|---|---|\n"
        )
        text += "".join(map(row, keys))
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
