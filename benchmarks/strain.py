"""What needs a clock or a memory gauge: ``python -m benchmarks.strain [PART[:JOB] ...] [--save]``.

The parts are growth, shapes, interrupt, refusal, start and add. A figure beyond its limit is marked
OVER. It needs Linux: other systems lack the timer signal or ignore the cap on memory.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from timeit import timeit
from typing import Any, NamedTuple

import numpy as np
import psutil

import ibl_nb as ibl
from benchmarks.harness import best_time, save, saved

Figures = Iterator[tuple[str, dict[str, Any]]]


def rows(n: int, d: int = 3) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((n, d))


def target(X: np.ndarray) -> np.ndarray:
    return np.sin(X[:, -1]) + 0.3 * np.random.default_rng(1).standard_normal(len(X))


class Job(NamedTuple):
    """Work on `n` rows of `d` columns, whose time and memory must grow as these powers of n."""

    run: Callable[[np.ndarray], Any]
    n: int
    d: int = 3
    time_power: int = 1
    memory_power: int = 1


def search(X: np.ndarray, queries: int | None = None, **options: Any) -> Any:
    return ibl.NearestNeighbors(**options).fit(X).kneighbors(X[:queries])


def predict(name: str, X: np.ndarray, queries: int | None = None, **options: Any) -> Any:
    y = target(X) > 0 if name.endswith("Classifier") else target(X)
    return getattr(ibl, name)(**options).fit(X, y).predict(X[:queries])


def embed(name: str, X: np.ndarray, **options: Any) -> Any:
    y = target(X) if name == "MLKR" else target(X) > 0
    return getattr(ibl, name)(**options).fit_transform(X, y)


FEW: dict[str, Any] = {"max_iter": 10, "shrinkage": 0}
JOBS = {
    "kd-tree": Job(search, 20_000),
    "brute force": Job(partial(search, queries=500), 10_000, 32),
    "cosine": Job(partial(search, metric="cosine"), 10_000),
    "gower": Job(partial(search, queries=200, metric="gower"), 10_000),
    "distances": Job(lambda X: ibl.pairwise_distances(X), 500, 3, 2, 2),
    "k-NN": Job(partial(predict, "KNeighborsRegressor"), 20_000),
    "k-NN vote": Job(partial(predict, "KNeighborsClassifier"), 20_000),
    "k-NN tuned": Job(partial(predict, "KNeighborsRegressor", n_neighbors="loo"), 2000),
    "kernel": Job(partial(predict, "KernelRegressor", queries=500), 2000),
    "kernel vote": Job(partial(predict, "KernelClassifier", queries=500), 2000),
    "LWLR": Job(partial(predict, "LocallyWeightedRegressor", queries=500), 1000),
    "loess": Job(lambda X: ibl.loess(X, target(X), span=0.2, robust_iter=1), 1000, 1, 2),
    "loess interpolated": Job(lambda X: ibl.loess(X, target(X), surface="interpolate"), 10_000, 1),
    "PCA": Job(partial(embed, "PCA", n_components=5), 30_000, 30),
    "Gaussian projection": Job(
        partial(embed, "GaussianRandomProjection", n_components=20), 5000, 200
    ),
    "sparse projection": Job(partial(embed, "SparseRandomProjection", n_components=20), 5000, 200),
    "classical MDS": Job(partial(embed, "ClassicalMDS"), 30_000, 10),
    "MDS": Job(partial(embed, "MDS", max_iter=10), 300, 3, 2, 2),
    "Isomap": Job(partial(embed, "Isomap", n_neighbors=8), 200, 3, 2, 2),
    "Isomap landmarks": Job(partial(embed, "Isomap", n_neighbors=8, n_landmarks=30), 3000),
    "LLE": Job(partial(embed, "LocallyLinearEmbedding"), 1000, 2, 2),
    "trustworthiness": Job(lambda X: ibl.trustworthiness(X, X[:, :2]), 1000, 3, 2),
    "JL check": Job(lambda X: ibl.johnson_lindenstrauss_check(X, X[:, 1:], eps=0.5), 1000, 3, 2),
    "Mahalanobis": Job(partial(embed, "Mahalanobis"), 30_000, 10),
    "NCA": Job(partial(embed, "NeighborhoodComponentsAnalysis", **FEW), 400, 3, 2),
    "MLKR": Job(partial(embed, "MLKR", **FEW), 400, 3, 2),
    "LMNN": Job(partial(embed, "LMNN", **FEW), 400, 3, 2),
    "MMC": Job(partial(embed, "MMC", **FEW), 5000),
}


def seconds(job: Job, X: np.ndarray) -> float:
    return best_time(partial(job.run, X), budget=0.2)[0]


def peak_megabytes(job: Job, X: np.ndarray) -> float:
    """The most that Python, NumPy and compiled code hold at once. SuperLU's factors go unseen."""
    tracemalloc.start()
    try:
        job.run(X)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def growth(only: str) -> Figures:
    """Time and peak memory at ten times the size. The limits allow for logarithms and caches."""
    for name, job in JOBS.items():
        if name.startswith(only):
            small, large = rows(job.n, job.d), rows(10 * job.n, job.d)
            job.run(small), job.run(large)
            t, m = ([gauge(job, X) for X in (small, large)] for gauge in (seconds, peak_megabytes))
            slow = t[1] > 3 * 10**job.time_power * t[0]
            # Blocks of work have a fixed size, which small inputs do not fill.
            heavy = m[1] > 1.5 * 10**job.memory_power * m[0] + 64
            yield name, {"rows": job.n, "seconds": t, "megabytes": m, "over": slow or heavy}


