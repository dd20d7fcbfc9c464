"""Stores small LightGBM and XGBoost models, with rows and those libraries' own answers to them.

The rows have missing values, zeros, unseen levels, and every threshold with its neighbours.
"""

import json
import re
from pathlib import Path
from typing import Any

import lightgbm as lgb
import numpy as np
import pandas as pd
import xgboost as xgb
from numpy.typing import NDArray

FOLDER = Path(__file__).parents[2] / "crates/import/tests/data"
ROWS = 400
SHOPS = [f"shop {number}" for number in range(40)]
RANDOM = np.random.default_rng(0)


def table() -> pd.DataFrame:
    """`gappy` has missing values, `whole` has none, and `spiky` is often zero."""
    return pd.DataFrame(
        {
            "gappy": np.where(RANDOM.random(ROWS) < 0.2, np.nan, RANDOM.normal(size=ROWS)),
            "whole": RANDOM.normal(size=ROWS),
            "spiky": RANDOM.integers(-2, 3, ROWS) * 0.1,
            "shop": pd.Categorical(
                RANDOM.choice(np.array([*SHOPS, None]), ROWS), categories=SHOPS[::-1]
            ),
            "zip": pd.Categorical(RANDOM.choice([90210, 2134, 10001], ROWS)),
        }
    )


TABLE = table()
NUMBERS = ["gappy", "whole", "spiky"]
SIGNAL = (
    TABLE.gappy.fillna(2.0)
    + TABLE.whole
    + 2.0 * (TABLE.spiky == 0)
    + 2.0 * (TABLE.shop.cat.codes % 3 == 0)
    - 2.0 * (TABLE.zip == 2134)
).to_numpy()
TARGETS = {
    "real": SIGNAL,
    "positive": np.exp(SIGNAL / 3),
    "share": 1 / (1 + np.exp(-SIGNAL)),
    "two": (SIGNAL > 1.5).astype(int),
    "pair": np.c_[SIGNAL, SIGNAL],
    "three": np.digitize(SIGNAL, [0, 2]),
}


def codes(frame: pd.DataFrame) -> NDArray[np.float64]:
    """The table as a matrix whose categories hold codes."""
    coded = frame.assign(shop=frame.shop.cat.codes, zip=frame.zip.cat.codes).astype(float)
    coded[["shop", "zip"]] = coded[["shop", "zip"]].replace(-1, np.nan)
    return np.array(coded)


def probes(splits: set[tuple[int, float]], unseen: bool) -> pd.DataFrame:
    """Some rows as they are, and then some with one value replaced."""
    changes = [(column, value) for column in range(3) for value in (np.nan, 0.0, 1e-36)]
    for column, threshold in sorted(splits):
        single = np.float32(threshold)
        halfway = (float(single) + float(np.nextafter(single, np.float32(-np.inf)))) / 2
        for value in (threshold, halfway):
            changes += [(column, np.nextafter(value, to)) for to in (-np.inf, value, np.inf)]
    rows = TABLE.sample(12 + len(changes), replace=True, random_state=1).reset_index(drop=True)
    for row, (column, value) in enumerate(changes, 12):
        rows.iloc[row, column] = value
    if unseen:
        rows["shop"] = rows.shop.cat.add_categories("new")
        rows.loc[:2, "shop"] = "new"
    return rows


def spelt(rows: pd.DataFrame | NDArray[np.float64]) -> list[str]:
    cells = pd.DataFrame(rows).astype(object).to_numpy()
    return [",".join("" if pd.isna(cell) else str(cell) for cell in row) for row in cells]


def store(
    name: str,
    rows: pd.DataFrame | NDArray[np.float64],
    answers: object,
    shap: object,
    **more: object,
) -> None:
    """`shap` has, for each row and output, a value for each column and then the base."""
    case = {"rows": spelt(rows), "answers": np.ravel(np.asarray(answers)).tolist(), **more}
    if shap is not None:
        case["shap"] = np.ravel(np.asarray(shap)[:4]).tolist()
    (FOLDER / f"{name}.case").write_text(json.dumps(case, separators=(",", ":")) + "\n")


