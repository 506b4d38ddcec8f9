"""How true scot's statements are: the best under noise, the chance of a gain, ranges to widen.

    python benches/advice.py ../shared/data noise|intervals|convergence|ranges [--seeds 20]

Needs onnxruntime, optuna and pandas.
"""

import argparse
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

import hard_problems
import numpy as np
import open_families
import pandas as pd
from optuna_tables import Table
from search import HALVES
from tuners import Params, Past, Scot, Space, number

#: A search for convergence may take so many trials, and is asked for its chance at these counts.
MOST_TRIALS, ASKED_AT = 100, range(16, 51, 6)


def head(*columns: str) -> None:
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")


def settings(table: Table, rows: pd.DataFrame) -> list[Params]:
    records = rows[list(table.space)].to_dict("records")
    return [{str(name): own for name, own in row.items() if pd.notna(own)} for row in records]


def key(params: Params) -> tuple[Any, ...]:
    return tuple(sorted(params.items()))


def name_best(
    tuner: Scot, run: Callable[[Params], float], trials: int
) -> tuple[Params, dict[str, Any]]:
    for _ in range(trials):
        trial, params = tuner.ask()
        tuner.tell(trial, run(params))
    best: Any = tuner.tuner.best()
    return best["params"], best.get("estimate") or {}


def noisy_table(folder: Path, seeds: int) -> None:
    """50 runs on a task, with the first repeat of 50 rows of each other task as history."""
    table, held = Table(folder), []
    regrets: dict[bool, list[float]] = {False: [], True: []}
    repeats = {
        task: own.pivot(index="row", columns="repeat", values="loss").to_numpy()
        for task, own in pd.read_csv(folder / "repeats.csv.gz").groupby("task")
    }
    rows = {task: settings(table, own) for task, own in table.tasks.items()}

    def play(target: Any, seed: int) -> None:
        rng, losses = np.random.default_rng(seed), table.tasks[target].loss
        index = {key(params): row for row, params in enumerate(rows[target])}
        past = [
            [(own[row], repeats[task][row, 0]) for row in rng.permutation(len(own))[:50]]
            for task, own in rows.items()
            if task != target
        ]

        def run(params: Params) -> float:
            return float(rng.choice(repeats[target][index[key(params)]]))

        for noisy, seen in regrets.items():
            tuner = Scot(table.space, seed, past, candidates=rows[target], noisy=noisy, budget=50)
            params, estimate = name_best(tuner, run, 50)
            true = losses[index[key(params)]]
            seen.append(100 * (true - losses.min()) / (losses.max() - losses.min()))
        held.append(estimate["low"] <= true <= estimate["high"])

    for seed, target in enumerate(list(rows) * seeds):
        play(target, seed)
    plain, noisy = (fmean(own) for own in regrets.values())
    print(f"| {table.name} | {noisy:.2f} | {plain:.2f} | {fmean(held):.0%} |")


def noise(args: argparse.Namespace) -> None:
    head("Table", "Regret with `--noisy`", "Without it", "Intervals that hold the true mean")
    for name in ("ppo", "fcnet"):
        noisy_table(args.data / "tables" / name, args.seeds)


def intervals(args: argparse.Namespace) -> None:
    def play(name: str, seed: int) -> tuple[float, bool]:
        (make, width, sd), rng = hard_problems.MANY[name], np.random.default_rng(seed)
        space, loss = make(width, np.random.default_rng(500 + seed))
        tuner = Scot(space, seed, noisy=True, budget=100)
        params, estimate = name_best(tuner, lambda at: loss(at) + rng.normal(0, sd), 100)
        return loss(params), estimate["low"] <= loss(params) <= estimate["high"]

    head("Problem", "Loss", "Intervals that hold the true mean")
    for name in (name for name, own in hard_problems.MANY.items() if own[2]):
        losses, held = zip(*(play(name, seed) for seed in range(args.seeds)), strict=True)
        print(f"| {name} | {fmean(losses):.2f} | {fmean(held):.0%} |")


class Case(NamedTuple):
    space: Space
    past: Past
    candidates: list[Params] | None
    #: In percent of the way from the lowest loss to a random setting's median.
    regret: Callable[[Params], float]


