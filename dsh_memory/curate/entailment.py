"""Whether what was said bears a note out, word by word.

A note may drop words, and add grammar or a synonym. It may not add content, or lose a denial, a condition or the
person whom the words were about. In doubt it fails, since that only sends it to review.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise, takewhile

from dsh_memory.curate.grammar.clauses import DENIALS, clauses_of, content, phrases
from dsh_memory.curate.grammar.matching import counterparts, is_reversed, left_out
from dsh_memory.curate.grammar.subjects import (
    SPEAKER,
    is_about_listener,
    is_about_user,
    is_command,
    leading_name,
    third_party,
)
from dsh_memory.curate.grammar.words import Word

# For each mark on the spoken words: the reason for holding a note that loses it, and the roles that keep it.
_MARKS = {
    "question": ("question", ()),
    "unreal": ("supposition", ()),
    "if": ("supposition", ("if", "when")),
    "hedge": ("supposition", ("hedge",)),
    "intent": ("supposition", ("intent", "hedge", "wish")),
    "reported": ("hearsay", ("reported",)),
    "former": ("time", ("former", *DENIALS)),
    "once": ("time", ("once",)),
}
_ALWAYS = "always|from now on|by default|总是|始终|一律|以后|今后|永远"
_STANDING = (
    f"{_ALWAYS}|never|whenever|when|must|make sure|going forward|in future|rule|都|统一|必须|务必|一定|往后|记得"
)
_PREFERS = "prefer|prefers|rather|want|always|best|better|偏好|偏爱|倾向|希望|习惯"
_IS = "am|is|are|是|当|做"
# Verbs after which the speaker has, or uses, the object.
_OWNING = frozenset(
    {"acquire", "change", "decide", "like", "run", "write", "work", "store", "deploy", "build", "drive"}
)


_SETTING = frozenset({"every", "often", "all", "only", "day", "week", "month", "year", "morning", "evening", "new"})
_HARMLESS = _OWNING | _SETTING | {"add", "give", "look"}
_ARTICLES = "a|an|the|my|our|个|只|条|位|款|台|一名|一家"


def objection(note: list[Word], said: list[Word], around: list[Word], user: list[Word]) -> str:
    """The reason why the sentences `said` do not support `note`, or nothing.

    The note may take a subject or a referent from the sentences `around`. `user` is what else the user is called.
    """
    pair = _Pair(note, said, around, user)
    if not pair.anchors:
        return "unrelated"
    checks = (_lost_mark, _other_polarity, _addition, _other_person, _other_attitude, _other_time, _other_relation)
    return next(filter(None, (check(pair) for check in (*checks, _lost_head))), "")


class _Pair:
    """A note and what was said. `quoted` and `found` give each claim's counterparts by the claim's place."""

    def __init__(self, note: list[Word], said: list[Word], around: list[Word], user: list[Word]) -> None:
        self.note, self.said, self.around, self.user = note, said, around, user
        self.is_about_user = bool(note) and (is_about_user(note) or bool(counterparts(note[0], user)))
        self.claims = [word for word in content(note) if word.sort != "date" and not counterparts(word, user)]
        self.quoted = {word.place: counterparts(word, said) for word in self.claims}
        self.found = {word.place: self.quoted[word.place] or counterparts(word, around) for word in self.claims}
        self.anchors = {word.place for matches in self.quoted.values() for word in matches}
        self.anchored = [clause for clause in clauses_of(said) if any(word.place in self.anchors for word in clause)]

    def was_said(self, options: str) -> bool:
        return _has(self.said, options)


def _has(words: Iterable[Word], options: str) -> bool:
    """Whether a word is one of `options`, which are joined by "|"; `#x` stands for the role or meaning x."""
    wanted = set(options.split("|"))
    return any(word.text in wanted or any(f"#{x}" in wanted for x in (word.role, *word.meanings)) for word in words)


def _lost_mark(pair: _Pair) -> str:
    roles = {word.role for word in pair.note}
    if _has(pair.note, "will|should|将|会"):
        roles.add("intent")
    for word in pair.claims:
        kept = roles | ({"former"} & word.marks)
        lost = [
            [reason for mark, (reason, keepers) in _MARKS.items() if mark in other.marks and kept.isdisjoint(keepers)]
            for other in pair.found[word.place]
        ]
        if lost and all(lost):
            return lost[0][0]
    return ""


def _polarity(word: Word) -> str:
    return "?" if word.polarity == "+" and "former" in word.marks else word.polarity


def _other_polarity(pair: _Pair) -> str:
    for clause in clauses_of(pair.note):
        spoken = [(word, set(map(_polarity, found))) for word in clause if (found := pair.found.get(word.place))]
        affirmed = [signs for word, signs in spoken if _polarity(word) == "+"]
        denied = [signs for word, signs in spoken if word.polarity != "+"]
        focus = [signs for word, signs in spoken if word.polarity == "-"] or denied
        if {"-"} in affirmed:
            return "polarity"
        if affirmed and not denied:
            # "Never deploy on Fridays, deploy on Mondays": the verb stands on both sides, so the rest decides.
            is_denied_setting = affirmed[-1] == {"?"} and any("-" in signs for signs in affirmed)
            if is_denied_setting or all("+" not in signs for signs in affirmed):
                return "polarity"
        if focus and {"-"} not in focus and (focus[-1] == {"+"} or all("+" in signs for signs in focus)):
            return "polarity"
    return ""


def _addition(pair: _Pair) -> str:
    added = [word for word in pair.claims if not pair.found[word.place] and not _is_implied(word, pair)]
    if any(word.sort == "number" for word in added):
        return "number"
    in_chinese = any(word.is_unspaced for word in pair.note)
    if any(word.sort == "name" or (in_chinese and not word.is_unspaced) for word in added):
        return "name"
    # "One" and 一 are mostly articles, so they count only where another number was given.
    for word, following in pairwise(pair.note):
        counts = [first for first, second in pairwise(pair.said) if second.key == following.key]
        if word.text in ("one", "一") and counts and all(n.sort == "number" and n.key != "1" for n in counts):
            return "number"
    return "added" if added else ""


def _is_implied(word: Word, pair: _Pair) -> bool:
    """Whether a word that nobody said only spells out what the grammar had left unsaid."""
    said = pair.was_said
    if word.is_classifier:
        # It must describe something that was said, and not take another classifier's place.
        replaces = any(other.is_classifier and not counterparts(other, pair.note) for other in pair.said)
        if not replaces and any(pair.found.get(other.place) for other in pair.note if other.phrase == word.phrase):
            return True
    is_mild = word.text in ("like", "likes", "喜欢")
    is_plural_time = any(other.text.endswith(("days", "weekends", "nings", "nights")) for other in pair.said)
    names_place = said("on|in|at|with|port|moved|#use|#live|在|放在|端口|是")
    implied = {
        "like": said("#dislike") or (is_mild and (said(_PREFERS) or (word.polarity == "-" and is_command(pair.said)))),
        "decide": said("#change") or (said("#use") and said("will|就|吧")) or said("let us"),
        "every": is_plural_time or said(_STANDING),
        "all": word.polarity != "+" or said(_STANDING),
        "work": said(_IS)
        and (word.text in ("工作", "职业", "从事") or _has((w for w in pair.note if w.place > word.place), "as")),
        "run": names_place and word.text in ("runs", "listens", "hosted", "运行", "监听"),
        "store": names_place and word.text in ("stored", "存储", "保存", "存放"),
        "deploy": names_place and word.text in ("deployed", "部署") and _has(pair.note, "on|in|在"),
        "build": word.text in ("built", "构建") and said(f"{_IS}|#use"),
        "write": word.text in ("written", "编写", "写"),
        "acquire": word.text == "养" and said("#have|#self"),
        "live": said("moved|relocated|搬|搬家"),
        "age": said("am|is|turned|turns") and any(other.sort == "number" for other in pair.said),
        "answer": said("#wish") or is_command(pair.said),
        "cause": said("so|since|because|from|所以|因为") or (word.text == "came from" and said("was")),
    }
    return any(implied.get(meaning) for meaning in word.meanings)


def _other_person(pair: _Pair) -> str:
    """Holds "is vegetarian" for "my sister is vegetarian", and "Tom loves hiking" for "I love hiking"."""
    subject: list[Word] = []
    for clause in clauses_of(pair.said):
        carried = [] if _has(clause[:3], "#self") else subject
        subject = third_party(clause) or (leading_name(clause) if pair.is_about_user else []) or carried
        if pair.is_about_user and is_about_listener(clause) and not counterparts(clause[0], pair.user):
            subject = clause[:1]
        if subject and any(word.place in pair.anchors for word in clause) and not _names(subject, clause, pair):
            return "hearsay"
    owner = third_party(pair.note) or leading_name(pair.note)
    if owner and not pair.is_about_user and not pair.was_said("name|call me|叫") and not _has(pair.note, "#use|#user"):
        own = [clause for clause in pair.anchored if clause[0].text in ("i", "我") and not third_party(clause)]
        if any(not counterparts(owner[0], clause) and not _has(clause, "#anaphor|#other") for clause in own):
            return "hearsay"
    return ""


def _names(subject: list[Word], clause: list[Word], pair: _Pair) -> bool:
    if subject[0].role != "other":
        return any(counterparts(word, pair.note) for word in subject)
    referents = [word for word in pair.note if not counterparts(word, clause)]
    if any(word.is_person for word in referents) or _has(pair.note, "#other"):
        return True
    return not pair.is_about_user and bool(content(referents))


def _other_attitude(pair: _Pair) -> str:
    """Having, using and wanting may go unsaid, but one does not stand in for another."""
    spoken = [word for clause in pair.anchored for word in clause]
    wishes = pair.was_said("#wish|#intent|#use|#like|#decide|#not|#dislike|#instead|should|must|better|best|就行|得")
    if _has(pair.note, "#wish") and not wishes and not is_command(pair.said):
        return "added"
    if _has(pair.note, _ALWAYS) and not pair.was_said(f"{_STANDING}|#every|#all|#not"):
        return "added"
    wants = _has(spoken, "want|need|would like|would love|希望|需要|要")
    if wants and _has(pair.note, "#have") and not _has(pair.note, "#wish|#intent") and not _has(spoken[:2], "#have"):
        return "supposition"
    for verb in ("#have", "#use"):
        if not _has(pair.note, verb) or _has(spoken, verb):
            continue
        for first, second in pairwise(word for word in spoken if word.role != "filler" or word.text in ("a", "an")):
            is_dropped = first.text in SPEAKER and not second.role and second.place not in pair.anchors
            if is_dropped and not second.sort and _OWNING.isdisjoint(second.meanings):
                return "added"
    return ""


def _lost_head(pair: _Pair) -> str:
    """Words before the first one that a note repeats may govern it: "[one option is to] use SQLite".

    No list could name every such frame, so only those known to be harmless may be dropped.
    """
    harmless = _SETTING | {"work"} if pair.is_about_user and _has(pair.note[:3], "is|是") else _HARMLESS
    for clause in pair.anchored:
        head = list(takewhile(lambda word: word.place not in pair.anchors, clause))
        # What stands before "I" sets the scene, and what stands between an article and its noun describes it.
        head = head[max((at for at, word in enumerate(head) if word.text in SPEAKER), default=0) :]
        described = list(takewhile(lambda word: not word.role, reversed(head)))
        if _has(head[-len(described) - 1 :][:1], _ARTICLES):
            head = head[: len(head) - len(described)]
        dropped = [word for word in left_out(head, pair.note) if word.sort not in ("number", "date")]
        if all(not harmless.isdisjoint(word.meanings) for word in dropped):
            return ""
    return "clipped"


def _other_time(pair: _Pair) -> str:
    spoken = [word for clause in pair.anchored for word in clause]
    is_over = _has(spoken, "was|were") and not _has(spoken, "am|is|are")
    if is_over and pair.is_about_user and _has(pair.note[:3], "is"):
        return "time"
    if (
        _has(spoken, "will|将")
        and pair.is_about_user
        and _has(pair.note[:3], "is|has|是|有")
        and _has(spoken, "be|have|成为")
    ):
        return "time"
    if _has(pair.note, "never|永远|从不") and _has(spoken, "yet|now|today|先|还") and not pair.was_said(_STANDING):
        return "time"
    has_ended = any(word.polarity != "+" or "former" in word.marks for word in spoken)
    return "time" if _has(pair.note, "#former") and not (has_ended or pair.was_said("was|were|过")) else ""


def _other_relation(pair: _Pair) -> str:
    """All the words were said, but not of each other."""
    if any(is_reversed(mine, theirs) for mine in clauses_of(pair.note) for theirs in pair.anchored):
        return "mixed"
    spoken = {phrase[0].phrase: phrase for phrase in phrases(pair.said + pair.around)}
    previous: list[Word] = []
    for phrase in phrases(pair.note):
        words = [word for word in phrase if pair.found.get(word.place)]
        if len(words) == 1 and not pair.quoted[words[0].place]:
            return "added"
        # A bare "and shellfish" shares the verb of the phrase before it.
        is_bare = phrase[0].role == "and" and len(phrase) <= (4 if phrase[-1].is_unspaced else 2)
        if is_bare and previous and words:
            heads, items = pair.found[previous[-1].place], pair.found[words[0].place]
            if all(a.clause != b.clause and left_out(spoken[b.phrase], pair.note) for a in heads for b in items):
                return "mixed"
        # A word that stands in both statements must not serve as a bridge between them.
        placed = [word for word in words if len({other.phrase for other in pair.found[word.place]}) == 1]
        for first, second in [*pairwise(words), *pairwise(placed)]:
            if all(
                _is_spliced(a, b, spoken, phrase) for a in pair.found[first.place] for b in pair.found[second.place]
            ):
                return "mixed"
        previous = words
    return ""


def _is_spliced(first: Word, second: Word, spoken: dict[int, list[Word]], note: list[Word]) -> bool:
    """Whether the start of one statement was joined to the end of another: "live in [Leeds, work in] York"."""
    if first.phrase == second.phrase:
        return False
    tail = spoken[second.phrase]
    cut_from_head = left_out([word for word in spoken[first.phrase] if word.place > first.place], note)
    cut_from_tail = left_out(tail, note)
    if first.sort and any(word.sort == first.sort and word.place < second.place for word in cut_from_tail):
        return True
    if second.sort and first.clause != second.clause and any(word.sort == second.sort for word in cut_from_head):
        return not _has(tail, "#anaphor|#other")
    return bool(cut_from_head and cut_from_tail) and not _has(tail[:2], "#anaphor|#other")
