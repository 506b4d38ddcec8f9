"""Defaults, inequalities, noise and advice, through `Tuner` and the adapters."""

import random

import optuna
import pytest
from ray import tune

from scot_tuner import Tuner
from scot_tuner.optuna import ScotPruner, ScotSampler
from scot_tuner.ray import ScotSearch

SQUARE = {name: {"type": "float", "low": 0.0, "high": 1.0} for name in "xy"}


def bowl(trial):
    return (trial.suggest_float("x", 0, 1) - 0.3) ** 2 + (trial.suggest_float("y", 0, 1) - 1.4) ** 2


def study_of(sampler, objective=bowl, trials=20, **options):
    study = optuna.create_study(sampler=sampler, **options)
    study.optimize(objective, trials)
    return study


@pytest.mark.parametrize("space", [None, SQUARE])
def test_the_default_is_the_first_trial_and_is_never_pruned(space):
    def objective(trial):
        for step in range(1, 11):
            trial.report(value := bowl(trial) + 1 / step, step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return value

    sampler = ScotSampler(default={"x": 0.9, "y": 0.1}, search_space=space)
    first, *rest = study_of(sampler, objective, pruner=ScotPruner(sampler, min_steps=2)).trials
    assert first.params == {"x": 0.9, "y": 0.1} and first.value is not None
    assert all(trial.params != first.params and trial.last_step > 2 for trial in rest)


@pytest.mark.parametrize("constraint", ["y <= x", "x + 2*y <= 0.5", "y<=0.2"])
def test_no_trial_of_optuna_breaks_an_inequality(constraint):
    for seed in range(4):
        study = study_of(ScotSampler(seed=seed, constraints=[constraint]), trials=12)
        assert all(eval(constraint, dict(trial.params)) for trial in study.trials)
        assert study.best_value == min(trial.value for trial in study.trials)


def test_a_noisy_sampler_repeats_settings_and_knows_better_than_the_luckiest_run():
    sampler, luck = ScotSampler(noisy=True), random.Random(0)
    study = study_of(sampler, lambda trial: bowl(trial) + luck.gauss(0, 0.1), 40)
    best = sampler.best()
    runs = [trial for trial in study.trials if trial.params == best["params"]]
    assert best["estimate"]["runs"] == len(runs) > 1 and best["value"] > study.best_value


def test_every_front_end_stops_once_it_has_converged_and_gives_advice():
    def loss(params):
        return bowl(optuna.trial.FixedTrial(params))

    tuner = Tuner("s", SQUARE, task="t", until_converged=True)
    tuner.optimize(loss)
    sampler = ScotSampler(until_converged=True)
    assert tuner.stop == "converged" and len(study_of(sampler, trials=100).trials) < 50
    space = {name: tune.uniform(0, 1) for name in "xy"}
    search = ScotSearch(space, "loss", "min", until_converged=True)
    for name in map(str, range(50)):
        if (config := search.suggest(name)) != search.FINISHED:
            search.on_trial_complete(name, {"loss": loss(config)})
    assert config == search.FINISHED
    for advice in (tuner.advice(), sampler.advice(), search.advice()):
        assert advice["widen"] == [{"parameter": "y", "side": "high"}]
        assert advice["chance_of_gain"] < 0.5


def test_a_list_comes_back_as_a_list():
    space = {"layers": {"type": "choice", "values": [(64, 32), [8]], "default": [8]}}
    tuner = Tuner("s", space, task="t")
    assert tuner.optimize(lambda params: -len(params["layers"]), 5)["params"]["layers"] == [64, 32]
    assert tuner.trials()[0]["params"] == {"layers": [8]}
