"""The standard suite's optima, found again from its MPS files by HiGHS alone."""

import highspy
import pandas as pd
import pytest

import mclp

_QUICK = 2_500  # variables


def test_the_files_have_the_optima_that_are_stated(cli, tmp_path):
    assert "14 MPS files" in cli("export", "standard", "-o", tmp_path).out
    listed = pd.read_csv(tmp_path / "optima.csv")
    assert listed.optimum.notna().all()
    quick = listed[(listed.variables < _QUICK) & ~listed.file.str.contains("160x|600x")]
    assert {name.split("-synthetic")[0] for name in quick.file} == {
        "weighted-m2",
        "rlp",
        "mcqp",
        "min-errors",
    }
    for line in quick.itertuples():
        solver = highspy.Highs()
        solver.silent()
        solver.readModel(str(tmp_path / line.file))
        solver.run()
        assert solver.getObjectiveValue() == pytest.approx(line.optimum, rel=1e-6), line.file


def test_a_run_records_its_kind_its_load_and_its_tries(tmp_path):
    pytest.importorskip("swiglpk")
    suite = {"data": [{"rows": 30, "columns": 2}], "formulations": ["rlp", "mcqp", "min-errors"]}
    solvers = [{"solver": "highs", "options": {"presolve": "on"}}, "glpk"]
    rows = mclp.run_bench(suite | {"methods": ["full"]}, tmp_path, solvers=solvers).rows
    assert rows["kind"][::2].tolist() == ["linear", "quadratic", "mixed-integer"]
    assert rows["status"].tolist() == ["optimal"] * 3 + ["unable"] + ["optimal"] * 2
    assert rows["options"][0] == '{"presolve": "on"}'
    assert rows["seconds"][0] == rows["tries"][0][1][0] < rows["total_time"][0]
    assert rows["cpu_time"][0] > 0 <= rows["load"][0]