def awkward(X: np.ndarray) -> dict[str, np.ndarray]:
    outlier, constant = X.copy(), X.copy()
    outlier[len(X) // 2], constant[:, 0] = 1e12, 7
    return {
        "identical": np.ones_like(X),
        "sorted": np.sort(X, axis=0) if X.shape[1] == 1 else X[np.argsort(X[:, 0])],
        "outlier": outlier,
        "constant column": constant,
    }


def shapes(only: str) -> Figures:
    """Time on awkward rows, beside that on Gaussian ones. None stands for a refusal."""
    for name, job in JOBS.items():
        if name.startswith(only):
            X, times = rows(5 * job.n, job.d), dict[str, Any]()
            for shape, data in {"Gaussian": X, **awkward(X)}.items():
                try:
                    job.run(data)
                    times[shape] = seconds(job, data)
                except ValueError:
                    times[shape] = None
            worst = max(t for t in times.values() if t)
            yield name, {"rows": len(X), **times, "over": worst > 10 * times["Gaussian"] + 0.1}


def _large(name: str, n: int, d: int | None = None) -> tuple[Callable[..., Any], int, int]:
    return JOBS[name].run, n, d or JOBS[name].d


# name: (work, rows, columns), each of which runs for several seconds or far longer
LONG: dict[str, tuple[Callable[..., Any], int, int]] = {
    "kd-tree": _large("kd-tree", 5_000_000),
    "kd-tree in 30 columns": (partial(search, algorithm="kd_tree"), 200_000, 30),
    "brute force": (search, 100_000, 300),
    "p = 3": (partial(search, p=3), 100_000, 100),
    "gower": (partial(search, metric="gower"), 100_000, 20),
    "canberra": (partial(search, metric="canberra"), 100_000, 20),
    "callable": (partial(search, metric=lambda a, b: abs(a - b).max()), 20_000, 3),
    "distances": (lambda X: ibl.pairwise_distances(X, p=1.5), 5000, 300),
    "k-NN tuned": _large("k-NN tuned", 500_000, 20),
    "kernel": (partial(predict, "KernelRegressor", bandwidth=0.5), 200_000, 3),
    "kernel tuned": _large("kernel", 1_000_000),
    "LWLR": (partial(predict, "LocallyWeightedRegressor", degree=2), 50_000, 10),
    "loess": _large("loess", 300_000),
    "PCA": _large("PCA", 30_000, 2000),
    "Gaussian projection": (partial(embed, "GaussianRandomProjection"), 4000, 10_000),
    "classical MDS": (partial(embed, "ClassicalMDS", metric="manhattan"), 9000, 100),
    "MDS": (partial(embed, "MDS"), 6000, 10),
    "MDS non-metric": (partial(embed, "MDS", metric_mds=False), 4000, 10),
    "Isomap": _large("Isomap", 9000),
    "Isomap landmarks": (partial(embed, "Isomap"), 300_000, 3),
    "LLE": _large("LLE", 40_000, 3),
    "trustworthiness": _large("trustworthiness", 100_000),
    "JL check": _large("JL check", 100_000),
    "NCA": _large("NCA", 50_000, 10),
    "MLKR": _large("MLKR", 50_000, 10),
    "LMNN": _large("LMNN", 50_000, 10),
    "MMC": (partial(embed, "MMC"), 20_000, 400),
}


def deafness(job: Callable[[], Any], watch: float) -> dict[str, float]:
    """The longest that a signal waits in the first `watch` seconds, and then the time to stop."""
    heard, finished = [time.perf_counter()], threading.Event()

    def listen(*_: Any) -> None:
        if heard[-1] - heard[0] <= watch:
            heard.append(time.perf_counter())
            if heard[-1] - heard[0] > watch and not finished.is_set():
                raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, listen)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        job()
        finished.set()
    except KeyboardInterrupt:
        pass
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    stop = time.perf_counter() - heard[-1]
    return {"longest wait": float(np.diff(heard).max(initial=0)), "to stop": stop}


