"""Gradient boosting: single fits and searches."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from peers import recipes
from peers.real import flights, mnist
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, no_higher

Untyped = Any  # A value from a library that has no type information.
QUANTIZED: dict[str, Any] = {"use_quantized_grad": True, "force_row_wise": True}


def word_counts(rows: int, columns: int, per_row: int) -> Arrays:
    """Sparse counts of words as frequent as 1/(rank + 10), and two classes that depend on them."""
    from scipy.sparse import csr_matrix

    random = np.random.default_rng(0)
    frequency = 1 / (np.arange(columns) + 10)
    slopes = 2 * random.standard_normal(columns) * (random.random(columns) < 0.1)
    arrays: Arrays = {}
    for suffix in ("", "_test"):
        drawn = random.choice(columns, size=rows * per_row, p=frequency / frequency.sum())
        x = csr_matrix((np.ones(len(drawn)), drawn, np.arange(rows + 1) * per_row), (rows, columns))
        x.sum_duplicates()
        signal = x @ slopes - per_row * np.average(slopes, weights=frequency)
        arrays |= recipes.pack_sparse(f"x{suffix}", x)
        arrays[f"y{suffix}"] = (signal + random.logistic(size=rows) > 0).astype(np.int32)
    return arrays


def many_classes(rows: int, columns: int, classes: int) -> Arrays:
    """Overlapping normal clouds, one for each class."""
    random = np.random.default_rng(0)
    centres = 0.6 * random.standard_normal((classes, columns))
    arrays: Arrays = {}
    for suffix in ("", "_test"):
        y = random.integers(classes, size=rows, dtype=np.int32)
        x = centres[y] + random.standard_normal((rows, columns))
        arrays |= {f"x{suffix}": x.astype(np.float32), f"y{suffix}": y}
    return arrays


def coded(rows: int, levels: tuple[int, ...]) -> Arrays:
    """Columns of so many whole numbers, the low ones the commonest, each with its own effect."""
    random = np.random.default_rng(0)
    effects = [2 * random.standard_normal(count) / np.sqrt(len(levels)) for count in levels]
    arrays: Arrays = {}
    for suffix in ("", "_test"):
        x = (random.random((rows, len(levels))) ** 2 * levels).astype(np.int32)
        terms = np.column_stack([effect[codes] for effect, codes in zip(effects, x.T, strict=True)])
        signal = terms.sum(axis=1) + terms[:, 0] * terms[:, 1]
        y = signal - np.median(signal) + random.logistic(size=rows) > 0
        arrays |= {f"x{suffix}": x.astype(np.float32), f"y{suffix}": y.astype(np.int32)}
    return arrays


def skewed(rows: int) -> Arrays:
    """`recipes.trees` with long tails, a half of every column zero and a twentieth missing."""
    random, arrays = np.random.default_rng(0), recipes.trees(rows)
    for name in ("x", "x_test"):
        arrays[name] = np.expm1(3 * np.maximum(arrays[name], 0))
        arrays[name][random.random(arrays[name].shape) < 0.05] = np.nan
    return arrays


def shifted(rows: int) -> Arrays:
    """`recipes.trees` with its step moved off zero, where LightGBM always has the edge of a bin."""
    arrays = recipes.trees(rows)
    return arrays | {name: arrays[name] + np.float32(0.37) for name in ("x", "x_test")}


def weighted(rows: int) -> Arrays:
    """`recipes.trees` with log-normal weights `w`."""
    return recipes.trees(rows) | {"w": np.random.default_rng(0).lognormal(sigma=0.7, size=rows)}


def amounts(rows: int, kind: str = "any", test_rows: int = 100_000, dtype: str = "f4") -> Arrays:
    """`recipes.trees` with its score as the target: as it is, as counts or as positive sizes."""
    random, arrays = np.random.default_rng(0), recipes.trees(rows, 28, test_rows, dtype)
    for suffix in ("", "_test"):
        score = arrays.pop(f"target{suffix}")
        size = np.exp(score / 4)
        y = {"any": score, "counts": random.poisson(size), "sizes": size}[kind]
        arrays[f"y{suffix}"] = y.astype(np.float64)
    return arrays


def diabetes() -> Arrays:
    from sklearn.datasets import load_diabetes

    x, y = load_diabetes(return_X_y=True)
    return {"x": x, "y": y}


def features(run: Run, name: str) -> Untyped:
    return run.sparse(name) if run.settings.get("sparse") else run.data[name]


def n_classes(run: Run) -> int:
    """The number of classes, or 0 for regression."""
    return 0 if "loss" in run.settings else int(run.data["y"].max()) + 1


def lightgbm_settings(run: Run) -> dict[str, Any]:
    classes = n_classes(run)
    return {
        "objective": run.settings.get("loss", "binary" if classes == 2 else "multiclass"),
        "alpha": run.settings.get("alpha", 0.9),
        # Its default damps the steps of the Poisson loss, which would cost it accuracy.
        "poisson_max_delta_step": 1e-9,
        "num_class": classes if classes > 2 else 1,
        "learning_rate": run.settings["rate"],
        "lambda_l2": run.settings["l2"],
        "num_threads": run.threads,
        "verbose": -1,
    }


def lightgbm(run: Run, **mode: object) -> Arrays:
    import lightgbm as lgb

    x, y = features(run, "x"), run.data["y"]
    settings = lightgbm_settings(run) | mode | {"num_leaves": run.settings["leaves"]}
    categories = run.settings.get("categories", "auto")

    def fit() -> Untyped:
        data = lgb.Dataset(x, y, weight=run.data.get("w"), categorical_feature=categories)
        return lgb.train(settings, data, run.settings["rounds"])

    return {"predicted": run.time(fit).predict(features(run, "x_test"))}


def xgboost(run: Run) -> Arrays:
    import xgboost as xgb

    x, y, classes = features(run, "x"), run.data["y"], n_classes(run)
    settings = {
        "objective": {0: "reg:squarederror", 2: "binary:logistic"}.get(classes, "multi:softprob"),
        "num_class": classes if classes > 2 else 0,
        "grow_policy": "lossguide",
        "max_depth": 0,
        "max_leaves": run.settings["leaves"],
        "eta": run.settings["rate"],
        "lambda": run.settings["l2"],
        "nthread": run.threads,
    }
    categories, weights = run.settings.get("categories", []), run.data.get("w")
    types = ["c" if column in categories else "q" for column in range(x.shape[1])]
    matrix = partial(
        xgb.QuantileDMatrix, weight=weights, feature_types=types, enable_categorical=True
    )
    model = run.time(lambda: xgb.train(settings, matrix(x, y), run.settings["rounds"]))
    return {"predicted": model.inplace_predict(features(run, "x_test"))}


def predict(run: Run, *, converted: bool) -> Arrays:
    """Times only prediction, by LightGBM's model or by oneDAL's conversion of it."""
    import lightgbm as lgb

    settings = lightgbm_settings(run) | {"num_leaves": run.settings["leaves"]}
    model = lgb.train(settings, lgb.Dataset(run.data["x"], run.data["y"]), run.settings["rounds"])
    work: Untyped = partial(model.predict, num_threads=run.threads)
    if converted:
        from daal4py.mb import convert_model

        work = convert_model(model).predict_proba
    return {"predicted": run.time(lambda: work(run.data["x_test"]))}


def predict_one(run: Run) -> Arrays:
    """Row by row through the quickest entry of LightGBM's C interface, with nothing converted."""
    import ctypes as c

    import lightgbm as lgb

    settings = lightgbm_settings(run) | {"num_leaves": run.settings["leaves"]}
    model = lgb.train(settings, lgb.Dataset(run.data["x"], run.data["y"]), run.settings["rounds"])
    x, library, config = run.data["x_test"], vars(lgb.basic)["_LIB"], c.c_void_p()
    # Ordinary predictions by all rounds, from f64.
    library.LGBM_BoosterPredictForMatSingleRowFastInit(
        model._handle, 0, 0, -1, 1, x.shape[1], b"num_threads=1", c.byref(config)
    )
    predicted, length = np.zeros(len(x)), c.byref(c.c_int64())
    call = library.LGBM_BoosterPredictForMatSingleRowFast
    places = [
        (c.c_void_p(row.ctypes.data), c.c_void_p(predicted[at:].ctypes.data))
        for at, row in enumerate(x)
    ]
    run.time(lambda: [call(config, row, length, out) for row, out in places])
    return {"predicted": predicted}


