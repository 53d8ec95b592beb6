import numpy as np
import pytest

import mclp
from mclp.labels import choose_positive


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        (1, 0),
        (1.0, -1.0),
        (True, False),
        ("1", "0"),
        ("YES", "no"),
        ("Y", "N"),
        ("Bad", "Good"),
        ("bad", "ok"),
        ("poor", "good"),
        ("positive", "negative"),
        ("default", "paid"),
        ("+ve", "-ve"),
        ("违约", "正常"),
    ],
)
@pytest.mark.parametrize("rows", [1, 9])
def test_labels_that_name_their_own_positive(positive, negative, rows):
    assert choose_positive({positive: rows, negative: 5}) == positive
    assert choose_positive({positive: rows, negative: 5}, negative) == negative


@pytest.mark.parametrize("labels", [(1, 2), ("f", "m"), ("a", "b"), ("yes", "bad")])
def test_other_labels_go_by_rarity(labels):
    for rare, common in (labels, labels[::-1]):
        assert choose_positive({rare: 1, common: 2}) == rare


def test_commoner_ones_are_positive_everywhere():
    score, y = np.array([9.0, 8, 7, 2, 6, 1]), np.array([1, 1, 1, 0, 1, 0])
    assert mclp.evaluate(y, score).auc == 1
    assert mclp.solve(mclp.WeightedM2(), score[:, None], y).positive == 1
    assert mclp.MCLPClassifier().fit(score[:, None], y).coefficients_["x0"] < 0
