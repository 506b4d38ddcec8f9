"""Times the built-in learners beside their peers, with each one's peak memory.

    cargo build --release
    python benches/learners.py FOLDER

FOLDER holds spambase.arff and letter.arff. It needs scikit-learn, and Debian's `weka` package.
The variable SCOT names another binary than the release build.
Everything runs on one thread. scot's time is that of its whole command: start-up, reading the file,
training and scoring. scikit-learn is timed on training and scoring alone, and Weka on building.
"""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import arff
from sklearn import ensemble, model_selection, pipeline, preprocessing, svm

SCOT = os.environ.get("SCOT", Path(__file__).parent.parent / "target" / "release" / "scot")
WEKA = ["java", "-cp", "/usr/share/java/weka.jar", "weka.classifiers.trees.J48"]
FOLDS = 5
ITERATIONS = 200


@dataclass
class Run:
    seconds: float
    result: str


def evaluate(data: Path, learner: str, *options: str) -> tuple[float, int, Any]:
    """The seconds, the peak megabytes and the JSON of one `scot evaluate`."""
    command = [str(SCOT), "evaluate", str(data), "--learner", learner, "--metric", "accuracy"]
    started = time.perf_counter()
    # A child of this process would report the interpreter's memory as its own peak.
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command, *options, "--json"],
        env={**os.environ, "RAYON_NUM_THREADS": "1"},
        capture_output=True,
        check=True,
    )
    seconds = time.perf_counter() - started
    return seconds, int(done.stderr.split()[-1]) // 1024, json.loads(done.stdout)


def scot_folds(data: Path, learner: str, *options: str) -> Run:
    seconds, megabytes, result = evaluate(data, learner, *options)
    return Run(seconds, f"accuracy {result['value']:.3f}, {megabytes} MB")


def sklearn_folds(data: Path, model: Any) -> Run:
    table, header = arff.loadarff(data)
    *columns, target = header.names()
    features = np.column_stack([table[name] for name in columns])
    folds = model_selection.StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    started = time.perf_counter()
    scores = model_selection.cross_val_score(model, features, table[target].astype(str), cv=folds)
    return Run(time.perf_counter() - started, f"accuracy {scores.mean():.3f}")


def scot_tree(data: Path) -> Run:
    """An upper bound on one build: the command also builds two trees on half of the rows each."""
    seconds, megabytes, result = evaluate(data, "tree", "--folds", "2", "--fit")
    return Run(seconds, f"{result['model']['leaves']} leaves, {megabytes} MB")


def weka_tree(data: Path) -> Run:
    output = subprocess.check_output([*WEKA, "-t", str(data), "-no-cv"], text=True)
    (seconds,) = re.findall(r"Time taken to build model: ([\d.]+)", output)
    (leaves,) = re.findall(r"Number of Leaves\s*:\s*(\d+)", output)
    return Run(float(seconds), f"{leaves} leaves")


def show(job: str, own: Run, peer: Run) -> None:
    cells = [f"{run.seconds:.2f} s ({run.result})" for run in (own, peer)]
    print(f"| {job} | {' | '.join(cells)} | {peer.seconds / own.seconds:.1f} |", flush=True)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    spambase, letter = (Path(sys.argv[1]) / f"{name}.arff" for name in ("spambase", "letter"))
    print("| Job | scot | Peer | Times faster |\n|---|---|---|---|")
    svc = pipeline.make_pipeline(preprocessing.StandardScaler(), svm.SVC(gamma="auto"))
    for data in (spambase, letter):
        show(f"svm, {data.stem}", scot_folds(data, "svm"), sklearn_folds(data, svc))
    show("tree, letter", scot_tree(letter), weka_tree(letter))
    show(
        f"adaboost, {ITERATIONS} stumps, spambase",
        scot_folds(spambase, "adaboost", "--param", f"iterations={ITERATIONS}"),
        sklearn_folds(spambase, ensemble.AdaBoostClassifier(n_estimators=ITERATIONS)),
    )
    products = scot_folds(letter, "adaboost", "--param=iterations=500", "--param=product_terms=5")
    print(f"| adaboost, 500 × 5 terms, letter | {products.seconds:.2f} s ({products.result}) | | |")


if __name__ == "__main__":
    main()
