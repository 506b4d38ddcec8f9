"""scot and Optuna's samplers behind one ask and tell."""

from collections.abc import Sequence
from typing import Any

import optuna

from scot_tuner import History, Tuner

Params = dict[str, Any]
Space = dict[str, dict[str, Any]]
Past = Sequence[list[tuple[Params, float]]]


def number(low: float, high: float, log: bool = False) -> dict[str, Any]:
    return {
        "type": "int" if isinstance(low, int) else "float",
        "low": low,
        "high": high,
        "log": log,
    }


def choice(*values: object) -> dict[str, Any]:
    return {"type": "choice", "values": list(values)}


def sampler(kind: str, seed: int) -> optuna.samplers.BaseSampler:
    if kind == "gp":
        return optuna.samplers.GPSampler(seed=seed, n_startup_trials=5)
    if kind == "nsga-ii":
        return optuna.samplers.NSGAIISampler(seed=seed)
    return optuna.samplers.TPESampler(seed=seed)


def suggest(trial: optuna.Trial, space: Space) -> Params:
    for name, own in space.items():
        if any(trial.params[it] not in values for it, values in own.get("when", {}).items()):
            continue
        if own["type"] == "choice":
            trial.suggest_categorical(name, own["values"])
        else:
            draw = trial.suggest_int if own["type"] == "int" else trial.suggest_float
            draw(name, own["low"], own["high"], log=own.get("log", False))
    return trial.params


class Scot:
    def __init__(self, space: Space, seed: int, past: Past = (), **options: Any) -> None:
        history = History()
        for index, trials in enumerate(past):
            history.add_task("s", "minimize", f"past{index}", trials)
        self.tuner = Tuner(
            "s", space, task="t", history=history, seed=seed, model="none", **options
        )
        self.enqueue, self.tell, self.step = self.tuner.enqueue, self.tuner.tell, self.tuner.step

    def ask(self) -> tuple[Any, Params]:
        trial = self.tuner.ask()
        assert trial is not None
        return trial, trial["params"]


class Optuna:
    """It starts with the winners of the five newest past tasks, as a practised user would."""

    def __init__(
        self, kind: str, space: Space, seed: int, past: Past = (), pruner: Any = None
    ) -> None:
        self.space, own = space, sampler(kind, seed)
        self.study = optuna.create_study(study_name=f"s{seed}", sampler=own, pruner=pruner)
        self.enqueue, self.tell = self.study.enqueue_trial, self.study.tell
        for trials in past[-5:]:
            self.enqueue(min(trials, key=lambda trial: trial[1])[0])

    def ask(self) -> tuple[Any, Params]:
        trial = self.study.ask()
        return trial, suggest(trial, self.space)

    def step(self, trial: optuna.Trial, step: int, value: float) -> bool:
        trial.report(value, step)
        if is_stopped := trial.should_prune():
            self.study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        return is_stopped


def start(kind: str, space: Space, seed: int, past: Past = ()) -> Scot | Optuna:
    return Optuna(kind, space, seed, past) if kind in ("tpe", "gp") else Scot(space, seed, past)
