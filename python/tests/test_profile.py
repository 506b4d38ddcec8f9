import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from scot_tuner import Profile

X, y = load_wine(return_X_y=True)


def spectrum(matrix):
    return pytest.approx(PCA().fit(scale(matrix)).explained_variance_ratio_, abs=1e-9)


@pytest.mark.parametrize(
    "form", [np.array, np.asfortranarray, pd.DataFrame, sparse.csr_matrix, np.ndarray.tolist]
)
def test_the_spectrum_is_that_of_pca(form):
    profile = Profile(form(X), y)
    assert (profile.rows, profile.dimension, profile.classes) == (178, 13, 3)
    assert profile.spectrum == spectrum(X)
    assert profile.rho == 10 / 13


def test_a_frame_may_mix_types_and_miss_values():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 3, 8, 4], dtype="Int64"),
            "word": ["a", "b", None, "a", "c"],
            "code": pd.Categorical([7, 7, 9, None, 7]),
            "day": pd.to_datetime(["2020-01-01", "2020-01-02", None, "2020-01-04", "2020-01-09"]),
            "constant": 1.0,
        }
    )
    words = [[1, 0, 1, 1, 0], [0, 1, 0, 0, 0], [0, 0, 0, 0, 1]]
    codes = [[1, 1, 0, 1, 1], [0, 0, 1, 0, 0]]
    filled = np.array([[1, 4, 3, 8, 4], *words, *codes, [1, 2, 4, 4, 9]], dtype=float).T
    assert Profile(frame).dimension == 7
    assert Profile(frame).spectrum[:4] == pytest.approx(
        PCA(4).fit(scale(filled)).explained_variance_ratio_
    )
    assert Profile(frame[["count", "word"]]) == Profile(
        [[1, "a"], [None, "b"], [3, None], [8, "a"], [4, "c"]]
    )


def test_only_discrete_labels_are_classes():
    assert Profile(X, pd.Series(y).map(str)).classes == Profile(X, y * 1.0).classes == 3
    assert Profile(X, X[:, 0]).classes == Profile(X).classes == 0


@pytest.mark.parametrize("data", [[X, y], [pd.DataFrame(X), pd.Series(y)], [X.tolist(), list(y)]])
def test_data_may_be_a_list_of_the_table_and_its_target(data):
    assert Profile._of(data) == Profile(X, y)


def test_a_column_of_vectors_is_spread_out_and_other_lists_are_categories():
    frame = pd.DataFrame({"first": X[:, 0], "rest": list(X[:, 1:])})
    assert Profile(frame, y) == Profile(frame.assign(rest=X[:, 1:].tolist()), y) == Profile(X, y)
    tags = [["a"] * count for count in y]
    assert Profile(frame.assign(tags=tags, more=[{"a": 1}] * 178)).dimension == 13 + 3


def test_several_targets_count_together():
    one_hot, ragged = np.eye(3)[y], [["a"] * count for count in y]
    for labels in [one_hot, pd.DataFrame(one_hot > 0), sparse.csr_matrix(one_hot), ragged]:
        assert Profile(X, labels) == Profile(X, y)
    assert Profile(X, np.c_[y, np.arange(178) % 2]).classes == 6
    assert Profile(X, X[:, :2]).kind == Profile(X, one_hot, kind="regression").kind == "regression"


def test_a_large_sparse_matrix_is_sampled_but_known_whole():
    matrix = sparse.random(50_000, 500, density=0.002, format="csr", rng=0)
    labels = np.arange(50_000) % 2
    profile = Profile(matrix, labels)
    assert (profile.rows, profile.dimension, profile.classes) == (50_000, 500, 2)
    assert profile == Profile(matrix.tocoo(), labels)
    matrix.data[0] += 1
    changed = Profile(matrix, labels)
    assert changed.spectrum == profile.spectrum and changed != profile


def test_a_profile_pickles_and_measures_distance():
    whole = Profile(X)
    assert pickle.loads(pickle.dumps(whole)) == whole
    assert whole.distance(whole) == 0 < whole.distance(Profile(X[:, :4]))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X[:, 0],), "rows and columns"),
        ((X, y[:5]), "178 rows"),
        ((np.ones((5, 2)),), "constant"),
        ((X[:0],), "no rows"),
        ((sparse.csr_matrix((10**6, 10**6)),), "no columns"),
        (([X, y, y],), "several shapes"),
    ],
)
def test_what_has_no_profile_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Profile(*arguments)