def lightgbm_case(name: str, target: str, form: str = "frame", **given: object) -> None:
    params: dict[str, Any] = {
        "num_leaves": 7,
        "min_data_per_group": 3,
        "cat_smooth": 1,
        "verbose": -1,
    }
    params |= given
    ordered = pd.CategoricalDtype([90210, 2134, 10001], ordered=True)
    shape: Any = {
        "frame": lambda rows: rows,
        "ordered": lambda rows: rows.assign(zip=rows.zip.astype(int).astype(ordered)),
        "matrix": codes,
    }[form]
    declared: Any = [3, 4] if form == "matrix" else "auto"
    data = lgb.Dataset(shape(TABLE), TARGETS[target], categorical_feature=declared)
    model = lgb.train(params | {"num_threads": 1, "learning_rate": 0.5}, data, 2)
    text = model.model_to_string()
    # Of the hundred lines of parameters, only this one is read.
    text = re.sub(r"(?m)^\[(?!categorical_feature).*\]\n", "", text)
    (FOLDER / f"{name}.txt").write_text(text)
    if name.startswith("refused"):
        return
    nodes = model.trees_to_dataframe()
    nodes = nodes[(nodes.decision_type == "<=") & nodes.split_feature.notna()]
    places = [model.feature_name().index(column) for column in nodes.split_feature]
    splits = {(at, float(t)) for at, t in zip(places, nodes.threshold, strict=True) if at < 3}
    rows = shape(probes({split for split in splits if split[1] < 1e30}, unseen=True))
    # LightGBM's contributions leave out these two factors.
    is_plain = "sigmoid" not in params and "boosting" not in params and params.get("num_class") != 2
    shap = model.predict(rows, pred_contrib=True) if is_plain else None
    levels = {"shop": SHOPS[::-1], "zip": ["90210", "2134", "10001"]} if form == "ordered" else {}
    store(name, rows, model.predict(rows), shap, levels=levels)


def xgboost_case(name: str, target: str, form: str = "frame", **settings: object) -> None:
    def matrix(rows: pd.DataFrame, label: NDArray[Any] | None = None) -> xgb.DMatrix:
        if form == "matrix":
            kinds = ["q", "q", "q", "c", "c"]
            return xgb.DMatrix(codes(rows), label, feature_types=kinds, enable_categorical=True)
        if form == "accents":
            rows = rows.assign(shop=rows.shop.cat.rename_categories({SHOPS[5]: "caf\xe9"}))
        return xgb.DMatrix(
            rows[NUMBERS] if form == "numbers" else rows, label, enable_categorical=True
        )

    params: dict[str, Any] = {"max_depth": 3, "nthread": 1, "verbosity": 0} | settings
    model = xgb.train(params, matrix(TABLE, TARGETS[target]), 2)
    saved = model.save_raw("json")
    (FOLDER / f"{name}.json").write_bytes(saved)
    if name.startswith("refused"):
        return
    if form != "numbers":
        (FOLDER / f"{name}.ubj").write_bytes(model.save_raw("ubj"))
    booster = json.loads(saved)["learner"]["gradient_booster"]
    splits = {
        (column, float(np.float32(threshold)))
        for tree in booster.get("gbtree", booster)["model"]["trees"]
        for column, threshold, left in zip(
            tree["split_indices"], tree["split_conditions"], tree["left_children"], strict=True
        )
        if left != -1 and column < 3
    }
    rows = probes(splits, unseen=form == "matrix")
    model.set_param("objective", params["objective"].replace("softmax", "softprob"))
    shap = None if params.get("num_class") == 2 else model.predict(matrix(rows), pred_contribs=True)
    given = {"matrix": codes(rows), "numbers": rows[NUMBERS]}.get(form, rows)
    store(name, given, model.predict(matrix(rows)), shap)


