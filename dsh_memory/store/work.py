"""The lines of an episode that say what was done: files changed, and each error with what made it pass."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from dsh_memory.store import episodes, markdown, turns
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Action, Logged, Passage
from dsh_memory.store.transaction import Transaction
from dsh_memory.text import errors
from dsh_memory.text.redact import redact

CHANGED = "changedfiles"  # an index term that every line of changed files has
_MOST_FAILURES, _MOST_FILES, _MOST_COMMANDS = 8, 12, 5
_CODE = re.compile(r"(`+) ?(.+?) ?(?<!`)\1(?!`)")
_LINE = re.compile(r"(\d\d:\d\d) \[#(\d{1,9}) ?(\S*)\] (.*)")
_SENTENCE = re.compile(
    r"changed ([@, ]+)|@ failed( with @)?(; fixed)?(?:.*?changing ([@, ]+))?(?:.*?running ([@, ]+))?.*"
)
_ONLY_LOOKS = re.compile(r"(ls|cat|grep|rg|head|tail|pwd|echo|which|wc|sed -n|git (status|diff|log|show))( [^>&;]*)?")
# How a command is run, as against what it is run on. With some options it does not do its job at all.
_MANNER = re.compile(r"^(\w+=\S* |sudo )+| 2>&1| (?!-h\b|--(help|version|dry-run|list|collect-only))-\S+")
_WATCHED_LINES = 40


class Work(Struct, frozen=True):
    """The `files` that a turn changed or, with a `command`, a failure. Once it is `fixed`, `files` and `ran` are what
    was changed and run before it passed. Imported messages have no turn numbers: theirs is 0."""

    session: str
    turn: int
    time: dt.datetime
    branch: str = ""
    files: tuple[str, ...] = ()
    command: str = ""
    error: str = ""
    ran: tuple[str, ...] = ()
    fixed: bool = False

    @property
    def id(self) -> str:
        return id_of(self.session, self.turn, self.time)

    @property
    def sentence(self) -> str:
        if not self.command:
            return f"changed {_listed(self.files)}"
        steps = [f"{verb} {_listed(of)}" for verb, of in (("changing", self.files), ("running", self.ran)) if of]
        ending = f"; fixed after {' and '.join(steps) or 'a retry'}" if self.fixed else ""
        return f"{_listed([self.command])} failed{self.error and f' with {_listed([self.error])}'}{ending}"

    @property
    def line(self) -> str:
        where = f"#{self.turn} {self.branch.replace(' ', '-')}".strip()
        return f"{self.time:%H:%M} [{where}] {self.sentence}"


def id_of(session: str, turn: int, time: dt.datetime) -> str:
    """What forgetting knows a turn's lines by."""
    return episodes.section_id(session, turn) + ("" if turn else f"@{int(time.timestamp() // 60)}")


def _listed(texts: Sequence[str]) -> str:
    """As Markdown code, which keeps each text exactly: it can be read back, and `forget` finds any phrase in it."""

    def code(text: str) -> str:
        fence = "`" * (1 + max(map(len, re.findall("`+", text)))) if "`" in text else ""
        return f"{fence} {text} {fence}" if fence else f"`{text}`"

    return ", ".join(map(code, texts))


def parse(session: str, line: str, day: dt.date | None, zone: dt.tzinfo) -> Work | None:
    """None for any other line, and for one that a person has reworded."""
    head = _LINE.fullmatch(line)
    shape = head and _SENTENCE.fullmatch(_CODE.sub("@", head[4].replace("@", "")))
    if not (head and shape and day and head[1] < "24" and head[1][3] < "6"):
        return None
    texts = (redact(found[2]) for found in _CODE.finditer(head[4]))

    def take(places: str | None) -> tuple[str, ...]:
        return tuple(next(texts, "") for _ in range((places or "").count("@")))

    where = (session, int(head[2]), dt.datetime.combine(day, dt.time.fromisoformat(head[1]), zone), head[3])
    if shape[1]:
        return Work(*where, take(shape[1]))
    command, error = next(texts, ""), "".join(take(shape[2]))
    return Work(*where, take(shape[4]), command, error, take(shape[5]), bool(shape[3]))


def of_entry(session: str, entry: markdown.Entry, zone: dt.tzinfo) -> Work | None:
    return parse(session, entry.text, entry.date, zone)


def read(layer: Layer, session: str) -> list[Work]:
    """Oldest first."""
    entries = markdown.parse(layer.text(episodes.file_of(session)))
    return [found for entry in entries if (found := of_entry(session, entry, layer.settings.zone))]


def passage_of(work: Work) -> Passage:
    """Its cues have the terms by which `recall.past_work` finds it without reading every episode."""
    key, text = f"{work.id}:{markdown.text_hash(work.line)}", work.line.partition(" ")[2]
    cues = ("修复", "报错", errors.key_of(work.error)) if work.fixed else () if work.command else (CHANGED,)
    is_worth_recalling = work.fixed and bool(work.files or work.ran)
    return Passage(key, key, "episode", text, work.time, work.session, "", work.turn, is_worth_recalling, cues=cues)


