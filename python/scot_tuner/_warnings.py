"""The library's warnings and notes as Python's."""

import logging
import sys
import warnings

#: A warning points at the first frame outside these packages.
_LIBRARIES = {"scot_tuner", "optuna", "sklearn", "ray"}


_LOGGER = logging.getLogger("scot_tuner")
if _LOGGER.level == logging.NOTSET:
    _LOGGER.setLevel(logging.INFO)


class ScotWarning(UserWarning):
    """Tuning goes on, but perhaps not as was meant."""


def warn(message: str) -> None:
    """Warns from the line of the user's code that led here."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ScotWarning, level)


def inform(message: str, level: int = logging.INFO) -> None:
    """Logs a line, which goes to stderr if the program has not set logging up."""
    if _LOGGER.hasHandlers():
        _LOGGER.log(level, "%s", message)
    elif _LOGGER.isEnabledFor(level) and sys.stderr:
        print(f"[scot] {message}", file=sys.stderr)


def alert(message: str) -> None:
    """Logs an outage. A warning could be made to raise, and a result would then be lost."""
    inform(message, logging.WARNING)
