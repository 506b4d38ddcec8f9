"""`ScotSampler`, which gives an Optuna study a memory, and `ScotPruner`."""

import math
import os
import threading
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from optuna.distributions import BaseDistribution
from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler, RandomSampler
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from scot_tuner._arguments import (
    HistoryLike,
    MemoryLike,
    TimeLike,
    checked_aims,
    checked_count,
    checked_name,
    checked_sources,
)
from scot_tuner._changes import program
from scot_tuner._dimensions import label
from scot_tuner._native import Aims, DefineByRun, History, Profile, Sources
from scot_tuner._optuna_run import Run, count_alike, experiment_of, place_of, set_attribute
from scot_tuner._optuna_trials import (
    CONSTRAINTS,
    OWN_CONSTRAINTS,
    dimension_of,
    metrics_of,
    objectives_of,
    seconds_of,
    setting_of,
    whole,
)
from scot_tuner._pickles import restored, saved
from scot_tuner._records import Advice, Neighbour, Table, Trial

__all__ = ["ScotPruner", "ScotSampler"]

#: A random value is the least repeated of this many.
_DRAWS = 8
_NOT_COPIED = ("_runs", "_latest", "_experiments", "_lock", "_process")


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
        time_budget: The task's total training time in seconds. Cheap settings come first, and
            `optimize` ends when no other trial is likely to end in time.
        constraints: Bounds such as "size<=1e6" on user attributes or named objectives.
        constraints_func: As for Optuna's samplers: gives a trial's constraint values, none of
            which may be above 0. Those of `trial.set_constraint` count without it.
        default: Values that are known to be good. They are tried first, and the search starts
            near them.
        noisy: Has good settings run again, so that `best` can tell the real best from a lucky one.
        until_converged: Ends `optimize` once more trials are unlikely to pay.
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
        time_budget: TimeLike = None,
        constraints: Sequence[str] | None = None,
        constraints_func: Callable[[FrozenTrial], Sequence[float]] | None = None,
        default: Mapping[str, Any] | None = None,
        noisy: bool = False,
        until_converged: bool = False,
    ) -> None:
        self._aims = checked_aims(
            constraints=constraints,
            time_budget=time_budget,
            noisy=noisy,
            until_converged=until_converged,
        )
        if not isinstance(default, Mapping | None):
            raise TypeError(f"default must be a dict, not {type(default).__name__}")
        self._default = {name: label(value) for name, value in (default or {}).items()}
        self._constraints_func = constraints_func
        self._study = checked_name("study", study, history)
        self._task = None if task is None else checked_name("task", task, history)
        self._seed = checked_count("seed", seed)
        self._profile = None if data is None else Profile._of(data, kind)
        self._sources = checked_sources(model, kind, fixed, memory)
        self._space = None if search_space is None else _tables(search_space)
        self._history = History(history)
        self._start_afresh()

    @property
    def history(self) -> History:
        """The history that the trials go to."""
        return self._history

    @property
    def task(self) -> str | None:
        """The task's stored name, such as "wine@2" after a change. None before any trial."""
        return self._latest.engine.task if self._latest else None

    @property
    def neighbours(self) -> list[Neighbour]:
        """The past tasks that the sampler draws on now, heaviest first."""
        return self._latest.engine.neighbours() if self._latest else []

    def best(self) -> Trial | None:
        """The task's best trial. If `noisy`, that of the setting with the best `estimate`.

        `study.best_trial` stays Optuna's own, which is the luckiest run.
        """
        return self._latest.engine.best() if self._latest else None

    def advice(self) -> Advice:
        """Whether the task is worth more trials, and whether its ranges are right."""
        if self._latest is None:
            raise ValueError("there is no advice before the first trial; run the study first")
        return self._latest.engine.advice()

    def __getstate__(self) -> dict[str, Any]:
        # A copy catches up from the study's trials.
        return saved(vars(self), without=_NOT_COPIED)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(restored("ScotSampler", state))
        self._start_afresh()

    def _start_afresh(self) -> None:
        #: By what tells the studies apart, which their names do not.
        self._runs: dict[str, Run] = {}
        self._latest: Run | None = None
        self._experiments: WeakKeyDictionary[Study, str] = WeakKeyDictionary()
        self._lock, self._process = threading.Lock(), os.getpid()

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
        if not run.engine.has_chosen(trial.number) and not trial.state.is_finished():
            run.choose(study, trial)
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
        self._run(study, trial).catch_up(study)

    def after_trial(
        self,
        study: Study,
        trial: FrozenTrial,
        state: TrialState,
        values: Sequence[float] | None,
    ) -> None:
        run = self._run(study)
        is_bounded = state == TrialState.COMPLETE and (
            self._aims.get("constraints") or self._constraints_func
        )
        # What a trial breaks if `constraints_func` raises.
        given = [math.inf] if self._constraints_func else []
        try:
            if is_bounded and self._constraints_func:
                given = [float(own) for own in self._constraints_func(trial)]
        finally:
            if is_bounded:
                trial = self._with_constraints(study, trial, values, given)
            run.end(study, trial, state, values)

    def _with_constraints(
        self, study: Study, trial: FrozenTrial, values: Sequence[float] | None, given: list[float]
    ) -> FrozenTrial:
        """Tells Optuna of the constraints too, so that its best trials are feasible."""
        metrics = {"seconds": seconds_of(trial) or 0} | metrics_of(study, trial, values)
        own = Aims(**self._aims).excesses(setting_of(trial)[0], metrics)
        # Every version of Optuna reads them from one list, and takes NaN for feasible.
        excesses = [math.inf if math.isnan(excess) else excess for excess in given + own]
        set_attribute(study, trial, OWN_CONSTRAINTS, len(own))
        set_attribute(study, trial, CONSTRAINTS, excesses)
        return study._storage.get_trial(trial._trial_id)

    def _run(self, study: Study, new: FrozenTrial | None = None) -> Run:
        if self._process != os.getpid():
            # A fork makes a copy, as a pickle does.
            self._start_afresh()
        study = whole(study)
        with self._lock:
            if study not in self._experiments:
                self._experiments[study] = experiment_of(study)
            experiment = self._experiments[study]
            run = self._runs.get(experiment)
            # A notebook's code may change between two trials, and a new engine then checks it.
            if run is None or (new and run.is_outdated(program(), study, new)):
                run = self._new_run(study, experiment)
            self._runs[experiment] = self._latest = run
            return run

    def _new_run(self, study: Study, experiment: str) -> Run:
        objectives = objectives_of(study)
        task = study.study_name if self._task is None else self._task
        code = program()
        engine = DefineByRun(
            self._history,
            self._study,
            task,
            f"{experiment} {code}",
            next(iter(objectives.values())),
            self._seed,
            self._profile,
            self._space,
            self._default,
            Sources(**self._sources, metric=next(iter(objectives))),
            Aims(objectives if len(objectives) > 1 else None, **self._aims),
        )
        return Run(engine, place_of(self._history, self._study, task), code)


