"""`ScotSearch`, a Ray Tune searcher with a memory, and `ScotScheduler`."""

import contextlib
import inspect
import math
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from ray import cloudpickle
from ray.tune.result import AUTO_RESULT_KEYS, DEFAULT_METRIC, TIME_TOTAL_S
from ray.tune.schedulers import FIFOScheduler
from ray.tune.search import Searcher

from scot_tuner._arguments import (
    HistoryLike,
    MemoryLike,
    TimeLike,
    checked_aims,
    checked_name,
    checked_seed,
    checked_sources,
)
from scot_tuner._native import Aims, History, Profile, Tuner
from scot_tuner._ray_space import RaySpace, has_domain
from scot_tuner._records import Params, Trial

__all__ = ["ScotScheduler", "ScotSearch"]

_Config = dict[str, Any]


class ScotSearch(Searcher):
    """A Ray Tune searcher that learns from the other tasks of a study.

        search = ScotSearch(history="team.db", study="net-loss", task="january")
        config = tune.TuneConfig(search_alg=search, metric="loss", mode="min", num_samples=30)
        tune.Tuner(train, param_space=space, tune_config=config).fit()

    It runs on the driver, so only that machine needs the history.

    Args:
        space: A Ray search space, if it is not given as `param_space`.
        metric: The key of the reported result, unless `TuneConfig` names it; or up to four.
        mode: "min" or "max" for each, unless `TuneConfig` names it. With no `param_space`, Ray
            passes on neither, so give both here.
        history: A file or a `History`. With None, nothing is remembered.
        study: What is being tuned: a model and a metric. Required with a history.
        task: What it is tuned on. Required with a history.
        seed: The seed of the suggestions.
        data: An array, a frame, `(X, y)` or a `Profile`, so that near tasks count most.
        points_to_evaluate: Configs to try first, which may be partial.
        model: The model being tuned, such as "lightgbm", for its built-in memory. By default one
            is picked if the parameters' names leave no doubt; "none" turns that off.
        kind: "classification" or "regression", if `data` does not settle it.
        fixed: Parameters that are set and not tuned, such as `{"n_estimators": 500}`.
        memory: Memory files or other histories to learn from too.
        constraints: Bounds on reported metrics, such as "size<=1e6".
        time_budget: The task's total training time in seconds. Cheap settings come first.
    """

    def __init__(
        self,
        space: _Config | None = None,
        metric: str | Sequence[str] | None = None,
        mode: str | Sequence[str] | None = None,
        *,
        history: HistoryLike = None,
        study: str | None = None,
        task: str | None = None,
        seed: int = 0,
        data: Any = None,
        points_to_evaluate: Sequence[_Config] = (),
        model: str | None = None,
        kind: str | None = None,
        fixed: Mapping[str, Any] | None = None,
        memory: MemoryLike = None,
        constraints: Sequence[str] | None = None,
        time_budget: TimeLike = None,
    ) -> None:
        self._aims = checked_aims(constraints, time_budget)
        if isinstance(metric, list | tuple):
            if not isinstance(mode, list | tuple) or not 0 < len(mode) == len(metric):
                raise ValueError(f"mode is {mode!r}; give one for each metric in {metric!r}")
            self._aims["objectives"] = list(zip(metric, mode, strict=True))
            Aims(**self._aims)
            metric, mode = metric[0], mode[0]
        _check_goal(metric, mode)
        super().__init__(metric=metric, mode=mode)  # type: ignore[arg-type]
        if not isinstance(space, dict | None):
            raise TypeError(f"space must be a dict, not {type(space).__name__}")
        self._has_own_space = space is not None
        self._space = None if space is None else RaySpace(space)
        self._study = checked_name("study", study, history)
        self._task = checked_name("task", task, history)
        self._seed = checked_seed(seed)
        self._profile = None if data is None else Profile._of(data, kind)
        self._sources = checked_sources(model, kind, fixed, memory)
        self._history = History._of(history)
        self._first_configs = list(points_to_evaluate or ())
        #: By Ray's id: the trials under way, and the last value that each has reported.
        self._running: dict[str, Trial] = {}
        self._latest: dict[str, Any] = {}
        #: The metrics, time and step that came with that value.
        self._details: dict[str, dict[str, Any]] = {}
        #: The last step that each was allowed to go on from, and the highest of all.
        self._passed: dict[str, int] = {}
        self._furthest = 0
        #: Those that `ScotScheduler` has stopped.
        self._hopeless: set[str] = set()
        self._was_configured = False
        #: Whether this run has yet to try the best setting of the task's earlier runs.
        self._owes_best = True
        #: The settings of failed trials, which a restored run may resume.
        self._failed: dict[str, Params] = {}
        self._tuner: Tuner | None = None

    @property
    def history(self) -> History:
        """The history that the trials go to."""
        return self._history

    @property
    def task(self) -> str:
        """The task's stored name, such as "january@2" if its data has changed."""
        return self._history.resolve(self._study, self._task, data=self._profile)

    def set_search_properties(
        self, metric: str | None, mode: str | None, config: _Config, **spec: Any
    ) -> bool:
        _check_goal(metric, mode)
        if "objectives" not in self._aims:
            self._metric, self._mode = metric or self._metric, mode or self._mode
        self._was_configured = True
        if self._has_own_space:
            return False
        if has_domain(config):
            self._space = RaySpace(config)
        return True

    def suggest(self, trial_id: str) -> Any:
        tuner, space = self._started()
        while self._first_configs:
            tuner.enqueue(space.encode(self._first_configs.pop(0)))
        if self._owes_best and (best := tuner.best()):
            tuner.enqueue(best["params"])
        self._owes_best = False
        # After a restore the history offers the pending trials again, but Ray is running them.
        pending = {trial["id"] for trial in self._running.values()}
        while (trial := tuner.ask()) is not None:
            if trial["id"] not in pending:
                self._running[trial_id] = trial
                return space.decode(trial["params"])
        # The running trials may leave some of the time that was set aside for them.
        return None if tuner.stop == "time" and self._running else Searcher.FINISHED

    def on_trial_result(self, trial_id: str, result: _Config) -> None:
        self._observe(trial_id, result)
        if (step := result.get("training_iteration")) is not None:
            self._passed[trial_id], self._furthest = step, max(step, self._furthest)

    def _observe(self, trial_id: str, result: _Config) -> bool:
        """Takes in a result, and says whether its trial is unlikely to be the best."""
        if self._key in result:
            value, details = result[self._key], _details(result)
            is_new = details["step"] not in (None, self._details.get(trial_id, {}).get("step"))
            self._latest[trial_id], self._details[trial_id] = value, details
            if is_new and trial_id in self._running and hasattr(value, "__float__"):
                tuner, trial = self._started()[0], self._running[trial_id]
                # Its result may be stored already, if this run was restored from a checkpoint.
                with contextlib.suppress(ValueError):
                    return tuner.observe(trial, details["step"], value)
        elif self._metric is None and (reported := _details(result)["metrics"]):
            # No trial could ever succeed, and that is no fault of its setting.
            raise ValueError(self._missing("metric", f'metric="{next(iter(reported))}"'))
        return False

    def _was_stopped(self, trial_id: str, step: int | None, has_result: bool) -> bool:
        """Ray does not say. But it shows a searcher no result at which it ends a trial, and a
        scheduler's limit differs from its pruning in that no trial is allowed to pass it.
        """
        passed = self._passed.pop(trial_id, None)
        if trial_id in self._hopeless:
            self._hopeless.remove(trial_id)
            return True
        if step is None or not _may_have_scheduler():
            return False
        # A trial that was paused ends with no result.
        return step <= self._furthest and step != passed if has_result else step < self._furthest

    def on_trial_complete(
        self, trial_id: str, result: _Config | None = None, error: bool = False
    ) -> None:
        self._observe(trial_id, result or {})
        value, details = self._latest.pop(trial_id, None), self._details.pop(trial_id, {})
        was_stopped = self._was_stopped(trial_id, details.get("step"), result is not None)
        if trial_id in self._failed and not was_stopped and value is not None and not error:
            self._started()[0].record(self._failed.pop(trial_id), value, **details)
        if trial_id not in self._running:
            return
        tuner, _ = self._started()
        trial = self._running.pop(trial_id)
        if tuner.trial(trial)["state"] != "running":
            return  # It ended after the checkpoint that this run was restored from.
        if error:
            tuner.fail(trial, f"Ray's trial {trial_id} failed", **details)
            self._failed[trial_id] = trial["params"]
        elif value is None and result is None:
            tuner.discard(trial)  # It was stopped before it ran.
        elif was_stopped:
            tuner.mark_stopped(trial, **details)
        elif not hasattr(value, "__float__"):
            tuner.fail(trial, f"the trial reported no number as `{self._key}`", **details)
        else:
            tuner.tell(trial, value, **details)

    def add_evaluated_point(
        self,
        parameters: _Config,
        value: float,
        error: bool = False,
        pruned: bool = False,
        intermediate_values: list[float] | None = None,
    ) -> None:
        tuner, space = self._started()
        result = math.nan if error else None if pruned else value
        curve = enumerate(intermediate_values or (), 1)
        tuner.record(space.encode(parameters), result, curve=curve)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_tuner": None}

    def get_state(self) -> dict[str, Any]:
        return self.__getstate__()

    def set_state(self, state: dict[str, Any]) -> None:
        # Version 0.1.0 saved none of these.
        self.__dict__.update(_sources={}, _aims={}, _details={}, _passed={}, _hopeless=set())
        self.__dict__.update(_furthest=0, _was_configured=True, _owes_best=False)
        self.__dict__.update(state)

    __setstate__ = set_state

    def save(self, checkpoint_path: str) -> None:
        pickled = cloudpickle.dumps(self.get_state())  # type: ignore[no-untyped-call]
        Path(checkpoint_path).write_bytes(pickled)

    def restore(self, checkpoint_path: str) -> None:
        self.set_state(cloudpickle.loads(Path(checkpoint_path).read_bytes()))

    @property
    def _key(self) -> str:
        return self._metric or DEFAULT_METRIC

    def _started(self) -> tuple[Tuner, RaySpace]:
        if self._space is None:
            raise ValueError("there is nothing to search; give param_space or ScotSearch(space)")
        if self._mode is None:
            raise ValueError(self._missing("mode", 'mode="min" or mode="max"'))
        if self._tuner is None:
            self._tuner = Tuner(
                self._study,
                self._space.layout.space(),
                "maximize" if self._mode == "max" else "minimize",
                task=self._task,
                history=self._history,
                data=self._profile,
                seed=self._seed,
                candidates=self._space.layout.candidates(),
                **self._sources,
                **self._aims,
            )
            self._find_pending_trials(self._tuner)
        return self._tuner, self._space

    def _missing(self, name: str, example: str) -> str:
        if self._was_configured:
            return f"there is no {name}; give {example} to TuneConfig or to ScotSearch"
        return (
            f"ScotSearch has no {name}: Ray passes on that of TuneConfig only if there is a "
            f"param_space; give {example} to ScotSearch, or move the space to param_space"
        )

    def _find_pending_trials(self, tuner: Tuner) -> None:
        """A restored copy of a history in memory has other ids, and may lack the pending trials."""
        stored = {trial["number"]: trial for trial in tuner.trials()} if self._running else {}
        for trial_id, trial in self._running.items():
            found = stored.get(trial["number"])
            if found is None or found["params"] != trial["params"]:
                tuner.enqueue(trial["params"])
                found = tuner.ask()
            self._running[trial_id] = found or trial


