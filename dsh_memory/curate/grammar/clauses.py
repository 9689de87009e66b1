"""Words in their sentence: which are denied, and which are only asked, supposed or reported."""

from __future__ import annotations

import re
from itertools import groupby

from dsh_memory.curate.grammar.words import Word, split_words

COPULAS = frozenset({"am", "is", "are", "was", "were", "是"})
DENIALS = ("not", "dislike", "instead")

_SENTENCE_ENDS = frozenset(".!?。\n")
_AUXILIARY = "am|is|are|was|were|do|does|did|can|could|should|shall|will|would|have|has"
_ASKS = re.compile(
    rf"""^(?:(?:so|and|but|or|hey|ok|btw)\ )?(?:
        (?:(?:what|which|who|where|when|why|how)(?:\ \w+)?\ (?:{_AUXILIARY})\ (?:i|we|you|it|the|my|our|this|that))
      | (?:is|are|am|was|were|does|did|should|shall|would|can|could|will|has)(?:\ not)?
            \ (?:i|we|you|it|he|she|they|the|my|our|this|that|there|anyone)
      | (?:do|have)\ (?:i|we|you|they)|(?:i|we)\ should\ (?:i|we))\b
    | \b(?:(?:any\ idea|know|explain|tell\ me)\ (?:why|how|what|where)|(?:check|verify|confirm)\ that)\b
    | \b(?<!so\ )(?<!nor\ )(?<!neither\ )(?:do|did|should|am)\ (?:i|we)\b
    | \bor\ (?:what|not)$|难道
    | (?:吗|么)$|确认一?下|是否|能否|可否|(?P<verb>\w)[不没](?P=verb)|为什么|为啥|(?<!不)怎么(?!也|都)|如何|多少
    | (?:什么|啥|哪|谁)(?!.*[都也])""",
    re.VERBOSE,
)
_MAY_ASK = re.compile(
    rf"^(?:(?:so|and|but|or) )?(?:{_AUXILIARY}|what|which|who|where|when|why|how|any\w*)\b|呢$|还是|几"
)
_TAG = re.compile(
    r"(?:right|correct|no|yes|ok|okay|(?:is|are|do|does|did|was)(?: not)? \w+|[对是好行][吗吧不]\w?|没错吧)"
)
_POLITE = re.compile(r"^(?:(?:can|could|would|will) you|(?:can|could) we)\b|^(?:以后|[你您]|是否)*(?:能|可以|麻烦)")
_AGREED = re.compile(r"\b(?:ok|okay|please)$|(?:好|行|可以)[吗不]$")
_STANDING = re.compile(
    r"\b(?:always|never|stop|from now on|going forward|in future|remember|keep)\b|以后|今后|记住|别再|不要再"
)
# A denial's focus ends where its setting begins: "no emoji | in commits".
_SETTING = frozenset({"in", "on", "at", "for", "with", "during", "when", "before", "after", "unless", "if"})
_SUBJECTS = ("i", "we", "我", "我们")
_QUESTION_WORDS = ("what", "which", "who", "where", "when", "why", "how")
_PLAIN = ("", "filler", "self", "use", "have", "to", "anaphor")
# Before 的话 these are a topic ("as for…") and no condition.
_TOPICS = ("部署", "工作", "配置", "前端", "后端", "缩进", "文档")
_NOTHING = Word("", "", "stop")
_TO_SENTENCE_END = ("unreal", "if", "reported")
_WHOLE_CLAUSE = ("unreal", "if", "former", "once", "reported")


def read(text: str) -> list[Word]:
    """The words of `text`, each placed in its clause and phrase, with its polarity and marks."""
    words = split_words(text)
    clauses: list[list[Word]] = []
    start = 0
    for place, word in enumerate(words):
        word.place = place
        if place == len(words) - 1 or (word.text in _SENTENCE_ENDS and words[place + 1].text not in "?!"):
            clauses += _read_sentence(words[start : place + 1])
            start = place + 1
    phrase = 0
    for number, clause in enumerate(clauses):
        for word in clause:
            phrase += word is clause[0] or word.role == "and"
            word.clause, word.phrase = number, phrase
    return [word for clause in clauses for word in clause]


def content(words: list[Word]) -> list[Word]:
    return [word for word in words if not word.role]


def joined(words: list[Word]) -> str:
    return ("" if any(word.is_unspaced for word in words) else " ").join(word.text for word in words)


def phrases(words: list[Word]) -> list[list[Word]]:
    return [list(group) for _, group in groupby(words, lambda word: word.phrase)]


def clauses_of(words: list[Word]) -> list[list[Word]]:
    return [list(group) for _, group in groupby(words, lambda word: word.clause)]


def _read_sentence(words: list[Word]) -> list[list[Word]]:
    clauses = _split_clauses(words)
    for clause in clauses:
        _settle_roles(clause)
        _deny(clause)
    _carry_denials(clauses)
    _mark(clauses)
    for clause in _asked(clauses, any(word.text == "?" for word in words)):
        _add_mark(clause, "question")
    return clauses


