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
    "HistGradientBoostingClassifier": "hist-gradient-boosting",
    "HistGradientBoostingRegressor": "hist-gradient-boosting",
    "RandomForestClassifier": "random-forest",
    "RandomForestRegressor": "random-forest",
    "MLPClassifier": "mlp",
    "MLPRegressor": "mlp",
    "SVC": "svc",
}


def describe(
    estimator: Any, model: str | None, tuned: Collection[str]
) -> tuple[str, dict[str, Any]]:
    """The model, unless one is given, and the estimator's values of its untuned parameters."""
    prefix, is_first = "", True
    while hasattr(estimator, "steps") or hasattr(estimator, "regressor"):
        steps = getattr(estimator, "steps", None) or [("regressor", estimator.regressor)]
        prefix, estimator = f"{prefix}{steps[-1][0]}__", steps[-1][1]
        is_first &= len(steps) == 1
    bases = (base.__name__ for base in type(estimator).__mro__)
    own = next((_MODELS[name] for name in bases if name in _MODELS), None)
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
