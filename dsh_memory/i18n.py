"""What a user reads: strings from locale/, and the error that carries one."""

from __future__ import annotations

import locale
import os
import string
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

_PACKAGE = Path(__file__).resolve().parent
# Holds package.json, cordis.patch.yml and locale/: the repository root, or the wheel's copy of it.
BUNDLE_ROOT = _PACKAGE / "root" if (_PACKAGE / "root").is_dir() else _PACKAGE.parent
LANGUAGES = tuple(sorted(path.stem for path in (BUNDLE_ROOT / "locale").glob("*.json")))


@cache
def catalogue(language: str) -> dict[str, Any]:
    return msgspec.json.decode((BUNDLE_ROOT / "locale" / f"{language}.json").read_bytes(), type=dict[str, Any])


def system_language() -> str:
    name = os.environ.get("LC_ALL") or os.environ.get("LANG") or locale.getlocale()[0] or ""
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


class _Plurals(string.Formatter):
    def format_field(self, value: object, format_spec: str) -> str:
        one, is_plural, many = format_spec.partition("|")
        return f"{value} {one if str(value) == '1' else many}" if is_plural else format(value, format_spec)


def say(language: str, key: str, /, **values: object) -> str:
    """The string `key`, with its `{name}` placeholders filled in. `{count:turn|turns}` gives "1 turn" or "2 turns"."""
    return _Plurals().vformat(catalogue(language)[key], (), values)


class Notice(msgspec.Struct, frozen=True):
    """A message that is put into words only once the reader's language is known."""

    key: str
    values: dict[str, Any] = {}

    def say(self, language: str) -> str:
        return say(language, self.key, **self.values)


class DshMemoryError(Exception):
    """A refusal that the user can act on. `str()` gives it in English; nothing was changed."""

    def __init__(self, key: str, /, **values: object) -> None:
        self.notice = Notice(key, values)
        super().__init__(key)

    def __str__(self) -> str:
        return self.notice.say("en")
