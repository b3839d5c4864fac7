import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose
from scipy.sparse.linalg import aslinearoperator

from ibl_nb.core.eigen import enough_eigenpairs, top_eigenpairs

N = 400
TAILS = {
    "slow": 1 / np.arange(1, N + 1),
    "flat": np.linspace(1, -1, N),
    "steps": np.repeat(0.9 ** np.arange(20), 20),
    "zero": np.zeros(N),
}
BASIS = np.linalg.qr(np.random.default_rng(0).normal(size=(N, N)))[0]


@pytest.mark.parametrize("tail", TAILS)
@pytest.mark.parametrize(("copies", "k"), [(2, 2), (5, 5), (5, 15), (15, 15)])
@pytest.mark.parametrize(("wrap", "scale"), [(np.asarray, 1e-30), (aslinearoperator, 1e30)])
def test_no_copy_of_a_repeated_eigenvalue_is_missed(tail, copies, k, wrap, scale):
    spectrum = np.r_[[1.02] * copies, TAILS[tail]][:N]
    A = BASIS * spectrum @ BASIS.T
    values, vectors = top_eigenpairs(wrap(A * scale), k)
    assert_allclose(values / scale, spectrum[:k], atol=1e-12)
    assert_allclose(A @ vectors, vectors * spectrum[:k], atol=1e-12)
    assert_allclose(vectors.T @ vectors, np.eye(k), atol=1e-12)


@pytest.mark.parametrize("k", [1, 30, 250])
@pytest.mark.parametrize("repeats", [1, 25, 250])
def test_enough_eigenpairs_with_repeated_eigenvalues(k, repeats):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(250, 250)))[0]
    truth = 0.9 ** (np.arange(250) // repeats)
    A = turn * truth @ turn.T
    values, vectors = enough_eigenpairs(A, lambda _: k)
    np.testing.assert_allclose(values, truth[:k], atol=1e-13)
    np.testing.assert_allclose(A @ vectors, vectors * values, atol=1e-12)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(k), atol=1e-11)


@pytest.mark.parametrize("fault", ["error", "too few", "zeros"])
@pytest.mark.parametrize("routine", ["eigh", "eigh_tridiagonal"])
def test_a_partial_solver_that_fails_is_replaced(monkeypatch, routine, fault):
    # Which matrices provoke these faults depends on the processor's rounding.
    real, calls = getattr(scipy.linalg, routine), []

    def faulty(*args, **options):
        calls.append(routine)
        values, vectors = real(*args, **options)
        if fault == "error":
            raise np.linalg.LinAlgError("Internal Error.")
        vectors[:, 0] = 0
        return (values, vectors) if fault == "zeros" else (values[1:], vectors[:, 1:])

    monkeypatch.setattr(scipy.linalg, routine, faulty)
    A = BASIS * TAILS["slow"] @ BASIS.T
    values, vectors = (
        top_eigenpairs(A, 3, lapack=True)
        if routine == "eigh"
        else enough_eigenpairs(A, lambda _: 3)
    )
    assert calls
    assert_allclose(values, TAILS["slow"][:3], atol=1e-12)
    assert_allclose(np.abs(vectors.T @ BASIS[:, :3]), np.eye(3), atol=1e-12)
