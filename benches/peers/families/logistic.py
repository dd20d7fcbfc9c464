"""Logistic regression.

Each peer's `tol` is the loosest power of ten at which it comes as near to the optimum as the
workload asks, so that none is timed on digits that do not count. Where that would be very
slow or is out of reach, as for liblinear, which penalises the intercept, the peer stops short.
"""

import importlib
from functools import partial
from typing import Any

import numpy as np

from peers import glmnet, real, recipes
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, agree, no_higher, with_and_without_jobs


def features(run: Run) -> Any:  # noqa: ANN401 (an array or a SciPy matrix)
    return run.sparse("x") if run.settings.get("storage") == "sparse" else run.data["x"]


def objective(run: Run, result: Arrays) -> float:
    """The summed log loss plus the penalty."""
    from scipy.special import logsumexp

    slopes, y = result["slopes"].astype(np.float64), run.data["y"]
    scores = features(run) @ slopes.T + result["intercepts"]
    if scores.shape[1] == 1:
        scores = np.hstack([np.zeros_like(scores), scores])
    losses = logsumexp(scores, axis=1) - scores[np.arange(len(y)), y]
    loss = (losses * run.data.get("weights", 1)).sum()
    share = run.settings["l1_ratio"]
    penalty = share * np.abs(slopes).sum() + (1 - share) * (slopes**2).sum() / 2
    return float(loss + penalty / run.settings["c"])


def regression(*, intel: bool, **settings: object) -> Any:  # noqa: ANN401 (peers have no types)
    module = importlib.import_module("sklearnex.linear_model" if intel else "sklearn.linear_model")
    return module.LogisticRegression(**settings, max_iter=10_000, random_state=0)


def scikit_learn(solver: str, tol: float, run: Run, intel: bool = False) -> Arrays:
    x, y = features(run), run.data["y"]
    penalty = {"C": run.settings["c"], "l1_ratio": run.settings["l1_ratio"]}
    estimator = regression(intel=intel, solver=solver, tol=tol, **penalty)
    model = run.time(lambda: estimator.fit(x, y, run.data.get("weights")))
    return {"slopes": model.coef_, "intercepts": model.intercept_}


def sklearn(solver: str, tol: float) -> Peer:
    return Peer(solver, partial(scikit_learn, solver, tol))


def onedal(solver: str, tol: float) -> Peer:
    return Peer(f"oneDAL-{solver}", partial(scikit_learn, solver, tol, intel=True))


def cyanure(tol: float) -> Peer:
    def work(run: Run) -> Arrays:
        from cyanure.estimators import Classifier

        x, y = features(run), run.data["y"]
        estimator = Classifier(
            loss="multiclass-logistic" if y.max() > 1 else "logistic",
            penalty="l1",
            lambda_1=1 / (run.settings["c"] * len(y)),
            tol=tol,
            n_threads=run.threads,
            verbose=False,
        )
        model = run.time(lambda: estimator.fit(x, y))
        return {
            "slopes": model.coef_.reshape(x.shape[1], -1).T,
            "intercepts": np.ravel(model.intercept_),
        }

    return Peer("cyanure", work, "legacy")


def glmnet_l1(run: Run) -> Arrays:
    penalty = 1 / (run.settings["c"] * len(run.data["y"]))
    return glmnet.fit(run, "multinomial", [penalty], thresh=1e-9)


def predictions(run: Run, *, intel: bool) -> Arrays:
    x = run.data["x"]
    model = regression(intel=intel, tol=1e-8).fit(x, run.data["y"])
    if run.settings["one_by_one"]:
        return {"predictions": np.ravel(run.time(lambda: [model.predict(r) for r in x[:, None]]))}
    return {"predictions": run.time(lambda: model.predict_proba(x))}


def accuracy(run: Run, result: Arrays) -> float:
    predicted = result["predictions"]
    return float(
        np.mean(run.data["y"] == (predicted.argmax(1) if predicted.ndim > 1 else predicted))
    )


