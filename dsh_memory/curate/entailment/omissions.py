"""What a note may not leave out of its source."""

from __future__ import annotations

from itertools import pairwise, takewhile

from dsh_memory.curate.entailment.pair import OWNING, Pair, has
from dsh_memory.curate.grammar.clauses import DENIALS, clauses_of, phrases
from dsh_memory.curate.grammar.matching import left_out
from dsh_memory.curate.grammar.subjects import SPEAKER
from dsh_memory.curate.grammar.words import Word

# For each mark on the spoken words: the reason for holding a note that loses it, and the roles that keep it.
_MARKS = {
    "question": ("question", ()),
    "unreal": ("supposition", ("example",)),
    "if": ("supposition", ("if", "when")),
    "hedge": ("supposition", ("hedge",)),
    "intent": ("supposition", ("intent", "hedge", "wish")),
    "reported": ("hearsay", ("reported",)),
    "former": ("time", ("former", *DENIALS)),
    "once": ("time", ("once",)),
}
_SETTING = frozenset({"every", "often", "all", "only", "day", "week", "month", "year", "morning", "evening", "new"})
_SETTING |= {"weekend", "last", "today"}
_HARMLESS = OWNING | _SETTING | {"add", "give", "look", "finally", "live"}
_ARTICLES = "a|an|the|my|our|个|只|条|位|款|台|一名|一家"
_PREPOSITIONS = "in|on|at|for|with|to|from|since|after|before|by|as|via|through|during|about|of|so|when|#instead"
# These turn a place or a thing into another: to live near Leeds is not to live there.
_BESIDE = "near|outside|next|opposite|behind|fake|附近|旁边|对面"
_FRAMES = "in|for|under|given|should"


def lost_mark(pair: Pair) -> str:
    roles = {word.role for word in pair.note}
    if has(pair.note, "will|should|将|会"):
        roles.add("intent")
    if has(pair.note, "for example|for instance|比如|例如|would|ideally"):
        roles.add("example")
    # In 次数原来是 3，现在是 5 the subject, which comes first, is not what has passed.
    passed = max((word.place for word in pair.said if word.role == "former"), default=-1)
    for word in pair.claims:
        is_subject = any(other.place < passed for other in pair.quoted[word.place])
        kept = roles | {"former"} if is_subject or "former" in word.marks else roles
        lost = [
            [reason for mark, (reason, keepers) in _MARKS.items() if mark in other.marks and kept.isdisjoint(keepers)]
            for other in pair.found[word.place]
        ]
        if lost and all(lost):
            return lost[0][0]
    return ""


def lost_head(pair: Pair) -> str:
    """Words before the first one that a note repeats may govern it: "[one option is to] use SQLite".

    No list could name every such frame, so only those known to be harmless may be dropped.
    """
    harmless = _HARMLESS
    if pair.is_about_user and has(pair.note[:3], "is|是"):  # to write about a nurse is not to be one
        harmless = _SETTING | {"work"} if pair.was_said("as") else _SETTING
    for clause in pair.anchored:
        head = list(takewhile(lambda word: word.place not in pair.anchors, clause))
        # What stands before "I" sets the scene, and what stands between an article and its noun describes it.
        head = head[max((at for at, word in enumerate(head) if word.text in SPEAKER), default=0) :]
        described = list(takewhile(lambda word: not word.role, reversed(head)))
        if has(head[-len(described) - 1 :][:1], _ARTICLES):
            head = head[: len(head) - len(described)]
        is_topic = has(head, "about|关于") and not has(pair.note, "about|关于") and has(pair.note, "#have|#use")
        if not is_topic and not _dropped(head, pair, harmless):
            return ""
    return "clipped"


def lost_tail(pair: Pair) -> str:
    """Words after the ones that a note repeats may overturn them: "using globals [is a bad idea]"."""
    for phrase in phrases(pair.said):
        if not any(word.place in pair.sole_anchors for word in phrase):
            continue
        repeated = [at for at, word in enumerate(phrase) if word.place in pair.anchors]
        if has(left_out(phrase[repeated[0] : repeated[-1] + 2], pair.note), _BESIDE):
            return "clipped"
        # "My son [is three], just started school": the phrase only lends its subject.
        if len(pair.anchored) > 1 and all(phrase[at].is_person for at in repeated) and not pair.is_about_user:
            continue
        # A trailing "for a conference" only adds detail.
        tail = list(takewhile(lambda word: not has([word], _PREPOSITIONS), phrase[repeated[-1] + 1 :]))
        dropped = _dropped(tail, pair, _HARMLESS)
        # One Chinese character is often a mere complement, as in 学会, but not in 把车卖了.
        is_disposed = has(phrase, "把|被") or (has(tail, "了") and has(pair.note, "#have|#use"))
        if len(dropped) > 1 or (dropped and (not dropped[0].is_unspaced or has(tail, "是") or is_disposed)):
            return "clipped"
        for word, following in pairwise(phrase[repeated[0] : repeated[-1] + 1]):
            # A word before a noun describes it; a word before "the" or "on" is a verb or a preposition.
            is_place = following.text == "in" and has(phrase[max(phrase.index(word) - 2, 0) : phrase.index(word)], "a")
            if not (word.is_unspaced or is_place) and following.role == "filler" and _dropped([word], pair, _HARMLESS):
                return "clipped"
    return ""


def lost_frame(pair: Pair) -> str:
    """An opening such as "in an ideal world," limits the whole sentence."""
    for opening, clause in pairwise(clauses_of(pair.said)):
        is_frame = has(opening[:1], _FRAMES) and opening not in pair.anchored and clause in pair.anchored
        if is_frame and any(word.sort != "name" for word in _dropped(opening, pair, _SETTING)):
            return "clipped"
    return ""


def _dropped(words: list[Word], pair: Pair, harmless: frozenset[str]) -> list[Word]:
    # A month or a weekday lives on in the note's date.
    kept = ("number", "date", "name") if any(word.sort == "date" for word in pair.note) else ("number", "date")
    missing = [word for word in left_out(words, pair.note) if word.sort not in kept]
    return [word for word in missing if harmless.isdisjoint(word.meanings) and not word.text.endswith("ly")]
