"""Error messages: the line that names the cause, and telling whether an error has been seen before."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_LOCATION = re.compile(r"([\w.-]+\.[A-Za-z]\w{0,5})(?:(?::\d+){1,2}|\(\d+, ?\d+\))(?: -|:)")
_PREFIX = re.compile(r"^ *(E|npm error|npm ERR!|Uncaught) +")
_LABEL = re.compile(r" *\S+( \S+)?: ")
_TEMPORARY = re.compile(
    r"(?:/private)?(?:/tmp|/var/tmp|/var/folders|[a-z]:/users/[^/]+/appdata/local/temp)/([^\s'\"]*)"
)
_GIVEN_NAME = re.compile(r"/(?!te?mp)[a-z_-]+\d?(?:\.[a-z]+)*:?$")
_STATUS = re.compile(r"\*\*\* \[|\bexit(ed)?( with)?( \S+)? (code|status)\W*\d+\W*$", re.IGNORECASE)
_FOLDERS = re.compile(r"(?<![\w.@-])(?:[a-z]:|~)?(?:/[\w.@+-]+)*/(?=[\w.])")
_WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\W\u4e00-\u9fff]+(?:[-./+:]+[^\W\u4e00-\u9fff]+)*", re.UNICODE)
# A number, a time, an address or a hash; or a name with a long random part. TS2307 and utf8 are names.
_VARIES = re.compile(
    r"(?:0x)?[a-f.-]*\d[\da-f.-]*(?:[a-z]{1,2}|t\d\d)?|.*(?:\d[a-z]+\d+[a-z]+\d|\d{6}|[a-f]\d+[a-f]+\d).*"
)
_NUMBERED = ("status", "http", "errno", "error", "code")  # after these a number is the message: 404 is not 500
_GENERIC_WORDS = """a an the is was be has have had to of in on at by for from with and or not no non non-zero see
e err error errors exception fatal fail fails failed failure failures exit exited exiting code status signal returned
command process script task job build make makefile all test tests suite suites passed skipped total run running stop
killed terminated aborted timed out timeout after segmentation fault core dumped sigkill sigterm sigsegv unknown
unexpected something went wrong occurred internal traceback most recent call last assert assertion assertionerror true
false none permission denied such file files directory found compilation compile could due previous npm elifecycle
errno lifecycle above below details more output ld collect2 problem problems warning warnings
错误 失败 命令 执行 构建 测试 编译 退出 码 未知 超时"""
_GENERIC = frozenset(_GENERIC_WORDS.split())
_KEY_WORDS, _TELLING_WORDS = 2, 4
_LINE_CHARS = 1000


@cache
def _patterns() -> list[re.Pattern[str]]:
    """The bridge reads the same file, since it must not pass a command's output on."""
    path = Path(__file__).parent.parent / "bundle" / "error-lines.json"
    return [re.compile(pattern) for pattern in msgspec.json.decode(path.read_bytes(), type=dict[str, str]).values()]


def _lines(output: str) -> list[str]:
    return [line.strip()[:_LINE_CHARS] for line in _COLOUR.sub("", output).splitlines()]


def error_line(output: str) -> str:
    """The first line of a failed command's output that names the cause, for `Action.detail`. Empty if none does."""
    noise, *causes = _patterns()
    lines = [line for line in _lines(output) if not noise.search(line)]
    return next((line for pattern in causes for line in lines if pattern.search(line)), "")


def _lasting_part(temporary: re.Match[str]) -> str:
    """In a temporary folder, a file may have a name that a person gave it."""
    name = _GIVEN_NAME.search(temporary[1]) if "/" in temporary[1] else None
    return name[0][1:] if name else " "


def _words(line: str) -> list[str]:
    """What stays the same when an error comes again."""
    line = _FOLDERS.sub("", _TEMPORARY.sub(_lasting_part, line.casefold().replace("\\", "/")))
    words = _WORD.findall(re.sub(r"\bline \d+|:\d+\b|\(\d+, ?\d+\)", " ", line))
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if not _VARIES.fullmatch(word) or (before in _NUMBERED and re.fullmatch(r"[45]\d\d|[a-z]\d{3,4}", word))
    ]


def _signature(error: str) -> list[str]:
    """The words of a stored error's message. What labels it changes with the caller, and is seldom pasted."""
    place = _LOCATION.search(error)
    message = _PREFIX.sub("", error[place.end() :] if place and " " not in error[: place.start()] else error)
    words = _words(message.rpartition(" ")[0] if message.endswith("…") else message)
    while label := _LABEL.match(message):
        message, rest = message[label.end() :], words[len(_words(label[0])) :]
        if len(rest) < _TELLING_WORDS or _GENERIC.issuperset(rest):
            break
        words = rest
    return [] if _GENERIC.issuperset(words) or _STATUS.search(error) else words


def _key(words: list[str]) -> str:
    return f"err{zlib.crc32(' '.join(words).encode(errors='replace'))}"


def key_of(error: str) -> str:
    """An index term that is among the `keys_in` any text with this error. A generic error has none."""
    words = _signature(error)
    return _key(words[-_KEY_WORDS:]) if len(words) >= _KEY_WORDS else ""


def keys_in(text: str) -> Iterator[str]:
    for words in map(_words, dict.fromkeys(_lines(text))):
        yield from (_key(words[at : at + _KEY_WORDS]) for at in range(len(words) - _KEY_WORDS + 1))


def file_named(line: str) -> str:
    """The name of the file that a compiler's line points at."""
    return place[1] if (place := _LOCATION.search(line)) else ""


def lines_with(error: str, command: str, text: str) -> list[str]:
    """The lines of `text` that repeat `error`, unless it says no more than that `command` failed."""
    words = _signature(error)
    if not set(words) - _GENERIC - set(_words(command)[:1]):
        words = words if "found" in words and not _GENERIC.issuperset(words) else []  # "pnpm: command not found"
    wanted = f" {' '.join(words)} "
    return [
        line
        for line in _lines(text)
        if words and words[-1] in line.casefold() and wanted in f" {' '.join(_words(line))} "
    ]
