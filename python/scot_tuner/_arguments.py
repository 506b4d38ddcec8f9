"""The arguments that the adapters share."""

import operator
from collections.abc import Mapping, Sequence
from datetime import timedelta
from os import PathLike
from typing import Any

from scot_tuner._native import Aims, History, Sources

HistoryLike = History | str | PathLike[str] | None
TimeLike = float | timedelta | None
#: Memory files or other histories.
MemoryLike = HistoryLike | Sequence[History | str | PathLike[str]]


class _SecretUrl(str):
    """A URL whose password is left out wherever it is shown or pickled."""

    __slots__ = ()

    def __str__(self) -> str:
        return History._server_of(self) or ""

    def __repr__(self) -> str:
        return repr(str(self))

    def __reduce_ex__(self, _: object) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)

    def __deepcopy__(self, _: object) -> "_SecretUrl":
        return self


def guarded(given: Any) -> Any:
    """The same history or memories, with any password kept secret."""
    if isinstance(given, list | tuple):
        each = [guarded(own) for own in given]
        return given if all(map(operator.is_, each, given)) else each
    text = str(given) if isinstance(given, PathLike) else given
    has_password = type(text) is str and History._server_of(text) not in (None, text)
    return _SecretUrl(text) if has_password else given


def checked_sources(
    model: str | None, kind: str | None, fixed: Mapping[str, Any] | None, memory: MemoryLike
) -> dict[str, Any]:
    """The keywords that choose memories, refused now if they would be at the first trial."""
    Sources(model, kind, fixed, memory)
    return {"model": model, "kind": kind, "fixed": fixed and dict(fixed), "memory": guarded(memory)}


def checked_aims(**aims: Any) -> dict[str, Any]:
    """The same for the keywords that say what a search is after, and what it may spend."""
    Aims(**aims)
    return aims


def checked_name(kind: str, given: object, history: HistoryLike) -> str:
    """A study's or a task's name. A default in a lasting history would mix unrelated results."""
    if given is None and history is None:
        return "default"
    if given is None:
        raise ValueError(f"with a history, name the {kind}: pass {kind}=NAME")
    if not isinstance(given, str):
        raise TypeError(f"{kind} must be a string, not {type(given).__name__}")
    return given


def checked_count(what: str, given: Any) -> int:
    """A whole number that the native module will take, however much later it is used."""
    if isinstance(given, bool) or not hasattr(given, "__index__"):
        raise TypeError(f"{what} must be a whole number, not {type(given).__name__}")
    if not 0 <= operator.index(given) < 2**64:
        raise ValueError(f"{what} is {given}; it must be 0 or more and fit in 64 bits")
    return operator.index(given)
