"""Times `scot report` on a task of 2,000 trials with 8 parameters and 49 past tasks.

Run it after `cargo build --release`: python3 benches/report.py [PATH_TO_SCOT]
"""

import csv
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

NAMES = [f"x{index}" for index in range(8)]
TRIALS = 2_000
PAST_TASKS = 49
REPEATS = 5


def write_study(folder: Path) -> None:
    """A bowl whose centre moves a little from task to task."""
    ranges = (f'[{name}]\ntype = "float"\nlow = 0.0\nhigh = 1.0\n' for name in NAMES)
    (folder / "space.toml").write_text("".join(ranges))
    rng = random.Random(0)
    tasks = [(f"past-{index}", 50) for index in range(PAST_TASKS)]
    with (folder / "trials.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["task", *NAMES, "loss"])
        for task, trials in [*tasks, ("target", TRIALS - 1)]:
            centre = rng.gauss(0.4, 0.05)
            for _ in range(trials):
                setting = [rng.random() for _ in NAMES]
                loss = sum((x - centre) ** 2 / (i + 1) for i, x in enumerate(setting))
                table.writerow([task, *setting, loss])


def main() -> None:
    built = Path(__file__).parent.parent / "target" / "release" / "scot"
    scot = Path(sys.argv[1] if len(sys.argv) > 1 else built).resolve()
    with tempfile.TemporaryDirectory() as folder:

        def run(command: str, rest: str = "") -> float:
            words = f"{command} --study s --history h.db {rest}".split()
            start = time.perf_counter()
            subprocess.run([scot, *words], cwd=folder, check=True, capture_output=True)
            return time.perf_counter() - start

        write_study(Path(folder))
        run("history import trials.csv --space space.toml")
        # One live trial, so that the task has borrowed from all the others.
        run(f"tune --space space.toml --task target --trials {TRIALS}", "-- echo {x0}")
        for page, flags in [("task", "--task target"), ("overview", "")]:
            times = [run(f"report {flags} --output page.html") for _ in range(REPEATS)]
            size = Path(folder, "page.html").stat().st_size
            print(f"{page:9} {statistics.median(times):.2f} s  {size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
