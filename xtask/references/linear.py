"""statsmodels' summaries of a least-squares fit to the cherry trees."""

import json
from pathlib import Path

import numpy as np
import statsmodels.api as sm

NEW_ROWS = [[10.0, 70.0], [25.0, 60.0]]


def summary(covariance: str) -> dict[str, object]:
    trees = np.loadtxt("crates/datasets/data/cherry_trees.csv", delimiter=",", skiprows=1)
    fit = sm.OLS(trees[:, 2], sm.add_constant(trees[:, :2])).fit(cov_type=covariance, use_t=True)
    prediction = fit.get_prediction(sm.add_constant(np.array(NEW_ROWS)))
    lines = np.column_stack([fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int(0.05)])
    return {
        "lines": lines.ravel().tolist(),
        "fit": [fit.rsquared, fit.rsquared_adj, float(fit.fvalue), float(fit.f_pvalue)],
        "confidence": prediction.conf_int(alpha=0.1).ravel().tolist(),
        "prediction": prediction.conf_int(obs=True, alpha=0.1).ravel().tolist(),
    }


def main() -> None:
    summaries = {kind: summary(kind) for kind in ["nonrobust", "HC0", "HC1", "HC2", "HC3"]}
    Path("crates/linear/tests/data/summaries.json").write_text(json.dumps(summaries) + "\n")


if __name__ == "__main__":
    main()
