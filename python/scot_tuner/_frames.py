"""Arrays and frames on their way to and from the native module, which calls these functions.

NumPy and pandas are imported only when they are needed, since neither is a dependency.
"""

import hashlib
from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import Any

from scot_tuner._records import Trial

#: Whether it is nominal, and its cells as doubles: numbers, or codes with -1 for missing.
Column = tuple[bool, bytes]
#: The rows, the columns and a digest of a table that is profiled by a sample.
Whole = tuple[int, int, str]

#: A sparse matrix is profiled as a dense one, at 8 bytes a cell, and past this by a sample.
_MOST_SPARSE_CELLS = 20_000_000
_SAMPLED_ROWS, _SAMPLED_COLUMNS = 2_000, 1_000
_TRIAL_COLUMNS = ["id", "number", "state", "value", "origin", "failure", "started", "finished"]
_TRIAL_COLUMNS += ["seconds", "step"]


def pair(data: Any) -> tuple[Any, Any]:
    """The table and the target that an argument called `data` holds."""
    if isinstance(data, list | tuple) and len(data) == 2:
        table = data[0]
        has_rows = isinstance(table, list) and table and isinstance(table[0], list | tuple)
        if isinstance(data, tuple) or has_rows or getattr(table, "ndim", 0) > 1:
            return table, data[1]
    return data, None


def split(data: Any, labels: Any) -> tuple[Iterator[Column], list[Column], Whole | None]:
    """The columns of a table and of its target, and the whole if these are a sample of it."""
    import numpy as np

    data = data if hasattr(data, "tocsr") else _table("data", data)
    if data.ndim != 2:
        raise ValueError(f"data has the shape {data.shape}; give a table of rows and columns")
    rows, target, whole = data.shape[0], [], None
    if labels is not None:
        labels = _table("labels", labels.toarray() if hasattr(labels, "toarray") else labels)
        if labels.shape[:1] != (rows,) or labels.ndim > 2:
            raise ValueError(f"labels has the shape {labels.shape}, but data has {rows} rows")
        cells = getattr(labels, "iloc", labels)
        several = range(labels.shape[1]) if labels.ndim == 2 else ()
        target = [_column(cells[:, index]) for index in several] or [_column(labels)]
    if hasattr(data, "tocsr"):
        if np.prod(data.shape, dtype=float) > _MOST_SPARSE_CELLS:
            data, target, whole = _sample(data, target)
        data = data.toarray()
    return _columns(data), target, whole


def _table(name: str, given: Any) -> Any:
    """A pandas object as it is, and anything else as an array."""
    import numpy as np

    if hasattr(given, "iloc"):
        return given
    if np.ma.isMaskedArray(given):
        return np.where(np.ma.getmaskarray(given), np.nan, given)
    if hasattr(given, "__array__"):
        return np.asarray(given)
    if not isinstance(given, list | tuple | range):
        raise TypeError(f"{name} must be an array or a data frame, not {type(given).__name__}")
    try:
        # NumPy would turn the numbers beside a word into words.
        return np.array(given, dtype=object)
    except ValueError:
        raise ValueError(f"{name} holds arrays of several shapes; give X, or (X, y)") from None


def _sample(data: Any, target: list[Column]) -> tuple[Any, list[Column], Whole]:
    """Some rows of a sparse matrix and of its target, with the columns that are fullest in them."""
    import numpy as np

    data = data.tocsr(copy=True)
    data.sum_duplicates()
    data.eliminate_zeros()
    # A change outside the sample must still make it other data.
    digest = hashlib.sha256(data.data.astype(np.float32).tobytes())
    for part in [data.indptr.astype(np.int64), data.indices.astype(np.int64)]:
        digest.update(part.tobytes())
    digest.update(b"".join(cells for _, cells in target))
    whole = data.shape[0], len(np.unique(data.indices)), digest.hexdigest()[:16]
    rows = np.sort(np.random.RandomState(0).permutation(data.shape[0])[:_SAMPLED_ROWS])
    data = data[rows]
    columns, counts = np.unique(data.indices, return_counts=True)
    fullest = np.sort(columns[np.argsort(-counts, kind="stable")[:_SAMPLED_COLUMNS]])
    target = [(is_nominal, np.frombuffer(cells)[rows].tobytes()) for is_nominal, cells in target]
    return data[:, fullest], target, whole


def _columns(table: Any) -> Iterator[Column]:
    """A column of vectors of one length, such as embeddings, gives a column for each element."""
    import numpy as np

    for index in range(table.shape[1]):
        cells, vectors = getattr(table, "iloc", table)[:, index], None
        if cells.dtype.kind == "O" and isinstance(next(iter(cells), 0), list | tuple | np.ndarray):
            with suppress(TypeError, ValueError):
                vectors = np.array(list(cells), dtype=float).reshape(len(cells), -1)
        yield from map(_column, [cells] if vectors is None else vectors.T)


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
    keys = (x if isinstance(x, Hashable) else repr(x) for x in cells)
    # Only NaN differs from itself.
    return [-1 if x is None or x != x else known.setdefault(x, len(known)) for x in keys]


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
