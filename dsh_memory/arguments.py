"""Checking what other people's code passes in, against the annotations that say what it should be."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from functools import cache, wraps
from types import SimpleNamespace, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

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


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """`function`, raising DshMemoryError for an argument that does not fit its annotation."""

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
            parameter, hint = signature.parameters[name], hints.get(name, Any)
            for value in given if parameter.kind is parameter.VAR_POSITIONAL else [given]:
                if fits(value, hint):
                    continue
                if get_origin(hint) is Literal:
                    raise DshMemoryError(
                        "input.choice", name=name, value=str(value)[:40], allowed=", ".join(get_args(hint))
                    )
                raise DshMemoryError("input.type", name=name, wanted=parameter.annotation, given=type(value).__name__)
        return function(*positional, **named)

    return call
