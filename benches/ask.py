"""Times `scot ask` beside `optuna ask`, each as a whole process, in a continuous 8-D space.

scot has 49 past tasks of 50 trials to fit. Optuna's default sampler has no use for them, so its
storage holds the target alone. The last row is the cost of reading a large history.

Run it after `cargo build --release`, with optuna installed: python3 benches/ask.py [PATH_TO_SCOT]
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import optuna

NAMES = [f"x{index}" for index in range(8)]
REPEATS = 5


def trials_of(task: int, count: int) -> list[tuple[list[float], float]]:
    """Random settings on a bowl whose centre moves a little from task to task."""
    rng = random.Random(task)
    centre = [rng.gauss(0.4, 0.1) for _ in NAMES]
    settings = [[rng.random() for _ in NAMES] for _ in range(count)]
    return [(x, sum((a - b) ** 2 for a, b in zip(x, centre, strict=True))) for x in settings]


def median_seconds(command: list[str], folder: str) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_scot(scot: str, past: list[int], own: int, strategy: str = "scot") -> float:
    """`past` has the number of trials of each past task, and `own` that of the target."""
    with tempfile.TemporaryDirectory() as folder:
        space = (f'[{name}]\ntype = "float"\nlow = 0.0\nhigh = 1.0\n' for name in NAMES)
        Path(folder, "space.toml").write_text("".join(space))
        with Path(folder, "trials.csv").open("w") as table:
            print("task", *NAMES, "loss", sep=",", file=table)
            for task, count in enumerate([own, *past]):
                for setting, loss in trials_of(task, count):
                    print(task, *setting, loss, sep=",", file=table)
        where = ["--study", "bowl", "--history", "h.db"]
        load = [scot, "history", "import", ".", *where]
        subprocess.run(load, cwd=folder, check=True, capture_output=True)
        ask = [scot, "ask", "--task", "0", "--strategy", strategy, *where]
        return median_seconds(ask, folder)


def time_optuna(own: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        storage = f"sqlite:///{folder}/optuna.db"
        unit = optuna.distributions.FloatDistribution(0, 1)
        optuna.create_study(storage=storage, study_name="bowl").add_trials(
            optuna.trial.create_trial(
                params=dict(zip(NAMES, setting, strict=True)),
                distributions=dict.fromkeys(NAMES, unit),
                value=loss,
            )
            for setting, loss in trials_of(0, own)
        )
        described = json.loads(optuna.distributions.distribution_to_json(unit))
        space = json.dumps(dict.fromkeys(NAMES, described))
        program = str(Path(sys.executable).with_name("optuna"))
        flags = ["--storage", storage, "--study-name", "bowl", "--search-space", space]
        return median_seconds([program, "ask", *flags], folder)


def main() -> None:
    built = Path(__file__).parent.parent / "target" / "release" / "scot"
    scot = str(Path(sys.argv[1] if len(sys.argv) > 1 else built).resolve())
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for own in (0, 30):
        ours, theirs = time_scot(scot, [50] * 49, own), time_optuna(own)
        print(
            f"{own:2} trials on the target: scot {1000 * ours:.0f} ms, "
            f"optuna {1000 * theirs:.0f} ms ({theirs / ours:.1f} times)"
        )
    reading = time_scot(scot, [100] * 1000, 0, "random")
    print(f"1,000 past tasks of 100 trials, no model: scot {1000 * reading:.0f} ms")


if __name__ == "__main__":
    main()
