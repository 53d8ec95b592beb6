"""The summaries, against a case small enough to work out on paper."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import mclp
from mclp.bench.results import load_bench
from mclp.bench.store import store_in

COMMON = {"suite": "s", "formulation": "f", "method": "full", "repeat": 0, "time_limit": 15.0}
COMMON |= {"rows": 10, "columns": 2, "status": "optimal", "objective": 5.0, "finished": "today"}


def save(folder, *rows):
    for key, row in enumerate(rows):
        store_in(folder).append(COMMON | {"key": str(key), "data": "p", "total_time": 1.0} | row)


def test_mean_and_profile(tmp_path):
    seconds = {"a": [1, 3, 7], "b": [3, 1, None]}
    out_of_time = {"status": "time_limit", "objective": None}
    save(
        tmp_path,
        *(
            {"solver": solver, "data": data, "total_time": t} | ({} if t else out_of_time)
            for solver, times in seconds.items()
            for data, t in zip("pqr", times, strict=True)
        ),
        {"solver": "a", "data": "not yet run by b"},
    )
    results = load_bench(tmp_path, shift=1)
    summary = results.summary
    assert summary["entry"].tolist() == ["a (full)", "b (full)"]
    assert summary["solved"].tolist() == [3, 2]
    # (2 * 4 * 8)^(1/3) - 1, and with the failure charged 15 s, (4 * 2 * 16)^(1/3) - 1.
    assert summary["mean_time"].tolist() == pytest.approx([3, 128 ** (1 / 3) - 1])
    # The ratios are 1, 3, 1 for a, and 3, 1, never for b.
    assert results.profile.index.tolist() == [1, 3]
    assert (3 * results.profile).to_numpy().tolist() == [[2, 1], [3, 2]]


def test_growth_holds_the_other_size(tmp_path):
    runs = [(10, 2, "f", 1), (10, 2, "g", 4), (99, 2, "f", 3), (99, 2, "g", 12), (99, 7, "f", 9)]
    keys = ("rows", "columns", "formulation", "total_time")
    save(tmp_path, *(dict(zip(keys, r, strict=True), solver="a", data=str(r[:2])) for r in runs))
    growth = load_bench(tmp_path).growth("rows")
    assert growth.title == "Time against rows, at 2 columns"
    assert growth.seconds["a (full)"].to_dict() == pytest.approx({10: 2, 99: 6})


def test_a_report_before_any_problem_is_complete(tmp_path, cli):
    save(tmp_path, {"solver": "a"}, {"solver": "b", "data": "q"})
    assert "solved no problem" in cli("bench", "--report-only", "-o", tmp_path).out


def test_repeats_give_a_median_and_one_failure_fails_them_all(tmp_path):
    save(
        tmp_path,
        *({"solver": "a", "repeat": k, "total_time": t} for k, t in enumerate([1, 2, 9])),
        *({"solver": "b", "repeat": k, "total_time": t} for k, t in enumerate([1, 1, 16])),
    )
    summary = load_bench(tmp_path).summary
    assert summary["mean_time"].tolist() == pytest.approx([2, 15])
    assert summary["failed_runs"].tolist() == ["", "1 late"]


@pytest.mark.parametrize(("maximise", "loser"), [(False, "high"), (True, "low")])
def test_a_better_feasible_point_refutes_a_claim(tmp_path, maximise, loser):
    claims = {
        "low": {"objective": 1.0},
        "high": {"objective": 1.0001},
        "empty": {"status": "infeasible", "objective": None},
        "endless": {"status": "unbounded", "objective": None},
        "cut short": {"status": "time_limit", "objective": 1.00005},
    }
    save(tmp_path, *(c | {"solver": name, "maximise": maximise} for name, c in claims.items()))
    results = load_bench(tmp_path)
    assert set(results.rows.query("status == 'wrong'")["solver"]) == {loser, "empty", "endless"}
    assert len(results.disagreements) == 3
    assert results.summary["solved"].sum() == 1


def test_version_1_opens_here_and_in_pandas(tmp_path):
    shutil.copy(Path(__file__).with_name("results_v1.jsonl"), tmp_path / "results.jsonl")
    saved = pd.read_json(tmp_path / "results.jsonl", lines=True)
    results = mclp.report_bench(tmp_path)
    assert set(saved["format"]) == {1}
    assert results.rows["status"].tolist() == saved["status"].tolist()
    assert results.summary.set_index("entry")["solved"].to_dict() == {
        "highs (auto)": 2,
        "Crashes (auto)": 0,
    }


def test_names_stay_text_in_the_report(tmp_path, cli):
    save(tmp_path, {"solver": "<script>$a^$[red]", "data": "<b>数据"})
    assert "<script>$a^$[red]" in cli("bench", "--report-only", "-o", tmp_path).out
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;数据" in page
    assert "<script" not in page


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no benchmark results"),
        ("not json\n", "Line 1 of"),
        (json.dumps({"format": 3}) + "\n", "newer release"),
    ],
)
def test_unreadable_results(tmp_path, content, words):
    (tmp_path / "results.jsonl").write_text(content)
    with pytest.raises(mclp.InputError, match=words):
        load_bench(tmp_path)


def test_a_violated_run_refutes_nothing_and_a_bound_may_be_absent(tmp_path):
    violated = {"solver": "b", "status": "violated", "objective": 1.0, "bound": 1.0, "gap": 0.0}
    save(tmp_path, {"solver": "a", "bound": None, "gap": None}, violated)
    results = mclp.report_bench(tmp_path)
    assert results.rows["solved"].tolist() == [True, False]
    assert results.breakdowns["status"].tolist() == ["violated"]


def test_the_solvers_own_time_ranks_and_building_stands_beside_it(tmp_path):
    parts = {"pilot_time": 0.0, "transfer_time": 0.5}
    quick = {"solver": "a", "solve_time": 1.0, "build_time": 7.5, "total_time": 9.0}
    save(
        tmp_path,
        quick | parts,
        {"solver": "b", "solve_time": 2.0, "build_time": 0.5, "total_time": 3.0} | parts,
    )
    summary = load_bench(tmp_path).summary
    assert summary[["mean_time", "build_time"]].to_numpy().ravel() == pytest.approx([1, 8, 2, 1])
    assert load_bench(tmp_path, rank_by="total").summary["entry"][0] == "b (full)"


@pytest.mark.parametrize(
    ("first", "second", "fastest"),
    [
        ([1, 1.1, 1.2], [1.3, 1.4, 2], "a (full)"),
        ([1, 1.1, 1.5], [1.3, 1.4, 2], None),
        ([1], [9], None),
    ],
)
def test_a_fastest_entry_is_named_only_where_the_repeats_agree(
    tmp_path, cli, first, second, fastest
):
    tries = {"a": first, "b": second}
    save(
        tmp_path,
        *(
            {"solver": k, "total_time": v[len(v) // 2], "tries": [[t, t] for t in v]}
            for k, v in tries.items()
        ),
    )
    assert load_bench(tmp_path).fastest == fastest
    assert ("is fastest" in cli("bench", "--report-only", "-o", tmp_path).out) == bool(fastest)


def test_each_kind_has_its_table_and_integers_their_gap(tmp_path):
    integer = {"formulation": "g", "kind": "mixed-integer", "status": "time_limit"}
    quadratic = {"formulation": "h", "kind": "quadratic"}
    save(
        tmp_path,
        *({"solver": solver, "kind": "linear"} for solver in "ab"),
        integer | {"solver": "a", "gap": 0.25},
        integer | {"solver": "b"},
        quadratic | {"solver": "a"},
        quadratic | {"solver": "b", "status": "unable", "objective": None},
    )
    kinds = mclp.report_bench(tmp_path).kinds
    assert [len(own.summary) for own in kinds.values()] == [2, 1, 2]
    assert kinds["mixed-integer"].summary["gap"].tolist() == [0.25, 1]
    assert pd.read_csv(tmp_path / "mixed-integer.csv")["gap"].tolist() == [0.25, 1]


def test_a_known_optimum_refutes_a_lone_claim(tmp_path):
    save(tmp_path, {"solver": "a", "optimum": 5.0}, {"solver": "a", "data": "q", "optimum": 4.9})
    assert load_bench(tmp_path).rows["status"].tolist() == ["optimal", "wrong"]
