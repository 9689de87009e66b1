"""The settings: one Struct behind validation, the settings card and the table in the docs."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

import msgspec
from msgspec import Meta

from dsh_memory.i18n import DshMemoryError, Notice, system_language

Count = Annotated[int, Meta(ge=0, le=1_000_000_000)]
Days = Annotated[int, Meta(ge=0, le=36_500)]
Characters = Annotated[int, Meta(ge=0, le=100_000)]
TimeOfDay = Annotated[str, Meta(pattern=r"^([01]\d|2[0-3]):[0-5]\d$")]
Guidance = Annotated[str, Meta(max_length=8000)]


class Settings(msgspec.Struct, frozen=True, rename="camel", kw_only=True):
    """An empty string means "the default for this machine"; locale/ describes each key as `setting.<key>`."""

    notes_enabled: bool = True
    notes_dir: Annotated[str, Meta(min_length=1)] = "memory"
    root: str = ""
    legacy_root: str = ""
    project_store: Literal["inside", "home"] = "inside"
    time_zone: str = ""
    language: Literal["", "en", "zh"] = ""

    raw_enabled: bool = True
    raw_keep_days: Days = 30
    capture_sources: tuple[str, ...] = ("user",)
    capture_actions: bool = True
    audience: Literal["owner", "shared"] = "owner"
    max_file_lines: Annotated[int, Meta(ge=1, le=100_000)] = 250

    inject_chars: Characters = 4000
    auto_recall: bool = True
    recall_chars: Characters = 1500
    recall_limit: Annotated[int, Meta(ge=0, le=20)] = 3
    auto_recall_trust: Literal["all", "notes", "published"] = "all"

    auto_recall_mode: Literal["keyword", "fallback", "hybrid"] = "fallback"
    embedding_provider: Literal["", "onnx", "openai"] = ""
    embedding_model: str = ""

    distill_every_turns: Annotated[int, Meta(ge=0, le=1000)] = 8
    episode_summary: Literal["batched", "per-turn", "off"] = "batched"
    daily_token_budget: Count = 200_000
    agent_distill: tuple[Literal["claude", "codex"], ...] = ()

    model_provider: str = ""
    model: str = ""
    model_base_url: Annotated[str, Meta(pattern=r"^(https?://\S+)?$")] = ""
    model_api_key_env: Annotated[str, Meta(pattern=r"^([A-Za-z_][A-Za-z0-9_]*)?$")] = ""

    automatic: bool = False
    daily_time: TimeOfDay = "00:15"
    dream_time: TimeOfDay = "04:00"
    weekly_time: TimeOfDay = "04:30"
    weekly_day: Annotated[int, Meta(ge=0, le=7)] = 1

    auto_promote: bool = False
    min_observations: Annotated[int, Meta(ge=1, le=100)] = 2
    task_tracking: bool = True
    history_keep_daily: bool = True
    dream_retention_days: Days = 30

    distill_prompt: Guidance = ""
    daily_prompt: Guidance = ""
    dream_prompt: Guidance = ""
    weekly_prompt: Guidance = ""
    tools: tuple[str, ...] | None = None
    owner_identity_id: Annotated[str, Meta(min_length=1, max_length=200)] = "owner"

    @property
    def zone(self) -> ZoneInfo:
        if self.time_zone:
            return _zone_named(self.time_zone)
        from tzlocal import get_localzone

        try:
            return get_localzone()
        except (KeyError, ValueError):  # such as TZ=UTC+8, which names no zone
            raise DshMemoryError("config.noZone") from None

    @property
    def spoken_language(self) -> str:
        return self.language or system_language()


@cache
def _zone_named(name: str) -> ZoneInfo:
    """As people type it, too: asia/shanghai, or America/New York."""
    try:
        return ZoneInfo(name)
    except KeyError:
        return ZoneInfo({key.lower(): key for key in available_timezones()}[name.strip().lower().replace(" ", "_")])


# The sections of the settings card and of the docs table, each named by its first key.
_GROUP_STARTS = {
    "notesEnabled": "places",
    "rawEnabled": "capture",
    "injectChars": "recall",
    "autoRecallMode": "meaning",
    "distillEveryTurns": "distilling",
    "modelProvider": "model",
    "automatic": "jobs",
    "autoPromote": "review",
    "distillPrompt": "prompts",
}


@cache
def schema() -> dict[str, dict[str, Any]]:
    """JSON Schema for each key, in order, with its `default` and its `group`."""
    properties = msgspec.json.schema(Settings)["$defs"]["Settings"]["properties"]
    group, described = "", {}
    for key, description in properties.items():
        group = _GROUP_STARTS.get(key, group)
        described[key] = {**description, "group": group}
    return described


def allowed(key: str) -> str:
    """What `key` accepts, in a notation that needs no translating."""
    described = schema()[key]
    if "enum" in described:
        return " | ".join(value or '""' for value in described["enum"])
    if described.get("type") == "integer":
        return f"{described['minimum']}..{described['maximum']}"
    if described.get("type") == "boolean":
        return "true | false"
    if key.endswith("Time"):
        return "HH:MM"
    if key.endswith("Prompt"):
        return f'"…" (≤ {described["maxLength"]})'
    examples = {"modelBaseUrl": "http(s)://…", "modelApiKeyEnv": "VARIABLE_NAME", "timeZone": "Area/City"}
    examples["agentDistill"] = '["claude", "codex"]'
    examples |= dict.fromkeys(("notesDir", "root", "legacyRoot"), "folder | ~/folder | /folder")
    return examples.get(key, '"…"' if described.get("type") == "string" else '["…", …]')


def unknown_key(key: str) -> Notice:
    from difflib import get_close_matches

    return Notice("config.unknown", {"name": key, "nearest": get_close_matches(key, schema(), n=1, cutoff=0)[0]})


def validate(values: Mapping[str, Any]) -> tuple[Settings, list[Notice]]:
    """Settings from camelCase `values`, with a warning for each unknown key. A wrong value raises."""
    warnings = []
    values = {key: value for key, value in values.items() if value is not None}  # YAML's `key:` means "not set"
    for key, value in values.items():
        if key not in Settings.__struct_encode_fields__:
            warnings.append(unknown_key(str(key)))
            continue
        try:
            checked = msgspec.convert({key: _plain(value)}, Settings, strict=False)
            if checked.time_zone:
                _zone_named(checked.time_zone)
            for folder in (checked.notes_dir, checked.root, checked.legacy_root):
                Path(folder).expanduser().resolve()
        except (ValueError, KeyError, OSError, RuntimeError, msgspec.ValidationError):
            length, limit = len(str(value)), schema()[key].get("maxLength")
            fault = "config.tooLong" if limit and length > limit else "config.wrong"
            named = {"name": key, "value": repr(value)[:80], "allowed": allowed(key), "length": length, "limit": limit}
            raise DshMemoryError(fault, **named) from None
    return msgspec.convert({str(key): _plain(value) for key, value in values.items()}, Settings, strict=False), warnings


def _plain(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def dsh_home(given: str | os.PathLike[str] | None = None) -> Path:
    return checked_path(given or os.environ.get("DSH_HOME") or "~/.dsh")


def checked_path(given: str | os.PathLike[str]) -> Path:
    """Absolute, with `~` and links resolved. Raises if it cannot be, or is not UTF-8."""
    try:
        path = Path(given).expanduser().resolve()
        str(path).encode()
    except (ValueError, RuntimeError, OSError):
        raise DshMemoryError("input.path", path=ascii(os.fspath(given))) from None
    return path
