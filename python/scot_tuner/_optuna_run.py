"""A sampler's work on one Optuna study."""

import inspect
import platform
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from optuna.exceptions import TrialPruned
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from scot_tuner._dimensions import Dimension, label
from scot_tuner._native import DefineByRun, History
from scot_tuner._optuna_trials import report_of, setting_of, steps_of
from scot_tuner._records import Params, Value
from scot_tuner._warnings import warn

#: A failure that the sampler did not see may have been Ctrl-C or a dead worker, so it is left out.
_ENDED = (TrialState.COMPLETE, TrialState.PRUNED)
#: Among a trial's system attributes: why its setting was chosen, and that setting.
_ORIGIN, _CLAIM = "scot:origin", "scot:claim"
#: How often a trial chooses again because another worker has just taken the same setting.
_MOST_CLASHES = 16
_COMPARED_TRIALS = 64


@dataclass
class Run:
    """The sampler's work on one Optuna study."""

    engine: DefineByRun
    #: Stands for the history and the task. Workers with the same one see each other's trials there.
    place: str
    #: The numbers of the ended trials that the engine has been told of.
    reported: set[int] = field(default_factory=set)
    #: The numbers of the trials that the engine has chosen a setting for.
    proposed: set[int] = field(default_factory=set)
    #: The numbers of those for which it had a space to choose from.
    claimed: set[int] = field(default_factory=set)
    #: How many intermediate values of each running trial the engine has.
    steps: dict[int, int] = field(default_factory=dict)

    def catch_up(self, study: Study) -> None:
        """Reports the trials that were added, or were run before this sampler or by another."""
        news = [other for other in _trials(study, _ENDED) if other.number not in self.reported]
        reports = [
            report_of(study, other, other.state, other.values) for other in news if other.params
        ]
        self.reported.update(other.number for other in news)
        if reports:
            self.engine.catch_up(reports)

    def elsewhere(self, study: Study) -> list[tuple[Params, bool]]:
        """The settings of other workers' unreported trials, and whether the history has each."""
        known = self.reported | self.proposed
        claims = [
            other.system_attrs.get(_CLAIM) or {"params": setting_of(other)[0], "place": None}
            for other in _trials(study)
            if other.number not in known and (other.params or _CLAIM in other.system_attrs)
        ]
        return [(claim["params"], claim["place"] == self.place) for claim in claims]

    def propose(self, study: Study, trial: FrozenTrial) -> None:
        """Chooses a whole setting, and claims it in the study's storage.

        Of two workers that claim the same one at once, at least one sees the other's claim.
        """
        self.proposed.add(trial.number)
        enqueued = trial.system_attrs.get("fixed_params", {})
        given = {name: label(value) for name, value in enqueued.items()} | setting_of(trial)[0]
        elsewhere = self.elsewhere(study)
        for _ in range(_MOST_CLASHES):
            params, origin = self.engine.propose(trial.number, given, elsewhere)
            if not params:
                break
            set_attribute(study, trial, _CLAIM, {"params": params, "place": self.place})
            self.claimed.add(trial.number)
            before, elsewhere = elsewhere, self.elsewhere(study)
            if (params, False) in before or (params, False) not in elsewhere:
                break
        set_attribute(study, trial, _ORIGIN, origin)
        if origin == "out-of-time":
            if _stop(study):
                raise TrialPruned("the time budget is used up")
            warn("the time budget is used up, and this trial goes beyond it with random values")

    def should_stop(self, trial: FrozenTrial) -> bool:
        """Passes a trial's new intermediate values on, and gives the verdict on the last."""
        known = min(self.steps.get(trial.number, 0), max(len(trial.intermediate_values) - 1, 0))
        self.steps[trial.number] = len(trial.intermediate_values)
        return self.engine.step(trial.number, steps_of(trial, known))

    def first_value(
        self, study: Study, trial: FrozenTrial, name: str, dimension: Dimension
    ) -> list[Value]:
        """A value for a parameter that no trial has had yet, in a list of one or none."""
        settled, declared = setting_of(trial)
        declared = {
            **{own: declared[own] for own in declared if own != name},
            name: dimension.table,
        }
        earlier = (other for other in _trials(study) if other.number < trial.number)
        is_first = all(other.state.is_finished() and name not in other.params for other in earlier)
        found = self.engine.first_value(trial.number, declared, settled, is_first)
        if found is None:
            return []
        value, is_remembered = found
        if is_remembered and not trial.state.is_finished() and trial.number not in self.claimed:
            set_attribute(study, trial, _ORIGIN, "warm-start")
        return [value]

    def end(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        """Stores a trial that has just ended, or gives it back after Ctrl-C."""
        error = _raised_by_objective() if state == TrialState.FAIL else None
        self.reported.add(trial.number)
        if trial.number not in self.proposed and _ORIGIN not in trial.system_attrs:
            set_attribute(study, trial, _ORIGIN, "user")
        if isinstance(error, KeyboardInterrupt):
            self.engine.release(trial.number)
        elif trial.params:
            self.engine.finish(report_of(study, trial, state, values, error))
        self.steps.pop(trial.number, None)
        if not self.engine.has_time():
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
    """Optuna tells a sampler nothing of the exception, but its calling frame still holds it."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "_run_trial":
        frame = frame.f_back
    return frame.f_locals.get("func_err") if frame else None


def _trials(study: Study, states: tuple[TrialState, ...] | None = None) -> list[FrozenTrial]:
    # Under Hyperband the study itself shows one bracket only.
    return study._storage.get_all_trials(study._study_id, deepcopy=False, states=states)


def set_attribute(study: Study, trial: FrozenTrial, key: str, value: Any) -> None:
    study._storage.set_trial_system_attr(trial._trial_id, key, value)


def place_of(history: History, study: str, task: str) -> str:
    """The same for two samplers only if they store their trials together."""
    where = (platform.node(), history.path) if history.path else history.url or uuid.uuid4()
    return uuid.uuid5(uuid.NAMESPACE_URL, ascii((where, study, task))).hex
