"""Whether a human's words give a task the status that a model says they do."""

from __future__ import annotations

import re

from dsh_memory.curate.entailment import counterparts
from dsh_memory.curate.grammar.clauses import clauses_of, content
from dsh_memory.curate.grammar.words import Word

# Matched against a clause's words, in which contractions are spelt out.
_CUES = {
    status: re.compile(cues, re.VERBOSE)
    for status, cues in {
        "completed": r"""\b(?:done|finished|completed?|fixed|resolved|solved|shipped|merged|landed|deployed|released|sent
            |submitted|closed|wrapped\ up|sorted|works\ now|working\ now|is\ live|went\ (?:live|out)|taken\ care)\b
            |完成|搞定|[做写改修弄办跑测迁][完好]|[完好]了|解决了|修复了|已经?\w|(?:上线|发布|合并|提交|交|发|部署)了""",
        "blocked": r"""\b(?:block(?:ed|er|ing)|stuck|waiting|on\ hold|held\ up|stalled|paused|pending
            |can\ not\ .*\b(?:until|without)|can\ not\ (?:proceed|continue|go\ on))\b|卡|阻塞|受阻|等|搁置|暂停|没法|无法|[做动]不了""",
        "cancelled": r"""\b(?:cancel\w*|drop(?:ped|ping)?|scrap\w*|abandon\w*|forget|never\ mind|call(?:ed)?\ off|skip
            |no\ longer|no\ need|not\ (?:need|needed|bother|doing|do|going\ to)|kill(?:ed)?|shelved?)\b
            |取消|不用|不做|不搞|不需要|不要了|不\w{1,2}了|别\w{1,2}了|算了|放弃|砍|作废""",
        "reopened": r"""\b(?:re\ ?open\w*|again|back|regress\w*|still|redo|revisit|resum\w+|after\ all|not\ (?:\w+\ )?fixed)\b
            |重新|重开|重做|又|还是|仍然|复现|恢复|没修好""",
        "in_progress": r"""\b(?:start(?:ed|ing)|began|begun|under\ ?way|in\ progress|half\ ?way|partly|partially|ongoing|almost
            |nearly|still|(?:am|are|is|been|now|currently)\ (?:\w+\ )?\w+ing|not\ (?:\w+\ )?(?:done|finished)|on\ it)\b|^\w+ing\b
            |正在|开始|进行|着手|一半|还在|在[做写改修弄搞查跑测迁]|还没|快\w{1,3}了|中$""",
    }.items()
}
_NOT_YET = re.compile(
    r"""\b(?:will|shall|should|must|needs?|has\ to|have\ to|going\ to|once|when|until|after|before|tomorrow|half|halfway
        |partly|partially|mostly|please|get\ (?:it|this|that)|make\ sure|to\ be|yet)\b
    |明天|后天|下周|之后|以后|[完好]后|之前|一半|快|将|会(?!议)|(?<![主重])要|等|再|请(?!求)|帮我|记得|差不多|开始|正在""",
    re.VERBOSE,
)
_REQUEST = re.compile(
    r"\b(?:please|can you|could you|would you|will you|can we|could we|remind|todo|to do|need|have to|must|let us)\b"
    r"|请|帮|麻烦|能不能|能否|可以|提醒|待办|需要|要|得|记得"
)
_PRONOUNS = ("anaphor", "other")


def status_objection(title: list[Word], status: str, sentence: list[Word], quote: list[Word]) -> str:
    """The reason why `sentence`, which holds `quote`, does not put the task `title` in `status`; or nothing."""
    subject = content(title)
    shared = [other for word in subject for other in counterparts(word, content(sentence))]
    if status == "requested":
        if not subject or 2 * sum(bool(counterparts(word, sentence)) for word in subject) < len(subject):
            return "unrelated"
        return _request_objection(sentence, shared)
    if status not in _CUES:
        return "status"
    if not shared and not _may_refer(sentence, status):
        return "unrelated"
    keys = {word.key for word in quote}
    clauses = [clause for clause in clauses_of(sentence) if any(word.key in keys for word in clause)]
    # Where the task is named, a clause about something else does not speak for it.
    about = [c for c in clauses if not shared or any(word in shared for word in c) or _may_refer(c, status)]
    reasons = [_clause_objection(clause, status, subject) for clause in about]
    return "" if "" in reasons else next((reason for reason in reasons if reason != "status"), "status")


def _text(words: list[Word]) -> str:
    return ("" if any(word.is_unspaced for word in words) else " ").join(word.text for word in words)


def _may_refer(words: list[Word], status: str) -> bool:
    """Whether `words` can be about a task that they do not name: by a pronoun, or by having no subject."""
    if any(word.role in _PRONOUNS for word in words):
        return True
    for clause in clauses_of(words):
        if cue := _CUES[status].search(_text(clause)):
            opening = _text(clause)[: cue.start()]
            has_object = status in ("completed", "cancelled") and any(
                word.text in _text(clause)[cue.end() :] and not word.is_unspaced for word in content(clause)
            )
            if not has_object and not any(word.text in opening and word.text != "all" for word in content(clause)):
                return True
    return False


def _mood(words: list[Word], allowed: tuple[str, ...] = ()) -> str:
    marks = {mark for word in words for mark in word.marks}.difference(allowed)
    if "question" in marks:
        return "question"
    return "supposition" if marks & {"unreal", "if", "hedge", "intent"} else ""


def _request_objection(sentence: list[Word], shared: list[Word]) -> str:
    text = _text(sentence)
    asks = bool(_REQUEST.search(text))
    polite = re.search(r"\b(?:can|could|would|will) (?:you|we)\b|能不能|能否|可以|能帮|麻烦|帮我", text)
    allowed = ("intent", "question", *(("unreal",) if "would you" in text else ())) if polite else ("intent",)
    if mood := _mood(shared, allowed):
        return mood
    if all(word.polarity != "+" for word in shared):
        return "polarity"
    if all("reported" in word.marks for word in shared) and not asks:
        return "hearsay"
    return "status" if not asks and re.search(r"\b(?:already|is done|finished)\b|已经|[完好]了", text) else ""


def _clause_objection(clause: list[Word], status: str, subject: list[Word]) -> str:
    text = _text(clause)
    cue = _CUES[status].search(text)
    if not cue and status == "completed":
        # "Renamed the billing table" completes "Rename the billing table".
        past = [word for word in clause if subject and word.key == subject[0].key and word.text != subject[0].text]
        verb = next((word.text for word in past if not word.text.endswith(("ing", "s"))), "")
        cue = (
            re.search(re.escape(verb), text)
            if verb
            else re.search("了$", text)
            if subject and subject[0] in clause
            else None
        )
    if not cue:
        return "status"
    nearly = status == "in_progress" and re.search(r"almost|nearly", text)
    if mood := _mood(clause, ("hedge",) if nearly else ("intent",) if status in ("cancelled", "reopened") else ()):
        return mood
    opening = text[: cue.start()]
    if re.search(r"\b(?:not|never|no longer|nothing|nobody)\b|[不没未别]", opening) and status != "reopened":
        return "polarity"
    if status == "reopened" and re.search(r"\b(?:do not|no need|never)\b|不用|不要|别|没有?再", opening):
        return "polarity"
    return "status" if status == "completed" and _NOT_YET.search(text) else ""