def open_cases(name: str, args: argparse.Namespace) -> Iterator[Case]:
    tasks, rng = open_families.family(name, args.data, args.scratch), np.random.default_rng(0)
    space = {f"x{axis}": number(0.0, 1.0) for axis in range(tasks[0].width)}

    def regret(task: open_families.Task) -> Callable[[Params], float]:
        unit = (task.median - task.lowest) / 100
        return lambda at: (task.function(np.array([at[x] for x in space])) - task.lowest) / unit

    while True:
        target, *others = (regret(tasks[index]) for index in rng.permutation(len(tasks))[:13])
        drawn = ([{x: rng.random() for x in space} for _ in range(40)] for _ in others)
        past = [[(at, own(at)) for at in all_] for own, all_ in zip(others, drawn, strict=True)]
        yield Case(space, past, None, target)


def table_cases(name: str, args: argparse.Namespace) -> Iterator[Case]:
    table, rng = Table(args.data / "tables" / name), np.random.default_rng(0)
    tasks = [(settings(table, rows), rows.loss) for rows in table.tasks.values()]

    def regret(rows: list[Params], losses: Any) -> Callable[[Params], float]:
        gap = max(losses.median() - losses.min(), 0.1 * (losses.mean() - losses.min()))
        known = dict(zip(map(key, rows), 100 * (losses - losses.min()) / gap, strict=True))
        return lambda at: float(known[key(at)])

    while True:
        target, *others = (tasks[index] for index in rng.permutation(len(tasks))[:13])
        past = [[(at[i], own[i]) for i in rng.permutation(len(at))[:40]] for at, own in others]
        yield Case(table.space, past, target[0], regret(*target))


class Run(NamedTuple):
    #: The least regret after each trial, and where `until_converged` stopped.
    bests: list[float]
    stop: int
    #: The chance that was stated at some counts, and whether the gain came.
    chances: list[tuple[float, bool]]


def converge(case: Case, seed: int) -> Run:
    """Odd seeds have no history."""
    options: dict[str, Any] = {"past": () if seed % 2 else case.past, "candidates": case.candidates}
    tuner, seen, stated = Scot(case.space, seed, **options), list[float](), {}
    while len(seen) < MOST_TRIALS and (trial := tuner.tuner.ask()):
        seen.append(case.regret(trial["params"]))
        tuner.tell(trial, seen[-1])
        if len(seen) in ASKED_AT and not (advice := tuner.tuner.advice())["too_few_trials"]:
            stated[len(seen)] = advice["chance_of_gain"]
    stopping = Scot(case.space, seed, until_converged=True, **options).tuner
    stopping.optimize(case.regret, MOST_TRIALS)
    bests = np.minimum.accumulate(seen + seen[-1:] * (MOST_TRIALS - len(seen))).tolist()
    bars = {n: min(seen[:n]) - 0.01 * (median(seen[:n]) - min(seen[:n])) for n in stated}
    chances = [(chance, bests[2 * n - 1] < bars[n]) for n, chance in stated.items()]
    return Run(bests, len(stopping.trials()), chances)


def outcome(runs: list[Run], stop: Callable[[Run], int]) -> tuple[float, float]:
    """The mean number of trials and the mean regret of a rule."""
    return fmean(map(stop, runs)), fmean(run.bests[stop(run) - 1] for run in runs)


def compare(name: str, runs: list[Run]) -> None:
    def fixed(count: int) -> Callable[[Run], int]:
        return lambda _: count

    def no_gain_in(count: int) -> Callable[[Run], int]:
        ends = range(count, MOST_TRIALS)
        return lambda run: next(
            (end + 1 for end in ends if run.bests[end] == run.bests[end - count]), MOST_TRIALS
        )

    trials, regret = outcome(runs, lambda run: run.stop)
    curves = ([outcome(runs, rule(n)) for n in range(1, 101)] for rule in (fixed, no_gain_in))
    budget, patience = (np.interp(trials, *np.transpose(curve)) for curve in curves)
    print(f"| {name} | {trials:.0f} | {regret:.1f} | {budget:.1f} | {patience:.1f} |")


