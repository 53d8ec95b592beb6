"""No split parts a group, and side constraints reach every model."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mclp
from mclp import InputError, MCLPClassifier, ScorecardClassifier
from mclp.studies.splits import split_in_time, split_rows
from mclp.studies.trial import Sample

pytestmark = pytest.mark.filterwarnings("ignore::mclp.DataWarning")


def customers(seed=0, jitter=0.01):
    """Pure noise, in which each customer has several rows that are all but the same."""
    random = np.random.default_rng(seed)
    who = np.arange(200).repeat(random.integers(2, 6, 200))
    A = random.normal(size=(200, 30))[who] + random.normal(0, jitter, (len(who), 30))
    return pd.DataFrame(A).add_prefix("v"), who % 5 == 0, who


@given(
    st.integers(0, 1000),
    st.sampled_from([None, 3, GroupKFold(3), StratifiedShuffleSplit(2, train_size=300)]),
    st.sampled_from(["copies", "array", "sparse", "identifier", "given"]),
)
def test_a_group_is_on_one_side(seed, cv, how):
    X, y, who = customers(seed, 0.01 * (how in ("identifier", "given")))
    X = {
        "copies": X.assign(loan_id=np.arange(len(X))),
        "array": X.to_numpy(),
        "sparse": sparse.csr_array(X.to_numpy()),
        "identifier": X.assign(CustomerID=[f"c{k}" for k in who], region_id=who % 3),
        "given": X,
    }[how]
    for train, test in split_rows(Sample.of(X, y, None, None, who if how == "given" else None), cv):
        assert not set(who[train]) & set(who[test])
        assert len(train) + len(test) == len(y)
        assert y[test].any()


def test_noise_is_not_learnt_from_a_customers_other_rows():
    X, y, who = customers()

    def auc(X, **keywords):
        return mclp.compare([KNeighborsClassifier(1)], X, y, **keywords).table.auc.item()

    assert auc(X) > 0.9
    assert auc(X, groups=who) == auc(X.assign(customer_id=who)) == auc(X.assign(w=who), groups="w")
    assert auc(X, groups=who) == pytest.approx(0.5, abs=0.1)


def test_a_scorecard_tunes_by_group():
    X, y, who = customers()

    def claimed(X, **keywords):
        return ScorecardClassifier().fit(X, y, **keywords).tuning_.auc.max()

    assert claimed(X) > 0.7 > 0.6 > claimed(X, groups=who)
    assert claimed(X.assign(customer_id=who)) == pytest.approx(claimed(X, groups=who))
    with pytest.raises(InputError, match="two groups"):
        claimed(X, groups=y)


def test_common_answers_are_no_copies():
    X = pd.DataFrame({"grade": np.arange(600) % 3})
    assert not Sample.of(X, np.arange(600) % 7 == 0, None, None).shared
    assert not Sample.of(X, X.grade == 0, None, None).shared


def test_splits_in_time_test_on_later_rows():
    X, y, who = customers()
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(who * 7 % 50 * 9, "D")
    splits = split_in_time(Sample.of(X, y, None, None), days.strftime("%d/%m/%Y"), 4, None)
    assert len(splits) == 4
    for train, test in splits:
        assert days[train].max() < days[test].min()
        assert len(test) == pytest.approx(len(y) / 5, rel=0.2)
    with pytest.raises(InputError, match="No row is left"):
        mclp.compare(["logistic"], X, y, time=np.ones(len(y)))


GERMAN, RISK = mclp.datasets.load_german()
RULES = [mclp.CoefBounds("duration", 0, 0), mclp.Monotone("amount", "rises")]
SEARCH = GridSearchCV(MCLPClassifier(), {"formulation__l1": [0.1]}, cv=2)


@pytest.mark.parametrize(
    "model",
    [
        SEARCH,
        make_pipeline(SEARCH),
    ],
)
def test_constraints_reach_a_wrapped_model(model):
    models = {"plain": MCLPClassifier(), "wrapped": model}
    table = mclp.compare(models, GERMAN, RISK, positive="good", cv=2, constraints=RULES).table
    assert table.auc["wrapped"] == pytest.approx(table.auc["plain"])


def test_constraints_add_to_a_models_own():
    own = MCLPClassifier(constraints=RULES[:1])
    models = {"own": own, "both": MCLPClassifier(constraints=RULES), "free": MCLPClassifier()}
    auc = mclp.compare(models, GERMAN, RISK, cv=2, constraints=RULES[1:]).table.auc
    assert auc["own"] == auc["both"] != auc["free"]


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), MCLPClassifier()),
        BaggingClassifier(MCLPClassifier()),
        CalibratedClassifierCV(MCLPClassifier()),
        GridSearchCV(MCLPClassifier(), {"constraints": [[], RULES]}),
    ],
)
def test_constraints_that_cannot_reach_a_model_are_refused_by_its_name(model):
    with pytest.raises(InputError, match="cannot reach the model inside 'wrapped'"):
        mclp.compare({"wrapped": model}, GERMAN, RISK, constraints=RULES)


def test_a_search_does_not_reward_learning_a_group_by_heart():
    random = np.random.default_rng(0)
    group = np.repeat(np.arange(150), 4)
    own = random.normal(size=(150, 3))
    y = (own[:, 0] + random.normal(size=150) > 0)[group]
    search = mclp.tuned(KNeighborsClassifier(), n_neighbors=[1, 60])
    assert search.fit(own[group], y).best_params_ == {"n_neighbors": 60}
    A = own[group] + random.normal(size=(600, 3)) / 1e3
    assert search.fit(A, y, groups=group).best_params_ == {"n_neighbors": 60}
    both = mclp.compare({"knn": KNeighborsClassifier(60), "search": search}, A, y, groups=group)
    assert both.table.auc["search"] == pytest.approx(both.table.auc["knn"])


def test_constraints_inside_a_wrapper_that_turns_the_labels_round_warn():
    X, y = mclp.datasets.make_synthetic_credit(300, 3)
    model = MCLPClassifier(constraints=[mclp.CoefBounds("x0", -9, 9)])
    with pytest.warns(UserWarning, match="commoner label"):
        BaggingClassifier(model, 1, random_state=0).fit(X, np.where(y, "bad", "good"))
