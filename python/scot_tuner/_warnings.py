"""The library's warnings as Python's."""

import sys
import warnings

#: A warning points at the first frame outside these packages.
_LIBRARIES = {"scot_tuner", "optuna", "sklearn", "ray"}


class ScotWarning(UserWarning):
    """Tuning goes on, but perhaps not as was meant."""


def warn(message: str) -> None:
    """Warns from the line of the user's code that led here."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ScotWarning, level)
