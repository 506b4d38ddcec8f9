"""Objectives as Optuna's users write them. None has the memory's own space or its only metric."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from datasets import Data
from optuna import Trial
from sklearn import metrics

Setting = dict[str, Any]

QUIET: dict[str, Setting] = {
    "LGBM": {"n_jobs": 1, "verbose": -1},
    "CatBoost": {"thread_count": 1, "verbose": 0, "allow_writing_files": False},
}
STOPPING = {"n_estimators": 1000, "early_stopping_rounds": 30}


def lightgbm(trial: Trial) -> Setting:
    return {
        "lambda_l1": trial.suggest_float("lambda_l1", 1e-8, 10.0, log=True),
        "lambda_l2": trial.suggest_float("lambda_l2", 1e-8, 10.0, log=True),
        "num_leaves": trial.suggest_int("num_leaves", 2, 256),
        "feature_fraction": trial.suggest_float("feature_fraction", 0.4, 1.0),
        "bagging_fraction": trial.suggest_float("bagging_fraction", 0.4, 1.0),
        "bagging_freq": trial.suggest_int("bagging_freq", 1, 7),
        "min_child_samples": trial.suggest_int("min_child_samples", 5, 100),
        "learning_rate": trial.suggest_float("learning_rate", 0.005, 0.3, log=True),
        "n_estimators": trial.suggest_int("n_estimators", 50, 400),
    }


def stopped_lightgbm(trial: Trial) -> Setting:
    return {
        "lambda_l1": trial.suggest_float("lambda_l1", 1e-8, 10.0, log=True),
        "lambda_l2": trial.suggest_float("lambda_l2", 1e-8, 10.0, log=True),
        "num_leaves": trial.suggest_int("num_leaves", 4, 256, log=True),
        "feature_fraction": trial.suggest_float("feature_fraction", 0.4, 1.0),
        "bagging_fraction": trial.suggest_float("bagging_fraction", 0.4, 1.0),
        "bagging_freq": 1,
        "min_child_samples": trial.suggest_int("min_child_samples", 5, 100),
        "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.3, log=True),
    }


def xgboost(trial: Trial) -> Setting:
    return {
        "learning_rate": trial.suggest_float("eta", 0.02, 0.5, log=True),
        "max_depth": trial.suggest_int("max_depth", 2, 12),
        "min_child_weight": trial.suggest_int("min_child_weight", 1, 20),
        "subsample": trial.suggest_float("subsample", 0.3, 1.0),
        "colsample_bytree": trial.suggest_float("colsample_bytree", 0.3, 1.0),
        "gamma": trial.suggest_float("gamma", 1e-8, 1.0, log=True),
        "reg_lambda": trial.suggest_float("lambda", 1e-3, 30.0, log=True),
        "reg_alpha": trial.suggest_float("alpha", 1e-8, 1.0, log=True),
    }


def catboost(trial: Trial) -> Setting:
    return {
        "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.3, log=True),
        "depth": trial.suggest_int("depth", 3, 8),
        "l2_leaf_reg": trial.suggest_float("l2_leaf_reg", 0.5, 30.0, log=True),
        "random_strength": trial.suggest_float("random_strength", 1e-3, 10.0, log=True),
        "colsample_bylevel": trial.suggest_float("colsample_bylevel", 0.1, 1.0),
        "border_count": trial.suggest_categorical("border_count", [32, 64, 128, 254]),
    }


def random_forest(trial: Trial) -> Setting:
    return {
        "n_estimators": trial.suggest_int("n_estimators", 20, 150, step=10),
        "max_depth": trial.suggest_int("max_depth", 2, 32, log=True),
        "min_samples_split": trial.suggest_int("min_samples_split", 2, 20),
        "min_samples_leaf": trial.suggest_int("min_samples_leaf", 1, 20),
        "max_features": trial.suggest_categorical("max_features", ["sqrt", "log2", 0.3, 0.6]),
    }


def _scored(metric: str, model: Any, rows: Data) -> float:
    if rows.kind == "regression":
        score = {"rmse": metrics.root_mean_squared_error, "r2": metrics.r2_score}[metric]
        return float(score(rows.target, model.predict(rows.features)))
    chances = model.predict_proba(rows.features)
    if metric == "log_loss":
        return float(metrics.log_loss(rows.target, chances, labels=model.classes_))
    if metric == "accuracy":
        return float(np.mean(model.classes_[chances.argmax(axis=1)] == rows.target))
    truths = [rows.target == label for label in model.classes_]
    return float(np.mean(list(map(metrics.roc_auc_score, truths, chances.T))))


@dataclass(frozen=True)
class Objective:
    suggest: Callable[[Trial], Setting]
    #: The library's module, and what its estimators' names begin with. FLAML's have the same.
    module: str
    stem: str
    #: For classification and for regression.
    metrics: tuple[str, str]
    #: What is not tuned, and what scot is told of. Early stopping watches the validation rows.
    fixed: Setting = field(default_factory=dict)
    is_large: bool = False

    def metric(self, kind: str) -> str:
        return self.metrics[kind == "regression"]

    def sign(self, kind: str) -> int:
        """A value times this is a loss."""
        return 1 if self.metric(kind) in ("log_loss", "rmse") else -1

    def values(self, library: Any, setting: Setting, train: Data, *scored: Data) -> list[float]:
        """Trains one of a library's estimators, and scores it on each of some rows."""
        kind = "Regressor" if train.kind == "regression" else "Classifier"
        quiet = QUIET.get(self.stem, {"n_jobs": 1})
        model = getattr(library, self.stem + kind)(**setting, **self.fixed, **quiet, random_state=0)
        watched = {"eval_set": [(scored[0].features, scored[0].target)]} if self.fixed else {}
        silent = {"verbose": False} if self.stem == "XGB" else {}
        model.fit(train.features, train.target, **watched, **silent)
        return [_scored(self.metric(train.kind), model, rows) for rows in scored]


OBJECTIVES = {
    "lightgbm": Objective(
        stopped_lightgbm, "lightgbm", "LGBM", ("log_loss", "rmse"), STOPPING, True
    ),
    "xgboost": Objective(xgboost, "xgboost", "XGB", ("auc", "r2"), STOPPING, True),
    "catboost": Objective(catboost, "catboost", "CatBoost", ("log_loss", "rmse"), STOPPING),
    "random-forest": Objective(
        random_forest, "sklearn.ensemble", "RandomForest", ("accuracy", "rmse")
    ),
}
