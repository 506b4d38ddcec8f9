"""Objectives as Optuna's users write them. None has the memory's own space or its only metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from datasets import Data
from optuna import Trial
from sklearn import metrics

Setting = dict[str, Any]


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


def xgboost(trial: Trial) -> Setting:
    """The number of trees is set, and the sampler is not told."""
    return {
        "n_estimators": 200,
        "learning_rate": trial.suggest_float("eta", 1e-3, 0.5, log=True),
        "max_depth": trial.suggest_int("max_depth", 2, 10),
        "min_child_weight": trial.suggest_int("min_child_weight", 1, 20),
        "subsample": trial.suggest_float("subsample", 0.3, 1.0),
        "colsample_bytree": trial.suggest_float("colsample_bytree", 0.3, 1.0),
        "gamma": trial.suggest_float("gamma", 1e-8, 1.0, log=True),
        "reg_lambda": trial.suggest_float("lambda", 1e-3, 30.0, log=True),
        "reg_alpha": trial.suggest_float("alpha", 1e-8, 1.0, log=True),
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

    def metric(self, kind: str) -> str:
        return self.metrics[kind == "regression"]

    def sign(self, kind: str) -> int:
        """A value times this is a loss."""
        return 1 if self.metric(kind) in ("log_loss", "rmse") else -1

    def values(self, library: Any, setting: Setting, train: Data, *scored: Data) -> list[float]:
        """Trains one of a library's estimators, and scores it on each of some rows."""
        kind = "Regressor" if train.kind == "regression" else "Classifier"
        quiet = {"verbose": -1} if self.stem == "LGBM" else {}
        model = getattr(library, self.stem + kind)(**setting, **quiet, n_jobs=1, random_state=0)
        model.fit(train.features, train.target)
        return [_scored(self.metric(train.kind), model, rows) for rows in scored]


OBJECTIVES = {
    "lightgbm": Objective(lightgbm, "lightgbm", "LGBM", ("log_loss", "rmse")),
    "xgboost": Objective(xgboost, "xgboost", "XGB", ("auc", "r2")),
    "random-forest": Objective(
        random_forest, "sklearn.ensemble", "RandomForest", ("accuracy", "rmse")
    ),
}
