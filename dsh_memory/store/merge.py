"""Adding another copy's text to a layer's files. What is there stays as it is, and nothing is added twice."""

from __future__ import annotations

import datetime as dt
from collections.abc import Collection, Iterable

from dsh_memory.store import blocks, disk, episodes, markdown
from dsh_memory.store.transaction import Transaction
from dsh_memory.text.strings import folded, one_line


def prose(transaction: Transaction, name: str, text: str, settled: Collection[str]) -> tuple[bool, dict[str, str]]:
    """Merge a Markdown file. Returns whether that changed anything, and the blocks that got a new id.

    Of a `settled` block the layer has had this very version, so a difference is a later edit, which wins.
    """
    before = merged = blocks.sound_text(transaction, name)
    if not before.strip():
        transaction.write(name, text)
        return True, {}
    present, renamed = blocks.split(before)[0], {}
    bodies = {part.id: one_line(part.body) for part in present if part.id}
    known = {_key(entry) for part in present for entry in markdown.parse(part.body) if entry.text}
    for part in blocks.split(text)[0]:
        body = one_line(part.body)
        if not part.id:
            if missing := markdown.line_end(before).join(_missing_lines(part.body, known)):
                merged += blocks.gap_after(merged) + missing + markdown.line_end(before)
        elif part.id not in bodies:
            merged = blocks.with_block(merged, part.id, part.body)
        elif part.id not in settled and body not in bodies.values():
            # Two machines wrote the same day's journal: keep both.
            block = renamed[part.id] = f"{part.id[:100]}-{disk.digest(body, 8)}"
            merged = merged if block in bodies else blocks.with_block(merged, block, part.body)
    transaction.write(name, merged)
    return merged != before, renamed


def lacking(text: str, other: str) -> str:
    """The entries of `other` that are not in `text`."""
    return "".join(f"{line}\n" for line in _missing_lines(other, set(map(_key, markdown.parse(text)))))


def _key(entry: markdown.Entry) -> object:
    # A turn's draft and its later summary are one line.
    episode = episodes.episode_of(entry, dt.timezone.utc)
    return (episode.turn, episode.time) if episode else (entry.date, folded(entry.text))


def _missing_lines(text: str, known: set[object]) -> list[str]:
    """The entries that are not `known`, each under its heading."""
    lines: list[str] = []
    heading, adjoins = "", False
    for entry in markdown.parse(text.removeprefix(markdown.BOM)):
        wanted = bool(entry.text) and _key(entry) not in known
        if wanted:
            lines += [*([""] if lines and not adjoins else []), *([heading, ""] if heading else [])]
            lines += entry.raw.rstrip("\n").split("\n")
            heading = ""
        elif not entry.text and entry.raw.startswith("#"):
            heading = entry.raw.strip()
        adjoins = wanted
    return lines


def lines(transaction: Transaction, name: str, given: Iterable[bytes]) -> int:
    """Append the lines that the log lacks, and return how many they are."""
    present = set(transaction.data(name).splitlines())
    fresh = [line for line in dict.fromkeys(given) if line not in present]
    transaction.append(name, b"".join(line + b"\n" for line in fresh))
    return len(fresh)
