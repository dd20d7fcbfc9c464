"""The ways in: pipelines, cross-validation, searches, model files, `Experiment` and the command.

Each is timed beside the Python that does the same, and most beside our own steps called by hand.
The command and its twin are timed with starting their process; a peer, never with starting Python.
"""

import io
import pickle
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from peers import recipes
from peers.families.boosting import QUANTIZED
from peers.real import flights_path
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, no_higher, with_and_without_jobs

Untyped = Any  # A value from a library that has no type information.
NUMBERS = ["month", "day", "sched_dep_time", "dep_delay", "distance"]
CATEGORIES = ["carrier", "origin", "dest"]
ROUNDS = 100


def delays(rows: int | None = None) -> Arrays:
    """Flights as the `text` of a CSV file, every fourth marked `test`, and their delays `y`."""
    import pandas as pd

    table = pd.read_csv(flights_path()).dropna(subset="arr_delay")
    table = table.sample(frac=1, random_state=0)[:rows]
    table["side"] = np.where(np.arange(len(table)) % 4 == 0, "test", "train")
    names = ["month", "day", "sched_dep_time", "dep_delay", "distance", "carrier", "origin", "dest"]
    text = table[[*names, "arr_delay", "side"]].to_csv(index=False).encode()
    return {"text": np.frombuffer(text, dtype=np.uint8), "y": table["arr_delay"].to_numpy()}


def rmse(predicted: Untyped, truth: Untyped) -> Arrays:
    return {"rmse": np.array([np.sqrt(np.mean((predicted - np.asarray(truth)) ** 2))])}


def scaled_ridge() -> Untyped:
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), Ridge())


def pipeline(run: Run) -> Arrays:
    x, y, estimator = run.data["x"], run.data["y"], scaled_ridge()
    return rmse(run.time(lambda: estimator.fit(x, y).predict(x)), y)


def one_row(run: Run) -> Arrays:
    x, y = run.data["x"], run.data["y"]
    model = scaled_ridge().fit(x, y)
    return rmse(np.ravel(run.time(lambda: [model.predict(row[None]) for row in x])), y)


def cross_validate(run: Run) -> Arrays:
    from sklearn.model_selection import cross_val_score

    score = partial(
        cross_val_score, scaled_ridge(), scoring="neg_root_mean_squared_error", n_jobs=run.n_jobs
    )
    return {"rmse": -run.time(lambda: score(run.data["x"], run.data["y"])).mean(keepdims=True)}


def search(run: Run) -> Arrays:
    from sklearn.model_selection import GridSearchCV

    grid = {"ridge__alpha": run.settings["alphas"]}
    estimator = GridSearchCV(
        scaled_ridge(), grid, scoring="neg_root_mean_squared_error", n_jobs=run.n_jobs
    )
    x, y = run.data["x"], run.data["y"]
    return rmse(run.time(lambda: estimator.fit(x, y)).predict(x), y)


def ols_on_table(run: Run) -> Arrays:
    """oneDAL on a data frame of the training rows, which are three in four."""
    import pandas as pd
    from sklearnex.linear_model import LinearRegression

    x, y = run.data["x"], run.data["y"]
    is_train = np.arange(len(y)) % 4 > 0
    frame, targets = pd.DataFrame(x[is_train]), y[is_train]
    return rmse(run.time(lambda: LinearRegression().fit(frame, targets)).predict(x[::4]), y[::4])


def network(run: Run) -> Arrays:
    """As many layers, units and passes as ours, on standardized columns."""
    from sklearn.neural_network import MLPRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    layers = MLPRegressor(
        hidden_layer_sizes=(64, 64, 64),
        batch_size=256,
        max_iter=run.settings["epochs"],
        random_state=0,
    )
    estimator = make_pipeline(StandardScaler(), layers)
    model = run.time(lambda: estimator.fit(run.data["x"], run.data["target"]))
    return rmse(model.predict(run.data["x_test"]), run.data["target_test"])


def stack(run: Run) -> Arrays:
    from sklearn.ensemble import StackingRegressor
    from sklearn.linear_model import LinearRegression, Ridge
    from sklearn.tree import DecisionTreeRegressor

    members = [("ridge", Ridge()), ("tree", DecisionTreeRegressor(max_depth=8))]
    estimator = StackingRegressor(members, LinearRegression(), n_jobs=run.n_jobs)
    model = run.time(lambda: estimator.fit(run.data["x"], run.data["target"]))
    return rmse(model.predict(run.data["x_test"]), run.data["target_test"])


def model_file(run: Run) -> Arrays:
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(max_features=5, n_jobs=run.threads, random_state=0)
    forest.fit(run.data["x"], run.data["target"])
    loaded = run.time(lambda: pickle.loads(pickle.dumps(forest, pickle.HIGHEST_PROTOCOL)))
    return rmse(loaded.predict(run.data["x_test"]), run.data["target_test"])


def read(source: Untyped) -> Untyped:
    import polars as pl

    return pl.read_csv(source, schema_overrides=dict.fromkeys(CATEGORIES, pl.Categorical))


def cells(frame: Untyped) -> Untyped:
    """The numbers, and then a code for each category."""
    import polars as pl

    return frame.select(*NUMBERS, pl.col(CATEGORIES).to_physical()).to_numpy()


