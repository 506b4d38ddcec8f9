"""One training with each real library, which yields its predictions as it goes.

A trainer yields after each of `steps` (trees or epochs): class probabilities with a column for each
class, or numbers. The caller times it from one yield to the next.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from datasets import Array, Data
from scipy.special import expit, softmax
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import ElasticNet, LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler

Setting = dict[str, Any]
Trainer = Callable[[Setting, Data, Array, list[int]], Iterator[Array]]


def _from_margins(margins: Array, classes: int) -> Array:
    if classes > 2:
        return np.asarray(softmax(margins, axis=1))
    margins = margins.ravel()
    return np.column_stack([expit(-margins), expit(margins)]) if classes else margins


def lightgbm(setting: Setting, train: Data, unseen: Array, steps: list[int]) -> Iterator[Array]:
    import lightgbm as library

    objective = {0: "regression", 2: "binary"}.get(train.classes, "multiclass")
    params = {**setting, "objective": objective, "subsample_freq": 1, "verbose": -1, "n_jobs": 1}
    if objective == "multiclass":
        params["num_class"] = train.classes
    booster = library.Booster(params, library.Dataset(train.features, train.target, params=params))
    margins: Array = np.zeros(())
    trees = 0
    for done, step in zip([0, *steps], steps, strict=False):
        for _ in range(step - done):
            booster.update()
        # A round that finds no split adds no tree.
        if booster.current_iteration() > trees:
            new = booster.predict(unseen, start_iteration=trees, raw_score=True, num_threads=1)
            margins, trees = margins + np.asarray(new), booster.current_iteration()
        yield _from_margins(margins, train.classes)


def xgboost(setting: Setting, train: Data, unseen: Array, steps: list[int]) -> Iterator[Array]:
    import xgboost as library

    objective = {0: "reg:squarederror", 2: "binary:logistic"}.get(train.classes, "multi:softprob")
    params = {**setting, "objective": objective, "nthread": 1}
    if train.classes > 2:
        params["num_class"] = train.classes
    rows = library.QuantileDMatrix(train.features, train.target, nthread=1)
    others = library.DMatrix(unseen, nthread=1)
    booster = library.Booster(params, [rows, others])
    for done, step in zip([0, *steps], steps, strict=False):
        for iteration in range(done, step):
            booster.update(rows, iteration)
        margins = booster.predict(others, output_margin=True).astype(float)
        yield _from_margins(margins, train.classes)


def catboost(setting: Setting, train: Data, unseen: Array, steps: list[int]) -> Iterator[Array]:
    import catboost as library

    kind = library.CatBoostClassifier if train.classes else library.CatBoostRegressor
    quiet = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
    model = kind(**setting, iterations=steps[-1], bootstrap_type="MVS", **quiet)
    model.fit(train.features, train.target)
    rows, margins = library.Pool(unseen, thread_count=1), np.zeros(())
    for done, step in zip([0, *steps], steps, strict=False):
        margins = margins + model.predict(rows, "RawFormulaVal", done, step, thread_count=1)
        yield _from_margins(margins, train.classes)


def hist_gradient_boosting(
    setting: Setting, train: Data, unseen: Array, steps: list[int]
) -> Iterator[Array]:
    kind = HistGradientBoostingClassifier if train.classes else HistGradientBoostingRegressor
    model = kind(**setting, max_iter=steps[-1], early_stopping=False, random_state=0)
    model.fit(train.features, train.target)
    stages = model.staged_decision_function if train.classes else model.staged_predict
    for step, margins in enumerate(stages(unseen), 1):
        if step in steps:
            yield _from_margins(margins, train.classes)


def forest(
    kinds: tuple[Any, Any], setting: Setting, train: Data, unseen: Array, steps: list[int]
) -> Iterator[Array]:
    model = kinds[train.classes == 0](**setting, n_estimators=steps[-1], random_state=0)
    total = 0.0
    for step, tree in enumerate(model.fit(train.features, train.target).estimators_, 1):
        total = total + (tree.predict_proba(unseen) if train.classes else tree.predict(unseen))
        if step in steps:
            # So few trees would give a class no vote far more often than a usual forest does.
            prior = 0.25 if train.classes else 0.0
            yield (total + prior / max(train.classes, 1)) / (step + prior)


def mlp(setting: Setting, train: Data, unseen: Array, steps: list[int]) -> Iterator[Array]:
    setting = dict(setting)
    layers = (setting.pop("units"),) * setting.pop("layers")
    setting["batch_size"] = min(setting["batch_size"], len(train.target))
    kind = MLPClassifier if train.classes else MLPRegressor
    model = kind(**setting, hidden_layer_sizes=layers, random_state=np.random.RandomState(0))
    scaler = StandardScaler().fit(train.features)
    rows, unseen = (scaler.transform(x).astype(np.float32) for x in (train.features, unseen))
    extra = {"classes": np.arange(train.classes)} if train.classes else {}
    for done, step in zip([0, *steps], steps, strict=False):
        for _ in range(step - done):
            model.partial_fit(rows, train.target.astype(np.float32), **extra)
        yield (model.predict_proba if train.classes else model.predict)(unseen).astype(float)


def linear(setting: Setting, train: Data, unseen: Array, _: list[int]) -> Iterator[Array]:
    scaler = StandardScaler().fit(train.features)
    rows, unseen = scaler.transform(train.features), scaler.transform(unseen)
    if train.classes:
        model = LogisticRegression(**setting, solver="saga", tol=1e-3, random_state=0)
        yield model.fit(rows, train.target).predict_proba(unseen)
    else:
        yield ElasticNet(**setting).fit(rows, train.target).predict(unseen)


#: Each model's trainer, and the package that it measures.
TRAINERS: dict[str, tuple[Trainer, str]] = {
    "lightgbm": (lightgbm, "lightgbm"),
    "xgboost": (xgboost, "xgboost"),
    "hist-gradient-boosting": (hist_gradient_boosting, "sklearn"),
    "catboost": (catboost, "catboost"),
    "random-forest": (partial(forest, (RandomForestClassifier, RandomForestRegressor)), "sklearn"),
    "extra-trees": (partial(forest, (ExtraTreesClassifier, ExtraTreesRegressor)), "sklearn"),
    "linear": (linear, "sklearn"),
    "mlp": (mlp, "sklearn"),
}
