"""Makes a second SVM table: the public one's 288 settings on the 55 small UCI sets.

    python benches/svm_table.py ../shared/data FOLDER

It tells whether a result on the public table is due to the model or to a few of its data sets. The
loss is the error on a held-out fifth of the rows. A task that is already in the table is kept.
"""

import shutil
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import arff
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

#: The groups of published meta-features that need no training, like the public table's.
META_FEATURES = r"^(task$|simple\.|statistical\.|information\.class_entropy)"

Row = dict[str, Any]


def results(path: Path, settings: list[Row]) -> list[Row]:
    frame = pd.DataFrame(arff.loadarff(path)[0])
    frame = frame.sample(frac=1, random_state=zlib.crc32(path.stem.encode()))
    features = minmax_scale(pd.get_dummies(frame.iloc[:, :-1]).astype(float), (-1, 1))
    target, split = pd.factorize(frame.iloc[:, -1])[0], len(frame) * 4 // 5
    rows = []
    for own in settings:
        shape = {name: own[name] for name in ("gamma", "degree") if pd.notna(own[name])}
        model = SVC(C=own["c"], kernel=own["kernel"], gamma=shape.get("gamma", "auto"))
        model.set_params(degree=int(shape.get("degree", 3))).fit(features[:split], target[:split])
        loss = np.mean(model.predict(features[split:]) != target[split:])
        rows.append({"task": path.stem, **own, "loss": loss})
    return rows


def main() -> None:
    source, folder = map(Path, sys.argv[1:])
    public, path = source / "tables" / "svm", folder / "trials.csv"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(public / "space.toml", folder / "space.toml")
    described = pd.read_csv(source / "published" / "meta-features.csv").filter(regex=META_FEATURES)
    described.dropna(axis="columns").to_csv(folder / "tasks.csv", index=False)
    grid = pd.read_csv(public / "trials.csv").drop(columns=["task", "loss"]).drop_duplicates()
    rows = pd.read_csv(path).to_dict("records") if path.exists() else []
    for data in sorted((source / "uci").glob("*.arff"))[len(rows) // len(grid) :]:
        rows += results(data, grid.to_dict("records"))
        pd.DataFrame(rows).to_csv(path, index=False)


if __name__ == "__main__":
    main()
