"""Generalized linear models of an insurance portfolio, whose columns are mostly categories."""

from functools import partial

import numpy as np

from peers import glmnet
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, no_higher

LEVELS = [2, 6, 6, 11, 13, 22, 50, 140]
POWERS = {"poisson": 1.0, "tweedie:1.5": 1.5, "gamma": 2.0}
# `alpha` and `l1_ratio`.
PENALTIES = {"plain": (0.0, 0.0), "ridge": (1e-3, 0.0), "lasso": (1e-3, 1.0)}


def portfolio(rows: int, power: float) -> Arrays:
    """The codes of categories with uneven levels, and then three numbers."""
    random = np.random.default_rng(0)
    shares = [1 / (np.arange(count) + 5) for count in LEVELS]
    codes = [random.choice(len(share), rows, p=share / share.sum()) for share in shares]
    numbers = random.normal(size=(rows, 3))
    effects = sum(random.normal(0, 0.2, n)[code] for n, code in zip(LEVELS, codes, strict=True))
    exposure = random.uniform(0.1, 1, rows)
    mean = exposure * np.exp(effects + numbers @ [0.2, -0.1, 0.0] - 1)
    counts = random.poisson(mean)
    targets = {1.0: counts, 1.5: random.gamma(2 * counts, 0.5), 2.0: random.gamma(2, mean / 2)}
    x = np.column_stack([*codes, numbers])
    return {"x": x, "y": targets[power].astype(np.float64), "exposure": exposure}


def objective(run: Run, result: Arrays) -> float:
    """Half the mean deviance plus the penalty."""
    from sklearn.metrics import mean_tweedie_deviance

    power, share = POWERS[run.settings["family"]], run.settings["l1_ratio"]
    loss = mean_tweedie_deviance(run.data["y"], result["means"], power=power) / 2
    slopes = result["slopes"]
    penalty = share * np.abs(slopes).sum() + (1 - share) * (slopes**2).sum() / 2
    return float(loss + run.settings["alpha"] * penalty)


def glum(run: Run) -> Arrays:
    import pandas as pd
    from glum import GeneralizedLinearRegressor, TweedieDistribution

    columns = enumerate(run.data["x"].T)
    x = pd.DataFrame(
        {f"x{j}": pd.Categorical(c.astype(int)) if j < len(LEVELS) else c for j, c in columns}
    )
    offset = np.log(run.data["exposure"])
    estimator = GeneralizedLinearRegressor(
        family=TweedieDistribution(POWERS[run.settings["family"]]),
        link="log",
        alpha=run.settings["alpha"],
        l1_ratio=run.settings["l1_ratio"],
        drop_first=run.settings["alpha"] == 0,
    )
    model = run.time(lambda: estimator.fit(x, run.data["y"], offset=offset))
    return {"means": model.predict(x, offset=offset), "slopes": model.coef_}


def glmnet_poisson(run: Run) -> Arrays:
    """It has compiled code for this family alone. Its encoding is not timed, though ours is."""
    from scipy.sparse import csc_array, hstack
    from sklearn.preprocessing import OneHotEncoder

    codes, numbers = np.hsplit(run.data["x"], [len(LEVELS)])
    encoder = OneHotEncoder(drop="first" if run.settings["alpha"] == 0 else None)
    x = hstack([encoder.fit_transform(codes), csc_array(numbers)], format="csc")
    offset = np.log(run.data["exposure"])
    fitted = glmnet.fit(run, "poisson", [run.settings["alpha"]], 1e-9, sparse=x, offset=offset)
    slopes, intercept = fitted["slopes"][0], fitted["intercepts"][0]
    return {"means": np.exp(x @ slopes + intercept + offset), "slopes": slopes}


def fit(family: str, penalty: str) -> Workload:
    """Each family's plain fit and each of Poisson's is in the main table."""
    alpha, l1_ratio = PENALTIES[penalty]
    return Workload(
        name=f"glm-{family.partition(':')[0]}-{penalty}",
        job="fit",
        data=partial(portfolio, rows=500_000, power=POWERS[family]),
        settings={"family": family, "alpha": alpha, "l1_ratio": l1_ratio, "levels": LEVELS},
        peers=[Peer("glum", glum), *(glmnet.peer(glmnet_poisson) if family == "poisson" else [])],
        quality=Quality("objective", objective, no_higher(relative=1e-8)),
        must=2,
        goal=4,
        sweep=family != "poisson" and penalty != "plain",
    )


WORKLOADS = [fit(family, penalty) for family in POWERS for penalty in PENALTIES]
