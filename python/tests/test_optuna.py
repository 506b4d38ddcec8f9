import math
import pickle
import threading

import numpy as np
import optuna
import pytest
from optuna.distributions import FloatDistribution

from scot_tuner import History, Tuner
from scot_tuner.optuna import ScotSampler


def bowl(trial):
    return (trial.suggest_float("x", 0, 1) - 0.8) ** 2 + (
        trial.suggest_int("n", 1, 9) - 3
    ) ** 2 / 64


def svm(trial):
    loss = math.log10(trial.suggest_float("C", 1e-3, 1e3, log=True) / 10) ** 2 / 10
    trial.suggest_categorical("weight", [None, "balanced"])
    kernel = trial.suggest_categorical("kernel", ["linear", "rbf", "poly"])
    if kernel == "linear":
        return loss + 1
    loss += math.log10(trial.suggest_float("gamma", 1e-4, 1, log=True) / 0.01) ** 2 / 10
    return loss + (trial.suggest_int("degree", 2, 5) / 4 if kernel == "poly" else 0)


def create(history, task="new", direction="minimize", **options):
    sampler = ScotSampler(history=history, study="study", task=task, **options)
    return optuna.create_study(direction=direction, sampler=sampler)


def run(history, objective, trials, *names, **options):
    study = create(history, *names, **options)
    study.optimize(objective, trials)
    return study


def results(history, task="new"):
    return [(trial["params"], trial["value"]) for trial in history.trials("study", task)]


def conditions(history):
    space = history.study("study")["space"]
    return {name: table["when"] for name, table in space.items() if "when" in table}


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_the_first_task_needs_no_space_and_the_next_starts_warm(path, direction, sign):
    for seed, task in enumerate("abc"):
        old = run(path, lambda trial: sign * bowl(trial), 20, task, direction, seed=seed)
        assert sign * old.best_value < 0.01
    new = run(path, lambda trial: sign * bowl(trial), 1, "new", direction, data=np.eye(3))
    assert sign * new.best_value < 0.03
    (stored,) = History(path).trials("study", "new")
    assert (stored["origin"], stored["value"]) == ("warm-start", new.best_value)
    assert History(path).task("study", "new")["profile"].rows == 3


def test_conditions_are_inferred_stored_and_used_by_the_next_task():
    history = History()
    for seed, task in enumerate("abc"):
        study = create(history, task, seed=seed)
        for kernel in ["linear", "rbf", "poly"]:
            study.enqueue_trial({"kernel": kernel, "C": 5.0, "gamma": 0.02})
        study.optimize(svm, 20)
    assert conditions(history) == {
        "gamma": {"kernel": ["rbf", "poly"]},
        "degree": {"kernel": ["poly"]},
    }
    assert results(history, "c") == [(trial.params, trial.value) for trial in study.trials]
    assert history.best("study", "c")["value"] == study.best_value
    first = run(history, svm, 1).best_trial
    assert first.params["kernel"] == "rbf" and first.value < 0.3


def test_a_count_of_layers_is_a_condition_too():
    def network(trial):
        layers = trial.suggest_int("layers", 1, 3)
        return sum(trial.suggest_float(f"width{i}", 0, 1) - 0.5 for i in range(layers))

    history = History()
    assert run(history, network, 30).best_value < -1.3
    assert conditions(history) == {"width1": {"layers": [2, 3]}, "width2": {"layers": [3]}}


def test_a_stored_space_gives_way_to_the_objective():
    """As an import infers it: ranges too narrow, no log scale, a choice short, in any order."""
    imported = {
        "C": {"type": "int", "low": 1, "high": 5000},
        "degree": {"type": "float", "low": 2, "high": 3},
        "gamma": {"type": "float", "low": 0.005, "high": 0.02},
        "gone": {"type": "float", "low": 0, "high": 1},
        "kernel": {"type": "choice", "values": ["rbf", "sigmoid"]},
    }
    old = Tuner("study", imported, task="old")
    old.optimize(lambda params: (params["kernel"] != "rbf") - params["C"] / 5000, 15)
    study = run(old.history, svm, 30)
    assert (study.trials[0].params["kernel"], study.trials[0].params["C"]) == ("rbf", 1000)
    space = old.history.study("study")["space"]
    assert space["C"] == {"type": "float", "low": 1e-3, "high": 1e3, "log": True}
    assert "gone" not in space and "linear" not in space["gamma"]["when"]["kernel"]


def test_a_search_space_warm_starts_a_study_that_has_none_stored():
    history = History()
    history.add_task("study", "minimize", "old", [({"x": x / 9}, -x) for x in range(10)])
    study = run(history, bowl, 1, search_space={"x": FloatDistribution(0, 1)})
    assert study.best_params["x"] > 0.85


def test_the_ends_of_log_and_stepped_ranges_reach_the_objective():
    def corner(trial):
        x = trial.suggest_float("x", 0.003, 0.7, log=True)
        return -math.log(x) - trial.suggest_float("y", 0.1, 0.7, step=0.1)

    assert run(None, corner, 20).best_params == {"x": 0.7, "y": 0.7}


def test_a_range_may_depend_on_another_parameter():
    def interval(trial):
        low = trial.suggest_float("low", 0, 1)
        return (low - 0.6) ** 2 + (trial.suggest_float("high", low, 1.0) - 0.7) ** 2

    assert run(None, interval, 40).best_value < 0.005


def test_a_branch_on_a_real_number_does_not_stall_the_search():
    def branch(trial):
        x = trial.suggest_float("x", 0, 1)
        return 1 + trial.suggest_float("y", 0, 1) if x > 0.5 else (x - 0.2) ** 2

    study = run(None, branch, 30)
    assert study.best_value < 0.002
    assert len({trial.params["x"] for trial in study.trials}) > 20


