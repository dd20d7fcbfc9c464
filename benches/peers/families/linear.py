"""Least squares, ridge and lasso."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peers import glmnet, recipes
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Result, Workload, agree, no_higher, with_and_without_jobs

Vector = NDArray[np.float64]
# The duality gap that each of our fits on a path may have, as a share of the objective with no
# slopes. The peers are asked for about as much, and are not held to it.
PATH_GAP = 2e-6


def inputs(run: Run) -> tuple[Any, Vector]:
    """The features, dense or sparse, and the target."""
    x = run.data["x"] if "x" in run.data else run.sparse("x")
    return x, run.data[run.settings.get("target", "y")]


def timed_fit(run: Run, make: Callable[[], Any]) -> Any:  # noqa: ANN401 (peers have no types)
    x, y = inputs(run)
    weights = {"sample_weight": run.data["weights"]} if "weights" in run.data else {}
    return run.time(lambda: make().fit(x, y, **weights))


def coefficients(model: Any) -> Arrays:  # noqa: ANN401 (peers have no types)
    return {"slopes": np.ravel(model.coef_), "intercept": np.ravel(model.intercept_)}


def single(name: str, module: str, **options: object) -> Peer:
    """One fit of the class that the workload's `model` names, from this module."""

    def work(run: Run) -> Arrays:
        model = run.settings["model"]
        make = getattr(importlib.import_module(module), model)
        shared = {"LinearRegression": [], "ElasticNet": ["alpha", "l1_ratio"]}.get(model, ["alpha"])
        penalty = {key: run.settings[key] for key in shared}
        return coefficients(timed_fit(run, partial(make, **penalty, **options)))

    return Peer(name, work, "legacy" if module == "celer" else "current")


def sklearn(name: str = "scikit-learn", **options: object) -> Peer:
    return single(name, "sklearn.linear_model", **options)


def onedal(**options: object) -> Peer:
    return single("oneDAL", "sklearnex.linear_model", **options)


def scikit_learn_ridge_loo(run: Run) -> Arrays:
    from sklearn.linear_model import RidgeCV

    model = timed_fit(run, partial(RidgeCV, run.settings["alphas"], store_cv_results=True))
    return {"alpha": np.ravel(model.alpha_), "errors": model.cv_results_.mean(axis=0)}


def scikit_learn_ridge_folds(run: Run) -> Arrays:
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import GridSearchCV

    grid, scoring = {"alpha": run.settings["alphas"]}, "neg_mean_squared_error"
    search = partial(
        GridSearchCV, Ridge(), grid, scoring=scoring, cv=run.settings["folds"], n_jobs=run.n_jobs
    )
    model = timed_fit(run, search)
    errors = -model.cv_results_["mean_test_score"]
    return {"alpha": np.ravel(model.best_params_["alpha"]), "errors": errors}


def scikit_learn_lasso_cv(run: Run) -> Arrays:
    from sklearn.linear_model import ElasticNetCV

    options = {"l1_ratio": run.settings["l1_ratio"], "cv": run.settings["folds"]}
    model = timed_fit(run, partial(ElasticNetCV, **options, n_jobs=run.threads))
    return coefficients(model) | {"alpha": np.ravel(model.alpha_), "alphas": model.alphas_}


def lasso_grid(x: Vector, y: Vector, eps: float) -> Vector:
    return np.asarray(np.abs((y - y.mean()) @ x).max() / len(y) * np.geomspace(1, eps, 100))


def glmnet_lasso_cv(run: Run) -> Arrays:
    alphas = lasso_grid(*inputs(run), eps=1e-3)
    fit = glmnet.fit(run, "gaussian", alphas, thresh=1e-7, folds=run.settings["folds"])
    return {"slopes": fit["slopes"][0], "alpha": fit["fitted"], "alphas": alphas}


def glmnet_path(run: Run) -> Arrays:
    alphas = lasso_grid(*inputs(run), eps=run.settings["eps"])
    fit = glmnet.fit(run, "gaussian", alphas, thresh=1e-12)
    return {"slopes": fit["slopes"], "alphas": fit["fitted"]}


def statsmodels_quantile(run: Run) -> Arrays:
    """scikit-learn's linear program takes minutes at this size."""
    from statsmodels.api import QuantReg, add_constant

    x, y = inputs(run)
    fitted = run.time(lambda: QuantReg(y, add_constant(x)).fit(run.settings["quantile"])).params
    return {"slopes": fitted[1:], "intercept": fitted[:1]}


def pinball_loss(run: Run, result: Arrays) -> float:
    (x, y), quantile = inputs(run), run.settings["quantile"]
    errors = y - x @ result["slopes"] - result["intercept"]
    return float(np.maximum(quantile * errors, (quantile - 1) * errors).mean())


