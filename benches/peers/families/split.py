"""Splitters."""

from functools import partial

import numpy as np

from peers import recipes
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, no_higher


def scikit_learn(run: Run) -> Arrays:
    from sklearn.model_selection import StratifiedKFold

    x, y = run.data["x"], run.data["y"]
    splitter = StratifiedKFold(run.settings["folds"], shuffle=True, random_state=0)
    folds = run.time(lambda: list(splitter.split(x, y)))
    fold_of_row = np.zeros(len(y), dtype=np.int32)
    for number, (_, test) in enumerate(folds):
        fold_of_row[test] = number
    return {"fold": fold_of_row}


def imbalance(run: Run, result: Arrays) -> float:
    """The most by which two folds differ in their number of rows of one class."""
    counts = np.zeros((run.settings["folds"], run.data["y"].max() + 1))
    np.add.at(counts, (result["fold"], run.data["y"]), 1)
    return float(np.ptp(counts, axis=0).max())


WORKLOADS = [
    Workload(
        name="stratified-folds",
        data=partial(recipes.logistic, rows=1_000_000, columns=2, classes=5),
        settings={"folds": 5},
        peers=[Peer("scikit-learn", scikit_learn)],
        quality=Quality("imbalance", imbalance, no_higher()),
        sweep=True,
    ),
]
