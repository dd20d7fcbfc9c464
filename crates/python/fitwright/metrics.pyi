# Written by `cargo xtask python-stubs`.
from collections.abc import Iterable, Mapping
from typing import Any, Literal

def accuracy(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def average_precision(
    y_true: Any,
    y_pred: Any,
    *,
    average: Literal["macro", "micro", "weighted"] | str = ...,
    sample_weight: Any = ...,
    labels: Any = ...,
) -> float: ...

def balanced_accuracy(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def brier_score(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
    labels: Any = ...,
) -> float: ...

def cohen_kappa(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def costs(
    y_true: Any,
    y_pred: Any,
    *,
    costs: Mapping[Any, float] | Iterable[Any] | None = ...,
    sample_weight: Any = ...,
) -> float: ...

def decision_cost(
    y_true: Any,
    y_pred: Any,
    *,
    miss: float = ...,
    false_alarm: float = ...,
    sample_weight: Any = ...,
    labels: Any = ...,
) -> float: ...

def deviance(
    y_true: Any,
    y_pred: Any,
    *,
    family: str = ...,
    sample_weight: Any = ...,
) -> float: ...

def error_rate(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def explained_variance(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def f1(
    y_true: Any,
    y_pred: Any,
    *,
    average: Literal["macro", "micro", "weighted"] | str = ...,
    sample_weight: Any = ...,
) -> float: ...

def f_beta(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float = ...,
    average: Literal["macro", "micro", "weighted"] | str = ...,
    sample_weight: Any = ...,
) -> float: ...

def gamma_deviance(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def gini(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def lift(
    y_true: Any,
    y_pred: Any,
    *,
    share: float = ...,
    sample_weight: Any = ...,
    labels: Any = ...,
) -> float: ...

def log_loss(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
    labels: Any = ...,
) -> float: ...

def mae(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def mape(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def matthews_correlation(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def median_absolute_error(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def mse(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def pinball_loss(
    y_true: Any,
    y_pred: Any,
    *,
    quantile: float = ...,
    sample_weight: Any = ...,
) -> float: ...

def poisson_deviance(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def precision(
    y_true: Any,
    y_pred: Any,
    *,
    average: Literal["macro", "micro", "weighted"] | str = ...,
    sample_weight: Any = ...,
) -> float: ...

def r2(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def recall(
    y_true: Any,
    y_pred: Any,
    *,
    average: Literal["macro", "micro", "weighted"] | str = ...,
    sample_weight: Any = ...,
) -> float: ...

def rmse(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
) -> float: ...

def roc_auc(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
    labels: Any = ...,
) -> float: ...

def roc_auc_ovo(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = ...,
    labels: Any = ...,
) -> float: ...

def roc_auc_ovr(
    y_true: Any,
    y_pred: Any,
    *,
    average: Literal["macro", "micro", "weighted"] | str = ...,
    sample_weight: Any = ...,
    labels: Any = ...,
) -> float: ...

def specificity(
    y_true: Any,
    y_pred: Any,
    *,
    average: Literal["macro", "micro", "weighted"] | str = ...,
    sample_weight: Any = ...,
) -> float: ...
