"""Every way of searching gives the definition's neighbours, bit for bit."""

import math
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from ibl_nb.core import estimator
from ibl_nb.core.estimator import TooLargeError
from ibl_nb.distances.minkowski import compiled_order, distance
from ibl_nb.search import batches, brute
from ibl_nb.search.exact import Searcher

EUCLIDEAN_WAYS = ["direct", "tree", "sieve", "bounds 1", "bounds 4", "sparse", None]
OTHER_WAYS = ["direct", "tree", "sparse", None]


def searcher(X, p, way):
    return Searcher(sp.csr_array(X), p) if way == "sparse" else Searcher(X, p, way=way)


def definition(Q, X, p):
    order = compiled_order(p)
    return np.array([[distance(q, x, order) for x in X] for q in Q.astype(float)])


def assert_exact(found, Q, table, k, n_jobs=None):
    """`found` gives the k nearest of `table`, and everything as near as the k-th."""
    order = np.argsort(table, axis=1, kind="stable")
    ranked = np.take_along_axis(table, order, axis=1)
    distances, rows = found.nearest(Q, k, n_jobs)
    np.testing.assert_array_equal(rows, order[:, :k])
    np.testing.assert_array_equal(distances, ranked[:, :k])
    offsets, distances, rows = found.within(Q, ranked[:, k - 1], n_jobs)
    inside = ranked <= ranked[:, k - 1 : k]
    np.testing.assert_array_equal(offsets, np.r_[0, inside.sum(axis=1).cumsum()])
    np.testing.assert_array_equal(rows, order[inside])
    np.testing.assert_array_equal(distances, ranked[inside])


KINDS = {
    "cloud": lambda X, rng: X,
    "grid": lambda X, rng: X.round(),
    "mostly zero": lambda X, rng: X * (rng.random(X.shape) < 0.15),
    "binary": lambda X, rng: 1.0 * (X > 1),
    "copies": lambda X, rng: X[rng.integers(min(7, len(X)), size=len(X))],
    "identical": lambda X, rng: 0 * X + X[0],
    "near copies": lambda X, rng: X[rng.integers(2, size=len(X))] + 1e-7 * X,
    "sphere": lambda X, rng: (
        X / np.linalg.norm(X, axis=1)[:, None] * (np.arange(len(X)) > 0)[:, None]
    ),
    "line": lambda X, rng: np.sort(X[:, :1], axis=0) * X[0],
    "outliers": lambda X, rng: X * np.where(rng.random((len(X), 1)) < 0.05, 1e30, 1),
    "mixed rows": lambda X, rng: X * 10.0 ** rng.uniform(-30, 30, (len(X), 1)),
    "mixed columns": lambda X, rng: X * 10.0 ** rng.uniform(-20, 20, X.shape[1]),
}


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    n, m = draw(st.sampled_from([1, 2, 9, 130, 300, 700])), draw(st.sampled_from([1, 3, 13, 35]))
    d = draw(st.sampled_from([1, 2, 5, 13, 40]))
    rows = KINDS[draw(st.sampled_from(list(KINDS)))](rng.normal(size=(m + n, d)), rng)
    rows += draw(st.sampled_from([0, 0, 0, 1.7e9]))
    rows[:m] *= draw(st.sampled_from([1, 1, 1, 1e4, 1e15]))
    rows *= draw(st.sampled_from([1, 1, 1e9, 1e-9, 1e200, 1e-200, 1e-315]))
    if np.abs(rows).max() < 1e38 and draw(st.booleans()):
        rows = rows.astype(np.float32)
    return rows[m:], rows[:m], min(n, draw(st.sampled_from([1, 3, 10, 33, 200])))


@settings(max_examples=300)
@given(problems())
def test_every_euclidean_search_equals_the_definition(problem):
    X, Q, k = problem
    table = definition(Q, X, 2)
    for way in EUCLIDEAN_WAYS:
        assert_exact(searcher(X, 2, way), Q, table, k)
    with patch.object(brute, "SCORES", 1):  # as for a table too large for one stretch
        assert_exact(searcher(X, 2, "sieve"), Q, table, k)


@settings(max_examples=150)
@given(problems(), st.sampled_from([1, math.inf, 0.5, 0.3, 1.5, 3, 100]))
def test_every_search_of_another_order_equals_the_definition(problem, p):
    X, Q, k = problem
    table = definition(Q, X, p)
    for way in OTHER_WAYS:
        assert_exact(searcher(X, p, way), Q, table, k)


@settings(max_examples=100)
@given(problems(), st.sampled_from([2, 2, 1, math.inf, 0.5, 1.5, 100]))
def test_dense_and_sparse_mix_freely(problem, p):
    X, Q, k = problem
    table = definition(Q, X, p)
    for rows in (X, sp.csr_array(X)):
        np.testing.assert_array_equal(Searcher(rows, p).distances(Q), table)
        np.testing.assert_array_equal(Searcher(rows, p).distances(sp.csr_array(Q)), table)
        assert_exact(Searcher(rows, p), sp.csr_array(Q), table, k)


