"""The arguments that the adapters share."""

import operator
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from scot_tuner._native import History, Sources

HistoryLike = History | str | PathLike[str] | None
#: Memory files or other histories.
MemoryLike = HistoryLike | Sequence[History | str | PathLike[str]]


def checked_sources(
    model: str | None, kind: str | None, fixed: Mapping[str, Any] | None, memory: MemoryLike
) -> dict[str, Any]:
    """The keywords that choose memories, refused now if they would be at the first trial."""
    Sources(model, kind, fixed, memory)
    return {"model": model, "kind": kind, "fixed": fixed and dict(fixed), "memory": memory}


def checked_name(kind: str, given: object, history: HistoryLike) -> str:
    """A study's or a task's name. A default in a lasting history would mix unrelated results."""
    if given is None and history is None:
        return "default"
    if given is None:
        raise ValueError(f"with a history, name the {kind}: pass {kind}=NAME")
    if not isinstance(given, str):
        raise TypeError(f"{kind} must be a string, not {type(given).__name__}")
    return given


def checked_seed(given: Any) -> int:
    """A seed that the native module will take, however much later it is used."""
    if not hasattr(given, "__index__"):
        raise TypeError(f"seed must be a whole number, not {type(given).__name__}")
    if not 0 <= operator.index(given) < 2**64:
        raise ValueError(f"seed is {given}; it must be 0 or more and fit in 64 bits")
    return operator.index(given)
