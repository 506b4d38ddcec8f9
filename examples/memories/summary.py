"""Prints the figures of evaluate.py's results, and may plot them.

    python examples/memories/summary.py [--plot docs/images/first-day.svg]

Regret is 100·(loss − the lowest seen)/(a random setting's median − the lowest seen), on each set.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from datasets import Array
from evaluate import HERE, METHODS, read

SHOWN = [1, 5, 10, 20, 30, 50]
#: TPE's first trials are random.
RANDOM_TRIALS = 10
#: Where most settings tie, one set could otherwise outweigh all the others.
WORST = 200
NAMES = {
    "defaults": "The library's defaults",
    "flaml": "FLAML's zero-shot setting",
    "tpe": "Optuna's TPE",
    "no-memory": "scot, no memory",
    "scot": "scot",
}

#: By model, method and set: the mean over seeds, with a row for each trial and a column each for
#: the regret on the validation rows, that on the test rows, and the CPU time so far.
Curves = dict[str, dict[str, dict[str, Array]]]


def curves(files: list[Path]) -> Curves:
    runs: dict[tuple[str, str], dict[str, list[Array]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        for key, record in read(file).items():
            runs[key.model, key.data][key.method].append(np.array(record["trials"]))
    found: Curves = defaultdict(lambda: defaultdict(dict))
    for (model, name), methods in runs.items():
        lowest = np.vstack([run for all in methods.values() for run in all]).min(axis=0)[:2]
        usual = np.median(np.vstack([run[:RANDOM_TRIALS] for run in methods["tpe"]]), axis=0)[:2]
        for method, all in methods.items():
            each = []
            for run in all:
                # The test rows judge the trial that the validation rows chose.
                chosen = [run[: count + 1, 0].argmin() for count in range(len(run))]
                regret = 100 * (run[chosen, :2] - lowest) / np.maximum(usual - lowest, 1e-12)
                regret = regret.clip(max=WORST)
                each.append(np.column_stack([regret, run[:, 2].cumsum()]))
            found[model][method][name] = np.mean(each, axis=0)
    return found


def table(model: str, methods: dict[str, dict[str, Array]], column: int) -> None:
    print(f"\n| {model}, {['validation', 'test'][column]} rows |", *(f"{n} |" for n in SHOWN))
    print("|---" * (len(SHOWN) + 1) + "|")
    for method in filter(methods.__contains__, METHODS):
        mean = np.mean(list(methods[method].values()), axis=0)[:, column]
        cells = (f"{mean[n - 1]:.1f} |" if n <= len(mean) else "|" for n in SHOWN)
        print(f"| {NAMES[method]} |", *cells)


def comparison(methods: dict[str, dict[str, Array]]) -> None:
    scot, tpe = (np.mean(list(methods[method].values()), axis=0) for method in ("scot", "tpe"))
    for rival in filter(methods.__contains__, ["defaults", "flaml"]):
        wins = sum(own[0, 0] < methods[rival][name][0, 0] for name, own in methods["scot"].items())
        print(f"The first trial beats {rival} on {wins} of {len(methods['scot'])} sets.")
    for trials in (1, 10):
        level = np.flatnonzero(tpe[:, 0] <= scot[trials - 1, 0])
        needed = f"{level[0] + 1}" if len(level) else f"over {len(tpe)}"
        print(f"To match scot's {trials}, TPE needs {needed} trials.")
    print(f"CPU seconds: {scot[9, 2]:.1f} for scot's 10, {tpe[19, 2]:.1f} for TPE's 20.")


def plot(found: Curves, file: Path) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "scot", "font.size": 10})
    figure, panels = plt.subplots(
        1, len(found), figsize=(9, 3.2), sharey=True, layout="constrained"
    )
    colours = dict(
        zip(METHODS, ["#555555", "#CC79A7", "#E69F00", "#56B4E9", "#0B4F9E"], strict=True)
    )
    for panel, (model, methods) in zip(panels, found.items(), strict=True):
        for method in filter(methods.__contains__, METHODS):
            mean = np.mean(list(methods[method].values()), axis=0)[:, 0]
            look = {"color": colours[method], "label": NAMES[method], "linewidth": 2}
            if len(mean) == 1:
                panel.axhline(mean[0], **{**look, "linewidth": 1.2}, linestyle="--")
            else:
                panel.plot(np.arange(1, len(mean) + 1), mean, **look)
        panel.set(title=model, xlabel="Trials", xscale="log", yscale="log", xlim=(1, 50))
        panel.set_ylim(2, 150)
        panel.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
        panel.set_yticks([2, 5, 10, 20, 50, 100], ["2", "5", "10", "20", "50", "100"])
        panel.minorticks_off()
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Regret (lower is better)")
    handles = panels[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(file, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="*", default=[HERE / "results.jsonl"])
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    found = curves(args.results)
    for model, methods in found.items():
        table(model, methods, 0)
        table(model, methods, 1)
        if "scot" in methods:
            print()
            comparison(methods)
    if args.plot:
        plot(found, args.plot)


if __name__ == "__main__":
    main()
