"""Ray Tune's search spaces: domains anywhere in nested dicts, lists and choices."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from ray.tune.search.sample import (
    Categorical,
    Domain,
    Float,
    Integer,
    LogUniform,
    Normal,
    Quantized,
)

from scot_tuner._dimensions import TAIL, Choice, Dimension, Ladder, Layout, When, between, listed
from scot_tuner._records import Params, Value

#: A finer quantised log range is thinned, evenly on its own scale, to about this many values.
_MOST_RUNGS = 4096


@dataclass
class _Slot:
    """The place of a parameter in a config."""

    name: str
    #: For a choice whose options have parameters of their own: each option's template.
    branches: dict[Value, Any] | None = None


class RaySpace:
    """A Ray space as a layout, and a template of its configs. Names are paths such as `net/lr`."""

    def __init__(self, space: dict[str, Any]) -> None:
        self.layout = Layout()
        self._template = self._parse(space, "", {})

    def _parse(self, node: Any, path: str, when: When) -> Any:
        if _is_grid(node):
            raise ValueError(f"parameter `{path}`: a searcher cannot run a grid; use tune.choice")
        if isinstance(node, Categorical) and has_domain(node.categories):
            names = _branch_names(node.categories)
            name = self.layout.add(path, Choice(names), when)
            # An option that is itself a domain needs a name other than the choice's.
            branches = {
                own: self._parse(
                    option, path + "/value" * isinstance(option, Domain), {name: [own]}
                )
                for own, option in zip(names, node.categories, strict=True)
            }
            return _Slot(name, branches)
        if isinstance(node, Domain):
            return _Slot(self.layout.add(path, _dimension(path, node), when))
        if not has_domain(node):
            return node
        prefix = f"{path}/" if path else ""
        return _like(
            node, (self._parse(item, f"{prefix}{key}", when) for key, item in _items(node))
        )

    def decode(self, params: Params) -> Any:
        """The config of a setting."""

        def fill(node: Any) -> Any:
            if not isinstance(node, _Slot):
                return (
                    _like(node, (fill(item) for _, item in _items(node))) if _items(node) else node
                )
            if node.branches:
                return fill(node.branches[params[node.name]])
            return self.layout.dimensions[node.name].decode(params[node.name])

        return fill(self._template)

    def encode(self, config: dict[str, Any]) -> Params:
        """The setting of a config, which may be partial."""
        params = self._match(self._template, config)
        if params is None:
            raise ValueError(f"the config {config} does not fit the search space")
        return params

    def _match(self, node: Any, given: Any, *, exact: bool = False) -> Params | None:
        """Within a branch the constants must agree too, since they tell the branches apart."""
        if isinstance(node, _Slot) and node.branches:
            for own, branch in node.branches.items():
                if (params := self._match(branch, given, exact=True)) is not None:
                    return {node.name: own, **params}
            return None
        if isinstance(node, _Slot):
            return {node.name: self.layout.dimensions[node.name].encode(given)}
        if not _items(node):
            return {} if not exact or node == given else None
        children, params = dict(_items(node)), {}
        for key, item in _items(given):
            found = self._match(children[key], item, exact=exact) if key in children else None
            if found is None:
                return None
            params.update(found)
        return params if _items(given) or given == {} else None


def _items(node: Any) -> list[tuple[Any, Any]]:
    if isinstance(node, dict):
        return list(node.items())
    return list(enumerate(node)) if type(node) in (list, tuple) else []


def _like(node: Any, items: Iterable[Any]) -> Any:
    return dict(zip(node, items, strict=True)) if isinstance(node, dict) else type(node)(items)


def _is_grid(node: Any) -> bool:
    return isinstance(node, dict) and list(node) == ["grid_search"]


def has_domain(node: Any) -> bool:
    """Whether anything in here is left to choose."""
    is_open = isinstance(node, Domain) or _is_grid(node)
    return is_open or any(has_domain(item) for _, item in _items(node))


def _branch_names(options: list[Any]) -> list[Value]:
    """A word that tells dicts apart, such as each one's `kernel`, or else their places."""
    for key, _ in _items(options[0]):
        words = [dict(_items(option)).get(key) for option in options]
        if len({word for word in words if isinstance(word, str)}) == len(options):
            return words
    return list(range(len(options)))


def _dimension(path: str, domain: Any) -> Dimension:
    if isinstance(domain, Categorical):
        return listed(domain.categories)
    if not isinstance(domain, Float | Integer):
        raise ValueError(
            f"parameter `{path}`: {type(domain).__name__} has no range to search; "
            "give tune.sample_from in param_space, where Ray works it out"
        )
    sampler: Any = domain.sampler
    step = None
    if isinstance(sampler, Quantized):
        sampler, step = sampler.sampler, sampler.q
    whole, log = isinstance(domain, Integer), isinstance(sampler, LogUniform)
    low, high = domain.lower, domain.upper
    if isinstance(sampler, Normal):
        low, high = map(NormalDist(sampler.mean, sampler.sd).inv_cdf, (TAIL, 1 - TAIL))
    if whole and step in (None, 1):
        # Ray leaves the upper bound out, except with a step above 1.
        return between(low, high - 1, whole=True, log=log)
    if step is None:
        return between(low, high, whole=False, log=log)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)

    def multiple(index: int) -> Any:
        return int(index * step) if whole else float(f"{index * step:.15g}")

    if not log or first >= last:
        return between(multiple(first), multiple(last), whole=whole, step=step)
    ratio = (last / first) ** (1 / _MOST_RUNGS)
    indices = {round(first * ratio**rung) for rung in range(_MOST_RUNGS + 1)}
    return Ladder(map(multiple, indices), log=True)
