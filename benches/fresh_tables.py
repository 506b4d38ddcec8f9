"""Makes four replay tables of scikit-learn pipelines.

    PYTHONPATH=examples/memories python benches/fresh_tables.py ../shared/data FOLDER

Each task is a medium data set, and the loss is the squared error on held-out rows, of the one-hot
classes if there are any. A task that is already in a table is kept. No constant of scot is chosen
on `extra-trees` or `perceptron`: they are there to confirm.
"""

import sys
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pandas as pd
import tomllib
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

TASKS, SETTINGS, TRAINING_ROWS, HELD_OUT_ROWS = 24, 300, 600, 400
SHARED = """
scaler = { type = "choice", values = ["standard", "range"] }
columns = { type = "float", low = 0.1, high = 1.0 }
"""
NEIGHBOURS = """
k = { type = "int", low = 1, high = 200, log = true }
weights = { type = "choice", values = ["uniform", "distance"] }
metric = { type = "choice", values = ["manhattan", "euclidean", "chebyshev"] }
"""
KERNEL_RIDGE = """
kernel = { type = "choice", values = ["rbf", "laplacian", "poly"] }
degree = { type = "int", low = 2, high = 4, when = { kernel = ["poly"] } }
gamma = { type = "float", low = 1e-4, high = 10.0, log = true }
centres = { type = "int", low = 10, high = 200, log = true }
alpha = { type = "float", low = 1e-6, high = 100.0, log = true }
"""
EXTRA_TREES = """
n_estimators = { type = "int", low = 1, high = 20, log = true }
max_depth = { type = "int", low = 1, high = 30, log = true }
min_samples_leaf = { type = "int", low = 1, high = 50, log = true }
max_features = { type = "float", low = 0.05, high = 1.0 }
"""
PERCEPTRON = """
activation = { type = "choice", values = ["relu", "tanh", "logistic"] }
hidden_layer_sizes = { type = "int", low = 2, high = 64, log = true }
learning_rate_init = { type = "float", low = 1e-4, high = 1.0, log = true }
alpha = { type = "float", low = 1e-5, high = 10.0, log = true }
max_iter = { type = "int", low = 3, high = 40, log = true }
"""

Setting = dict[str, Any]


def neighbours(own: Setting) -> list[Any]:
    return [KNeighborsRegressor(own["k"], weights=own["weights"], metric=own["metric"])]


def kernel_ridge(own: Setting) -> list[Any]:
    shape = {"gamma": own["gamma"], "degree": own.get("degree"), "n_components": own["centres"]}
    return [Nystroem(own["kernel"], **shape, random_state=0), Ridge(own["alpha"])]


def extra_trees(own: Setting) -> list[Any]:
    return [
        ExtraTreesRegressor(
            **{name: own[name] for name in tomllib.loads(EXTRA_TREES)}, random_state=0
        )
    ]


def perceptron(own: Setting) -> list[Any]:
    model = MLPRegressor(**{name: own[name] for name in tomllib.loads(PERCEPTRON)}, random_state=0)
    return [TransformedTargetRegressor(model, transformer=StandardScaler())]


def draw(space: dict[str, Any], chance: np.random.Generator) -> Setting:
    setting: Setting = {}
    for name, own in space.items():
        if any(setting[it] not in values for it, values in own.get("when", {}).items()):
            continue
        if own["type"] == "choice":
            setting[name] = str(chance.choice(own["values"]))
            continue
        ends = [own["low"], own["high"]]
        value = np.exp(chance.uniform(*np.log(ends))) if own.get("log") else chance.uniform(*ends)
        setting[name] = round(value) if own["type"] == "int" else value
    return setting


def loss(data: datasets.Data, setting: Setting, model: Callable[[Setting], list[Any]]) -> float:
    train, held_out = slice(TRAINING_ROWS), slice(TRAINING_ROWS, TRAINING_ROWS + HELD_OUT_ROWS)
    kept = int(np.ceil(setting["columns"] * data.features.shape[1]))
    selection = SelectKBest(f_classif if data.classes else f_regression, k=kept)
    features = selection.fit(data.features[train], data.target[train]).transform(data.features)
    target = np.eye(data.classes)[data.target.astype(int)] if data.classes else data.target
    scaler = StandardScaler() if setting["scaler"] == "standard" else MinMaxScaler()
    fitted = make_pipeline(scaler, *model(setting)).fit(features[train], target[train])
    error = np.mean((fitted.predict(features[held_out]) - target[held_out]) ** 2)
    # Otherwise one setting that diverges would make every other regret 0.
    return float(min(error / np.mean(np.var(target[held_out], axis=0)), 1.0))


def main() -> None:
    # Constant columns and short trainings are meant.
    warnings.simplefilter("ignore")
    source, folder = map(Path, sys.argv[1:])
    names = [name for name in datasets.medium(source).index if datasets.twins(name) == {name}]
    for table, text, model in [
        ("neighbours", SHARED + NEIGHBOURS, neighbours),
        ("kernel-ridge", SHARED + KERNEL_RIDGE, kernel_ridge),
        ("extra-trees", SHARED + EXTRA_TREES, extra_trees),
        ("perceptron", SHARED + PERCEPTRON, perceptron),
    ]:
        (folder / table).mkdir(parents=True, exist_ok=True)
        (folder / table / "space.toml").write_text(text)
        space, path = tomllib.loads(text), folder / table / "trials.csv"
        rows = pd.read_csv(path).to_dict("records") if path.exists() else []
        for name in names[:TASKS][len(rows) // SETTINGS :]:
            data = datasets.load(source, name, 10, 30)
            chance = np.random.default_rng(zlib.crc32(name.encode()))
            for setting in (draw(space, chance) for _ in range(SETTINGS)):
                rows.append({"task": name, **setting, "loss": loss(data, setting, model)})
            pd.DataFrame(rows).to_csv(path, index=False)


if __name__ == "__main__":
    main()
