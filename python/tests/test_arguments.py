"""What scot says of the libraries' arguments, checked by fitting the libraries."""

import itertools
import json

import pytest
from lightgbm import LGBMRegressor
from scipy.stats import loguniform
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC
from xgboost import XGBRegressor

from scot_tuner import Profile, recommend
from scot_tuner._estimators import describe
from scot_tuner.sklearn import ScotSearchCV

X, y = load_wine(return_X_y=True)
TREES = {"n_estimators": 2, "n_jobs": 1}
#: Each model's estimator, what keeps its fits short, and further values to fix.
FIXED = {
    "lightgbm": (
        LGBMRegressor,
        TREES | {"verbose": -1},
        [{name: "goss"} for name in ("boosting_type", "boosting", "data_sample_strategy")]
        + [{"boosting_type": name} for name in ("GOSS", "rf", "dart")]
        + [{"boosting": "goss", "subsample": 0.5}, {"boosting": "goss", "bagging_freq": 3}]
        + [{"bagging_freq": 5}, {"max_depth": 2}, {"linear_tree": True}, {"objective": "l1"}],
    ),
    "xgboost": (
        XGBRegressor,
        TREES,
        [{"booster": "gblinear"}, {"booster": "dart"}, {"tree_method": "exact"}, {"eta": 0.01}]
        + [{"grow_policy": "lossguide", "max_leaves": 4}, {"max_depth": None}],
    ),
    "hist-gradient-boosting": (
        HistGradientBoostingClassifier,
        {"max_iter": 2},
        [{"early_stopping": True}, {"max_leaf_nodes": None}, {"class_weight": {0: 1, 1: 2, 2: 1}}],
    ),
    "random-forest": (
        RandomForestClassifier,
        TREES,
        [{"max_samples": value} for value in (0.5, 50, None)]
        + [{"oob_score": value} for value in (True, False, lambda *_: 0.0)]
        + [{"bootstrap": True}, {"bootstrap": False}, {"max_features": "log2"}],
    ),
    "mlp": (
        MLPClassifier,
        {"max_iter": 1},
        [{"learning_rate": "adaptive"}, {"solver": "lbfgs"}, {"hidden_layer_sizes": (4, 3)}]
        + [{"batch_size": "auto"}, {"early_stopping": True}],
    ),
    "svc": (
        SVC,
        {"max_iter": 10},
        [{"kernel": "linear"}, {"gamma": "auto"}, {"C": 2}, {"C": 2, "gamma": 0.1}],
    ),
}


@pytest.mark.filterwarnings("ignore", "error:(?s).*are not used")
@pytest.mark.parametrize("model", FIXED)
def test_the_library_accepts_a_recommendation_whatever_is_fixed(model):
    estimator, short, cases = FIXED[model]
    for kind, case in zip(itertools.cycle(["classification", "regression"]), cases * 2):
        arguments = recommend(model, X, y, kind=kind, fixed=short | case)
        assert arguments.items() >= (short | case).items()
        estimator(**arguments).fit(X, y)


@pytest.mark.parametrize(
    ("model", "fixed", "given", "absent"),
    [
        ("lightgbm", {"eta": 0.02}, {"learning_rate": 0.02}, "eta"),
        ("lightgbm", {"bagging_freq": 5}, {"bagging_freq": 5}, "subsample_freq"),
        ("xgboost", {"num_boost_round": 9}, {"n_estimators": 9}, "num_boost_round"),
        ("hist-gradient-boosting", {"n_estimators": 9}, {"max_iter": 9}, "n_estimators"),
        ("mlp", {"units": 8, "layers": 2}, {"hidden_layer_sizes": (8, 8)}, "layers"),
        ("svc", {"standardised": False}, {"gamma": "scale"}, "standardised"),
    ],
)
def test_a_fixed_value_gets_a_name_that_the_library_heeds(model, fixed, given, absent):
    arguments = recommend(model, X, y, fixed=fixed)
    assert arguments.items() >= given.items() and absent not in arguments


def test_a_schedule_is_not_taken_for_the_rate():
    profile = Profile(X, y)
    adaptive = recommend("mlp", profile, fixed={"learning_rate": "adaptive"})
    assert adaptive == recommend("mlp", profile) | {"learning_rate": "adaptive"}


def used_by_lightgbm(arguments, name):
    booster = LGBMRegressor(**TREES | arguments, verbose=-1).fit(X, y).booster_
    return float(booster.model_to_string().split(f"[{name}: ")[1].split("]")[0])


def used_by_xgboost(arguments, name):
    config = XGBRegressor(**TREES | arguments).fit(X, y).get_booster().save_config()
    return float(json.loads(config)["learner"]["gradient_booster"]["tree_train_param"][name])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "names",
    [
        "num_iterations n_estimators n_iter num_trees num_boost_round",
        "bagging_freq subsample_freq",
        "num_leaves max_leaves",
        "min_data_in_leaf min_child_samples min_data min_samples_leaf min_data_per_leaf",
        "min_sum_hessian_in_leaf min_child_weight min_hessian min_sum_hessian_per_leaf",
        "learning_rate eta shrinkage_rate lr",
        "bagging_fraction subsample sub_row bagging",
        "feature_fraction colsample_bytree sub_feature",
        "lambda_l1 reg_alpha l1_regularization",
        "lambda_l2 reg_lambda lambda l2_regularization",
        "min_gain_to_split min_split_gain",
        "xgboost eta learning_rate",
        "xgboost alpha reg_alpha",
        "xgboost lambda reg_lambda",
        "xgboost gamma min_split_loss",
    ],
)
def test_a_search_resolves_aliases_as_the_library_does(names):
    is_xgboost, names = names.startswith("xgboost"), names.removeprefix("xgboost").split()
    make, used = (
        (XGBRegressor, used_by_xgboost) if is_xgboost else (LGBMRegressor, used_by_lightgbm)
    )
    is_whole = names[0] in ("num_iterations", "bagging_freq", "num_leaves", "min_data_in_leaf")
    values = {name: at if is_whole else at / 8 for at, name in enumerate(names, 3)}
    for given in [*itertools.combinations(names, 1), *itertools.combinations(names, 2)]:
        arguments = {name: values[name] for name in given}
        _, fixed = describe(make(**TREES | arguments), None, ["max_depth"])
        (told,) = [fixed[name] for name in names if name in fixed]
        assert told == pytest.approx(used(arguments, names[0])), arguments


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_an_svc_is_no_worse_than_its_defaults_on_raw_columns(load):
    raw, labels = load(return_X_y=True)

    def score(model, rows):
        return cross_val_score(model, rows, labels, cv=3).mean()

    def first_trial(rows):
        ranges = {"C": loguniform(1e-3, 1e3), "gamma": loguniform(1e-9, 1e7)}
        search = ScotSearchCV(SVC(), ranges, n_iter=1, cv=3, random_state=0)
        return search.fit(rows, labels).best_score_

    arguments = recommend("svc", raw, labels)
    assert min(score(SVC(**arguments), raw), first_trial(raw)) >= score(SVC(), raw)
    assert score(make_pipeline(StandardScaler(), SVC(**arguments)), raw) > 0.95
    assert first_trial(scale(raw) / 1000) == pytest.approx(first_trial(scale(raw)), abs=0.01)
    assert isinstance(recommend("svc", scale(raw), labels)["gamma"], float)
