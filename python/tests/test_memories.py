"""The built-in memories and memory files, with scikit-learn's real models."""

import math
import os
import pickle
import subprocess
import sys

import numpy as np
import optuna
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from scipy.stats import loguniform
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_diabetes, load_wine, make_classification
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.linear_model import ElasticNet, LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from scot_tuner import History, Profile, Tuner, recommend
from scot_tuner.optuna import ScotSampler
from scot_tuner.sklearn import ScotSearchCV

WINE, DIABETES = load_wine(return_X_y=True), load_diabetes(return_X_y=True)
LINE = {"x": {"type": "float", "low": 0, "high": 1}}


def boosting(trial):
    model = HistGradientBoostingRegressor(
        learning_rate=trial.suggest_float("lr", 1e-4, 1, log=True),
        max_leaf_nodes=trial.suggest_int("max_leaf_nodes", 2, 200),
        min_samples_leaf=trial.suggest_int("min_samples_leaf", 1, 100),
        max_iter=trial.suggest_int("max_iter", 10, 80),
    )
    return cross_val_score(model, *DIABETES, cv=3).mean()


def names_only(trial):
    rate = trial.suggest_float("eta", 1e-5, 1, log=True)
    return math.log(rate) ** 2 + trial.suggest_int("num_leaves", 2, 99)


def test_trial_0_comes_from_the_memory_and_beats_most_random_ones(caplog):
    sampler = ScotSampler(model="hist-gradient-boosting", data=DIABETES)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(boosting, 2)
    random = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    random.optimize(boosting, 12)
    assert study.trials[0].value > np.quantile([trial.value for trial in random.trials], 0.75)
    assert [trial.system_attrs["scot:origin"] for trial in study.trials] == ["warm-start"] * 2
    assert sampler.neighbours[0]["task"].startswith("builtin/")
    (line,) = [record.getMessage() for record in caplog.records if record.name == "scot_tuner"]
    assert "`hist-gradient-boosting` memory" in line and "regression tasks" in line


@pytest.mark.parametrize(("model", "is_used"), [(None, True), ("none", False)])
def test_a_model_is_picked_by_the_names_unless_that_is_turned_off(caplog, model, is_used):
    sampler = pickle.loads(pickle.dumps(ScotSampler(model=model)))
    optuna.create_study(sampler=sampler).optimize(names_only, 3)
    assert bool(sampler.neighbours) == ("`lightgbm` memory" in caplog.text) == is_used


def test_trials_that_start_together_differ():
    study = optuna.create_study(sampler=ScotSampler(model="lightgbm"))
    trials = [study.ask() for _ in range(4)]
    assert len({names_only(trial) for trial in trials}) == 4


def test_bad_arguments_are_refused_at_once(tmp_path):
    (tmp_path / "bad.scot").write_text("no memory")
    for options, error, words in [
        ({"model": "lihgtgbm"}, ValueError, "did you mean `lightgbm`"),
        ({"kind": "ranking"}, ValueError, "classification"),
        ({"fixed": [1]}, TypeError, "fixed must be a dict"),
        ({"memory": tmp_path / "bad.scot"}, ValueError, "damaged"),
        ({"memory": tmp_path / "absent.scot"}, FileNotFoundError, "absent.scot"),
    ]:
        with pytest.raises(error, match=words):
            ScotSampler(**options)


def test_a_search_knows_its_estimator_behind_a_pipeline():
    ranges = {"svc__C": loguniform(1e-6, 1e6), "svc__gamma": loguniform(1e-8, 1e4)}
    search = ScotSearchCV(make_pipeline(StandardScaler(), SVC()), ranges, n_iter=1, random_state=0)
    assert search.fit(*WINE).best_score_ > 0.95 and search.neighbours_
    assert search.set_params(model="none").fit(*WINE).neighbours_ == []


def test_a_search_tells_the_memory_what_the_estimator_fixes():
    def rate(trees):
        model = HistGradientBoostingRegressor(max_iter=trees, max_leaf_nodes=3)
        search = ScotSearchCV(
            model, {"learning_rate": loguniform(1e-4, 1)}, n_iter=1, cv=2, random_state=0
        )
        return search.fit(*DIABETES).best_params_["learning_rate"]

    assert rate(15) > 3 * rate(300)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("model", "estimator"),
    [
        ("random-forest", RandomForestClassifier),
        ("extra-trees", ExtraTreesClassifier),
        ("linear", LogisticRegression),
        ("mlp", MLPClassifier),
        ("svc", SVC),
    ],
)
def test_a_recommendation_is_the_estimators_arguments(model, estimator):
    pipeline = make_pipeline(StandardScaler(), estimator(**recommend(model, *WINE), random_state=0))
    assert cross_val_score(pipeline, *WINE, cv=3).mean() > 0.9


