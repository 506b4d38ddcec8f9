"""The default study of a scikit-learn search: the same for one model and score, and no other."""

import functools
import types
import zlib
from collections.abc import Mapping
from typing import Any

from scot_tuner._dimensions import label


def study_name(estimator: Any, scoring: Any, refit: Any) -> str:
    """Such as `StandardScaler+SVC-accuracy` or `SVC-fbeta_score(beta=2)`."""
    steps = [step for _, step in getattr(estimator, "steps", [("", estimator)])]
    model = "+".join(type(step).__name__ for step in steps if hasattr(step, "fit"))
    return f"{model}-{metric_name(scoring, refit) or 'score'}"


def metric_name(scoring: Any, refit: Any) -> str | None:
    """Of the score that is tuned, unless that is the estimator's own."""
    if isinstance(scoring, list | tuple | set | dict):
        key = refit if isinstance(refit, str) else next(iter(scoring))
        scoring = scoring[key] if isinstance(scoring, dict) else key
    return _scorer_name(scoring, {}) if scoring else None


def _scorer_name(scorer: Any, keywords: Mapping[str, Any]) -> str:
    if hasattr(scorer, "_score_func"):
        return _scorer_name(scorer._score_func, {**scorer._kwargs, **keywords})
    if isinstance(scorer, functools.partial):
        positional = {str(index): given for index, given in enumerate(scorer.args)}
        return _scorer_name(scorer.func, {**positional, **scorer.keywords, **keywords})
    name = scorer if isinstance(scorer, str) else getattr(scorer, "__name__", type(scorer).__name__)
    if name == "<lambda>":
        name = f"lambda-{zlib.crc32(_words(scorer.__code__).encode()):08x}"
    given = [
        f"{key}={label(value)}" for key, value in sorted(keywords.items()) if value is not None
    ]
    return f"{name}({','.join(given)})" if given else name


def _words(code: types.CodeType) -> str:
    """Some code's names and constants, which unlike its bytecode outlast a Python version."""
    constants = [
        _words(item) if isinstance(item, types.CodeType) else repr(item)
        for item in code.co_consts
        if item is not None and not isinstance(item, frozenset)
    ]
    return " ".join([*code.co_names, *constants])
