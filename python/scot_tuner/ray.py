"""`ScotSearch`, a Ray Tune searcher with a memory, and `ScotScheduler`."""

import contextlib
import math
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
    checked_count,
    checked_name,
    checked_sources,
)
from scot_tuner._native import Aims, History, Profile
from scot_tuner._pickles import restored, saved
from scot_tuner._ray_space import RaySpace, has_domain
from scot_tuner._ray_stops import watch_scheduler
from scot_tuner._records import Advice, Params, Trial
from scot_tuner._tuner import Tuner

__all__ = ["ScotScheduler", "ScotSearch"]

_Config = dict[str, Any]


@dataclass
class _Job:
    """All that is known of one of Ray's trials."""

    #: The history's trial, while it is under way.
    trial: Trial | None = None
    #: The last value that it reported, and the metrics, time and step that came with that.
    value: Any = None
    details: dict[str, Any] = field(default_factory=dict)
    #: The last step that it was allowed to go on from.
    passed: int | None = None
    #: Whether `ScotScheduler` has stopped it.
    is_hopeless: bool = False
    #: Its setting if the history has no running trial for it: a restored run may resume a failure.
    unstored: Params | None = None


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
        noisy: Has good settings run again, so that `best` can tell the real best from a lucky one.
        until_converged: Finishes the search once more trials are unlikely to pay.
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
        noisy: bool = False,
        until_converged: bool = False,
    ) -> None:
        self._aims = checked_aims(
            constraints=constraints,
            time_budget=time_budget,
            noisy=noisy,
            until_converged=until_converged,
        )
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
        self._seed = checked_count("seed", seed)
        self._profile = None if data is None else Profile._of(data, kind)
        self._sources = checked_sources(model, kind, fixed, memory)
        self._history = History(history)
        self._first_configs = list(points_to_evaluate or ())
        #: By Ray's id.
        self._jobs: dict[str, _Job] = {}
        #: The highest step that any trial was allowed to go on from.
        self._furthest = 0
        #: The run's `stop`, if that is a dict.
        self._stop: dict[str, Any] = {}
        self._experiment = uuid.uuid4().hex
        self._was_configured = False
        self._stopped_by_scheduler: set[str] | None = None
        self._tuner: Tuner | None = None

    @property
    def history(self) -> History:
        """The history that the trials go to."""
        return self._history

    @property
    def task(self) -> str:
        """The task's stored name, such as "january@2" for its second version."""
        if self._tuner:
            return self._tuner.task
        return self._history.resolve(self._study, self._task, data=self._profile)

    def best(self) -> Trial | None:
        """The task's best trial. If `noisy`, that of the setting with the best `estimate`."""
        return self._history.best(self._study, self.task)

    def advice(self) -> Advice:
        """Whether the task is worth more trials, and whether its ranges are right."""
        return self._history.advice(self._study, self.task)

    def set_search_properties(
        self, metric: str | None, mode: str | None, config: _Config, **spec: Any
    ) -> bool:
        _check_goal(metric, mode)
        if "objectives" not in self._aims:
            self._metric, self._mode = metric or self._metric, mode or self._mode
        if self._was_configured and not any(job.trial for job in self._jobs.values()):
            # It serves another run. One that is restored gets its own state back after this.
            self._experiment, self._tuner, self._furthest = uuid.uuid4().hex, None, 0
        self._was_configured = True
        self._stop = spec["stop"] if isinstance(spec.get("stop"), dict) else {}
        if self._has_own_space:
            return False
        if has_domain(config):
            self._space = RaySpace(config)
        return True

    def suggest(self, trial_id: str) -> Any:
        tuner, space = self._started()
        self._stopped_by_scheduler = watch_scheduler()
        while self._first_configs:
            tuner.enqueue(space.encode(self._first_configs.pop(0)))
        # After a restore the history offers the pending trials again, but Ray is running them.
        pending = {job.trial["id"] for job in self._jobs.values() if job.trial}
        while (trial := tuner.ask()) is not None:
            if trial["id"] not in pending:
                self._jobs[trial_id] = _Job(trial)
                return space.decode(trial["params"])
        # The running trials may leave time that was set aside for them, or begin a new version.
        return (
            None
            if tuner.stop in ("time", "checking", "converged") and pending
            else Searcher.FINISHED
        )

    def on_trial_result(self, trial_id: str, result: _Config) -> None:
        job = self._observe(trial_id, result)
        if (step := result.get("training_iteration")) is not None:
            job.passed, self._furthest = step, max(step, self._furthest)

    def _observe(self, trial_id: str, result: _Config, *, may_stop: bool = False) -> _Job:
        job = self._jobs.setdefault(trial_id, _Job())
        if self._key in result:
            known, job.value, job.details = job.details, result[self._key], _details(result)
            step = job.details["step"]
            tuner = self._started()[0]
            if job.trial and step not in (None, known.get("step")) and _is_number(job.value):
                # Its result may be stored already, if this run was restored from a checkpoint.
                with contextlib.suppress(ValueError):
                    job.is_hopeless |= tuner.observe(job.trial, step, job.value) and may_stop
        elif self._metric is None and (reported := _details(result)["metrics"]):
            # No trial could ever succeed, and that is no fault of its setting.
            raise ValueError(self._missing("metric", f'metric="{next(iter(reported))}"'))
        return job

    def _was_stopped(self, trial_id: str, job: _Job, result: _Config | None) -> bool:
        """Whether it was cut short. A scheduler's limit is no such cut: no trial may pass that."""
        step, stopped = job.details.get("step"), self._stopped_by_scheduler
        if job.is_hopeless or step is None:
            return job.is_hopeless
        if result is None or result.get("done") is False:
            # It was ended while it was paused, or together with the whole run.
            return bool(step < self._furthest)
        if any(key in result and result[key] >= goal for key, goal in self._stop.items()):
            return False
        # Ray shows a searcher no result at which it ends a trial.
        is_cut = step <= self._furthest and step != job.passed
        return is_cut and (stopped is None or trial_id in stopped)

    def on_trial_complete(
        self, trial_id: str, result: _Config | None = None, error: bool = False
    ) -> None:
        job = self._observe(trial_id, result or {})
        tuner, was_stopped = self._started()[0], self._was_stopped(trial_id, job, result)
        trial, value, details = job.trial, job.value, job.details
        del self._jobs[trial_id]
        if error:
            self._jobs[trial_id] = _Job(unstored=trial["params"] if trial else job.unstored)
        elif job.unstored and not was_stopped and value is not None:
            tuner.record(job.unstored, value, **details)
        if trial is None:
            return
        try:
            if error:
                tuner.fail(trial, f"Ray's trial {trial_id} failed", **details)
            elif value is None and result is None:
                tuner.discard(trial)  # It was stopped before it ran.
            elif was_stopped:
                tuner.mark_stopped(trial, **details)
            elif _is_number(value):
                tuner.tell(trial, {self._metric: value} if self._metric else value, **details)
            else:
                tuner.fail(trial, f"the trial reported no number as `{self._key}`", **details)
        except ValueError:
            # It may have ended after the checkpoint that this run was restored from.
            if tuner.trial(trial)["state"] == "running":
                raise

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

    def get_state(self) -> dict[str, Any]:
        jobs = {trial_id: dict(vars(job)) for trial_id, job in self._jobs.items()}
        return saved(vars(self) | {"_jobs": jobs}, without=("_tuner", "_stopped_by_scheduler"))

    def set_state(self, state: dict[str, Any]) -> None:
        state = restored("ScotSearch", state)
        jobs = {trial_id: _Job(**job) for trial_id, job in state["_jobs"].items()}
        vars(self).update(state, _jobs=jobs, _tuner=None, _stopped_by_scheduler=watch_scheduler())

    __getstate__ = get_state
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
                experiment=self._experiment,
                seed=self._seed,
                candidates=self._space.layout.candidates(),
                metric=self._metric,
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
        pending = [(job, job.trial) for job in self._jobs.values() if job.trial]
        stored = tuner.trials() if pending else []
        for job, trial in pending:
            alike = [own for own in stored if own["params"] == trial["params"]]
            same = [own for own in alike if own["id"] == trial["id"]]
            found = same or [own for own in alike if own["number"] == trial["number"]]
            job.trial, job.unstored = (found[0], None) if found else (None, trial["params"])


class ScotScheduler(FIFOScheduler):
    """Stops the trials that past tasks' curves and this one's show are unlikely to be the best.

        config = tune.TuneConfig(search_alg=search, scheduler=ScotScheduler(search), ...)

    Args:
        search: The run's searcher, before its first suggestion.
        steps: The steps of a full training. The default is those of the longest complete trial.
        min_steps: A warm-up, in which no trial is stopped.
    """

    def __init__(
        self, search: ScotSearch, steps: int | None = None, min_steps: int | None = None
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        if not isinstance(search, ScotSearch):
            raise TypeError(f"search must be the run's ScotSearch, not {type(search).__name__}")
        self._search = search
        search._aims.update(checked_aims(stop_early=True, steps=steps, min_steps=min_steps))

    def on_trial_result(self, tune_controller: Any, trial: Any, result: _Config) -> str:
        job = self._search._observe(trial.trial_id, result, may_stop=True)
        return self.STOP if job.is_hopeless else self.CONTINUE


def _is_number(value: object) -> bool:
    return hasattr(value, "__float__")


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
