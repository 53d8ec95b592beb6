import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from mclp import BalancedLogistic
from mclp.datasets import make_synthetic_credit


@pytest.mark.parametrize("form", [lambda A: A, sparse.csr_array])
@pytest.mark.parametrize("positive", [0, 1])
def test_is_scikit_learns_pipeline(form, positive):
    A, y = make_synthetic_credit(300, 8)
    regression = LogisticRegression(alpha=2, class_weight="balanced", tol=1e-10, max_iter=1000)
    expected = make_pipeline(StandardScaler(), regression).fit(A, y).predict_proba(A)
    model = BalancedLogistic(0.5, positive=positive).fit(form(A), y)
    assert model.predict_proba(form(A)) == pytest.approx(expected, abs=5e-3)


@parametrize_with_checks([BalancedLogistic()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
