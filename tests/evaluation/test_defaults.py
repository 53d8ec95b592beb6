import numpy as np
import pytest
from scipy.special import expit

import mclp

RANDOM = np.random.default_rng(0)
SCORE, OTHER = RANDOM.normal(size=(2, 400))
Y = SCORE + RANDOM.normal(size=400) > 1


def test_probabilities_are_cut_at_a_half():
    assert mclp.evaluate(Y, expit(SCORE)).confusion.tp == (Y & (SCORE > 0)).sum()
    assert mclp.evaluate(Y, SCORE).confusion.tp == (Y & (SCORE > 0)).sum()


def test_weights_that_sum_to_one_leave_the_intervals_as_they_are():
    shares = np.full(400, 1 / 400)
    plain, weighted = mclp.evaluate(Y, SCORE), mclp.evaluate(Y, SCORE, sample_weight=shares)
    assert weighted.auc_interval == pytest.approx(plain.auc_interval)
    assert weighted.ks_interval == pytest.approx(plain.ks_interval)
    tests = [mclp.delong_test(Y, SCORE, SCORE + OTHER, sample_weight=w) for w in (None, shares)]
    assert tests[1].p_value == pytest.approx(tests[0].p_value)
