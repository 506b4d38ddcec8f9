"""Measures the built-in memories of other libraries' models, and writes them.

    python examples/memories/build.py DATA lightgbm xgboost [--write-only]

A model's file in `models/` says how many settings each group of tasks gets. The script goes on from
the memory as it is and from its journal, so it may be stopped at any time. `--write-only` measures
nothing, as is enough after a change to such a file or to the profile.
docs/memory.md has the method.
"""

import argparse
import gzip
import importlib
import json
import os
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import repeat
from pathlib import Path

import tomllib

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

from measure import Json, next_trial  # noqa: E402
from tasks import Task, all_tasks  # noqa: E402
from trainers import TRAINERS  # noqa: E402

HERE = Path(__file__).resolve().parent
MEMORIES = HERE.parents[1] / "src" / "memory" / "builtin"
#: No task gets more settings than this.
ROUNDS = 100
CREDIT = "Data from PMLB, ADBench, the UCI Machine Learning Repository, OpenML and R packages."


def _with_curves(task: Json) -> list[Json]:
    """A stored task's trials as a journal has them."""
    for trial in task["trials"]:
        trial["curves"] = dict(zip(task["metrics"], trial.pop("losses"), strict=True))
    return list(task["trials"])


@cache
def _profile(task: Task) -> Json:
    from scot_tuner import Profile

    train, _ = task.split()
    text = Profile(train.features, train.target, kind=train.kind).__reduce__()[1][0]
    return dict(json.loads(text, parse_float=lambda number: float(f"{float(number):.4g}")))


def _model(name: str) -> Json:
    """A model's file. One that is `like` another differs from it only in what it says."""
    model = tomllib.loads((HERE / "models" / f"{name}.toml").read_text())
    if "like" in model:
        other = _model(model.pop("like"))
        rules = {rule["name"]: rule for rule in other["parameters"] + model["parameters"]}
        model = other | model | {"parameters": list(rules.values())}
    return model | {"name": name}


class Memory:
    def __init__(self, name: str, folder: Path, journals: Path) -> None:
        self.model = _model(name)
        self.file, self.journal = folder / f"{name}.scot", journals / f"{name}.jsonl"
        self.trials: dict[str, list[Json]] = {}
        if self.file.exists():
            _, *tasks = map(json.loads, gzip.decompress(self.file.read_bytes()).splitlines())
            self.trials = {task["name"]: _with_curves(task) for task in tasks}
        lines = self.journal.read_text().splitlines() if self.journal.exists() else []
        # A kill may have cut a line short.
        for task, index, trial in (json.loads(line) for line in lines if line.endswith("}}]")):
            if index == len(self.trials.setdefault(task, [])):
                self.trials[task].append(trial)

    def measure(self, tasks: list[Task], share: float, pool: ProcessPoolExecutor) -> None:
        """Adds one trial to each task that has less than this share of its settings."""
        groups = self.model["measuring"]["settings"]

        def wanted(task: Task) -> float:
            # The largest tasks would otherwise take most of the time.
            return float(groups.get(task.group, 0) * min(1, 28_800 / task.most_rows))

        tasks = [t for t in tasks if len(self.trials.setdefault(t.name, [])) < share * wanted(t)]
        earlier = [self.trials[task.name] for task in tasks]
        news = pool.map(next_trial, repeat(self.model), tasks, earlier)
        for task, trials, trial in zip(tasks, earlier, news, strict=True):
            with self.journal.open("a") as journal:
                journal.write("\n" + json.dumps([task.name, len(trials), trial]))
            trials.append(trial)

    def write(self, tasks: list[Task]) -> None:
        def described(task: Task) -> Json:
            trials = [dict(trial) for trial in self.trials[task.name]]
            metrics = list(trials[0]["curves"])
            for trial in trials:
                trial["losses"] = list(trial.pop("curves").values())
            return {
                "name": task.name,
                "profile": _profile(task),
                "metrics": metrics,
                "trials": trials,
            }

        package = importlib.import_module(TRAINERS[self.model["name"]][1])
        header = {
            "scot_memory": 1,
            **{key: value for key, value in self.model.items() if key != "measuring"},
            "provenance": f"Measured with {package.__name__} {package.__version__}. {CREDIT}",
        }
        # scot fits its kernel to the last few tasks, so the groups are mixed.
        mixed = sorted(tasks, key=lambda task: zlib.crc32(task.name.encode()))
        lines = [header, *(described(task) for task in mixed if self.trials.get(task.name))]
        text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
        draft = self.file.with_suffix(".draft")
        draft.write_bytes(gzip.compress(text.encode(), mtime=0))
        draft.replace(self.file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with large/, medium/ and uci/")
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument("--write-only", action="store_true")
    parser.add_argument("--memories", type=Path, default=MEMORIES)
    parser.add_argument("--journals", type=Path, default=HERE.parents[1] / "target" / "memories")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    args.journals.mkdir(parents=True, exist_ok=True)
    tasks = all_tasks(args.data)
    memories = [Memory(name, args.memories, args.journals) for name in args.models]
    with ProcessPoolExecutor(args.jobs) as pool:
        # All memories grow together, so that whenever this stops they are as far as each other.
        for done in range(1, 1 if args.write_only else ROUNDS + 1):
            for memory in memories:
                memory.measure(tasks, done / ROUNDS, pool)
    for memory in memories:
        memory.write(tasks)


if __name__ == "__main__":
    main()
