"""What other code does around an adapter: reruns, wrappers, shared storage, unusual spaces."""

import pickle

import numpy as np
import optuna
import pytest
from optuna.samplers import PartialFixedSampler
from ray import tune
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB

from scot_tuner import History, ScotWarning, Tuner
from scot_tuner.optuna import ScotSampler
from scot_tuner.ray import ScotSearch
from scot_tuner.sklearn import ScotSearchCV

LINE = {"x": {"type": "float", "low": 0, "high": 1}}


def run(objective, trials, sampler=None, **options):
    study = optuna.create_study(sampler=sampler or ScotSampler(study="s", task="t", **options))
    study.optimize(objective, trials)
    return study


def distinct(study):
    return len({tuple(sorted(trial.params.items())) for trial in study.trials})


def grid(trial):
    return (trial.suggest_int("a", 1, 8) - 6) ** 2 + (trial.suggest_int("b", 1, 8) - 3) ** 2


def test_a_rerun_of_a_cell_ends_no_worse():
    history = History()
    studies = [run(grid, 20, history=history) for _ in range(5)]
    assert [study.trials[0].value for study in studies[1:]] == [0] * 4
    assert [distinct(study) for study in studies] == [20] * 5


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_a_wrapper_that_fixes_a_value_repeats_nothing():
    def objective(trial):
        return trial.suggest_float("x", 0, 1) + trial.suggest_int("y", 0, 9)

    sampler = ScotSampler(study="s", task="t")
    study = run(objective, 20, PartialFixedSampler({"y": 5}, sampler))
    assert distinct(study) == 20 and study.best_value < 5.01
    stored = sampler.history.trials("s", "t")
    assert [(t["params"], t["value"]) for t in stored] == [
        (t.params, t.value) for t in study.trials
    ]


def test_a_range_that_depends_on_another_value_repeats_nothing():
    def objective(trial):
        high = trial.suggest_int("high", 2, 12)
        return -trial.suggest_int("low", 1, high) + high / 2

    assert distinct(run(objective, 30)) == 30


def test_samplers_on_one_storage_with_no_shared_history_take_different_settings():
    storage = optuna.storages.InMemoryStorage()
    optuna.create_study(study_name="one", storage=storage)
    workers = [
        optuna.load_study(study_name="one", storage=storage, sampler=ScotSampler())
        for _ in range(4)
    ]
    for _ in range(10):
        trials = [worker.ask() for worker in workers]
        for worker, trial, value in zip(workers, trials, list(map(grid, trials)), strict=True):
            worker.tell(trial, value)
    assert distinct(workers[0]) == 40


@pytest.mark.filterwarnings("ignore:Choices for a categorical")
@pytest.mark.parametrize("form", ["database", "table"])
def test_imported_tuples_are_the_objectives_own(tmp_path, form):
    def objective(trial):
        layers = trial.suggest_categorical("layers", [(8,), (64, 32), (16, 16, 16)])
        return abs(sum(layers) - 96) + trial.suggest_float("x", 0, 1)

    file = tmp_path / "old"
    storage = f"sqlite:///{file}" if form == "database" else None
    old = optuna.create_study(storage=storage, sampler=optuna.samplers.RandomSampler(0))
    old.optimize(objective, 25)
    if form == "table":
        old.trials_dataframe().to_csv(file)
    history = History()
    history.import_file(file, study="s", task="old")
    assert run(objective, 2, history=history).trials[0].params["layers"] == (64, 32)
    assert (
        Tuner("s", history.study("s")["space"], task="t", history=history).recall()["usable"] == 27
    )


def test_a_history_that_is_of_little_use_says_so():
    history = History()
    history.add_task("s", "minimize", "old", [({"rate": x / 9}, x) for x in range(10)])
    with pytest.warns(ScotWarning, match="only 1 of 11 past trials"):
        run(grid, 2, history=history)
    with pytest.warns(ScotWarning, match="did you mean"):
        Tuner("S", LINE, task="t", history=history)


def test_vast_ranges_and_long_lists_are_accepted():
    names = [f"name{index}" for index in range(1_200)]

    def objective(trial):
        seed = trial.suggest_int("seed", 0, 2**63 - 1)
        return seed / 2**63 + names.index(trial.suggest_categorical("name", names)) / 1_200

    assert distinct(run(objective, 12)) == 12
    search = ScotSearchCV(
        GaussianNB(), {"var_smoothing": list(np.geomspace(1e-9, 1, 1_200))}, n_iter=4, cv=2
    )
    assert search.fit(np.eye(8), [0, 1] * 4).best_params_["var_smoothing"] <= 1


def test_a_searcher_that_ray_never_configured_names_the_cause():
    with pytest.raises(ValueError, match="only if there is a param_space"):
        ScotSearch({"x": tune.uniform(0, 1)}).suggest("first")
    search = ScotSearch({"x": tune.uniform(0, 1)}, mode="min")
    search.suggest("first")
    with pytest.raises(ValueError, match='give metric="loss" to ScotSearch'):
        search.on_trial_complete("first", {"loss": 0.5})


def test_scorers_that_differ_in_a_keyword_have_studies_of_their_own():
    def study(scoring):
        search = ScotSearchCV(
            GaussianNB(), {"var_smoothing": [1e-9]}, scoring=get_scorer(scoring), cv=2
        )
        return search.fit(np.eye(8), [0, 1] * 4).study_

    assert study("f1_macro") == study("f1_macro") != study("f1_micro")


def test_a_whole_result_outlives_a_pickle_of_a_history_in_memory():
    tuner = Tuner("s", LINE, task="t")
    tuner.tell(tuner.ask(), 0.5, metrics={"latency": 12.5}, seconds=3, step=7)
    tuner.fail(tuner.ask(), "out of memory")
    assert pickle.loads(pickle.dumps(tuner.history)).trials("s", "t") == tuner.trials()
    assert tuner.trials_dataframe()["metrics_latency"][0] == 12.5
