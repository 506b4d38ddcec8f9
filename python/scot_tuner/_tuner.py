"""`Tuner`: the native one, with what takes Python's functions and exceptions."""

import itertools
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from os import PathLike
from typing import Any, NoReturn, SupportsFloat, SupportsIndex

from scot_tuner import _changes, _native
from scot_tuner._arguments import HistoryLike, MemoryLike, checked_count
from scot_tuner._frames import trials_frame
from scot_tuner._records import Direction, Params, Trial
from scot_tuner._warnings import warn

_Catch = type[Exception] | tuple[type[Exception], ...]


class Tuner(_native.Tuner):
    """Tunes one task of a study, drawing on the study's other tasks in `history`.

    `space` is a dict shaped like a space file, or the path of one. `data` is an array, a frame, an
    `(X, y)` pair or a `Profile`; it makes the nearest past tasks count most. A trial with no result
    after `expiry` seconds is handed out again. `model` names a built-in memory, `fixed` tells it of
    parameters that are not tuned and `metric` what the value is, and `memory` adds memory files or
    other histories. Threads may share a tuner. If the program's code is new to the task, the stored
    best is run again, and another result starts a new version. `experiment` is any text to stand
    for that code.

    `objectives` names up to four metrics, as in `{"accuracy": "max", "latency": "min"}`, and
    `constraints` bounds any, as in `["size<=1e6"]`. With `stop_early`, `step` stops trials that are
    unlikely to be the best; `steps` is the length of a full training, and `min_steps` a warm-up.
    `time_budget` is the task's total training time in seconds. With `noisy`, good settings are run
    again, and `best` has an estimate. `until_converged` ends the search once it is unlikely to pay.
    """

    _has_budget: bool

    def __new__(
        cls,
        study: str,
        space: Mapping[str, Mapping[str, Any]] | str | PathLike[str],
        direction: Direction | None = None,
        *,
        task: str,
        history: HistoryLike = None,
        data: Any = None,
        features: Iterable[SupportsFloat] | None = None,
        fingerprint: str | None = None,
        experiment: str | None = None,
        memory: MemoryLike = None,
        seed: SupportsIndex | None = None,
        strategy: str = "scot",
        candidates: Iterable[Mapping[str, Any]] | None = None,
        budget: SupportsIndex | None = None,
        detached: bool = False,
        expiry: SupportsFloat | timedelta | None = None,
        model: str | None = None,
        kind: str | None = None,
        fixed: Mapping[str, Any] | None = None,
        metric: str | None = None,
        objectives: Mapping[str, str] | Iterable[str | tuple[str, str]] | None = None,
        constraints: Iterable[str] | None = None,
        stop_early: bool = False,
        steps: SupportsIndex | None = None,
        time_budget: SupportsFloat | timedelta | None = None,
        noisy: bool = False,
        until_converged: bool = False,
        min_steps: SupportsIndex | None = None,
    ) -> "Tuner":
        limits = (stop_early, steps, time_budget, noisy, until_converged, min_steps)
        tuner = super().__new__(
            cls,
            study,
            space,
            direction,
            task,
            history,
            None if data is None else _native.Profile._of(data, kind),
            features,
            fingerprint,
            experiment,
            seed,
            strategy,
            candidates,
            budget,
            detached,
            expiry,
            _native.Sources(model, kind, fixed, memory, metric),
            _native.Aims(objectives, constraints, *limits),
        )
        tuner._has_budget = until_converged or (budget, time_budget) != (None, None)
        return tuner

    def ask(self) -> Trial | None:
        """The next trial to run, or `None` for the reason in `stop`."""
        self._watch(_changes.program(), False)
        return self._next(False)

    def optimize(
        self,
        objective: Callable[[Params], SupportsFloat | Mapping[str, SupportsFloat]],
        trials: SupportsIndex | None = None,
        *,
        catch: _Catch | None = None,
    ) -> Trial | None:
        """Calls and times `objective(params)` for up to `trials` more trials, or until a budget is
        used up, and gives the best so far. The objective returns a number or a dict of metrics.

        An exception fails its trial, and is raised again unless it is one of `catch`. If the first
        five all fail, the search is given up. Ctrl-C gives the trial back, so that the next run
        starts with it.
        """
        if not callable(objective):
            raise TypeError(f"objective must be a function, not {type(objective).__name__}")
        caught = _checked_catch(catch)
        if trials is None and not self._has_budget:
            raise TypeError(
                "give the number of trials, or give the tuner a budget or a time_budget"
            )
        turns = itertools.count() if trials is None else range(checked_count("trials", trials))
        self._watch(_changes.digest(objective), True)
        for _ in turns:
            if (trial := self._next(catch is not None)) is None:
                break
            began = time.perf_counter()
            try:
                result: Any = self._checked(objective(trial["params"]))
            except Exception as error:
                self._end(trial, f"{type(error).__name__}: {error}", time.perf_counter() - began)
                if not isinstance(error, caught):
                    raise
            except BaseException:
                # Ctrl-C says nothing about the setting.
                self.release(trial)
                raise
            else:
                self._end(trial, result, time.perf_counter() - began)
        best = self.best()
        if self.stop == "failing":
            warn("the first trials all failed, so the search was given up")
        if nearest := self.nearest_infeasible():
            warn(f"no trial is feasible; trial {nearest['number']} comes nearest")
        return best

    def trials_dataframe(self) -> Any:
        """This task's trials as a pandas frame."""
        return trials_frame([(self.task, self.trials())])

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Tuner cannot be pickled; build one in each process, on the same history file"
        )

    def __repr__(self) -> str:
        return f'Tuner(task="{self.task}")'


def _checked_catch(catch: _Catch | None) -> tuple[type[Exception], ...]:
    classes = () if catch is None else catch if isinstance(catch, tuple) else (catch,)
    if not all(isinstance(own, type) and issubclass(own, Exception) for own in classes):
        given = type(catch).__name__
        raise TypeError(f"catch must be a subclass of Exception or a tuple of them, not {given}")
    return classes
