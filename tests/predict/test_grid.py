"""The interpolated surface against the direct one."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ibl_nb import LocallyWeightedRegressor, loess
from tests.predict.definitions import sample


def both(X, y, **options):
    return [
        LocallyWeightedRegressor(surface=s, **options).fit(X, y) for s in ("direct", "interpolate")
    ]


@pytest.mark.parametrize("d, tolerance", [(1, 0.005), (2, 0.03)])
@pytest.mark.parametrize(
    "options", [{"span": 0.2}, {"span": 0.3, "degree": 2, "robust_iter": 2}, {"bandwidth": 0.4}]
)
def test_close_inside_and_exact_outside(d, tolerance, options):
    X, y, _, Q = sample(2000, d)
    direct, fast = both(X, y, **options)
    assert 0 < np.abs(fast.predict(Q) - direct.predict(Q)).max() < tolerance

    assert_allclose(fast.influence(Q * 1.1) @ y, fast.predict(Q * 1.1), atol=1e-12)
    assert_allclose(fast.predict(Q[:1]), fast.predict(Q)[:1])
    assert_allclose(fast.predict(Q + 4.1), fast.set_params(surface="direct").predict(Q + 4.1))


@pytest.mark.parametrize("draw", ["lognormal", "standard_cauchy", "exponential"])
def test_skewed_inputs(draw):
    rng = np.random.default_rng(0)
    x = getattr(rng, draw)(size=3000)
    y = np.arctan(x) + rng.normal(0, 0.2, 3000)
    assert_allclose(
        loess(x, y, span=0.1, degree=1, surface="interpolate"),
        loess(x, y, span=0.1, degree=1),
        atol=0.01,
    )


@pytest.mark.parametrize("x", [np.zeros(300), np.arange(300) % 3, np.arange(5)])
def test_no_grid_where_it_would_not_help(x):
    y = np.sin(np.arange(len(x)))
    assert_allclose(loess(x, y, span=0.3, surface="interpolate"), loess(x, y, span=0.3))


def test_three_columns_are_refused():
    X, y, _, _ = sample(50, 3)
    with pytest.raises(ValueError, match="one or two columns"):
        LocallyWeightedRegressor(surface="interpolate").fit(X, y)


@pytest.mark.parametrize("places", [1, 3, 150])
def test_tied_rows_give_the_direct_uncertainty(places):
    rng = np.random.default_rng(0)
    X, y = np.arange(600.0)[:, None] % places, rng.normal(size=600)
    direct, fast = (
        LocallyWeightedRegressor(surface=s, span=0.005).fit(X, y, sample_weight=1 + y**2)
        for s in ("direct", "interpolate")
    )
    for Q in (X, X[::-2]):
        assert_allclose(fast.predict(Q, return_std=True), direct.predict(Q, return_std=True))
        assert_allclose(fast.influence(Q) @ y, direct.predict(Q), atol=1e-12)


def test_a_repeated_query_does_not_make_standard_errors_hold_every_share():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random(30_000), np.zeros(30_000)])  # a flat column allows no grid
    model = LocallyWeightedRegressor(span=0.75, surface="interpolate", n_jobs=1).fit(X, X[:, 0])
    peaks = []
    for Q in (X[:100], X[np.r_[0, :99]]):
        tracemalloc.start()
        model._smoother_rows(Q)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
