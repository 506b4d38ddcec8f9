"""Which built-in memory fits a scikit-learn estimator, and what it should know of it."""

from collections.abc import Collection
from typing import Any

from scot_tuner._native import Sources

#: By the name of a class or of one of its bases, so that no library need be imported.
_MODELS = {
    "LGBMClassifier": "lightgbm",
    "LGBMRegressor": "lightgbm",
    # XGBoost's forests derive from its boosters, and want quite other settings.
    "XGBRFClassifier": None,
    "XGBRFRegressor": None,
    "XGBClassifier": "xgboost",
    "XGBRegressor": "xgboost",
    "CatBoostClassifier": "catboost",
    "CatBoostRegressor": "catboost",
    "HistGradientBoostingClassifier": "hist-gradient-boosting",
    "HistGradientBoostingRegressor": "hist-gradient-boosting",
    "RandomForestClassifier": "random-forest",
    "RandomForestRegressor": "random-forest",
    "ExtraTreesClassifier": "extra-trees",
    "ExtraTreesRegressor": "extra-trees",
    "LogisticRegressionCV": None,
    "LogisticRegression": "linear",
    "ElasticNet": "linear",
    "MLPClassifier": "mlp",
    "MLPRegressor": "mlp",
    "SVC": "svc",
}


def _class_name(estimator: Any) -> str | None:
    return next((own.__name__ for own in type(estimator).__mro__ if own.__name__ in _MODELS), None)


def _inside(wrapper: Any) -> list[tuple[str, Any]]:
    """A pipeline's steps, or the one model that a wrapper such as a calibrator holds."""
    values = wrapper.get_params(deep=False) if hasattr(wrapper, "get_params") else {}
    names = ("estimator", "regressor", "base_estimator")
    inner = [(name, values[name]) for name in names if hasattr(values.get(name), "fit")]
    return list(getattr(wrapper, "steps", None) or inner[:1])


def describe(
    estimator: Any, model: str | None, tuned: Collection[str]
) -> tuple[str, dict[str, Any]]:
    """The model, unless one is given, and the estimator's values of its untuned parameters."""
    prefix, is_first = "", True
    while _class_name(estimator) is None and (steps := _inside(estimator)):
        prefix, estimator = f"{prefix}{steps[-1][0]}__", steps[-1][1]
        is_first &= len(steps) == 1
    own = _MODELS.get(_class_name(estimator) or "")
    if own is None or model not in (None, own):
        return model or "none", {}
    names = [name for name in tuned if name.startswith(prefix)]
    if model is None and Sources.strangers(own, names) == names:
        return "none", {}
    values = estimator.get_params(deep=False)
    if is_first:
        # No step can have scaled the columns. Only a memory that depends on that keeps this.
        values["standardised"] = False
    heeded = Sources(own, fixed=values).in_effect()
    return own, {prefix + name: values[name] for name in heeded if prefix + name not in tuned}
