import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mclp.scorecard.folds import Subset, row_keys


def sample_of(A, y, weight):
    return Subset(np.arange(len(y)), y, weight).distinct(row_keys(A, np.ptp(A, axis=0)))


@given(st.integers(0, 1000), st.integers(2, 300))
def test_each_row_is_held_out_once_and_never_beside_its_copy(seed, positives):
    random = np.random.default_rng(seed)
    A, y = random.normal(size=(400, 2)), np.arange(400) < positives
    copies = random.integers(1, 4, 400)
    A, y, held_out = A.repeat(copies, axis=0), y.repeat(copies), np.zeros(2)
    for train, test in sample_of(A, y, np.ones(len(y))).folds(most=1000):
        assert not set(A[train.index, 0]) & set(A[test.index, 0])
        assert set(train.is_positive) == set(test.is_positive) == {False, True}
        held_out += np.bincount(test.is_positive, test.weight)
    assert held_out == pytest.approx(np.bincount(y))


def test_many_rows_need_one_fold_and_keep_their_class_ratio():
    A, y = np.random.default_rng(0).normal(size=(100_000, 2)), np.arange(100_000) % 10 == 0
    ((train, test),) = sample_of(A, y, np.ones(len(y))).folds(most=500)
    assert np.bincount(train.is_positive).tolist() == [500, 500]
    assert np.bincount(train.is_positive, train.weight) == pytest.approx([4500, 500])
    assert np.bincount(test.is_positive, test.weight) == pytest.approx([18_000, 2000])
    assert not set(train.index) & set(test.index)
