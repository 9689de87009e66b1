"""The settings card: a field for each key of the settings Struct, and saving one."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from dsh_memory import config
from dsh_memory.core import model_calls
from dsh_memory.i18n import DshMemoryError
from dsh_memory.panel.request import Operation, PanelRequest
from dsh_memory.store import settings_file

# No request may name a path, so these are shown, and can be restored, but are set elsewhere.
_FOLDERS = ("notesDir", "root", "legacyRoot")
_MODEL_NAME = re.compile(r"(\w[\w.-]*/)?(\w[\w.-]*(:\w[\w.-]*)?)?")
_PROMPTS = {"distillPrompt": "distil", "dailyPrompt": "daily", "dreamPrompt": "dream", "weeklyPrompt": "weekly"}


def _field(request: PanelRequest, key: str, stored: dict[str, Any]) -> dict[str, object]:
    described, fixed = config.schema()[key], request.runtime.fixed
    value = fixed.get(key, stored.get(key, described["default"]))
    field = {"key": key, "schema": described, "value": value, "fixed": key in fixed, "folder": key in _FOLDERS}
    if key in _PROMPTS:
        field["prompt"] = model_calls.prompt_text(_PROMPTS[key])
    try:
        config.validate({key: value})
    except DshMemoryError as error:
        field["error"] = error.notice.say(request.language)
    return field


class Settings(Operation, frozen=True):
    """Never goes through `runtime.settings`, which raises while a value is wrong: this is where it is mended."""

    def run(self, request: PanelRequest) -> object:
        try:
            stored, notices = settings_file.stored(request.runtime.home)
        except DshMemoryError as error:
            stored, notices = {}, [error.notice]
        notices += (
            config.unknown_key(key) for key in {**stored, **request.runtime.fixed} if key not in config.schema()
        )
        return {
            "fields": [_field(request, key, stored) for key in config.schema()],
            "tools": list(request.runtime.plugins.tools),
            "warnings": [notice.say(request.language) for notice in notices],
        }


class Models(Operation, frozen=True):
    """Apart from the settings, so that a slow provider does not hold up the card."""

    def run(self, request: PanelRequest) -> object:
        with suppress(OSError):
            return request.host.models()
        return []


class Configure(Operation, frozen=True):
    """None restores a key's default."""

    changes: dict[str, Any]

    def run(self, request: PanelRequest) -> object:
        for key, value in self.changes.items():
            if key in request.runtime.fixed:
                raise DshMemoryError("card.isFixed", name=key)
            is_path = key in _FOLDERS or (key == "embeddingModel" and not _MODEL_NAME.fullmatch(str(value)))
            if is_path and value is not None:
                raise DshMemoryError("card.isFolder", name=key)
        settings_file.save(request.runtime.home, self.changes)
        return Settings().run(request)


OPERATIONS = (Settings, Models, Configure)