@pytest.mark.parametrize("kind", KINDS)
def test_many_blocks_and_stretches_on_any_threads(kind):
    rng = np.random.default_rng(1)
    rows = KINDS[kind](rng.normal(size=(2800, 20)), rng)
    X, Q = rows[300:], rows[:300]
    table = Searcher(X).distances(Q, 3)
    np.testing.assert_array_equal(table[::100], definition(Q[::100], X, 2))
    for n_jobs, way in enumerate(["sieve", "bounds 6", "direct", "sparse"], 1):
        assert_exact(searcher(X, 2, way), Q, table, 7, n_jobs)


@pytest.mark.parametrize("crowd", [0, 200])
def test_bounds_for_queries_that_need_different_rows(crowd):
    rows = np.random.default_rng(3).normal(size=(20_256, 3)) * [1000, 1, 1]
    X, Q = rows[256:], rows[:256]
    Q[:crowd, 0] /= 100
    assert_exact(Searcher(X, way="bounds 2"), Q, Searcher(X).distances(Q), 3, n_jobs=1)


@pytest.mark.parametrize("way", EUCLIDEAN_WAYS)
def test_timestamps_do_not_cancel(way):
    X = 1.7e9 + np.arange(6.0)[:, None]
    distances, rows = searcher(X, 2, way).nearest(np.array([[1.7e9 + 4.1]]), 3)
    assert rows.tolist() == [[4, 5, 3]]
    np.testing.assert_allclose(distances, [[0.1, 0.9, 1.1]], atol=1e-6)


@pytest.mark.parametrize("way", EUCLIDEAN_WAYS)
def test_the_largest_floats(way):
    X = np.random.default_rng(0).uniform(-1, 1, (300, 2)) * 1.7e308
    assert_exact(searcher(X, 2, way), X[:9], definition(X[:9], X, 2), 3)
    with pytest.raises(ValueError, match="largest float"):
        searcher(X, 2, way).nearest(X[:9], 300)


@pytest.mark.parametrize(
    "change",
    [
        lambda X, Q: (X + 1.7e9, Q + 1.7e9),
        lambda X, Q: (X * 1e200, Q * 1e200),
        lambda X, Q: (X * 1e-200, Q * 1e-200),
        lambda X, Q: (np.vstack([X[0] * 1e300, X]), Q),
        lambda X, Q: (X, Q * 1e8),
    ],
    ids=["offset", "huge", "tiny", "outlier", "far queries"],
)
def test_the_sieve_needs_no_second_pass_on_awkward_units(change, monkeypatch):
    rng = np.random.default_rng(0)
    X, Q = change(rng.normal(size=(6000, 30)), rng.normal(size=(50, 30)))  # over one stretch
    monkeypatch.setattr(brute, "verify", lambda *_: pytest.fail("the margin was too wide"))
    Searcher(X, way="sieve").nearest(Q, 5, n_jobs=1)


@pytest.mark.parametrize("way", EUCLIDEAN_WAYS)
def test_unsorted_and_empty_results(way):
    X = np.random.default_rng(0).normal(size=(900, 4))
    found = searcher(X, 2, way)
    offsets, _, rows = found.within(X[:20], 1.0, sort=False)
    expected = found.distances(X[:20]) <= 1
    for t in range(20):
        assert sorted(rows[offsets[t] : offsets[t + 1]]) == np.flatnonzero(expected[t]).tolist()
    assert found.within(X[:3] + 99, 1.0)[0].tolist() == [0, 0, 0, 0]
    assert found.within(X[:2], math.inf)[0].tolist() == [0, 900, 1800]
    assert found.within(X[:0], 1.0)[0].tolist() == [0]
    assert found.nearest(X[:0], 3)[1].shape == (0, 3)
    assert found.distances(X[:0]).shape == (0, 900)


@pytest.mark.parametrize("p", [1, 2, math.inf])
def test_a_trillion_sparse_columns_are_never_made_dense(p):
    narrow = sp.random_array((200, 50), density=0.1, format="csr", random_state=0)
    columns = narrow.indices.astype(np.int64) * 2 * 10**10
    wide = sp.csr_array((narrow.data, columns, narrow.indptr), shape=(200, 10**12))
    table = definition(narrow[:30].toarray(), narrow[20:].toarray(), p)
    assert_exact(Searcher(wide[20:], p), wide[:30], table, 4)


def surface(n, d):
    rng = np.random.default_rng(0)
    return np.sin(rng.random((n, 2)) @ rng.normal(size=(2, d)))


