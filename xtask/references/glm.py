"""Stores what statsmodels and glum make of a generated portfolio, for fitwright-glm's tests."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from glum import GeneralizedLinearRegressor, TweedieDistribution
from scipy.special import expit

ROOT = Path(__file__).parents[2]
ROWS = 240
LINKS = {
    "identity": sm.families.links.Identity,
    "log": sm.families.links.Log,
    "logit": sm.families.links.Logit,
    "probit": sm.families.links.Probit,
    "cloglog": sm.families.links.CLogLog,
    "inverse": sm.families.links.InversePower,
    "sqrt": sm.families.links.Sqrt,
}
# The family, the link, the target, and whether the rows have an exposure.
CASES = [
    ("gaussian", "identity", "cost", False),
    ("gaussian", "log", "cost", True),
    ("binomial", "logit", "claimed", False),
    ("binomial", "probit", "claimed", False),
    ("binomial", "cloglog", "claimed", True),
    ("poisson", "log", "count", True),
    ("poisson", "sqrt", "count", False),
    ("negative_binomial:0.5", "log", "count", True),
    ("gamma", "log", "cost", False),
    ("gamma", "inverse", "cost", False),
    ("tweedie:1.5", "log", "total", True),
    ("tweedie:3", "log", "cost", False),
]


def portfolio() -> pd.DataFrame:
    random = np.random.default_rng(0)
    area, age = random.integers(0, 4, ROWS), random.integers(18, 80, ROWS)
    value, years = random.lognormal(9, 0.5, ROWS).round(), random.uniform(0.2, 2, ROWS).round(2)
    score = np.array([0, 0.4, -0.3, 0.2])[area] - 0.01 * (age - 50) + 2e-5 * (value - 9000)
    count = random.poisson(2 * years * np.exp(score) * random.gamma(4, 0.25, ROWS))
    columns = {"area": area, "age": age, "value": value, "years": years, "count": count}
    return pd.DataFrame(columns).assign(
        claimed=(random.random(ROWS) < expit(score)).astype(int),
        cost=(500 * np.exp(score) * random.gamma(8, 1 / 8, ROWS)).round(2),
        total=random.gamma(2 * count, 100).round(2),
        broker=random.integers(0, 30, ROWS),
        copies=random.integers(1, 4, ROWS),
    )


def family_of(name: str, link: str) -> sm.families.Family:
    kind, _, number = name.partition(":")
    settings: dict[str, Any] = {"link": LINKS[link](), "check_link": False}
    if kind == "negative_binomial":
        return sm.families.NegativeBinomial(alpha=float(number), **settings)
    if kind == "tweedie":
        return sm.families.Tweedie(var_power=float(number), **settings)
    return getattr(sm.families, kind.title())(**settings)


def unpenalised(rows: pd.DataFrame, case: tuple[str, str, str, bool]) -> dict[str, Any]:
    """Each row is repeated as often as its weight says."""
    family, link, target, is_exposed = case
    rows = rows.loc[rows.index.repeat(rows["copies"])].reset_index(drop=True)
    offset = np.log(rows["years"]) if is_exposed else None
    model = smf.glm(
        f"{target} ~ C(area) + age + value", rows, family=family_of(family, link), offset=offset
    )
    settings = {"tol_criterion": "params", "atol": 1e-15, "rtol": 1e-13, "maxiter": 500}
    fit = model.fit(**settings)
    clustered = model.fit(cov_type="cluster", cov_kwds={"groups": rows["broker"]}, **settings)
    return {
        "family": family,
        "link": link,
        "target": target,
        "is_exposed": is_exposed,
        "coefficients": fit.params.tolist(),
        "classical": fit.bse.tolist(),
        "hc0": model.fit(cov_type="HC0", **settings).bse.tolist(),
        "cluster": clustered.bse.tolist(),
        "totals": [fit.deviance, fit.null_deviance, fit.scale],
        "aic": fit.aic if np.isfinite(fit.aic) else None,
        "area_wald": float(fit.wald_test(np.eye(6)[1:4], use_f=False, scalar=True).statistic),
    }


def penalised(rows: pd.DataFrame, power: float, target: str, l1_ratio: float) -> dict[str, Any]:
    x = rows[["area", "age", "value"]].astype({"area": "category", "age": float})
    alpha = 0.02
    fit = GeneralizedLinearRegressor(
        family=TweedieDistribution(power),
        link="log",
        alpha=alpha,
        l1_ratio=l1_ratio,
        gradient_tol=1e-10,
        max_iter=1000,
    ).fit(x, rows[target], sample_weight=rows["copies"], offset=np.log(rows["years"]))
    settings = {"family": f"tweedie:{power}", "alpha": alpha, "l1_ratio": l1_ratio}
    return settings | {"target": target, "coefficients": [fit.intercept_, *fit.coef_]}


def main() -> None:
    rows = portfolio()
    targets = [(1, "count"), (1.5, "total"), (2, "cost")]
    stored = {
        "rows": rows.astype(float).to_dict("list"),
        "statsmodels": [unpenalised(rows, case) for case in CASES],
        "glum": [penalised(rows, *pair, share) for pair in targets for share in (0, 0.5, 1)],
    }
    path = ROOT / "crates/glm/tests/data/references.json"
    path.write_text(json.dumps(stored, separators=(",", ":"), allow_nan=False) + "\n")


if __name__ == "__main__":
    main()
