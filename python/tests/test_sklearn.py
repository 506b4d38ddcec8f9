import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, clone
from sklearn.datasets import load_iris, load_wine
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, KFold, RandomizedSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from scot_tuner import History
from scot_tuner.sklearn import ScotSearchCV

X, y = load_iris(return_X_y=True)


class Probe(BaseEstimator):
    """Scores `goal(a, b)` without learning anything."""

    def __init__(self, a=None, b=None, goal=None):
        self.a, self.b, self.goal = a, b, goal

    def fit(self, X, y=None):
        self.score_ = self.goal(self.a, self.b) if self.goal else 0.0
        return self

    def score(self, X, y=None):
        return self.score_


def probe(distributions, goal=None, data=X, **options):
    options = {"cv": 2, "random_state": 0, "history": History(), "study": "study", **options}
    return ScotSearchCV(Probe(goal=goal), distributions, **options).fit(data)


def tiny(estimator, name):
    distributions = {name: stats.loguniform(1e-9, 1e-3)}
    options = {"n_iter": 2, "cv": 2, "random_state": 0, "error_score": "raise"}
    return ScotSearchCV(estimator, distributions, **options)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([tiny(Ridge(), "alpha"), tiny(GaussianNB(), "var_smoothing")])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_it_stands_in_for_randomized_search_on_a_pipeline(n_jobs):
    pipeline = make_pipeline(StandardScaler(), SVC())
    distributions = {
        "standardscaler": [StandardScaler(), MinMaxScaler(), "passthrough"],
        "svc__C": stats.loguniform(1e-2, 1e2),
        "svc__class_weight": [None, "balanced", {0: 2}],
    }
    options = {"n_iter": 6, "cv": 3, "return_train_score": True, "random_state": 0}
    history = History()
    search = ScotSearchCV(pipeline, distributions, history=history, n_jobs=n_jobs, **options)
    table = clone(search).fit(X, y).cv_results_
    peer = RandomizedSearchCV(pipeline, distributions, **options).fit(X, y)
    assert table.keys() == peer.cv_results_.keys()
    for params, score in zip(table["params"], table["mean_test_score"], strict=True):
        assert cross_val_score(clone(pipeline).set_params(**params), X, y, cv=3).mean() == score
    stored = history.trials("StandardScaler+SVC-score", "150x4")
    assert [trial["value"] for trial in stored] == list(table["mean_test_score"])
    restored = pickle.loads(pickle.dumps(search.fit(X, y)))
    assert restored.best_estimator_.score(X, y) == restored.score(X, y) > 0.9


def test_a_new_data_set_draws_on_the_nearest_old_one(path):
    wine = load_wine().data
    distributions = {"a": stats.uniform(0, 1)}
    for task, data in [("iris", X), ("wine", wine)]:
        probe(distributions, lambda a, _: -abs(a - 0.7), data, history=path, task=task, n_iter=12)
    for nearest, data in [("iris", X[::2]), ("wine", wine[::2])]:
        search = probe(distributions, data=data, history=path, n_iter=1)
        assert search.neighbours_[0]["task"] == nearest
        assert abs(search.best_params_["a"] - 0.7) < 0.1


def test_in_every_fit_a_small_grid_is_tried_once():
    search = probe({"a": [1, 2], "b": ["x", "y"]}, lambda a, _: a, task="iris")
    assert (search.task_, len(search.cv_results_["params"])) == ("iris", 4)
    assert (search.fit(X).task_, len(search.cv_results_["params"])) == ("iris@2", 4)


