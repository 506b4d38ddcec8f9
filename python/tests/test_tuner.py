import copy
import math
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from scot_tuner import History, ScotWarning, Trial, Tuner

LINE = {"x": {"type": "float", "low": 0, "high": 1}}
SVM = {
    "kernel": {"type": "choice", "values": ["linear", "rbf"]},
    "gamma": {"type": "float", "low": 1e-4, "high": 1e3, "log": True, "when": {"kernel": ["rbf"]}},
}


def bowl(params):
    return (params["x"] - 0.8) ** 2


def test_a_trial_is_a_plain_dict_from_ask_to_tell():
    tuner = Tuner("study", SVM, "maximize", task="wine")
    asked = tuner.ask()
    assert type(asked) is dict and set(asked) == Trial.__required_keys__
    assert (asked["number"], asked["state"], asked["value"]) == (0, "running", None)
    told = tuner.tell(asked, np.float32(0.5))
    assert (told["state"], told["value"], told["params"]) == ("complete", 0.5, asked["params"])
    assert told["started"] <= told["finished"]
    assert tuner.best() == told == tuner.trial(asked["id"]) == tuner.history.trial(asked)
    assert tuner.space == SVM


def test_a_new_task_starts_from_what_the_file_remembers(path):
    for task in "abc":
        Tuner("study", LINE, task=task, history=path).optimize(bowl, 12)
    tuner = Tuner("study", LINE, task="new", history=str(path))
    first = tuner.ask()
    assert first["origin"] == "warm-start" and abs(first["params"]["x"] - 0.8) < 0.1
    assert {neighbour["task"] for neighbour in tuner.neighbours()} == set("abc")
    assert tuner.recall() == {"usable": 36, "total": 36, "tasks": 3}
    assert Tuner("study", LINE, task="other", memory=path).ask()["origin"] == "warm-start"


def test_the_seed_decides_the_trials():
    def run(seed):
        tuner = Tuner("study", LINE, task="t", seed=seed)
        tuner.optimize(bowl, 6)
        return [trial["params"] for trial in tuner.trials()]

    assert run(1) == run(np.int64(1)) != run(2)


def test_choices_keep_their_types_and_numpy_scalars_become_plain():
    values = [2, "2", True, None, 2.5, np.int32(7), np.float32(0.25), np.str_("a"), np.False_]
    space = {"v": {"type": "choice", "values": values}}
    tuner = Tuner("study", space, task="t")
    tuner.optimize(lambda _: 0, 20)
    seen = {repr(trial["params"]["v"]) for trial in tuner.trials()}
    assert seen == {"2", "'2'", "True", "None", "2.5", "7", "0.25", "'a'", "False"}
    assert tuner.ask() is None and tuner.stop == "exhausted"


@pytest.mark.parametrize("values", [(1, 2), range(1, 3), np.array([1, 2])])
def test_any_sequence_lists_a_choice(values):
    tuner = Tuner("study", {"v": {"type": "choice", "values": values}}, task="t")
    assert tuner.space["v"]["values"] == [1, 2]


def test_a_space_file_a_budget_and_candidates(tmp_path):
    (tmp_path / "space.toml").write_text('[x]\ntype = "float"\nlow = 0\nhigh = 1\n')
    candidates = [{"x": 0.1}, {"x": 0.2}, {"x": 0.3}]
    tuner = Tuner("study", tmp_path / "space.toml", task="t", budget=2, candidates=candidates)
    tuner.optimize(bowl, 5)
    assert tuner.stop == "budget"
    assert [trial["params"] in candidates for trial in tuner.trials()] == [True, True]


def test_enqueue_record_fail_release_and_discard():
    tuner = Tuner("study", SVM, task="t")
    tuner.enqueue({"gamma": 1.0})
    first = tuner.ask()
    assert first["params"] == {"kernel": "rbf", "gamma": 1.0}
    tuner.release(first)
    assert tuner.ask()["id"] == first["id"]
    assert tuner.fail(first, "out of memory")["failure"] == "out of memory"
    tuner.discard(tuner.ask())
    assert tuner.tell(tuner.ask(), math.nan)["state"] == "failed"
    assert tuner.record({"kernel": "linear"}, 3) == tuner.best()
    assert len(tuner.trials()) == 3


