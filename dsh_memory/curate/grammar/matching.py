"""Which words of one text answer to the words of another."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, product

from dsh_memory.curate.grammar.clauses import COPULAS
from dsh_memory.curate.grammar.words import Word

_PASSIVE = frozenset({"by", "used to", "被", "由"})
_SYMMETRIC = COPULAS | {"and", "or", "和", "与", "或", "、"}
_ORDERING = _SYMMETRIC | {"先", "再", "更", "then"}
_SWAPPED_WORDS = 3
_COMPARED_WORDS = 24
_SUFFIXES = ("er", "r", "or", "ist", "ment", "at", "i")


def counterparts(word: Word, among: Sequence[Word]) -> list[Word]:
    """The words that say what `word` says: itself in any form, or a synonym."""
    if word.sort == "number":
        return [other for other in among if word.key in (other.key, *other.meanings) or other.key in word.meanings[:1]]
    meanings = set(word.meanings)
    if same := [other for other in among if other.key == word.key or not meanings.isdisjoint(other.meanings)]:
        return same
    if not word.is_unspaced:
        return [other for other in among if _is_derived(word, other)]
    # The two texts may be cut into words differently.
    by_character = [[other for other in among if part in other.key and other.sort != "number"] for part in word.key]
    if word.is_elastic:
        return [other for found in by_character for other in found if len(other.key) == 1 and not other.role]
    return [other for found in by_character for other in found] if all(by_character) else []


def left_out(words: Sequence[Word], note: Sequence[Word]) -> list[Word]:
    """The content of `words` that `note` does not repeat."""
    return [word for word in words if not word.role and not word.is_classifier and not counterparts(word, note)]


def is_reversed(one: Sequence[Word], other: Sequence[Word]) -> bool:
    """Whether two words have changed sides around a third: "A depends on B" for "B depends on A"."""
    if _is_passive(one) != _is_passive(other):
        return False
    order, replaces = [], any(word.key == "replac" for word in one)
    for word in one:
        found = [match for match in other if match.key == word.key]
        can_relate = word.role in ("", "to", "than", "use", "have") or (word.text == "with" and replaces)
        if can_relate and len(found) == 1 and sum(mine.key == word.key for mine in one) == 1:
            order.append((found[0].place, not word.role))
    return any(
        any(is_content and place > pivot for place, is_content in order[:at])
        and any(is_content and place < pivot for place, is_content in order[at + 1 :])
        for at, (pivot, _) in enumerate(order)
    )


def is_swapped(note: Sequence[Word], said: Sequence[Word]) -> bool:
    """Whether the note follows what was said only once two of its parts change places: "Ann owes me", "I owe Ann".

    Unlike `is_reversed`, it sees the speaker as a part, and works where words repeat.
    """
    if _is_passive(note) != _is_passive(said):
        return False
    spoken = _outline(said)
    mine = [key for key in _outline(note) if key in spoken][:_COMPARED_WORDS]

    def follows(keys: list[str]) -> bool:
        rest = iter(spoken)
        return all(key in rest for key in keys)

    if follows(mine):
        return False
    sizes = range(1, _SWAPPED_WORDS + 1)
    for (first, second), size, other_size in product(combinations(range(len(mine)), 2), sizes, sizes):
        one, other = mine[first : first + size], mine[second : second + other_size]
        between, after = mine[first + size : second], mine[second + other_size :]
        # "The database is Postgres" says what "Postgres is the database" says.
        relates = not _SYMMETRIC.issuperset(between) or (between == ["是"] and bool(after))
        if relates and _ORDERING.isdisjoint(one + other) and follows([*mine[:first], *other, *between, *one, *after]):
            return True
    return False


def _is_passive(words: Sequence[Word]) -> bool:
    return any(word.text in _PASSIVE for word in words)


def _outline(words: Sequence[Word]) -> list[str]:
    kept = (word for word in words if word.role != "filler" or word.text in _ORDERING)
    return ["i" if word.role in ("self", "user") else word.text if word.role == "filler" else word.key for word in kept]


def _is_derived(word: Word, other: Word) -> bool:
    """Stems that the stemmer leaves a suffix apart, as it does "paint" and "painter"."""
    short, long = sorted((word.key, other.key), key=len)
    if len(short) < 4 or "name" in (word.sort, other.sort) or not long.startswith(short):
        return False
    return long[len(short) :] in (*_SUFFIXES, short[-1] + "er")