def scikit_learn_cv(run: Run) -> Arrays:
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.model_selection import PredefinedSplit

    x, y = run.data["x"], run.data["y"]
    estimator = LogisticRegressionCV(
        Cs=run.settings["cs"],
        l1_ratios=[0],
        cv=PredefinedSplit(np.arange(len(y)) % 5),
        scoring="neg_log_loss",
        use_legacy_attributes=False,
        n_jobs=run.n_jobs,
    )
    model = run.time(lambda: estimator.fit(x, y))
    return {"loss": np.array([-model.scores_.mean(axis=0).max()])}


def words(rows: int, columns: int) -> Arrays:
    """The word counts of short messages, of which one in seven leans to other words."""
    from scipy.sparse import csr_matrix

    random = np.random.default_rng(0)
    y = random.random(rows) < 1 / 7
    offsets = np.append(0, np.cumsum(random.geometric(1 / 15, rows)))
    usual = 1 / (np.arange(columns) + 3)
    other = usual * random.lognormal(sigma=1.5, size=columns)
    draws = [random.choice(columns, offsets[-1], p=p / p.sum()) for p in (other, usual)]
    drawn = np.where(np.repeat(y, np.diff(offsets)), *draws)
    x = csr_matrix((np.ones(len(drawn)), drawn, offsets), shape=(rows, columns))
    x.sum_duplicates()
    return recipes.pack_sparse("x", x) | {"y": y.astype(np.int32)}


def uneven(rows: int, columns: int) -> Arrays:
    """Weighted rows of three classes. A third of the columns are skewed, a third indicators."""
    arrays = recipes.logistic(rows, columns, classes=3)
    x = arrays["x"]
    x[:, 0::3], x[:, 1::3] = np.exp(x[:, 0::3]), x[:, 1::3] > 1
    return arrays | {"weights": np.random.default_rng(1).exponential(size=rows)}


def predict(name: str, data: partial[Arrays], *, one_by_one: bool) -> Workload:
    return Workload(
        name=f"logistic-{name}",
        job="predict",
        data=data,
        settings={"one_by_one": one_by_one},
        peers=[
            Peer("oneDAL", partial(predictions, intel=True)),
            Peer("scikit-learn", partial(predictions, intel=False)),
        ],
        quality=Quality("accuracy", accuracy, agree("predictions", absolute=1e-4)),
        sweep=True,
    )


def fit(
    name: str,
    data: partial[Arrays],
    peers: list[Peer],
    ratios: tuple[float, float] | None = None,
    tolerance: float = 1e-8,
    memory_bound: float | None = None,
    **settings: str | float,
) -> Workload:
    """A single fit. One without `ratios`, its floor and goal, is part of the sweep."""
    must, goal = ratios or (2, None)
    return Workload(
        name=f"logistic-{name}",
        job="fit",
        data=data,
        settings={"c": 1.0, "l1_ratio": 0.0} | settings,
        peers=peers,
        quality=Quality("objective", objective, no_higher(relative=tolerance)),
        must=must,
        goal=goal,
        memory_bound=memory_bound,
        sweep=ratios is None,
    )


def smooth(onedal_tol: float) -> list[Peer]:
    """oneDAL tests the gradient of the summed loss, so its `tol` grows with the rows."""
    return [onedal("lbfgs", onedal_tol), sklearn("lbfgs", 1e-5)]


def dense(rows: int, columns: int, classes: int, **storage: str) -> partial[Arrays]:
    return partial(
        recipes.logistic, rows=rows, columns=columns, classes=classes, nonzero=20, **storage
    )


SPARSE = partial(recipes.sparse, rows=200_000, columns=50_000, per_row=40)
NEWTON = sklearn("newton-cholesky", 1e-3)
WORDS = partial(words, rows=5_500, columns=8_000)
LIBLINEAR = [sklearn("liblinear", 1e-4)]
# Bytes a cell: a copy would take 8, on top of the probabilities and the Hessian.
NO_COPY = 4

