"""One worker of outages.py: python trainer.py KIND HISTORY STUDY SECONDS TRIALS

Each of its trainings sleeps for SECONDS, reports STEPS steps on the way, and is noted in `log`.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

KIND, HISTORY, STUDY = sys.argv[1:4]
SECONDS, TRIALS, STEPS = float(sys.argv[4]), int(sys.argv[5]), 10
WORKER = os.environ.setdefault("WORKER", str(os.getpid()))
WHERE = ["--history", HISTORY, "--study", STUDY, "--task", "t", "--space", "space.toml"]


def note(event: str, x: float, pause: float = 0.0) -> None:
    with open("log", "a") as log:
        log.write(json.dumps([event, STUDY, x, int(WORKER), time.time(), pause]) + "\n")


def train(x: float, report: Callable[[int, float], object]) -> float:
    note("start", x)
    pause = 0.0
    for step in range(STEPS):
        time.sleep(SECONDS / STEPS)
        began = time.time()
        report(step, x + step)
        pause = max(pause, time.time() - began)
    note("end", x, pause)
    return x


def tuner() -> None:
    """Two threads share a tuner."""
    from scot_tuner import Tuner

    own = Tuner(STUDY, "space.toml", task="t", history=HISTORY, strategy="random")

    def work() -> None:
        for _ in range(TRIALS):
            assert (trial := own.ask())
            x = train(trial["params"]["x"], lambda step, value: own.step(trial, step, value))  # noqa: B023
            own.tell(trial, x, metrics={"double": 2 * x})

    with ThreadPoolExecutor() as pool:
        other = pool.submit(work)
        work()
        other.result()
    own.best()


def sampler() -> None:
    import optuna

    from scot_tuner.optuna import ScotSampler

    def objective(trial: optuna.Trial) -> float:
        return train(trial.suggest_float("x", 0, 1), lambda step, value: trial.report(value, step))

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=ScotSampler(HISTORY, STUDY, "t"))
    study.optimize(objective, 2 * TRIALS, n_jobs=2)


def search() -> None:
    from scipy.stats import uniform
    from sklearn.base import BaseEstimator

    from scot_tuner.sklearn import ScotSearchCV

    class Sleeper(BaseEstimator):  # type: ignore[misc]
        def __init__(self, x: float = 0.0) -> None:
            self.x = x

        def fit(self, *_: Any) -> None:
            train(self.x, max)

        def score(self, *_: Any) -> float:
            return self.x

    where: dict[str, Any] = {"history": HISTORY, "study": STUDY, "task": "t"}
    own = ScotSearchCV(Sleeper(), {"x": uniform()}, n_iter=TRIALS, refit=False, **where)
    own.set_params(cv=[([0], [1])]).fit([[0], [1]])


def ask() -> None:
    def scot(*words: object) -> bytes:
        return subprocess.check_output(["scot", *map(str, words), *WHERE[:2]])

    for _ in range(TRIALS):
        # A new process does not wait for a server that is down.
        while (asked := subprocess.run(["scot", "ask", *WHERE], stdout=subprocess.PIPE)).returncode:
            time.sleep(1)
        trial = json.loads(asked.stdout)
        x = train(trial["params"]["x"], lambda *step: scot("step", trial["id"], *step))  # noqa: B023
        scot("tell", trial["id"], x, f"double={2 * x}")


def tune() -> None:
    command = [sys.executable, "-S", __file__, "command", *sys.argv[2:], "{x}"]
    flags = ["--trials", str(2 * TRIALS), "--jobs", "2", "--strategy", "random"]
    os.execvp("scot", ["scot", "tune", *WHERE, *flags, "--", *command])


def command() -> None:
    x = train(float(sys.argv[6]), lambda *step: print("scot-step:", *step, flush=True))
    print(f"scot: loss={x} double={2 * x}")


{work.__name__: work for work in (tuner, sampler, search, ask, tune, command)}[KIND]()
