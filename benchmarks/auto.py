"""How near ``algorithm="auto"`` comes to our best way: ``python -m benchmarks.auto [--save]``.

Each job builds a fresh `Searcher` and answers its queries, in one call or in many. With --seed,
as many again are drawn at random, so that the rule meets shapes that it was not tuned on.
"""

import argparse
import time
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.harness import best_time, save
from ibl_nb.core.blocks import thread_count
from ibl_nb.search.bounds import leading_axes
from ibl_nb.search.costs import Job, rehearse, shadows, tree_share
from ibl_nb.search.exact import Outlook, Searcher, all_costs

KINDS = ("gaussian", "surface", "clusters", "decaying")
TARGET = 1.3


class Shape(NamedTuple):
    kind: str
    n: int
    d: int
    m: int  # the queries in each call
    k: int
    p: float = 2
    calls: int = 1


SHAPES = [
    Shape("gaussian", 100, 4, 100, 5),
    Shape("gaussian", 1000, 2, 1000, 5),
    Shape("gaussian", 1000, 1000, 200, 500),
    Shape("gaussian", 2000, 64, 2000, 5),
    Shape("gaussian", 1_000_000, 1, 1, 1),
    Shape("gaussian", 1_000_000, 3, 30, 10),
    Shape("gaussian", 1_000_000, 3, 2000, 10),
    Shape("gaussian", 50_000, 8, 5000, 10),
    Shape("gaussian", 50_000, 12, 5000, 10),
    Shape("gaussian", 50_000, 16, 3000, 500),
    Shape("gaussian", 50_000, 10, 3000, 10, p=1),
    Shape("gaussian", 20_000, 200, 1, 10),
    Shape("gaussian", 20_000, 200, 16, 10),
    Shape("gaussian", 20_000, 200, 1000, 1),
    Shape("surface", 50_000, 50, 200, 10),
    Shape("surface", 50_000, 50, 5000, 10),
    Shape("surface", 30_000, 30, 3000, 10, p=1),
    Shape("surface", 10_000, 1000, 1000, 10),
    Shape("clusters", 50_000, 20, 5000, 10),
    Shape("clusters", 20_000, 100, 3000, 100),
    Shape("decaying", 20_000, 300, 3000, 5),
    Shape("gaussian", 100_000, 3, 1, 5, calls=2000),
    Shape("surface", 20_000, 100, 8, 5, calls=500),
    Shape("gaussian", 20_000, 64, 1, 5, calls=300),
]


def drawn_shapes(seed: int, count: int = 24) -> list[Shape]:
    """Random shapes, each small enough that brute force takes under a second."""
    rng, shapes = np.random.default_rng(seed), list[Shape]()
    while len(shapes) < count:
        logs = rng.uniform(np.log([100, 1, 1, 1]), np.log([1e6, 1000, 3e4, 500]))
        n, d, m, k = map(int, np.exp(logs))
        p = float(rng.choice([2, 2, 2, 1]))
        if k < n and max(n, m) * d < 1e7 and 1e6 < n * m * (d + 16) < (2e10 if p == 2 else 5e9):
            shapes.append(Shape(str(rng.choice(KINDS)), n, d, m, k, p))
    return shapes


def make_rows(kind: str, n: int, d: int) -> np.ndarray:
    """Rows that fill their columns, lie on a curved surface, cluster, or have falling variances."""
    rng = np.random.default_rng(0)
    if kind == "surface":
        return np.sin(rng.random((n, 3)) @ rng.normal(size=(3, d)))
    X = rng.standard_normal((n, d))
    if kind == "clusters":
        X += 10 * rng.standard_normal((50, d))[rng.integers(50, size=n)]
    elif kind == "decaying":
        X = X / np.arange(1, d + 1) ** 0.8 @ np.linalg.qr(rng.standard_normal((d, d)))[0]
    return X


