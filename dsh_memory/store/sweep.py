"""Finding the few files and lines that may hold something, by their bytes and a piece at a time."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from dsh_memory.store import disk
from dsh_memory.store.layer import Layer
from dsh_memory.text import phrases
from dsh_memory.text.terms import HAN, UNSPACED, normalise, terms

T = TypeVar("T")
_PIECE_BYTES = 1 << 16
_FEW_KEYS = 8
_ASCII = bytes(range(128))
_CUT = "…".encode()


class Prefilter:
    """Passes all bytes that hold one of the phrases or keys, and little else. With `near`, their mentions too.

    A key is the id of a conversation, message, note or section, as it stands in a line of JSON.
    """

    def __init__(self, wanted: Iterable[str] = (), keys: Iterable[str] = (), *, near: bool = False) -> None:
        self._keys = {max(_tokens(disk.encode_lines([key]).strip()), key=len) for key in keys if key}
        self._phrases: list[tuple[list[bytes], bytes]] = []
        self._words: list[tuple[list[bytes], int]] = []
        self._lower_is_enough = True  # no phrase has a letter with a capital beyond ASCII
        stubs: list[bytes] = []
        for phrase in map(str.casefold, wanted):
            self._lower_is_enough &= phrase.upper().encode() == phrase.encode().upper()
            self._phrases.append(
                (_longest(re.findall(f"[^\\W{UNSPACED}]+|\\w", phrase), 4), _squeezed(phrase.encode()))
            )
            stubs += (_squeezed(phrase[:size].encode()) for size in range(phrases.SHORTEST_STUB, min(len(phrase), 300)))
            if near and (words := set(terms(phrase))):
                # A stem may end in a letter that its word lacks: happi.
                longest = _longest((word.removesuffix("i") for word in words), 5)
                self._words.append((longest, phrases.most_of(len(longest))))
                self._words += (([code.partition("_")[0].encode()], 1) for code in phrases.codes(words))
        self._stubs = tuple(filter(None, stubs))

    def passes(self, data: bytes, *, binary: bool = False) -> bool:
        if len(self._keys) > _FEW_KEYS:
            if not self._keys.isdisjoint(_tokens(data)):
                return True
        elif any(map(data.__contains__, self._keys)):
            return True
        if not self._phrases:
            return False
        plain = data.lower() if binary and self._lower_is_enough else _folded(data)
        has = plain.__contains__
        for words, whole in self._phrases:
            if all(map(has, words)) and (has(whole) or whole in _squeezed(plain)):
                return True
        for words, needed in self._words:
            # Most files lack even these, and in a long one the words must also share a line.
            present = list(filter(has, words)) if any(map(has, words[: len(words) - needed + 1])) else []
            candidates = plain.splitlines() if len(present) >= needed else ()
            if any(sum(map(line.__contains__, present)) >= needed for line in candidates):
                return True
        heads = () if binary or _CUT[0] not in data else data.split(_CUT)[:-1]
        return any(_squeezed(_folded(head[-1200:])).endswith(self._stubs) for head in heads)


def _longest(words: Iterable[str], count: int) -> list[bytes]:
    return [word.encode() for word in sorted(set(words), key=lambda word: (-len(word), word))[:count]]


def _tokens(data: bytes) -> list[bytes]:
    return data.replace(b"#", b'"').replace(b'"episode:', b'"').split(b'"')


def _squeezed(data: bytes) -> bytes:
    """Without spaces, and without what JSON and Markdown add to a text."""
    return re.sub(rb"\\[nrt]", b"", data).translate(None, b' \t\r\n"\\')


def _folded(data: bytes) -> bytes:
    """English and Chinese need only `lower`, which is many times quicker than Unicode's folding."""
    others = "" if data.isascii() else data.translate(None, _ASCII).decode(errors="ignore")
    if not (b"\\" in data and b"\\u" in data) and not (
        others and re.search(f"[^{HAN}\\W]|[\u0300-\u036f\xa0\u3000]", others)
    ):
        return data.lower()
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda found: chr(int(found[1], 16)), data.decode(errors="replace"))
    return normalise(text).casefold().encode()


def files(folder: str | Path) -> Iterator[str]:
    """The paths of the plain files in a folder, however deep, or of the file itself. Git's own are left out."""
    if os.path.isfile(folder):
        yield str(folder)
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                yield entry.path
            elif entry.is_dir(follow_symlinks=False) and entry.name != ".git":
                yield from files(entry.path)


def pieces(path: str | Path) -> Iterator[bytes]:
    """A log in pieces of whole lines. Markdown, where a phrase may be wrapped, comes in pieces of several MB."""
    size = _PIECE_BYTES * (1 if str(path).endswith(".jsonl") else 128)
    with suppress(FileNotFoundError, NotADirectoryError), open(path, "rb", buffering=0) as file:
        data = file.read(_PIECE_BYTES)
        if len(data) < _PIECE_BYTES and not file.read(1):  # most files, and there are very many
            yield data
            return
        file.seek(0)
        with io.BufferedReader(file) as buffered:
            while data := buffered.read(size):
                yield data + buffered.readline()


def lines(path: str | Path, prefilter: Prefilter) -> Iterator[bytes]:
    for piece in filter(prefilter.passes, pieces(path)):
        yield from filter(prefilter.passes, piece.splitlines(keepends=True))


def records(layer: Layer, names: Iterable[str], shape: type[T], prefilter: Prefilter) -> Iterator[T]:
    """The lines of these logs that pass and have this shape. Erasing will name a log that cannot be read."""
    for name in filter(layer.stamp, names):
        with suppress(OSError):
            yield from filter(None, (disk.decode_line(line, shape) for line in lines(layer.path(name), prefilter)))


def may_hold(path: str, prefilter: Prefilter) -> bool:
    """Also true of a file that cannot be read, or of Markdown that is not UTF-8: nobody can say that it does not."""
    try:
        for piece in pieces(path):
            if prefilter.passes(piece) or (path.endswith(".md") and "\0" in piece.decode()):
                return True
    except (OSError, UnicodeDecodeError):
        return True
    return False