def interrupt(only: str) -> Figures:
    """How long Ctrl-C could go unanswered in the first ten seconds of each long job."""
    for name, (run, n, d) in LONG.items():
        if name.startswith(only):
            X = rows(n, d)
            run(X[:150].copy())  # compile
            waits = deafness(partial(run, X), watch=10)
            yield name, {**waits, "over": max(waits.values()) > 1}


def _fit(name: str, n: int, d: int = 3, **options: Any) -> Callable[[], Any]:
    return partial(getattr(ibl, name)(**options).fit, X := rows(n, d), target(X))


# Each makes its data, and returns the call to be refused.
TOO_LARGE: dict[str, Callable[[], Callable[[], Any]]] = {
    "MDS": lambda: _fit("MDS", 200_000),
    "exact Isomap": lambda: _fit("Isomap", 200_000, n_landmarks=None),
    "exact classical MDS": lambda: _fit("ClassicalMDS", 200_000, metric="l1", n_landmarks=None),
    "dense LLE": lambda: _fit("LocallyLinearEmbedding", 200_000, eigen_solver="dense"),
    "degree": lambda: _fit("LocallyWeightedRegressor", 1000, 30, degree=1000),
    "influence": lambda: partial(_fit("KernelRegressor", 200_000, bandwidth=1)().influence, None),
    "neighbours": lambda: _fit("NearestNeighbors", 200_000, n_neighbors=100_000)().kneighbors,
    "radius": lambda: _fit("NearestNeighbors", 200_000, radius=100)().radius_neighbors,
    "distances": lambda: partial(ibl.pairwise_distances, rows(200_000)),
    "projection": lambda: _fit("GaussianRandomProjection", 2, 200_000, n_components=100_000),
    "Mahalanobis": lambda: _fit("Mahalanobis", 3, 200_000),
}


