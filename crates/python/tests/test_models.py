"""Saved models, explanations, experiments and the manual's page."""

import io
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fitwright as fw


def command(*arguments):
    line = [sys.executable, "-m", "fitwright", *map(str, arguments)]
    return subprocess.run(line, check=True, capture_output=True, text=True).stdout


def probabilities(model_file, data_file):
    text = command("predict", model_file, data_file, "--proba")
    return pd.read_csv(io.StringIO(text), float_precision="round_trip").filter(like="proba_").values


@pytest.mark.parametrize("estimator", [fw.BoostClassifier(10), fw.Logistic()], ids=repr)
def test_the_command_predicts_the_same_bits(estimator, penguins, penguins_file, tmp_path):
    model = estimator.fit(penguins.drop(columns="species"), penguins.species)
    model.save(tmp_path / "m.fw")
    np.testing.assert_array_equal(
        probabilities(tmp_path / "m.fw", penguins_file), model.predict_proba(penguins)
    )
    info = json.loads(command("info", tmp_path / "m.fw", "--json"))
    assert (info["target"], info["rows"]) == ("species", 344)
    assert type(fw.load(tmp_path / "m.fw")) is type(estimator)


def test_the_command_s_model_predicts_the_same_bits(penguins, penguins_file, tmp_path):
    settings = ["--model", "forest", "--set", "n_estimators=5", "--save", tmp_path / "m.fw"]
    command("fit", penguins_file, "--target", "species", *settings)
    model = fw.load(tmp_path / "m.fw")
    assert isinstance(model, fw.ForestClassifier)
    assert model.n_estimators == 5
    np.testing.assert_array_equal(
        probabilities(tmp_path / "m.fw", penguins_file), model.predict_proba(penguins)
    )


def test_shap_values_add_up_and_plot(penguins):
    import matplotlib
    import shap

    matplotlib.use("agg")
    x, y = penguins.dropna().drop(columns="body_mass_g"), penguins.dropna().body_mass_g
    model = fw.BoostRegressor(20).fit(x, y)
    explanation = model.explain(x)
    assert explanation.feature_names == x.columns.tolist()
    np.testing.assert_allclose(
        explanation.values.sum(1) + explanation.base_values, model.predict(x)
    )
    shap.plots.beeswarm(explanation, show=False)
    shap.plots.waterfall(explanation[0], show=False)


def test_the_export_predicts_alike():
    import onnxruntime

    x = np.random.default_rng(0).normal(size=(200, 3))
    model = fw.Pipeline([fw.StandardScaler()], fw.Ridge()).fit(x, x @ [1, 2, 3])
    session = onnxruntime.InferenceSession(model.to_onnx())
    exported = session.run(None, {session.get_inputs()[0].name: x})[0]
    np.testing.assert_allclose(exported.ravel(), model.predict(x), atol=1e-9)


def test_a_network_after_arithmetic_exports_alike():
    import onnxruntime

    rng = np.random.default_rng(0)
    x = np.c_[rng.normal(size=(1500, 2)), rng.integers(2, size=1500)]
    y = x[:, 0] * x[:, 1] + x[:, 2]
    x[::9, 0] = np.nan
    model = fw.Pipeline([fw.Arithmetic()], fw.MlpRegressor(width=8, epochs=3)).fit(x, y)
    session = onnxruntime.InferenceSession(model.to_onnx())
    new = np.r_[3 * x[:200], np.zeros((1, 3))]
    exported = session.run(None, {session.get_inputs()[0].name: new})[0]
    np.testing.assert_allclose(exported.ravel(), model.predict(new), atol=1e-9)


def test_a_bag_of_residual_models_exports_alike():
    import onnxruntime

    x = np.random.default_rng(0).normal(size=(200, 2))
    residual = fw.Residual(fw.Ols(), fw.TreeRegressor(max_depth=2))
    model = fw.Bagged(fw.Prepared(residual)).fit(x, 9 * x[:, 0] + (x[:, 1] > 0))
    session = onnxruntime.InferenceSession(model.to_onnx())
    exported = session.run(None, {session.get_inputs()[0].name: 2 * x})[0]
    np.testing.assert_allclose(exported.ravel(), model.predict(2 * x), atol=1e-5)


def test_intervals_cover_their_share():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(6000, 2))
    y = x[:, 0] + rng.normal(size=6000)
    lower, upper = (
        fw.Conformal(fw.Ols(), coverage=0.8).fit(x[:3000], y[:3000]).predict_interval(x[3000:]).T
    )
    assert ((lower <= y[3000:]) & (y[3000:] <= upper)).mean() == pytest.approx(0.8, abs=0.04)


def test_an_experiment_is_the_command_s(penguins, penguins_file):
    due = json.loads(
        command("fit", penguins_file, "-t", "body_mass_g", "-m", "ridge", "--seed", "3", "--json")
    )
    for data in (penguins, penguins_file):
        run = fw.Experiment(data, "body_mass_g", random_state=3).fit(fw.Ridge())
        assert run.scores["test"] == pytest.approx(due["scores"]["test"])
    rows = pd.DataFrame(run.predictions())
    np.testing.assert_array_equal(rows.prediction, run.model.predict(penguins.iloc[rows.row]))
    assert "&lt;svg" in run._repr_html_()
    board = fw.Experiment(penguins, "species").compare(["baseline", fw.TreeClassifier()])
    assert board.to_dict()["leaderboard"][0]["model"] == "tree"


def test_the_manual_s_page_runs(root, tmp_path, monkeypatch):
    page = (root / "docs/python.md").read_text(encoding="utf-8")
    program = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    monkeypatch.chdir(tmp_path)
    exec(program.replace('"crates/', f'"{root.as_posix()}/crates/'), {})
    assert (tmp_path / "penguins.fw").exists()
