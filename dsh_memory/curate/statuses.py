"""Whether a human's words give a task the status that a model says they do."""

from __future__ import annotations

import re

from dsh_memory.curate.grammar.clauses import DENIALS, clauses_of, content, joined
from dsh_memory.curate.grammar.matching import counterparts
from dsh_memory.curate.grammar.words import Word

# Matched against a clause's words, in which contractions are spelt out.
_CUES = {
    status: re.compile(cues, re.VERBOSE)
    for status, cues in {
        "completed": r"""\b(?:done|finished|completed|is\ complete|fixed|resolved|solved|shipped|merged|landed|deployed
            |released|sent|submitted|closed|wrapped\ up|sorted|works|working\ now|is\ live|went\ (?:live|out)
            |taken\ care)\b
            |完成|搞定|[做写改修弄办跑测迁][完好]|[完好]了|(?:解决|修复|上线|发布|合并|提交|交|发|部署)了
            |已经?(?:解决|修复|上线|发布|合并|提交|部署)""",
        "blocked": r"""\b(?:block(?:ed|er|ing)|stuck|waiting|on\ hold|held\ up|stalled|paused|pending
            |can\ not\ .*\b(?:until|without)|can\ not\ (?:proceed|continue|go\ on))\b
            |卡|阻塞|受阻|等|搁置|暂停|没法|无法|[做动]不了""",
        "cancelled": r"""\b(?:cancel\w*|drop(?:ped|ping)?|scrap\w*|abandon\w*|forget|never\ mind|call(?:ed)?\ off|skip
            |no\ longer|no\ need|not\ (?:need|needed|bother|doing|do|going\ to)|kill(?:ed)?|shelved?)\b
            |取消|不用|不做|不搞|不需要|[不别]\w{1,2}了|算了|放弃|砍|作废""",
        "reopened": r"""\b(?:re\ ?open\w*|again|back|regress\w*|still|redo|revisit|resum\w+|after\ all
            |not\ (?:\w+\ )?fixed)\b|重新|重开|重做|又|还是|仍然|复现|恢复|没修好""",
        "in_progress": r"""\b(?:start(?:ed|ing)|began|begun|under\ ?way|in\ progress|half\ ?way|partly|partially|ongoing
            |almost|nearly|still|(?:am|are|is|been|now|currently)\ (?:\w+\ )?\w+ing|not\ (?:\w+\ )?(?:done|finished)
            |on\ it)\b|^\w+ing\b
            |正在|开始|进行|着手|一半|还在|在[做写改修弄搞查跑测迁]|还没\w{0,2}[完好]|快\w{1,3}了|中$""",
    }.items()
}
_NOT_YET = re.compile(
    r"""\b(?:will|shall|should|must|needs?|has\ to|have\ to|going\ to|once|when|until|tomorrow|half|halfway|partly
        |partially|mostly|please|get\ (?:it|this|that)|make\ sure|to\ be|yet)\b
    |明天|后天|下周|之后|以后|[完好]后|前(?![端天])|一半|快|将|会(?!议)|(?<![主重])要|等|再|请(?!求)|帮我|记得|差不多
    |开始|正在""",
    re.VERBOSE,
)
_POLITE = re.compile(r"\b(?:can|could|would|will) (?:you|we)\b|^[你您]?(?:是否)?(?:能|可以)|麻烦|帮我")
_ALREADY = re.compile(r"\b(?:already|is done|finished)\b|已经|[完好]了")
_DENIED = re.compile(r"\b(?:not|never|no|nothing|nobody)\b|[不没未别]")
_DECLINED = re.compile(r"\b(?:do not|no need|never)\b|不用|不要|别|没有?再")


