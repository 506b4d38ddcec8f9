"""Fits how the best setting moves with the rows, from the sets that a memory has at several sizes.

    python examples/memories/trend.py lightgbm leaves boosting

Each named input is taken to act alike on any data once it is divided by a power of the rows. The
powers are those with which a model of each task best ranks the trials of the same set at its other
sizes. They are printed as changes to the powers in the model's file, where they belong.

It also prints the power of the first input that would make the last one, at the step where a curve
turns, independent of it.
"""

import argparse
import gzip
import json
import math
import operator
import warnings
from collections import defaultdict
from collections.abc import Callable
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
from build import MEMORIES
from datasets import Array
from measure import Json
from scipy.optimize import minimize
from scipy.stats import norm, rankdata
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel

OPERATORS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "log": math.log,
    "min": min,
    "max": max,
}


def value(formula: Any, known: dict[str, float]) -> float:
    if isinstance(formula, list):
        return OPERATORS[formula[0]](value(formula[1], known), value(formula[2], known))
    return known[formula] if isinstance(formula, str) else float(formula)


def readings(model: Json, task: Json) -> tuple[Array, Array]:
    """Each trial at its best step: the logs of its inputs, and the normal score of its loss."""
    known = {size: task["profile"][size] for size in ("rows", "dimension")} | {"odds": 1.0}
    for rule in model["parameters"]:
        usual = rule.get("words", {}).get(json.dumps(rule["defaults"][0]), rule["defaults"][0])
        known[rule["name"]] = 1.0 if isinstance(usual, dict | str) else float(usual)
    formulas = [model["formulas"].get(name, name) for name, own in model["inputs"].items()]
    are_logs = [own.get("log", False) for own in model["inputs"].values()]
    points = []
    for trial in task["trials"]:
        step = trial["steps"][np.argmin(trial["losses"][0])]
        given = known | trial["params"] | {model["steps"]: step}
        inputs = [value(formula, given) for formula in formulas]
        points.append([math.log(x) if log else x for x, log in zip(inputs, are_logs, strict=True)])
    ranks = rankdata([min(trial["losses"][0]) for trial in task["trials"]])
    return np.array(points), norm.ppf((ranks - 0.5) / len(ranks))


def trade_off(model: Json, tasks: list[Json], first: str, last: str) -> float:
    """The median over the tasks, each by least squares beside the other inputs."""
    names, powers = list(model["inputs"]), []
    others = [own for own in names if own != last]
    for task in tasks:
        turns = [0 < np.argmin(own["losses"][0]) < len(own["steps"]) - 1 for own in task["trials"]]
        if sum(turns) >= 15 and not task["name"].endswith(":imbalanced"):
            points = readings(model, task)[0][turns]
            points, column = points - points.mean(0), names.index(last)
            slopes = np.linalg.lstsq(np.delete(points, column, 1), points[:, column])[0]
            powers.append(-slopes[others.index(first)])
    return float(np.median(powers))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--memories", type=Path, default=MEMORIES)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    packed = (args.memories / f"{args.model}.scot").read_bytes()
    model, *tasks = map(json.loads, gzip.decompress(packed).splitlines())
    sets = defaultdict(list)
    for task in tasks:
        source, _, size = task["name"].partition(":")
        if size == "" or size.isdigit():
            sets[source].append((task["profile"]["rows"], *readings(model, task)))
    spans = np.vstack([points for sizes in sets.values() for _, points, _ in sizes]).std(0) + 1e-9
    pairs = []
    for sizes in filter(lambda sizes: len(sizes) > 1, sets.values()):
        kernel = Matern(4 * spans, np.outer(spans, [1.5, 50]), nu=2.5) * 2 + WhiteKernel(0.1)
        fitted = [(own, GaussianProcessRegressor(kernel).fit(*own[1:])) for own in sizes]
        pairs += [
            (gp, math.log(b[0] / a[0]), *b[1:]) for (a, gp), (b, _) in permutations(fitted, 2)
        ]
    axes = np.array([[own == name for own in model["inputs"]] for name in args.inputs])

    def disagreement(powers: Array) -> float:
        fits = [(gp.predict(x - growth * powers @ axes), y) for gp, growth, x, y in pairs]
        return -float(np.mean([np.corrcoef(*both)[0, 1] for both in fits]))

    none = np.zeros(len(axes))
    best = minimize(disagreement, none, method="L-BFGS-B", bounds=[(-1, 1)] * len(axes))
    print(f"{len(pairs)} pairs; correlation {-disagreement(none):.3f}, and then {-best.fun:.3f}")
    for name, power in zip(args.inputs, best.x, strict=True):
        print(f"{name}: {power:+.2f}")
    if len(args.inputs) > 1:
        first, *_, last = args.inputs
        print(f"{first} in {last}: {trade_off(model, tasks, first, last):+.2f}")


if __name__ == "__main__":
    main()