def _split_clauses(words: list[Word]) -> list[list[Word]]:
    clauses: list[list[Word]] = [[]]
    for at, word in enumerate(words):
        if word.role in ("stop", "break") or _runs_on(clauses[-1], word, words[at + 1 : at + 5]):
            clauses.append([])
        if word.role != "stop":
            clauses[-1].append(word)
    return [clause for clause in clauses if clause]


def _runs_on(before: list[Word], word: Word, following: list[Word]) -> bool:
    """Whether `word` opens a clause, though no punctuation says so."""
    if not before or not following:
        return False
    previous = before[-1]
    if word.role == "and":
        return _opens_clause(following)
    if word.text in ("so", "since", "cause"):
        is_conjunction = (
            word.text == "so" or following[0].role in ("self", "other", "anaphor") or following[0].text == "its"
        )
        return (
            is_conjunction and previous.text not in COPULAS and previous.role not in DENIALS and bool(content(before))
        )
    if previous.text == "anymore" or (word.text in ("can", "could") and following[0].text == "you"):
        return previous.text not in _QUESTION_WORDS
    if word.text == "it" and following[0].text == "is" and not previous.role and any(w.role in DENIALS for w in before):
        return not any(w.role in ("hedge", "reported", "self") for w in before)
    # A second subject, unless the first clause can take the second for its object: "I don't think we use it".
    is_whole = any(w.text in (*_SUBJECTS, *COPULAS, "use") for w in before) and not previous.role
    is_subject = word.text in _SUBJECTS or (word.text == "my" and following[0].is_person and len(following) > 2)
    return is_subject and is_whole and all(w.role in _PLAIN for w in before) and _ends_statement(before)


def _ends_statement(clause: list[Word]) -> bool:
    return len(content(clause)) + sum(word.text in COPULAS or word.role in ("use", "have") for word in clause) > 1


def _opens_clause(following: list[Word]) -> bool:
    """After "and": a new subject or verb, where a list would go on with a noun."""
    following = [word for word in following if word.role != "filler" or word.text in COPULAS] or following
    first = following[0]
    opens = first.role in ("self", "other", "use", "have", "wish", *DENIALS) or "like" in first.meanings
    return opens or any(word.text in COPULAS or word.role in ("use", "have") for word in following[:2])


def _settle_roles(clause: list[Word]) -> None:
    """Gives the words that can play several parts the one that they play here."""
    changes = any("change" in word.meanings for word in clause)
    for at, word in enumerate(clause):
        if word.role == "from":
            _settle_from(clause[at:], changes)
        else:
            word.role = _role_here(word, clause[:at], clause[at + 1 :])
            if word.text == "over" and not word.role:
                word.meanings = ("above",)


def _role_here(word: Word, before: list[Word], after: list[Word]) -> str:
    previous, following = (before or [_NOTHING])[-1], (after or [_NOTHING])[0]
    match word.text:
        case "over" if following.sort == "number":
            return ""
        case "over" | "than" | "more than" | "比" if before and following.sort != "number":
            compares = any(
                w.role == "wish" or w.text == "better" or {"like", "decide"} & set(w.meanings) for w in before
            )
            return "instead" if compares else word.role
        case "to" if previous.role == "" and any(other.key == "prefer" for other in before):
            return "instead"
        case "used to" if previous.text in (*COPULAS, "get", "got", "be"):
            return "filler"
        case "said" | "told" | "说":
            # Nobody else is speaking in "I told you" or 先说下背景.
            is_own = previous.text in ("i", "we", "你", "先", "再") or previous.role == "user"
            is_own = is_own or following.text in ("下", "一", "一下", "个") or [w.text for w in before] == ["我"]
            return "filler" if is_own else word.role
        case "once" | "等" if not before:
            return "if"
        case "就好了" if not any(other.text in ("能", "有", "要是", "如果") for other in before):
            return "filler"
        case "之前" if not before or previous.role in ("self", "user"):
            return "former"
        case "前" if following.is_person:
            return "former"
        case "先" if following.role == "use" and not any(other.text == "再" for other in after):
            return "once"
        case "少" if following.role == "use":
            return "not"
        case "not" | "no" | "never" if _is_contrast(before, after):
            return "instead"
        case "like" if following.sort == "number" and previous.role not in ("self", "user"):
            return "filler"
        case "may" if previous.text in ("in", "of", "since", "until", "next", "last") or following.sort == "number":
            return ""
        case "go" if previous.text in (*COPULAS, "in", "with") or previous.role == "use" or previous.is_unspaced:
            return ""
        case "吧" if not after and any(other.text in ("是", "在", "的", "了") for other in before):
            return "hedge"
        case "的话" if joined(before) in _TOPICS or (len(before) == 1 and previous.is_classifier):
            return "filler"
        case "could" if following.text == "you":
            return "filler"
        case "no" | "不" if not before and not after:
            return "filler"
    return word.role