def seconds(shape: Shape, X: np.ndarray, Q: np.ndarray, way: str | None) -> tuple[float, str]:
    """The time of the whole job, and the way last used. A forced way pays for no rehearsal."""

    def once() -> tuple[float, str]:
        searcher, bounds = Searcher(X, shape.p, way=way), way and way.startswith("bounds")
        if bounds:
            searcher._forced_outlook(Q, shape.k, None)
        began = time.perf_counter()
        if bounds:
            leading_axes(X, int(str(way).split()[1]))
        for start in range(0, len(Q), shape.m):
            searcher.nearest(Q[start : start + shape.m], shape.k)
        return time.perf_counter() - began, searcher.last_way

    runs: list[tuple[float, str]] = []
    best_time(lambda: runs.append(once()), budget=0.08)
    return min([*runs, once()])


def rivals(shape: Shape, X: np.ndarray, Q: np.ndarray) -> list[str]:
    """The ways worth timing: all that a full rehearsal puts within five times of the best."""
    rehearsal = rehearse(X, Q, shape.p, shape.k, None)
    most = min(shape.d // 2, shape.n, 128) if shape.p == 2 else 0
    seen = shadows(X, rehearsal, most) if most else None
    outlook = Outlook(rehearsal, shape.n * tree_share(rehearsal, shape.p, 128), seen)
    job = Job(shape.n, shape.d, shape.p, shape.m, shape.k, thread_count())
    costs = {way: c.build + shape.calls * c.run for way, c in all_costs(job, 128, outlook).items()}
    ways = [
        way for way in sorted(costs, key=costs.__getitem__) if costs[way] < 5 * min(costs.values())
    ]
    surplus = [way for way in ways if way.startswith("bounds")][2:]
    return [way for way in ways if way not in surplus]


def compile_everything() -> None:
    X = make_rows("gaussian", 600, 16)
    for p, ways in ((2, ("sieve", "bounds 2")), (1, ())):
        for way in ("direct", "tree", *ways):
            for k in (3, 20, 50):  # short and long lists are compiled apart
                Searcher(X, p, way=way).nearest(X, k)
        Searcher(X, p).distances(X)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, help="add shapes drawn at random")
    parser.add_argument("--save", action="store_true", help="write results/auto.json")
    options = parser.parse_args()
    seed = options.seed
    compile_everything()
    ratios, jobs = [], []
    for shape in SHAPES + ([] if seed is None else drawn_shapes(seed)):
        rows = make_rows(shape.kind, shape.n + shape.m * shape.calls, shape.d)
        X, Q = rows[: shape.n], rows[shape.n :]
        run = partial(seconds, shape, X, Q)
        ways = rivals(shape, X, Q)
        time.sleep(0.15)  # until the threads of BLAS, which made the rows, stop spinning
        rounds = [{way: run(way) for way in [*ways, None]} for _ in range(3)]  # a lull hurts one
        times = {way: min(each[way] for each in rounds)[0] for way in ways}
        auto, chosen = min(each[None] for each in rounds)
        ratios.append(auto / min(times.values()))
        job = "{} {} x {}, {} queries, k={}, p={:g}, {} call(s)".format(*shape)
        jobs.append({"job": job, "chosen": chosen, "ratio": ratios[-1], "ways": times})
        others = ", ".join(f"{way} {1e3 * t:.3g}" for way, t in times.items())
        print(f"{ratios[-1]:.2f} {job}: auto ({chosen}) {1e3 * auto:.3g} ms; {others}", flush=True)
    mean = np.exp(np.log(ratios).mean())
    print(
        f"auto over the best way: geometric mean {mean:.2f}, worst "
        f"{max(ratios):.2f}; {sum(r <= TARGET for r in ratios)} of {len(ratios)} within {TARGET}"
    )
    if options.save:
        result = {"seed": seed, "geometric_mean": mean, "jobs": jobs}
        save("auto", result)


if __name__ == "__main__":
    main()
