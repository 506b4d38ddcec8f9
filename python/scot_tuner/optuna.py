"""`ScotSampler`, which gives an Optuna study a memory."""

import inspect
import threading
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.samplers import BaseSampler, RandomSampler
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from scot_tuner._arguments import HistoryLike, checked_name, checked_seed
from scot_tuner._dimensions import Choice, Dimension, between
from scot_tuner._native import DefineByRun, History, Profile
from scot_tuner._records import Params, Table

__all__ = ["ScotSampler"]

#: A failure that the sampler did not see may have been Ctrl-C or a dead worker, so it is left out.
_ENDED = (TrialState.COMPLETE, TrialState.PRUNED)


@dataclass
class _Run:
    """The sampler's work on one Optuna study."""

    engine: DefineByRun
    #: The numbers of the ended trials that the engine has been told of.
    reported: set[int] = field(default_factory=set)


class ScotSampler(BaseSampler):
    """An Optuna sampler that learns from the other tasks of a study.

        sampler = ScotSampler(history="team.db", study="svm-accuracy", task="wine")
        optuna.create_study(direction="maximize", sampler=sampler).optimize(objective, 30)

    Args:
        history: A file or a `History`. With None, nothing is remembered.
        study: What is being tuned: a model and a metric. Required with a history.
        task: What it is tuned on. The default is the Optuna study's name.
        seed: The same seed and history give the same trials.
        data: An array, a frame, `(X, y)` or a `Profile`, so that near tasks count most.
        search_space: The space to start from, in place of the study's stored one. Each entry is
            an Optuna distribution or a table of a space file.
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
    ) -> None:
        self._study = checked_name("study", study, history)
        self._task = None if task is None else checked_name("task", task, history)
        self._seed = checked_seed(seed)
        self._profile = None if data is None else Profile._of(data)
        self._space = None if search_space is None else _tables(search_space)
        self._history = History._of(history)
        self._runs: dict[str, _Run] = {}
        self._lock = threading.Lock()

    @property
    def history(self) -> History:
        """The history that the trials go to."""
        return self._history

    def __getstate__(self) -> dict[str, Any]:
        # A copy catches up from the study's trials.
        return {**self.__dict__, "_runs": {}, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.Lock())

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
        dimension = _dimension(param_distribution)
        suggested = self._run(study).engine.suggest(trial.number, {param_name: dimension.table})
        if param_name in suggested:
            return dimension.decode(suggested[param_name])
        # The parameter is new, or every setting has been tried.
        seed = zlib.crc32(f"{self._seed} {trial.number} {param_name}".encode())
        return RandomSampler(seed).sample_independent(study, trial, param_name, param_distribution)

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        run = self._run(study)
        with self._lock:
            # Those that were added, or were run before this sampler or by another process.
            ended = study.get_trials(deepcopy=False, states=_ENDED)
            news = [other for other in ended if other.number not in run.reported]
            reports = [_report(other, other.state, other.values) for other in news if other.params]
            if reports:
                run.engine.catch_up(reports)
            run.reported.update(other.number for other in news)

    def after_trial(
        self,
        study: Study,
        trial: FrozenTrial,
        state: TrialState,
        values: Sequence[float] | None,
    ) -> None:
        run = self._run(study)
        error = _raised_by_objective() if state == TrialState.FAIL else None
        with self._lock:
            if isinstance(error, KeyboardInterrupt):
                run.engine.release(trial.number)
            elif trial.params:
                run.engine.finish(_report(trial, state, values, error))
            run.reported.add(trial.number)

    def _run(self, study: Study) -> _Run:
        self._raise_error_if_multi_objective(study)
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
                )
                self._runs[study.study_name] = _Run(engine)
            return self._runs[study.study_name]


def _dimension(distribution: BaseDistribution) -> Dimension:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(distribution.choices)
    if isinstance(distribution, FloatDistribution | IntDistribution):
        whole = isinstance(distribution, IntDistribution)
        low, high, step = distribution.low, distribution.high, distribution.step
        return between(low, high, whole=whole, log=distribution.log, step=step)
    raise TypeError(f"expected an Optuna distribution, not {type(distribution).__name__}")


def _tables(space: Mapping[str, BaseDistribution | Table]) -> dict[str, Table]:
    if not isinstance(space, Mapping):
        raise TypeError(f"search_space must be a dict, not {type(space).__name__}")
    return {
        name: entry if isinstance(entry, dict) else _dimension(entry).table
        for name, entry in space.items()
    }


def _raised_by_objective() -> object:
    """Optuna tells a sampler nothing of the exception, but its calling frame still holds it."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "_run_trial":
        frame = frame.f_back
    return frame.f_locals.get("func_err") if frame else None


def _report(
    trial: FrozenTrial, state: TrialState, values: Sequence[float] | None, error: object = None
) -> tuple[int, Params, dict[str, Table], float | str]:
    """A trial as the engine takes it. The result comes apart, as `after_trial` has it."""
    dimensions = {name: _dimension(trial.distributions[name]) for name in trial.params}
    params = {name: dimensions[name].encode(value) for name, value in trial.params.items()}
    result: float | str
    if state == TrialState.COMPLETE and values:
        result = values[0]
    elif state == TrialState.PRUNED:
        # Its last value is from part of the training, and cannot be ranked with the others.
        result = "pruned" if trial.last_step is None else f"pruned at step {trial.last_step}"
    else:
        result = "the objective gave no value" if error is None else repr(error)
    return trial.number, params, {name: own.table for name, own in dimensions.items()}, result
