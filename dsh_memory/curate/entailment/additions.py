"""What a note says beyond its source."""

from __future__ import annotations

from itertools import pairwise

from dsh_memory.curate.entailment.pair import ALWAYS, OWNING, STANDING, Pair, has
from dsh_memory.curate.grammar.matching import counterparts
from dsh_memory.curate.grammar.subjects import (
    SPEAKER,
    is_command,
)
from dsh_memory.curate.grammar.words import Word

_PREFERS = "prefer|prefers|rather|want|always|best|better|偏好|偏爱|倾向|希望|习惯"
_IS = "am|is|are|是|当|做"


def addition(pair: Pair) -> str:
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


def _is_implied(word: Word, pair: Pair) -> bool:
    """Whether a word that nobody said only spells out what the grammar had left unsaid."""
    said = pair.was_said
    if word.is_classifier:
        # It must describe something that was said, and not take another classifier's place.
        replaces = any(other.is_classifier and not counterparts(other, pair.note) for other in pair.said)
        words = [other for other in pair.note if other.role != "filler" or other.text in ("for", "with", "in", "on")]
        # It may name a purpose too, as in "uses uv for package management".
        words = [other for other in words if other is word or pair.found.get(other.place) or not other.is_classifier]
        if has(pair.note, "#use|#wish") and not said("for"):
            words = [other for other in words if other.text != "for"]
        neighbours = words[max(words.index(word) - 1, 0) : words.index(word) + 2]
        if not replaces and any(pair.found.get(other.place) or other.sort == "date" for other in neighbours):
            return True
    is_mild = word.text in ("like", "likes", "喜欢")
    is_plural_time = any(other.text.endswith(("days", "weekends", "nings", "nights")) for other in pair.said)
    names_place = said("on|in|at|with|port|moved|#use|#live|在|放在|端口|是")
    implied = {
        "like": said("#dislike") or (is_mild and (said(_PREFERS) or (word.polarity == "-" and is_command(pair.said)))),
        "decide": said("#change") or (said("#use") and said("will|就|吧")) or said("let us"),
        "every": is_plural_time or said(STANDING),
        "all": word.polarity != "+" or said(STANDING),
        "work": said(_IS)
        and (word.text in ("工作", "职业", "从事") or has((w for w in pair.note if w.place > word.place), "as")),
        "run": names_place and word.text in ("runs", "listens", "hosted", "运行", "监听"),
        "store": names_place and word.text in ("stored", "存储", "保存", "存放"),
        "deploy": names_place and word.text in ("deployed", "部署") and has(pair.note, "on|in|在"),
        "build": word.text in ("built", "构建") and said(f"{_IS}|#use"),
        "write": word.text in ("written", "编写", "写") and not said("read|读"),
        "acquire": word.text == "养" and said("#have|#self"),
        "live": said("moved|relocated|搬|搬家"),
        "age": said("am|is|turned|turns|今年|#year") and any(other.sort == "number" for other in pair.said),
        "interest": said("#like|into"),
        "major": said("#learn|读"),
        "often": is_plural_time or said("#every|always|usually|mostly|lot|基本|一般|总是|都|老"),
        "find": word.text in ("finds", "found") and has(pair.note[:3], "#user|finds"),
        "learn": word.text == "student" and said("phd|masters|degree|undergrad"),
        "answer": said("#wish") or is_command(pair.said),
        "cause": said("so|since|because|from|所以|因为") or (word.text == "came from" and said("was")),
    }
    return any(implied.get(meaning) for meaning in word.meanings)


def other_attitude(pair: Pair) -> str:
    """Having, using and wanting may go unsaid, but one does not stand in for another."""
    spoken = [word for clause in pair.anchored for word in clause]
    wishes = pair.was_said(
        "#wish|#intent|#use|#like|#decide|#not|#dislike|#instead|should|must|better|best|就行|就好|得"
    )
    # "Keep answers short" states a preference, but "make this button green" only asks for one thing.
    is_one_off = any(first.role == "anaphor" and second.role in ("", "filler") for first, second in pairwise(spoken))
    if has(pair.note, "#wish") and not wishes and (is_one_off or not is_command(pair.said)):
        return "added"
    if has(pair.note, ALWAYS) and not pair.was_said(f"{STANDING}|#every|#all|#not"):
        return "added"
    if has(pair.note, "must|has to|have to|必须") and has(spoken, "can|may|可以") and not pair.was_said("#not|#only"):
        return "added"
    wants = has(spoken, "want|need|would like|would love|希望|需要|要")
    if (
        wants
        and has(pair.note, "#have")
        and not has(pair.note, "#wish|#intent|should")
        and not has(spoken[:2], "#have")
    ):
        return "supposition"
    for verb in ("#have", "#use"):
        if not has(pair.note, verb) or has(spoken, verb):
            continue
        for first, second in pairwise(word for word in spoken if word.role != "filler" or word.text in ("a", "an")):
            is_dropped = first.text in SPEAKER and not second.role and second.place not in pair.anchors
            if is_dropped and not second.sort and OWNING.isdisjoint(second.meanings):
                return "added"
    return ""
