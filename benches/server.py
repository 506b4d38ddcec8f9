"""One ask and tell at 100 trials on a PostgreSQL server: scot beside Optuna's TPE.

pip install psycopg2-binary && source .ci/postgres && python benches/server.py
"""

import os
import statistics
import subprocess
import time
from collections.abc import Callable

import optuna

from scot_tuner import Tuner

NAMES = [f"x{axis}" for axis in range(8)]


def loss(params: dict[str, float]) -> float:
    return sum((value - 0.4) ** 2 for value in params.values())


def database(name: str) -> str:
    server, name = os.environ["SCOT_TEST_SERVER"], f"{name}_{os.getpid()}"
    subprocess.run(
        ["psql", "-q", f"{server}/postgres", "-c", f"CREATE DATABASE {name}"], check=True
    )
    return f"{server}/{name}"


def milliseconds(one_trial: Callable[[], object]) -> float:
    times = []
    for _ in range(110):
        start = time.perf_counter()
        one_trial()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.mean(times[90:])


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space = {name: {"type": "float", "low": 0.0, "high": 1.0} for name in NAMES}
    tuner = Tuner("bowl", space, task="new", history=database("scot"))
    ours = milliseconds(lambda: tuner.optimize(loss, 1))

    storage = database("optuna").replace("postgresql", "postgresql+psycopg2", 1)
    study = optuna.create_study(storage=storage, sampler=optuna.samplers.TPESampler(seed=0))

    def ask_and_tell() -> None:
        trial = study.ask()
        study.tell(trial, loss({name: trial.suggest_float(name, 0, 1) for name in NAMES}))

    theirs = milliseconds(ask_and_tell)
    print(f"scot {ours:.1f} ms, Optuna's TPE {theirs:.1f} ms: {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    main()
