"""Dask's arrays and data frames, on real clusters on loopback and with no cluster."""

import re
import subprocess
from contextlib import nullcontext

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Security
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

import fitwright as fw
from fitwright._dask.links import CommLink, SocketLink

SIZES = (700, 0, 1100, 1, 1199)


@pytest.fixture(params=["cluster", "no cluster"])
def anywhere(request):
    if request.param == "cluster":
        request.getfixturevalue("client")


@pytest.fixture(scope="module")
def table():
    """No partition of this table has all of any column's levels, or all the classes."""
    random, n = np.random.default_rng(1), 900
    place = np.arange(n)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(place * 28 // n, "D")
    frame = pd.DataFrame(
        {
            "size": random.normal(size=n),
            "late": np.where(place < 400, np.nan, random.normal(size=n)),
            # Alone, the first partition would take Namibia for a missing value.
            "country": np.array(["NA", "ZA", "DE", "FR", "GB"])[place * 5 // n],
            "shop": pd.Series(np.array([30, 4, 100])[place * 3 // n]).astype("category"),
            "note": pd.Series(random.choice(["a", "b"], n)).where(place >= 300),
            "is_new": random.random(n) < 0.5,
            # Alone, the first partition could have its months first.
            "day": days.strftime("%d/%m/%Y"),
        }
    )
    frame["y"] = frame["size"] + (frame.country == "NA") + place / 300 + random.normal(size=n)
    frame["label"] = np.array([10, 2, 33])[(place + random.integers(60, size=n)) // 320]
    frame["w"] = np.where(place // 100 == 3, 0, random.integers(1, 4, n)).astype(float)
    return frame


def partitioned(frame, ends=(0, 300, 300, 400, 650, 900)):
    """Each partition knows only its own categories."""

    def part(start, end):
        rows = frame.iloc[start:end]
        return rows.assign(shop=rows.shop.cat.remove_unused_categories())

    meta = dd.utils.clear_known_categories(frame.iloc[:0])
    return dd.from_map(part, ends[:-1], ends[1:], meta=meta, enforce_metadata=False)


def features(frame, *others):
    return frame.drop(columns=["y", "label", "w", *others])


@pytest.mark.parametrize(
    "booster",
    [fw.BoostRegressor(learning_rate=0.8), fw.BoostRegressor(4, loss="absolute", subsample=0.5)],
    ids=["early stopping", "sampled medians"],
)
def test_sorted_rows_give_the_bits_of_one_machine(booster, client, deal, sorted_rows, tmp_path):
    x, y = sorted_rows
    due = clone(booster).fit(x, y)
    model = clone(booster).fit(deal(client, x, SIZES), deal(client, y, (1000, 2000)))
    assert_array_equal(model.predict(x), due.predict(x))
    model.save(tmp_path / "m.fw")
    loaded = fw.load(tmp_path / "m.fw")
    assert (loaded.info()["spec"], loaded.info()["rows"]) == (due.info()["spec"], len(x))


def test_rows_stay_on_their_workers(client, deal, sorted_rows):
    def moved(dask_worker):
        return {key for entry in dask_worker.transfer_outgoing_log for key in entry["keys"]}

    x = deal(client, sorted_rows[0], SIZES).persist()
    fw.BoostRegressor(2).fit(x, sorted_rows[1])
    rows = {key for key in client.who_has() if "copy" in str(key) or x.name in str(key)}
    sent = set().union(*client.run(moved).values())
    assert rows and sent and not rows & sent


@pytest.mark.parametrize("protocol", ["tls", "tcp"], ids=["TLS", "through the event loop"])
def test_a_tree_of_workers_uses_only_the_cluster_s_connections(
    protocol, start_cluster, deal, sorted_rows, tmp_path, monkeypatch
):
    def ports():
        return {c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"}

    def watched(comm, check):
        links.append((type(comm).__name__.lower(), ports()))
        return (SocketLink if protocol == "tls" else CommLink)(comm, check)

    # Dask's other protocols, which need a `CommLink`, cannot be kept to loopback.
    monkeypatch.setattr("fitwright._dask.member.link_over", watched)
    options, links = {}, []
    if protocol == "tls":
        key, certificate = str(tmp_path / "key.pem"), str(tmp_path / "certificate.pem")
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost".split()  # noqa: SIM905
        subprocess.run([*request, "-keyout", key, "-out", certificate], check=True)
        files = {
            f"tls_{role}_{part}": file
            for role in ("client", "scheduler", "worker")
            for part, file in (("key", key), ("cert", certificate))
        }
        options["security"] = Security(require_encryption=True, tls_ca_file=certificate, **files)
    x, y = sorted_rows
    with start_cluster(n_workers=5, processes=False, protocol=protocol, **options) as client:
        before = ports()
        model = fw.BoostRegressor(3).fit(deal(client, x, (600,) * 5), y, client=client)
    assert links == [(protocol, before)] * 8 and {port.ip for port in before} == {"127.0.0.1"}
    assert_array_equal(model.predict(x), fw.BoostRegressor(3).fit(x, y).predict(x))


def test_a_frame_is_read_as_the_whole_table_is(anywhere, table):
    frame, x = partitioned(table), features(table)
    model = fw.BoostClassifier(5).fit(features(frame), frame.label, frame.w)
    due = fw.BoostClassifier(5).fit(x, table.label, table.w)
    assert_array_equal(model.classes_, [2, 10, 33], strict=True)
    assert_array_equal(model.predict_proba(x), due.predict_proba(x))
    assert_array_equal(model.predict_proba(x[:5]), due.predict_proba(x)[:5])
    assert model.info()["target"] == "label"

    lazy = frame.assign(predicted=model.predict(frame))
    assert_array_equal(lazy.predicted.compute(), due.predict(x))
    pd.testing.assert_frame_equal(
        model.predict_proba(frame).compute(),
        pd.DataFrame(due.predict_proba(x), columns=[2, 10, 33]),
    )


def test_no_categories_are_crossed(table):
    """In memory they are, from 1,000 rows on."""
    table = pd.concat([table] * 2, ignore_index=True)
    frame, x = dd.from_pandas(table, 3), features(table, "day")
    model = fw.BoostRegressor(5).fit(features(frame, "day"), frame.y)
    due = fw.Prepared(fw.BoostRegressor(5), derive=False).fit(x, table.y)
    assert_array_equal(model.predict(x), due.predict(x))


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (fw.Ridge(), "y"),
        (fw.LassoCv(cv=3, n_alphas=5, tol=1e-10), "y"),
        (fw.Pipeline([fw.Imputer(), fw.OneHot(), fw.StandardScaler()], fw.Ridge()), "y"),
        (fw.Logistic(tol=1e-10), "label"),
    ],
    ids=["ridge", "lasso path", "pipeline", "logistic"],
)
def test_linear_models_agree_with_one_machine(estimator, target, client, table):
    frame = partitioned(table)
    model = clone(estimator).fit(features(frame, "day"), frame[target], frame.w)
    # A partition with no weight is left out, and so has no say in the folds.
    table = table[table.w > 0]
    due = clone(estimator).fit(x := features(table, "day"), table[target], table.w)
    method = "predict" if target == "y" else "predict_proba"
    assert_allclose(getattr(model, method)(x), getattr(due, method)(x), atol=1e-6)
    score = model.score(frame, frame[target], frame.w)
    assert score == pytest.approx(model.score(x, table[target], table.w), abs=1e-12)


def test_a_poisson_model_takes_an_exposure(anywhere, table):
    years = np.linspace(0.1, 3, len(table))
    claims = np.random.default_rng(2).poisson(years * np.exp(table["size"] / 2))
    table = table.assign(years=years, claims=claims)
    frame, columns = partitioned(table), ["size", "country", "note"]
    glm = fw.Glm(family="poisson", tol=1e-10)
    model = clone(glm).fit(frame[columns], frame.claims, exposure=frame.years)
    due = glm.fit(table[columns], claims, exposure=years)
    assert model.coef_names_ == due.coef_names_
    assert_allclose(model.coef_, due.coef_, atol=1e-7)
    predicted = model.predict(frame, exposure=frame.years).compute()
    assert predicted.sum() == pytest.approx(claims.sum())


def test_steps_fit_and_transform_lazily(anywhere, table, sorted_rows):
    x = sorted_rows[0]
    scaled = fw.StandardScaler().fit_transform(da.from_array(x, (SIZES, 4)))
    assert_allclose(scaled.compute(), (x - x.mean(axis=0)) / x.std(axis=0), atol=1e-12)
    frame, rows = features(partitioned(table), "day"), features(table, "day")
    encoder = fw.OneHot().fit(frame)
    assert_array_equal(encoder.transform(frame).compute(), fw.OneHot().fit_transform(rows))
    assert list(encoder.transform(frame).columns) == list(encoder.get_feature_names_out())
    filled = fw.Imputer().fit_transform(frame).compute()
    assert filled.late[0] == pytest.approx(table.late.mean())
    assert list(filled.country) == list(table.country)
    wide = fw.OneHot(sparse=True).fit_transform(frame[["country"]]).compute()
    assert_array_equal(wide.toarray(), pd.get_dummies(table.country))


def test_a_fit_reads_a_step_s_lazy_rows_with_one_thread(sorted_rows):
    x, y = sorted_rows
    scaler, model = fw.StandardScaler(n_jobs=1).fit(x), fw.BoostRegressor(2, n_jobs=1)
    lazy = scaler.transform(da.from_array(x, (1000, 4)))
    due = clone(model).fit(scaler.transform(x), y).score(scaler.transform(x), y)
    assert model.fit(lazy, y).score(lazy, y) == pytest.approx(due)


def test_offsets_and_times_go_with_their_rows(anywhere, sorted_rows):
    x, y = sorted_rows
    given = {"offset": x[:, 1], "times": -np.arange(len(y))}
    due = fw.BoostRegressor(6, early_stopping=2).fit(x, y, **given)
    # The columns are cut as well, and the offsets are cut otherwise than the rows.
    lazy, offset = da.from_array(x, (1000, 3)), da.from_array(x[:, 1], 700)
    model = clone(due).fit(lazy, y, **given | {"offset": offset})
    predicted = model.predict(lazy, offset=offset)
    assert predicted.chunks == ((1000,) * 3,)
    assert_array_equal(predicted.compute(), due.predict(x, offset=x[:, 1]))


def test_predictions_are_lazy_and_outlast_a_refit(sorted_rows):
    def unreadable(block):
        raise OSError("read too early")

    x, y = sorted_rows
    model = fw.BoostClassifier(2).fit(x, np.where(y > 0, "up", "down"))
    never = da.from_array(x, (500, 4)).map_blocks(unreadable, meta=x[:0])
    assert model.predict_proba(never).shape == (3000, 2)
    lazy = da.from_array(x, (SIZES, 4))
    methods = ("predict", "predict_proba", "decision_function")
    results = [(getattr(model, name)(lazy), getattr(model, name)(x)) for name in methods]
    model.fit(x, y > 1)
    for result, due in results:
        assert_array_equal(result.compute(), due, strict=True)


def test_a_few_columns_of_parquet_files_keep_their_partitions(anywhere, table, tmp_path):
    dd.from_pandas(table, npartitions=6).to_parquet(tmp_path)
    frame, columns = dd.read_parquet(tmp_path), ["size", "late"]
    due = fw.BoostRegressor(3).fit(table[columns], table.y, offset=table.w)
    for y in (frame.y, table.y):
        model = clone(due).fit(frame[columns], y, offset=frame.w)
        assert_array_equal(model.predict(table), due.predict(table))
    for offset in (frame.w, table.w):
        predicted = model.predict(frame[columns], offset=offset).compute()
        assert_array_equal(predicted, due.predict(table, offset=table.w))


def test_partitions_that_do_not_repeat_are_refused():
    frame = dd.from_pandas(pd.DataFrame({"x": np.arange(99.0), "y": np.arange(99.0)}), 2)
    frame = frame.map_partitions(lambda part: part.sample(frac=1))
    with pytest.raises(ValueError, match="partition 0 gave other rows"):
        fw.BoostRegressor(2).fit(frame[["x"]], frame.y)


def test_partitions_that_do_not_match_are_refused(anywhere, table):
    frame, model = dd.from_pandas(table[["size", "y"]], 3), fw.BoostRegressor(2)
    cases = {
        "X has 3 partitions, but y has 2": (frame, frame.y.repartition(npartitions=2)),
        r"X has 900 rows, but y has the shape \(5,\)": (frame, table.y[:5]),
        "a partition of X has 300 rows, but that of y has": (frame, frame.y[frame.y > 0]),
        "the data has 0 rows": (frame[frame.y > 99], frame.y[frame.y > 99]),
    }
    for message, arguments in cases.items():
        with pytest.raises(ValueError, match=message):
            model.fit(*arguments)


@pytest.mark.parametrize(
    "estimator",
    [
        fw.ForestClassifier(5),
        fw.GridSearch(fw.BoostClassifier(3), {"max_leaves": [2, 3, 4]}, cv=StratifiedKFold(3)),
    ],
    ids=["forest", "search"],
)
def test_spread_work_gives_the_model_file_of_one_machine(estimator, client, table, tmp_path):
    for name, cluster in (("alone.fw", None), ("spread.fw", client)):
        model = clone(estimator).fit(features(table), table.label, table.w, client=cluster)
        model.save(tmp_path / name)
    assert (tmp_path / "alone.fw").read_bytes() == (tmp_path / "spread.fw").read_bytes()


def test_nothing_gathers_a_collection_in_silence(two_processes, sorted_rows):
    def forbidden(*_, **__):
        pytest.fail("a collection was computed")

    x, y = sorted_rows
    big_x, big_y, frame = da.from_array(x), da.from_array(y), dd.from_pandas(pd.DataFrame(x), 2)
    model, classifier = fw.BoostRegressor(2).fit(x, y), fw.BoostClassifier(2).fit(x, y > 0)
    search = fw.GridSearch(fw.Ridge(), {"alpha": [1, 2]})
    by_name = {
        r"`forest` cannot be fitted.*client=client": lambda: fw.ForestRegressor().fit(big_x, big_y),
        r"`grid-search` cannot be fitted.*client=client": lambda: search.fit(big_x, big_y),
        r"`knn` cannot be fitted.*X.compute": lambda: fw.KnnRegressor().fit(big_x, big_y),
        "`pca` cannot be fitted": lambda: fw.Pca(2).fit(big_x),
        "`knn` has no work to spread": lambda: fw.KnnRegressor().fit(x, y, client=two_processes),
        "takes no X_val": lambda: clone(model).fit(big_x, big_y, X_val=x, y_val=y),
    }
    collections = [
        *(
            lambda name=name: clone(model).fit(x, **{"y": y, name: big_y})
            for name in ("y", "sample_weight", "groups", "times", "offset", "exposure")
        ),
        lambda: clone(model).fit(x, y, X_val=big_x, y_val=y),
        lambda: clone(search).set_params(cv=StratifiedKFold()).fit(big_x, big_y),
        lambda: model.predict(x, offset=big_y),
        lambda: model.score(x, big_y),
        lambda: model.shap_values(big_x),
        lambda: classifier.predict_sets(frame),
        lambda: fw.TargetEncoder().fit(x, big_y),
        lambda: fw.StandardScaler().fit(x).set_output(transform="pandas").transform(big_x),
        lambda: next(fw.KFold(3).split(big_x)),
        lambda: fw.Experiment(frame, "y"),
        lambda: fw.metrics.rmse(big_y, y),
        lambda: fw.metrics.rmse(y, frame[0]),
        lambda: fw.metrics.rmse(y, y, sample_weight=big_y),
    ]
    with dask.config.set(scheduler=forbidden):
        for message, call in by_name.items():
            with pytest.raises(ValueError, match=message):
                call()
        for call in collections:
            with pytest.raises(TypeError, match="Dask collection"):
                call()


def test_the_manual_s_page_runs(client, root, tmp_path, monkeypatch):
    """On the tests' own cluster, since starting another takes seconds."""
    page = (root / "docs/large-data.md").read_text(encoding="utf-8")
    program = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    program = program.replace('"crates/', f'"{root.as_posix()}/crates/')
    program = re.sub(r"Client\(.*?\)", "running", program)
    monkeypatch.chdir(tmp_path)
    exec(program, names := {"__name__": "__main__", "running": nullcontext(client)})
    predicted = pd.read_parquet("predicted")
    assert len(predicted) == 344 and (predicted.predicted == predicted.species).mean() > 0.95
    assert fw.load("penguins.fw").info()["rows"] == 344 and names["search"].best_params_
