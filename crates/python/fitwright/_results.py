"""The results of a fit, under scikit-learn's names."""

import json
from typing import Any

import numpy as np

from ._fitwright import Model
from ._specs import parameter_name
from ._threads import Job


def results(model: Model, wanted: str, job: Job) -> dict[str, Any]:
    """Attributes of a fitted estimator. They include `wanted`, if the model has it."""
    if wanted in ("coef_", "intercept_", "coef_names_"):
        return _coefficients(model)
    diagnostics = json.loads(model.diagnostics(job))
    found = {f"{parameter_name(key)}_": value for key, value in diagnostics["settings"]}
    if "n_estimators_" in found:
        found["n_estimators_"] = int(found["n_estimators_"])
    if diagnostics["iterations"] is not None:
        found["n_iter_"] = diagnostics["iterations"]
    if diagnostics["importances"] is not None:
        found["feature_importances_"] = np.array([share for _, share in diagnostics["importances"]])
    return found | (_search(diagnostics["search"]) if diagnostics["search"] else {})


def _coefficients(model: Model) -> dict[str, Any]:
    if (linear := model.coefficients()) is None:
        return {}
    slopes, intercepts, names = linear
    if not json.loads(model.info())["classes"]:
        return {"coef_": slopes[0], "intercept_": intercepts[0], "coef_names_": names}
    return {"coef_": slopes, "intercept_": np.array(intercepts), "coef_names_": names}


def _search(search: dict[str, Any]) -> dict[str, Any]:
    """No score is negated: `rank_test_score` says which is best."""
    ranked = sorted(enumerate(search["ranked"], 1), key=lambda pair: pair[1]["position"])
    names = [parameter_name(name) for name in search["names"]]
    params = [dict(zip(names, map(_typed, c["params"]), strict=True)) for _, c in ranked]
    folds = [
        [fold["test"][0] for fold in c["outcome"]["Ok"]["folds"]]
        if "Ok" in c["outcome"]
        else [np.nan]
        for _, c in ranked
    ]
    means = np.array([np.mean(scores) for scores in folds])
    best = search["ranked"][search["winner"]]["position"]
    return {
        "best_index_": best,
        "best_params_": params[best],
        "best_score_": float(means[best]),
        "cv_results_": {
            "params": params,
            "mean_test_score": means,
            "std_test_score": np.array([np.std(scores) for scores in folds]),
            "rank_test_score": np.array([rank for rank, _ in ranked]),
            "error": [c["outcome"].get("Err") for _, c in ranked],
        },
    }


def _typed(text: str) -> Any:
    try:
        return None if text == "none" else json.loads(text)
    except ValueError:
        return text
