"""Least squares, ridge and lasso."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peers import recipes
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Result, Workload, agree, no_higher

Vector = NDArray[np.float64]
# The duality gap that each of our fits on a path may have, as a share of the objective with no
# slopes. The peers are asked for about as much, and are not held to it.
PATH_GAP = 2e-6


def timed_fit(run: Run, make: Callable[[], Any]) -> Any:  # noqa: ANN401 (peers have no types)
    return run.time(lambda: make().fit(run.data["x"], run.data["y"]))


def coefficients(model: Any) -> Arrays:  # noqa: ANN401 (peers have no types)
    return {"slopes": np.ravel(model.coef_), "intercept": np.ravel(model.intercept_)}


def onedal_ols(run: Run) -> Arrays:
    from sklearnex.linear_model import LinearRegression

    return coefficients(timed_fit(run, partial(LinearRegression, n_jobs=run.threads)))


def scikit_learn_ols(run: Run) -> Arrays:
    from sklearn.linear_model import LinearRegression

    return coefficients(timed_fit(run, LinearRegression))


def scikit_learn_ridge_loo(run: Run) -> Arrays:
    from sklearn.linear_model import RidgeCV

    model = timed_fit(run, partial(RidgeCV, run.settings["alphas"], store_cv_results=True))
    return {"alpha": np.ravel(model.alpha_), "errors": model.cv_results_.mean(axis=0)}


def scikit_learn_lasso_cv(run: Run) -> Arrays:
    from sklearn.linear_model import LassoCV

    model = timed_fit(run, partial(LassoCV, cv=run.settings["folds"], n_jobs=run.threads))
    return coefficients(model) | {"alpha": np.ravel(model.alpha_), "alphas": model.alphas_}


def timed_path(run: Run, walk: Callable[[Vector, Vector, Vector], Vector]) -> Arrays:
    """Times `walk(x, centred y, alphas)`, with the column-major layout that these peers want."""

    def work() -> Arrays:
        x, y = np.asfortranarray(run.data["x"]), run.data["y"] - run.data["y"].mean()
        alphas = np.abs(y @ x).max() / len(y) * np.geomspace(1, run.settings["eps"], 100)
        return {"alphas": alphas, "slopes": walk(x, y, alphas)}

    return run.time(work)


def adelie_path(run: Run) -> Arrays:
    import adelie

    def walk(x: Vector, y: Vector, alphas: Vector) -> Vector:
        state = adelie.grpnet(
            adelie.matrix.dense(x, n_threads=run.threads),
            adelie.glm.gaussian(y),
            lmda_path=alphas,
            tol=run.settings["adelie_tol"],
            early_exit=False,
            n_threads=run.threads,
            progress_bar=False,
        )
        return np.asarray(state.betas.toarray())

    return timed_path(run, walk)


def celer_path(run: Run) -> Arrays:
    import celer

    def walk(x: Vector, y: Vector, alphas: Vector) -> Vector:
        centred = x - x.mean(axis=0)
        # Its tolerance is a share of twice the objective with no slopes.
        fits = celer.celer_path(centred, y, "lasso", alphas=alphas, tol=PATH_GAP / 2, prune=1)
        return np.asarray(fits[1].T)

    return timed_path(run, walk)


def mean_squared_error(run: Run, result: Arrays) -> float:
    residuals = run.data["y"] - run.data["x"] @ result["slopes"] - result["intercept"]
    return float(np.mean(residuals**2))


def least_error(_: Run, result: Arrays) -> float:
    return float(result["errors"].min())


def worst_gap(run: Run, slopes: Vector, alphas: Vector) -> float:
    """The largest duality gap of these lasso fits, over the objective with no slopes."""
    x, y = run.data["x"], run.data["y"] - run.data["y"].mean()
    residuals = y - slopes @ x.T
    residuals -= residuals.mean(axis=1, keepdims=True)
    penalties, squares = len(y) * alphas, (residuals**2).sum(axis=1)
    shrink = np.minimum(1, penalties / np.abs(residuals @ x).max(axis=1))
    primal = squares / 2 + penalties * np.abs(slopes).sum(axis=1)
    dual = shrink * (residuals @ y) - shrink**2 * squares / 2
    return float((primal - dual).max() / (y @ y / 2))


def chosen_gap(run: Run, result: Arrays) -> float:
    return worst_gap(run, result["slopes"][None], result["alpha"])


def path_gap(run: Run, result: Arrays) -> float:
    return worst_gap(run, result["slopes"], result["alphas"])


def same_grid_and_no_larger_gap(ours: Result, peer: Result) -> bool:
    return agree("alphas", relative=1e-9)(ours, peer) and no_higher(absolute=1e-13)(ours, peer)


def same_grid_and_small_gap(ours: Result, peer: Result) -> bool:
    return agree("alphas", relative=1e-9)(ours, peer) and ours.quality <= PATH_GAP


def ols(name: str, tolerance: float = 1e-9, **options: Any) -> Workload:  # noqa: ANN401
    return Workload(
        name=name,
        job="ols",
        peers=[Peer("oneDAL", onedal_ols), Peer("scikit-learn", scikit_learn_ols)],
        quality=Quality(
            "MSE", mean_squared_error, agree("slopes", "intercept", absolute=tolerance)
        ),
        **options,
    )


def ridge_loo(name: str, **options: Any) -> Workload:  # noqa: ANN401
    return Workload(
        name=name,
        job="ridge-loo",
        settings={"alphas": np.geomspace(1e5, 1e-2, 100).tolist()},
        peers=[Peer("scikit-learn", scikit_learn_ridge_loo)],
        quality=Quality("left-out MSE", least_error, agree("alpha", "errors", relative=1e-8)),
        **options,
    )


def lasso_cv(name: str, **options: Any) -> Workload:  # noqa: ANN401
    return Workload(
        name=name,
        job="lasso-cv",
        settings={"folds": 5},
        peers=[Peer("scikit-learn", scikit_learn_lasso_cv)],
        quality=Quality("relative gap", chosen_gap, same_grid_and_no_larger_gap),
        **options,
    )


def lasso_path(name: str, **options: Any) -> Workload:  # noqa: ANN401
    return Workload(
        name=name,
        job="lasso-path",
        settings={"eps": 0.01, "adelie_tol": 1e-12},
        peers=[Peer("adelie", adelie_path, "legacy"), Peer("celer", celer_path, "legacy")],
        quality=Quality("relative gap", path_gap, same_grid_and_small_gap),
        **options,
    )


def data(rows: int, columns: int, **options: Any) -> partial[Arrays]:  # noqa: ANN401
    return partial(recipes.linear, rows=rows, columns=columns, **options)


# A fit on tall data makes no copy of X, so each bound is a quarter of one.
WORKLOADS = [
    ols("ols", data=data(500_000, 100), must=1.5, goal=2.5, memory_bound=100e6),
    ridge_loo("ridge-loo", data=data(50_000, 300), must=20, goal=40, memory_bound=30e6),
    lasso_cv("lasso-cv-tall", data=data(100_000, 200), must=8, goal=15, memory_bound=40e6),
    lasso_path("lasso-path-wide", data=data(500, 20_000, nonzero=100), must=2, goal=4),
    ols("ols-small", data=data(100, 10), sweep=True),
    ols("ols-narrow", data=data(2_000_000, 8), sweep=True),
    ols("ols-broad", data=data(10_000, 1_000), sweep=True),
    ols("ols-by-column", data=data(200_000, 100, order="F"), sweep=True),
    ols("ols-f32", tolerance=1e-3, data=data(200_000, 100, dtype="float32"), sweep=True),
    ridge_loo("ridge-loo-wide", data=data(500, 10_000), sweep=True),
    lasso_cv("lasso-cv-small", data=data(100, 10), sweep=True),
    lasso_cv("lasso-cv-square", data=data(1_000, 800), sweep=True),
    lasso_path("lasso-path-by-column", data=data(1_000, 5_000, order="F"), sweep=True),
]
