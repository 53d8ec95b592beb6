"""Validation, against figures that are worked out here from the scores alone."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import mclp
from tests.applicants import applicants

pytestmark = pytest.mark.filterwarnings("ignore:In 'debt'")
X, y = applicants()
NEW, LABELS = applicants(4000, seed=1)
BAD = (LABELS == "bad").to_numpy()


@pytest.fixture(scope="module")
def card():
    return mclp.ScorecardClassifier(special={"bureau": [-7, -8]}).fit(X, y)


def psi(then, now):
    then, now = then / then.sum(), now / now.sum()
    return ((now - then) * np.log(now / then)).sum()


def tenths(then, now):
    edges = [-np.inf, *np.nanquantile(then, np.arange(1, 10) / 10, method="inverted_cdf"), np.inf]
    return [pd.cut(pd.Series(values), edges) for values in (then, now)]


def counts(cells):
    return cells.value_counts(dropna=False).sort_index()


def test_ranking_is_as_scikit_learn_and_scipy_find(card):
    found, score = mclp.validate(card, NEW, LABELS), card.risk_score(NEW)
    assert found.status == "pass"
    assert found.gini == pytest.approx(2 * roc_auc_score(BAD, score) - 1)
    assert found.ks == pytest.approx(stats.ks_2samp(score[BAD], score[~BAD]).statistic)
    assert found.gini_fall == pytest.approx(
        2 * card.tuning_.auc[card.tuning_.chosen].item() - 1 - found.gini
    )
    random = np.random.default_rng(0)
    draws = [
        (random.choice(score[BAD], BAD.sum()), random.choice(score[~BAD], (~BAD).sum()))
        for _ in range(300)
    ]
    gini = [2 * stats.mannwhitneyu(a, b).statistic / len(a) / len(b) - 1 for a, b in draws]
    assert found.gini_interval == pytest.approx(np.quantile(gini, [0.025, 0.975]), abs=0.006)
    ks = [stats.ks_2samp(*draw, method="asymp").statistic for draw in draws]
    assert np.ptp(found.ks_interval) == pytest.approx(3.92 * np.std(ks), rel=0.2)


def test_stability_is_the_textbook_index(card):
    moved = NEW.assign(income=NEW.income * 1.3, grade=NEW.grade.mask(NEW.age < 30, "E"))
    found = mclp.validate(card, moved)
    assert found.psi == pytest.approx(
        psi(*map(counts, tenths(card.points(X).round(6), card.points(moved).round(6))))
    )
    assert found.csi["income"] == pytest.approx(psi(*map(counts, tenths(X.income, moved.income))))
    assert found.csi["grade"] == pytest.approx(psi(counts(X.grade), counts(moved.grade)))
    assert mclp.validate(card, X).csi.max() == pytest.approx(0, abs=1e-9)
    assert np.isnan(found.gini)


def test_calibration_is_hosmer_and_lemeshows_and_jeffreys(card):
    found, chance = mclp.validate(card, NEW, LABELS), card.predict_proba(NEW)[:, 0]
    band = tenths(card.points(X).round(6), card.points(NEW).round(6))[1]
    sums = pd.DataFrame({"n": 1, "bad": BAD, "expected": chance}).groupby(band).sum()
    observed, expected = (
        np.r_[sums.bad, sums.n - sums.bad],
        np.r_[sums.expected, sums.n - sums.expected],
    )
    statistic = stats.chisquare(observed, expected).statistic
    assert found.calibration.hosmer_lemeshow == pytest.approx(statistic)
    assert found.calibration.hosmer_lemeshow_p == pytest.approx(stats.chi2.sf(statistic, 10))
    overall = stats.beta.cdf(chance.mean(), BAD.sum() + 0.5, (~BAD).sum() + 0.5)
    assert found.calibration.jeffreys_p == pytest.approx(overall)
    by_band = stats.beta.cdf(sums.expected / sums.n, sums.bad + 0.5, sums.n - sums.bad + 0.5)
    assert found.bands.jeffreys_p.tolist() == pytest.approx(by_band)


def test_a_weight_counts_as_repeated_rows(card):
    weight = np.arange(len(NEW)) % 3
    rows = NEW.index.repeat(weight)
    weighted = mclp.validate(card, NEW, LABELS, sample_weight=weight)
    repeated = mclp.validate(card, NEW.loc[rows], LABELS[rows])
    for name in ("psi", "gini", "gini_interval", "ks_interval", "approval_rate"):
        assert getattr(weighted, name) == pytest.approx(getattr(repeated, name))
    assert vars(weighted.calibration) == pytest.approx(vars(repeated.calibration))


def test_each_period_is_judged_as_if_alone_and_open_outcomes_are_left_out(card):
    month = pd.Series(pd.Timestamp("2026-01-15") + pd.to_timedelta(NEW.index % 3 * 30, "D"))
    found = mclp.validate(
        card, NEW.assign(month=month), LABELS.mask(NEW.index % 3 == 2), by="month"
    )
    alone = mclp.validate(card, NEW[1::3], LABELS[1::3])
    assert found.segments.index.tolist() == ["2026-01", "2026-02", "2026-03"]
    assert found.segments.loc["2026-02", ["gini", "psi"]].tolist() == [alone.gini, alone.psi]
    assert found.segment_csi.loc["2026-02"].tolist() == alone.csi.tolist()
    assert np.isnan(found.segments.gini["2026-03"])
    assert found.labelled == 2667


def test_a_challenger_in_points_is_turned_round_and_swapped_at_the_same_rate(card):
    points = 500 + 20 * np.log(NEW.income.fillna(1000)) + NEW.index / 1e4 - 30 * BAD
    found = mclp.validate(card, NEW, LABELS, challenger=points).challenger
    score = card.risk_score(NEW)
    assert found.reversed
    assert found.test.difference == pytest.approx(
        roc_auc_score(BAD, score) - roc_auc_score(BAD, -points)
    )
    theirs = points.rank(ascending=False) <= (score <= 0).sum()
    for name, rows in {
        "swapped in": theirs & (score > 0),
        "swapped out": ~theirs & (score <= 0),
    }.items():
        assert found.swap.loc[name, ["rows", "bad_rate"]].tolist() == pytest.approx(
            [rows.sum(), BAD[rows].mean()]
        )


def test_protected_groups_have_their_rates(card):
    group = pd.Series(np.where(NEW.grade.isin(["D", "E"]), "x", "w"), name="origin")
    found, approved = mclp.validate(card, NEW, LABELS, protected=group), card.predict(NEW) == "good"
    line, own = found.protected["origin"].loc["x"], (group == "x").to_numpy()
    assert line.adverse_impact_ratio == pytest.approx(approved[own].mean() / approved[~own].mean())
    assert line.false_positive_rate == pytest.approx(1 - approved[own & ~BAD].mean())
    assert line.false_negative_rate == pytest.approx(approved[own & BAD].mean())
    assert found.status == "watch"
    assert "under four fifths" in found.verdict


@pytest.mark.parametrize(
    ("rows", "labels", "words"),
    [
        (NEW.assign(income=100 * NEW.income), None, "'income' has shifted"),
        (NEW, LABELS.sample(frac=1, random_state=0).to_numpy(), "Gini has fallen"),
        (NEW, LABELS.mask(NEW.index % 10 == 0, "bad"), "was predicted"),
    ],
)
def test_what_goes_wrong_fails(card, rows, labels, words):
    found = mclp.validate(card, rows, labels)
    assert found.status == "fail"
    assert words in " ".join(finding.text for finding in found.findings)


def test_small_sound_samples_do_not_fail_by_chance(card):
    parts = [slice(start, start + 80) for start in range(0, 4000, 80)]
    assert sum(mclp.validate(card, NEW[p], LABELS[p]).status == "fail" for p in parts) <= 2


def test_predict_remarks_on_cents_and_on_nothing_else(card, recwarn):
    card.predict(NEW[:40])
    assert not recwarn
    with pytest.warns(mclp.DataWarning, match="'income' is far from its training values"):
        card.predict(NEW[:40].assign(income=100 * NEW.income))


def test_a_linear_model_keeps_profiles_and_no_rows(tmp_path):
    model = mclp.MCLPClassifier().fit(X, y)
    copied = pickle.loads(pickle.dumps(model))
    assert not any("specimen" in name for name in vars(copied))
    mclp.save_model(copied, tmp_path / "model.json")
    found = mclp.validate(mclp.load_model(tmp_path / "model.json"), NEW, LABELS)
    assert found.psi == pytest.approx(
        psi(*map(counts, tenths(model.risk_score(X), model.risk_score(NEW))))
    )
    assert found.calibration is None


def test_a_version_1_card_is_judged_as_far_as_it_can_be():
    model = mclp.load_model(Path(__file__).parents[1] / "scorecard" / "scorecard_v1.json")
    rows = pd.DataFrame({"age": NEW.age, "home": np.where(NEW.owner, "own", "rent")})
    labels = np.where(BAD, model.positive_, next(c for c in model.classes_ if c != model.positive_))
    found = mclp.validate(model, rows, labels)
    assert found.gini == pytest.approx(2 * roc_auc_score(BAD, model.risk_score(rows)) - 1)
    assert "no PSI" in found.notes[0]
    with pytest.raises(mclp.InputError, match="nothing to judge"):
        mclp.validate(model, rows)
    with pytest.raises(mclp.InputError, match="no held-out scores"):
        model.with_cutoff(approval_rate=0.5)


def test_a_third_label_is_refused(card):
    with pytest.raises(mclp.InputError, match="'maybe' is neither 'bad' nor 'good'"):
        mclp.validate(card, NEW, LABELS.mask(NEW.index == 5, "maybe"))


def test_the_command_gives_a_verdict_json_and_an_exit_code(card, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mclp.save_model(card, "card.json")
    rows = NEW.assign(outcome=LABELS.str.upper(), old=NEW.bureau, sex=["<b>f", "m"] * 2000)
    Path("months").mkdir()
    for part in (0, 1):
        rows[2000 * part :][:2000].to_csv(f"months/{part}.csv", sep=";", decimal=",", index=False)
    options = "--by", "grade", "--protected", "sex", "--challenger", "old"
    found = cli("validate", "card.json", "months", *options, "--json", "--report", "page.html").json
    python = mclp.validate(card, rows, LABELS, by="grade", protected="sex", challenger="old")
    assert (found["gini"], found["psi"]) == pytest.approx((python.gini, python.psi))
    assert found["segments"]["B"]["gini"] == pytest.approx(python.segments.gini["B"])
    assert found["challenger"]["test"]["p_value"] == pytest.approx(python.challenger.test.p_value)
    assert "&lt;b&gt;f" in Path("page.html").read_text("utf-8")
    assert cli("validate", "card.json", "months", *options, "--fail-on", "watch").code == 3

    NEW.assign(income=100 * NEW.income).to_csv("cents.csv", index=False)
    run = cli("validate", "card.json", "cents.csv")
    assert (run.code, run.out[:5]) == (3, "Fail.")
    assert cli("validate", "card.json", "cents.csv", "--target", "outcome").code == 1
    assert "'income' is far from" in cli("predict", "card.json", "cents.csv").err


@pytest.mark.parametrize(("rows", "columns"), [(600, 66), (300, 20), (1000, 40)])
def test_a_linear_model_does_not_fail_for_its_flattering_training_gini(rows, columns):
    A, labels = mclp.datasets.make_synthetic_credit(rows + 5000, columns, seed=1)
    model, A, labels = mclp.MCLPClassifier().fit(A[:rows], labels[:rows]), A[rows:], labels[rows:]
    assert mclp.validate(model, A, labels).status != "fail"
    assert "Gini" in mclp.validate(model, A, labels[::-1]).verdict


def test_a_segment_goes_by_its_outcomes_and_truth_values_keep_their_names(card):
    safe = card.risk_score(NEW) < 0
    found = mclp.validate(card, NEW.assign(safe=safe), by="safe")
    assert found.segments.psi.min() > 1
    assert found.segments.status.to_dict() == {"False": "pass", "True": "pass"}
