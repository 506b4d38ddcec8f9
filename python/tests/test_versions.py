"""A task follows changes to its objective and its data, through `Tuner` and every adapter."""

import subprocess
import sys

import numpy as np
import optuna
import pytest
from ray import tune
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.model_selection import KFold, cross_validate
from sklearn.tree import DecisionTreeClassifier

from scot_tuner import History, Tuner
from scot_tuner.optuna import ScotSampler
from scot_tuner.ray import ScotSearch
from scot_tuner.sklearn import ScotSearchCV

pytestmark = pytest.mark.filterwarnings("error::scot_tuner.ScotWarning")

LINE = {"x": {"type": "float", "low": 0, "high": 1}}
ROWS = np.random.default_rng(0).random((90, 3))


def leaky(x):
    return 0.99 - abs(x - 0.2)


def mended(x):
    return 0.8 - abs(x - 0.7)


class Model(BaseEstimator):
    goal = None

    def __init__(self, x=0, other=0):
        self.x, self.other = x, other

    def fit(self, X, y=None):
        return self

    def score(self, X, y=None):
        return Model.goal(self.x)


def by_tuner(history, goal, **options):
    tuner = Tuner("s", LINE, "maximize", task="acme", history=history, **options)
    tuner.optimize(lambda params: goal(params["x"]), 12)
    return tuner.task


def by_optuna(history, goal, storage=None, **options):
    sampler = ScotSampler(history, "s", "acme", **options)
    study = optuna.create_study(
        storage=storage, sampler=sampler, study_name="o", direction="maximize", load_if_exists=True
    )
    study.optimize(lambda trial: goal(trial.suggest_float("x", 0, 1)), 12)
    return sampler.task


def by_ray(history, goal, metric="score", **options):
    space = {"x": tune.uniform(0, 1)}
    search = ScotSearch(space, metric, "max", history=history, study="s", task="acme", **options)
    for name in map(str, range(12)):
        search.on_trial_complete(name, {metric: goal(search.suggest(name)["x"])})
    return search.task


def by_sklearn(history, goal, data=ROWS, fixed=None, **options):
    Model.goal = goal
    options = {"history": history, "study": "s", "task": "acme", "cv": 2, **options}
    space = {"x": stats.uniform()}
    search = ScotSearchCV(Model(**fixed or {}), space, n_iter=12, random_state=0, **options)
    assert len(search.fit(data).cv_results_["params"]) == 12
    return search.task_


WAYS = [by_tuner, by_optuna, by_ray, by_sklearn]


@pytest.mark.parametrize("way", WAYS)
def test_an_edited_objective_is_a_new_version_and_an_unchanged_one_is_not(way):
    history = History()
    assert [way(history, goal) for goal in (leaky, leaky)] == ["acme", "acme"]
    assert [way(history, goal) for goal in (mended, mended)] == ["acme@2", "acme@2"]
    first, *_ = trials = history.trials("s", "acme")
    assert (first["origin"], first["params"]) == ("rerun", history.best("s", "acme@1")["params"])
    assert [trial["value"] for trial in trials] == [mended(t["params"]["x"]) for t in trials]
    assert len(trials) == 24 and 0.77 < history.best("s", "acme")["value"] <= 0.8


@pytest.mark.parametrize(
    ("way", "change"),
    [
        *[(way, {"data": ROWS[:60]}) for way in WAYS],
        *[(way, {"fixed": {"other": 15}}) for way in WAYS],
        (by_sklearn, {"cv": KFold(2, shuffle=True)}),
        (by_sklearn, {"scoring": Model.score}),
        (by_ray, {"metric": "f1"}),
    ],
)
def test_a_known_change_is_one_log_line_and_starts_from_the_last_best(way, change, caplog):
    history = History()
    way(history, leaky, data=ROWS)
    assert way(history, leaky, **{"data": ROWS, **change}) == "acme@2"
    assert history.trials("s", "acme")[0]["params"] == history.best("s", "acme@1")["params"]
    assert sum("new version" in line for line in caplog.messages) == 1


def test_a_resumed_optuna_study_brings_no_old_results_into_a_new_version():
    history, storage = History(), optuna.storages.InMemoryStorage()
    by_optuna(history, leaky, storage, data=ROWS)
    for _ in range(2):
        by_optuna(history, mended, storage, data=ROWS[:60])
    assert [task["complete"] for task in history.tasks("s")] == [12, 24]
    assert "rerun" not in {trial["origin"] for trial in history.trials("s", "acme")}