def _is_contrast(before: list[Word], after: list[Word]) -> bool:
    """Whether a "not" sets two things against each other, as in "we use uv not pip", and so denies no verb."""
    if not content(before) or not content(after) or (before[-1].role and before[-1].text not in ("here", "now")):
        return False
    has_verb = any(word.text in COPULAS or word.role in ("use", "have", "wish") for word in before)
    return has_verb or (len(before) == len(after) == 1 and not after[0].text.endswith(("ed", "ing", "able")))


def _settle_from(rest: list[Word], changes: bool) -> None:
    """In "moved from 8100 to 8200", 8100 is what used to be. Any other "from" is a claim of its own."""
    if not changes:
        rest[0].role = "filler" if rest[0].is_unspaced or any(word.role == "to" for word in rest) else ""
        return
    for word in rest[1:]:
        if word.role == "to" or "change" in word.meanings:
            break
        word.marks |= {"former"}


def _deny(clause: list[Word]) -> None:
    polarity = "+"
    for at, word in enumerate(clause):
        if word.role in DENIALS:
            # "Don't stop" affirms, whereas "no tabs and no spaces" denies twice.
            doubled = polarity == "-" and word.role != "instead" and _follows_denial(clause[:at])
            polarity = "+" if doubled else "-"
            ends_clause = not [later for later in content(clause[at + 1 :]) if not _is_light(later)]
            if word.role != "instead":
                for earlier in clause[:at]:
                    if doubled or earlier.polarity == "+":
                        earlier.polarity = "+" if doubled else "-" if ends_clause else "?"
        elif polarity == "-" and word.text in _SETTING and any(w.polarity == "-" for w in content(clause[:at])):
            polarity = "?"
        word.polarity = polarity


def _follows_denial(before: list[Word]) -> bool:
    for word in reversed(before):
        if word.role in DENIALS:
            return True
        if word.role in ("", "and"):
            break
    return False


def _is_light(word: Word) -> bool:
    return word.text in ("anymore", "longer", "yet", "all", "either") or bool({"like", "allow"} & set(word.meanings))


def _carry_denials(clauses: list[list[Word]]) -> None:
    """A denial runs on through a list ("no pork, beef or lamb") and back to its topic ("Coriander, I hate it")."""
    for at, clause in enumerate(clauses[1:], start=1):
        earlier = clauses[at - 1]
        if earlier[-1].polarity == "-" and _is_bare(clause) and any(w.role == "and" for c in clauses[at:] for w in c):
            denied = clause
        elif clause[-1].polarity == "-" and not any(not _is_light(w) for w in content(clause)) and _is_bare(earlier):
            denied = earlier
        else:
            continue
        for word in denied:
            word.polarity = "-"


def _is_bare(clause: list[Word]) -> bool:
    return len(clause) <= 4 and all(word.role in ("", "and") and word.text != "only" for word in clause)


def _mark(clauses: list[list[Word]]) -> None:
    carried: set[str] = set()
    for number, clause in enumerate(clauses):
        if clause[0].role == "break":
            carried -= {"hedge", "reported"}
        active = carried | {word.role for word in clause if word.role in _WHOLE_CLAUSE}
        for at, word in enumerate(clause):
            # What someone does not want to do is a preference, not a plan.
            if word.role == "hedge" or (word.role == "intent" and word.polarity == "+"):
                active.add(word.role)
                if word.role == "hedge" and not content(clause[at:]):
                    _add_mark(clause, "hedge")
            word.marks |= active
        carried = active.intersection(_TO_SENTENCE_END)
        if not content(clause) and len(clause) <= 3:
            # A lone "maybe" or "for now" speaks of its neighbours.
            carried = active
            _add_mark(clauses[number - 1] if number else [], *active)
        elif clause[0].role == "if" and number == len(clauses) - 1 and number:
            _add_mark(clauses[number - 1], "if")


def _add_mark(clause: list[Word], *marks: str) -> None:
    for word in clause:
        word.marks |= set(marks)


def _asked(clauses: list[list[Word]], has_question_mark: bool) -> list[list[Word]]:
    """The clauses that ask. In "I'm vegan, what should I cook?" the first one tells."""
    texts = list(map(joined, clauses))
    if not texts or (any(map(_POLITE.search, texts)) and any(map(_STANDING.search, texts))):
        return []
    if _AGREED.search(texts[-1]) and any(map(_STANDING.search, texts)) and not any(map(_MAY_ASK.search, texts)):
        return []
    if len(texts) > 1 and _TAG.fullmatch(texts[-1]) and (has_question_mark or not texts[-1].isascii()):
        return clauses
    for at, text in enumerate(texts):
        if _ASKS.search(text) or (has_question_mark and _MAY_ASK.search(text)):
            return clauses[at:] if has_question_mark else [clauses[at]]
    return clauses if has_question_mark else []
