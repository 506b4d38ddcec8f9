"""The example that tunes an unedited scikit-learn script, with a SIGTERM in the middle."""

import json
import pickle
import subprocess
import time
from pathlib import Path

import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

TUNE = Path(__file__).parents[2] / "examples/checkpoints/tune"


def test_a_preempted_run_goes_on_from_its_checkpoints_and_gives_a_model(path):
    command = [TUNE, "--history", path, "--trials", "4", "--json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as first:
        while not Path(f"{path}.trials/digits-mlp/digits/0/model.pickle").exists():
            assert first.poll() is None
            time.sleep(0.002)
        first.terminate()
        assert first.wait() == 130
    task = json.loads(subprocess.check_output(command))["tasks"][0]

    log = Path(f"{path}.logs/digits-mlp/digits/0.log").read_text()
    assert log.count("train.py") == 2 and log.count("epoch 1/30") == 1
    # An epoch that was printed and not saved is run twice.
    assert len(task["trials"]) == 4 and len(task["trials"][0]["curve"]) in (30, 31)
    (best,) = [trial for trial in task["trials"] if trial["value"] == task["best_value"]]
    model, _ = pickle.loads(Path(best["dir"], "model.pickle").read_bytes())
    images, digits = load_digits(return_X_y=True)
    _, x, _, y = train_test_split(images / 16, digits, random_state=0)
    assert log_loss(y, model.predict_proba(x)) == pytest.approx(best["value"], abs=1e-5)
