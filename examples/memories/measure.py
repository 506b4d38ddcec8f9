"""Chooses a task's next setting and trains it."""

import importlib
import time
import warnings
import zlib
from typing import Any

import numpy as np
import optuna
from datasets import Data
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from scipy.stats import qmc
from tasks import Task, imbalanced_losses, losses
from trainers import TRAINERS, Setting

Json = dict[str, Any]

#: After this many Sobol points, two settings in three are TPE's: half of all at 100.
EXPLORING = 24
#: A curve is kept at these steps and at its last.
STEPS = [1, 2, 4, 8, 16, 25, 40, 64, 100, 160, 250, 400, 640]

optuna.logging.set_verbosity(optuna.logging.WARNING)


def _distribution(table: Json) -> BaseDistribution:
    if table["type"] == "choice":
        return CategoricalDistribution(table["values"])
    kind = IntDistribution if table["type"] == "int" else FloatDistribution
    return kind(table["low"], table["high"], log=table.get("log", False))


def _quantile(table: Json, share: float) -> Any:
    if table["type"] == "choice":
        return table["values"][int(share * len(table["values"]))]
    slack = 0.499 if table["type"] == "int" else 0.0
    space = np.geomspace if table.get("log") else np.linspace
    value = space(table["low"] - slack, table["high"] + slack, 1001)[round(1000 * share)]
    return round(value) if slack else float(value)


def _followed(curves: dict[str, list[float]]) -> list[float]:
    """Average precision hardly depends on the weight of a class, which is drawn at random."""
    return curves.get("average_precision") or next(iter(curves.values()))


def _tuned(space: Json, length: str, trials: list[Json], seed: int) -> Setting:
    """TPE's suggestion, given that each earlier training could have ended at its best step."""
    distributions = {name: _distribution(table) for name, table in space.items()}
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True))
    for trial in trials:
        params = {name: trial["params"].get(name, space[name].get("high")) for name in space}
        loss = min(_followed(trial["curves"]))
        if length in space:
            curve = zip(_followed(trial["curves"]), trial["steps"], strict=True)
            loss, params[length] = min(point for point in curve if point[1] >= space[length]["low"])
        study.add_trial(optuna.create_trial(params=params, distributions=distributions, value=loss))
    return study.ask(distributions).params


def next_setting(space: Json, length: str, task: Task, trials: list[Json]) -> Setting:
    index, seed = len(trials), zlib.crc32(task.name.encode())
    if index >= EXPLORING and index % 3:
        setting = _tuned(space, length, trials, (seed + index) % 2**32)
    else:
        drawn = index if index < EXPLORING else EXPLORING + (index - EXPLORING) // 3
        shares = qmc.Sobol(len(space), seed=seed).random_base2(9)[drawn]
        setting = {name: _quantile(space[name], u) for name, u in zip(space, shares, strict=True)}
    active = {
        name: value
        for name, value in setting.items()
        if all(setting[parent] in values for parent, values in space[name].get("when", {}).items())
    }
    return {name: _short(v, 3) if isinstance(v, float) else v for name, v in active.items()}


def _short(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")


def _weight(name: str, train: Data, seed: int) -> Setting:
    """The rarer class's weight, as a power of the odds. In some of the trials it has none."""
    chance = np.random.default_rng(seed)
    if name == "class_weight":
        return {name: "balanced"} if chance.random() < 0.5 else {}
    weight = (1 / train.target.mean() - 1) ** chance.uniform(-0.6, 1.5)
    return {name: _short(weight, 3)} if chance.random() < 0.8 else {}


def next_trial(model: Json, task: Task, trials: list[Json]) -> Json:
    """One more trial of a task: its setting, its curves and its CPU time."""
    length, plan = model.get("steps", ""), model["measuring"]
    train, unseen = task.split()
    space = model["space"].copy()
    for scope in ("all", task.group, train.kind):
        space |= plan.get(scope, {})
    space = {name: table for name, table in space.items() if table}
    # Training on large sets is dear, so it ends when it no longer helps.
    ends_early = task.group == "large"
    longest = space.pop(length)["high"] if ends_early else None
    score = imbalanced_losses if task.group == "imbalanced" else losses
    curves: dict[str, list[float]] = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        params = next_setting(space, length, task, trials)
        if task.group == "imbalanced":
            params |= _weight(plan["weight"], train, zlib.crc32(task.name.encode()) + len(trials))
        last = longest or params.pop(length, 1)
        steps = [step for step in STEPS if step < last] + [last]
        trainer, package = TRAINERS[model["name"]]
        # The first trial's time must not include the import.
        importlib.import_module(package)
        seconds, began = 0.0, time.process_time()
        for step, predicted in zip(
            steps, trainer(params, train, unseen.features, steps), strict=True
        ):
            seconds += time.process_time() - began
            for metric, loss in score(predicted, unseen).items():
                curves.setdefault(metric, []).append(_short(loss, 4) if loss < 1e9 else 1e9)
            curve = _followed(curves)
            if ends_early and step >= 25 and curve[-1] >= curve[-2]:
                break
            began = time.process_time()
    trial = {"params": params, "seconds": _short(seconds, 3)}
    if length:
        params[length] = step
        trial["steps"] = steps[: len(curve)]
    return trial | {"curves": curves}
