"""How two notes stand to each other: the same fact, the same topic, or a contradiction."""

from __future__ import annotations

import re
from functools import lru_cache
from sys import intern

from msgspec import Struct

from dsh_memory.curate.grammar.clauses import COPULAS, content, read
from dsh_memory.curate.grammar.matching import counterparts, is_reversed
from dsh_memory.curate.grammar.subjects import subject
from dsh_memory.curate.grammar.words import Word

# Verbs under which a subject has one value at a time, and those that only announce a new one.
_SLOTS = frozenset({"live", "work", "age", "birthday", "deadline"})
_CHANGES = frozenset({"change", "decide"})
_EMPTY = frozenset({"every", "每", "listens", "监听"})
# Small words that a note may leave out of a quote, but that tell two notes apart.
_SHADES = {
    word: shade
    for shade, words in {
        "like": "prefer prefers 偏好 偏爱",
        "want": "want wants need needs 需要",
        "past": "was were had 过 ran bought went got took won",
        "will": "will 将 要",
        "can": "can 能 可以",
        "or": "or 或 或者",
        "name": "name named called 叫 名叫 名字",
        "assistant": "assistant you your 助手 你",
        "other": "he she his her 他 她",
    }.items()
    for word in words.split()
}
_SYMBOL = re.compile(r"[<>=≤≥~*☀-➿\U0001f300-\U0001faff]")


class _Gist(Struct, frozen=True):
    """What is kept of each of thousands of notes. `denied` has a flag for each of `claims`."""

    claims: tuple[str, ...]
    denied: tuple[bool, ...]
    shades: str
    is_dated: bool
    outline: int


def same_fact(a: str, b: str) -> bool:
    """Whether one note is a paraphrase of the other. In doubt it is not, which costs a line but loses nothing."""
    first, second = _gist(a), _gist(b)
    if len(first.claims) != len(second.claims) or first.shades != second.shades:
        return False
    if not first.claims:
        return a.casefold().split() == b.casefold().split()
    if first.claims == second.claims:
        return first.denied == second.denied
    if first.claims[0] not in second.claims or len("".join(first.claims)) <= 3:
        return False
    # A phrase may move from one end to the other; any other change of order may change who does what.
    mine, theirs = (list(zip(gist.claims, gist.denied, strict=True)) for gist in (first, second))
    is_rotated = any(mine[at:] + mine[:at] == theirs for at, claim in enumerate(mine) if claim == theirs[0])
    return is_rotated and not is_reversed(read(a), read(b))


def contradicts(a: str, b: str) -> bool:
    """Whether the notes are one statement, but for its polarity or one number. Two events can both be true."""
    first, second = _gist(a), _gist(b)
    if len(first.claims) != len(second.claims) or not (_is_firm(first) and _is_firm(second)):
        return False
    if first.claims == second.claims:
        # A bare "no emoji" opposes "wants emoji", but "does not like Java" goes with "uses Java".
        is_bare_denial = any(not gist.shades and any(gist.denied) for gist in (first, second))
        return any(first.denied) != any(second.denied) and (first.shades == second.shades or is_bare_denial)
    if first.denied != second.denied or first.shades != second.shades:
        return False
    if first.denied == (False, True) and first.claims == second.claims[::-1]:
        return True  # "tabs over spaces" and "spaces over tabs"
    changed = [pair for pair in zip(first.claims, second.claims, strict=True) if pair[0] != pair[1]]
    if len(changed) != 1 or len(first.claims) < 2 or not all(map(_is_number, changed[0])):
        return False
    return not _is_label(changed[0][0], read(a))


def outline(text: str) -> int:
    """Equal for any two notes that contradict each other, so that a note need not be compared with all others."""
    return _gist(text).outline


def same_topic(a: str, b: str) -> bool:
    """Whether `b` can be a correction of `a`. Asked only once a model has said that it is."""
    old, new = read(a), read(b)
    if _people(old) != _people(new):
        return False
    if any(_is_missing(part(old), new) and _is_missing(part(new), old) for part in (subject, _scope)):
        return False
    old_claims, new_claims = _topic_words(old), _topic_words(new)
    shared = _size([word for word in old_claims if counterparts(word, new_claims)])
    if shared >= 1 or (shared and min(len(old_claims), len(new_claims)) <= 3):
        return True
    # "Lives in Leeds" and "Moved to York", or "Uses Helix" and "Switched to Zed", share no word.
    old_meanings, new_meanings = ({meaning for word in words for meaning in word.meanings} for words in (old, new))
    verbs = {word.role for word in old} & {"use", "wish"}
    if "change" in new_meanings and (verbs or _SLOTS & (old_meanings | new_meanings)):
        return not subject(new)
    return bool(verbs & {word.role for word in new}) and max(_size(old_claims), _size(new_claims)) <= 2


def forget_cached_notes() -> None:
    _gist.cache_clear()


@lru_cache(maxsize=40_000)
def _gist(text: str) -> _Gist:
    words = read(text)
    claims = [word for word in content(words) if not _is_liking(word) and word.text not in _EMPTY]
    shades = {mark for word in claims for mark in word.marks} | set(_SYMBOL.findall(text))
    shades |= {_SHADES[word.text] for word in words if word.text in _SHADES}
    shades |= {"like" for word in words if _is_liking(word) or word.role == "dislike"}
    shades |= {"past" for word in content(words[:2]) if word.text.endswith("ed") and "live" not in word.meanings}
    return _Gist(
        tuple(intern(_claim(word)) for word in claims),
        tuple(word.polarity != "+" for word in claims),
        intern(" ".join(sorted(shades))),
        any(word.sort == "date" for word in claims),
        hash(frozenset(claim for claim in map(_claim, claims) if not _is_number(claim))),
    )


def _claim(word: Word) -> str:
    claim = word.meanings[0] if len(word.meanings) == 1 and not word.sort else word.key
    return claim + "<" * ("former" in word.marks)


def _is_number(claim: str) -> bool:
    return claim.lstrip("-")[:1].isdigit()


def _is_liking(word: Word) -> bool:
    return "like" in word.meanings and not word.text.startswith(("favo", "最"))


def _is_firm(gist: _Gist) -> bool:
    return not gist.is_dated and gist.shades in ("", "like", "want", "can", "will")


def _is_label(number: str, note: list[Word]) -> bool:
    """Whether `number` is part of the subject, as in "Node 1 is in Paris", so that another makes another subject."""
    at = next((at for at, word in enumerate(note) if word.key == number), 0)
    return any(word.text in (*COPULAS, "在") or word.role in ("use", "have") for word in note[at + 1 :])


def _topic_words(words: list[Word]) -> list[Word]:
    return [word for word in content(words) if _CHANGES.isdisjoint(word.meanings) and word.sort != "date"]


def _size(words: list[Word]) -> float:
    """About how many words these are, a lone Chinese character being half of one."""
    return sum(0.5 if word.is_unspaced and len(word.key) == 1 else 1 for word in words)


def _is_missing(words: list[Word], other: list[Word]) -> bool:
    return any(not word.is_classifier and not counterparts(word, other) for word in words)


def _people(words: list[Word]) -> set[str]:
    return {_claim(word) for word in subject(words) if word.is_person}


def _scope(words: list[Word]) -> list[Word]:
    """What follows "for": a rule for Atlas does not correct one for Beacon."""
    at = next((at for at, word in enumerate(words) if word.text == "for"), len(words))
    return [word for word in content(words[at:]) if word.sort not in ("number", "date")][:1]
