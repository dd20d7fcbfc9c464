"""Stores scikit-learn's value of every metric, with and without weights."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics as m

Array = NDArray[Any]
ROWS = 60
random = np.random.default_rng(0)
truth = random.gamma(3, 2, ROWS).round(2)
predicted = (truth * random.lognormal(0, 0.4, ROWS)).round(2)
classes = random.choice(4, ROWS, p=[0.4, 0.3, 0.2, 0.1])
# Small counts make many tied probabilities.
votes = random.integers(1, 5, (ROWS, 4)) + 2 * np.eye(4)[classes]
probabilities = votes / votes.sum(axis=1, keepdims=True)
labels = probabilities.argmax(axis=1)
weights = random.uniform(0.1, 3, ROWS).round(2) * (np.arange(ROWS) % 9 > 0)


def of_values(w: Array | None) -> dict[str, float]:
    functions = {
        "mse": m.mean_squared_error,
        "rmse": m.root_mean_squared_error,
        "mae": m.mean_absolute_error,
        "median_absolute_error": m.median_absolute_error,
        "mape": m.mean_absolute_percentage_error,
        "r2": m.r2_score,
        "explained_variance": m.explained_variance_score,
        "poisson_deviance": m.mean_poisson_deviance,
        "gamma_deviance": m.mean_gamma_deviance,
    }
    scores = {name: f(truth, predicted, sample_weight=w) for name, f in functions.items()}
    scores["pinball_loss_0.9"] = m.mean_pinball_loss(truth, predicted, sample_weight=w, alpha=0.9)
    return scores


def of_labels(w: Array | None) -> dict[str, Any]:
    functions = {
        "accuracy": m.accuracy_score,
        "error_rate": m.zero_one_loss,
        "balanced_accuracy": m.balanced_accuracy_score,
        "matthews_correlation": m.matthews_corrcoef,
        "cohen_kappa": m.cohen_kappa_score,
        "confusion": m.confusion_matrix,
    }
    scores = {name: f(classes, labels, sample_weight=w) for name, f in functions.items()}
    counts = m.multilabel_confusion_matrix(classes, labels, sample_weight=w)
    rejected, others = counts[:, 0, 0], counts[:, 0].sum(axis=1)
    scores |= {
        "specificity_1": rejected[1] / others[1],
        "specificity_micro": rejected.sum() / others.sum(),
        "specificity_macro": np.mean(rejected / others),
        "specificity_weighted": np.average(rejected / others, weights=counts[:, 1].sum(axis=1)),
    }
    for average in ("1", "micro", "macro", "weighted", "each"):
        options: dict[str, Any] = {
            "average": {"1": "macro", "each": None}.get(average, average),
            "labels": [1] if average == "1" else None,
            "sample_weight": w,
        }
        scores[f"precision_{average}"] = m.precision_score(classes, labels, **options)
        scores[f"recall_{average}"] = m.recall_score(classes, labels, **options)
        scores[f"f1_{average}"] = m.f1_score(classes, labels, **options)
        scores[f"f2_{average}"] = m.fbeta_score(classes, labels, beta=2, **options)
    return scores


def of_probabilities(w: Array | None) -> dict[str, Any]:
    one, p = classes == 1, probabilities[:, 1]
    scores = {
        "log_loss": m.log_loss(classes, probabilities, sample_weight=w),
        "brier_score": m.brier_score_loss(classes, probabilities, sample_weight=w),
        "binary_log_loss": m.log_loss(one, p, sample_weight=w),
        "binary_brier_score": m.brier_score_loss(one, p, sample_weight=w),
        "roc_auc_ovr_1": m.roc_auc_score(one, p, sample_weight=w),
        "average_precision_1": m.average_precision_score(one, p, sample_weight=w),
        "roc": m.roc_curve(one, p, sample_weight=w, drop_intermediate=False)[:2],
        "thresholds": m.roc_curve(one, p, sample_weight=w, drop_intermediate=False)[2][1:],
        "pr": [side[::-1] for side in m.precision_recall_curve(one, p, sample_weight=w)[:2]],
        "roc_auc_ovo": one_against_one(w),
    }
    for average in ("macro", "weighted"):
        options: dict[str, Any] = {"average": average, "sample_weight": w}
        by_class = (classes, probabilities)
        scores[f"roc_auc_ovr_{average}"] = m.roc_auc_score(*by_class, multi_class="ovr", **options)
        scores[f"average_precision_{average}"] = m.average_precision_score(*by_class, **options)
    return scores | {"roc_auc": scores["roc_auc_ovr_macro"]}


def one_against_one(w: Array | None) -> float:
    """scikit-learn takes no weights here, so with them it gives the area of each pair."""
    if w is None:
        return float(m.roc_auc_score(classes, probabilities, multi_class="ovo"))
    pairs = [(a, np.isin(classes, [a, b])) for a in range(4) for b in range(4) if a != b]
    areas = [
        m.roc_auc_score(classes[rows] == a, probabilities[rows, a], sample_weight=w[rows])
        for a, rows in pairs
    ]
    return float(np.mean(areas))


stored: dict[str, Any] = {
    "truth": truth,
    "predicted": predicted,
    "classes": classes,
    "labels": labels,
    "probabilities": probabilities,
    "cases": [
        {"weights": w, "scores": of_values(w) | of_labels(w) | of_probabilities(w)}
        for w in (None, weights)
    ],
}
Path("crates/metrics/tests/data/scikit_learn.json").write_text(
    json.dumps(stored, default=lambda array: array.tolist()) + "\n"
)
