"""Optuna's trials in scot's terms."""

import math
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
#: What starts the key of a constraint that the sampler itself has given Optuna.
OWN_CONSTRAINT = "scot "


def dimension_of(distribution: BaseDistribution) -> Dimension:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(distribution.choices)
    if isinstance(distribution, FloatDistribution | IntDistribution):
        whole = isinstance(distribution, IntDistribution)
        low, high, step = distribution.low, distribution.high, distribution.step
        return between(low, high, whole=whole, log=distribution.log, step=step)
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


def _metric_names(study: Study) -> list[str] | None:
    # Hyperband shows a sampler a view of the study that hides them.
    return getattr(study, "_study", study).metric_names


def objectives_of(study: Study) -> dict[str, Direction]:
    """The directions by the metrics' names, which are those of Optuna's data frame by default."""
    names = _metric_names(study) or [f"values_{index}" for index in range(len(study.directions))]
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
    if values and (len(values) > 1 or _metric_names(study)):
        metrics.update(zip(objectives_of(study), values, strict=False))
    return metrics


def _constraints(trial: FrozenTrial) -> dict[str, float]:
    listed = {str(key): own for key, own in enumerate(trial.system_attrs.get(CONSTRAINTS) or ())}
    keyed = {
        key.removeprefix(f"{CONSTRAINTS}:"): own
        for key, own in trial.system_attrs.items()
        if key.startswith(f"{CONSTRAINTS}:")
    }
    return {key: own for key, own in (listed | keyed).items() if not key.startswith(OWN_CONSTRAINT)}


def steps_of(trial: FrozenTrial, skipped: int = 0) -> list[tuple[int, float]]:
    """A trial's intermediate values in the order in which they came, but for the first few."""
    return list(trial.intermediate_values.items())[skipped:]


def report_of(
    study: Study,
    trial: FrozenTrial,
    state: TrialState,
    values: Sequence[float] | None,
    error: object = None,
) -> Report:
    """A trial as the engine takes it. The result comes apart, as `after_trial` has it."""
    params, space = setting_of(trial)
    is_complete = state == TrialState.COMPLETE
    failure = "the objective gave no value" if error is None else repr(error)
    ended = trial.datetime_complete or datetime.now()
    seconds = (ended - (trial.datetime_start or ended)).total_seconds()
    return {
        "number": trial.number,
        "params": params,
        "space": space,
        "result": values[0]
        if is_complete and values
        else None
        if state == TrialState.PRUNED
        else failure,
        "metrics": metrics_of(study, trial, values if is_complete else None),
        "constraints": _constraints(trial),
        # A trial that was added has no time, and a clock may have been put back.
        "seconds": seconds if 0 < seconds < math.inf else None,
        "curve": steps_of(trial),
    }