WORKLOADS = [
    fit(
        "l2",
        dense(100_000, 100, 10),
        [*smooth(1), onedal("newton-cg", 1e-5)],
        (4, 8),
        1e-8,
        1e7 * NO_COPY,
    ),
    fit(
        "l1",
        dense(20_000, 100, 5),
        [cyanure(1e-3), sklearn("saga", 1e-3), *glmnet.peer(glmnet_l1)],
        (3, 6),
        1e-7,
        2e6 * NO_COPY,
        c=0.05,
        l1_ratio=1,
    ),
    fit(
        "saga",
        dense(20_000, 100, 5),
        [sklearn("saga", 1e-3)],
        (2, 4),
        1e-7,
        2e6 * NO_COPY,
        c=0.05,
        l1_ratio=1,
        solver="saga",
    ),
    fit(
        "sparse",
        SPARSE,
        [sklearn("liblinear", 1e-3), cyanure(1e-2)],
        (2, 4),
        1e-6,
        l1_ratio=1,
        storage="sparse",
    ),
    fit("small", dense(100, 10, 2), [*smooth(1e-2), NEWTON]),
    fit("binary", dense(500_000, 50, 2), [*smooth(10), NEWTON]),
    fit("narrow", dense(1_000_000, 5, 3), [*smooth(10), NEWTON]),
    fit("float32", dense(100_000, 100, 10, dtype="float32"), smooth(1)),
    fit("by-column", dense(100_000, 100, 10, order="F"), smooth(1)),
    fit("many-classes", dense(20_000, 50, 100), smooth(0.1)),
    fit("binary-l1", dense(50_000, 200, 2), LIBLINEAR, c=0.01, l1_ratio=1),
    fit("wide-l1", dense(500, 10_000, 2), LIBLINEAR, c=0.1, l1_ratio=1),
    fit("wide", dense(1_000, 5_000, 2), [sklearn("lbfgs", 1e-7), sklearn("newton-cg", 1e-7)]),
    fit("weighted", partial(uneven, rows=100_000, columns=30), [sklearn("lbfgs", 1e-5), NEWTON]),
    fit("elastic-net", dense(20_000, 50, 3), [sklearn("saga", 1e-3)], c=0.05, l1_ratio=0.5),
    fit("sparse-l2", SPARSE, [sklearn("newton-cg", 1e-6)], storage="sparse"),
    fit("sparse-saga", SPARSE, [sklearn("saga", 1e-4)], storage="sparse", solver="saga"),
    fit("words", WORDS, [sklearn("newton-cg", 1e-6), *LIBLINEAR], storage="sparse"),
    fit("words-l1", WORDS, LIBLINEAR, l1_ratio=1, storage="sparse"),
    fit(
        "mnist",
        partial(real.mnist_scaled),
        [sklearn("lbfgs", 1e-4), onedal("lbfgs", 1e-4), sklearn("newton-cg", 1e-6)],
    ),
    fit(
        "khan",
        partial(real.khan),
        [sklearn("lbfgs", 1e-4), onedal("lbfgs", 1e-4), sklearn("newton-cg", 1e-6)],
    ),
    Workload(
        name="logistic-cv",
        job="cv",
        data=dense(20_000, 50, 3),
        settings={"cs": list(np.logspace(-4, 4, 10))},
        peers=with_and_without_jobs("scikit-learn", scikit_learn_cv),
        quality=Quality(
            "best log loss", lambda _, result: result["loss"][0], no_higher(relative=1e-4)
        ),
        sweep=True,
    ),
    predict("predict", dense(200_000, 50, 5), one_by_one=False),
    predict("predict-one", dense(1_000, 50, 5), one_by_one=True),
]