def lightgbm_stopping(run: Run, **mode: object) -> Arrays:
    """Its defaults, with the rounds chosen on a tenth of the rows."""
    import lightgbm as lgb

    x, y = run.data["x"], run.data["y"]
    settings = {"objective": "binary", "num_threads": run.threads, "verbose": -1} | mode
    cut = len(y) // 10

    def fit() -> Untyped:
        data = lgb.Dataset(x[cut:], y[cut:])
        watched = [data.create_valid(x[:cut], y[:cut])]
        return lgb.train(settings | {"early_stopping_round": 30}, data, 5000, watched)

    return {"predicted": run.time(fit).predict(run.data["x_test"])}


def lightgbm_cv(run: Run, **mode: object) -> Arrays:
    """One run for each size of tree, read at each number of rounds."""
    import lightgbm as lgb

    x, y, rounds = run.data["x"], run.data["y"], np.array(run.settings["rounds"])
    fold_of_row = np.arange(len(y)) % run.settings["folds"]
    tests = [fold_of_row == fold for fold in range(run.settings["folds"])]
    folds = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
    metric = "binary_logloss" if n_classes(run) else "rmse"

    def search() -> Untyped:
        data = lgb.Dataset(x, y)
        losses = []
        for leaves in run.settings["leaves"]:
            settings = lightgbm_settings(run) | mode | {"num_leaves": leaves, "metric": metric}
            curves = lgb.cv(settings, data, int(rounds.max()), folds=folds)
            losses.append(np.array(curves[f"valid {metric}-mean"])[rounds - 1])
        return np.concatenate(losses)

    return {"losses": run.time(search)}