def fit_table(run: Run, frame: Untyped) -> Untyped:
    import lightgbm as lgb
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    x, y = cells(frame), frame["arr_delay"].to_numpy()
    numbers, codes = list(range(len(NUMBERS))), list(range(len(NUMBERS), x.shape[1]))
    if run.settings["model"] == "boost":
        data = lgb.Dataset(x, y, categorical_feature=codes)
        mode = QUANTIZED if run.settings.get("quantized") else {}
        return lgb.train({"num_threads": run.threads, "verbose": -1} | mode, data, ROUNDS)
    encoder = OneHotEncoder(handle_unknown="ignore")
    steps = make_column_transformer((StandardScaler(), numbers), (encoder, codes))
    return make_pipeline(steps, Ridge()).fit(x, y)


def fit_and_score(run: Run, frame: Untyped) -> Arrays:
    sides = [frame.filter(side=side) for side in ("train", "test")]
    model = fit_table(run, sides[0])
    return [rmse(model.predict(cells(side)), side["arr_delay"]) for side in sides][1]


def experiment(run: Run) -> Arrays:
    frame = read(io.BytesIO(run.data["text"].tobytes()))
    fit_and_score(run, frame[:100])  # for the imports, before the clock starts
    return run.time(lambda: fit_and_score(run, frame))


def written(run: Run) -> Path:
    path = Path(run.outputs, "input.csv")
    path.write_bytes(run.data["text"].tobytes())
    return path


def command_fit(run: Run) -> Arrays:
    path = written(run)
    fit_and_score(run, read(path)[:100])  # for the imports, before the clock starts
    return run.time(lambda: fit_and_score(run, read(path)))


def command_predict(run: Run) -> Arrays:
    import lightgbm as lgb
    import polars as pl

    path, saved, output = written(run), Path(run.outputs, "model"), Path(run.outputs, "output.csv")
    frame = read(path)  # kept, so that the categories keep their codes
    fit_table(run, frame.filter(side="train")).save_model(saved)

    def work() -> None:
        predicted = lgb.Booster(model_file=saved).predict(
            cells(read(path)), num_threads=run.threads
        )
        pl.DataFrame({"prediction": predicted}).write_csv(output)

    run.time(work)
    return rmse(pl.read_csv(output)["prediction"].to_numpy()[::4], run.data["y"][::4])


def peers(work: Callable[[Run], Arrays], *, is_booster: bool) -> list[Peer]:
    def quantized(run: Run) -> Arrays:
        return work(replace(run, settings=run.settings | {"quantized": True}))

    if is_booster:
        fits = [] if work is command_predict else [Peer("LightGBM quantized", quantized)]
        return [*fits, Peer("LightGBM", work)]
    if work in (cross_validate, search, stack):
        return with_and_without_jobs("scikit-learn", work)
    return [Peer("oneDAL" if work is ols_on_table else "scikit-learn", work)]


def workload(
    name: str, work: Callable[[Run], Arrays], data: partial[Arrays], **settings: object
) -> Workload:
    is_booster = settings.get("model") == "boost"
    # Ridge has one answer, which the peer's iterative solver nears. Other models only resemble.
    resembles = work in (model_file, network, stack)
    tolerance = 0.01 if is_booster or resembles else 1e-4
    return Workload(
        name=name,
        job=work.__name__,
        data=data,
        settings=settings,
        peers=peers(work, is_booster=is_booster),
        quality=Quality("RMSE", lambda _, out: out["rmse"][0], no_higher(relative=tolerance)),
        must=1 if work is model_file else 2,
        by_hand=not resembles and work is not ols_on_table,
        sweep=True,
    )


LARGE = partial(recipes.linear, rows=200_000, columns=50)
SMALL = partial(recipes.linear, rows=100, columns=10)
ALPHAS = [0.01, 1.0, 100.0, 10_000.0]

WORKLOADS = [
    workload("pipeline", pipeline, LARGE),
    workload("pipeline-100-rows", pipeline, SMALL),
    workload("pipeline-one-row", one_row, partial(recipes.linear, rows=1000, columns=20)),
    workload("cross-validate", cross_validate, LARGE),
    workload("cross-validate-100-rows", cross_validate, SMALL),
    workload("grid-search", search, partial(LARGE, rows=50_000), alphas=ALPHAS),
    workload("grid-search-100-rows", search, SMALL, alphas=ALPHAS),
    workload("stack", stack, partial(recipes.trees, rows=20_000, test_rows=20_000)),
    workload("network", network, partial(recipes.trees, rows=50_000, test_rows=20_000), epochs=10),
    workload("model-file", model_file, partial(recipes.trees, rows=10_000, test_rows=20_000)),
    workload("experiment-ols", ols_on_table, partial(recipes.linear, rows=300_000, columns=150)),
    workload("experiment-ridge", experiment, partial(delays), model="ridge"),
    workload("experiment-boost", experiment, partial(delays), model="boost"),
    workload("experiment-100-rows", experiment, partial(delays, rows=100), model="ridge"),
    workload("command-ridge", command_fit, partial(delays), model="ridge"),
    workload("command-boost", command_fit, partial(delays), model="boost"),
    workload("command-predict", command_predict, partial(delays), model="boost"),
]
