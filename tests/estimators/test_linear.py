import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import mclp
from mclp import M2, MCLPClassifier, WeightedM2
from mclp.datasets import load_german, make_synthetic_credit


@parametrize_with_checks([MCLPClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_plane_worked_by_hand():
    """The rows at 1 and 3 stand a gap of 1 from the boundary, and the distances add up to 2."""
    X, y = pd.DataFrame({"income": [0, 1, 3, 4]}), ["bad", "bad", "good", "good"]
    model = MCLPClassifier(M2(beta_star=2), positive="bad").fit(X, y)
    assert model.coefficients_.to_dict() == pytest.approx({"income": 1})
    assert model.boundary_ == pytest.approx(2)
    assert model.risk_score(X) == pytest.approx([2, 1, -1, -2])
    assert model.predict(X).tolist() == y
    assert model.solution_.positive == "bad"


@pytest.mark.parametrize("positive", ["bad", "good"])
def test_raw_frame_equals_dummies_made_by_pandas(positive):
    X, y = load_german()
    dummies = pd.get_dummies(X, dtype=float)
    model = MCLPClassifier(positive=positive).fit(X, y)
    assert model.solution_.objective == pytest.approx(
        mclp.solve(WeightedM2(), dummies, y).objective
    )
    decision = model.encoder_.transform(X) @ model.coef_[0] + model.intercept_
    assert model.decision_function(X) == pytest.approx(decision)
    assert roc_auc_score(y == "good", decision) > 0.8


def test_class_factors_name_the_labels():
    X, y = load_german()
    factors = MCLPClassifier(M2(class_weight={"bad": 7 / 3})).fit(X, y)
    assert factors.risk_score(X) == pytest.approx(MCLPClassifier().fit(X, y).risk_score(X))


@pytest.mark.parametrize("row", [0, 1], ids=["in the sample", "outside it"])
def test_an_array_with_a_missing_value(row):
    A, y = make_synthetic_credit(6_000, 3)
    A[row, 1] = np.nan
    by_hand = np.insert(np.nan_to_num(A, nan=np.nanmean(A[:, 1])), 2, np.isnan(A[:, 1]), axis=1)
    expected = mclp.solve(WeightedM2(), by_hand, y).objective
    assert MCLPClassifier().fit(A, y).solution_.objective == pytest.approx(expected)
    A[row, 1] = np.inf
    with pytest.raises(mclp.InputError, match=r"'x1'.*infinite"):
        MCLPClassifier().fit(A, y)


def test_a_position_counts_unused_columns():
    A, y = make_synthetic_credit(300, 3)
    A[:, 0] = np.nan
    model = MCLPClassifier(constraints=[mclp.CoefBounds(1, 5, 5)]).fit(A, y)
    assert model.coefficients_["x1"] == pytest.approx(5)


def test_a_collapsed_plane_is_refused_and_leaves_no_model():
    A, y = make_synthetic_credit(300, 3)
    model = MCLPClassifier().fit(A, y)
    X = pd.DataFrame({"noise": A[:, 0], "always": 1.0, "rare": np.arange(300) == y.argmax()})
    with pytest.raises(mclp.CollapsedError, match="rare"):
        model.set_params(formulation=WeightedM2.published()).fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_inside_scikit_learn():
    X, y = load_german()
    grid = {"formulation__l1": [50, 0.2]}
    search = GridSearchCV(MCLPClassifier(), grid, scoring="roc_auc", cv=2).fit(X, y)
    assert search.best_estimator_.formulation == WeightedM2(l1=0.2)
    chance = CalibratedClassifierCV(MCLPClassifier(), cv=2).fit(X, y).predict_proba(X)
    assert chance[:, 0].mean() == pytest.approx(0.3, abs=0.02)
    A, species = load_iris(return_X_y=True)
    rest = make_pipeline(StandardScaler(), OneVsRestClassifier(MCLPClassifier()))
    assert rest.fit(A, species).score(A, species) > 0.8


@pytest.mark.parametrize("solver", ["highs", "glpk", "cbc"])
def test_eight_threads_give_the_answers_of_one(solver):
    pytest.importorskip({"highs": "highspy", "glpk": "swiglpk", "cbc": "cylp"}[solver])
    X, y = load_german()

    def scores(start):
        model = MCLPClassifier(solver=solver, time_limit=20)
        return model.fit(X[start::2], y[start::2]).risk_score(X).tolist()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(scores, range(8))) == list(map(scores, range(8)))


@pytest.mark.parametrize("offset", [0, 1e10])
def test_many_levels_are_solved_sparse_to_the_same_optimum(offset):
    A, y = make_synthetic_credit(1_000, 2)
    days = pd.Timestamp("2020") + pd.to_timedelta(A[:, 0].round(1) * 100, "D")
    X = pd.DataFrame(
        {"day": days, "sum": A[:, 1] + offset, "zip": [f"z{i % 210}" for i in range(1_000)]}
    )
    X.loc[::9, "sum"], X["same"] = np.nan, "x"
    model = MCLPClassifier().fit(X, y)
    dense, compact = model.encoder_.transform(X), model.encoder_.transform(X, compact=True)
    assert sparse.issparse(compact)
    np.testing.assert_array_equal(sparse.csr_array(compact).toarray(), dense)
    assert model.solution_.objective == pytest.approx(mclp.solve(WeightedM2(), dense, y).objective)


def test_a_sparse_matrix_is_never_dense():
    A = sparse.random_array((4_000, 6_000), density=1e-4, rng=0, format="csr")
    y = np.arange(4_000) % 3 == 0
    A = sparse.hstack([A, y[:, np.newaxis]], format="csr")
    tracemalloc.start()
    try:
        assert MCLPClassifier().fit(A, y).score(A, y) == 1
        assert tracemalloc.get_traced_memory()[1] < 4_000 * 6_000 * 8 / 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("formulation", [WeightedM2(), mclp.MCQP()], ids=repr)
def test_a_sparse_matrix_with_a_column_far_from_zero(formulation):
    random = np.random.default_rng(0)
    A = sparse.random_array((1_000, 300), density=0.02, rng=0).toarray()
    A[:, 0] = random.normal(size=1_000)
    y, near = A[:, 0] + random.normal(size=1_000) > 1, A.copy()
    A[:, 0] += 1e8
    found = mclp.solve(formulation, sparse.csr_array(A), y)
    assert found.objective == pytest.approx(mclp.solve(formulation, near, y).objective)