def predictions(module: str, run: Run) -> Arrays:
    x, y = inputs(run)
    model = importlib.import_module(module).LinearRegression().fit(x, y)
    batches = x[:, None] if run.settings["one_by_one"] else [x]
    return {"predictions": np.concatenate(run.time(lambda: [model.predict(b) for b in batches]))}


def timed_path(run: Run, walk: Callable[[Vector, Vector, Vector], Vector]) -> Arrays:
    """Times `walk(x, centred y, alphas)`, with the column-major layout that these peers want."""

    def work() -> Arrays:
        x, y = np.asfortranarray(run.data["x"]), run.data["y"] - run.data["y"].mean()
        alphas = lasso_grid(x, y, run.settings["eps"])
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


def objective(run: Run, result: Arrays) -> float:
    """The weighted mean squared error, plus the penalty on the same scale."""
    (x, y), slopes = inputs(run), result["slopes"].astype(np.float64)
    weights = run.data.get("weights", np.ones(len(y)))
    error = np.average((y - x @ slopes - result["intercept"]) ** 2, weights=weights)
    alpha, share = run.settings["alpha"], run.settings["l1_ratio"]
    if run.settings["model"] == "Ridge":
        alpha /= weights.sum()
    return float(error + alpha * (2 * share * np.abs(slopes).sum() + (1 - share) * slopes @ slopes))


def least_error(_: Run, result: Arrays) -> float:
    return float(result["errors"].min())


def worst_gap(run: Run, slopes: Vector, alphas: Vector) -> float:
    """The largest duality gap of these elastic nets, over the objective with no slopes."""
    x, y = run.data["x"], run.data["y"] - run.data["y"].mean()
    residuals = y - slopes @ x.T
    residuals -= residuals.mean(axis=1, keepdims=True)
    share = run.settings.get("l1_ratio", 1)
    penalties, ridges = len(y) * alphas * share, len(y) * alphas * (1 - share)
    squares = (residuals**2).sum(axis=1) + ridges * (slopes**2).sum(axis=1)
    pulls = residuals @ x - ridges[:, None] * slopes
    shrink = np.minimum(1, penalties / np.abs(pulls).max(axis=1))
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
        job="fit",
        settings={"model": "LinearRegression", "alpha": 0, "l1_ratio": 0},
        peers=[onedal(), sklearn()],
        quality=Quality("MSE", objective, agree("slopes", "intercept", absolute=tolerance)),
        **options,
    )


def fit(
    name: str,
    data: partial[Arrays],
    peers: list[Peer],
    model: str,
    alpha: float,
    l1_ratio: float = 0,
) -> Workload:
    """A fit of the sweep. Iterative peers are asked for about six digits of the objective."""
    target = "target" if data.func is recipes.sparse else "y"
    return Workload(
        name=name,
        job="fit",
        data=data,
        settings={"model": model, "alpha": alpha, "l1_ratio": l1_ratio, "target": target},
        peers=peers,
        quality=Quality("objective", objective, no_higher(relative=1e-10)),
        sweep=True,
    )


def ridge_cv(name: str, folds: int | None = None, **options: Any) -> Workload:  # noqa: ANN401
    searches = with_and_without_jobs("scikit-learn", scikit_learn_ridge_folds)
    return Workload(
        name=name,
        job="ridge-cv",
        settings={"alphas": np.geomspace(1e5, 1e-2, 20 if folds else 100).tolist(), "folds": folds},
        peers=searches if folds else [Peer("scikit-learn", scikit_learn_ridge_loo)],
        quality=Quality("left-out MSE", least_error, agree("alpha", "errors", relative=1e-8)),
        **options,
    )


def lasso_cv(name: str, l1_ratio: float = 1, **options: Any) -> Workload:  # noqa: ANN401
    others = [] if options.get("sweep") else glmnet.peer(glmnet_lasso_cv)
    return Workload(
        name=name,
        job="lasso-cv",
        settings={"folds": 5, "l1_ratio": l1_ratio},
        peers=[Peer("scikit-learn", scikit_learn_lasso_cv), *others],
        quality=Quality("relative gap", chosen_gap, same_grid_and_no_larger_gap),
        **options,
    )


def lasso_path(name: str, **options: Any) -> Workload:  # noqa: ANN401
    return Workload(
        name=name,
        job="lasso-path",
        settings={"eps": 0.01, "adelie_tol": 1e-12},
        peers=[
            Peer("adelie", adelie_path, "legacy"),
            Peer("celer", celer_path, "legacy"),
            *glmnet.peer(glmnet_path),
        ],
        quality=Quality("relative gap", path_gap, same_grid_and_small_gap),
        **options,
    )


