"""The tasks of a memory: each data set at one or two sizes, and the losses measured on it."""

from dataclasses import dataclass
from pathlib import Path

import datasets
import numpy as np
from datasets import Array, Data
from scipy.stats import rankdata

ROWS = 2_000
UNSEEN_ROWS = 2_000
#: Sets that are measured at a second size too, so that the memory knows what size does.
OTHER_SIZES = {
    10_000: ["adult", "magic", "diamonds", "houses", "protein", "cps1988"],
    300: ["elevators", "hi", "house_16h", "wine_quality_white", "pol", "hotel_rates"],
}


@dataclass(frozen=True)
class Task:
    folder: Path
    source: str
    most_rows: int

    @property
    def name(self) -> str:
        return self.source if self.most_rows == ROWS else f"{self.source}:{self.most_rows}"

    def split(self) -> tuple[Data, Data]:
        """The rows to train on and those to score. A numeric target is standardised."""
        data = datasets.load(self.folder, self.source, 5, 50)
        if data.classes > 2:
            # Boosting grows a tree for each class.
            data = datasets.load(self.folder, self.source, 5, 20)
        if data.kind == "regression":
            scaled = (data.target - data.target.mean()) / data.target.std()
            data = Data(data.name, data.kind, data.features, scaled)
        rows = min(self.most_rows, len(data.target) * 2 // 3)
        return data.rows(slice(rows)), data.rows(slice(rows, rows + UNSEEN_ROWS))


def all_tasks(folder: Path) -> list[Task]:
    usual = [Task(folder, name, ROWS) for name in [*datasets.medium(folder).index, *datasets.SMALL]]
    others = [Task(folder, name, rows) for rows, names in OTHER_SIZES.items() for name in names]
    return usual + others


def losses(predicted: Array, unseen: Data) -> dict[str, float]:
    """Every metric as a loss. The first is the one that the tuner follows."""
    if unseen.kind == "regression":
        return {"squared_error": float(np.mean((predicted - unseen.target) ** 2))}
    truth = unseen.target.astype(int)
    chances = predicted[np.arange(len(truth)), truth]
    classes = [1] if predicted.shape[1] == 2 else np.unique(truth)
    return {
        "log_loss": float(-np.log(chances.clip(1e-15)).mean()),
        "error": float(np.mean(predicted.argmax(axis=1) != truth)),
        "auc": float(np.mean([_misordered(predicted[:, c], truth == c) for c in classes])),
    }


def _misordered(scores: Array, positive: "np.ndarray") -> float:
    """One minus the area under the ROC curve, by the Mann-Whitney statistic."""
    ones, zeros = positive.sum(), (~positive).sum()
    return float(1 - (rankdata(scores)[positive].sum() - ones * (ones + 1) / 2) / (ones * zeros))