class ScotPruner(BasePruner):
    """Stops the trials that past tasks' curves and this one's show are unlikely to be the best.

        sampler = ScotSampler(model="lightgbm", data=(X, y))
        optuna.create_study(sampler=sampler, pruner=ScotPruner(sampler))

    Args:
        sampler: The study's sampler.
        steps: The steps of a full training. The default is those of the longest complete trial.
        min_steps: A warm-up, in which no trial is stopped.
    """

    def __init__(
        self, sampler: ScotSampler, steps: int | None = None, min_steps: int | None = None
    ) -> None:
        if not isinstance(sampler, ScotSampler):
            raise TypeError(
                f"sampler must be the study's ScotSampler, not {type(sampler).__name__}"
            )
        self._sampler = sampler
        sampler._aims.update(checked_aims(stop_early=True, steps=steps, min_steps=min_steps))
        # A study that is under way goes on with a new engine, which catches up.
        sampler._runs.clear()

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        if whole(study) not in self._sampler._experiments:
            raise ValueError("ScotPruner was given another sampler than the study's; pass that one")
        steps = list(trial.intermediate_values.items())
        return self._sampler._run(study).engine.step(trial.number, steps)


def _tables(space: Mapping[str, BaseDistribution | Table]) -> dict[str, Table]:
    if not isinstance(space, Mapping):
        raise TypeError(f"search_space must be a dict, not {type(space).__name__}")
    return {
        name: entry if isinstance(entry, dict) else dimension_of(entry).table
        for name, entry in space.items()
    }
