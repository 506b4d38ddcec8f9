from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import Any, Literal, SupportsFloat, SupportsIndex, TypeAlias, TypedDict, final

from typing_extensions import Self, disjoint_base

from scot_tuner._records import (
    Advice,
    Direction,
    ImportReport,
    Neighbour,
    Params,
    Recall,
    Report,
    Study,
    Table,
    Trial,
    Value,
    Widening,
)

__all__ = [
    "Aims",
    "DefineByRun",
    "History",
    "Profile",
    "Sources",
    "Trials",
    "Tuner",
    "__version__",
    "command",
    "digest_of_code",
]
__version__: str

_Path: TypeAlias = str | PathLike[str]
_Space: TypeAlias = Mapping[str, Mapping[str, Any]] | _Path
_TrialOrId: TypeAlias = Trial | SupportsIndex
# pandas and NumPy need not be installed, so their types cannot be named.
_Data: TypeAlias = Any
_DataFrame: TypeAlias = Any
_Metrics: TypeAlias = Mapping[str, SupportsFloat]
_Result: TypeAlias = SupportsFloat | _Metrics
_Objectives: TypeAlias = Mapping[str, str] | Iterable[str | tuple[str, str]]
_Curve: TypeAlias = Iterable[tuple[SupportsIndex, SupportsFloat]]
_Memory: TypeAlias = History | _Path | Sequence[History | _Path] | None

def digest_of_code(text: str, folder: _Path) -> str: ...
def command(program: Sequence[str], arguments: Sequence[str]) -> int: ...

class _Task(TypedDict):
    name: str
    running: int
    complete: int
    failed: int
    stopped: int
    objectives: list[str]
    constraints: list[str]
    space: dict[str, Table] | None
    neighbours: list[Neighbour]
    features: list[float] | None
    profile: Profile | None

@final
class Profile:
    def __new__(
        cls, data: _Data, labels: _Data | None = None, *, kind: str | None = None
    ) -> Profile: ...
    @property
    def kind(self) -> str | None: ...
    @property
    def rows(self) -> int: ...
    @property
    def classes(self) -> int: ...
    @property
    def dimension(self) -> int: ...
    @property
    def rho(self) -> float: ...
    @property
    def spectrum(self) -> list[float]: ...
    def distance(self, other: Profile) -> float: ...
    @staticmethod
    def _of(data: _Data, kind: str | None = None) -> Profile: ...
    @staticmethod
    def _restore(json: str) -> Profile: ...

@disjoint_base
class Trials:
    def tell(
        self,
        trial: _TrialOrId,
        value: _Result | None = None,
        *,
        metrics: _Metrics | None = None,
        seconds: SupportsFloat | None = None,
        step: SupportsIndex | None = None,
    ) -> Trial: ...
    def step(self, trial: _TrialOrId, step: SupportsIndex, value: SupportsFloat) -> bool: ...
    def mark_stopped(
        self,
        trial: _TrialOrId,
        *,
        metrics: _Metrics | None = None,
        seconds: SupportsFloat | None = None,
        step: SupportsIndex | None = None,
    ) -> Trial: ...
    def fail(
        self,
        trial: _TrialOrId,
        reason: str,
        *,
        metrics: _Metrics | None = None,
        seconds: SupportsFloat | None = None,
        step: SupportsIndex | None = None,
    ) -> Trial: ...
    def release(self, trial: _TrialOrId) -> None: ...
    def trial(self, trial: _TrialOrId) -> Trial: ...

@final
class History(Trials):
    def __new__(cls, path: History | _Path | None = None, *, create: bool = True) -> History: ...
    @staticmethod
    def default(*, create: bool = True) -> History: ...
    @property
    def path(self) -> Path | None: ...
    @property
    def url(self) -> str | None: ...
    @staticmethod
    def _server_of(place: str) -> str | None: ...
    def studies(self) -> list[Study]: ...
    def study(self, name: str) -> Study: ...
    def tasks(self, study: str) -> list[_Task]: ...
    def task(self, study: str, task: str) -> _Task: ...
    def resolve(
        self, study: str, task: str, *, data: _Data | None = None, fingerprint: str | None = None
    ) -> str: ...
    def newer_task(self, study: str, task: str) -> str | None: ...
    def trials(self, study: str, task: str) -> list[Trial]: ...
    def trials_dataframe(self, study: str, task: str | None = None) -> _DataFrame: ...
    def best(self, study: str, task: str) -> Trial | None: ...
    def advice(self, study: str, task: str) -> Advice: ...
    def ranges_to_widen(self, study: str) -> list[Widening]: ...
    def front(self, study: str, task: str) -> list[Trial]: ...
    def nearest_infeasible(self, study: str, task: str) -> Trial | None: ...
    def add_task(
        self,
        study: str,
        direction: Direction,
        task: str,
        results: Iterable[tuple[Mapping[str, Any], SupportsFloat]],
        *,
        data: _Data | None = None,
        features: Iterable[SupportsFloat] | None = None,
    ) -> None: ...
    def delete(
        self, study: str, task: str | None, *, trial: SupportsIndex | None = None
    ) -> None: ...
    def import_file(
        self,
        file: _Path,
        *,
        study: str | None = None,
        task: str | None = None,
        space: _Space | None = None,
        direction: Direction | None = None,
        value_column: str | None = None,
        objectives: _Objectives | None = None,
        param_columns: Sequence[str] = ...,
        ignore_columns: Sequence[str] = ...,
        short_runs_are_complete: bool = False,
        short_runs_are_stopped: bool = False,
    ) -> ImportReport: ...
    def export(
        self, output: _Path, *, study: str | None = None, task: str | None = None
    ) -> int: ...
    def pack(self, study: str, output: _Path) -> None: ...
    def upgrade(self) -> int | None: ...
    def report(
        self, study: str, task: str | None = None, *, output: _Path | None = None
    ) -> str: ...
    def __copy__(self) -> History: ...
    def __deepcopy__(self, _memo: Any) -> History: ...
    @staticmethod
    def _of(history: History | _Path | None, create: bool = True) -> History: ...