class ScotScheduler(FIFOScheduler):
    """Stops the trials that past tasks' curves and this one's show are unlikely to be the best.

        config = tune.TuneConfig(search_alg=search, scheduler=ScotScheduler(search), ...)

    Args:
        search: The run's searcher, before its first suggestion.
        steps: The steps of a full training. The default is those of the longest complete trial.
    """

    def __init__(self, search: ScotSearch, steps: int | None = None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        if not isinstance(search, ScotSearch):
            raise TypeError(f"search must be the run's ScotSearch, not {type(search).__name__}")
        Aims(steps=steps)
        self._search = search
        search._aims.update(stop_early=True, steps=steps)

    def on_trial_result(self, tune_controller: Any, trial: Any, result: _Config) -> str:
        if not self._search._observe(trial.trial_id, result):
            return self.CONTINUE
        self._search._hopeless.add(trial.trial_id)
        return self.STOP


def _may_have_scheduler() -> bool:
    """False if the controller that is calling has none that stops trials."""
    frame = inspect.currentframe()
    while frame and not hasattr(frame.f_locals.get("self"), "_scheduler_alg"):
        frame = frame.f_back
    scheduler = frame.f_locals["self"]._scheduler_alg if frame else None
    return type(scheduler) not in (FIFOScheduler, ScotScheduler)


def _details(result: _Config) -> dict[str, Any]:
    """What `tell` takes beside the value: the user's finite metrics, the time and the step."""
    metrics = {
        name: float(value)
        for name, value in result.items()
        if name not in AUTO_RESULT_KEYS and not name.startswith("config/") and name.strip()
        if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    }
    metrics.pop(DEFAULT_METRIC, None)
    return {
        "metrics": metrics,
        "seconds": result.get(TIME_TOTAL_S),
        "step": result.get("training_iteration"),
    }


def _check_goal(metric: object, mode: object) -> None:
    if not isinstance(metric, str | None):
        raise ValueError(f"metric is {metric!r}; name one, or give ScotSearch a list of them")
    if mode not in (None, "min", "max"):
        raise ValueError(f'mode is {mode!r}; use "min" or "max"')
