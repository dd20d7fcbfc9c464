"""Stores scikit-learn's trees and pruning paths on data where no splits tie."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

ROWS = 300
CASES: list[dict[str, Any]] = [
    {"criterion": "squared_error", "min_samples_leaf": 8},
    {"criterion": "squared_error", "min_samples_leaf": 8, "missing": True},
    {"criterion": "squared_error", "min_samples_leaf": 0.03, "weighted": True},
    {"criterion": "squared_error", "max_leaf_nodes": 12},
    {"criterion": "squared_error", "min_impurity_decrease": 0.03, "weighted": True},
    {"criterion": "squared_error", "ccp_alpha": 0.03},
    {"criterion": "absolute_error", "max_depth": 3, "min_samples_leaf": 9, "weighted": True},
    {"criterion": "gini", "classes": 2, "min_samples_leaf": 25, "weighted": True},
    {"criterion": "gini", "classes": 3, "min_samples_split": 40, "weighted": True},
    {"criterion": "gini", "classes": 3, "max_depth": 2, "missing": True},
    {"criterion": "entropy", "classes": 2, "max_depth": 3, "min_samples_leaf": 20},
    {"criterion": "entropy", "classes": 3, "max_leaf_nodes": 10, "weighted": True},
]


def preorder(tree: Any) -> list[dict[str, Any]]:  # noqa: ANN401 (scikit-learn has no types)
    nodes, stack = [], [0]
    while stack:
        at = stack.pop()
        node = {"rows": int(tree.n_node_samples[at]), "value": tree.value[at, 0].tolist()}
        if tree.children_left[at] >= 0:
            threshold = float(tree.threshold[at])
            node["column"] = int(tree.feature[at])
            node["threshold"] = threshold if np.isfinite(threshold) else None
            node["missing_left"] = bool(tree.missing_go_to_left[at])
            stack += [tree.children_right[at], tree.children_left[at]]
        nodes.append(node)
    return nodes


def main() -> None:
    random = np.random.default_rng(0)
    # Multiples of 1/256 are the same in single precision, to which scikit-learn rounds.
    x = np.round(256 * random.standard_normal((ROWS, 4))) / 256
    y = np.round(x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + 0.5 * random.standard_normal(ROWS), 6)
    weights = np.round(random.uniform(0.5, 2, ROWS), 6)
    gaps = x.copy()
    gaps[::7, 0] = gaps[::5, 2] = np.nan
    results = []
    for case in CASES:
        settings = {k: v for k, v in case.items() if k not in ("missing", "weighted", "classes")}
        edges = {0: None, 2: [0], 3: [-0.5, 0.5]}[case.get("classes", 0)]
        kind = DecisionTreeRegressor if edges is None else DecisionTreeClassifier
        data = (
            gaps if case.get("missing") else x,
            y if edges is None else np.digitize(y, edges),
            weights if case.get("weighted") else None,
        )
        models = [kind(**settings, random_state=seed).fit(*data) for seed in range(20)]
        # The seed only orders the columns, so it matters exactly where two of them tie.
        if len({tuple(model.tree_.feature) for model in models}) > 1:
            raise SystemExit(f"splits tie in {case}")
        result = {
            **case,
            "nodes": preorder(models[0].tree_),
            "importances": models[0].feature_importances_.tolist(),
        }
        if "ccp_alpha" not in case:
            path = models[0].cost_complexity_pruning_path(*data)
            result["path"] = [path.ccp_alphas.tolist(), path.impurities.tolist()]
        results.append(result)
    stored = {
        "scikit_learn": sklearn.__version__,
        "x": x.tolist(),
        "y": y.tolist(),
        "weights": weights.tolist(),
        "cases": results,
    }
    Path("crates/tree/tests/data/trees.json").write_text(json.dumps(stored) + "\n")


if __name__ == "__main__":
    main()
