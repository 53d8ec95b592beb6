"""The statistics over many data sets, against Demšar's (2006) worked example and SciPy."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from mclp.evaluation import ranks

# His Table 6: AUC in thousandths. On voting he ranks C4.5+cf ahead by a digit that is not printed.
DEMSAR = (
    pd.DataFrame(
        {
            "C4.5": [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957],
            "m": [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978],
            "cf": [771, 590, 968, 654, 886, 916, 609, 563, 866, 1000, 965, 614, 975.1, 946],
            "m+cf": [798, 569, 967, 657, 898, 931, 685, 625, 875, 1000, 962, 669, 975, 970],
        }
    )
    / 1000
)


def test_demsars_example():
    assert ranks.ranks(DEMSAR).mean().tolist() == pytest.approx([3.143, 2, 2.893, 1.964], abs=5e-4)
    assert ranks.friedman(DEMSAR).iman_davenport == pytest.approx(3.69, abs=0.005)
    assert ranks.critical_difference(14, 4) == pytest.approx(1.25, abs=0.005)
    line = ranks.pairs(DEMSAR).set_index(["first", "second"]).loc["m", "C4.5"]
    assert line[["wins", "ties", "losses", "statistic"]].tolist() == [10, 2, 2, 12]


@settings(max_examples=8)
@given(st.integers(0, 10_000), st.integers(3, 20), st.integers(3, 4))
def test_the_tests_are_scipys_and_holms(seed, sets, models):
    table = pd.DataFrame(np.random.default_rng(seed).random((sets, models)) + np.arange(models) / 9)
    assert ranks.friedman(table).p_value == pytest.approx(
        stats.friedmanchisquare(*table.T.to_numpy()).pvalue
    )
    found = ranks.pairs(table).sort_values("p_value")
    raw = [
        stats.wilcoxon(table[a], table[b]).pvalue
        for a, b in zip(found["first"], found.second, strict=True)
    ]
    assert found.p_value.tolist() == pytest.approx(raw)
    holm = np.maximum.accumulate(np.arange(len(raw), 0, -1) * raw).clip(max=1)
    assert found.holm_p.tolist() == pytest.approx(holm)


def test_failures_share_the_last_ranks_and_equal_models_do_not_differ():
    table = pd.DataFrame({"a": [0.1, np.nan], "b": [np.nan, np.nan], "c": [0.9, -5]})
    assert ranks.ranks(table).to_numpy().tolist() == [[2, 3, 1], [2.5, 2.5, 1]]
    same = pd.DataFrame(0.5, range(4), list("abc"))
    assert ranks.friedman(same).p_value == ranks.pairs(same).holm_p.min() == 1
