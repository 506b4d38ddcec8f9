"""Measures the manual's figures, and writes each table where a page has its marker.

    python benches/figures.py ../shared/data [NAME ...]

A marker is `<!-- figures: NAME -->`, up to `<!-- end -->`; `NAME 2` takes only the second table
that is printed. Finished tables are kept in target/figures, and the long ones go on from their own
journals, so it may be stopped at any time. Delete a table there to have it measured again. Timings
need a machine that is otherwise idle.

Needs scot_tuner and its command, and what each script below says that it needs.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
#: The scripts, or the Rust examples, behind each name. The last one prints its tables.
FIGURES = {
    "first-day": [
        "examples/memories/evaluate.py {data} --seeds 2",
        "examples/memories/evaluate.py {data} --seeds 4 --models lightgbm xgboost",
        "examples/memories/summary.py --plot docs/images/first-day.svg",
    ],
    "recommendations": ["examples/memories/recommendations.py {data}"],
    "first-suggestion": ["benches/first_suggestion.py"],
    "search": ["benches/search.py {data} --tuners scot,tpe --effort 2"],
    "fresh": ["benches/search.py {data} --tuners scot,tpe,gp --effort 1 --only confirming.table.r"],
    "ablation": ["benches/ablation.py {data} --effort 1"],
    "budgets": ["benches/tables.py {data}/tables"],
    "stopping": ["benches/stopping.py"],
    "suggestion": ["benches/suggestion.py"],
    "noise": ["benches/advice.py {data} noise"],
    "convergence": [
        "benches/advice.py {data} convergence --seeds 60 --plot docs/images/calibration.svg"
    ],
    "ranges": ["benches/advice.py {data} ranges --seeds 40"],
    "retraining": ["examples/retraining.py {data}/large --results target/figures/retraining.jsonl"],
    "learner-memories": ["leave_one_out {data}"],
    "case-study": ["case_study --seeds 10 --svg docs/case-study.svg"],
    "perceptrons": ["case_study --seeds 10 {data}/tables/lcbench"],
    "warm-start": ["warm_start"],
    "meta-features": ["meta_features {data}"],
    "dashboard": ["benches/dashboard.py"],
}


def measure(name: str, data: Path) -> str:
    paths = [*filter(None, [os.environ.get("PYTHONPATH")]), str(ROOT / "python" / "tests")]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(paths)}
    for line in FIGURES[name]:
        program, *words = (word.format(data=data) for word in line.split())
        start = [sys.executable, program]
        if not program.endswith(".py"):
            start = ["cargo", "run", "--quiet", "--release", "--example", program, "--"]
        printed = subprocess.check_output([*start, *words], cwd=ROOT, env=environment, text=True)
    return printed.strip()


def place(name: str, printed: str) -> None:
    def filled(marker: re.Match[str]) -> str:
        table = printed.split("\n\n")[int(marker[2]) - 1] if marker[2] else printed
        return f"{marker[1]}{table}\n"

    marked = re.compile(rf"(<!-- figures: {name}(?: (\d+))? -->\n).*?(?=<!-- end -->)", re.DOTALL)
    pages = [page for page in ROOT.glob("docs/*.md") if marked.search(page.read_text())]
    if len(pages) != 1:
        raise SystemExit(f"`{name}` must have its marker on one page, and has {len(pages)}")
    pages[0].write_text(marked.sub(filled, pages[0].read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("names", nargs="*", default=list(FIGURES))
    args = parser.parse_args()
    kept = ROOT / "target" / "figures"
    kept.mkdir(parents=True, exist_ok=True)
    for name in args.names:
        file = kept / f"{name}.md"
        if not file.exists():
            file.write_text(measure(name, args.data))
        place(name, file.read_text())


if __name__ == "__main__":
    main()