@pytest.mark.parametrize(
    ("model", "estimator"),
    [("hist-gradient-boosting", HistGradientBoostingRegressor), ("linear", ElasticNet)],
)
def test_a_recommendation_for_noisy_data_beats_the_defaults(model, estimator):
    def score(**arguments):
        rows = StandardScaler().fit_transform(DIABETES[0])
        return cross_val_score(estimator(**arguments, random_state=0), rows, DIABETES[1]).mean()

    assert score(**recommend(model, *DIABETES)) > score()


@pytest.mark.parametrize("fixed", [{}, {"bootstrap_type": "Bayesian"}, {"bagging_temperature": 2}])
def test_catboost_takes_its_recommendations(fixed):
    fixed = fixed | {"n_estimators": 40, "verbose": 0, "allow_writing_files": False}
    for estimator, data in [(CatBoostClassifier, WINE), (CatBoostRegressor, DIABETES)]:
        model = estimator(**recommend("catboost", *data, fixed=fixed))
        assert model.fit(*data).score(*data) > 0.4


@pytest.mark.parametrize("has_space", [False, True])
def test_trial_0_gives_a_rare_class_its_weight(has_space):
    data = make_classification(4000, n_informative=6, weights=[0.96], class_sep=0.7, random_state=0)
    space = {
        "min_child_weight": FloatDistribution(1e-3, 100, log=True),
        "scale_pos_weight": FloatDistribution(0.1, 1000, log=True),
        "num_leaves": IntDistribution(2, 256),
        "learning_rate": FloatDistribution(1e-3, 0.3, log=True),
    }

    def first(metric, direction):
        options = {"fixed": {"n_estimators": 100}, "search_space": space if has_space else None}
        sampler = ScotSampler(model="lightgbm", data=data, **options)
        study = optuna.create_study(direction=direction, sampler=sampler)
        study.set_metric_names([metric])
        return study.ask(space).params

    def f1(setting):
        model = LGBMClassifier(**setting, verbose=-1, n_jobs=1)
        return cross_val_score(model, *data, cv=3, scoring="f1").mean()

    weighted, plain = first("val_f1", "maximize"), first("log_loss", "minimize")
    assert weighted["scale_pos_weight"] > 3 and 0.5 < plain["scale_pos_weight"] < 2.5
    assert f1(weighted) > f1({})


def test_a_search_finds_the_model_in_a_wrapper_and_takes_optunas_distributions():
    ranges = {
        "estimator__svc__C": FloatDistribution(1e-6, 1e6, log=True),
        "estimator__svc__gamma": FloatDistribution(1e-8, 1e4, log=True),
        "method": CategoricalDistribution(["sigmoid"]),
    }
    model = CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC()), cv=2)
    search = ScotSearchCV(model, ranges, n_iter=1, cv=2, random_state=0).fit(*WINE)
    assert search.best_score_ > 0.9 and search.neighbours_[0]["task"].startswith("builtin/")


def test_mlflow_logs_a_search_with_a_child_run_for_each_setting(tmp_path):
    program = """
import mlflow
from sklearn.datasets import load_wine
from sklearn.tree import DecisionTreeClassifier
from scot_tuner.sklearn import ScotSearchCV
mlflow.sklearn.autolog(log_models=False, log_datasets=False)
search = ScotSearchCV(DecisionTreeClassifier(), {"max_depth": range(1, 20)}, n_iter=3, cv=2)
search.fit(*load_wine(return_X_y=True))
runs = mlflow.search_runs()
print(len(runs), runs["metrics.best_cv_score"].max() == search.best_score_)
"""
    settings = {"MLFLOW_TRACKING_URI": "sqlite:///runs.db", "MLFLOW_DISABLE_TELEMETRY": "true"}
    command, env = [sys.executable, "-c", program], os.environ | settings
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.stdout.split() == ["4", "True"], done.stderr


def test_a_study_recommends_and_is_packed(tmp_path):
    history = History()
    for task in "ab":
        Tuner("s", LINE, task=task, history=history).optimize(lambda p: abs(p["x"] - 0.8), 12)
    history.pack("s", tmp_path / "s.scot")
    for setting in [
        recommend(X=WINE[0], study="s", history=history),
        recommend(X=WINE[0], memory=tmp_path / "s.scot"),
        Tuner("other", LINE, "maximize", task="t", memory=tmp_path / "s.scot").ask()["params"],
    ]:
        assert setting["x"] == pytest.approx(0.8, abs=0.1)


def test_the_kind_follows_the_target_unless_it_is_given():
    assert (Profile(*WINE).kind, Profile(*DIABETES).kind) == ("classification", "regression")
    assert (Profile(*WINE, kind="regression").kind, Profile(WINE[0]).kind) == ("regression", None)
