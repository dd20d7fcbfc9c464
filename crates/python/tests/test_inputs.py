"""The same values give the same model, however they are held."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import metrics

import fitwright as fw


@pytest.fixture
def xy():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 4)).round(1).astype("f4") * (rng.uniform(size=(300, 4)) < 0.7)
    return x.astype(float), x @ [1.0, -2.0, 0.0, 0.5] + rng.normal(size=300)


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), offset=1).reshape(x.shape)


LAYOUTS = [
    np.asfortranarray,
    np.ndarray.tolist,
    unaligned,
    lambda x: x.astype("f4"),
    lambda x: x.astype(">f8"),
    lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    lambda x: x[::-1].copy()[::-1],
    sparse.csr_array,
    sparse.csc_matrix,
    sparse.coo_array,
    pd.DataFrame,
    lambda x: pd.DataFrame(x).add_prefix("c"),
    pl.DataFrame,
]


@pytest.mark.parametrize("dtype", ["f8", "i8", "M8[us]", "m8[us]"])
def test_a_column_may_lie_at_any_address(dtype):
    values, y = (np.arange(40) * 10**11).astype(dtype), np.arange(40.0)
    moved = np.frombuffer(b"\0" + values.tobytes(), dtype, offset=1)
    frames = [pd.DataFrame({"a": a, "b": ["u", "v"] * 20}, copy=False) for a in (values, moved)]
    model = fw.TreeRegressor().fit(frames[1], y)
    assert (model.predict(frames[0]) == model.predict(frames[1])).all()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_least_squares(xy, layout):
    x, y = xy
    due = np.linalg.lstsq(np.c_[x, np.ones(len(x))], y)[0]
    model = fw.Ols().fit(layout(x), y)
    np.testing.assert_allclose(model.coef_, due[:-1], atol=1e-6)
    np.testing.assert_allclose(model.predict(layout(x)), x @ due[:-1] + due[-1], atol=1e-5)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_floats_are_not_copied(dtype):
    x = np.random.default_rng(0).normal(size=(70_000, 20)).astype(dtype)
    y, model = x[:, 0].astype(float), fw.Ridge()
    tracemalloc.start()
    predicted = model.fit(x[:, ::2], y).predict(x[:, ::2])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10
    np.testing.assert_allclose(predicted, y, atol=1e-3)


@pytest.fixture
def mixed():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "town": rng.choice(np.array(["Åre", "Bern", None]), 400),
            "shop": pd.Categorical(rng.choice([10, 20, 30], 400)),
            "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 2000, 400), "h"),
            "open": rng.uniform(size=400) < 0.5,
            "size": pd.array(
                np.where(rng.uniform(size=400) < 0.1, None, rng.integers(0, 9, 400)), "Int64"
            ),
        }
    )
    y = 3.0 * frame.town.isna() + 2.0 * (frame.shop == 20) + (frame.when.dt.hour < 6) + frame.open
    return frame, y


@pytest.mark.parametrize("estimator", [fw.BoostRegressor(), fw.Ridge(0.01)], ids=repr)
def test_tables_keep_categories_dates_and_gaps(mixed, estimator):
    frame, y = mixed
    model = estimator.fit(frame[:300], y[:300])
    due = model.predict(frame)
    assert np.abs(due - y)[300:].mean() < 0.3
    assert model.feature_names_in_.tolist() == frame.columns.tolist()
    arrow = pa.Table.from_pandas(frame)
    text = frame.astype({"shop": int, "town": object}).assign(extra=1).iloc[:, ::-1]
    for same in (arrow, pl.from_pandas(frame.astype({"shop": str})), text):
        np.testing.assert_array_equal(model.predict(same), due)
    np.testing.assert_allclose(estimator.fit(arrow[:300], y[:300]).predict(frame), due)


def test_a_step_keeps_what_it_does_not_change(mixed):
    frame, _ = mixed
    out = fw.Imputer().fit_transform(frame)
    assert set(out.town) == {"Åre", "Bern"}
    assert (out.when == frame.when).all()
    assert out["size"].notna().all()


@pytest.mark.parametrize("labels", [["b", "a"], [7, -1], [True, False], ["2", "10"], [2.0, 1.0]])
def test_labels_come_back_as_they_were_given(xy, labels, tmp_path):
    x, y = xy
    y = np.array(labels)[(y > 0).astype(int)]
    model = fw.TreeClassifier(class_weight={labels[0]: 2}).fit(x, pd.Series(y))
    assert (model.predict(x) == y).mean() > 0.95
    model.save(tmp_path / "model.fw")
    assert fw.load(tmp_path / "model.fw").predict(x).tolist() == model.predict(x).tolist()


def test_weights_are_copies_and_validation_rows_stop_a_booster(xy):
    x, y = xy
    weights = np.arange(len(y)) % 3
    copies = fw.Ridge().fit(x.repeat(weights, axis=0), y.repeat(weights))
    np.testing.assert_allclose(fw.Ridge().fit(x, y, weights).coef_, copies.coef_)
    booster = fw.BoostRegressor(200, early_stopping=5)
    assert booster.fit(x, y, X_val=x, y_val=-y).n_estimators_ <= 1
    assert booster.fit(x, y, X_val=x, y_val=y).n_estimators_ > 100


def test_metrics_agree_with_scikit_learn(xy):
    x, y = xy
    weights, truth, p = np.abs(y), np.where(y > 0, "yes", "no"), 1 / (1 + np.exp(-x[:, 0]))
    said, ours = np.where(p > 0.5, "yes", "no"), fw.metrics
    pairs = [
        (
            ours.rmse(y, x[:, 0], sample_weight=weights),
            metrics.root_mean_squared_error(y, x[:, 0], sample_weight=weights),
        ),
        (
            ours.pinball_loss(y, x[:, 0], quantile=0.9),
            metrics.mean_pinball_loss(y, x[:, 0], alpha=0.9),
        ),
        (ours.f1(truth, said, average="yes"), metrics.f1_score(truth, said, pos_label="yes")),
        (ours.roc_auc(truth, p), metrics.roc_auc_score(truth, p)),
        (ours.log_loss(truth, np.c_[1 - p, p]), metrics.log_loss(truth, p)),
    ]
    for value, due in pairs:
        assert value == pytest.approx(due)


def test_bad_input_is_named(xy, tmp_path):
    x, y = xy
    with pytest.raises(ValueError, match="alpha") as caught:
        fw.Lasso(-1).fit(x, y)
    assert caught.value.setting == "alpha"
    with pytest.raises(ValueError, match="300 rows but 299"):
        fw.Ols().fit(x, y[1:])
    with pytest.raises(ValueError, match="`c3`"):
        fw.Ols().fit(pd.DataFrame(x).add_prefix("c"), y).predict(
            pd.DataFrame(x[:, :3]).add_prefix("c")
        )
    with pytest.raises(ValueError, match="none missing"):
        fw.Logistic().fit(x, pd.Series(["a", "b", None] * 100))
    with pytest.raises(TypeError, match="cannot be a setting"):
        fw.Conformal(print).fit(x, y)
    with pytest.raises(MemoryError):
        fw.Polynomial(12).fit_transform(np.ones((1000, 300)))
    with pytest.raises(FileNotFoundError):
        fw.load(tmp_path / "absent.fw")


def test_exposure_scales_the_prediction():
    x, claims, years = np.array([[0.0], [0], [1], [1]]), [1, 2, 6, 2], [2, 4, 1, 3]
    model = fw.Glm(family="poisson").fit(x, claims, exposure=years)
    np.testing.assert_allclose(model.predict(x), [0.5, 0.5, 2, 2], rtol=1e-6)
    np.testing.assert_allclose(model.predict(x, exposure=years), [1, 2, 2, 6], rtol=1e-6)
    frame = pd.DataFrame({"area": ["a", "a", "b", "b"], "years": years})
    model = fw.WithOffsets(fw.Glm(family="poisson"), exposure="years").fit(frame, claims)
    np.testing.assert_allclose(model.predict(frame), [1, 2, 2, 6], rtol=1e-6)


def test_a_recoded_column_is_refused_unless_allowed():
    frame = pd.DataFrame({"plan": ["basic", "full"] * 30})
    model = fw.TreeRegressor().fit(frame, [1.0, 9.0] * 30)
    recoded = pd.DataFrame({"plan": ["B", "F"] * 30})
    with pytest.raises(ValueError, match="plan"):
        model.predict(recoded)
    assert len(model.predict(recoded, allow_changed=["plan"])) == 60