def of_passage(passage: Passage, zone: dt.tzinfo) -> Work | None:
    time = passage.time and passage.time.astimezone(zone)
    return parse(passage.session, f"{time:%H:%M} {passage.text}", time.date(), zone) if time else None


def add(transaction: Transaction, messages: Sequence[Logged]) -> None:
    """Note what these messages did. They must not be in the log yet."""
    layer = transaction.layer
    if not layer.settings.raw_enabled or layer.settings.episode_summary == "off":
        return
    for session, its_turns in turns.by_conversation(m for m in messages if m.actions).items():
        groups = [group for turn in its_turns for group in ([turn] if turn[0].turn else [[m] for m in turn])]
        watch = _Watch()
        for action in _leading_up(layer, [message for group in groups for message in group]):
            watch.follow(action)
        for work in (work for group in groups for work in _of_turn(group, watch, layer.settings.zone)):
            transaction.append(episodes.file_of(session), markdown.bullet(work.line, work.time.date()) + "\n")


def _leading_up(layer: Layer, messages: Sequence[Logged]) -> list[Action]:
    """A fix may take several turns. The log is read only if a command that failed earlier may have passed now."""
    first = messages[0]
    passed = {job for m in messages for a in m.actions if a.ok and a.tool in ("run", "other") for job in _jobs(a)}
    lines = [line for line in layer.text(episodes.file_of(first.session)).splitlines() if "` failed" in line]
    # Parsing whole lines would cost more than all the rest, and a failure's first span of code is its command.
    commands = ((line, _CODE.search(markdown.unescape(line))) for line in lines[-_WATCHED_LINES:])
    entries = markdown.parse("\n".join(line for line, command in commands if command and _job(command[2]) in passed))
    failures = (found for entry in entries if (found := of_entry(first.session, entry, layer.settings.zone)))
    if all({_job(failure.command): failure.fixed for failure in failures}.values()):
        return []
    earlier = (m for m in turns.around(layer, first.session, first.time) if m.time <= first.time)
    return [action for message in earlier for action in message.actions]


def _job(command: str) -> str:
    """The same for `npm i` and `CI=1 npm i --force`, but not for `pytest` and `pytest one.py`, which tries less."""
    return _MANNER.sub("", command)


def _jobs(action: Action) -> list[str]:
    """All that has passed if `action` has: `npm ci && npm test` shows that `npm test` does."""
    steps = action.target.split(" && ") if action.tool == "run" and not re.search(r"[|;'\"]", action.target) else []
    return list(dict.fromkeys(map(_job, [action.target, *steps])))


class _Watch:
    """Follows a conversation's actions, and says when one that had failed passes."""

    def __init__(self) -> None:
        self._done: list[Action] = []
        self._failing: dict[tuple[str, str], dict[str, int]] = {}  # by tool and job: where each error first came

    def follow(self, action: Action) -> list[tuple[Action, list[Action]]]:
        """The failures that `action` ends, each with what was done since."""
        self._done.append(action)
        if not action.ok:
            self._failing.setdefault((action.tool, _job(action.target)), {}).setdefault(action.detail, len(self._done))
            return []
        ended = []
        for job in _jobs(action) if self._failing else ():
            for at in self._failing.pop((action.tool, job), {}).values():
                failed = self._done[at - 1]
                # Another way to run it is part of the fix.
                is_retry = failed.target.replace(" 2>&1", "") == action.target.replace(" 2>&1", "")
                ended.append((failed, self._done[at : len(self._done) - is_retry]))
        return ended


def _of_turn(turn: Sequence[Logged], watch: _Watch, zone: dt.tzinfo) -> Iterator[Work]:
    last, actions = turn[-1], [action for message in turn for action in message.actions]
    where = (last.session, last.turn, last.time.astimezone(zone), last.branch)
    if files := _targets(actions, "edit"):
        yield Work(*where, files)
    failures: dict[tuple[str, str], Work] = {}
    for action in actions:
        for failed, since in watch.follow(action):
            is_file = failed.tool in ("edit", "read")  # then only what names that file can have been the cure
            steps = [a for a in since if not is_file or failed.target.rpartition("/")[2] in a.target]
            ran = [command for command in _targets(steps, "run") if not _ONLY_LOOKS.fullmatch(command)]
            files = _targets(steps, "edit")[:_MOST_FILES]
            if not is_file or files or ran:
                failures.pop((failed.target, failed.detail), None)
                fix = Work(*where, files, failed.target, failed.detail, tuple(ran[-_MOST_COMMANDS:]), fixed=True)
                failures[failed.target, f"fixed {failed.detail}"] = fix
        if not action.ok and action.tool in ("run", "other") and not _ONLY_LOOKS.fullmatch(action.target):
            failures[action.target, action.detail] = Work(*where, (), action.target, action.detail)
    found = list(failures.values())
    kept = sorted(found, key=lambda work: work.fixed)[-_MOST_FAILURES:]
    yield from (work for work in found if work in kept)


def _targets(actions: Sequence[Action], tool: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(action.target for action in actions if action.ok and action.tool == tool))
