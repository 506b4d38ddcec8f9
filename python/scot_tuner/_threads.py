"""Ctrl-C reaches only the main thread, which may then wait for others that wait for a history."""

import sys
import threading
from typing import Any


def share_interrupt() -> None:
    """Raises `KeyboardInterrupt` in another thread while the main one handles it, or died of it."""
    main = threading.main_thread()
    if threading.current_thread() is main or main.ident is None:
        return
    handled: Any = sys._current_exceptions().get(main.ident)
    # Before Python 3.12 it is a triple.
    error = handled[1] if isinstance(handled, tuple) else handled
    if not main.is_alive():
        error = getattr(sys, "last_value", None)
    if isinstance(error, KeyboardInterrupt):
        raise KeyboardInterrupt
