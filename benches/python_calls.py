"""Times the calls from Python in which converting the arguments could show."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import lightgbm
import numpy as np
import pandas as pd

import fitwright as fw
from peers import recipes

Call = Callable[[], object]


def compare(name: str, ours: Call, other_name: str, other: Call, calls: int) -> None:
    """Prints the medians of 21 turns each, taken alternately."""
    turns: tuple[list[float], list[float]] = [], []
    for _ in range(21):
        for times, call in zip(turns, (ours, other), strict=True):
            start = time.perf_counter()
            for _ in range(calls):
                call()
            times.append((time.perf_counter() - start) / calls * 1e6)
    own, theirs = map(statistics.median, turns)
    print(f"{name:<34}{own:10.1f} µs   {other_name:<22}{theirs:10.1f} µs   {theirs / own:.2f}×")


def one_row() -> None:
    data = recipes.trees(20_000)
    frame = pd.DataFrame(data["x"]).add_prefix("x")
    with_category = frame.assign(shop=pd.Categorical(np.resize(list("abcdefghij"), len(frame))))
    inputs = {"an array": data["x"], "a frame": frame, "a frame with a category": with_category}
    for name, x in inputs.items():
        ours = fw.BoostClassifier(100, max_leaves=63, l2=0).fit(x, data["y"])
        peer = lightgbm.LGBMClassifier(n_estimators=100, num_leaves=63, verbose=-1)
        theirs = partial(peer.fit(x, data["y"]).booster_.predict, x[:1], num_threads=1)
        compare(f"One row of {name}", partial(ours.predict_proba, x[:1]), "LightGBM", theirs, 100)


def least_squares() -> None:
    random = np.random.default_rng(0)
    x = random.standard_normal((500_000, 100))
    y = x[:, :10].sum(axis=1) + random.standard_normal(len(x))
    frame, fit = pd.DataFrame(x).add_prefix("x"), fw.Ols().fit
    for name, array in (("its own array", frame.to_numpy()), ("a row-major array", x)):
        compare("OLS on a frame", partial(fit, frame, y), name, partial(fit, array, y), 1)


if __name__ == "__main__":
    one_row()
    least_squares()