def test_auto_builds_nothing_for_one_query_and_a_tree_for_many():
    X = np.random.default_rng(0).normal(size=(20_000, 3))
    found, ways = Searcher(X), []
    for q in X[:400]:
        found.nearest(q[None], 5)
        ways.append(found.last_way)
    assert ways[0] == "direct"
    assert ways[-1] == "tree"


@pytest.mark.parametrize("algorithm", ["auto", "ball_tree", "brute"])
def test_only_auto_notices_a_surface_in_many_columns(algorithm):
    X = surface(20_000, 60)
    found = Searcher(X, algorithm=algorithm)
    rows = found.nearest(X[:6000], 3)[1]
    assert rows[:, 0].tolist() == list(range(6000))
    assert (found.last_way == "sieve") == (algorithm == "brute")


def test_auto_scans_rows_that_fill_many_columns():
    X = np.random.default_rng(0).normal(size=(10_000, 40))
    found = Searcher(X)
    found.nearest(X, 3)
    assert found.last_way == "sieve"


@pytest.mark.parametrize("factors, way", [(40, "bounds"), (400, "sieve")])
def test_auto_tries_many_components_only_if_eight_hold_enough(factors, way):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_000, factors)) @ np.linalg.qr(rng.normal(size=(400, factors)))[0].T
    planner = Searcher(X)._planner
    chosen, _, outlook = planner.choose(X, 3, None, 1, [])
    assert chosen.startswith(way)
    assert (outlook.components == 8) == (way == "sieve")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scale", [1, 1e250])
def test_rehearsals_survive_awkward_rows(kind, scale):
    rng = np.random.default_rng(2)
    X = KINDS[kind](rng.normal(size=(1500, 16)), rng) * scale
    found = Searcher(X)
    found.nearest(X[:50], 4)
    found.within(X[:50], 0.0)
    found._planner.spent = 1e12  # as after long use: every rehearsal is now worth its price
    assert_exact(found, X[:40], found.distances(X[:40]), 4)
    assert any(outlook.shadows for outlook in found._planner.outlooks.values())


def test_eight_threads_share_one_searcher():
    X = surface(5000, 24)
    expected, shared = Searcher(X, way="direct").nearest(X, 4)[1], Searcher(X)
    with ThreadPoolExecutor(8) as pool:
        parts = pool.map(lambda Q: shared.nearest(Q, 4)[1], np.split(X, 50))
    np.testing.assert_array_equal(np.vstack(list(parts)), expected)


@pytest.mark.parametrize("way", ["direct", "sieve", "bounds 4", "sparse"])
def test_no_table_of_all_pairs_is_held(way):
    X = np.random.default_rng(0).normal(size=(6000, 8))
    found = searcher(X, 2, way)
    found.nearest(X[:9], 3)
    tracemalloc.start()
    found.nearest(X, 3, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 6000**2 / 20


def test_results_too_large_for_memory_are_refused(monkeypatch):
    monkeypatch.setattr(estimator, "_memory_left", lambda: 10**8)
    X = np.random.default_rng(0).normal(size=(20_000, 2))
    for way in ("tree", "sieve", "sparse"):
        with pytest.raises(TooLargeError, match="smaller radius"):
            searcher(X, 2, way).within(X, 9.0)
    with pytest.raises(TooLargeError, match="smaller radius"):
        Searcher(X, way="direct").within(X[:800], 9.0, sort=False)
    with pytest.raises(TooLargeError, match="fewer queries"):
        Searcher(X).distances(X)
    with pytest.raises(TooLargeError, match="20000 neighbours"):
        Searcher(X).nearest(X, 20_000)


def test_ctrl_c_stops_every_thread_in_the_middle_of_its_block(monkeypatch):
    X = np.random.default_rng(0).normal(size=(200_000, 8))
    found, pauses, pause = Searcher(X, way="sieve"), [], batches.Lists.pause
    expected = found.nearest(X[:512], 3, 2)[1]

    def interrupting(lists):
        pauses.append(1)
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        assert lists.failed.wait(10)
        pause(lists)

    with monkeypatch.context() as patch:
        patch.setattr(batches.Lists, "pause", interrupting)
        with pytest.raises(KeyboardInterrupt):
            found.nearest(X[:512], 3, 2)
    assert len(pauses) <= 2
    np.testing.assert_array_equal(found.nearest(X[:512], 3, 2)[1], expected)


def test_bad_arguments_are_named():
    X = np.eye(3)
    for name, options in [
        ("p", {"p": 0}),
        ("algorithm", {"algorithm": "x"}),
        ("leaf_size", {"leaf_size": 0}),
        ("way", {"p": 1, "way": "sieve"}),
    ]:
        with pytest.raises(ValueError, match=name):
            Searcher(X, **options)
    with pytest.raises(ValueError, match="k must be"):
        Searcher(X).nearest(X, 4)
