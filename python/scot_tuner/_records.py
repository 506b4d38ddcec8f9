"""The types of the plain dicts that go in and come out."""

from datetime import datetime
from typing import Any, Literal, TypedDict

Direction = Literal["minimize", "maximize"]
Value = bool | int | float | str | None
Params = dict[str, Any]
#: One parameter, with the keys that it has in a space file.
Table = dict[str, Any]


class Trial(TypedDict):
    """One setting and, once it has finished, its result."""

    id: int
    number: int
    state: Literal["running", "complete", "failed"]
    params: Params
    value: float | None
    origin: Literal["warm-start", "model", "exploration", "user"]
    failure: str | None
    started: datetime | None
    finished: datetime | None


class Neighbour(TypedDict):
    """A past task, and its share of the prior."""

    task: str
    weight: float


class Recall(TypedDict):
    """Of `total` finished trials, `usable` fit today's space; `tasks` other tasks have one."""

    usable: int
    total: int
    tasks: int


class Study(TypedDict):
    """One thing being tuned, with the space that was last used for it."""

    name: str
    direction: Direction
    space: dict[str, Table] | None
