"""The tasks of a memory: each data set at several sizes, and the losses measured on it."""

from dataclasses import dataclass
from pathlib import Path

import datasets
import numpy as np
from datasets import Array, Data
from scipy.stats import rankdata
from simulators import SIMULATORS
from sklearn import metrics

ROWS = 2_000
#: Sets that are measured at a second size too, so that the memory knows what size does.
OTHER_SIZES = {
    10_000: ["adult", "magic", "diamonds", "houses", "protein", "cps1988"],
    300: ["elevators", "hi", "house_16h", "wine_quality_white", "pol", "hotel_rates"],
}
LARGE = {
    16_000: "adult aloi campaign celeba connect_4 kddcup krkopt shuttle skin storms "
    "bng_echomonths bng_pwlinear chem97 dataohlsson elevators fried hi hotel_rates house_16h "
    "insteval keggdirected mv pol protein rwm5yr star weather",
    48_000: "connect_4 cover bng_pwlinear insteval",
}
WIDE = "clean2 coil2000 internetads gas geographicaloriginalofmusic"
#: Two classes, of which the rarer has between 1% and 35% of the rows.
IMBALANCED = (
    "adult aloi campaign celeba coil2000 cover email hmda lending_club magic mammography taxi"
)
IMBALANCED_ROWS = 5_000


@dataclass(frozen=True)
class Task:
    folder: Path
    source: str
    most_rows: int
    #: `usual`, `large`, `wide`, `imbalanced` or `simulated`, or `sample` for a large set cut to
    #: the usual size. A model's file says how many settings each group gets.
    group: str = "usual"

    @property
    def name(self) -> str:
        if self.group in ("wide", "imbalanced"):
            return f"{self.source}:{self.group}"
        return self.source if self.most_rows == ROWS else f"{self.source}:{self.most_rows}"

    def split(self) -> tuple[Data, Data]:
        """The rows to train on and those to score. A numeric target is standardised."""
        data = datasets.load(self.folder, self.source, 5, 2_000 if self.group == "wide" else 50)
        if data.classes > 2:
            # Boosting grows a tree for each class.
            data = datasets.load(self.folder, self.source, 5, 20 if self.group == "usual" else 50)
        target = data.target
        if data.kind == "regression":
            target = (target - target.mean()) / target.std()
        elif self.group == "imbalanced" and target.mean() > 0.5:
            target = 1 - target
        data = Data(data.name, data.kind, data.features, target)
        unseen = 2_000 if self.group in ("usual", "wide") else 5_000
        rows = min(self.most_rows, max(len(target) * 2 // 3, len(target) - unseen))
        if self.group == "usual":
            rows = min(rows, len(target) * 2 // 3)
        return data.rows(slice(rows)), data.rows(slice(rows, rows + unseen))


def all_tasks(folder: Path) -> list[Task]:
    usual = [*datasets.medium(folder).index, *datasets.SMALL]
    large = [(name, rows) for rows, names in LARGE.items() for name in names.split()]
    samples = sorted({name for name, _ in large}.difference(usual))
    return [
        *(Task(folder, name, ROWS) for name in usual),
        *(Task(folder, name, rows) for rows, names in OTHER_SIZES.items() for name in names),
        *(Task(folder, name, ROWS, "sample") for name in samples),
        *(Task(folder, name, rows, "large") for name, rows in large),
        *(Task(folder, name, ROWS, "wide") for name in WIDE.split()),
        *(Task(folder, name, IMBALANCED_ROWS, "imbalanced") for name in IMBALANCED.split()),
        *(Task(folder, name, 10_000, "simulated") for name in SIMULATORS),
    ]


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


def imbalanced_losses(predicted: Array, unseen: Data) -> dict[str, float]:
    """The same, and one minus the scores that people use where a class is rare."""
    truth, chosen = unseen.target, predicted[:, 1] > 0.5
    return losses(predicted, unseen) | {
        "average_precision": 1 - metrics.average_precision_score(truth, predicted[:, 1]),
        "f1": 1 - 2 * (truth * chosen).sum() / (truth.sum() + chosen.sum()),
        "balanced_accuracy": 1 - (chosen[truth == 1].mean() + 1 - chosen[truth == 0].mean()) / 2,
    }


def _misordered(scores: Array, positive: "np.ndarray") -> float:
    """One minus the area under the ROC curve, by the Mann-Whitney statistic."""
    ones, zeros = positive.sum(), (~positive).sum()
    return float(1 - (rankdata(scores)[positive].sum() - ones * (ones + 1) / 2) / (ones * zeros))
