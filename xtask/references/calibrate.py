"""Stores scikit-learn's calibration of given probabilities, with weights."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit, softmax
from sklearn.calibration import CalibratedClassifierCV, calibration_curve
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

ROWS = 200
random = np.random.default_rng(0)


def case(n_classes: int, method: str) -> dict[str, Any]:
    logits = random.normal(0, 3, (ROWS, n_classes)).round(5)
    truth = (logits / 2.5 + random.gumbel(size=logits.shape)).argmax(axis=1)
    weights = random.integers(1, 4, ROWS).astype(float)
    given = softmax(logits, axis=1)
    # A model whose decision scores are its inputs, which are what fitwright's method reads.
    scores = np.log(given) if method == "temperature" and n_classes > 2 else logit(given)
    scores = scores[:, 1:] if n_classes == 2 else scores
    model = LogisticRegression().fit(scores, truth)
    model.coef_, model.intercept_ = np.eye(scores.shape[1]), np.zeros(scores.shape[1])
    calibrated = CalibratedClassifierCV(FrozenEstimator(model), method=method)
    calibrated.fit(scores, truth, sample_weight=weights)
    observed, predicted = calibration_curve(truth == 1, given[:, 1], n_bins=10)
    return {
        "method": method,
        "logits": logits,
        "truth": truth,
        "weights": weights,
        "calibrated": calibrated.predict_proba(scores).round(8),
        "curve": [predicted, observed],
    }


cases = [case(k, method) for k in (2, 3) for method in ("sigmoid", "isotonic", "temperature")]
Path("crates/calibrate/tests/data/scikit_learn.json").write_text(
    json.dumps(cases, default=lambda array: array.tolist()) + "\n"
)
