from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mclp
from mclp.solving.pilot.pilot import Pilot
from mclp_formulations import FORMULATIONS
from mclp_formulations.registry import MIXED_INTEGER

LINEAR = [f for name, f in FORMULATIONS.items() if name not in MIXED_INTEGER]
FREE_BOUNDARY = [f for f in LINEAR if getattr(f, "boundary", None) is None]


@st.composite
def problems(draw):
    return mclp.datasets.make_synthetic_credit(
        draw(st.integers(30, 250)),
        draw(st.integers(2, 7)),
        positive_share=draw(st.sampled_from([0.1, 0.25, 0.45])),
        kind=draw(st.sampled_from(["mixed", "continuous", "binary"])),
        seed=draw(st.integers(0, 10_000)),
    )


def objective(formulation, A, y, **keywords):
    solution = mclp.solve(formulation, A, y, **keywords)
    assert solution.status == "optimal", solution.message
    return solution.objective


def same(value):
    return pytest.approx(value, rel=1e-7, abs=1e-7)


@given(problems(), st.sampled_from(LINEAR), st.sampled_from([None, (0.0, 1.0, 2.0)]))
def test_auto_equals_full(problem, formulation, gaps):
    formulation = replace(formulation, gap=gaps or formulation.gap)
    assert objective(formulation, *problem) == same(objective(formulation, *problem, method="full"))


@given(problems(), st.sampled_from(LINEAR))
def test_weights_equal_repeats_and_zero_weight_removes_a_row(problem, formulation):
    A, y = problem
    counts = np.random.default_rng(len(y)).integers(0, 4, len(y))
    counts[[y.argmax(), y.argmin()]] = 2
    repeated = objective(formulation, A.repeat(counts, axis=0), y.repeat(counts), positive=1)
    assert objective(formulation, A, y, sample_weight=counts, positive=1) == same(repeated)


@given(problems(), st.sampled_from(FREE_BOUNDARY), st.sampled_from([1e-10, -3.0, 1e12]))
def test_free_boundary_ignores_units_origin_and_label_names(problem, formulation, scale):
    A, y = problem
    moved = A.copy()
    moved[:, 0] *= scale
    moved[:, 1] += 1e5
    expected = same(objective(formulation, A, y))
    assert objective(formulation, moved, np.where(y, "a", "z")) == expected
    assert objective(formulation, A[::-1], y[::-1], positive=0) == expected


@given(problems(), st.sampled_from([mclp.M1(), mclp.WeightedM2(), mclp.M2.published()]))
def test_alpha_and_beta_satisfy_the_rows_and_never_both_count(problem, formulation):
    A, y = problem
    solution = mclp.solve(formulation, A, y)
    margin = np.where(y, -1, 1) * (A @ solution.coef - solution.boundary)
    assert margin == pytest.approx(formulation.gap - solution.alpha + solution.beta, abs=1e-8)
    assert not (solution.alpha * solution.beta).any()


@given(problems(), st.sampled_from(LINEAR), st.booleans())
def test_a_deliberately_bad_pilot_still_gives_the_optimum(problem, formulation, claims_success):
    honest = Pilot.run

    def misleading(pilots, form, rows, *settings):
        pilot, random = honest(pilots, form, rows, *settings), np.random.default_rng(0)
        x, overlapping = random.normal(size=len(pilot.end.x)), random.random(len(rows))
        end = replace(pilot.end, x=x)
        return replace(pilot, end=end, overlapping=overlapping, converged=claims_success)

    expected = objective(formulation, *problem, method="full")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Pilot, "run", misleading)
        assert objective(formulation, *problem) == same(expected)
