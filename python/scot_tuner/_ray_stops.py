"""Which trials a Ray scheduler has stopped, which Ray does not tell a searcher."""

import inspect
from typing import Any

from ray.tune.schedulers import TrialScheduler


class _Watch:
    """Stands in for a scheduler's `on_trial_result`, and notes the trials that it stops."""

    def __init__(self, decide: Any) -> None:
        self._decide = decide
        self.stopped: set[str] = set()

    def __call__(self, controller: Any, trial: Any, result: dict[str, Any]) -> Any:
        decision = self._decide(controller, trial, result)
        if decision == TrialScheduler.STOP:
            self.stopped.add(trial.trial_id)
        return decision


def watch_scheduler() -> set[str] | None:
    """The ids of the trials that the calling run's scheduler stops from now on.

    None if no run is calling. test_internals.py fails if Ray moves its scheduler.
    """
    frame = inspect.currentframe()
    while frame and not hasattr(frame.f_locals.get("self"), "_scheduler_alg"):
        frame = frame.f_back
    if frame is None:
        return None
    scheduler = frame.f_locals["self"]._scheduler_alg
    if not isinstance(scheduler.on_trial_result, _Watch):
        scheduler.on_trial_result = _Watch(scheduler.on_trial_result)
    watch: _Watch = scheduler.on_trial_result
    return watch.stopped