def predict(name: str, data: partial[Arrays], *, one_by_one: bool) -> Workload:
    def error(run: Run, result: Arrays) -> float:
        return float(np.mean((run.data["y"] - result["predictions"]) ** 2))

    return Workload(
        name=name,
        job="predict",
        data=data,
        settings={"one_by_one": one_by_one},
        peers=[
            Peer("oneDAL", partial(predictions, "sklearnex.linear_model")),
            Peer("scikit-learn", partial(predictions, "sklearn.linear_model")),
        ],
        quality=Quality("MSE", error, agree("predictions", absolute=1e-8)),
        sweep=True,
    )


def data(rows: int, columns: int, **options: Any) -> partial[Arrays]:  # noqa: ANN401
    return partial(recipes.linear, rows=rows, columns=columns, **options)


def sparse(rows: int, columns: int) -> partial[Arrays]:
    return partial(recipes.sparse, rows=rows, columns=columns, per_row=40)


def uneven(rows: int, columns: int) -> Arrays:
    """Weighted rows. A third of the columns are skewed, and a third are indicators."""
    arrays = recipes.linear(rows, columns)
    x = arrays["x"]
    x[:, 0::3], x[:, 1::3] = np.exp(x[:, 0::3]), x[:, 1::3] > 1
    return arrays | {"weights": np.random.default_rng(1).exponential(size=rows)}


def diabetes() -> Arrays:
    """The progress of 442 patients, from ten measurements and their products."""
    from sklearn.datasets import load_diabetes
    from sklearn.preprocessing import PolynomialFeatures, scale

    x, y = load_diabetes(return_X_y=True)
    return {"x": scale(PolynomialFeatures(include_bias=False).fit_transform(x)), "y": y}


TALL, WIDE = data(200_000, 100), data(1_000, 5_000, order="F")
UNEVEN = partial(uneven, rows=200_000, columns=60)
DESCENT = [sklearn(tol=1e-3, precompute=True)]
SCREENED = [sklearn(tol=1e-3), single("celer", "celer", tol=1e-3)]

# A fit on tall data makes no copy of X, so each bound is a quarter of one.
WORKLOADS = [
    ols("ols", data=data(500_000, 100), goal=4, memory_bound=100e6),
    ridge_cv("ridge-loo", data=data(50_000, 300), must=20, goal=40, memory_bound=30e6),
    lasso_cv("lasso-cv-tall", data=data(100_000, 200), must=8, goal=15, memory_bound=40e6),
    lasso_path("lasso-path-wide", data=data(500, 20_000, nonzero=100), must=2, goal=4),
    ols("ols-small", data=data(100, 10), sweep=True),
    ols("ols-narrow", data=data(2_000_000, 8), sweep=True),
    ols("ols-broad", data=data(10_000, 1_000), sweep=True),
    ols("ols-by-column", data=data(200_000, 100, order="F"), sweep=True),
    ols("ols-f32", tolerance=1e-3, data=data(200_000, 100, dtype="float32"), sweep=True),
    ols("ols-weighted", data=UNEVEN, sweep=True),
    fit("ols-sparse", sparse(100_000, 1_000), [sklearn(tol=1e-4)], "LinearRegression", 0),
    fit("ridge", TALL, [onedal(), sklearn()], "Ridge", 1),
    fit("ridge-wide", WIDE, [sklearn()], "Ridge", 1),
    fit("ridge-sparse", sparse(100_000, 20_000), [sklearn(tol=1e-4)], "Ridge", 1),
    ridge_cv("ridge-cv", folds=5, data=data(20_000, 50), sweep=True),
    ridge_cv("ridge-loo-wide", data=data(500, 10_000), sweep=True),
    fit("lasso", TALL, DESCENT, "Lasso", 0.01, 1),
    fit("lasso-wide", WIDE, SCREENED, "Lasso", 0.1, 1),
    fit("lasso-sparse", sparse(20_000, 10_000), SCREENED, "Lasso", 2e-4, 1),
    fit("elastic-net-weighted", UNEVEN, DESCENT, "ElasticNet", 0.01, 0.5),
    lasso_cv("lasso-cv-small", data=data(100, 10), sweep=True),
    lasso_cv("lasso-cv-square", data=data(500, 400), sweep=True),
    lasso_cv("lasso-cv-diabetes", data=partial(diabetes), sweep=True),
    lasso_cv("elastic-net-cv", l1_ratio=0.5, data=data(20_000, 50), sweep=True),
    lasso_path("lasso-path-by-column", data=WIDE, sweep=True),
    Workload(
        name="quantile",
        data=data(100_000, 20),
        settings={"quantile": 0.9},
        peers=[Peer("statsmodels", statsmodels_quantile)],
        quality=Quality("pinball loss", pinball_loss, no_higher(relative=1e-9)),
        sweep=True,
    ),
    predict("linear-predict", TALL, one_by_one=False),
    predict("linear-predict-one", data(1_000, 100), one_by_one=True),
]
