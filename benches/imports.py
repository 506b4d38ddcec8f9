"""Times `scot history import` of 10,000 and 100,000 trials of 8 parameters, with its peak memory.

The peer is pandas, reading the same CSV and writing it to SQLite as it is, with no checks.

Run it after `cargo build --release`, with pandas installed:
python3 benches/imports.py [PATH_TO_SCOT]
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

SIZES = (10_000, 100_000)
NAMES = ["kernel", "degree", "gamma", "x0", "x1", "x2", "x3", "x4"]
PANDAS = (
    "import pandas, sqlite3; "
    "pandas.read_csv('optuna.csv').to_sql('trials', sqlite3.connect('h.db'))"
)
Setting = dict[str, str | float]


def trials(count: int) -> Iterator[tuple[dict[str, str | float], Setting]]:
    rng = random.Random(0)
    for number in range(count):
        setting: Setting = {"kernel": rng.choice(["linear", "poly", "rbf"])}
        if setting["kernel"] == "poly":
            setting["degree"] = rng.randint(2, 5)
        if setting["kernel"] != "linear":
            setting["gamma"] = 10 ** rng.uniform(-4, 2)
        setting |= {name: rng.random() for name in NAMES[3:]}
        fields: dict[str, str | float] = {
            "number": number,
            "value": rng.random(),
            "datetime_start": "2026-01-31 14:30:00.250000",
            "datetime_complete": "2026-01-31 14:31:00.750000",
            "state": "COMPLETE",
        }
        yield fields, setting


def write_files(folder: Path, count: int) -> None:
    """A trial at a time, since a child's peak memory starts from its parent's."""
    with (folder / "optuna.csv").open("w") as table:
        writer = csv.writer(table)
        writer.writerow([*next(trials(1))[0], *(f"params_{name}" for name in NAMES)])
        for fields, setting in trials(count):
            writer.writerow([*fields.values(), *map(setting.get, NAMES)])
    with (folder / "optuna.json").open("w") as document:
        for index, (fields, setting) in enumerate(trials(count)):
            document.write("," if index else "[")
            document.write(json.dumps({**fields, "params": setting}))
        document.write("]")


def measure(command: list[str], folder: Path) -> tuple[float, float]:
    """The best of three times in seconds, and the peak megabytes, into a new history."""
    runs = []
    for _ in range(3):
        (folder / "h.db").unlink(missing_ok=True)
        start = time.perf_counter()
        quiet = subprocess.DEVNULL
        child = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            sys.exit(f"{command} failed")
        runs.append((time.perf_counter() - start, usage.ru_maxrss / 1000))
    return min(runs)


def main() -> None:
    built = Path(__file__).parent.parent / "target" / "release" / "scot"
    scot = str(Path(sys.argv[1] if len(sys.argv) > 1 else built).resolve())
    history = [scot, "history", "--history", "h.db"]
    results: dict[str, list[tuple[float, float]]] = {}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_files(folder, size)
            for file in ("optuna.csv", "optuna.json", "export.csv"):
                if file == "export.csv":
                    export = [*history, "export", "--output", file]
                    subprocess.run(export, cwd=folder, check=True, capture_output=True)
                found = measure([*history, "import", file], folder)
                results.setdefault(file, []).append(found)
            found = measure([sys.executable, "-c", PANDAS], folder)
            results.setdefault("pandas", []).append(found)
    for label, ((small, _), (large, megabytes)) in results.items():
        print(
            f"{label:12} {small:.3f} s, {large:.3f} s "
            f"({large / small:.1f} times), {megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main()
