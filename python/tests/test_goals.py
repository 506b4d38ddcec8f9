"""Several objectives, and constraints."""

import contextlib
import copy
import math

import optuna
import pytest
from ray import tune

from scot_tuner import History, Tuner
from scot_tuner.optuna import ScotSampler
from scot_tuner.ray import ScotSearch

SPACE = {name: {"type": "float", "low": 0.0, "high": 1.0} for name in "xy"}


def trade_off(params):
    return {"error": params["x"] + params["y"], "speed": params["x"] - params["y"]}


def numbers(trials):
    return sorted(trial["number"] for trial in trials)


def test_a_tuner_has_a_feasible_front():
    objectives = ["error:min", "speed:max"]
    tuner = Tuner("study", SPACE, task="t", objectives=objectives, constraints=["speed>=0.2"])
    best = tuner.optimize(trade_off, 20)
    assert len(tuner.front()) > 3 and best["number"] in numbers(tuner.front())
    assert all(trial["metrics"]["speed"] >= 0.2 for trial in tuner.front())
    with pytest.raises(ValueError, match="no constraint"):
        Tuner("study", SPACE, task="t", constraints=["speed>0.2"])


@pytest.mark.skipif(not hasattr(optuna.Trial, "set_constraint"), reason="Optuna is too old")
def test_the_front_is_optunas_own_and_survives_an_import(tmp_path):
    def objective(trial):
        params = {name: trial.suggest_float(name, 0, 1) for name in "xy"}
        trial.set_constraint("x", params["x"] - 0.7)
        return list(trade_off(params).values())

    sampler, file = ScotSampler(History(), "study"), tmp_path / "optuna.db"
    study = optuna.create_study(
        study_name="t",
        storage=f"sqlite:///{file}",
        directions=["minimize", "maximize"],
        sampler=sampler,
    )
    study.optimize(objective, 15)
    imported = History()
    imported.import_file(file, study="study")
    for history in (sampler.history, imported):
        assert numbers(history.front("study", "t")) == sorted(t.number for t in study.best_trials)


@pytest.mark.parametrize(
    "way",
    [{"constraints": ["total<=1"]}, {"constraints_func": lambda t: [t.user_attrs["total"] - 1]}],
)
def test_the_best_under_a_constraint_is_feasible_and_near_the_bound(way):
    def objective(trial):
        x = [trial.suggest_float(name, 0, 1) for name in "abcd"]
        trial.set_user_attr("total", sum(x))
        return sum((own - 0.7) ** 2 for own in x)

    sampler = ScotSampler(History(), "study", "t", **way)
    study = optuna.create_study(sampler=sampler)
    study.optimize(objective, 40)
    assert study.best_trial.user_attrs["total"] <= 1 and study.best_value < 0.85
    assert sampler.history.best("study", "t")["value"] == study.best_value


@pytest.mark.parametrize(
    "way",
    [
        {"constraints": ["margin>=0"]},
        {"constraints_func": lambda t: [-t.user_attrs["margin"]]},
        {"constraints_func": lambda t: [-int(t.user_attrs["margin"])]},
        {"constraints": ["margin>=0", "seconds<=99"], "constraints_func": lambda _: [0]},
    ],
)
@pytest.mark.filterwarnings("ignore:a trial is stored as failed")
def test_a_trial_whose_constraint_has_no_value_is_not_the_best(way):
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        trial.set_user_attr("margin", math.nan if x < 0.5 else 1)
        return x

    sampler = ScotSampler(History(), "study", "t", **way)
    study = optuna.create_study(sampler=sampler)
    for x in (0.9, 0.1, 0.7):
        study.enqueue_trial({"x": x})
        with contextlib.suppress(ValueError):
            study.optimize(objective, 1)
    assert study.best_value == sampler.history.best("study", "t")["value"] == 0.7
    optuna.Study(study.study_name, study._storage, copy.copy(sampler)).ask()
    assert len(sampler.history.trials("study", "t")) == 3


def test_rays_searcher_takes_several_metrics():
    space = {name: tune.uniform(0, 1) for name in "xy"}
    search = ScotSearch(
        space, ["error", "speed"], ["min", "max"], study="s", task="t", constraints=["error<=0.9"]
    )
    for name in map(str, range(15)):
        search.on_trial_complete(name, trade_off(search.suggest(name)))
    front = search.history.front("s", "t")
    assert len(front) > 2 and all(trial["value"] <= 0.9 for trial in front)
