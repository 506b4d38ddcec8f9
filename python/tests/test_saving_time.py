"""Early stopping and time budgets."""

import time

import optuna
import pytest
from ray import tune
from ray.tune.schedulers import FIFOScheduler

from scot_tuner import History, ScotWarning, Tuner
from scot_tuner.optuna import ScotPruner, ScotSampler
from scot_tuner.ray import ScotScheduler, ScotSearch

SPACE = {"x": {"type": "float", "low": 0.0, "high": 1.0}}


def stepwise(trial):
    floor = sum((trial.suggest_float(name, 0, 1) - 0.3) ** 2 for name in "abc")
    for step in range(1, 17):
        trial.report(floor + 0.1 / step, step)
        if trial.should_prune():
            raise optuna.TrialPruned
    return floor


def test_step_stops_a_laggard_and_stores_its_curve():
    tuner = Tuner("study", SPACE, task="task", stop_early=True)
    leader, laggard = tuner.ask(), tuner.ask()
    assert not any(tuner.step(leader, step, 1 / step) for step in range(1, 21))
    tuner.tell(leader, 0.05)
    last = next(step for step in range(1, 21) if tuner.step(laggard, step, 5.0))
    stored = tuner.trial(laggard)
    assert (stored["state"], stored["value"], stored["step"]) == ("stopped", None, last)


@pytest.mark.parametrize("pruner", [ScotPruner, lambda _: optuna.pruners.SuccessiveHalvingPruner()])
def test_pruned_trials_are_stopped_ones_and_the_search_beats_tpe(pruner):
    sampler = ScotSampler(History(), "study", "task")
    study = optuna.create_study(sampler=sampler, pruner=pruner(sampler))
    study.optimize(stepwise, 40)
    states = [trial["state"] for trial in sampler.history.trials("study", "task")]
    assert states == [
        trial.state.name.lower().replace("pruned", "stopped") for trial in study.trials
    ]
    rival = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    rival.optimize(stepwise, 40)
    assert states.count("stopped") > 5 and study.best_value < rival.best_value


def test_a_pruner_of_another_sampler_is_refused():
    study = optuna.create_study(sampler=ScotSampler(), pruner=ScotPruner(ScotSampler()))
    with pytest.raises(ValueError, match="another sampler"):
        study.optimize(stepwise, 1)


def test_a_time_budget_ends_an_optuna_study():
    def slow(trial):
        time.sleep(0.05)
        return trial.suggest_float("x", 0, 1)

    study = optuna.create_study(sampler=ScotSampler(time_budget=0.4))
    study.optimize(slow, 100)
    assert len(study.trials) <= 8


def test_a_reported_time_is_what_the_budget_is_charged():
    sampler = ScotSampler(task="t", time_budget=4)
    study = optuna.create_study(sampler=sampler)
    for trial in [study.ask() for _ in range(8)]:
        trial.set_user_attr("seconds", 0.125)
        study.tell(trial, trial.suggest_float("x", 0, 1))
    tuner = Tuner("default", SPACE, task="t", history=sampler.history)
    tuner.optimize(lambda params: {"loss": params["x"], "seconds": 2}, 1)
    assert tuner.time_spent() == 3


def test_a_trial_that_is_asked_for_past_the_time_budget_is_still_a_good_one():
    study = optuna.create_study(sampler=ScotSampler(time_budget=8))
    with pytest.warns(ScotWarning, match="time budget is used up"):
        for _ in range(14):
            trial = study.ask()
            trial.set_user_attr("seconds", 1)
            study.tell(trial, (trial.suggest_float("x", 0, 1) - 0.3) ** 2)
    assert "model" in {trial.system_attrs["scot:origin"] for trial in study.trials[9:]}


def test_an_optuna_database_keeps_its_curves_and_pruned_trials(tmp_path):
    file = tmp_path / "optuna.db"
    study = optuna.create_study(
        study_name="task",
        storage=f"sqlite:///{file}",
        sampler=optuna.samplers.RandomSampler(0),
        pruner=optuna.pruners.SuccessiveHalvingPruner(),
    )
    study.optimize(stepwise, 6)
    history = History()
    history.import_file(file, study="study")
    for ours, theirs in zip(history.trials("study", "task"), study.trials, strict=True):
        assert dict(ours["curve"]) == theirs.intermediate_values
        assert (ours["state"] == "stopped") == (theirs.state.name == "PRUNED")


def test_rays_scheduler_stops_a_laggard():
    search = ScotSearch({"x": tune.uniform(0, 1)}, "loss", "min", study="study", task="task")
    scheduler = ScotScheduler(search)
    for name, floor in [("leader", 0), ("laggard", 5)]:
        search.suggest(name)
        trial = type("Trial", (), {"trial_id": name})
        for step in range(1, 21):
            result = {"loss": floor + 1 / step, "training_iteration": step}
            if scheduler.on_trial_result(None, trial, result) == FIFOScheduler.STOP:
                break
            search.on_trial_result(name, result)
        search.on_trial_complete(name, result)
    assert [own["state"] for own in search.history.trials("study", "task")] == [
        "complete",
        "stopped",
    ]