def test_an_exception_fails_its_trial_and_is_raised_unless_caught():
    tuner = Tuner("study", LINE, task="t")
    with pytest.raises(ZeroDivisionError):
        tuner.optimize(lambda _: 1 / 0, 3)
    assert tuner.optimize(lambda _: 1 / 0, 3, catch=(ArithmeticError,)) is None
    failures = [trial["failure"] for trial in tuner.trials()]
    assert failures == ["ZeroDivisionError: division by zero"] * 4


def test_a_search_whose_first_five_trials_are_caught_failing_is_given_up():
    tuner = Tuner("study", LINE, task="t")
    with pytest.warns(ScotWarning, match="given up"):
        tuner.optimize(lambda _: 1 / 0, 99, catch=ArithmeticError)
    assert (tuner.stop, len(tuner.trials())) == ("failing", 5)
    assert tuner.optimize(bowl, 3, catch=ArithmeticError) and len(tuner.trials()) == 8


def test_ctrl_c_leaves_the_trial_to_be_run_again():
    def interrupted(_):
        raise KeyboardInterrupt

    tuner = Tuner("study", LINE, task="t")
    with pytest.raises(KeyboardInterrupt):
        tuner.optimize(interrupted, 3, catch=Exception)
    assert tuner.optimize(bowl, 1)["number"] == 0


def test_threads_share_a_tuner_and_its_budget():
    tuner = Tuner("study", LINE, task="t", budget=40)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: tuner.optimize(bowl, 40), range(4)))
    assert len({trial["params"]["x"] for trial in tuner.trials()}) == len(tuner.trials()) == 40


def test_other_threads_run_while_scot_works():
    tuner = Tuner("study", LINE, task="t")
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
    other.start()
    interval = sys.getswitchinterval()
    # From here the interpreter switches threads only when the GIL is let go.
    sys.setswitchinterval(1000)
    try:
        go.set()
        while not ran and len(tuner.trials()) < 300:
            tuner.ask()
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_trials_as_a_frame_tell_none_from_inactive():
    weight = {"type": "choice", "values": [None], "when": {"kernel": ["rbf"]}}
    tuner = Tuner("study", {**SVM, "weight": weight}, task="t")
    assert len(tuner.trials_dataframe()) == 0
    tuner.record({"kernel": "linear"}, 0.5)
    tuner.record({"kernel": "rbf", "gamma": 2.0, "weight": None}, math.inf)
    frame = tuner.trials_dataframe()
    assert list(frame["state"]) == ["complete", "failed"] and frame["value"].dtype == float
    assert frame["params_gamma"].fillna(-1).tolist() == [-1, 2]
    assert math.isnan(frame["params_weight"][0]) and frame["params_weight"][1] is None
    assert frame.equals(tuner.history.trials_dataframe("study"))


def test_a_history_lists_tells_and_deletes(path):
    history = History(path)
    history.add_task("study", "maximize", "old", [({"x": 0.1}, 1), ({"x": 0.2}, 2)], features=[3])
    trial = Tuner("study", LINE, "maximize", task="new", history=history, detached=True).ask()
    assert History(path, create=False).tell(trial["id"], 5)["value"] == 5
    assert history.studies() == [{"name": "study", "direction": "maximize", "space": LINE}]
    assert [(task["name"], task["complete"]) for task in history.tasks("study")] == [
        ("old", 2),
        ("new", 1),
    ]
    assert history.task("study", "old")["features"] == [3]
    assert history.best("study", "old")["params"] == {"x": 0.2}
    history.delete("study", "old")
    assert list(history.trials_dataframe("study")["task"]) == ["new"]


def test_a_path_survives_pickling_and_a_change_of_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert History("~/scot.db").path == tmp_path / "home" / "scot.db"
    monkeypatch.chdir(tmp_path)
    pickled = pickle.dumps(History("here.db"))
    monkeypatch.chdir(tmp_path / "home")
    assert pickle.loads(pickled).path == tmp_path / "here.db"


def test_a_history_in_memory_is_shared_by_copies_and_copied_by_pickle():
    tuner = Tuner("study", LINE, task="t", data=np.eye(3))
    best = tuner.optimize(bowl, 5)
    assert copy.deepcopy(tuner.history).best("study", "t") == best
    restored = pickle.loads(pickle.dumps(tuner.history))
    assert restored.studies() == tuner.history.studies()
    assert restored.tasks("study") == tuner.history.tasks("study")
    assert restored.best("study", "t")["value"] == best["value"]