def test_enqueued_added_pruned_and_failed_trials_are_all_stored():
    def moody(trial):
        value = bowl(trial)
        trial.report(-100, step=3)
        if trial.number in (3, 4):
            raise (optuna.TrialPruned if trial.number == 3 else OSError)()
        return math.inf if trial.number == 5 else value

    history = History()
    study = create(history)
    added = {"params": {"x": 0.5}, "distributions": {"x": FloatDistribution(0, 1)}, "value": 7}
    study.add_trial(optuna.create_trial(**added))
    study.enqueue_trial({"x": 0.25, "n": 2})
    study.enqueue_trial({"n": 9})
    study.optimize(moody, 7, catch=OSError)
    stored = history.trials("study", "new")
    assert [trial["params"] for trial in stored] == [trial.params for trial in study.trials]
    assert (stored[0]["value"], stored[1]["params"]["x"], stored[2]["params"]["n"]) == (7, 0.25, 9)
    assert (stored[3]["state"], stored[3]["step"], stored[3]["value"]) == ("stopped", 3, None)
    assert [trial["failure"] for trial in stored[4:7]] == [
        "OSError()",
        "the result was inf",
        None,
    ]


def test_a_setting_that_is_pruned_early_is_not_proposed_again():
    def picky(trial):
        if trial.suggest_float("x", 0, 1) > 0.6:
            raise optuna.TrialPruned
        return bowl(trial)

    history = History()
    run(history, bowl, 20, "old")
    study = run(history, picky, 30)
    assert study.best_value < 0.1
    assert sum(trial.value is not None for trial in study.trials) > 10


def test_ctrl_c_counts_nothing_against_a_setting():
    def interrupted(trial):
        bowl(trial)
        raise KeyboardInterrupt

    study = run(History(), bowl, 2)
    with pytest.raises(KeyboardInterrupt):
        study.optimize(interrupted, 1)
    study.optimize(bowl, 1)
    assert study.trials[3].params == study.trials[2].params
    assert study.sampler.history.task("study", "new")["failed"] == 0


@pytest.mark.filterwarnings("ignore:Choices for a categorical")
@pytest.mark.parametrize("storage", [None, "sqlite://"])
def test_a_finite_space_is_used_up_before_anything_repeats(storage):
    choices, seen = [None, math.nan, (1, 2), [3], {"a": 4}, 5.0], []
    study = optuna.create_study(storage=storage, sampler=ScotSampler())
    study.optimize(lambda trial: seen.append(trial.suggest_categorical("v", choices)) or 0, 9)
    assert set(map(repr, seen[:6])) == set(map(repr, choices))
    assert len(seen) == 9


def test_parallel_jobs_get_different_settings_and_lose_nothing(path):
    together = threading.Barrier(4, timeout=60)

    def waiting(trial):
        loss = svm(trial)
        together.wait()
        return loss

    study = create(path)
    study.optimize(waiting, 32, n_jobs=4)
    stored = results(History(path))
    assert sorted(value for _, value in stored) == sorted(trial.value for trial in study.trials)
    assert len({str(params) for params, _ in stored}) == 32


def test_workers_and_resumed_runs_store_each_trial_once(path):
    storage = optuna.storages.InMemoryStorage()

    def worker():
        sampler = ScotSampler(path, "study")
        options = {"storage": storage, "study_name": "new", "load_if_exists": True}
        return optuna.create_study(sampler=sampler, **options)

    one, two = worker(), worker()
    for study in [one, two, one, two]:
        study.optimize(svm, 3)
    pickle.loads(pickle.dumps(worker())).optimize(svm, 3)
    assert len(results(History(path))) == 15


def test_one_sampler_serves_two_studies_of_one_name():
    sampler = ScotSampler(History(), "study")
    for _ in range(2):
        study = optuna.create_study(study_name="new", sampler=sampler)
        study.optimize(bowl, 15)
    assert [trial.system_attrs["scot:origin"] for trial in study.trials].count("model") > 8
    assert results(sampler.history)[15:] == [(t.params, t.value) for t in study.trials]


def test_a_study_with_no_history_file_survives_pickling():
    study = pickle.loads(pickle.dumps(run(None, bowl, 10)))
    study.optimize(bowl, 10)
    assert results(study.sampler.history) == [(t.params, t.value) for t in study.trials]


def test_it_works_under_hyperband():
    def stepwise(trial):
        loss = bowl(trial)
        for step in range(9):
            trial.report(loss, step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return loss

    sampler = ScotSampler(History(), "study")
    pruner = optuna.pruners.HyperbandPruner(max_resource=9)
    study = optuna.create_study(study_name="new", sampler=sampler, pruner=pruner)
    study.optimize(stepwise, 25)
    assert len(results(sampler.history)) == 25 and study.best_value < 0.02


def test_what_cannot_work_is_refused_even_when_errors_are_caught(path):
    several = optuna.create_study(directions=["minimize"] * 5, sampler=ScotSampler())
    with pytest.raises(ValueError, match="at most 4 objectives"):
        several.optimize(bowl, 1, catch=Exception)
    run(path, bowl, 1)
    with pytest.raises(ValueError, match="stored with the direction minimize"):
        create(path, direction="maximize").optimize(bowl, 1, catch=Exception)
    with pytest.raises(ValueError, match="study=NAME"):
        ScotSampler(history=path)
    with pytest.raises(TypeError, match="Optuna distribution, not tuple"):
        ScotSampler(search_space={"x": (0, 1)})
