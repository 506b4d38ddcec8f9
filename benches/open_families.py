"""Families of tasks on which any setting may be tried, and not only a table's rows.

A target has 12 other tasks of its family as history, with 40 random trials each or with 30 of the
tuner's own. Regret is 100 (best - lowest) / (a random setting's median - lowest).
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tuners import Params, number, start

TARGETS, PAST, TRIALS = 12, 12, 30
#: YAHPO Gym's inputs in order: a constant, or the low, the high and whether the scale is log.
INPUTS: dict[str, list[Any]] = {
    "lcbench": [
        *(51, (16, 512, True), (1e-4, 0.1, True), (0.1, 0.99, False), (1e-5, 0.1, False)),
        *((1, 4, False), (64, 1024, True), (0.0, 1.0, False)),
    ],
    "xgboost": [
        *((8, 2980, True), (1e-3, 1.0, True), (5e-5, 7.0, True), (1e-3, 1e3, True)),
        *((1e-3, 1e3, True), (0.1, 1.0, False), (1, 15, False), (2.8, 148.0, True)),
        *((0.01, 1.0, False), (0.01, 1.0, False), 0, 0, 1.0, 10),
    ],
}

Array = NDArray[np.float64]
Function = Callable[[Array], float]
Trials = list[tuple[Params, float]]


@dataclass
class Task:
    """A function on the unit cube."""

    function: Function
    width: int
    median: float
    lowest: float


def survey(function: Function, width: int, descend: bool) -> tuple[float, float]:
    """The median of random settings, and the lowest value: by descent, or else 0."""
    rng = np.random.default_rng(0)
    points = rng.random((1500, width))
    values = np.array([function(x) for x in points])
    ends = []
    for row in values.argsort()[: 4 if descend else 0]:
        x, value = points[row], float(values[row])
        for size in np.geomspace(0.3, 0.02, 500):
            moved = (x + size * rng.normal(size=width) * (rng.random(width) < 0.4)).clip(0, 1)
            if (new := function(moved)) < value:
                x, value = moved, new
        ends.append(value)
    return float(np.median(values)), min(ends, default=0.0)


def surrogates(folder: Path) -> tuple[list[Function], int]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(folder / "model.onnx", options)
    codes, inputs = json.loads((folder / "encoding.json").read_text()), INPUTS[folder.name]
    fixed = {"booster": "gbtree", "num.impute.selected.cpo": "impute.mean"}
    rest = [codes[column][value] for column, value in fixed.items() if column in codes]

    def value(low: float, high: float, log: bool, share: float) -> float:
        exact = low * (high / low) ** share if log else low + share * (high - low)
        return round(exact) if isinstance(low, int) else exact

    def function(code: int, x: Array) -> float:
        shares = iter(x.tolist())
        row = [value(i[0], i[1], i[2], next(shares)) if isinstance(i, tuple) else i for i in inputs]
        given = {"x_cat": np.array([[code, *rest]], "i4"), "x_cont": np.array([row], "f4")}
        outputs = model.run(None, given)[0][0]
        return float(100 - outputs[1] if folder.name == "lcbench" else 1 - outputs[0])

    tasks = codes["OpenML_task_id" if folder.name == "lcbench" else "task_id"]
    ids = np.random.default_rng(0).permutation([c for k, c in tasks.items() if k != "#na#"])
    width = sum(isinstance(own, tuple) for own in inputs)
    return [partial(function, code) for code in ids[: PAST + TARGETS]], width


def shifted(shape: str, width: int) -> list[Function]:
    """Each task's optimum is the family's, moved by N(0, 0.06) in every dimension."""
    rng = np.random.default_rng(width)
    middle, turn = rng.uniform(0.15, 0.85, width), np.linalg.qr(rng.normal(size=(width, width)))[0]
    weights = np.geomspace(1, 0.02, width)

    def function(centre: Array, x: Array) -> float:
        z = x - centre
        return float(z @ z if shape == "bowl" else np.sqrt(weights @ (turn @ z) ** 2))

    centres = ((middle + rng.normal(0, 0.06, width)).clip(0, 1) for _ in range(PAST + TARGETS))
    return [partial(function, centre) for centre in centres]


@cache
def family(name: str, data: Path, scratch: Path) -> list[Task]:
    if name in INPUTS:
        functions, width = surrogates(data / "surrogates" / name)
    else:
        width = int(name.split("-")[1])
        functions = shifted(name.split("-")[0], width)
    surveys = scratch / f"{name}.json"
    if not surveys.exists():
        surveys.write_text(json.dumps([survey(f, width, name in INPUTS) for f in functions]))
    known = json.loads(surveys.read_text())
    return [Task(function, width, *own) for function, own in zip(functions, known, strict=True)]


def tune(kind: str, task: Task, past: list[Trials], seed: int) -> Trials:
    space = {f"x{axis}": number(0.0, 1.0) for axis in range(task.width)}
    tuner, trials = start(kind, space, seed, past), []
    for _ in range(TRIALS):
        trial, params = tuner.ask()
        trials.append((params, task.function(np.array([params[name] for name in space]))))
        tuner.tell(trial, trials[-1][1])
    return trials


def regrets(tasks: list[Task], kind: str, history: str, seeds: int) -> list[float]:
    """The mean after each trial. `history` is random, own or none."""
    curves = []
    for seed in range(seeds):
        rng, past = np.random.default_rng(seed), list[Trials]()
        for place, task in enumerate(tasks[index] for index in rng.permutation(len(tasks))):
            if place >= PAST or history == "own":
                trials = tune(kind, task, past[-PAST:], 100 * seed + place)
            if place >= PAST:
                bests = np.minimum.accumulate([value for _, value in trials])
                curves.append(100 * (bests - task.lowest) / (task.median - task.lowest))
            if history == "random":
                trials = [
                    ({f"x{axis}": own for axis, own in enumerate(x.tolist())}, task.function(x))
                    for x in rng.random((40, task.width))
                ]
            if history != "none":
                past.append(trials)
    return list(np.mean(curves, axis=0))
