"""A hyperparameter tuner with a memory.

    >>> from scot_tuner import Tuner
    >>> tuner = Tuner("tree", {"depth": {"type": "int", "low": 1, "high": 6}}, task="iris")
    >>> tuner.optimize(lambda params: abs(params["depth"] - 4), 20)["params"]
    {'depth': 4}

The adapters are in `scot_tuner.optuna`, `scot_tuner.sklearn` and `scot_tuner.ray`.
"""

from scot_tuner._native import History, Profile, __version__
from scot_tuner._recommend import recommend
from scot_tuner._records import Trial
from scot_tuner._tuner import Tuner
from scot_tuner._warnings import ScotWarning

__all__ = ["History", "Profile", "ScotWarning", "Trial", "Tuner", "__version__", "recommend"]
