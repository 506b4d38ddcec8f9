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
from objectives import OBJECTIVES

SHOWN = [1, 10, 20, 30]
#: TPE's first trials are random.
RANDOM_TRIALS = 10
#: Where most settings tie, one set could otherwise outweigh all the others.
WORST = 200
NAMES = {
    "defaults": "The library's defaults",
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
            runs[key.model, key.data][key.method].append(np.array(record["trials"][: SHOWN[-1]]))
    found: Curves = {model: defaultdict(dict) for model in OBJECTIVES}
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
    return {model: methods for model, methods in found.items() if methods}


def table(model: str, methods: dict[str, dict[str, Array]]) -> None:
    means = {method: np.mean(list(sets.values()), axis=0) for method, sets in methods.items()}
    print(f"| `{model}` |", *(f"{n} |" for n in SHOWN), "Trials of TPE that match its 10 |")
    print("|---" * (len(SHOWN) + 2) + "|")
    for method in filter(means.__contains__, METHODS):
        mean, matched = means[method], ""
        cells = [f"{row[0]:.0f} ({row[1]:.0f})" for n, row in enumerate(mean, 1) if n in SHOWN]
        if method not in ("defaults", "tpe"):
            level = np.flatnonzero(means["tpe"][:, 0] <= mean[9, 0])
            matched = str(level[0] + 1) if len(level) else f"over {len(means['tpe'])}"
        print(
            "|",
            " | ".join([NAMES[method], *cells, *[""] * (len(SHOWN) - len(cells)), matched]),
            "|",
        )
    print()


def plot(found: Curves, file: Path) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "scot", "font.size": 10})
    figure, panels = plt.subplots(
        1, len(found), figsize=(9, 3.2), sharey=True, layout="constrained"
    )
    colours = dict(zip(METHODS, ["#555555", "#E69F00", "#56B4E9", "#0B4F9E"], strict=True))
    for panel, (model, methods) in zip(panels, found.items(), strict=True):
        for method in filter(methods.__contains__, METHODS):
            mean = np.mean(list(methods[method].values()), axis=0)[:, 0]
            look = {"color": colours[method], "label": NAMES[method], "linewidth": 2}
            if len(mean) == 1:
                panel.axhline(mean[0], **{**look, "linewidth": 1.2}, linestyle="--")
            else:
                panel.plot(np.arange(1, len(mean) + 1), mean, **look)
        panel.set(title=model, xlabel="Trials", xscale="log", yscale="log", xlim=(1, 30))
        panel.set_ylim(2, 150)
        panel.set_xticks([1, 2, 5, 10, 30], ["1", "2", "5", "10", "30"])
        panel.set_yticks([2, 5, 10, 20, 50, 100], ["2", "5", "10", "20", "50", "100"])
        panel.minorticks_off()
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Regret (lower is better)")
    handles = panels[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(file, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="*", default=[HERE / "results.jsonl"])
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    found = curves(args.results)
    for model, methods in found.items():
        table(model, methods)
    if args.plot:
        plot(found, args.plot)


if __name__ == "__main__":
    main()
