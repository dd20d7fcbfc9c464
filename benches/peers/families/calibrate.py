"""Calibrated probabilities and tuned thresholds, around a logistic regression."""

from functools import partial

from peers import recipes
from peers.run import Arrays, Run
from peers.workload import Quality, Workload, no_higher, no_lower, with_and_without_jobs

# The rows on which the model inside is fitted, where that is not timed.
FIRST_ROWS = 500


def calibrate(run: Run) -> Arrays:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.frozen import FrozenEstimator
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import KFold

    x, y, inner = run.data["x"], run.data["y"], LogisticRegression()
    model = CalibratedClassifierCV(
        inner, method=run.settings["method"], ensemble=False, n_jobs=run.n_jobs
    )
    if not run.settings["refit"]:
        # A frozen model still predicts fold by fold, and two plain folds cost least.
        frozen = FrozenEstimator(inner.set_params(tol=1e-8).fit(x[:FIRST_ROWS], y[:FIRST_ROWS]))
        model.set_params(estimator=frozen, cv=KFold(2))
        x, y = x[FIRST_ROWS:], y[FIRST_ROWS:]
    fit, predict = partial(model.fit, x, y), partial(model.predict_proba, run.data["x_test"])
    if run.settings["time"] == "predict":
        fit()
        return {"predicted": run.time(predict)}
    run.time(fit)
    return {"predicted": predict()}


def threshold(run: Run) -> Arrays:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import TunedThresholdClassifierCV

    tuned = TunedThresholdClassifierCV(LogisticRegression(), scoring="f1", n_jobs=run.n_jobs)
    model = run.time(lambda: tuned.fit(run.data["x"], run.data["y"]))
    return {"predicted": model.predict(run.data["x_test"])}


def log_loss(run: Run, result: Arrays) -> float:
    from sklearn.metrics import log_loss

    return float(log_loss(run.data["y_test"], result["predicted"]))


def f1(run: Run, result: Arrays) -> float:
    from sklearn.metrics import f1_score

    return float(f1_score(run.data["y_test"], result["predicted"]))


def classes(rows: int, test_rows: int, count: int) -> Arrays:
    both = recipes.logistic(rows + test_rows, 8, count)
    x, y = both["x"], both["y"]
    return {"x": x[:rows], "y": y[:rows], "x_test": x[rows:], "y_test": y[rows:]}


def calibrating(name: str, data: partial[Arrays], method: str, **settings: object) -> Workload:
    # With a frozen model there are no fits to share out.
    peers = with_and_without_jobs("scikit-learn", calibrate)
    return Workload(
        name=name,
        job="calibrate",
        data=data,
        settings={"method": method, "refit": False, "time": "fit"} | settings,
        peers=peers if settings.get("refit") else peers[:1],
        quality=Quality("test log loss", log_loss, no_higher(relative=0.003)),
        sweep=True,
    )


BINARY = partial(classes, rows=500_000, test_rows=500_000, count=2)
TEN_CLASSES = partial(classes, rows=100_000, test_rows=100_000, count=10)
SMALL = partial(classes, rows=100, test_rows=10_000, count=2)
MIDDLING = partial(classes, rows=100_000, test_rows=100_000, count=2)

WORKLOADS = [
    calibrating("sigmoid", BINARY, "sigmoid"),
    calibrating("sigmoid-predict", BINARY, "sigmoid", time="predict"),
    calibrating("sigmoid-ten-classes", TEN_CLASSES, "sigmoid"),
    calibrating("sigmoid-100-rows", SMALL, "sigmoid", refit=True),
    calibrating("isotonic", BINARY, "isotonic"),
    calibrating("isotonic-predict", TEN_CLASSES, "isotonic", time="predict"),
    calibrating("isotonic-folds", MIDDLING, "isotonic", refit=True),
    calibrating("temperature", TEN_CLASSES, "temperature"),
    Workload(
        name="threshold",
        data=MIDDLING,
        peers=with_and_without_jobs("scikit-learn", threshold),
        quality=Quality("test F1", f1, no_lower(absolute=0.002)),
        sweep=True,
    ),
]
