import itertools
import math
import pickle

import numpy as np
import pytest

from scot_tuner import History, Profile, Tuner

LINE = {"x": {"type": "float", "low": 0, "high": 1}}
LOOP = {}
LOOP["x"] = LOOP


def build(**changes):
    return Tuner(**{"study": "study", "space": LINE, "task": "t", **changes})


def choice(values):
    return {"x": {"type": "choice", "values": values}}


@pytest.mark.parametrize(
    ("changes", "error", "cause"),
    [
        ({"space": {}}, ValueError, "no parameters"),
        ({"space": 3}, TypeError, "space must be a dict"),
        ({"space": {1: {}}}, TypeError, "key of space"),
        ({"space": {"x": {"type": "float", "low": 2, "high": 1}}}, ValueError, "`x`.*above"),
        ({"space": {"x": {"type": "int", "low": 0, "hihg": 1}}}, ValueError, "did you mean `high`"),
        ({"space": {"x": {"type": "float", "low": 0, "high": math.inf}}}, ValueError, "high.*inf"),
        ({"space": choice([len])}, TypeError, "values.*builtin_function"),
        ({"space": choice([10**30])}, ValueError, "64 bits"),
        ({"space": choice(range(10**12))}, ValueError, "too long"),
        ({"space": LOOP}, TypeError, "not dict"),
        ({"space": "missing.toml"}, OSError, "missing.toml"),
        ({"direction": "up"}, ValueError, "maximize"),
        ({"strategy": "randon"}, ValueError, "did you mean `random`"),
        ({"seed": -1}, ValueError, "seed is -1"),
        ({"seed": 1.5}, TypeError, "seed must be a whole number"),
        ({"budget": 10**30}, ValueError, "budget"),
        ({"task": ""}, ValueError, "task"),
        ({"history": 3}, TypeError, "history must be a path"),
        ({"history": ""}, ValueError, "name a file"),
        ({"memory": "missing.db"}, FileNotFoundError, "missing.db"),
        ({"features": [math.nan]}, ValueError, "finite"),
        ({"candidates": [{"x": 2}]}, ValueError, "`x`"),
        ({"data": "wine.csv"}, TypeError, "array or a data frame"),
    ],
)
def test_a_bad_argument_is_refused_with_its_cause(changes, error, cause):
    with pytest.raises(error, match=cause):
        build(**changes)


def test_a_bad_call_changes_nothing():
    tuner = build()
    told, running = tuner.tell(tuner.ask(), 1), tuner.ask()
    for call, error, cause in [
        (lambda: tuner.tell(told, 2), ValueError, "already has the value"),
        (lambda: tuner.tell(99, 2), ValueError, "no trial with the id 99"),
        (lambda: tuner.tell(running["params"], 2), ValueError, "trial that ask gave"),
        (lambda: tuner.tell(running, "2"), TypeError, "value must be a number, not str"),
        (lambda: tuner.enqueue({"y": 1}), ValueError, "no parameter `y`"),
        (lambda: tuner.optimize(3, len), TypeError, "objective must be a function"),
        (lambda: tuner.optimize(len, 3, catch=[OSError]), TypeError, "catch must be"),
        (lambda: build(history=tuner.history, direction="maximize"), ValueError, "direction"),
        (lambda: tuner.history.tasks("stduy"), ValueError, "did you mean `study`"),
        (lambda: pickle.dumps(tuner), TypeError, "one in each process"),
    ]:
        with pytest.raises(error, match=cause):
            call()
    assert tuner.trials() == [told, running]


def test_a_file_that_is_no_history_is_left_alone(path):
    path.write_text("a,b\n1,2\n" * 100)
    with pytest.raises(OSError, match="history.db"):
        History(path)
    assert path.read_text() == "a,b\n1,2\n" * 100


def test_odd_arguments_raise_only_value_and_type_errors():
    odd = [None, -1, 10**400, math.nan, "", "\0", "\ud800", b"x", [], [[]], {"x": []}, object()]
    odd += [np.zeros((0, 2)), np.zeros((2, 2)), np.array(1j), {"id": "1"}, ([1], [2]), LOOP]
    tuner = build()
    calls = [tuner.tell, tuner.fail, tuner.record, tuner.history.best, tuner.history.tell, Profile]
    calls += [lambda a, b: tuner.history.add_task("study", "minimize", "u", a, features=b)]
    calls += [lambda a, b: build(space={"x": {"type": "int", "low": a, "high": b}})]
    calls += [lambda a, b: build(space=choice(a), seed=b), lambda a, b: build(task=a, data=b)]
    refused = 0
    for call, arguments in itertools.product(calls, itertools.product(odd, odd)):
        try:
            call(*arguments)
        except (ValueError, TypeError):
            refused += 1
    assert refused > 0.9 * len(calls) * len(odd) ** 2
