"""Whether what was said bears a note out, word by word.

A note may drop words, and add grammar or a synonym. It may not add content, or lose a denial, a condition or the
person whom the words were about. In doubt it fails, since that only sends it to review.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

from msgspec import Struct

from dsh_memory.curate.grammar.clauses import COPULAS, DENIALS, clauses_of, content, phrases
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
_SURNAMES = frozenset("王李张刘陈杨黄赵吴徐孙朱胡郭何林罗郑梁谢宋唐韩冯邓曹彭")
_OWNING = frozenset({"acquire", "change", "decide", "like", "run", "write", "work", "store", "deploy", "manage"})


class Said(Struct):
    """`words` are the sentences that were quoted. `around` is what a note may borrow a subject or a referent from."""

    words: list[Word]
    around: list[Word]
    speaker: list[Word]


def counterparts(word: Word, among: Iterable[Word]) -> list[Word]:
    """The words that say what `word` says."""
    among = list(among)
    if word.sort == "number":
        return [other for other in among if word.key in (other.key, *other.meanings) or other.key in word.meanings[:1]]
    same = [other for other in among if other.key == word.key or not set(word.meanings).isdisjoint(other.meanings)]
    if same or not word.is_unspaced:
        return same or [other for other in among if _is_derived(word, other)]
    # The two texts may be cut into words differently.
    by_character = [[other for other in among if part in other.key and other.sort != "number"] for part in word.key]
    return [other for found in by_character for other in found] if all(by_character) else []


def is_reversed(note: list[Word], said: list[Word]) -> bool:
    """Whether two words have changed sides around a third: "A depends on B" for "B depends on A"."""
    if any(word.text in ("by", "被", "由") for word in note) != any(word.text in ("by", "被", "由") for word in said):
        return False
    order = []
    for word in note:
        found = [other for other in said if other.key == word.key]
        is_pivot = word.role in ("", "to", "than", "use", "have")
        if is_pivot and len(found) == 1 and sum(other.key == word.key for other in note) == 1:
            order.append((found[0].place, not word.role))
    return any(
        any(place > pivot and is_content for place, is_content in order[:at])
        and any(place < pivot and is_content for place, is_content in order[at + 1 :])
        for at, (pivot, _) in enumerate(order)
    )


def objection(note: list[Word], said: Said) -> str:
    """The reason why `said` does not support `note`, or nothing."""
    claims = [word for word in content(note) if word.sort != "date" and not counterparts(word, said.speaker)]
    quoted = {word.place: counterparts(word, said.words) for word in claims}
    if not any(quoted.values()):
        return "unrelated"
    found = {word.place: quoted[word.place] or counterparts(word, said.around) for word in claims}
    anchors = [word for matches in quoted.values() for word in matches]
    return (
        _lost_mark(note, [(word, found[word.place]) for word in claims if found[word.place]])
        or _other_polarity(note, found)
        or _addition(note, claims, found, said)
        or _other_person(note, anchors, said)
        or _other_attitude(note, anchors, said)
        or _other_relation(note, quoted, found, said)
    )


def _is_derived(word: Word, other: Word) -> bool:
    """Stems that the stemmer leaves a suffix apart, as it does "paint" and "painter"."""
    short, long = sorted((word.key, other.key), key=len)
    if len(short) < 4 or "name" in (word.sort, other.sort) or not long.startswith(short):
        return False
    return long[len(short) :] in ("er", "r", "or", "ist", "ment", "at", "i", short[-1] + "er")


def _lost_mark(note: list[Word], matched: list[tuple[Word, list[Word]]]) -> str:
    roles = {word.role for word in note}
    if any(word.text in ("will", "should", "将", "会") for word in note):
        roles.add("intent")
    for word, matches in matched:
        kept = roles | ({"former"} & word.marks)
        lost = [
            [reason for mark, (reason, keepers) in _MARKS.items() if mark in other.marks and kept.isdisjoint(keepers)]
            for other in matches
        ]
        if all(lost):
            return lost[0][0]
    denied_or_past = any(other.polarity != "+" or "former" in other.marks for _, found in matched for other in found)
    return "time" if "former" in roles and not denied_or_past else ""


def _other_polarity(note: list[Word], found: dict[int, list[Word]]) -> str:
    for clause in clauses_of(note):
        pairs = [(word, {_polarity(other) for other in found[word.place]}) for word in clause if found.get(word.place)]
        affirmed = [spoken for word, spoken in pairs if _polarity(word) == "+"]
        denied = [spoken for word, spoken in pairs if word.polarity != "+"]
        if {"-"} in affirmed or (affirmed and not denied and all("+" not in spoken for spoken in affirmed)):
            return "polarity"
        if affirmed and not denied and affirmed[-1] == {"?"} and any("-" in spoken for spoken in affirmed):
            return "polarity"
        focus = [spoken for word, spoken in pairs if word.polarity == "-"] or denied
        if denied and all("+" in spoken for spoken in focus) and not any(spoken == {"-"} for spoken in focus):
            return "polarity"
        # "Drinks tea, not coffee" denies only the coffee, though "not" reaches back to the verb.
        if len(focus) > 1 and focus[-1] == {"+"} and {"-"} not in focus:
            return "polarity"
    return ""


def _polarity(word: Word) -> str:
    return "?" if word.polarity == "+" and "former" in word.marks else word.polarity


def _addition(note: list[Word], claims: list[Word], found: dict[int, list[Word]], said: Said) -> str:
    added = [word for word in claims if not found[word.place] and not _is_implied(word, note, found, said)]
    if any(word.sort == "number" for word in added):
        return "number"
    in_chinese = any(word.is_unspaced for word in note)
    if any(word.sort == "name" or (in_chinese and not word.is_unspaced) for word in added):
        return "name"
    if added:
        return "added"
    # "One" and 一 are mostly articles, so they count only where another number was given.
    for word, following in pairwise(note):
        if word.text in ("one", "一"):
            counted = [first for first, second in pairwise(said.words) if second.key == following.key]
            if counted and all(first.sort == "number" and first.key != "1" for first in counted):
                return "number"
    return ""


def _is_implied(word: Word, note: list[Word], found: dict[int, list[Word]], said: Said) -> bool:
    spoken = {other.role for other in said.words} | {meaning for other in said.words for meaning in other.meanings}
    texts = {other.text for other in said.words}
    if word.is_classifier:
        # It must describe something that was said, and not take another classifier's place.
        is_replaced = any(other.is_classifier and not counterparts(other, note) for other in said.words)
        return not is_replaced and any(found.get(other.place) for other in note if other.phrase == word.phrase)
    implied = {
        "like": bool({"wish", "dislike"} & spoken) or (word.polarity == "-" and _is_command(said.words)),
        "decide": bool({"change", "use"} & spoken and texts & {"let us", "will", "就", "吧"}) or "change" in spoken,
        "every": any(text.endswith(("days", "ends", "ings", "ights")) for text in texts) or "always" in texts,
        "all": bool({"always", "都", "一律", "统一"} & texts) or word.polarity != "+",
        "work": word.text in ("works", "工作", "职业")
        and bool(texts & {"am", "是", "当", "做"})
        and _is_role(word, note),
        "run": word.text in ("runs", "listens", "hosted", "运行", "监听")
        and bool(texts & {"on", "port", "moved", "端口", "在"}),
        "acquire": word.text == "养" and bool({"have", "self"} & spoken),
        "live": "change" in spoken and bool({"moved", "relocated", "搬", "搬家"} & texts),
        "age": any(other.sort == "number" for other in said.words) and bool(texts & {"am", "is", "turned"}),
        "answer": _is_command(said.words) or "wish" in spoken,
        "write": word.text in ("written", "编写", "写"),
        "cause": bool(texts & {"so", "since", "because", "所以", "因为"}),
    }
    return any(implied.get(meaning, False) for meaning in word.meanings) or word.text in ("anymore", "instead")


def _is_role(word: Word, note: list[Word]) -> bool:
    """ "Works as a nurse" says no more than "is a nurse"."""
    return word.is_unspaced or any(other.text == "as" and other.place == word.place + 1 for other in note)


def _is_command(words: list[Word]) -> bool:
    """A clause with no subject and no "is" tells someone what to do."""
    return any(
        content(clause)
        and not any(w.text in COPULAS or w.text in ("i", "我") or w.role in ("other", "have") for w in clause)
        for clause in clauses_of(words)
    )


def _other_person(note: list[Word], anchors: list[Word], said: Said) -> str:
    """Holds "is vegetarian" for "my sister is vegetarian"."""
    names_somebody = any(word.is_person or word.sort == "name" or word.role == "other" for word in note)
    is_about_user = _is_about_user(note, said)
    subject: list[Word] = []
    for clause in clauses_of(said.words):
        subject = _subject(clause, is_about_user) or ([] if any(w.role == "self" for w in clause[:3]) else subject)
        if not subject or not any(word in anchors for word in clause if word not in subject):
            continue
        if subject[0].role == "other":
            if (is_about_user and not any(word.is_person for word in note)) or not (names_somebody or note[0].role == ""):
                return "hearsay"
        elif not any(counterparts(word, note) for word in subject):
            return "hearsay"
    # The other way round: the speaker's own words, put into the mouth of someone who was only mentioned.
    owner = _subject(clauses_of(note)[0], is_about_user=False)
    for clause in clauses_of(said.words) if owner else ():
        speaks_of_self = clause[0].text in ("i", "我") and not any(w.role in ("anaphor", "other") for w in clause)
        if speaks_of_self and any(w in anchors for w in clause) and not any(w.is_person for w in clause):
            owns_rest = any(
                counterparts(owner[0], other) and len(content(other)) > len(owner) + 1
                for other in clauses_of(said.words)
            )
            if not owns_rest and len(clauses_of(note)) == 1 and not any(w.role == "user" for w in note[1:]):
                return "hearsay"
    return ""


def _is_about_user(note: list[Word], said: Said) -> bool:
    first, *rest = [word for word in note if word.text != "the"] or note
    if first.role == "user" or (said.speaker and counterparts(first, said.speaker)):
        return not (rest and (rest[0].text == "的" or rest[0].is_person))
    return (
        bool(first.role and first.role != "anaphor")
        or (first.text.endswith("s") and bool(first.meanings))
        or "like" in first.meanings
    )


def _subject(clause: list[Word], is_about_user: bool) -> list[Word]:
    """The words at the head of a clause that name somebody other than the speaker."""
    for at, word in enumerate(clause[:6]):
        following = clause[at + 1 : at + 3]
        if word.role == "other" and word.text not in ("them", "him"):
            return [word]
        if word.is_person:
            return [word, *(other for other in following if other.sort == "name")]
        if word.text in ("小", "老") and following and following[0].text in _SURNAMES:
            return following[:1]
        if word.text in _SURNAMES and at == 0 and is_about_user:
            return [word]
        if word.text in ("i", "we", "let us") or word.text in COPULAS or word.role in ("have", "use", "wish", *DENIALS):
            break
        if not word.role and following and is_about_user and at == 0 and _is_third_person_verb(following[0]):
            return [word]
        if word.meanings or (not word.role and at > 1):
            break
    return []


def _is_third_person_verb(word: Word) -> bool:
    is_verb = word.role in ("have", "use", "wish", "dislike") or word.text in ("is", "does") or bool(word.meanings)
    return is_verb and word.text.endswith("s") and word.text not in ("answers", "replies", "messages", "responses")


def _other_attitude(note: list[Word], anchors: list[Word], said: Said) -> str:
    """Having, using and wanting may go unsaid, but one does not stand in for another."""
    clauses = {word.clause for word in anchors}
    spoken = [word for word in said.words if word.clause in clauses]
    roles, spoken_roles = {word.role for word in note}, {word.role for word in said.words}
    likes = any("like" in word.meanings or "decide" in word.meanings for word in said.words)
    if "wish" in roles and not (likes or spoken_roles & {"wish", "intent", "use", *DENIALS} or _is_command(said.words)):
        return "" if any(word.text in ("should", "must", "better", "best") for word in said.words) else "added"
    wants = any(word.key in ("want", "need", "would like", "would love") for word in spoken)
    if wants and "have" in roles and "wish" not in roles and "have" not in spoken_roles:
        return "supposition"
    if roles & {"have", "use"} and not roles & spoken_roles & {"have", "use"}:
        for first, verb in pairwise(word for word in spoken if word.role != "filler"):
            is_dropped = first.text in ("i", "we", "我", "我们") and not verb.role and verb not in anchors
            if (
                is_dropped
                and _OWNING.isdisjoint(verb.meanings)
                and "am" not in {word.text for word in spoken[:2]} - {verb.text[-3:] == "ing" and "am"}
            ):
                return "added"
    was = any(word.text in ("was", "were") for word in spoken) and not any(
        w.text in ("am", "is", "are") for w in spoken
    )
    return (
        "time"
        if (was and note[0].text == "is") or (was and [w.text for w in note[:3] if w.text != "the"][:2] == ["user", "is"])
        else ""
    )


def _other_relation(note: list[Word], quoted: dict[int, list[Word]], found: dict[int, list[Word]], said: Said) -> str:
    """All the words were said, but not of each other."""
    if any(is_reversed(mine, theirs) for mine in clauses_of(note) for theirs in clauses_of(said.words)):
        return "mixed"
    by_phrase = {phrase[0].phrase: phrase for phrase in phrases(said.words + said.around)}
    previous: list[Word] = []
    for phrase in phrases(note):
        words = [word for word in phrase if found.get(word.place)]
        # A bare "and shellfish" shares the verb of the phrase before it.
        is_bare = phrase[0].role == "and" and len(phrase) <= (4 if phrase[-1].is_unspaced else 2)
        if (
            is_bare
            and previous
            and words
            and _is_tacked_on(found[previous[-1].place], found[words[0].place], by_phrase, note)
        ):
            return "mixed"
        if words and not any(quoted[word.place] for word in words) and len(words) < 2:
            return "added"
        for first, second in pairwise(words):
            if all(_is_spliced(a, b, by_phrase, phrase) for a in found[first.place] for b in found[second.place]):
                return "mixed"
        previous = words
    return ""


def _left_out(words: Iterable[Word], note: list[Word]) -> list[Word]:
    return [word for word in words if not word.role and not word.is_classifier and not counterparts(word, note)]


def _is_tacked_on(heads: list[Word], items: list[Word], by_phrase: dict[int, list[Word]], note: list[Word]) -> bool:
    return all(
        head.clause != item.clause and _left_out(by_phrase[item.phrase], note) for head in heads for item in items
    )


def _is_spliced(first: Word, second: Word, by_phrase: dict[int, list[Word]], note: list[Word]) -> bool:
    """Whether the start of one statement was joined to the end of another: "live in [Leeds, work in] York"."""
    if first.phrase == second.phrase:
        return False
    head, tail = by_phrase[first.phrase], by_phrase[second.phrase]
    cut_from_head = _left_out((word for word in head if word.place > first.place), note)
    cut_from_tail = _left_out(tail, note)
    if first.sort and any(word.sort == first.sort and word.place < second.place for word in cut_from_tail):
        return True
    if second.sort and first.clause != second.clause and any(word.sort == second.sort for word in cut_from_head):
        return not any(word.role == "anaphor" for word in tail)
    refers_back = any(word.role in ("anaphor", "other") for word in tail[:2])
    return bool(cut_from_head and cut_from_tail) and not refers_back
