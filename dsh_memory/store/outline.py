"""What an item depends on: the headings above it, the sentence that leads into its list, and its parents.

Only the layout decides. "Never" and "Home" are treated alike, as no list of words could tell which of them matters.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from dsh_memory.i18n import LANGUAGES, say
from dsh_memory.store.records import KINDS, Kind
from dsh_memory.text.strings import folded, shorten

OUR_HEADING = "# dsh-memory"  # ends a person's last section, before the notes that we add
_PLAIN_TITLES = ("dshmemory", "note", "memory", "longtermmemory", "笔记", "记忆", "长期记忆")
_OTHER_NAMES: dict[str, Kind] = {"preference": "prefs", "lessonslearned": "lessons", "喜好": "prefs", "教训": "lessons"}
_COLON = "(?:: |：)"
_LABEL_CHARS = 200


def _letters(title: str) -> str:
    return re.sub(r"[\W_]", "", folded(title[:_LABEL_CHARS])).removesuffix("s")


@cache
def _kinds() -> dict[str, Kind]:
    return {_letters(say(language, f"kind.{kind}")): kind for kind in KINDS for language in LANGUAGES} | _OTHER_NAMES


def kind_named(title: str) -> Kind | None:
    """The title "User Preferences" names a kind. "Project layout" and "CPU profile" do not: those words are common."""
    letters = _letters(title)
    within = (kind for name, kind in _kinds().items() if kind in ("prefs", "lessons", "decisions") and name in letters)
    return _kinds().get(letters) or next(within, None)


def says_nothing(title: str) -> bool:
    """Whether a heading only names a kind of note, or the file."""
    letters = _letters(re.sub(r"^\w+\.md\b", "", title))
    return not letters or letters in _kinds() or letters in _PLAIN_TITLES


def label(text: str) -> str:
    """`text` as it stands before an item."""
    text = shorten(re.sub(r"^\*\*(.*)\*\*(?=[:：]?$)", r"\1", text), _LABEL_CHARS).rstrip(":：.。 ")
    return f"{text}：" if re.match(r"[\u4e00-\u9fff]", text[-1:]) else f"{text}: "


def colons(context: str) -> int:
    return len(re.findall(_COLON, context))


def context_in(text: str, count: int) -> str:
    """The start of a line that carries its own context: up to that many colons, and a step's number."""
    parts = re.split(f"({_COLON})", text, maxsplit=count) if count else [text]
    step = re.match(r"\d{1,3}\. ", parts[-1])
    return "".join(parts[:-1]) + (step[0] if step else "")


def announces(text: str) -> bool:
    return text.rstrip("*_").endswith((":", "："))


def _last_sentence(text: str) -> str:
    return re.split(r"(?<=[a-z)`]{2}[.!?]) (?=[A-Z*])|(?<=[。！？])(?=.)", text)[-1]


def is_label(text: str, *, leads: bool) -> bool:
    """Whether it says nothing without the items under it."""
    words = len(re.findall(r"[\u4e00-\u9fff]{1,2}|[^\s\u4e00-\u9fff]+", text))
    if announces(text):
        return words <= 6 or (leads and len(text) <= _LABEL_CHARS and _last_sentence(text) == text)
    return leads and words <= 3 and text[-1] not in ".。!！"


def leads_of(items: Sequence[tuple[str, int, bool]]) -> list[dict[int, str]]:
    """For each item of one section: the earlier ones that it depends on, by position, with their words.

    An item is its text, its rank, and whether it can stand alone, as a dated line or code can. A paragraph's rank is
    odd, and a list's is one more than that of the paragraph before it.
    """
    found: list[dict[int, str]] = []
    open_leads: list[tuple[float, int, str, bool]] = []  # rank, position, words, and whether it plainly leads
    for position, (text, rank, alone) in enumerate(items):
        is_paragraph = rank % 2 == 1
        heads = announces(text) or (is_paragraph and bool(re.fullmatch(r"\*\*[^*]+\*\*", text)))
        after, after_rank, _ = items[position + 1] if position + 1 < len(items) else ("", 0, False)
        # "Never:" also leads the items of its own rank that follow it, unless it is an empty field of a form.
        leads_peers = heads and not alone and after_rank == rank and (is_paragraph or not colons(f"{after} "))
        ends_peers = heads or (is_paragraph and items[position - 1][1] > rank)
        open_leads = [lead for lead in open_leads if lead[0] < (rank - 0.5 if ends_peers else rank)]
        found.append({at: words for _, at, words, is_plain in open_leads if is_plain or not alone})
        if heads or not is_paragraph:
            open_leads.append((rank - 0.5 * leads_peers, position, _last_sentence(text) if heads else text, True))
        elif len(text) <= 80 and not alone:  # perhaps "Never do these.", perhaps a note like any other
            open_leads.append((rank, position, text, is_label(text, leads=True)))
    return found
