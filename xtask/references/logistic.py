"""Stores what statsmodels and scikit-learn make of the penguins, for fitwright-logistic's tests."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression

ROOT = Path(__file__).parents[2]
MEASURES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


def summary(penguins: pd.DataFrame) -> dict[str, Any]:
    """Sex from the four measurements, with each row repeated one to three times."""
    rows = penguins.dropna().reset_index(drop=True)
    rows = rows.loc[rows.index.repeat(1 + rows.index % 3)]
    fit = sm.Logit(rows["sex"] == "male", sm.add_constant(rows[MEASURES])).fit(tol=1e-14, disp=0)
    table = np.column_stack([fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int()])
    totals = [-2 * fit.llf, -2 * fit.llnull, fit.prsquared, fit.llr_pvalue, fit.aic, fit.bic]
    return {"table": table.ravel().tolist(), "totals": totals}


def fits(penguins: pd.DataFrame) -> list[dict[str, Any]]:
    """Species from the standardised measurements, with balanced classes."""
    rows = penguins.dropna(subset=MEASURES)
    x = (rows[MEASURES] - rows[MEASURES].mean()) / rows[MEASURES].std(ddof=0)
    results = []
    for l1_ratio in (0.0, 0.5, 1.0):
        for intercept in (True, False):
            model = LogisticRegression(
                C=0.1,
                l1_ratio=l1_ratio,
                fit_intercept=intercept,
                class_weight="balanced",
                solver="saga",
                tol=1e-13,
                max_iter=1_000_000,
                random_state=0,
            ).fit(x, rows["species"])
            slopes, intercepts = model.coef_.ravel().tolist(), model.intercept_.tolist()
            settings = {"l1_ratio": l1_ratio, "fit_intercept": intercept}
            results.append(settings | {"slopes": slopes, "intercepts": intercepts})
    return results


def main() -> None:
    penguins = pd.read_csv(ROOT / "crates/datasets/data/penguins.csv")
    references = {"summary": summary(penguins), "fits": fits(penguins)}
    path = ROOT / "crates/logistic/tests/data/references.json"
    path.write_text(json.dumps(references, indent=1) + "\n")


if __name__ == "__main__":
    main()
