"""Tunes real models on data sets that are left out of the memory, beside Optuna and FLAML.

    python examples/memories/evaluate.py DATA [--models lightgbm] [--methods scot] [--again]

Finished runs are kept in results.jsonl, so it may be stopped at any time. `--again` forgets those
of the chosen methods. summary.py prints the figures, and docs/first-day.md has the method.
"""

import argparse
import gzip
import importlib
import json
import logging
import os
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import Any, NamedTuple

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import datasets  # noqa: E402
import optuna  # noqa: E402
from objectives import OBJECTIVES  # noqa: E402

HERE = Path(__file__).resolve().parent
MEMORIES = HERE.parents[1] / "src" / "memory" / "builtin"
METHODS = ["defaults", "flaml", "tpe", "no-memory", "scot"]
MOST_TRAINING_ROWS, MOST_SCORED_ROWS = 3_000, 2_000


class Run(NamedTuple):
    model: str
    data: str
    method: str
    seed: int


def memory_without(model: str, name: str, folder: str) -> Path:
    """A built-in memory without a data set, its twins and their other sizes."""
    header, *tasks = gzip.decompress((MEMORIES / f"{model}.scot").read_bytes()).splitlines()
    twins = datasets.twins(name)
    kept = [task for task in tasks if json.loads(task)["name"].partition(":")[0] not in twins]
    if len(kept) == len(tasks):
        raise ValueError(f"the memory has no task `{name}` to leave out")
    file = Path(folder, f"{model}.scot")
    file.write_bytes(gzip.compress(b"\n".join([header, *kept]), compresslevel=1))
    return file


def sampler_of(run: Run, train: datasets.Data, folder: str) -> optuna.samplers.BaseSampler:
    if run.method == "tpe":
        return optuna.samplers.TPESampler(seed=run.seed)
    from scot_tuner.optuna import ScotSampler

    if run.method == "no-memory":
        return ScotSampler(seed=run.seed, model="none")
    memory = memory_without(run.model, run.data, folder)
    data = (train.features, train.target)
    return ScotSampler(seed=run.seed, memory=memory, data=data, kind=train.kind)


def split(folder: Path, name: str) -> tuple[datasets.Data, ...]:
    """The rows to train on, those that the tuner scores, and those that it never sees."""
    data = datasets.load(folder, name, 10, 60)
    first = min(MOST_TRAINING_ROWS, len(data.target) // 2)
    each = min(MOST_SCORED_ROWS, (len(data.target) - first) // 2)
    cuts = [(0, first), (first, first + each), (first + each, first + 2 * each)]
    return tuple(data.rows(slice(*cut)) for cut in cuts)


def measure(run: Run, folder: Path, trials: int) -> dict[str, Any]:
    """Each trial's loss on the validation rows, its loss on the test rows, and its CPU time."""
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    objective, (train, validation, test) = OBJECTIVES[run.model], split(folder, run.data)
    library = importlib.import_module(
        "flaml.default" if run.method == "flaml" else objective.module
    )
    sign, results = objective.sign(train.kind), []

    def value(setting: dict[str, Any]) -> float:
        began = time.process_time()
        values = objective.values(library, setting, train, validation, test)
        seconds = round(time.process_time() - began, 2)
        results.append([*(float(f"{sign * one:.6g}") for one in values), seconds])
        return values[0]

    if run.method in ("defaults", "flaml"):
        value({})
    else:
        with tempfile.TemporaryDirectory() as scratch:
            study = optuna.create_study(
                direction="minimize" if sign > 0 else "maximize",
                sampler=sampler_of(run, train, scratch),
            )
            study.optimize(lambda trial: value(objective.suggest(trial)), trials)
    return {**run._asdict(), "trials": results}


def read(file: Path) -> dict[Run, dict[str, Any]]:
    lines = file.read_text().splitlines() if file.exists() else []
    # A kill may have cut a line short.
    records = [json.loads(line) for line in lines if line.endswith("}")]
    return {Run(*(record[key] for key in Run._fields)): record for record in records}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with medium/")
    parser.add_argument("--models", nargs="+", default=list(OBJECTIVES), choices=list(OBJECTIVES))
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    parser.add_argument("--offset", type=int, default=0, help="which third of the sets: 0, 1 or 2")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--again", action="store_true")
    parser.add_argument("--results", type=Path, default=HERE / "results.jsonl")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    runs = [
        Run(model, name, method, seed)
        for seed in range(args.seeds)
        for model in args.models
        for method in args.methods
        for name in datasets.medium(args.data).index[args.offset :: 3]
        if seed == 0 or method not in ("defaults", "flaml")
    ]
    done = read(args.results)
    if args.again:
        done = {
            run: done[run]
            for run in done
            if run.model not in args.models or run.method not in args.methods
        }

    def line(record: dict[str, Any]) -> str:
        return json.dumps(record, separators=(",", ":")) + "\n"

    args.results.write_text("".join(line(done[run]) for run in sorted(done)))
    with ProcessPoolExecutor(args.jobs) as pool:
        jobs = [
            pool.submit(measure, run, args.data, args.trials) for run in runs if run not in done
        ]
        for job in as_completed(jobs):
            with args.results.open("a") as results:
                results.write(line(job.result()))


if __name__ == "__main__":
    main()
