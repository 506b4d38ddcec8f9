"""What each release pickled. Never rewrite a fixture; add one for each new release."""

import pickle
from pathlib import Path

import numpy as np
import optuna
import pytest

from scot_tuner.optuna import ScotSampler

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("release", ["0.1.0", "0.1.1"])
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_releases_pickles_load_whole_and_go_on(release, saved_again):
    old = pickle.loads((FIXTURES / f"{release}.pickle").read_bytes())
    old = pickle.loads(pickle.dumps(old)) if saved_again else old

    def values(history, task):
        return [trial["value"] for trial in history.trials("study", task)]

    assert values(old["history"], "wine") == [2, 1, None]
    assert old["history"].task("study", "wine")["profile"] == old["profile"]

    study = optuna.create_study(sampler=old["sampler"])
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), 2)
    assert values(study.sampler.history, "optuna") == [trial.value for trial in study.trials]

    old["searcher"].on_trial_complete("pending")
    old["searcher"].on_trial_complete("failed", {"loss": 5})
    assert sorted(filter(None, values(old["searcher"].history, "ray"))) == [3, 4, 5]

    search = old["search"].fit(np.eye(8), [0, 1] * 4)
    assert search.history.task(search.study_, search.task_)["complete"] == 2


def test_a_pickle_of_a_later_release_is_refused():
    sampler = ScotSampler()
    with pytest.raises(ValueError, match="newer scot"):
        sampler.__setstate__(sampler.__getstate__() | {"scot_format": 4})
