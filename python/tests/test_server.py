"""Histories on PostgreSQL, from Python and from the command."""

import multiprocessing
import os
import pickle
import subprocess
import sys
from pathlib import Path

import optuna
import pytest

from scot_tuner import History, Tuner
from scot_tuner.optuna import ScotSampler

SPACE = {"x": {"type": "float", "low": 0.0, "high": 1.0}}


@pytest.fixture(
    params=[
        "postgresql://scot:{password}@127.0.0.1:{port}/{name}",
        "host=127.0.0.1 port={port} password = '{password}' user=scot dbname={name}",
    ]
)
def with_password(request, url):
    port, name = url.rsplit(":", 1)[1].split("/")
    return request.param.format(password=os.environ["PGPASSWORD"], port=port, name=name)


def test_64_workers_lose_nothing_through_kills_crashes_and_cuts(url):
    script = Path(__file__).parents[2] / "tests" / "soak" / "server.py"
    subprocess.run([sys.executable, script, "--trials", "600"], check=True, timeout=300)


def test_a_password_reaches_no_pickle_and_a_copy_goes_on(url, with_password):
    sampler = ScotSampler(with_password, "study", "task")
    for _ in range(2):
        study = optuna.create_study(sampler=sampler)
        study.optimize(lambda trial: trial.suggest_float("x", 0, 1), 3)
        shown = pickle.dumps(study) + repr([sampler.history, study.trials]).encode()
        assert os.environ["PGPASSWORD"].encode() not in shown
        sampler = pickle.loads(pickle.dumps(sampler))
    assert len(History(url).trials("study", "task")) >= 5


def test_forked_workers_share_a_budget(url):
    history = History(url)

    def work():
        Tuner("study", SPACE, task="task", history=history, budget=20).optimize(lambda p: p["x"])

    workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(60)
    assert [trial["state"] for trial in history.trials("study", "task")] == ["complete"] * 20


def test_the_command_shows_and_stores_no_password(with_password, tmp_path):
    (tmp_path / "space.toml").write_text("x = { type = 'float', low = 0.0, high = 1.0 }")
    environment = {**os.environ, "XDG_DATA_HOME": str(tmp_path), "PGPASSWORD": "wrong"}
    for words in [
        "tune --space space.toml --study s --task t --trials 3 --jobs 2 HERE -- echo {x}",
        "history list HERE",
        "history export HERE --output all.csv",
        "report --study s HERE --output page.html",
    ]:
        command = ["scot", *words.split()]
        command[command.index("HERE")] = f"--history={with_password}"
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr
        (tmp_path / words.split()[1].strip("-")).write_bytes(done.stdout + done.stderr)
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert any("logs" in str(file) for file in files)
    assert not any(os.environ["PGPASSWORD"] in f"{file} {file.read_text()}" for file in files)