def refusal(only: str) -> Figures:
    """The time to refuse a job, in a process that may take only 2 GB more."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**31, limits[1]))
    try:
        for name, prepare in TOO_LARGE.items():
            if name.startswith(only):
                job, message, began = prepare(), None, time.perf_counter()
                try:
                    job()
                except ValueError as error:
                    message = str(error)
                took = time.perf_counter() - began
                yield name, {"seconds": took, "message": message, "over": took > 1 or not message}
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


FIRST_USE = """
import numpy as np
from {module} import {name}
X = np.random.default_rng(0).normal(size=({n}, {d}))
model = {name}().fit(X, X[:, 0] > 0)
model.predict(X[:1000]) if hasattr(model, "predict") else None
"""
# name: (scikit-learn's module, estimator, rows, columns)
STARTS = {
    "k-NN, 150 rows": ("neighbors", "KNeighborsClassifier", 150, 4),
    "k-NN, 100k rows": ("neighbors", "KNeighborsRegressor", 100_000, 3),
    "k-NN, 64 columns": ("neighbors", "KNeighborsClassifier", 20_000, 64),
    "PCA": ("decomposition", "PCA", 150, 4),
    "Isomap": ("manifold", "Isomap", 150, 4),
    "NCA": ("neighbors", "NeighborhoodComponentsAnalysis", 150, 4),
}


def start(only: str) -> Figures:
    """Import, fit and predict in a new process: the first ever, which compiles, and later ones."""
    for key, (home, name, n, d) in STARTS.items():
        if key.startswith(only):
            with tempfile.TemporaryDirectory() as cache:
                # An installed package has its bytecode on disk, so let a clone keep its own.
                env = {**os.environ, "NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
                call = partial(subprocess.check_call, env=env)
                ours, theirs = (
                    partial(
                        call,
                        [sys.executable, "-c", FIRST_USE.format(module=m, name=name, n=n, d=d)],
                    )
                    for m in ("ibl_nb", f"sklearn.{home}")
                )
                first = timeit(ours, number=1)
                turns = [[timeit(run, number=1) for run in (ours, theirs)] for _ in range(7)]
                later, peer = map(min, zip(*turns, strict=True))
            over = first > peer + 6 or later > peer + 0.6
            yield key, {"first ever": first, "later": later, "scikit-learn": peer, "over": over}


def add(only: str) -> Figures:
    """Add one row to a million and predict, 2,000 times, against fitting again with a new tree."""
    X = rows(1_002_000)
    y = target(X)
    for name, labels in {"KNeighborsRegressor": y, "KNeighborsClassifier": y > 0}.items():
        if name.startswith(only):
            model = getattr(ibl, name)(algorithm="kd_tree")
            old = X[:1_000_000], labels[:1_000_000]
            model.fit(*old).partial_fit(X[-1:], labels[-1:]).predict(X[:1])  # compile
            rebuild = best_time(lambda m=model, old=old: m.fit(*old).predict(X[:1]), 0.5)[0]  # type: ignore[misc]
            model, began = getattr(ibl, name)().fit(*old), time.perf_counter()
            for i in range(1_000_000, len(X)):
                model.partial_fit(X[i : i + 1], labels[i : i + 1]).predict(X[i : i + 1])
            step = (time.perf_counter() - began) / 2000
            yield name, {"step": step, "rebuild": rebuild, "over": step > 0.01 * rebuild}


PARTS = {part.__name__: part for part in (growth, shapes, interrupt, refusal, start, add)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help="such as growth or start:PCA")
    parser.add_argument("--save", action="store_true", help="update results/strain.json")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # optimisers are cut short, and graphs fall apart
    results = saved("strain")
    for part, _, only in (choice.partition(":") for choice in options.parts):
        if part not in PARTS:
            parser.error(f"the parts are {', '.join(PARTS)}")
        for name, figures in PARTS[part](only):
            figures = json.loads(
                json.dumps(figures), parse_float=lambda x: float(f"{float(x):.3g}")
            )
            results.setdefault(part, {})[name] = figures
            line = ", ".join(f"{key} {value}" for key, value in figures.items() if key != "over")
            print(f"{part}: {name}: {line}{'  OVER' * figures['over']}", flush=True)
            if options.save:
                save("strain", results)


if __name__ == "__main__":
    main()
