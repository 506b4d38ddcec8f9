"""The public data sets behind the memories, as arrays of numbers."""

import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.io import arff
from simulators import SIMULATORS

Array = NDArray[np.float64]

#: Sets that share their rows or their generator. An experiment on one leaves out the others.
TWINS = [
    {"mfeat_factors", "mfeat_morphological", "mfeat_zernike"},
    {"keggdirected", "keggundirected"},
    {"era", "lev", "swd"},
]

#: Those of `uci/` with enough rows to tell settings apart, and no twin in `medium/`.
SMALL = [
    "analcatdata_authorship",
    "banknote-authentication",
    "car-evaluation",
    "climate-simulation-craches",
    "indian-liver-patient",
    "ionosphere",
    "mammographic-mass",
    "pima-indians-diabetes",
    "tic-tac-toe",
    "wdbc",
]


@dataclass(frozen=True)
class Data:
    name: str
    kind: str
    features: Array
    target: Array

    def rows(self, which: slice | NDArray[np.bool_]) -> "Data":
        return Data(self.name, self.kind, self.features[which], self.target[which])

    @property
    def classes(self) -> int:
        return int(self.target.max()) + 1 if self.kind == "classification" else 0


def medium(folder: Path) -> pd.DataFrame:
    """The kind, rows and source of each medium set, by name."""
    return pd.read_csv(folder / "medium" / "index.csv", index_col="name")


def large(folder: Path) -> pd.DataFrame:
    """The same of the large sets."""
    return pd.read_csv(folder / "large" / "index.csv", index_col="name")


def twins(name: str) -> set[str]:
    return next((group for group in TWINS if name in group), {name})


@cache
def load(folder: Path, name: str, most_classes: int, most_columns: int) -> Data:
    """A set in shuffled order, cut to its largest classes and a random choice of columns."""
    random = np.random.default_rng(zlib.crc32(name.encode()))
    if name in SIMULATORS:
        function, width = SIMULATORS[name]
        inputs = random.random((15_000, width))
        return Data(name, "regression", inputs, function(inputs))
    if name in SMALL:
        frame, kind = pd.DataFrame(arff.loadarff(folder / "uci" / f"{name}.arff")[0]), None
    else:
        size = medium if name in medium(folder).index else large
        frame = pd.read_csv(folder / size.__name__ / f"{name}.csv.gz")
        kind = size(folder).kind[name]
    frame = frame.iloc[random.permutation(len(frame))]
    frame = frame[frame.iloc[:, -1].notna()]
    if kind == "regression":
        target = frame.iloc[:, -1].to_numpy(float)
    else:
        shares = frame.iloc[:, -1].value_counts(normalize=True)
        kept = shares.index[: min(most_classes, max(2, (shares > 0.01).sum()))]
        frame = frame[frame.iloc[:, -1].isin(kept)]
        target = _numbers(frame.iloc[:, -1].astype(str))
    columns = np.sort(random.permutation(frame.shape[1] - 1)[:most_columns])
    features = np.column_stack([_numbers(frame.iloc[:, column]) for column in columns])
    return Data(name, kind or "classification", features, target)


def _numbers(column: "pd.Series[float]") -> Array:
    """Text becomes integer codes, and a gap the column's median."""
    if not pd.api.types.is_numeric_dtype(column):
        return np.asarray(pd.factorize(column, sort=True)[0], dtype=float)
    return np.asarray(column.astype(float).fillna(column.astype(float).median()))
