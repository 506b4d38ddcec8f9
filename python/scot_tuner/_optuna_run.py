"""A sampler's work on one Optuna study, and Optuna's trials in scot's terms."""

import inspect
import platform
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from scot_tuner._dimensions import Choice, Dimension, between, label
from scot_tuner._native import DefineByRun, History
from scot_tuner._records import Params, Report, Table, Value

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

    def catch_up(self, study: Study) -> None:
        """Reports the trials that were added, or were run before this sampler or by another."""
        news = [other for other in _trials(study, _ENDED) if other.number not in self.reported]
        reports = [_report(other, other.state, other.values) for other in news if other.params]
        self.reported.update(other.number for other in news)
        if reports:
            self.engine.catch_up(reports)

    def elsewhere(self, study: Study) -> list[tuple[Params, bool]]:
        """The settings of other workers' unreported trials, and whether the history has each."""
        known = self.reported | self.proposed
        claims = [
            other.system_attrs.get(_CLAIM) or {"params": _setting(other)[0], "place": None}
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
        given = {name: label(value) for name, value in enqueued.items()} | _setting(trial)[0]
        elsewhere = self.elsewhere(study)
        for _ in range(_MOST_CLASHES):
            params, origin = self.engine.propose(trial.number, given, elsewhere)
            if not params:
                break
            _set_attribute(study, trial, _CLAIM, {"params": params, "place": self.place})
            self.claimed.add(trial.number)
            before, elsewhere = elsewhere, self.elsewhere(study)
            if (params, False) in before or (params, False) not in elsewhere:
                break
        _set_attribute(study, trial, _ORIGIN, origin)

    def first_value(
        self, study: Study, trial: FrozenTrial, name: str, dimension: Dimension
    ) -> list[Value]:
        """A memory's value for a parameter that no trial has had yet, if there is one."""
        settled, declared = _setting(trial)
        declared = {
            **{own: declared[own] for own in declared if own != name},
            name: dimension.table,
        }
        earlier = (other for other in _trials(study) if other.number < trial.number)
        is_first = all(other.state.is_finished() and name not in other.params for other in earlier)
        value = self.engine.first_value(trial.number, declared, settled, is_first)
        if value and not trial.state.is_finished() and trial.number not in self.claimed:
            _set_attribute(study, trial, _ORIGIN, "warm-start")
        return value

    def end(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        """Stores a trial that has just ended, or gives it back after Ctrl-C."""
        error = _raised_by_objective() if state == TrialState.FAIL else None
        self.reported.add(trial.number)
        if trial.number not in self.proposed and _ORIGIN not in trial.system_attrs:
            _set_attribute(study, trial, _ORIGIN, "user")
        if isinstance(error, KeyboardInterrupt):
            self.engine.release(trial.number)
        elif trial.params:
            self.engine.finish(_report(trial, state, values, error))


def dimension_of(distribution: BaseDistribution) -> Dimension:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(distribution.choices)
    if isinstance(distribution, FloatDistribution | IntDistribution):
        whole = isinstance(distribution, IntDistribution)
        low, high, step = distribution.low, distribution.high, distribution.step
        return between(low, high, whole=whole, log=distribution.log, step=step)
    raise TypeError(f"expected an Optuna distribution, not {type(distribution).__name__}")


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


def _set_attribute(study: Study, trial: FrozenTrial, key: str, value: Any) -> None:
    study._storage.set_trial_system_attr(trial._trial_id, key, value)


def place_of(history: History, study: str, task: str) -> str:
    """The same for two samplers only if they store their trials together."""
    where = (platform.node(), history.path) if history.path else uuid.uuid4()
    return uuid.uuid5(uuid.NAMESPACE_URL, ascii((where, study, task))).hex


def _setting(trial: FrozenTrial) -> tuple[Params, dict[str, Table]]:
    """A trial's values so far as a history stores them, and the parameters that it declared."""
    # Another thread may be adding to them.
    values, distributions = dict(trial.params), dict(trial.distributions)
    dimensions = {
        name: dimension_of(distributions[name]) for name in values if name in distributions
    }
    params = {name: own.encode(values[name]) for name, own in dimensions.items()}
    return params, {name: own.table for name, own in dimensions.items()}


def _report(
    trial: FrozenTrial, state: TrialState, values: Sequence[float] | None, error: object = None
) -> Report:
    """A trial as the engine takes it. The result comes apart, as `after_trial` has it."""
    params, space = _setting(trial)
    result: float | str
    if state == TrialState.COMPLETE and values:
        result = values[0]
    elif state == TrialState.PRUNED:
        # Its last value is from part of the training, and cannot be ranked with the others.
        result = "pruned" if trial.last_step is None else f"pruned at step {trial.last_step}"
    else:
        result = "the objective gave no value" if error is None else repr(error)
    ended = trial.datetime_complete or datetime.now()
    seconds = (ended - (trial.datetime_start or ended)).total_seconds()
    return {
        "number": trial.number,
        "params": params,
        "space": space,
        "result": result,
        # A trial that was added has no time, and a clock may have been put back.
        "seconds": seconds if seconds > 0 else None,
        "step": trial.last_step,
    }