@pytest.mark.parametrize(
    ("entry", "table"),
    [
        (stats.uniform(2, 3), {"type": "float", "low": 2, "high": 5}),
        (stats.randint(1, 10), {"type": "int", "low": 1, "high": 9}),
        (stats.loguniform(0.1, 10), {"type": "float", "low": 0.1, "high": 10, "log": True}),
        (stats.expon(scale=100), {"type": "float", "log": True}),
        (stats.norm(), {"type": "float", "high": pytest.approx(2.576, abs=1e-3)}),
        (stats.poisson(3), {"type": "int", "low": 0, "high": 8}),
        (stats.rv_discrete(values=([1, 50], [0.5, 0.5])), {"values": [1, 50]}),
        (range(10**9, 0, -5), {"type": "int", "low": 5, "step": 5}),
        (np.linspace(0.1, 1, 10), {"type": "float", "step": 0.1}),
        (np.logspace(-3, 3, 13), {"type": "float", "log": True}),
        ([1, 0.5, "sqrt", None, 1], {"values": [1, 0.5, "sqrt", None]}),
        ([(8,), (8, 8), np.inf, len], {"values": ["[8]", "[8, 8]", "inf", repr(len)]}),
    ],
)
def test_each_kind_of_distribution_has_its_range(entry, table):
    search = probe({"a": entry}, n_iter=5)
    stored = search.history.study("study")["space"]["a"]
    assert {key: stored.get(key) for key in table} == table
    for params in search.cv_results_["params"]:
        if hasattr(entry, "support"):
            assert entry.support()[0] <= params["a"] <= entry.support()[1]
        else:
            assert params["a"] in entry


def test_a_long_list_of_numbers_is_searched_in_order():
    ladder = np.logspace(-6, 6, 200)
    grid = {"a": ladder, "b": stats.uniform()}
    search = probe(grid, lambda a, _: -abs(np.log10(a) - 2), n_iter=20)
    assert search.best_score_ > -0.2 and search.best_params_["a"] in ladder


def test_a_list_of_dicts_is_a_conditional_space():
    search = probe([{"a": ["x"]}, {"a": ["y", "z"], "b": [1, 2]}])
    assert search.history.study("study")["space"]["b"]["when"] == {"a": ["y", "z"]}
    assert len(search.cv_results_["params"]) == 5
    grids = [{"a": [lambda: 1]}, {"a": [lambda: 2], "b": [3]}, {}]
    tried = probe(grids).cv_results_["params"]
    assert sorted((p.get("a", int)(), p.get("b", 0)) for p in tried) == [(0, 0), (1, 0), (2, 3)]


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
@pytest.mark.parametrize("error_score", [np.nan, 0])
def test_a_setting_that_cannot_be_fitted_gets_the_error_score(error_score):
    with pytest.warns(FitFailedWarning, match="ZeroDivisionError"):
        search = probe({"a": [0, 1, 4]}, lambda a, _: 1 / a, error_score=error_score)
    scores = dict(
        zip(search.cv_results_["param_a"], search.cv_results_["mean_test_score"], strict=True)
    )
    assert scores == pytest.approx({0: error_score, 1: 1, 4: 0.25}, nan_ok=True)
    assert search.best_params_ == {"a": 1}
    assert search.history.task("study", search.task_)["failed"] == 1


def test_nothing_but_failures_is_an_error():
    with pytest.raises(ValueError, match="(?s)All the fits failed.*ZeroDivisionError"):
        probe({"a": [0, 1]}, lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        probe({"a": [0, 1]}, lambda *_: 1 / 0, error_score="raise")
    with pytest.raises(TypeError, match="`a` must be a list or a distribution, not str"):
        probe({"a": "rbf"})


def test_every_setting_gets_the_same_folds():
    grid = {"cache_size": [100, 200, 300]}
    options = {"cv": KFold(3, shuffle=True), "scoring": lambda _, X, y: X.sum()}
    assert (
        len(set(ScotSearchCV(SVC(), grid, **options).fit(X, y).cv_results_["split0_test_score"]))
        == 1
    )


def test_the_refit_metric_is_the_one_tuned_and_groups_reach_the_splitter():
    options = {"scoring": ["accuracy", "f1_macro"], "refit": "f1_macro", "cv": GroupKFold(3)}
    search = ScotSearchCV(SVC(), {"C": [0.01, 1]}, history=History(), **options)
    search.fit(X, y, groups=np.arange(150) % 7)
    assert search.history.best("SVC-f1_macro", search.task_)["value"] == search.best_score_


def test_texts_are_tuned_without_a_profile():
    pipeline = make_pipeline(CountVectorizer(), MultinomialNB())
    grid = {"countvectorizer__ngram_range": [(1, 1), (1, 2)]}
    search = ScotSearchCV(pipeline, grid, history=History(), cv=2)
    assert search.fit(["good one", "bad one"] * 4, [1, 0] * 4).best_score_ == 1
    assert search.history.task(search.study_, search.task_)["profile"] is None
