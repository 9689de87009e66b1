"""How two notes stand to each other: the same fact, the same topic, or a contradiction."""

from __future__ import annotations

from functools import lru_cache
from sys import intern

from msgspec import Struct

from dsh_memory.curate.entailment import counterparts, is_reversed
from dsh_memory.curate.grammar.clauses import COPULAS, content, read
from dsh_memory.curate.grammar.words import Word

# Verbs under which a subject has one value at a time, or that only announce a new one.
_SLOTS = frozenset({"live", "work", "age", "birthday", "deadline"})
_CHANGES = frozenset({"change", "decide"})


class _Gist(Struct, frozen=True):
    """What is kept of each of thousands of notes. `denied` has a flag for each of `claims`."""

    claims: tuple[str, ...]
    denied: tuple[bool, ...]
    attitude: str
    numbers: tuple[int, ...]
    is_dated: bool


def same_fact(a: str, b: str) -> bool:
    """Whether one note is a paraphrase of the other. In doubt it is not, which costs a line but loses nothing."""
    first, second = _gist(a), _gist(b)
    if len(first.claims) != len(second.claims) or first.attitude != second.attitude:
        return False
    if not first.claims:
        return a.casefold().split() == b.casefold().split()
    mine, theirs = (list(zip(gist.claims, gist.denied, strict=True)) for gist in (first, second))
    if mine == theirs:
        return True
    # A phrase may move from one end to the other; any other change of order may change who does what.
    is_rotated = any(mine[at:] + mine[:at] == theirs for at, claim in enumerate(mine) if claim == theirs[0])
    return is_rotated and len("".join(first.claims)) > 3 and not is_reversed(read(a), read(b))


def contradicts(a: str, b: str) -> bool:
    """Whether the notes are one statement, but for its polarity or one number. Two dated events can both be true."""
    first, second = _gist(a), _gist(b)
    if not first.claims or len(first.claims) != len(second.claims) or first.is_dated or second.is_dated:
        return False
    if sorted(first.claims) == sorted(second.claims) and any(first.denied) != any(second.denied):
        return _is_firm(first) and _is_firm(second)
    if first.denied != second.denied or first.attitude != second.attitude or "past" in first.attitude:
        return False
    changed = [at for at, claim in enumerate(first.claims) if claim != second.claims[at]]
    if len(changed) != 1 or changed[0] not in first.numbers or changed[0] not in second.numbers:
        return first.claims == second.claims and first.denied != second.denied
    return len(first.claims) > 1 and not _is_label(read(a), read(b))


def same_topic(a: str, b: str) -> bool:
    """Whether `b` can be a correction of `a`. Asked only once a model has said that it is."""
    old, new = read(a), read(b)
    old_claims, new_claims = _topic_words(old), _topic_words(new)
    old_subject, new_subject = _subject(old), _subject(new)
    if _differ(old_subject, new) and _differ(new_subject, old):
        return False
    if _people(old) != _people(new) and (old_subject or new_subject):
        return False
    if _differ(_scope(old), new) and _differ(_scope(new), old):
        return False
    shared = [word for word in old_claims if counterparts(word, new_claims)]
    if any(not word.is_unspaced or len(word.key) > 1 for word in shared) or len(shared) > 1:
        return True
    if shared and min(len(old_claims), len(new_claims)) <= 3:
        return True
    # "Lives in Leeds" and "Moved to York", or "Uses Helix" and "Switched to Zed", share no word.
    old_meanings, new_meanings = ({meaning for word in words for meaning in word.meanings} for words in (old, new))
    verbs = {word.role for word in old} & {"use", "wish"}
    if "change" in new_meanings and (verbs or old_meanings & _SLOTS):
        return not new_subject
    return bool(verbs & {word.role for word in new}) and _is_short(old_claims) and _is_short(new_claims)


def forget_cached_notes() -> None:
    _gist.cache_clear()


@lru_cache(maxsize=40_000)
def _gist(text: str) -> _Gist:
    words = read(text)
    claims = [word for word in content(words) if not _is_attitude(word) and word.text not in ("anymore", "every", "每")]
    attitude = {mark for word in claims for mark in word.marks}
    attitude |= {"like" if _is_attitude(word) or word.role == "dislike" else "" for word in words}
    attitude |= {"want" for word in words if word.key in ("want", "need", "would like", "需要")}
    attitude |= {"past" for word in words if word.text in ("was", "were", "had") or _is_past(word)}
    return _Gist(
        tuple(intern(_claim(word)) for word in claims),
        tuple(word.polarity != "+" for word in claims),
        intern(" ".join(sorted(attitude - {""}))),
        tuple(at for at, word in enumerate(claims) if word.sort == "number"),
        any(word.sort == "date" for word in claims),
    )


def _claim(word: Word) -> str:
    claim = word.meanings[0] if len(word.meanings) == 1 and word.sort != "number" else word.key
    return claim + "<" * ("former" in word.marks)


def _is_past(word: Word) -> bool:
    return word.place < 2 and (word.text.endswith("ed") or word.text in ("ran", "bought", "went", "got", "took", "won"))


def _is_attitude(word: Word) -> bool:
    is_liking = "like" in word.meanings and not word.text.startswith("favo") and word.text != "最爱"
    return is_liking or word.key in ("prefer", "偏好", "偏爱")


def _is_firm(gist: _Gist) -> bool:
    return set(gist.attitude.split()) <= {"like", "want"}


def _is_label(old: list[Word], new: list[Word]) -> bool:
    """Whether the number that differs names the subject ("Node 1 is in Paris") or a weekday, so that both can hold."""
    keys = {word.key for word in new}
    changed = (
        next(word for word in old if word.sort == "number" and word.key not in keys)
        if {word.key for word in old if word.sort == "number"} - keys
        else old[0]
    )
    later = old[old.index(changed) + 1 :]
    return changed.is_unspaced or any(
        word.text in COPULAS or word.role in ("use", "have") or word.text == "在" for word in later
    )


def _topic_words(words: list[Word]) -> list[Word]:
    return [word for word in content(words) if _CHANGES.isdisjoint(word.meanings) and word.sort != "date"]


def _is_short(claims: list[Word]) -> bool:
    return sum(0.5 if word.is_unspaced else 1 for word in claims) <= 2


def _subject(words: list[Word]) -> list[Word]:
    """The content before the first verb, where a verb can be told."""
    for at, word in enumerate(words):
        is_verb = (
            word.text in COPULAS
            or word.text in ("在", "does")
            or word.role in ("use", "have", "wish", "not", "dislike")
        )
        if is_verb or not {"like", "run", "store", "deploy", *_CHANGES, *_SLOTS}.isdisjoint(word.meanings):
            return content(words[:at])
        if at and not word.role and word.text.endswith("s") and not words[0].text.endswith("s") and not words[0].role:
            return content(words[:at])
    return (
        words[:1]
        if words and not words[0].role and not words[0].is_unspaced and not words[0].text.endswith(("s", "ed"))
        else []
    )


def _differ(mine: list[Word], other: list[Word]) -> bool:
    return any(not word.is_classifier and not counterparts(word, other) for word in mine)


def _people(words: list[Word]) -> set[str]:
    return {_claim(word) for word in _subject(words) if word.is_person}


def _scope(words: list[Word]) -> list[Word]:
    """What follows "for": a rule for Atlas does not correct one for Beacon."""
    at = next((at for at, word in enumerate(words) if word.text == "for"), len(words))
    return [word for word in content(words[at:]) if word.sort not in ("number", "date")][:1]
