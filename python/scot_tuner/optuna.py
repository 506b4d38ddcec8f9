"""`ScotSampler`, which gives an Optuna study a memory."""

import os
import threading
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from optuna.distributions import (
    BaseDistribution,
)
from optuna.samplers import BaseSampler, RandomSampler
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from scot_tuner._arguments import (
    HistoryLike,
    MemoryLike,
    checked_name,
    checked_seed,
    checked_sources,
)
from scot_tuner._native import DefineByRun, History, Profile, Sources
from scot_tuner._optuna_run import Run, count_alike, dimension_of, place_of
from scot_tuner._records import Neighbour, Table

__all__ = ["ScotSampler"]

#: A random value is the least repeated of this many.
_DRAWS = 8


class ScotSampler(BaseSampler):
    """An Optuna sampler that learns from past tasks.

        sampler = ScotSampler(model="lightgbm", data=(X, y))  # from the built-in memory
        sampler = ScotSampler(history="team.db", study="svm-accuracy", task="wine")  # your own
        optuna.create_study(direction="maximize", sampler=sampler).optimize(objective, 30)

    Args:
        history: A file or a `History`. With None, nothing is remembered.
        study: What is being tuned: a model and a metric. Required with a history.
        task: What it is tuned on. The default is the Optuna study's name.
        seed: The same seed and history give the same trials.
        data: An array, a frame, `(X, y)` or a `Profile`, so that near tasks count most.
        search_space: The space to start from, in place of the study's stored one. Each entry is
            an Optuna distribution or a table of a space file.
        model: The model being tuned, such as "lightgbm", for its built-in memory. By default one
            is picked if the parameters' names leave no doubt; "none" turns that off.
        kind: "classification" or "regression", if `data` does not settle it.
        fixed: Parameters that are set and not tuned, such as `{"n_estimators": 500}`.
        memory: Memory files or other histories to learn from too.
    """

    def __init__(
        self,
        history: HistoryLike = None,
        study: str | None = None,
        task: str | None = None,
        seed: int = 0,
        *,
        data: Any = None,
        search_space: Mapping[str, BaseDistribution | Table] | None = None,
        model: str | None = None,
        kind: str | None = None,
        fixed: Mapping[str, Any] | None = None,
        memory: MemoryLike = None,
    ) -> None:
        self._study = checked_name("study", study, history)
        self._task = None if task is None else checked_name("task", task, history)
        self._seed = checked_seed(seed)
        self._profile = None if data is None else Profile._of(data, kind)
        self._sources = checked_sources(model, kind, fixed, memory)
        self._space = None if search_space is None else _tables(search_space)
        self._history = History._of(history)
        self._runs: dict[str, Run] = {}
        self._lock = threading.Lock()
        self._process = os.getpid()

    @property
    def history(self) -> History:
        """The history that the trials go to."""
        return self._history

    @property
    def task(self) -> str | None:
        """The task's stored name, such as "wine@2" if its data changed. None before any trial."""
        return next((run.engine.task for run in reversed(self._runs.values())), None)

    @property
    def neighbours(self) -> list[Neighbour]:
        """The past tasks that the sampler draws on now, heaviest first."""
        return next((run.engine.neighbours() for run in reversed(self._runs.values())), [])

    def __getstate__(self) -> dict[str, Any]:
        # A copy catches up from the study's trials.
        return {**self.__dict__, "_runs": {}, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Version 0.1.0 saved no sources.
        self.__dict__.update(
            {"_sources": {}, **state}, _lock=threading.Lock(), _process=os.getpid()
        )

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        # A whole setting is still chosen at once, and then handed over value by value. Optuna
        # would raise on a stored range that differs from the objective's, and would swap a value
        # just outside its range for a random one.
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        self._raise_error_if_multi_objective(study)
        return {
            name: self.sample_independent(study, trial, name, distribution)
            for name, distribution in search_space.items()
        }

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        dimension = dimension_of(param_distribution)
        run = self._run(study)
        with self._lock:
            if trial.number not in run.proposed and not trial.state.is_finished():
                run.propose(study, trial)
        suggested = run.engine.suggest(trial.number, {param_name: dimension.table})
        if param_name in suggested:
            return dimension.decode(suggested[param_name])
        if remembered := run.first_value(study, trial, param_name, dimension):
            return dimension.decode(remembered[0])
        # The parameter is new, or every setting has been tried.
        random = RandomSampler(zlib.crc32(f"{self._seed} {trial.number} {param_name}".encode()))
        draws = (
            random.sample_independent(study, trial, param_name, param_distribution)
            for _ in range(_DRAWS)
        )
        return min(draws, key=lambda value: count_alike(study, {**trial.params, param_name: value}))

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        run = self._run(study)
        with self._lock:
            run.catch_up(study)

    def after_trial(
        self,
        study: Study,
        trial: FrozenTrial,
        state: TrialState,
        values: Sequence[float] | None,
    ) -> None:
        run = self._run(study)
        with self._lock:
            run.end(study, trial, state, values)

    def _run(self, study: Study) -> Run:
        self._raise_error_if_multi_objective(study)
        if self._process != os.getpid():
            # A fork makes a copy, as a pickle does.
            self.__setstate__(self.__getstate__())
        with self._lock:
            if study.study_name not in self._runs:
                engine = DefineByRun(
                    self._history,
                    self._study,
                    study.study_name if self._task is None else self._task,
                    "maximize" if study.direction == StudyDirection.MAXIMIZE else "minimize",
                    self._seed,
                    self._profile,
                    self._space,
                    Sources(**self._sources),
                )
                self._runs[study.study_name] = Run(
                    engine, place_of(self._history, self._study, engine.task)
                )
            return self._runs[study.study_name]


def _tables(space: Mapping[str, BaseDistribution | Table]) -> dict[str, Table]:
    if not isinstance(space, Mapping):
        raise TypeError(f"search_space must be a dict, not {type(space).__name__}")
    return {
        name: entry if isinstance(entry, dict) else dimension_of(entry).table
        for name, entry in space.items()
    }
