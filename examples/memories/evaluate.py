"""Tunes real models on data sets that are left out of the memory, beside Optuna.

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
METHODS = ["defaults", "tpe", "no-memory", "scot"]
TRIALS = {"tpe": 30, "no-memory": 20, "scot": 20}
#: Each has at least 19,000 rows.
LARGE = ["connect_4", "adult", "campaign", "magic", "diamonds", "houses", "mv", "rwm5yr"]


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
    fixed = OBJECTIVES[run.model].fixed
    return ScotSampler(seed=run.seed, memory=memory, data=data, kind=train.kind, fixed=fixed)


def split(folder: Path, name: str, is_large: bool = False) -> tuple[datasets.Data, ...]:
    """The rows to train on, those that the tuner scores, and those that it never sees."""
    data = datasets.load(folder, name, 10, 60)
    first = 12_000 if is_large else min(3_000, len(data.target) // 2)
    each = min(5_000 if is_large else 2_000, (len(data.target) - first) // 2)
    cuts = [(0, first), (first, first + each), (first + each, first + 2 * each)]
    return tuple(data.rows(slice(*cut)) for cut in cuts)


def measure(run: Run, folder: Path) -> dict[str, Any]:
    """Each trial's loss on the validation rows, its loss on the test rows, and its CPU time."""
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    objective = OBJECTIVES[run.model]
    train, validation, test = split(folder, run.data, objective.is_large)
    library = importlib.import_module(objective.module)
    sign, results = objective.sign(train.kind), []

    def value(setting: dict[str, Any]) -> float:
        began = time.process_time()
        values = objective.values(library, setting, train, validation, test)
        seconds = round(time.process_time() - began, 2)
        results.append([*(float(f"{sign * one:.6g}") for one in values), seconds])
        return values[0]

    if run.method == "defaults":
        value({})
    else:
        with tempfile.TemporaryDirectory() as scratch:
            study = optuna.create_study(
                direction="minimize" if sign > 0 else "maximize",
                sampler=sampler_of(run, train, scratch),
            )
            study.optimize(lambda trial: value(objective.suggest(trial)), TRIALS[run.method])
    return {**run._asdict(), "trials": results}


def sets_of(model: str, folder: Path) -> list[str]:
    """The large sets, or else the medium ones. CatBoost is slow, and gets every sixth."""
    if OBJECTIVES[model].is_large:
        return LARGE
    return list(datasets.medium(folder).index[:: 6 if model == "catboost" else 1])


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
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--again", action="store_true")
    parser.add_argument("--results", type=Path, default=HERE / "results.jsonl")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    runs = [
        Run(model, name, method, seed)
        for seed in range(args.seeds)
        for model in args.models
        for method in args.methods
        for name in sets_of(model, args.data)
        if seed == 0 or method != "defaults"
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
        jobs = [pool.submit(measure, run, args.data) for run in runs if run not in done]
        for job in as_completed(jobs):
            with args.results.open("a") as results:
                results.write(line(job.result()))


if __name__ == "__main__":
    main()
