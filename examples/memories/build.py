"""Measures the built-in memories of other libraries' models, and writes them.

    python examples/memories/build.py DATA lightgbm=100 xgboost=100 random-forest=100

Each number is the settings wanted on every task. The script goes on from the memory as it is and
from its journal, so it may be stopped at any time. With no number it only writes the memory again,
as is needed after a change to a file in `models/` or to the profile. docs/memory.md has the method.
"""

import argparse
import gzip
import importlib
import json
import os
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

import tomllib

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

from measure import Json, next_trial  # noqa: E402
from tasks import Task, all_tasks  # noqa: E402
from trainers import TRAINERS  # noqa: E402

HERE = Path(__file__).resolve().parent
MEMORIES = HERE.parents[1] / "src" / "memory" / "builtin"
CREDIT = "Data from PMLB, the UCI Machine Learning Repository, OpenML and R packages."


def _with_curves(task: Json) -> list[Json]:
    """A stored task's trials as a journal has them."""
    for trial in task["trials"]:
        trial["curves"] = dict(zip(task["metrics"], trial.pop("losses"), strict=True))
    return list(task["trials"])


class Memory:
    def __init__(self, name: str, journals: Path) -> None:
        self.model = {"name": name, **tomllib.loads((HERE / "models" / f"{name}.toml").read_text())}
        self.file, self.journal = MEMORIES / f"{name}.scot", journals / f"{name}.jsonl"
        self.trials: dict[str, list[Json]] = {}
        if self.file.exists():
            _, *tasks = map(json.loads, gzip.decompress(self.file.read_bytes()).splitlines())
            self.trials = {task["name"]: _with_curves(task) for task in tasks}
        lines = self.journal.read_text().splitlines() if self.journal.exists() else []
        # A kill may have cut a line short.
        for task, index, trial in (json.loads(line) for line in lines if line.endswith("}}]")):
            if index == len(self.trials.setdefault(task, [])):
                self.trials[task].append(trial)

    def measure(self, tasks: list[Task], settings: int, pool: ProcessPoolExecutor) -> None:
        """Adds one trial to each task that has fewer than `settings`."""
        tasks = [task for task in tasks if len(self.trials.setdefault(task.name, [])) < settings]
        earlier = [self.trials[task.name] for task in tasks]
        news = pool.map(next_trial, repeat(self.model), tasks, earlier)
        for task, trials, trial in zip(tasks, earlier, news, strict=True):
            with self.journal.open("a") as journal:
                journal.write("\n" + json.dumps([task.name, len(trials), trial]))
            trials.append(trial)

    def write(self, tasks: list[Task]) -> None:
        from scot_tuner import Profile

        def described(task: Task) -> Json:
            train, _ = task.split()
            profile = Profile(train.features, train.target, kind=train.kind).__reduce__()[1][0]
            short = json.loads(profile, parse_float=lambda text: float(f"{float(text):.4g}"))
            trials = [dict(trial) for trial in self.trials[task.name]]
            metrics = list(trials[0]["curves"])
            for trial in trials:
                trial["losses"] = list(trial.pop("curves").values())
            return {"name": task.name, "profile": short, "metrics": metrics, "trials": trials}

        package = importlib.import_module(TRAINERS[self.model["name"]][1])
        header = {
            "scot_memory": 1,
            **self.model,
            "provenance": f"Measured with {package.__name__} {package.__version__}. {CREDIT}",
        }
        lines = [header, *(described(task) for task in tasks if self.trials.get(task.name))]
        text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
        draft = self.file.with_suffix(".draft")
        draft.write_bytes(gzip.compress(text.encode(), mtime=0))
        draft.replace(self.file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with medium/ and uci/")
    parser.add_argument("models", nargs="+", metavar="MODEL[=SETTINGS]")
    parser.add_argument("--journals", type=Path, default=HERE.parents[1] / "target" / "memories")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    args.journals.mkdir(parents=True, exist_ok=True)
    tasks = all_tasks(args.data)
    parts = [model.partition("=") for model in args.models]
    wanted = {Memory(name, args.journals): int(count or 0) for name, _, count in parts}
    rounds = max(wanted.values())
    with ProcessPoolExecutor(args.jobs) as pool:
        # All memories grow together, so that whenever this stops they are as far as each other.
        for done in range(1, rounds + 1):
            for memory, settings in wanted.items():
                memory.measure(tasks, settings * done // rounds, pool)
    for memory in wanted:
        memory.write(tasks)


if __name__ == "__main__":
    main()
