"""Whom or what a clause is about."""

from __future__ import annotations

from itertools import takewhile

from dsh_memory.curate.grammar.clauses import COPULAS, DENIALS, clauses_of, content
from dsh_memory.curate.grammar.words import Word

SPEAKER = frozenset({"i", "we", "let us", "我", "我们"})
_SURNAMES = frozenset("王李张刘陈杨黄赵吴徐孙朱胡郭何林罗郑梁谢宋唐韩冯邓曹彭")
_TAKES_OBJECT = ("叫", "跟", "给", "问", "告诉", "别")
_VERB_ROLES = ("have", "use", "wish", "intent", *DENIALS)
_VERB_MEANINGS = frozenset({"like", "live", "work", "run", "store", "deploy", "change", "decide", "eat", "drink"})


def is_verb(word: Word) -> bool:
    """Whether `word` is one of the common verbs, which are the only ones that we can tell."""
    is_auxiliary = word.text in COPULAS or word.text in ("does", "在")
    return is_auxiliary or word.role in _VERB_ROLES or not _VERB_MEANINGS.isdisjoint(word.meanings)


def is_command(words: list[Word]) -> bool:
    """Whether a clause has neither a subject nor an "is", and so tells someone what to do."""
    return any(
        content(clause)
        and (clause[0].text in _TAKES_OBJECT or not any(word.text in ("i", "我") for word in clause[:2]))
        and not any(word.text in COPULAS or word.role in ("other", "have") for word in clause)
        for clause in clauses_of(words)
    )


def is_about_user(note: list[Word]) -> bool:
    """Whether a note's subject is the user, named or left out."""
    first, *rest = [word for word in note if word.text != "the"] or note
    if first.role == "user":
        return not (rest and (rest[0].text == "的" or rest[0].is_person))
    return first.role == "self" or (is_verb(first) and (first.is_unspaced or first.text.endswith("s")))


def is_about_listener(clause: list[Word]) -> bool:
    return clause[0].text in ("you", "你", "您") and any(word.text in COPULAS for word in clause[1:2])


def third_party(clause: list[Word]) -> list[Word]:
    """The words at the head of a clause that stand for somebody else: "she", "my boss Dana", 小王."""
    for at, word in enumerate(clause[:6]):
        following = clause[at + 1 : at + 3]
        if word.role == "other" and word.text not in ("them", "him"):
            return [word]
        if word.is_person:
            named = takewhile(lambda other: other.sort == "name" or other.is_person or other.text == "的", following)
            return [word, *content(list(named))]
        if word.text in ("小", "老") and following and following[0].text in _SURNAMES:
            return following[:1]
        if word.text in ("i", "we", "let us") or is_verb(word) or (not word.role and (word.meanings or at > 1)):
            break
    return []


def leading_name(clause: list[Word]) -> list[Word]:
    """A name that opens a clause. A capital shows nothing there, so the verb after it has to."""
    words = [word for word in clause if word.role not in ("and", "break")]
    if len(words) < 2 or words[0].role:
        return []
    is_third_person = words[1].text.endswith("s") and (
        is_verb(words[1]) or words[1].text in ("plays", "speaks", "owns")
    )
    return words[:1] if words[0].text in _SURNAMES or (is_third_person and not words[0].meanings) else []


def subject(note: list[Word]) -> list[Word]:
    """The content before a note's first verb; nothing if that is the user."""
    for at, word in enumerate(note):
        is_inflected = at and not word.role and word.text.endswith("s") and not note[0].text.endswith(("s", "ed"))
        if is_verb(word) or (is_inflected and not note[0].role):
            return content(note[:at])
    opens_with_name = note and not note[0].role and not note[0].is_unspaced and not note[0].text.endswith(("s", "ed"))
    return note[:1] if opens_with_name else []
