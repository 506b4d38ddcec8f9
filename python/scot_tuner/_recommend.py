"""A setting from past tasks, without training anything."""

import json
from collections.abc import Mapping
from os import PathLike
from typing import Any

from scot_tuner._arguments import HistoryLike
from scot_tuner._native import History, Profile, Sources
from scot_tuner._records import Params, Table


def recommend(
    model: str | None = None,
    X: Any = None,
    y: Any = None,
    *,
    kind: str | None = None,
    space: Mapping[str, Table] | str | PathLike[str] | None = None,
    fixed: Mapping[str, Any] | None = None,
    study: str | None = None,
    history: HistoryLike = None,
    memory: str | PathLike[str] | None = None,
) -> Params:
    """Arguments for a library's estimator: the first trial that tuning would run on this data.

        LGBMClassifier(**recommend("lightgbm", X, y)).fit(X, y)

    Args:
        model: A built-in memory, such as "lightgbm", "xgboost" or "random-forest".
        X: An array, a frame or a `Profile`.
        y: The target.
        kind: "classification" or "regression", if `y` does not settle it.
        space: The space to recommend from, in place of the memory's or the study's own.
        fixed: Arguments that are settled already.
        study: A study of `history` to recommend from, as well as or in place of a model.
        history: A file or a `History`. The default is the one that the `scot` command uses.
        memory: A memory file to recommend from.
    """
    if X is None:
        raise TypeError("recommend needs the data: pass X, and y if there is one")
    if history is not None and study is None:
        raise ValueError("with a history, name the study: pass study=NAME")
    sources = Sources(model, kind, fixed, memory)
    own = None
    if study is not None:
        stored = History.default(create=False) if history is None else History._of(history, False)
        own = (stored, study)
    setting = sources.recommend(Profile._of(X if y is None else (X, y), kind), own, space)
    if space is not None or own is not None:
        return setting
    given = fixed or {}
    for name, value in setting.items():
        if name in given:
            setting[name] = given[name]
        elif model and isinstance(value, str) and value.startswith("["):
            # A memory spells a list, such as a network's layers, as JSON.
            setting[name] = tuple(json.loads(value))
    return setting
