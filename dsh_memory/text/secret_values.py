"""What a value looks like: random, made up by a person, or code and prose that only stand where a secret would."""

from __future__ import annotations

import re

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WORD = re.compile(r"(?i)(?=.*[aeiouy])(?!.*(?:[^aeiouy]{5}|q[^ul]|[jx][^aeiouyctp]))[a-z]{3,}")
_HEX = re.compile(r"(?i)[0-9a-f-]{16,}")
_NAME = re.compile(r"[$@:*&]?([A-Za-z_][\w$]*)(?:(?:\??\.|->|::)[A-Za-z_]\w*|[(\[<]|$)")
# A variable, a format field, a mask, a path, an address or a figure.
_STAND_IN = re.compile(
    r"""\$[{(][\w{ ].*|\$[A-Z_]+|\$[a-z_]+|%\w+%|%\(?\w*\)?s|\{\{.*|[\#]?\{[\w.]*(?:\}|$)|<[A-Za-z _-]+>?|[*xX.•_-]+
    | [~.]{0,2}/[a-z_.][a-z\d_.-]*(?:/[\w.-]*)*|\w+://.*|\.env[\w.]*|\d{4}-\d\d-\d\d.*|\d+\.\d[\d.]*|--?[a-z-]+
    | (?i:(?:your|example|placeholder)[-_\ ].*|none|null|nil|true|false|undefined|str|string|bytes|int|required|optional
        |empty|1password|(?:bcrypt|argon2|scrypt|pbkdf2?|sha-?|md|sm|aes-?|base|utf-?|oauth|ed|rsa-?|[hre]s)\d{0,5}
            (?:id|(?:-[a-z]+)+)?|\d{1,4}-?(?:bit|char|digit|byte)\w*)""",
    re.VERBOSE | re.ASCII,
)
_DESCRIPTION = re.compile(
    r"""(?i)\w+(?:ed|ing|ly|able|ive|less|ous|ful)|wrong|right|(?:in)?correct|(?:in)?valid|weak|strong|long
    |short|blank|safe|(?:in)?secure|fine|ok|okay|good|bad|set|unset|reset|unknown|same|different|new|old|here|there|gone
    |lost|stolen|forgotten|hidden|broken|private|public|case-sensitive|random|simple|easy|hard|mandatory|temporary|it
    |this|that|what|mine|yours|not|below|above|elsewhere|vault|bitwarden|keychain|keepass|lastpass|stale|out|due|now
    |again|unique|plaintext|anyone|me|you|them|him|her|something|default|important|login|production|staging|secret""",
    re.VERBOSE,
)


def is_random(value: str) -> bool:
    """Names and sentences are mostly words. What a generator made falls into short pieces, or has no vowels."""
    pieces = _PIECE.findall(value)
    size = sum(map(len, pieces))
    if size < 6 or not re.search(r"\d|[a-z][A-Z]", value) or not any(map(str.isalpha, pieces)):
        return False
    in_words = sum(len(piece) for piece in pieces if _WORD.fullmatch(piece))
    share = 0.7 if size >= 10 and value.isalnum() else 0.5
    return bool(_HEX.fullmatch(value)) or in_words < share * size or size < 2.8 * len(pieces)


def is_mixed(value: str) -> bool:
    """Unlike a word: it has a digit or a symbol, or is random."""
    return bool(re.search(r"\d|[!@#$%^&*+=?~].", value)) or is_random(value)


def is_phrase(value: str) -> bool:
    """Words joined as in a name: `primary-500`, `user_id2`, `accessTokenV2`."""
    return not is_random(value) and bool(re.search(r"[A-Za-z][-_./:]\w|[a-z][A-Z]", value))


def is_stand_in(value: str) -> bool:
    return bool(_STAND_IN.fullmatch(value))


def is_code(value: str) -> bool:
    """Of a value with no quotes: a call, an attribute, an element, or a name of several words."""
    found = _NAME.match(value)
    if not found:
        return value[0] in "([{<" and not is_random(value)
    name, is_whole = found[1], found.end(1) == len(value)
    if is_whole:
        return is_phrase(name) and not re.search(r"\d\d", name)
    is_short = len(name) < 4 and not re.search(r"[(\[]", value)  # too short to tell by itself
    return not re.search(r"\d.*[A-Za-z].*\d", name) and not ((is_short or is_random(name)) and is_random(value))


def is_description(word: str) -> bool:
    """What is said about a password, as in "the password is wrong"."""
    return bool(_DESCRIPTION.fullmatch(word))
