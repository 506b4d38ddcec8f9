"""A sampler's work on one Optuna study, and all that it needs of Optuna's internals."""

import inspect
import platform
import sys
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from optuna.exceptions import TrialPruned
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from scot_tuner._dimensions import Dimension, label
from scot_tuner._native import DefineByRun, History
from scot_tuner._optuna_trials import report_of, setting_of
from scot_tuner._records import Params, Value
from scot_tuner._warnings import warn

#: A failure that the sampler did not see may have been Ctrl-C or a dead worker, so it is left out.
_ENDED = (TrialState.COMPLETE, TrialState.PRUNED)
#: Among a trial's system attributes: why its setting was chosen, and that setting.
_ORIGIN, _CLAIM = "scot:origin", "scot:claim"
#: Among a study's: what tells it from every other, whatever its name.
_EXPERIMENT = "scot:experiment"
_COMPARED_TRIALS = 64


@dataclass
class Run:
    """Passes one study's trials between Optuna and the engine, which keeps their state."""

    engine: DefineByRun
    #: Stands for the history and the task. Workers with the same one see each other's trials there.
    place: str
    #: The digest of the program when the engine was made.
    code: str | None

    def is_outdated(self, code: str | None, study: Study, new: FrozenTrial) -> bool:
        """Whether the program has changed, and no other trial still needs this engine."""
        if code in (None, self.code):
            return False
        running = self._unended(_trials(study, (TrialState.RUNNING,)))
        return all(own.number == new.number for own in running)

    def _unended(self, trials: list[FrozenTrial]) -> list[FrozenTrial]:
        by_number = {trial.number: trial for trial in trials}
        return [by_number[number] for number in self.engine.unended(list(by_number))]

    def catch_up(self, study: Study) -> None:
        """Reports the trials that were added, or were run before this sampler or by another."""
        if news := [other for other in self._unended(_trials(study, _ENDED)) if other.params]:
            self.engine.catch_up([report_of(study, own, own.state, own.values) for own in news])

    def _elsewhere(self, study: Study) -> list[tuple[int, Params, bool]]:
        claims = {
            other.number: other.system_attrs.get(_CLAIM) or {"params": setting_of(other)[0]}
            for other in self._unended(_trials(study))
            if other.params or _CLAIM in other.system_attrs
        }
        return [(key, own["params"], own.get("place") == self.place) for key, own in claims.items()]

    def choose(self, study: Study, trial: FrozenTrial) -> None:
        """Has a whole setting chosen, and claims it in the study's storage.

        Of two workers that claim the same one at once, at least one sees the other's claim.
        """
        enqueued = trial.system_attrs.get("fixed_params", {})
        given = {name: label(value) for name, value in enqueued.items()} | setting_of(trial)[0]
        is_late = False
        while choice := self.engine.choose(trial.number, given, self._elsewhere(study), is_late):
            params, origin = choice
            set_attribute(study, trial, _ORIGIN, origin or "out-of-time")
            if params:
                set_attribute(study, trial, _CLAIM, {"params": params, "place": self.place})
            elif origin is None and _stop(study):
                raise TrialPruned("the time budget is used up")
            elif origin is None:
                warn("the time budget is used up, and this trial goes beyond it")
                is_late = True

    def first_value(
        self, study: Study, trial: FrozenTrial, name: str, dimension: Dimension
    ) -> list[Value]:
        """A value for a parameter that no trial has had yet, in a list of one or none."""
        settled, declared = setting_of(trial)
        declared = {own: declared[own] for own in declared if own != name} | {name: dimension.table}
        earlier = (other for other in _trials(study) if other.number < trial.number)
        is_first = all(other.state.is_finished() and name not in other.params for other in earlier)
        found = self.engine.first_value(trial.number, declared, settled, is_first)
        if found is None:
            return []
        value, origin = found
        if origin and not trial.state.is_finished():
            set_attribute(study, trial, _ORIGIN, origin)
        return [value]

    def end(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        """Stores a trial that has just ended, or gives it back after Ctrl-C."""
        error = _raised_by_objective() if state == TrialState.FAIL else None
        if not self.engine.has_chosen(trial.number) and _ORIGIN not in trial.system_attrs:
            set_attribute(study, trial, _ORIGIN, "user")
        if isinstance(error, KeyboardInterrupt):
            self.engine.release(trial.number)
            return
        if trial.params:
            self.engine.finish(report_of(study, trial, state, values, error))
        else:
            self.engine.release(trial.number)
        if not self.engine.take_stock():
            _stop(study)


def _stop(study: Study) -> bool:
    """Has `optimize` start no more trials. False if the trials come from `ask` instead."""
    try:
        study.stop()
    except RuntimeError:
        return False
    return True


def count_alike(study: Study, values: dict[str, Any]) -> int:
    """How many of the study's latest trials have all of these values."""
    settings = (dict(other.params) for other in _trials(study)[-_COMPARED_TRIALS:])
    return sum(
        all(name in own and label(own[name]) == label(value) for name, value in values.items())
        for own in settings
    )


def _raised_by_objective() -> object:
    """Optuna tells a sampler nothing of the exception, but `optimize` still holds it in a frame.

    A caller of `tell` is usually handling it. test_internals.py fails if Optuna moves it.
    """
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "_run_trial":
        frame = frame.f_back
    return frame.f_locals.get("func_err") if frame else sys.exc_info()[1]


def _trials(study: Study, states: tuple[TrialState, ...] | None = None) -> list[FrozenTrial]:
    # Under Hyperband the study itself shows one bracket only.
    return study._storage.get_all_trials(study._study_id, deepcopy=False, states=states)


def set_attribute(study: Study, trial: FrozenTrial, key: str, value: Any) -> None:
    study._storage.set_trial_system_attr(trial._trial_id, key, value)


def experiment_of(study: Study) -> str:
    """The same for all workers of a study, and when it is resumed."""
    storage, study_id = study._storage, study._study_id
    if _EXPERIMENT not in storage.get_study_system_attrs(study_id):
        storage.set_study_system_attr(study_id, _EXPERIMENT, uuid.uuid4().hex)
    return str(storage.get_study_system_attrs(study_id)[_EXPERIMENT])


def place_of(history: History, study: str, task: str) -> str:
    """The same for two samplers only if they store their trials together."""
    where = (platform.node(), history.path) if history.path else history.url or uuid.uuid4()
    return uuid.uuid5(uuid.NAMESPACE_URL, ascii((where, study, task))).hex
