"""A note, matched word by word with what was said."""

from __future__ import annotations

from collections.abc import Iterable

from dsh_memory.curate.grammar.clauses import clauses_of, content
from dsh_memory.curate.grammar.matching import counterparts
from dsh_memory.curate.grammar.subjects import (
    is_about_user,
)
from dsh_memory.curate.grammar.words import Word

ALWAYS = "always|from now on|by default|总是|始终|一律|以后|今后|永远"
STANDING = f"{ALWAYS}|never|whenever|when|must|make sure|going forward|in future|rule"
STANDING += "|都|统一|必须|务必|一定|往后|记得"
# Verbs after which the speaker has, or uses, the object.
OWNING = frozenset({"acquire", "change", "decide", "like", "run", "write", "work", "store", "deploy", "build", "drive"})


class Pair:
    """A note and what was said. `quoted` and `found` give each claim's counterparts by the claim's place.

    Anchors are the places of the spoken words that the note repeats; a sole anchor was said just once.
    """

    def __init__(self, note: list[Word], said: list[Word], around: list[Word], user: list[Word]) -> None:
        self.note, self.said, self.around, self.user = note, said, around, user
        self.is_about_user = bool(note) and (is_about_user(note) or bool(counterparts(note[0], user)))
        self.claims = [word for word in content(note) if word.sort != "date" and not counterparts(word, user)]
        # "If unsure, ask" is made of grammar alone.
        self.claims = self.claims or [word for word in note if word.role in ("wish", "hedge")]
        self.quoted = {word.place: counterparts(word, said) for word in self.claims}
        self.found = {word.place: self.quoted[word.place] or counterparts(word, around) for word in self.claims}
        self.anchors = {word.place for matches in self.quoted.values() for word in matches}
        self.sole_anchors = {matches[0].place for matches in self.quoted.values() if len(matches) == 1}
        self.anchored = [clause for clause in clauses_of(said) if any(word.place in self.anchors for word in clause)]

    def was_said(self, options: str) -> bool:
        return has(self.said, options)


def has(words: Iterable[Word], options: str) -> bool:
    """Whether a word is one of `options`, which are joined by "|"; `#x` stands for the role or meaning x."""
    wanted = set(options.split("|"))
    return any(word.text in wanted or any(f"#{x}" in wanted for x in (word.role, *word.meanings)) for word in words)