def log_loss(run: Run, result: Arrays) -> float:
    y, predicted = run.data["y_test"], result["predicted"]
    if predicted.ndim == 1:
        predicted = np.column_stack([1 - predicted, predicted])
    return float(-np.log(predicted[np.arange(len(y)), y]).mean())


def rmse(run: Run, result: Arrays) -> float:
    return float(np.sqrt(np.mean((result["predicted"] - run.data["y_test"]) ** 2)))


def own_loss(run: Run, result: Arrays) -> float:
    """The mean of the loss that was minimised; half the deviance, under a log link."""
    from scipy.special import huber, kl_div

    y, p, alpha = run.data["y_test"], result["predicted"], run.settings.get("alpha", 0.0)
    losses: dict[str, Callable[[], Untyped]] = {
        "l1": lambda: np.abs(y - p),
        "huber": lambda: huber(alpha, y - p),
        "quantile": lambda: np.maximum(alpha * (y - p), (alpha - 1) * (y - p)),
        "poisson": lambda: kl_div(y, p),
        "gamma": lambda: np.log(p / y) + y / p - 1,
    }
    return float(losses[run.settings["loss"]]().mean())


def best_loss(_: Run, result: Arrays) -> float:
    return float(result["losses"].min())


def within(share: float, name: str, measure: Callable[[Run, Arrays], float]) -> Quality:
    return Quality(name, measure, no_higher(relative=share))


def swept(
    name: str, data: partial[Arrays], *peers: Peer, job: str = "fit", **settings: object
) -> Workload:
    """A sweep workload: LightGBM's default tree, twice as fast and as good."""
    measures = {None: ("test log loss", log_loss), "l2": ("test RMSE", rmse)}
    loss = str(settings["loss"]) if "loss" in settings else None
    return Workload(
        name=name,
        job=job,
        data=data,
        settings={"rounds": 100, "leaves": 31, "rate": 0.1, "l2": 1.0} | settings,
        peers=list(peers or LIGHTGBM),
        quality=within(0.01, *measures.get(loss, ("test loss", own_loss))),
        sweep=True,
    )


def both_modes(name: str, work: Callable[..., Arrays]) -> list[Peer]:
    """LightGBM with quantized gradients, which is usually its faster way, and with plain ones."""
    return [Peer(f"{name} quantized", partial(work, **QUANTIZED)), Peer(name, work)]


LIGHTGBM = both_modes("LightGBM", lightgbm)
LIGHTGBM_CV = both_modes("lightgbm.cv", lightgbm_cv)
XGBOOST = Peer("XGBoost", xgboost)
FIT = {"leaves": 63, "rate": 0.1, "l2": 0.0}

