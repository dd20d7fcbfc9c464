"""Stores the neighbours and predictions of scikit-learn's estimators."""

import json
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

random = np.random.default_rng(0)
x = random.normal(size=(80, 3)).round(4)
# The last query is a training row, at distance 0.
queries = np.r_[random.normal(size=(11, 3)).round(4), x[:1]]
values, classes = random.normal(size=80).round(2), random.choice(3, 80)
row_weights = random.uniform(0.1, 3, 80).round(2)

cases = []
for distance, weights in product(("euclidean", "manhattan"), ("uniform", "distance")):
    settings = {"n_neighbors": 4, "metric": distance, "weights": weights}
    regressor = KNeighborsRegressor(**settings).fit(x, values)
    distances, rows = regressor.kneighbors(queries)
    # scikit-learn takes no row weights, but a weighted mean is a ratio of two plain ones.
    sums = KNeighborsRegressor(**settings).fit(x, np.c_[row_weights * values, row_weights])
    cases.append(
        {
            "distance": distance,
            "weights": weights,
            "rows": rows,
            "distances": distances,
            "means": regressor.predict(queries),
            "weighted_means": np.divide(*sums.predict(queries).T),
            "shares": KNeighborsClassifier(**settings).fit(x, classes).predict_proba(queries),
        }
    )
stored = {"x": x, "queries": queries, "values": values, "classes": classes, "weights": row_weights}
Path("crates/neighbors/tests/data/scikit_learn.json").write_text(
    json.dumps({**stored, "cases": cases}, default=lambda array: array.tolist()) + "\n"
)
