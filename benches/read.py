"""Time `scot profile` beside pandas and scikit-learn's PCA, as whole processes.

Needs NumPy, pandas and scikit-learn, and about 550 MB of temporary space:

    cargo build --release && python benches/read.py
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SHAPES = [(100_000, 50), (1_000_000, 50), (100, 20_000)]

# A child inherits its parent's peak memory, so the tables are made in a process of their own.
WRITER = """
import sys
import numpy as np

path, rows, columns = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
random = np.random.default_rng(0)
mixing = random.normal(size=(20, columns))
with open(path, "w") as file:
    print(*(f"x{column}" for column in range(columns)), "class", sep=",", file=file)
    for start in range(0, rows, 10_000):
        count = min(10_000, rows - start)
        block = random.normal(size=(count, 20)) @ mixing + random.normal(size=(count, columns))
        table = np.column_stack([block, random.integers(3, size=count)])
        np.savetxt(file, table, fmt=["%.6f"] * columns + ["%d"], delimiter=",")
"""

# The peer times itself, so that Python's start and its imports are not held against it.
PEER = """
import json, sys, time
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

start = time.perf_counter()
features = pd.read_csv(sys.argv[1]).iloc[:, :-1].to_numpy()
shares = PCA().fit(StandardScaler().fit_transform(features)).explained_variance_ratio_
print(json.dumps({"spectrum": shares.tolist(), "seconds": time.perf_counter() - start}))
"""


@dataclass
class Run:
    seconds: float
    megabytes: float
    spectrum: list[float]


def run(command: list[str]) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{command[0]} failed")
    document = json.loads(output)
    return Run(
        document.get("seconds", seconds),
        usage.ru_maxrss * 1024 / 1e6,
        document["spectrum"],
    )


def fastest(command: list[str], repeats: int) -> Run:
    return min((run(command) for _ in range(repeats)), key=lambda result: result.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scot", default="target/release/scot")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    print("| Rows x columns | Matrix | scot | pandas and PCA | Spectra differ by |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "table.csv"))
        for rows, columns in SHAPES:
            subprocess.run(
                [sys.executable, "-c", WRITER, path, str(rows), str(columns)],
                check=True,
            )
            profile = [arguments.scot, "profile", path, "--target", "class", "--json"]
            ours = fastest(profile, arguments.repeats)
            peer = fastest([sys.executable, "-c", PEER, path], arguments.repeats)
            gap = max(abs(a - b) for a, b in zip(ours.spectrum, peer.spectrum, strict=True))
            print(
                f"| {rows:,} x {columns:,} | {rows * columns * 8 / 1e6:.0f} MB"
                f" | {ours.seconds:.2f} s, {ours.megabytes:.0f} MB"
                f" | {peer.seconds:.2f} s, {peer.megabytes:.0f} MB | {gap:.0e} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