def status_objection(title: list[Word], status: str, sentence: list[Word], quote: list[Word]) -> str:
    """The reason why `sentence`, which holds `quote`, does not put the task `title` in `status`; or nothing."""
    if status == "requested":
        return _request_objection(title, sentence)
    if status not in _CUES:
        return "status"
    subject = content(title)
    named = {other.place for word in subject for other in counterparts(word, content(sentence))}
    keys = {word.key for word in quote}
    clauses = clauses_of(sentence)
    naming = next((clause[0].clause for clause in clauses if any(word.place in named for word in clause)), -1)
    # A clause speaks of the task if it names it, or names nothing else and does not come before one that does.
    about = [
        clause
        for clause in clauses
        if any(word.place in named for word in clause) or (clause[0].clause > naming and _may_refer(clause, status))
    ]
    reasons = [_clause_objection(c, status, subject) for c in about if any(word.key in keys for word in c)]
    if "" in reasons:
        return ""
    return next((reason for reason in reasons if reason != "status"), "status") if reasons else "unrelated"


def _may_refer(clause: list[Word], status: str) -> bool:
    """Whether a clause can be about a task that it does not name: by a pronoun, or by having no subject."""
    if any(word.role in ("anaphor", "other") for word in clause):
        return True
    text = joined(clause)
    if not (cue := _CUES[status].search(text)):
        return False
    # What follows "blocked" is its cause, but what follows "finished" is its object.
    rest = text[: cue.start()] + (text[cue.end() :] if status in ("completed", "cancelled") and text.isascii() else "")
    return not any(word.text in rest and word.text not in ("all", "today", "yesterday") for word in content(clause))


def _mood(words: list[Word], allowed: tuple[str, ...] = ()) -> str:
    marks = {mark for word in words for mark in word.marks}.difference(allowed)
    if "question" in marks:
        return "question"
    if "reported" in marks:
        return "hearsay"
    return "supposition" if marks & {"unreal", "if", "hedge", "intent"} else ""


def _request_objection(title: list[Word], sentence: list[Word]) -> str:
    matches = [counterparts(word, sentence) for word in content(title)]
    if not any(matches) or 2 * sum(map(bool, matches)) < len(matches):
        return "unrelated"
    shared = [word for found in matches for word in found]
    clauses = [joined(clause) for clause in clauses_of(sentence)]
    is_polite = any(map(_POLITE.search, clauses))
    if mood := _mood(shared, ("intent", "question", "hedge", "unreal") if is_polite else ("intent",)):
        return mood
    # "Remove the importer" denies its object in the title as well.
    denials = [word for word in sentence if word.role in DENIALS and not counterparts(word, title)]
    if any(word.clause == shared[0].clause and word.place < min(w.place for w in shared) for word in denials):
        return "polarity"
    return "status" if not is_polite and _ALREADY.search(clauses[shared[0].clause]) else ""


def _clause_objection(clause: list[Word], status: str, subject: list[Word]) -> str:
    text = joined(clause)
    cue = _CUES[status].search(text) or (_past_of_title(clause, subject) if status == "completed" else None)
    if not cue:
        return "status"
    allowed = {"cancelled": ("intent",), "reopened": ("intent",), "blocked": ("if",) if cue[0] == "等" else ()}
    if mood := _mood(clause, ("hedge",) if cue[0] in ("almost", "nearly") else allowed.get(status, ())):
        return mood
    if (_DECLINED if status == "reopened" else _DENIED).search(text[: cue.start()]):
        return "polarity"
    return "status" if status == "completed" and _NOT_YET.search(text) else ""


def _past_of_title(clause: list[Word], subject: list[Word]) -> re.Match[str] | None:
    """The title's verb in the past: "renamed the table" completes "rename the table"."""
    verb = subject[0] if subject else None
    if verb and verb.is_unspaced:
        return re.search(f"(?:{re.escape(verb.text)}|{re.escape(joined(subject[:2]))})了", joined(clause))
    forms = [word.text for word in clause if verb and word.key == verb.key and word.text != verb.text]
    past = [form for form in forms if not form.endswith(("ing", "s", "ion", "ment"))]
    return re.search(re.escape(past[0]), joined(clause)) if past else None
