"""Checking what other people's code passes in, against the annotations that say what it should be."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from functools import cache, wraps
from types import SimpleNamespace, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

from msgspec import Struct

from dsh_memory.i18n import DshMemoryError

P = ParamSpec("P")
T = TypeVar("T")


def fits(value: object, hint: Any) -> bool:
    """Whether `value` is of the type `hint`. The items of an iterator are left alone, as looking would use them up."""
    origin, inner = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        return any(fits(value, option) for option in inner)
    if origin is Literal:
        return value in inner
    if origin is bool:
        return value in (True, False, None)
    if len(inner) == 1 and issubclass(origin, Iterable):
        items = value if isinstance(value, list | tuple | set) else ()
        return isinstance(value, origin) and not isinstance(value, str) and all(fits(item, inner[0]) for item in items)
    return hint is Any or isinstance(value, origin)


def _check(name: str, value: object, hint: Any, written: str) -> None:
    if not fits(value, hint):
        if get_origin(hint) is Literal:
            raise DshMemoryError("input.choice", name=name, value=str(value)[:40], allowed=", ".join(get_args(hint)))
        raise DshMemoryError("input.type", name=name, wanted=written, given=type(value).__name__)
    if isinstance(value, Struct) and isinstance(hint, type):  # a Struct's constructor checks nothing
        for field, inner in _fields_of(hint).items():
            _check(f"{name}.{field}", getattr(value, field), inner, hint.__annotations__.get(field, field))


@cache
def _fields_of(struct: Any) -> dict[str, Any]:
    return get_type_hints(struct)


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """`function`, raising DshMemoryError for an argument that does not fit its annotation or is not valid Unicode."""

    @cache
    def expected() -> tuple[inspect.Signature, dict[str, Any]]:
        # Without the result's type, whose module may not have been imported.
        written = {name: text for name, text in function.__annotations__.items() if name != "return"}
        names = inspect.unwrap(function).__globals__
        return inspect.signature(function), get_type_hints(SimpleNamespace(__annotations__=written), names)

    @wraps(function)
    def call(*positional: P.args, **named: P.kwargs) -> T:
        signature, hints = expected()
        for name, given in signature.bind(*positional, **named).arguments.items():
            parameter = signature.parameters[name]
            for value in given if parameter.kind is parameter.VAR_POSITIONAL else [given]:
                _check(name, value, hints.get(name, Any), parameter.annotation)
        try:
            return function(*positional, **named)
        except UnicodeEncodeError:  # a note or query is mended, but an id or a name cannot be
            raise DshMemoryError("input.unicode") from None

    return call