def stopped_early() -> None:
    model = xgb.XGBClassifier(n_estimators=4, max_depth=2, early_stopping_rounds=2, n_jobs=1)
    x, y = TABLE[NUMBERS], TARGETS["two"]
    model.fit(x, y, eval_set=[(x, 1 - y)], verbose=False)
    model.save_model(FOLDER / "xgboost-stopped.json")
    store("xgboost-stopped", x[:20], model.predict_proba(x[:20])[:, 1], None)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for objective in ["regression", "regression_l1", "huber", "fair", "quantile", "mape"]:
        lightgbm_case(f"lightgbm-{objective}", "real", objective=objective, num_leaves=4)
    for objective in ["poisson", "gamma", "tweedie"]:
        lightgbm_case(f"lightgbm-{objective}", "positive", objective=objective, num_leaves=4)
    lightgbm_case("lightgbm-cross_entropy", "share", objective="cross_entropy")
    lightgbm_case("lightgbm-binary", "two", objective="binary", num_leaves=15)
    lightgbm_case("lightgbm-sigmoid", "two", objective="binary", sigmoid=0.7)
    lightgbm_case("lightgbm-multiclass", "three", objective="multiclass", num_class=3)
    lightgbm_case("lightgbm-multiclass-2", "two", objective="multiclass", num_class=2)
    lightgbm_case("lightgbm-codes", "real", "matrix", num_leaves=15)
    lightgbm_case("lightgbm-ordered", "real", "ordered", num_leaves=15)
    lightgbm_case("lightgbm-zeros", "real", zero_as_missing=True, num_leaves=15)
    lightgbm_case("lightgbm-no-missing", "real", use_missing=False)
    lightgbm_case("lightgbm-stump", "real", min_gain_to_split=1e9)
    lightgbm_case("lightgbm-dart", "real", boosting="dart", drop_rate=1.0, skip_drop=0.0)
    lightgbm_case(
        "lightgbm-forest", "two", objective="binary", boosting="rf", subsample=0.6, subsample_freq=1
    )
    lightgbm_case("refused-linear_tree", "real", linear_tree=True, num_leaves=2)
    lightgbm_case("refused-sqrt", "real", reg_sqrt=True, num_leaves=2)
    lightgbm_case(
        "refused-multiclassova", "three", objective="multiclassova", num_class=3, num_leaves=2
    )

    for objective, target in [
        ("reg:squaredlogerror", "positive"),
        ("reg:pseudohubererror", "share"),
        ("reg:absoluteerror", "real"),
        ("count:poisson", "positive"),
        ("reg:gamma", "positive"),
        ("reg:tweedie", "positive"),
        ("reg:logistic", "share"),
        ("binary:logitraw", "two"),
    ]:
        name = "xgboost-" + objective.split(":")[1]
        xgboost_case(name, target, "numbers", objective=objective, max_depth=2)
    squared: dict[str, Any] = {"objective": "reg:squarederror"}
    xgboost_case(
        "xgboost-quantile", "real", "numbers", objective="reg:quantileerror", quantile_alpha=0.8
    )
    xgboost_case("xgboost-squarederror", "real", max_depth=4, **squared)
    xgboost_case("xgboost-codes", "real", "matrix", **squared)
    xgboost_case("xgboost-binary", "two", objective="binary:logistic", base_score=0.2)
    xgboost_case("xgboost-softprob", "three", objective="multi:softprob", num_class=3, max_depth=2)
    xgboost_case("xgboost-softmax-2", "two", "numbers", objective="multi:softmax", num_class=2)
    xgboost_case("xgboost-dart", "real", "numbers", booster="dart", rate_drop=1.0, **squared)
    xgboost_case("xgboost-forest", "real", "numbers", num_parallel_tree=2, subsample=0.6, **squared)
    xgboost_case("xgboost-pruned", "real", "numbers", tree_method="exact", gamma=60, **squared)
    stopped_early()
    small: dict[str, Any] = {"max_depth": 1}
    xgboost_case("refused-gblinear", "real", "numbers", booster="gblinear")
    xgboost_case("refused-hinge", "two", "numbers", objective="binary:hinge", **small)
    xgboost_case("refused-pairwise", "two", "numbers", objective="rank:pairwise", **small)
    xgboost_case("refused-num_target", "pair", "numbers", **small)
    xgboost_case("refused-ASCII", "real", "accents", **small)
    vectors: dict[str, Any] = {
        "objective": "multi:softprob",
        "num_class": 3,
        "multi_strategy": "multi_output_tree",
    }
    xgboost_case("refused-multi_output_tree", "three", "numbers", **vectors, **small)


if __name__ == "__main__":
    main()
