"""Replays the public tables with one `scot` program, and compares journals of such replays.

    python benches/tables.py run ../shared/data/tables target/release/scot new.jsonl history none
    python benches/tables.py compare new.jsonl benches/results/scot.jsonl

A run goes on from its journal.
"""

import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

SEVEN = ["adaboost", "svm", "xgboost", "lightgbm", "lcbench", "taskset", "growing"]
#: The tables, the flags and the seeds of each protocol.
PROTOCOLS = {
    "history": (SEVEN, "", 10),
    "in-order": (SEVEN, "--in-order shuffled", 10),
    "none": (SEVEN, "--history-size 0", 10),
    "long": (SEVEN, "--trials 100", 2),
    "long-none": (SEVEN, "--trials 100 --history-size 0", 2),
    "reversed": (SEVEN, "--reversed", 3),
    "random": (SEVEN, "--strategy random --history-size 0", 10),
    "steps": (["taskset", "lcbench-curves"], "--budget steps", 10),
    "steps-in-order": (["taskset", "lcbench-curves"], "--budget steps --in-order shuffled", 3),
    "steps-none": (["taskset", "lcbench-curves"], "--budget steps --history-size 0", 10),
    "seconds": (["lightgbm", "growing"], "--budget seconds", 10),
    "seconds-none": (["lightgbm", "growing"], "--budget seconds --history-size 0", 10),
    "objectives": (["lcbench", "lightgbm"], "--objective", 10),
    "objectives-none": (["lcbench", "lightgbm"], "--history-size 0 --trials 100 --objective", 2),
}
SECOND_OBJECTIVE = {"lcbench": "weights:min", "lightgbm": "predict_seconds:min"}
#: Tables with few tasks get this many times the seeds, to be as exact as the others.
MORE_SEEDS = {"xgboost": 3, "taskset": 3}

Line = dict[str, Any]


def read(journal: Path) -> dict[tuple[str, str], Line]:
    lines = map(json.loads, journal.read_text().splitlines() if journal.exists() else [])
    return {(line["protocol"], line["table"]): line for line in lines}


def replay(folder: Path, program: list[str], protocol: str, seeds: int) -> Line:
    flags = PROTOCOLS[protocol][1]
    words = flags.replace("shuffled", "name" if folder.name == "growing" else "shuffled").split()
    if "--objective" in words:
        words.append(SECOND_OBJECTIVE[folder.name])
    if "--strategy" not in words:
        words += ["--strategy", "scot"]
    command = [*program, "replay", str(folder), "--json", "--seeds", str(seeds), *words]
    score = json.loads(subprocess.check_output(command))["strategies"][0]
    figures = {name: round(score[name], 4) for name in ("area", "seed_error")}
    regret = [round(own, 3) for own in score["regret"]]
    return {"protocol": protocol, "table": folder.name, "seeds": seeds, **figures, "regret": regret}


def run(tables: Path, program: str, journal: Path, protocols: list[str]) -> None:
    for protocol in protocols or PROTOCOLS:
        for table in PROTOCOLS[protocol][0]:
            if (protocol, table) not in read(journal):
                more = MORE_SEEDS.get(table, 1) if "steps" not in protocol else 1
                line = replay(tables / table, [program], protocol, more * PROTOCOLS[protocol][2])
                with journal.open("a") as file:
                    print(json.dumps(line), file=file)


def compare(journals: list[Path]) -> None:
    """Prints area ± seed error / last regret, and the geometric mean of the ratios of areas."""
    results = [read(journal) for journal in journals]
    for protocol, (tables, _, _) in PROTOCOLS.items():
        rows = [[result.get((protocol, table)) for table in tables] for result in results]
        for journal, row in zip(journals, rows, strict=True):
            cells = [
                f"{x['area']:.2f}±{x['seed_error']:.2f}/{x['regret'][-1]:.2f}" for x in row if x
            ]
            if cells:
                print(f"{protocol:16}{journal.stem:10}", *(f"{cell:17}" for cell in cells))
        logs = [
            math.log(a["area"] / b["area"])
            for a, b in zip(rows[0], rows[-1], strict=True)
            if a and b
        ]
        if len(logs) == len(tables) and len(rows) > 1:
            print(f"{protocol:16}ratio      {math.exp(sum(logs) / len(logs)):.3f}")


if __name__ == "__main__":
    if sys.argv[1] == "run":
        run(Path(sys.argv[2]), sys.argv[3], Path(sys.argv[4]), sys.argv[5:])
    else:
        compare([Path(name) for name in sys.argv[2:]])
