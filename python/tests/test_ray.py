"""The searcher by itself, driven as Ray drives it."""

import pickle

import pytest
from ray import tune
from ray.tune.search import Searcher

from scot_tuner import History
from scot_tuner.ray import ScotSearch

LINE = {"x": tune.uniform(0, 1)}


def searcher(space=LINE, mode="min", **options):
    return ScotSearch(space, "loss", mode, **{"study": "study", "task": "task", **options})


def drive(search, trials, objective=lambda _: 0.0):
    configs = []
    for number in range(trials):
        config = search.suggest(f"t{number}")
        if config == Searcher.FINISHED:
            break
        search.on_trial_complete(f"t{number}", {"loss": objective(config)})
        configs.append(config)
    return configs


def stored(search, field):
    return [trial[field] for trial in search.history.trials("study", "task")]


@pytest.mark.parametrize(
    "domain",
    [
        tune.randint(2, 6),
        tune.lograndint(1, 5),
        tune.qrandint(1, 10, 5),
        tune.qrandint(1, 4, 1),
        tune.qlograndint(2, 17, 4),
        tune.quniform(0.1, 0.5, 0.1),
        tune.qloguniform(0.25, 2, 0.25),
        tune.choice([None, "a", 2, 0.5]),
    ],
)
def test_a_finite_domain_has_the_values_that_ray_draws_and_then_finishes(domain):
    def tidy(value):
        return repr(round(value, 9) if isinstance(value, float) else value)

    drawn = {tidy(domain.sample(random_state=seed)) for seed in range(300)}
    assert sorted(tidy(config["v"]) for config in drive(searcher({"v": domain}), 50)) == sorted(
        drawn
    )


def test_nested_spaces_keep_their_shape_and_their_constants():
    space = {
        "net": {"layers": [tune.randint(1, 3), 7], "act": tune.choice([abs, {"a": []}])},
        "pair": (tune.loguniform(1e-3, 1), tune.randn(5, 0.1), tune.qloguniform(1e-4, 1, 1e-5)),
        "data": {},
    }
    search = searcher(space)
    for config in drive(search, 6):
        assert config["net"]["layers"] in ([1, 7], [2, 7]) and config["data"] == {}
        assert config["net"]["act"] in (abs, {"a": []}) and type(config["pair"]) is tuple
        assert 1e-3 <= config["pair"][0] <= 1 and 4.5 < config["pair"][1] < 5.5
        assert config["pair"][2] == round(config["pair"][2], 5)
    assert set(stored(search, "params")[0]) == {
        "net/layers/0",
        "net/act",
        "pair/0",
        "pair/1",
        "pair/2",
    }


def test_a_choice_of_subspaces_is_conditional():
    options = [{"kind": "linear"}, {"kind": "poly", "degree": tune.randint(2, 4)}]
    first = {"model": {"kind": "poly", "degree": 3}}
    search = searcher({"model": tune.choice(options)}, points_to_evaluate=[first])
    configs = drive(search, 9)
    assert configs[0] == first and len(configs) == 3
    assert {"model": {"kind": "linear"}} in configs
    assert stored(search, "params")[0] == {"model": "poly", "model/degree": 3}


@pytest.mark.parametrize(("mode", "sign"), [("min", 1), ("max", -1)])
def test_a_second_task_starts_warm(path, mode, sign):
    drive(searcher(LINE, mode, history=path, task="old"), 15, lambda c: sign * abs(c["x"] - 0.2))
    assert abs(searcher(LINE, mode, history=path).suggest("a")["x"] - 0.2) < 0.1


def test_trials_end_in_every_way():
    search = searcher()
    for trial_id in "abcde":
        search.suggest(trial_id)
    search.on_trial_complete("a", error=True)
    search.on_trial_complete("b", {"other": 1})
    search.on_trial_result("c", {"loss": 0.25})
    search.on_trial_complete("c")
    search.on_trial_complete("d", {"loss": float("nan")})
    search.on_trial_complete("e")
    search.add_evaluated_point({"x": 0.5}, 2)
    search.on_trial_complete("a", {"loss": 3})
    assert stored(search, "value") == [None, None, 0.25, None, 2, 3]
    assert "`loss`" in stored(search, "failure")[1]


@pytest.mark.parametrize(
    ("last", "state"),
    [
        ({"accuracy": 0.99}, "complete"),
        ({"accuracy": 0.5}, "stopped"),
        ({"accuracy": 0.99, "done": False}, "stopped"),
    ],
)
def test_a_trial_that_ends_early_is_complete_if_it_meets_the_runs_stop(last, state):
    search = searcher()
    search.set_search_properties(None, None, {}, stop={"accuracy": 0.98})
    search.suggest("long"), search.suggest("short")
    search.on_trial_result("long", {"loss": 1, "training_iteration": 9})
    search.on_trial_complete("short", {"loss": 0, "training_iteration": 2, **last})
    assert stored(search, "state") == ["running", state]


@pytest.mark.parametrize("in_memory", [False, True])
def test_it_is_restored_with_trials_pending(path, tmp_path, in_memory):
    search = searcher(history=None if in_memory else path)
    configs = {trial_id: search.suggest(trial_id) for trial_id in "abc"}
    search.on_trial_complete("b", {"loss": configs["b"]["x"]})
    search.save(str(tmp_path / "checkpoint"))
    search.on_trial_complete("c", {"loss": configs["c"]["x"]})
    del search

    search = pickle.loads(pickle.dumps(ScotSearch()))
    search.restore(str(tmp_path / "checkpoint"))
    configs["d"] = search.suggest("d")
    for trial_id in "acd":
        search.on_trial_complete(trial_id, {"loss": configs[trial_id]["x"]})
    expected = sorted({config["x"] for config in configs.values()})
    assert sorted(stored(search, "value")) == expected and len(expected) == 4
    assert stored(search, "value") == [params["x"] for params in stored(search, "params")]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: searcher({"a": {"b": tune.grid_search([1])}}), "`a/b`.*grid"),
        (lambda: searcher({"a": tune.sample_from(len)}), "`a`.*param_space"),
        (lambda: searcher(mode="best"), "min"),
        (lambda: ScotSearch(metric=["a", "b"]), "one for each metric"),
        (lambda: ScotSearch(history=History(), study="study"), "task=NAME"),
        (lambda: ScotSearch(mode="min").suggest("a"), "nothing to search"),
        (lambda: ScotSearch(LINE).suggest("a"), "mode="),
        (lambda: searcher(points_to_evaluate=[{"y": 1}]).suggest("a"), "does not fit"),
    ],
)
def test_what_cannot_work_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