def plot(chances: list[tuple[float, bool]], file: Path) -> None:
    bins = pd.DataFrame(chances, columns=["stated", "came"])
    fifths = bins.groupby((bins.stated * 5).astype(int).clip(upper=4).to_numpy())
    means = fifths.mean().assign(size=fifths.size())
    marks = [
        f'<circle cx="{50 + 200 * x:.0f}" cy="{210 - 200 * y:.0f}" r="4" fill="#1f6fb2"/>'
        f'<text x="{57 + 200 * x:.0f}" y="{220 - 200 * y:.0f}">n = {size:.0f}</text>'
        for x, y, size in means.to_numpy()
    ]
    file.write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 300 250" width="360" '
        'font-family="sans-serif" font-size="10"><rect width="300" height="250" fill="white"/>'
        '<path d="M50 10V210H250M50 210L250 10" fill="none" stroke="#999"/>'
        '<text x="42" y="222">0</text><text x="246" y="222">1</text><text x="40" y="14">1</text>'
        '<text x="95" y="238">stated chance of a gain</text>'
        '<text transform="translate(30 170) rotate(-90)">share of runs that gained</text>'
        f"{''.join(marks)}</svg>\n"
    )


def convergence(args: argparse.Namespace) -> None:
    head("Problems", "Mean trials", "Until converged", "A fixed budget", "No gain in N trials")
    chances = []
    for group, cases in (("open", open_cases), ("table", table_cases)):
        runs = [
            converge(case, seed)
            for name in HALVES[args.half][group]
            for seed, case in zip(range(args.seeds), cases(name, args), strict=False)
        ]
        compare(group, runs)
        chances += [own for run in runs for own in run.chances]
    if args.plot:
        plot(chances, args.plot)


def ranges(args: argparse.Namespace) -> None:
    """40 trials. The optimum is inside the ranges, but for x0, where it is 0.1 to 0.4 outside."""

    def play(shape: str, width: int, sd: float, seed: int) -> tuple[bool, bool]:
        rng = np.random.default_rng(seed)
        centre, turn = (
            rng.uniform(0.1, 0.9, width),
            np.linalg.qr(rng.normal(size=(width, width)))[0],
        )
        side, beyond = ("low", "high")[seed % 2], rng.uniform(0.1, 0.4)
        space, named = {f"x{axis}": number(0.0, 1.0) for axis in range(width)}, []

        def loss(params: Params) -> float:
            z = np.array([params[name] for name in space]) - centre
            size = z @ z if shape == "bowl" else np.geomspace(1, 0.2, width) @ (turn @ z) ** 2
            return float((size if shape == "bowl" else size**0.5) + rng.normal(0, sd))

        places = (centre[0], 1 + beyond if side == "high" else -beyond)
        for place in places:
            centre[0] = place
            tuner = Scot(space, seed).tuner
            tuner.optimize(loss, 40)
            named.append(tuner.advice()["widen"])
        return {"parameter": "x0", "side": side} in named[1], bool(named[0])

    head("Shape", "Parameters", "Noise", "A short range is named", "A sound one is")
    for problem in (("bowl", 4, 0.0), ("bowl", 7, 0.0), ("valley", 5, 0.0), ("bowl", 4, 0.02)):
        found, wrong = zip(*(play(*problem, seed) for seed in range(args.seeds)), strict=True)
        print("|", *(f"{own} |" for own in problem), f"{fmean(found):.0%} | {fmean(wrong):.0%} |")


def main() -> None:
    parts = {own.__name__: own for own in (noise, intervals, convergence, ranges)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with tables/ and surrogates/")
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--half", choices=HALVES, default="confirming")
    parser.add_argument("--plot", type=Path, help="where `convergence` draws its calibration")
    parser.add_argument("--scratch", type=Path, default=Path("target/search"))
    args = parser.parse_args()
    args.scratch.mkdir(parents=True, exist_ok=True)
    logging.getLogger("scot_tuner").setLevel(logging.ERROR)
    parts[args.part](args)


if __name__ == "__main__":
    main()
