"""How a history comes back from a pickle."""

import json
import math
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path

from scot_tuner._native import History, Profile, Tuner

#: The servers that this process has pickled, since their passwords stay out of the pickles.
_SERVERS: dict[str, History] = {}
_PROCESS = uuid.uuid4().hex


def of_server(history: History) -> tuple[Callable[[str, str], History], tuple[str, str]]:
    url = history.url or ""
    _SERVERS[url] = history
    return from_server, (url, _PROCESS)


def from_server(url: str, process: str) -> History:
    """Another process takes the password from PGPASSWORD."""
    return _SERVERS[url] if process == _PROCESS else History(url)


def from_export(export: bytes) -> History:
    """A history is pickled as its export."""
    history = History()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "history.csv")
        file.write_bytes(export)
        history.import_file(file)
    return history


def from_results(text: str) -> History:
    """Version 0.1.0 pickled each task's results as JSON."""
    history = History()
    for task in json.loads(text):
        study, direction, name = task["study"], task["direction"], task["name"]
        profile = task["profile"] and Profile._restore(json.dumps(task["profile"]))
        results = [(own, math.nan if value is None else value) for own, value in task["results"]]
        history.add_task(study, direction, name, results, data=profile, features=task["features"])
        if task["space"]:
            # Building a tuner is what stores a space.
            Tuner(study, task["space"], direction, task=name, history=history, data=profile)
    return history
