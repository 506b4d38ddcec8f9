"""Optuna's trials in scot's terms."""

from collections.abc import Sequence
from datetime import datetime
from numbers import Real

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from scot_tuner._dimensions import Choice, Dimension, between
from scot_tuner._records import Direction, Params, Report, Table

#: Among a trial's system attributes: a list of constraints, and with `:KEY` a single one.
CONSTRAINTS = "constraints"
#: How many at the end of that list are the sampler's `constraints`, which the engine has already.
OWN_CONSTRAINTS = "scot:constraints"


def dimension_of(distribution: BaseDistribution) -> Dimension:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(distribution.choices)
    if isinstance(distribution, FloatDistribution | IntDistribution):
        is_whole = isinstance(distribution, IntDistribution)
        low, high, step = distribution.low, distribution.high, distribution.step
        return between(low, high, whole=is_whole, log=distribution.log, step=step)
    raise TypeError(f"expected an Optuna distribution, not {type(distribution).__name__}")


def setting_of(trial: FrozenTrial) -> tuple[Params, dict[str, Table]]:
    """A trial's values so far as a history stores them, and the parameters that it declared."""
    # Another thread may be adding to them.
    values, distributions = dict(trial.params), dict(trial.distributions)
    dimensions = {
        name: dimension_of(distributions[name]) for name in values if name in distributions
    }
    params = {name: own.encode(values[name]) for name, own in dimensions.items()}
    return params, {name: own.table for name, own in dimensions.items()}


def whole(study: Study) -> Study:
    """Hyperband shows a sampler a view of the study that hides most of it."""
    return getattr(study, "_study", study)


def objectives_of(study: Study) -> dict[str, Direction]:
    """The directions by the metrics' names, which are those of Optuna's data frame by default."""
    names = whole(study).metric_names or [
        f"values_{index}" for index in range(len(study.directions))
    ]
    return {
        name: "maximize" if direction == StudyDirection.MAXIMIZE else "minimize"
        for name, direction in zip(names, study.directions, strict=True)
    }


def metrics_of(
    study: Study, trial: FrozenTrial, values: Sequence[float] | None
) -> dict[str, float]:
    """The user attributes that are numbers, and the values if they have names."""
    metrics = {
        name: float(value)
        for name, value in trial.user_attrs.items()
        if isinstance(value, Real) and not isinstance(value, bool) and name.strip()
    }
    if values and (len(values) > 1 or whole(study).metric_names):
        metrics.update(zip(objectives_of(study), values, strict=False))
    return metrics


def _constraints(trial: FrozenTrial) -> dict[str, float]:
    listed = trial.system_attrs.get(CONSTRAINTS) or ()
    count = len(listed) - trial.system_attrs.get(OWN_CONSTRAINTS, 0)
    keyed = {
        key.removeprefix(f"{CONSTRAINTS}:"): own
        for key, own in trial.system_attrs.items()
        # Studies that version 0.1.1 ran have the sampler's own under such keys.
        if key.startswith(f"{CONSTRAINTS}:") and not key.startswith(f"{CONSTRAINTS}:scot ")
    }
    return {str(key): own for key, own in enumerate(listed[:count])} | keyed


def seconds_of(trial: FrozenTrial) -> float | None:
    """None for a trial that was added, or if a clock was put back."""
    ended = trial.datetime_complete or datetime.now()
    seconds = (ended - (trial.datetime_start or ended)).total_seconds()
    return seconds if seconds > 0 else None


def report_of(
    study: Study,
    trial: FrozenTrial,
    state: TrialState,
    values: Sequence[float] | None,
    error: object = None,
) -> Report:
    """A trial as the engine takes it. The result comes apart, as `after_trial` has it."""
    params, space = setting_of(trial)
    is_complete, names = state == TrialState.COMPLETE, whole(study).metric_names
    failure = "the objective gave no value" if error is None else repr(error)
    result: float | dict[str, float] | str | None = None if state == TrialState.PRUNED else failure
    if is_complete and values:
        result = {names[0]: values[0]} if names else values[0]
    return {
        "number": trial.number,
        "params": params,
        "space": space,
        "result": result,
        "metrics": metrics_of(study, trial, values if is_complete else None),
        "constraints": _constraints(trial),
        "seconds": seconds_of(trial),
        "curve": list(trial.intermediate_values.items()),
    }
