"""What code can be sure of about a proposal: that its quote was said, by whom, and that its numbers were."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.evidence import figures, pasted, quotes
from dsh_memory.evidence.pasted import Span
from dsh_memory.store import actions, notes
from dsh_memory.store.records import Evidence, Logged
from dsh_memory.text.terms import terms

QUOTE_CHARACTERS = 500
# owner: their own words, or words that they accepted. foreign: pasted, or said by a guest, a tool or the system.
Voice = Literal["owner", "foreign", "assistant"]
_VOICES: tuple[Voice, ...] = ("owner", "foreign", "assistant")  # pasted text stays pasted when the assistant echoes it


class Place(Struct, frozen=True):
    """A stretch of the message at `index`."""

    index: int
    span: Span


class Grounds(Struct, frozen=True):
    """`places` and `evidence` are those of the quote, and then of the words that accept it, if any.

    `statement` is the owner's whole sentences around the quote, unless they ask something.
    """

    voice: Voice
    messages: Sequence[Logged] = ()
    places: tuple[Place, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    statement: str = ""

    def is_word_for_word(self, text: str) -> bool:
        return bool(self.statement) and notes.identity(text) == notes.identity(self.statement)

    def disowned(self) -> Grounds:
        """The same words, for a note that says more than the owner did."""
        return replace(self, voice="assistant", statement="") if self.voice == "owner" else self


NONE = Grounds("assistant")  # a tool's write that nobody's words show


def locate(quote: str, accepted: str, messages: Sequence[Logged]) -> Grounds | None:
    """The best place at which `quote` stands: the owner's own words, or else the latest that they accepted."""
    agreements = [place for place in _places(accepted, messages) if voice_of(place, messages) == "owner"]
    found = []
    for place in _places(quote, messages):
        voice, message = voice_of(place, messages), messages[place.index]
        agreement = _agreement(place, agreements, messages) if voice != "owner" else None
        if agreement:
            rank = (1, agreement.index - place.index)
        else:
            rank = (0 if voice == "owner" else 1 + _VOICES.index(voice), 0)
        statement = quotes.whole_statement(place.span, pasted.own_words(message.text)) if voice == "owner" else ""
        places = (place, agreement) if agreement else (place,)
        evidence = tuple(_evidence(each, messages) for each in places)
        grounds = Grounds("owner" if agreement else voice, messages, places, evidence, statement)
        found.append(((*rank, not statement), grounds))
    return min(found, key=lambda entry: entry[0])[1] if found else None


def likeliest_quote(text: str, replaced: str, messages: Sequence[Logged]) -> str:
    """For a note that came with no quote, the owner's sentence that has most of what is new in it, if one has much."""
    news = set(terms(text)) - set(terms(replaced)) or set(terms(text))
    own = [pasted.own_words(message.text) for message in reversed(messages) if message.is_owner]
    sentences = (words[start:end] for words in own for start, end in quotes.pieces(words))
    best = max(sentences, key=lambda sentence: len(news.intersection(terms(sentence))), default="")
    return best if news and 3 * len(news.intersection(terms(best))) >= len(news) else ""


def numbers_stand(text: str, grounds: Grounds, replaced: Sequence[str]) -> Literal["here", "elsewhere", "nowhere"]:
    """Where the note's numbers were said.

    "Here" takes in what the quote answers, the notes that it replaces, and the branches and folders worked in.
    """
    messages, first = grounds.messages, grounds.places[0].index
    near = {place.index for place in grounds.places}
    if first and messages[first - 1].is_assistant:
        near.add(first - 1)
    old = [(words, messages[first].time.date()) for words in (*replaced, *actions.places_named(text, messages))]
    if not figures.unsaid(text, [*old, *((messages[at].text, messages[at].time.date()) for at in near)]):
        return "here"
    everything = [*old, *((message.text, message.time.date()) for message in messages)]
    return "nowhere" if figures.unsaid(text, everything) else "elsewhere"


def as_message(said: Evidence) -> Logged:
    """A quote as all that is left of its message."""
    return Logged(said.message, said.session, said.time, said.speaker, said.quote, turn=said.turn)


def place_of(said: Evidence, messages: Sequence[Logged]) -> Place | None:
    """Where a quote that was found earlier stands. A message may get its final id only when its turn is recorded."""
    same = [at for at, message in enumerate(messages) if message.key == said.key]
    later = [
        at for at, m in enumerate(messages) if m.speaker == said.speaker and m.time.timestamp() >= said.time.timestamp()
    ]
    return next(
        (Place(at, span) for at in same or later[:1] for span in quotes.find(said.quote, messages[at].text)), None
    )


def _places(quote: str, messages: Sequence[Logged]) -> Iterator[Place]:
    for index, message in enumerate(messages if quote.strip() else ()):
        yield from (Place(index, span) for span in quotes.find(quote, message.text)[:8])


def voice_of(place: Place, messages: Sequence[Logged]) -> Voice:
    message = messages[place.index]
    if message.is_assistant:
        return "assistant"
    return "owner" if message.is_owner and not pasted.overlaps(place.span, pasted.spans(message.text)) else "foreign"


def _agreement(place: Place, agreements: list[Place], messages: Sequence[Logged]) -> Place | None:
    """Nobody agrees to what has not been said yet, but "remember this:" may come before a paste."""
    message = messages[place.index]
    if not (message.is_assistant or message.is_owner):
        return None
    later = [each for each in agreements if each.index >= place.index]
    before = [each for each in agreements if message.is_owner and place.index - 2 <= each.index < place.index]
    return next(iter(later + before), None)


def _evidence(place: Place, messages: Sequence[Logged]) -> Evidence:
    message = messages[place.index]
    text = pasted.own_words(message.text) if voice_of(place, messages) == "owner" else message.text
    start, end = quotes.widened(place.span, text)
    start, end = (start, end) if end - start <= QUOTE_CHARACTERS else place.span
    words = message.text[start:end].strip()[:QUOTE_CHARACTERS]
    return Evidence(message.session, message.id, message.time, message.speaker, words, message.turn)
