"""Runs the shell and Python examples of the README and of `docs/`, each page in a new folder."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import optuna
import pandas as pd
import pytest
from sklearn.datasets import make_classification

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(sh|bash|python|toml)\n(.*?)^```", re.M | re.S)
#: Builds, measurements and a server that never ends. Other checks cover them.
NOT_RUN = re.compile(
    r"^(cargo |pip |python/|python (benches|examples|tests)/|scot dashboard)(.*\\\n)*.*\n", re.M
)
SHORTER = {
    "num_samples=30": "num_samples=2",
    "--trials 10 --jobs": "--trials 2 --jobs",
    "--trials 5 \\": "--trials 1 \\",
    "n_trials=10)\n\nprint(history": "n_trials=2)\n\nprint(history",
    "--trials 200": "--trials 2",
}
LOCAL_RAY = "import local_ray\nlocal_ray.init(num_cpus=1, include_dashboard=False)\n"
SERVER = "postgresql://ann@db.example.com/tuning"

SPACE = """
rate = { type = "float", low = 0.003, high = 1.0, log = true }
leaves = { type = "int", low = 2, high = 64, log = true }
depth = { type = "int", low = 2, high = 9 }
augment = { type = "choice", values = [true, false] }
learning_rate = { type = "float", low = 0.01, high = 0.3, log = true }
"""
TRAIN = """#!/usr/bin/env python
import json, os, sys
if "SCOT_PARAMS" in os.environ:
    params = json.loads(os.environ["SCOT_PARAMS"])
    print("scot-step: 1", params["rate"] / 2)
    print(f"scot: accuracy={params['rate']} latency={params['leaves']} size=5e5")
else:
    print(json.loads(sys.argv[1])["rate"])
"""
#: What the Python examples take for granted.
NAMES = """
import optuna, scot_tuner
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from scot_tuner.optuna import ScotSampler
X, y = load_wine(return_X_y=True)
pipeline = make_pipeline(StandardScaler(), SVC())
LGBMClassifier = dict
def objective(trial):
    rate = trial.suggest_float("learning_rate", 0.01, 0.3, log=True)
    trial.report(rate, 1)
    return rate
def train(config=None, **params):
    return {"loss": config["lr"]} if config else params.get("gamma", 1.0)
"""


def examples(page):
    blocks = [(kind, NOT_RUN.sub("", code)) for kind, code in BLOCK.findall(page.read_text())]
    return [
        (kind, code)
        for kind, code in blocks
        if code.strip() and (kind != "toml" or "type =" in code)
    ]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """The files that the examples name."""
    folder = tmp_path_factory.mktemp("desk")
    shutil.copytree(ROOT / "examples/data", folder / "examples/data")
    for name in ("penguins.csv", "new.csv"):
        shutil.copy(ROOT / "examples/data/penguins.csv", folder / name)
    (folder / "space.toml").write_text(SPACE)
    for name in ("train", "train.py"):
        (folder / name).write_text(TRAIN)
        (folder / name).chmod(0o755)
    (folder / "data").mkdir()
    for seed, name in enumerate(["acme", "churn", "data/acme", "data/globex", "data/initech"]):
        rows, classes = make_classification(60, 4, random_state=seed)
        frame = pd.DataFrame(rows, columns=list("abcd")).assign(churned=classes)
        frame.to_csv(folder / f"{name}.csv", index=False)
    people = (f"n{n},n{n}@example.com,{1000 + n % 3},{n * n % 7},{n % 2}\n" for n in range(30))
    (folder / "survey.csv").write_text("name,email,postcode,age,answer\n" + "".join(people))
    (folder / "wandb.csv").write_text(
        "Name,State,Created,Runtime,lr,val_loss\n"
        "red,finished,2026-01-05T10:00:00.000Z,60,0.1,0.5\n"
        "blue,finished,2026-01-05T10:02:00.000Z,61,0.01,0.4\n"
    )
    old = optuna.create_study(
        study_name="acme-2026-11", storage=f"sqlite:///{folder}/optuna.db", direction="maximize"
    )
    old.optimize(
        lambda it: it.suggest_float("rate", 0.01, 1) / it.suggest_int("leaves", 2, 32), n_trials=8
    )
    tune = "scot tune --space space.toml --study churn --task acme --maximize --trials 3"
    subprocess.run(f"{tune} --history past.db -- python train.py".split(), cwd=folder, check=True)
    return folder


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if examples(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, desk, tmp_path, request):
    shutil.copytree(desk, tmp_path, dirs_exist_ok=True)
    shutil.copy(desk / "past.db", tmp_path / "mine.db")
    if page.name == "server.md":
        shutil.copy(desk / "past.db", tmp_path / "history.db")
    password = os.environ.get("PGPASSWORD", "")
    (tmp_path / ".scot-password").write_text(password)
    environment = {**os.environ, "HOME": str(tmp_path), "SCOT_HISTORY": str(tmp_path / "mine.db")}
    environment.update(OMP_NUM_THREADS="1", PYTHONPATH=str(Path(__file__).parent))
    # The README's examples must run as they stand.
    shell, python = [], ["" if page.name == "README.md" else NAMES]
    for kind, code in examples(page):
        for long, short in SHORTER.items():
            code = code.replace(long, short)
        if SERVER in code:
            code = code.replace(SERVER, request.getfixturevalue("url"))
            code = code.replace("PGPASSWORD=...", f"PGPASSWORD={password}")
        if "from ray " in code:
            code = LOCAL_RAY + code
        if kind == "toml":
            (tmp_path / "space.toml").write_text(code)
            shell.append("scot ask --space space.toml --study new --task new --history space.db")
        elif "argparse" in code:
            (tmp_path / "train.py").write_text(code)
        else:
            (python if kind == "python" else shell).append(code)

    for command, parts in [(["bash", "-eu"], shell), ([sys.executable], python[1:] and python)]:
        run = subprocess.run(
            [*command, "-c", "\n".join(parts)],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, run.stderr[-3000:]
