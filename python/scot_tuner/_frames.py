"""Arrays and frames on their way to and from the native module, which calls these functions.

NumPy and pandas are imported only when they are needed, since neither is a dependency.
"""

from collections.abc import Iterator
from typing import Any

from scot_tuner._records import Trial

#: Whether it is nominal, and its cells as doubles: numbers, or codes with -1 for missing.
Column = tuple[bool, bytes]

#: A sparse matrix is profiled as a dense one, at 8 bytes a cell.
_MOST_SPARSE_CELLS = 20_000_000
_TRIAL_COLUMNS = ["id", "number", "state", "value", "origin", "failure", "started", "finished"]
_TRIAL_COLUMNS += ["seconds", "step"]


def split(data: Any, labels: Any) -> tuple[Iterator[Column], Column | None]:
    """The columns of a table, and its target if that is one column."""
    import numpy as np

    if hasattr(data, "toarray"):
        if np.prod(data.shape, dtype=float) > _MOST_SPARSE_CELLS:
            raise ValueError(
                f"a sparse matrix of shape {data.shape} is past the limit of "
                f"{_MOST_SPARSE_CELLS:,} cells; profile a sample of its rows and columns"
            )
        data = data.toarray()
    if isinstance(data, list | tuple):
        # NumPy would turn the numbers beside a word into words.
        data = np.array(data, dtype=object)
    elif np.ma.isMaskedArray(data):
        data = np.where(np.ma.getmaskarray(data), np.nan, data)
    elif not hasattr(data, "iloc"):
        if not hasattr(data, "__array__"):
            raise TypeError(f"data must be an array or a data frame, not {type(data).__name__}")
        data = np.asarray(data)
    if data.ndim != 2:
        raise ValueError(f"data has the shape {data.shape}; give a table of rows and columns")
    cells = getattr(data, "iloc", data)
    columns = (_column(cells[:, index]) for index in range(data.shape[1]))
    return columns, None if labels is None else _target(labels, len(data))


def _column(cells: Any) -> Column:
    import numpy as np

    kind = "category" if cells.dtype.name == "category" else cells.dtype.kind
    if kind == "c":
        raise TypeError("data has complex numbers; give real ones")
    if kind in "mM":
        times = np.asarray(cells, dtype=f"{kind}8[ms]")
        return False, np.where(np.isnat(times), np.nan, times.astype(float)).tobytes()
    if hasattr(cells, "to_numpy"):
        cells = (
            cells.to_numpy(dtype=float, na_value=np.nan)
            if kind in "fiu"
            else np.where(cells.isna(), None, cells.astype(object))
        )
    if kind in "fiu" or (kind == "O" and not any(isinstance(cell, str | bool) for cell in cells)):
        try:
            return False, np.asarray(cells, dtype=float).tobytes()
        except (TypeError, ValueError):
            pass  # Objects such as dates, which are then categories.
    return True, np.array(_codes(cells.tolist()), dtype=float).tobytes()


def _codes(cells: list[Any]) -> list[int]:
    known: dict[Any, int] = {}
    # Only NaN differs from itself.
    return [-1 if x is None or x != x else known.setdefault(x, len(known)) for x in cells]


def _target(labels: Any, rows: int) -> Column | None:
    import numpy as np

    labels = labels if hasattr(labels, "iloc") else np.asarray(labels)
    if labels.shape[:1] != (rows,):
        raise ValueError(f"labels has the shape {labels.shape}, but data has {rows} rows")
    if labels.size != rows:
        return None
    cells = getattr(labels, "iloc", labels)
    return _column(cells[(slice(None), *[0] * (labels.ndim - 1))])


def trials_frame(tasks: list[tuple[str, list[Trial]]]) -> Any:
    """One row per trial, with each parameter in a column `params_NAME`, as Optuna has them."""
    import pandas as pd

    trials = [trial for _, own in tasks for trial in own]
    frame = pd.DataFrame(trials, columns=_TRIAL_COLUMNS)
    frame = frame.astype({"value": float, "seconds": float, "step": "Int64"})
    frame.insert(0, "task", [name for name, own in tasks for _ in own])
    columns = {}
    for name in sorted({name for trial in trials for name in trial["params"]}):
        values = [trial["params"].get(name, float("nan")) for trial in trials]
        # The choice None must not become the NaN of an inactive parameter.
        columns[f"params_{name}"] = pd.Series(values, dtype=object if None in values else None)
    for name in sorted({name for trial in trials for name in trial["metrics"]}):
        metrics = [trial["metrics"].get(name) for trial in trials]
        columns[f"metrics_{name}"] = pd.Series(metrics, dtype=float)
    return pd.concat([frame, pd.DataFrame(columns)], axis=1)