WORKLOADS = [
    Workload(
        name="boost",
        job="fit",
        data=partial(recipes.trees, rows=1_000_000),
        settings=FIT | {"rounds": 100},
        peers=[*LIGHTGBM, XGBOOST],
        quality=within(0.003, "test log loss", log_loss),
        must=2.5,
        must_with_avx512=4,
        goal=5,
        memory_bound=1_000_000 * (2 * 28 + 40),
    ),
    Workload(
        name="boost-flights",
        job="fit",
        data=partial(flights),
        settings=FIT | {"rounds": 300, "loss": "l2", "categories": [6, 7, 8]},
        peers=[*LIGHTGBM, XGBOOST],
        quality=within(0.01, "test RMSE", rmse),
        must=2.5,
        must_with_avx512=4,
        goal=5,
    ),
    Workload(
        name="boost-predict",
        job="predict",
        data=partial(recipes.trees, rows=100_000, test_rows=200_000),
        settings=FIT | {"rounds": 100},
        peers=[
            Peer("oneDAL", partial(predict, converted=True)),
            Peer("LightGBM", partial(predict, converted=False)),
        ],
        quality=within(0.01, "test log loss", log_loss),
        must=2,
        goal=4,
    ),
    Workload(
        name="boost-search",
        job="search",
        data=partial(recipes.trees, rows=50_000),
        settings=FIT | {"rounds": [100, 200, 400], "leaves": [15, 63], "folds": 3},
        peers=LIGHTGBM_CV,
        quality=within(0.005, "best log loss", best_loss),
        must=2.5,
        must_with_avx512=4,
        goal=5,
    ),
    Workload(
        name="small-search",
        job="search",
        data=partial(diabetes),
        settings=FIT
        | {
            "rounds": [100, 500, 1000],
            "leaves": [2],
            "rate": 0.03,
            "folds": 10,
            "loss": "l2",
        },
        peers=LIGHTGBM_CV,
        quality=within(0.01, "best RMSE", best_loss),
        must=5,
        goal=10,
    ),
    swept("boost-100-rows", partial(recipes.trees, rows=100)),
    swept("boost-ten-classes", partial(mnist), rounds=20),
    swept("boost-50-classes", partial(many_classes, 20_000, 20, 50), *LIGHTGBM, XGBOOST, rounds=10),
    swept("boost-wide", partial(recipes.trees, 10_000, 2000, 10_000), rounds=10),
    swept("boost-5000-columns", partial(recipes.trees, 1000, 5000, 5000), rounds=10),
    swept("boost-sparse", partial(word_counts, 100_000, 50_000, 40), sparse=True, rounds=30),
    swept(
        "boost-many-categories",
        partial(coded, 200_000, (5000, 1000, 300, 100, 50, 20, 10, 5)),
        categories=list(range(8)),
    ),
    swept("boost-few-values", partial(coded, 150_000, (2, 3, 5, 8) * 10)),
    swept("boost-skewed", partial(skewed, 100_000), *LIGHTGBM, XGBOOST),
    swept("boost-shifted", partial(shifted, 300_000), leaves=63, l2=0.0),
    swept("boost-weights", partial(weighted, 100_000), *LIGHTGBM, XGBOOST, weighted=True),
    swept(
        "boost-f64-by-column",
        partial(recipes.trees, 100_000, dtype="float64", order="F"),
        *LIGHTGBM,
        XGBOOST,
    ),
    swept("boost-absolute", partial(amounts, 100_000), loss="l1"),
    swept("boost-huber", partial(amounts, 100_000), loss="huber", alpha=2.0),
    swept("boost-quantile", partial(amounts, 100_000), loss="quantile", alpha=0.9),
    swept("boost-poisson", partial(amounts, 100_000, "counts"), loss="poisson"),
    swept("boost-gamma", partial(amounts, 100_000, "sizes"), loss="gamma"),
    swept(
        "boost-defaults",
        partial(recipes.trees, 100_000),
        *both_modes("LightGBM", lightgbm_stopping),
        rounds=None,
    ),
    swept(
        "boost-predict-one",
        partial(amounts, 20_000, test_rows=20_000, dtype="f8"),
        Peer("LightGBM", predict_one),
        job="predict-one",
        loss="l2",
        rounds=300,
    ),
]
