"""The types of the plain dicts that go in and come out."""

from datetime import datetime
from typing import Any, Literal, TypedDict

Direction = Literal["minimize", "maximize"]
Value = bool | int | float | str | list[Any] | None
Params = dict[str, Any]
#: One parameter, with the keys that it has in a space file.
Table = dict[str, Any]


class Estimate(TypedDict):
    """A noisy setting's mean value, its 90% interval, and how many complete runs it has."""

    value: float
    low: float
    high: float
    runs: int


class _Extras(TypedDict, total=False):
    #: For the best of a noisy task.
    estimate: Estimate
    #: The folder that `scot tune` gave its command.
    dir: str


class Trial(_Extras):
    """One setting and, once it has finished, its result."""

    id: int
    number: int
    state: Literal["running", "complete", "failed", "stopped"]
    params: Params
    value: float | None
    origin: Literal["warm-start", "model", "exploration", "user", "rerun", "repeat"]
    #: How many earlier trials of its task have the same setting.
    repeat: int
    failure: str | None
    metrics: dict[str, float]
    seconds: float | None
    step: int | None
    #: `[step, value]` pairs; a value that was not finite is None.
    curve: list[list[Any]]
    started: datetime | None
    finished: datetime | None


class Widening(TypedDict):
    """The end of a range beyond which results are likely to be better."""

    parameter: str
    side: Literal["low", "high"]


class WarmStart(TypedDict):
    """What the trials that came from past tasks alone achieved."""

    trials: int
    #: The first one's place among `of` finished trials.
    first_rank: int
    of: int
    #: How much of the way from the median result to the best they had come.
    share_of_gain: float


class Advice(TypedDict):
    """Whether a search is worth going on with, and whether its ranges are right."""

    #: That as many trials again beat the best by 1% of the gap between the median and the best.
    chance_of_gain: float
    widen: list[Widening]
    unimportant: list[str]
    too_few_trials: bool
    best_may_be_luck: bool
    warm_start: WarmStart | None


class _Agreement(TypedDict, total=False):
    agreement: float


class Neighbour(_Agreement):
    """A past task, its share of the prior and, after three results, how well it ranks them."""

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


class Skipped(TypedDict):
    """Trials that an import left out."""

    reason: str
    trials: int


class ImportedTask(TypedDict):
    """What an import added to one task."""

    study: str
    task: str
    added: int
    complete: int
    failed: int
    stopped: int
    skipped: list[Skipped]


class ImportReport(TypedDict):
    """What an import added, and notes on what it inferred, assumed or left out."""

    tasks: list[ImportedTask]
    notes: list[str]


class Report(TypedDict):
    """A trial of Optuna's that has ended, as the sampler's engine takes it."""

    number: int
    params: Params
    #: The parameters that it declared.
    space: dict[str, Table]
    #: Its value, alone or by its name; why it has none; or None if it was pruned.
    result: float | dict[str, float] | str | None
    metrics: dict[str, float]
    #: Optuna's, by their keys.
    constraints: dict[str, float]
    seconds: float | None
    curve: list[tuple[int, float]]
