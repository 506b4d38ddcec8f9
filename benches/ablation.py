"""What each rule of the default strategy gains, on the choosing half of `search.py`.

    SCOT_ABLATION=1 pip install .
    python benches/ablation.py ../shared/data [--refit none|all] [RULE...]

Each rule is dropped in turn, and then the constant that could best make up for it is refitted, or
with `--refit all` every one. The full model gets the same refit. A run goes on from its journal.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import fmean, geometric_mean

import search

Constants = dict[str, float]

PAST, TABLES = "(open|table) (random|own)", "table (random|own)"
#: The constants that drop a rule, the problems that it acts on, and the constant to refit.
RULES: dict[str, tuple[Constants, str, str]] = {
    "warps": ({"warps": 0}, PAST, "smoothing"),
    "pooling": ({"half_pooled": 1e-9}, PAST, "pair_cost"),
    "learnt nearness": ({"learnt_nearness": 0}, TABLES, "spread"),
    "portfolio": ({"warm_trials": 1}, PAST, "spread"),
    "borrowed lengths": ({"borrowed_length": 0}, PAST, "length"),
    "differences": ({"spread": 1e-9}, PAST, "own"),
    "winners": ({"least_density": 1e6}, PAST, "own"),
    "additive terms": ({"additive": 1e-9}, "none", "length"),
    "warp of losses": ({"knee": 1e6}, "(open|table) none", "noise"),
    "sparsity": ({"sparsity": 0}, "many", "length_deviation"),
    "fewer interactions": ({"relevant": 1e6}, "many", "additive"),
    "pull to the middle": ({"middle_pull": 0}, "(open|table) none", "length"),
    "pull to a default": ({"default_pull": 0}, "default", "length"),
}
FACTOR = 1.6


def chosen() -> Constants:
    source = (Path(__file__).parent / "../src/strategy/constants.rs").read_text()
    return {name: float(own) for name, own in re.findall(r"(\w+) = ([\d.]+);", source)}


def area(constants: Constants, pattern: str, args: argparse.Namespace) -> float:
    """The geometric mean. A process reads its constants once, so each set gets its own."""
    os.environ["SCOT_CONSTANTS"] = json.dumps(chosen() | constants, sort_keys=True)
    args.only = f"choosing.*{pattern}"
    flags = ["--tuners", "scot", "--only", args.only, "--effort", args.effort]
    command = [sys.executable, search.__file__, args.data, "--scratch", args.scratch, *flags]
    subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)
    search.label.cache_clear()
    return geometric_mean(map(fmean, search.results("scot", args).values()))


def refitted(fixed: Constants, free: list[str], pattern: str, args: argparse.Namespace) -> float:
    """One pass over the free constants, each a step up and a step down."""
    best = fixed
    for name in free:
        steps = [best | {name: chosen()[name] * factor} for factor in (FACTOR, 1 / FACTOR)]
        best = min([best, *steps], key=lambda own: area(own, pattern, args))
    return area(best, pattern, args)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with tables/ and surrogates/")
    parser.add_argument("rules", nargs="*", default=list(RULES))
    parser.add_argument("--refit", choices=["none", "one", "all"], default="one")
    parser.add_argument("--effort", type=int, default=2, help="multiplies the seeds")
    parser.add_argument("--scratch", type=Path, default=Path("target/search"))
    args = parser.parse_args()
    print("| Rule | Dropped | And refitted |\n|---|---|---|")
    for rule in args.rules:
        dropped, pattern, nearest = RULES[rule]
        others = [own for own in chosen() if own not in dropped]
        free = {"none": [], "one": [nearest], "all": others}[args.refit]
        plain = area(dropped, pattern, args) / area({}, pattern, args)
        without, full = (refitted(own, free, pattern, args) for own in (dropped, {}))
        print(f"| {rule} | {plain:.2f} | {without / full:.2f} |", flush=True)


if __name__ == "__main__":
    main()
