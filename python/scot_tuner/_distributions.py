"""scikit-learn's `param_distributions`: dicts of lists, and SciPy's or Optuna's distributions."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from scot_tuner._dimensions import TAIL, Choice, Dimension, Layout, When, between, listed, suits_log
from scot_tuner._records import Params

#: How many values stand in for a distribution that can only be sampled.
_SAMPLES = 256


class Distributions:
    """One dict is a plain space. Several are the branches of a choice."""

    def __init__(self, given: Mapping[str, Any] | list[Mapping[str, Any]]) -> None:
        grids = [given] if isinstance(given, Mapping) else given
        if not all(isinstance(grid, Mapping) for grid in grids):
            raise TypeError("param_distributions must be a dict or a list of dicts")
        self.layout = Layout()
        #: The estimator's parameter for each stored name.
        self._targets: dict[str, str] = {}
        switch, conditions = self._branch(grids) if len(grids) > 1 else (None, [{}] * len(grids))
        for grid, when in zip(grids, conditions, strict=True):
            for name, entry in grid.items():
                if name != switch:
                    self._targets[self.layout.add(name, _dimension(name, entry), when)] = name

    def _branch(self, grids: list[Mapping[str, Any]]) -> tuple[str | None, list[When]]:
        """Adds the choice between dicts: a parameter such as `kernel` if one tells them apart."""
        for name in grids[0]:
            lists = [grid.get(name) for grid in grids]
            entries = [entry for entry in lists if isinstance(entry, list | tuple) and entry]
            choice = Choice(value for entry in entries for value in entry)
            if len(entries) == len(grids) and len(choice.values()) == sum(map(len, entries)):
                self._targets[self.layout.add(name, choice, {})] = name
                return name, [{name: [choice.encode(x) for x in entry]} for entry in entries]
        switch = self.layout.add("(grid)", Choice(range(len(grids))), {})
        return None, [{switch: [index]} for index in range(len(grids))]

    def decode(self, params: Params) -> Params:
        """A setting as `set_params` takes it."""
        return {
            target: self.layout.dimensions[name].decode(params[name])
            for name, target in self._targets.items()
            if name in params
        }


def _dimension(name: str, entry: Any) -> Dimension:
    if type(entry).__module__ == "optuna.distributions":
        # Optuna is no dependency of this adapter.
        from scot_tuner._optuna_trials import dimension_of

        return dimension_of(entry)
    if hasattr(entry, "ppf") and hasattr(entry, "support"):
        return _range(name, entry)
    if hasattr(entry, "rvs"):
        generator = np.random.RandomState(0)
        samples = [entry.rvs(random_state=generator) for _ in range(_SAMPLES)]
        return listed({repr(sample): sample for sample in samples}.values())
    if isinstance(entry, str | bytes | Mapping) or not isinstance(entry, Iterable):
        raise TypeError(
            f"parameter `{name}` must be a list or a distribution, not {type(entry).__name__}"
        )
    if isinstance(entry, range) and len(entry) > 2:
        low, high = sorted((entry[0], entry[-1]))
        return between(low, high, whole=True, step=abs(entry.step))
    return listed(entry)


def _range(name: str, distribution: Any) -> Dimension:
    family = getattr(distribution, "dist", distribution)
    if hasattr(family, "xk"):
        return listed(family.xk + (distribution.support()[0] - family.xk[0]))
    low, high = distribution.support()
    if np.isnan(low) or np.isnan(high):
        raise ValueError(f"parameter `{name}`: its distribution has invalid arguments")
    whole = hasattr(family, "pmf")
    if family.name in ("uniform", "randint"):
        return between(low, high, whole=whole)
    if family.name in ("loguniform", "reciprocal"):
        return between(low, high, whole=False, log=low > 0)
    low, middle, high = distribution.ppf([TAIL, 0.5, 1 - TAIL])
    return between(low, high, whole=whole, log=suits_log(low, middle, high))
