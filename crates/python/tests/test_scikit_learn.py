"""scikit-learn's own checks, and its tools, on every class that the registry makes."""

import inspect
import pickle
from importlib.resources import files

import numpy as np
import pytest
import sklearn
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import fitwright as fw
from fitwright._generate import entries, stubs

# `WithOffsets` reads a column by name, and the checks' arrays have none.
LEARNERS = [
    e for e in entries() if e["role"] in ("estimator", "step") and e["name"] != "with-offsets"
]


def examples(entry):
    """The class with its defaults, made small, once for each task that it serves."""
    cls = getattr(fw, entry["type_name"])
    takes = inspect.signature(cls).parameters
    small = {"n_estimators": 20, "coverage": 0.2} | (
        {"cv": 2} if "Conformal" in cls.__name__ else {}
    )
    small |= {"n_alphas": 10, "n_cs": 4, "n_iter": 2, "max_candidates": 1, "n_components": 2}
    small |= {"width": 8, "depth": 1, "epochs": 30}
    for task in entry["tasks"] if entry["role"] == "estimator" else entry["tasks"][:1]:
        inner = fw.Ridge() if task == "regression" else fw.Logistic()
        space = {"alpha" if task == "regression" else "C": [0.5, 2.0]}
        given = {"estimator": inner, "model": inner, "candidates": [inner], "estimators": [inner]}
        given |= {"param_grid": space, "param_distributions": space, "function": "asinh"}
        given |= {"spread": fw.Ridge(), "first": inner, "last": inner, "formula": "."}
        given |= {"steps": [fw.StandardScaler()]} | small
        # The checks have more columns than rows, or separable classes, and compare to 1e-7.
        if entry["name"] == "glm":
            given["alpha"] = 0.1
            given["tol"] = 1e-12
        if cls is fw.TunedThreshold:
            given["scoring"] = "accuracy"
        yield cls(**{name: value for name, value in given.items() if name in takes})


def expected_failures(estimator):
    name, failures = type(estimator).__name__, {}
    if name.startswith(
        ("Boost", "Forest", "Knn", "Auto", "Arithmetic", "Mlp", "LassoCv", "ElasticNetCv")
    ):
        counts_rows = "samples, leaves, neighbours and the length of a grid count rows, not weights"
        failures["check_sample_weight_equivalence_on_dense_data"] = counts_rows
        failures["check_sample_weight_equivalence_on_sparse_data"] = counts_rows
    if name == "TunedThreshold":
        failures["check_classifiers_train"] = (
            "its purpose is to predict other than the likeliest class"
        )
    return failures


@parametrize_with_checks(
    [example for entry in LEARNERS for example in examples(entry)],
    expected_failed_checks=expected_failures,
)
def test_passes_the_estimator_checks(estimator, check):
    check(estimator)


def test_every_entry_has_a_documented_class_and_a_current_stub():
    for entry in entries():
        cls = getattr(fw, entry["type_name"])
        assert entry["about"] in cls.__doc__
        for name, parameter in inspect.signature(cls).parameters.items():
            assert f"\n{name} : {parameter.annotation}\n    " in cls.__doc__
    for file, text in stubs().items():
        stored = files("fitwright").joinpath(file).read_text(encoding="utf-8")
        assert stored == text, "run `cargo xtask python-stubs`"


def test_parameters_have_the_library_defaults_under_scikit_learn_names():
    assert (
        fw.Logistic().get_params().items() >= {"C": 1.0, "random_state": 0, "n_jobs": None}.items()
    )
    assert fw.LassoCv(cv=3).to_spec()["folds"] == 3
    with pytest.raises(TypeError, match="alhpa"):
        fw.Lasso(alhpa=1)


def test_fits_agree_with_scikit_learn():
    x, y = load_diabetes(return_X_y=True)
    ours, theirs = fw.Ridge(0.3).fit(x, y), Ridge(0.3).fit(x, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=1e-9)
    assert ours.intercept_ == pytest.approx(theirs.intercept_)

    x, y = load_breast_cancer(return_X_y=True)
    ours = make_pipeline(fw.StandardScaler(), fw.Logistic(C=0.1, tol=1e-12)).fit(x, y)
    theirs = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, tol=1e-10)).fit(x, y)
    np.testing.assert_allclose(ours[-1].coef_, theirs[-1].coef_, atol=1e-5)
    np.testing.assert_allclose(ours.decision_function(x), theirs.decision_function(x), atol=1e-4)


def test_our_search_is_their_search():
    x, y = load_diabetes(return_X_y=True)
    grid, folds = {"alpha": [0.01, 0.1, 1.0], "fit_intercept": [True, False]}, KFold(4)
    theirs = GridSearchCV(fw.Lasso(), grid, cv=folds, scoring="r2", n_jobs=2).fit(x, y)
    ours = fw.GridSearch(fw.Lasso(), grid, cv=folds, scoring=fw.R2()).fit(x, y)
    assert ours.best_params_ == theirs.best_params_
    np.testing.assert_allclose(
        ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"], atol=1e-5
    )


def test_wrappers_take_the_task_of_their_estimator():
    wrapper = fw.Conformal(fw.TreeClassifier())
    assert is_classifier(wrapper)
    assert is_regressor(clone(wrapper).set_params(estimator=fw.Ols()))
    assert wrapper.set_params(estimator__max_depth=2).to_spec()["estimator"]["max_depth"] == 2


def test_stacks_and_pickles():
    x, y = load_breast_cancer(return_X_y=True)
    members = [("forest", fw.ForestClassifier(n_estimators=10)), ("boost", fw.BoostClassifier(20))]
    stack = StackingClassifier(members, fw.Logistic(), cv=fw.KFold(3)).fit(x[::2], y[::2])
    assert pickle.loads(pickle.dumps(stack)).score(x[1::2], y[1::2]) > 0.9


def test_metadata_is_routed():
    x, y = load_diabetes(return_X_y=True)
    weights, groups = np.arange(len(y)) % 3, np.arange(len(y)) // 20
    with sklearn.config_context(enable_metadata_routing=True):
        model = (
            fw.LassoCv()
            .set_fit_request(sample_weight=True, groups=True)
            .set_score_request(sample_weight=False)
        )
        params = {"sample_weight": weights, "groups": groups}
        result = cross_validate(
            model, x, y, cv=GroupKFold(2), params=params, return_estimator=True, return_indices=True
        )
    train = result["indices"]["train"][0]
    due = fw.LassoCv().fit(x[train], y[train], weights[train], groups=groups[train])
    np.testing.assert_array_equal(result["estimator"][0].coef_, due.coef_)


def test_steps_name_their_output():
    frame = load_diabetes(as_frame=True).data[["age", "bmi"]]
    out = fw.Polynomial().set_output(transform="pandas").fit_transform(frame)
    assert list(out.columns) == ["age", "bmi", "age^2", "age*bmi", "bmi^2"]
    np.testing.assert_allclose(out["age*bmi"], frame.age * frame.bmi)
    assert fw.Polynomial().fit(frame.values).get_feature_names_out(["a", "b"])[3] == "a*b"
