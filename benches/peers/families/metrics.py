"""Metrics and curves, from labels and numbers as a user holds them."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, agree


def scored(rows: int) -> Arrays:
    """Two classes `y` drawn from the probabilities `p`, positive numbers `truth`, and `weights`."""
    random = np.random.default_rng(0)
    p = 1 / (1 + np.exp(-2 * random.standard_normal(rows)))
    return {
        "y": (random.uniform(size=rows) < p).astype(np.int32),
        "p": p,
        "labels": (p > 0.5).astype(np.int32),
        "truth": p * random.lognormal(size=rows),
        "weights": random.uniform(0.5, 2, rows),
    }


def classified(rows: int, classes: int) -> Arrays:
    """Classes `y` drawn from the rows of `probabilities`, the likeliest `labels`, and `weights`."""
    random = np.random.default_rng(0)
    scores = 2 * random.standard_normal((rows, classes))
    return {
        "y": (scores + random.gumbel(size=scores.shape)).argmax(axis=1).astype(np.int32),
        "probabilities": np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True),
        "labels": scores.argmax(axis=1).astype(np.int32),
        "weights": random.uniform(0.5, 2, rows),
    }


# Our name for each metric, then scikit-learn's, the two inputs and any options.
METRICS: dict[str, tuple[str, str, str, dict[str, Any]]] = {
    "roc_auc": ("roc_auc_score", "y", "p", {}),
    "average_precision": ("average_precision_score", "y", "p", {}),
    "roc_curve": ("roc_curve", "y", "p", {"drop_intermediate": False}),
    "precision_recall_curve": ("precision_recall_curve", "y", "p", {}),
    "log_loss": ("log_loss", "y", "p", {}),
    "brier_score": ("brier_score_loss", "y", "p", {}),
    "accuracy": ("accuracy_score", "y", "labels", {}),
    "f1": ("f1_score", "y", "labels", {}),
    "f1_macro": ("f1_score", "y", "labels", {"average": "macro"}),
    "balanced_accuracy": ("balanced_accuracy_score", "y", "labels", {}),
    "matthews_correlation": ("matthews_corrcoef", "y", "labels", {}),
    "cohen_kappa": ("cohen_kappa_score", "y", "labels", {}),
    "confusion_matrix": ("confusion_matrix", "y", "labels", {}),
    "matrix_log_loss": ("log_loss", "y", "probabilities", {}),
    "roc_auc_ovr": ("roc_auc_score", "y", "probabilities", {"multi_class": "ovr"}),
    "roc_auc_ovo": ("roc_auc_score", "y", "probabilities", {"multi_class": "ovo"}),
    "rmse": ("root_mean_squared_error", "truth", "p", {}),
    "mae": ("mean_absolute_error", "truth", "p", {}),
    "mape": ("mean_absolute_percentage_error", "truth", "p", {}),
    "r2": ("r2_score", "truth", "p", {}),
    "explained_variance": ("explained_variance_score", "truth", "p", {}),
    "median_absolute_error": ("median_absolute_error", "truth", "p", {}),
    "pinball_loss": ("mean_pinball_loss", "truth", "p", {"alpha": 0.9}),
    "poisson_deviance": ("mean_poisson_deviance", "truth", "p", {}),
    "gamma_deviance": ("mean_gamma_deviance", "truth", "p", {}),
}


def peer(module: str) -> Callable[[Run], Arrays]:
    def work(run: Run) -> Arrays:
        function, truth, predicted, options = METRICS[run.settings["metric"]]
        metric, data = getattr(import_module(module), function), run.data
        if run.settings["weighted"]:
            options = {**options, "sample_weight": data["weights"]}
        result = run.time(lambda: metric(data[truth], data[predicted], **options))
        # A curve is judged by the mean of its second axis, and a matrix by its diagonal.
        if isinstance(result, tuple):
            result = result[1].mean()
        return {"score": np.array([np.trace(result) if np.ndim(result) == 2 else result])}

    return work


SCIKIT_LEARN = Peer("scikit-learn", peer("sklearn.metrics"))
QUALITY = Quality("score", lambda _, out: float(out["score"][0]), agree("score", relative=1e-12))


def sweep(metrics: str, data: partial[Arrays], suffix: str = "") -> list[Workload]:
    """A workload for each word of `metrics`. A `*` after a word gives the rows weights."""
    return [
        Workload(
            name=word.replace("_", "-").replace("*", "-weighted") + suffix,
            job="binary" if data.func is scored else "classes",
            data=data,
            settings={"metric": word.rstrip("*"), "weighted": word.endswith("*")},
            peers=[SCIKIT_LEARN],
            quality=QUALITY,
            must=2,
            sweep=True,
        )
        for word in metrics.split()
    ]


MANY = partial(scored, rows=1_000_000)
WORKLOADS = [
    Workload(
        name="auc",
        job="binary",
        data=partial(scored, rows=10_000_000),
        settings={"metric": "roc_auc", "weighted": False},
        peers=[Peer("oneDAL", peer("sklearnex.metrics")), SCIKIT_LEARN],
        quality=QUALITY,
        must=5,
        goal=10,
    ),
    *sweep("roc_auc* average_precision average_precision* roc_curve precision_recall_curve*", MANY),
    *sweep("log_loss log_loss* brier_score accuracy accuracy* f1 f1*", MANY),
    *sweep("rmse rmse* mae mape* r2 r2* explained_variance pinball_loss*", MANY),
    *sweep("median_absolute_error median_absolute_error* poisson_deviance gamma_deviance*", MANY),
    *sweep("roc_auc log_loss f1 r2", partial(scored, rows=100), "-small"),
    *sweep(
        "f1_macro balanced_accuracy* matthews_correlation cohen_kappa* confusion_matrix"
        " matrix_log_loss roc_auc_ovr",
        partial(classified, rows=100_000, classes=50),
        "-classes",
    ),
    *sweep("roc_auc_ovo", partial(classified, rows=100_000, classes=10)),
]