@disjoint_base
class Tuner(Trials):
    def __new__(
        cls,
        study: str,
        space: _Space,
        direction: Direction | None,
        task: str,
        history: History | _Path | None,
        data: Profile | None,
        features: Iterable[SupportsFloat] | None,
        fingerprint: str | None,
        experiment: str | None,
        seed: SupportsIndex | None,
        strategy: str,
        candidates: Iterable[Mapping[str, Any]] | None,
        budget: SupportsIndex | None,
        detached: bool,
        expiry: SupportsFloat | timedelta | None,
        sources: Sources,
        aims: Aims,
    ) -> Self: ...
    def _watch(self, code: str | None, is_objective: bool) -> None: ...
    def _next(self, may_give_up: bool) -> Trial | None: ...
    @staticmethod
    def _checked(value: _Result) -> _Result: ...
    def _end(self, trial: Trial, outcome: _Result | str, seconds: float) -> None: ...
    def observe(self, trial: _TrialOrId, step: SupportsIndex, value: SupportsFloat) -> bool: ...
    def abandon(self, trial: _TrialOrId, cause: str) -> Trial: ...
    def discard(self, trial: _TrialOrId) -> None: ...
    def enqueue(self, params: Mapping[str, Any]) -> None: ...
    def record(
        self,
        params: Mapping[str, Any],
        value: _Result | None,
        *,
        metrics: _Metrics | None = None,
        seconds: SupportsFloat | None = None,
        step: SupportsIndex | None = None,
        curve: _Curve | None = None,
    ) -> Trial: ...
    def best(self) -> Trial | None: ...
    def advice(self) -> Advice: ...
    def front(self) -> list[Trial]: ...
    def nearest_infeasible(self) -> Trial | None: ...
    def time_spent(self) -> float: ...
    def trials(self) -> list[Trial]: ...
    def neighbours(self) -> list[Neighbour]: ...
    def recall(self) -> Recall: ...
    def _stored_best_first(self) -> list[Trial]: ...
    @property
    def stop(
        self,
    ) -> Literal["budget", "time", "exhausted", "converged", "failing", "checking"] | None: ...
    @property
    def task(self) -> str: ...
    @property
    def space(self) -> dict[str, Table]: ...
    @property
    def history(self) -> History: ...

@final
class Aims:
    def __new__(
        cls,
        objectives: _Objectives | None = None,
        constraints: Iterable[str] | None = None,
        stop_early: bool = False,
        steps: SupportsIndex | None = None,
        time_budget: SupportsFloat | timedelta | None = None,
        noisy: bool = False,
        until_converged: bool = False,
        min_steps: SupportsIndex | None = None,
    ) -> Aims: ...
    def excesses(self, params: Params, metrics: dict[str, float]) -> list[float]: ...

@final
class Sources:
    def __new__(
        cls,
        model: str | None = None,
        kind: str | None = None,
        fixed: Mapping[str, Any] | None = None,
        memory: _Memory = None,
        metric: str | None = None,
    ) -> Sources: ...
    def in_effect(self) -> list[str]: ...
    @staticmethod
    def strangers(model: str, names: Sequence[str]) -> list[str]: ...
    def recommend(
        self, profile: Profile, study: tuple[History, str] | None, space: _Space | None
    ) -> Params: ...

@final
class DefineByRun:
    def __new__(
        cls,
        history: History,
        study: str,
        task: str,
        experiment: str,
        direction: Direction,
        seed: SupportsIndex,
        data: Profile | None,
        space: _Space | None,
        default: Params,
        sources: Sources,
        aims: Aims,
    ) -> DefineByRun: ...
    def best(self) -> Trial | None: ...
    def advice(self) -> Advice: ...
    def unended(self, numbers: Sequence[int]) -> list[int]: ...
    def has_chosen(self, number: int) -> bool: ...
    def choose(
        self,
        number: int,
        given: Params,
        elsewhere: Iterable[tuple[int, Params, bool]],
        ignores_time: bool,
    ) -> tuple[Params, str | None] | None: ...
    def suggest(self, number: int, space: _Space) -> Params: ...
    def first_value(
        self, number: int, declared: _Space, settled: Params, is_first: bool
    ) -> tuple[Value, str | None] | None: ...
    def step(self, number: int, steps: Sequence[tuple[int, float]]) -> bool: ...
    def take_stock(self) -> bool: ...
    def finish(self, report: Report) -> None: ...
    def release(self, number: int) -> None: ...
    def catch_up(self, reports: Iterable[Report]) -> None: ...
    def neighbours(self) -> list[Neighbour]: ...
    @property
    def task(self) -> str: ...