def test_a_script_that_asks_and_tells_is_checked_only_after_an_edit(path):
    def run(value):
        script = path.with_name("train.py")
        script.write_text(f"""from scot_tuner import Tuner
tuner = Tuner("s", {LINE}, task="acme", history={str(path)!r}, budget=5)
while trial := tuner.ask():
    tuner.tell(trial, {value} + trial["params"]["x"])
""")
        subprocess.run([sys.executable, script], check=True)
        return [task["complete"] for task in History(path).tasks("s")]

    assert [run(value) for value in ("1", "1", "1.0", "3")] == [[5], [5], [6], [6, 5]]
    assert Tuner("s", LINE, task="acme", history=path).best()["value"] >= 3
    assert History(path).trials("s", "acme@1")[-1]["repeat"] == 1


def test_an_edit_to_an_imported_module_is_checked(path):
    script = path.with_name("train.py")
    script.write_text(f"""from scot_tuner import Tuner
tuner = Tuner("s", {LINE}, task="acme", history={str(path)!r}, budget=5)
while trial := tuner.ask():
    import model
    tuner.tell(trial, model.SHIFT + trial["params"]["x"])
""")

    def run(shift):
        path.with_name("model.py").write_text(f"SHIFT = {shift}")
        subprocess.run([sys.executable, "-B", script], check=True)
        return [task["complete"] for task in History(path).tasks("s")]

    assert [run(shift) for shift in (1, 1, 3)] == [[5], [5], [5, 5]]


def in_a_notebook(*cells):
    program = f"""from IPython import InteractiveShell
shell = InteractiveShell.instance()
for cell in {cells!r}:
    shell.run_cell(cell, store_history=True).raise_error()
"""
    options = [
        "-c",
        "import os, tempfile; os.environ['IPYTHONDIR'] = tempfile.mkdtemp()\n" + program,
    ]
    return subprocess.check_output([sys.executable, *options], text=True).split()


@pytest.mark.parametrize(
    ("start", "loop"),
    [
        (
            f"import scot_tuner; own = scot_tuner.Tuner('s', {LINE}, task='acme')",
            "for _ in range(6): trial = own.ask(); own.tell(trial, shift + trial['params']['x'])",
        ),
        (
            "import optuna, scot_tuner.optuna; own = scot_tuner.optuna.ScotSampler(task='acme')\n"
            "study = optuna.create_study(sampler=own)",
            "study.optimize(lambda trial: shift + trial.suggest_float('x', 0, 1), 6)",
        ),
    ],
)
def test_an_edit_in_a_notebook_is_checked(start, loop):
    loop += "\nprint(own.task, int(own.best()['value']))"
    shown = in_a_notebook(start, "shift = 1", loop, loop, "shift = 5", loop)
    assert shown == ["acme", "1", "acme", "1", "acme@2", "5"]


def test_results_that_are_typed_into_a_notebook_are_no_edit():
    start = f"import scot_tuner; own = scot_tuner.Tuner('s', {LINE}, task='acme'); t = own.ask()"
    cells = [f"own.tell(t, {value}); t = own.ask(); print(t['origin'])" for value in range(4)]
    assert "rerun" not in in_a_notebook(start, *cells)


@pytest.mark.parametrize("jobs", [1, 2])
def test_outer_folds_learn_nothing_from_the_history_and_leave_it_alone(jobs, path):
    labels = ROWS.sum(axis=1) > 1.5
    space = {"max_depth": [1, 2, 3, 9]}
    search = ScotSearchCV(DecisionTreeClassifier(), space, n_iter=3, history=path, study="s")
    search.fit(ROWS, labels)
    folds = cross_validate(search, ROWS, labels, cv=2, n_jobs=jobs, return_estimator=True)
    assert [own.neighbours_ for own in folds["estimator"]] == [[], []]
    assert len(History(path).tasks("s")) == 1
    assert search.fit(ROWS[:60], labels[:60]).neighbours_


def test_an_objectives_own_records_are_no_change_and_its_settings_are():
    calls, seen, settings = 0, [], {"shift": 0}

    def objective(params):
        nonlocal calls
        calls += 1
        seen.append(params)
        return params["x"] + settings["shift"]

    history = History()
    for shift, expected in [(0, 5), (0, 5), (9, 10)]:
        settings["shift"] = shift
        Tuner("s", LINE, task="acme", history=history, budget=5).optimize(objective)
        assert calls == expected


def test_what_a_tuner_has_recorded_itself_is_not_checked():
    tuner = Tuner("s", LINE, task="acme")
    tuner.record({"x": 0.5}, -1)
    assert tuner.optimize(lambda params: params["x"], 3)["value"] == -1
    assert tuner.optimize(lambda params: params["x"] + 5, 3)["value"] >= 5


def test_a_wrong_trial_is_deleted_by_its_number():
    history = History()
    history.add_task("s", "maximize", "acme", [({"x": 0.1}, 1), ({"x": 0.2}, 99)])
    history.delete("s", "acme", trial=1)
    assert history.best("s", "acme")["value"] == 1
    with pytest.raises(ValueError, match="name the task"):
        history.delete("s", None, trial=0)
