import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import mclp
from mclp import InputError, MCLPClassifier, load_model, save_model
from mclp.datasets import load_german, make_synthetic_credit

VERSION_1 = Path(__file__).with_name("model_v1.json")


def test_a_version_1_file_opens():
    """Never rewrite this file: every release must open it and give these scores."""
    rows = pd.DataFrame(
        {
            "income": [3000, None],
            "opened": ["1970-01-11", None],
            "city": ["北京", "unseen"],
            "owner": ["YES", "no"],
            "customer": ["a", "b"],
        }
    )
    model = load_model(VERSION_1)
    assert model.risk_score(rows) == pytest.approx([2 - (3 + 0.1 + 0.25 + 1), 2 - (1 - 0.5 + 1)])
    assert model.predict(rows).tolist() == ["good", "bad"]


RELEASED_SCORES = {
    "linear": [5.559969995880749, 7556.6236333122015, 1.8368882312027934, 2.5749512943203086],
    "scorecard": [2.0109114425622465, -0.03407983974648232, 1.5174432407238783, 1.1982495158526945],
}


@pytest.mark.parametrize("kind", RELEASED_SCORES)
def test_a_version_1_file_scores_dirty_rows_as_its_release_did(cli, tmp_path, kind):
    """Release 0.1.0 fitted these models and gave these scores. Saving anew changes nothing."""
    released = VERSION_1.with_name(f"fitted_{kind}_v1.json")
    save_model(load_model(released), tmp_path / "again.json")
    for path in (released, tmp_path / "again.json"):
        rows = cli("predict", path, VERSION_1.with_name("dirty.csv"), "--json").json["scores"]
        assert [row["score"] for row in rows] == pytest.approx(RELEASED_SCORES[kind], rel=1e-14)


@pytest.mark.parametrize("labels", [None, (False, True), (-1.0, 1.0), (7, 3)])
def test_a_loaded_model_scores_and_saves_the_same(tmp_path, labels):
    X, y = make_synthetic_credit(200, 4) if labels else load_german()
    model = MCLPClassifier().fit(X, np.take(labels, y) if labels else y)
    save_model(model, tmp_path / "a.json")
    save_model(loaded := load_model(tmp_path / "a.json"), tmp_path / "b.json")
    assert loaded.risk_score(X).tolist() == model.risk_score(X).tolist()
    assert repr(loaded.predict(X).tolist()) == repr(model.predict(X).tolist())
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()


def test_a_plug_in_is_only_named(tmp_path):
    @dataclass(frozen=True)
    class Local(mclp.M2):
        """No import could find this class."""

    def own_rule(model, data):
        yield model.coef[0] <= 0

    X, y = make_synthetic_credit(200, 4)
    model = MCLPClassifier(Local(), constraints=[own_rule]).fit(X, y)
    save_model(model, tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert loaded.risk_score(X).tolist() == model.risk_score(X).tolist()
    assert "Local(" in loaded.record_["formulation"]
    assert loaded.record_["constraints"] == ["own_rule"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "version 3 model file.*Upgrade"),
        ('"mclp-model"', '"other"', "no mclp model file"),
        ('"model": {', '"model": ', "damaged"),
        ("0.001", "0.002", "edited: its checksum"),
        ("0.001", "NaN", "edited: model.*coefficients.0.1: .*finite"),
        ('["income", 0.001],', "", "do not match the columns"),
        ('"positive": "bad"', '"positive": "ugly"', "not one of the classes"),
        ('"kind": "date"', '"kind": "time"', "edited: schema.1"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "m.json").write_text(VERSION_1.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m.json")


def test_reformatting_is_no_damage(tmp_path):
    text = json.dumps(json.loads(VERSION_1.read_bytes()), sort_keys=True).replace("2.0", "2")
    (tmp_path / "m.json").write_text(text, "utf-8-sig")
    assert load_model(tmp_path / "m.json").boundary_ == 2


@pytest.mark.parametrize(
    ("model", "lost"),
    [
        (MCLPClassifier(), None),
        (mclp.ScorecardClassifier(), None),
        (MCLPClassifier(mclp.RLP()), "RLP"),
        (MCLPClassifier(constraints=[mclp.Monotone("x0", risk="falls")]), "x0"),
        (mclp.ScorecardClassifier(constraints=[mclp.Monotone("x0", risk="falls")]), "x0"),
    ],
)
def test_a_loaded_model_is_fitted_again_as_it_was_or_not_at_all(tmp_path, model, lost):
    A, y = make_synthetic_credit(300, 3)
    save_model(model.fit(A, y), tmp_path / "model.json")
    loaded = clone(load_model(tmp_path / "model.json"))
    if lost:
        with pytest.raises(InputError, match=f"not in the model file.*{lost}"):
            loaded.fit(A, y)
        loaded.set_params(**model.get_params(deep=False))
    assert loaded.fit(A, y).risk_score(A) == pytest.approx(model.risk_score(A))
