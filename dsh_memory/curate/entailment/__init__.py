"""Whether what was said bears a note out, word by word.

A note may drop words, and add grammar or a synonym. It may not add content, or lose a denial, a condition or the
person whom the words were about. In doubt it fails, since that only sends it to review.
"""

from __future__ import annotations

from collections import Counter

from dsh_memory.curate.entailment import additions, changes, omissions
from dsh_memory.curate.entailment.pair import Pair
from dsh_memory.curate.grammar.clauses import content
from dsh_memory.curate.grammar.words import Word

# Each reading of a repeated word is tried against each of the next, and no real sentence repeats one this often.
_REPEATS = 16
# The first to object gives the reason, so the more telling ones come first.
_CHECKS = (
    omissions.lost_mark,
    changes.other_polarity,
    additions.addition,
    changes.other_person,
    additions.other_attitude,
    changes.other_time,
    changes.other_relation,
    omissions.lost_head,
    omissions.lost_tail,
    omissions.lost_frame,
)


def objection(note: list[Word], said: list[Word], around: list[Word], user: list[Word]) -> str:
    """The reason why the sentences `said` do not support `note`, or nothing.

    The note may take a subject or a referent from the sentences `around`. `user` is what else the user is called.
    """
    if max(Counter(word.key for word in content(note + said)).values(), default=0) > _REPEATS:
        return "long"
    pair = Pair(note, said, around, user)
    if not pair.anchors:
        return "unrelated"
    return next(filter(None, (check(pair) for check in _CHECKS)), "")
