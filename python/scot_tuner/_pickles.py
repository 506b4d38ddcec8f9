"""Pickles hold users' results, so those of every release load."""

import json
import math
import tempfile
import uuid
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from scot_tuner._native import History, Profile
from scot_tuner._tuner import Tuner

#: The servers that this process has pickled, since their passwords stay out of the pickles.
_SERVERS: dict[str, History] = {}
_PROCESS = uuid.uuid4().hex

_State = dict[str, Any]
#: The form of an adapter's state, and its key there. Versions 0.1.0 and 0.1.1 gave it no number.
_FORMAT, _KEY = 3, "scot_format"


def saved(state: _State, without: Collection[str] = ()) -> _State:
    """An adapter's attributes as they go into a pickle."""
    return {name: own for name, own in state.items() if name not in without} | {_KEY: _FORMAT}


def restored(kind: str, state: _State) -> _State:
    """Today's attributes for the adapter of this name, whichever release saved them."""
    state = dict(state)
    saved_format = state.pop(_KEY, None)
    if saved_format is None:
        return _from_unnumbered(kind, state)
    if saved_format > _FORMAT:
        raise ValueError(f"this {kind} was saved by a newer scot; upgrade scot-tuner to load it")
    return state


def _from_unnumbered(kind: str, state: _State) -> _State:
    if kind == "ScotSearchCV":
        return {"model": None, "memory": None} | state
    state = {"_sources": {}, "_aims": {}} | state
    if kind == "ScotSampler":
        return {"_constraints_func": None, "_default": {}} | state
    state.pop("_owes_best", None)
    state["_hopeless"] = dict.fromkeys(state.get("_hopeless", ()), True)
    fields = {"_running": "trial", "_latest": "value", "_details": "details", "_passed": "passed"}
    jobs: dict[str, _State] = {}
    for name, field in (fields | {"_hopeless": "is_hopeless", "_failed": "unstored"}).items():
        for trial_id, own in state.pop(name, {}).items():
            jobs.setdefault(trial_id, {})[field] = own
    new = {"_jobs": jobs, "_stop": {}, "_experiment": uuid.uuid4().hex}
    return {"_furthest": 0, "_was_configured": True} | state | new


def of_server(history: History) -> tuple[Callable[[str, str], History], tuple[str, str]]:
    url = history.url or ""
    _SERVERS[url] = history
    return from_server, (url, _PROCESS)


def from_server(url: str, process: str) -> History:
    """Another process takes the password from PGPASSWORD or ~/.pgpass."""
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
