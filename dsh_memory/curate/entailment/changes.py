"""The ways in which a note can keep the words of its source and still change the sense."""

from __future__ import annotations

from itertools import pairwise, product

from dsh_memory.curate.entailment.pair import STANDING, Pair, has
from dsh_memory.curate.grammar.clauses import clauses_of, content, phrases
from dsh_memory.curate.grammar.matching import counterparts, is_reversed, is_swapped, left_out
from dsh_memory.curate.grammar.subjects import SPEAKER, is_about_listener, is_verb, leading_name, third_party
from dsh_memory.curate.grammar.words import Word


def other_polarity(pair: Pair) -> str:
    for clause in clauses_of(pair.note):
        spoken = [(word, set(map(_polarity, found))) for word in clause if (found := pair.found.get(word.place))]
        affirmed = [signs for word, signs in spoken if _polarity(word) == "+"]
        denied = [signs for word, signs in spoken if word.polarity != "+"]
        focus = [signs for word, signs in spoken if word.polarity == "-"] or denied
        # In "no Docker locally, only in CI" the second clause takes its subject from the denial.
        is_exception = has(clause, "#only") and pair.was_said("#only") and {"+"} in affirmed[-1:]
        if {"-"} in affirmed and not is_exception:
            return "polarity"
        if affirmed and not denied:
            # "Never deploy on Fridays, deploy on Mondays": the verb stands on both sides, so the rest decides.
            is_denied_setting = affirmed[-1] == {"?"} and any("-" in signs for signs in affirmed)
            if is_denied_setting or all("+" not in signs for signs in affirmed):
                return "polarity"
        if focus and {"-"} not in focus and (focus[-1] == {"+"} or all("+" in signs for signs in focus)):
            return "polarity"
    return ""


def _polarity(word: Word) -> str:
    return "?" if word.polarity == "+" and "former" in word.marks else word.polarity


def other_person(pair: Pair) -> str:
    """Holds "is vegetarian" for "my sister is vegetarian", and "Tom loves hiking" for "I love hiking"."""
    if _drops_subject(pair):
        return "hearsay"
    subject: list[Word] = []
    for clause in clauses_of(pair.said):
        carried = [] if has(clause[:3], "#self|now|现在|please") else subject
        subject = third_party(clause) or (leading_name(clause) if pair.is_about_user else []) or carried
        if pair.is_about_user and is_about_listener(clause) and not counterparts(clause[0], pair.user):
            subject = clause[:1]
        if subject and any(word.place in pair.anchors for word in clause) and not _names(subject, clause, pair):
            return "hearsay"
    owner = third_party(pair.note) or leading_name(pair.note)
    if owner and not pair.is_about_user and not pair.was_said("name|call me|叫") and not has(pair.note, "#use|#user"):
        own = [clause for clause in pair.anchored if clause[0].text in ("i", "我") and not third_party(clause)]
        if any(not counterparts(owner[0], clause) and not has(clause, "#anaphor|#other") for clause in own):
            return "hearsay"
    return ""


def _drops_subject(pair: Pair) -> bool:
    """A note with no subject is read as the user's: "[our rival] charges $49", "[I met a friend.] 在深圳开公司"."""
    first, *rest = pair.note
    if first.is_unspaced:
        met_someone = any(clause[-1].is_person for clause in clauses_of(pair.around))
        return pair.is_about_user and met_someone and not pair.was_said("#self|#wish|#not|你")
    takes_object = has(rest[:1], "a|an|the") or any(word.sort == "number" for word in rest[:2])
    is_plural_noun = any(is_verb(word) or word.text == "go" for word in rest[:1])  # "Deploys go out on Tuesdays"
    if not first.text.endswith("s") or is_plural_noun or not (is_verb(first) or takes_object):
        return False
    for clause in pair.anchored:
        for at, word in enumerate(clause):
            # Nobody says "works" of themselves.
            if word.text == first.text and not any(earlier.text in SPEAKER for earlier in clause[:at]):
                dropped = [earlier for earlier in content(clause[:at]) if not counterparts(earlier, pair.note)]
                return bool(dropped) if at else has(pair.around, "#other")
    return False


def _names(subject: list[Word], clause: list[Word], pair: Pair) -> bool:
    if subject[0].role != "other":
        return any(counterparts(word, pair.note) for word in subject)
    referents = [word for word in pair.note if not counterparts(word, clause)]
    if any(word.is_person for word in referents) or has(pair.note, "#other"):
        return True
    return not pair.is_about_user and bool(content(referents))


def other_time(pair: Pair) -> str:
    """What was, will be or holds for now must not become what is."""
    spoken = [word for clause in pair.anchored for word in clause]
    is_past = has(spoken, "was|were") and not has(spoken, "am|is|are")
    is_future = has(spoken, "will|将") and has(spoken, "be|have|成为")
    if pair.is_about_user and (is_past or is_future) and has(pair.note[:3], "is|是" if is_past else "is|has|是|有"):
        return "time"
    if is_past and pair.was_said("now") and not has(pair.note, "was|were|#former"):
        return "time"
    if has(pair.note, "never|永远|从不") and has(spoken, "yet|now|today|先|还") and not pair.was_said(STANDING):
        return "time"
    has_ended = any(word.polarity != "+" or "former" in word.marks for word in spoken)
    return "time" if has(pair.note, "#former") and not (has_ended or pair.was_said("was|were|过")) else ""


def other_relation(pair: Pair) -> str:
    """All the words were said, but not of each other."""
    if any(is_reversed(mine, theirs) for mine in clauses_of(pair.note) for theirs in pair.anchored):
        return "mixed"
    if is_swapped(pair.note, pair.said):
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
            readings = product(pair.found[first.place], pair.found[second.place])
            if all(_is_spliced(a, b, spoken, phrase) for a, b in readings):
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
        return not has(tail, "#anaphor|#other")
    return bool(cut_from_head and cut_from_tail) and not has(tail[:2], "#anaphor|#other")
