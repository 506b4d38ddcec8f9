"""Replays the public tables under a budget of steps or seconds, and with two objectives.

    python benches/tables.py ../shared/data/tables

Optuna's areas beside scot's are those that `optuna_tables.py` has put in `results/optuna.jsonl`.
"""

import json
import math
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

FLAGS = {
    "history": "",
    "in-order": "--in-order shuffled",
    "none": "--history-size 0",
    "steps": "--budget steps",
    "seconds": "--budget seconds",
    "objectives": "--objective",
}
SECOND_OBJECTIVE = {"lcbench": "weights:min", "lightgbm": "predict_seconds:min"}
#: About this many runs make up each of scot's areas.
RUNS = 80


def count_seeds(folder: Path, runs: int) -> int:
    rows = (folder / "trials.csv").read_text().splitlines()[1:]
    return math.ceil(runs / len({row.split(",")[0] for row in rows}))


def replay(folder: Path, protocol: str, runs: int) -> dict[str, Any]:
    """The default strategy's score, with as many seeds as give that many runs."""
    order = "name" if folder.name == "growing" else "shuffled"
    words = FLAGS[protocol].replace("shuffled", order).split()
    if "--objective" in words:
        words.append(SECOND_OBJECTIVE[folder.name])
    seeds = count_seeds(folder, runs)
    command = [sys.executable, "-m", "scot_tuner", "replay", str(folder), "--strategy", "scot"]
    printed = subprocess.check_output([*command, "--json", "--seeds", str(seeds), *words])
    return dict(json.loads(printed)["strategies"][0])


def main() -> None:
    areas: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for line in (Path(__file__).parent / "results" / "optuna.jsonl").read_text().splitlines():
        record = json.loads(line)
        protocol, table, setup, _ = record["run"]
        areas[protocol, table][setup].append(fmean(record["regret"][:30]))
    print("| Protocol | Table | scot | Optuna |\n|---|---|---|---|")
    for (protocol, table), setups in areas.items():
        own = replay(Path(sys.argv[1], table), protocol, RUNS)["area"]
        peers = ", ".join(f"{fmean(all):.1f} ({setup})" for setup, all in setups.items())
        print(f"| {protocol} | {table} | {own:.1f} | {peers} |")


if __name__ == "__main__":
    main()
