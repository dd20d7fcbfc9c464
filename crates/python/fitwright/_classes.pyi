# Written by `cargo xtask python-stubs`.
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from ._estimators import Classifier, Estimator, Regressor
from ._generate import Metric
from ._steps import Splitter, Step
from ._threads import Progress

class KFold(Splitter):
    """Shuffled folds that keep class shares and whole groups."""

    def __init__(
        self,
        n_splits: int = ...,
        *,
        random_state: int = ...,
        repeats: int = ...,
        stratified: bool = ...,
    ) -> None: ...

class StratifiedKFold(Splitter):
    """Shuffled folds that need classes."""

    def __init__(
        self,
        n_splits: int = ...,
        *,
        random_state: int = ...,
        repeats: int = ...,
    ) -> None: ...

class GroupKFold(Splitter):
    """Shuffled folds that need groups."""

    def __init__(
        self,
        n_splits: int = ...,
        *,
        random_state: int = ...,
        repeats: int = ...,
    ) -> None: ...

class StratifiedGroupKFold(Splitter):
    """Shuffled folds that need classes and groups."""

    def __init__(
        self,
        n_splits: int = ...,
        *,
        random_state: int = ...,
        repeats: int = ...,
    ) -> None: ...

class ContiguousKFold(Splitter):
    """Folds of consecutive rows."""

    def __init__(
        self,
        n_splits: int = ...,
    ) -> None: ...

class LeaveOneOut(Splitter):
    """Tests each row, or each group, alone."""

    def __init__(
        self,
    ) -> None: ...

class TimeSeriesSplit(Splitter):
    """Blocks at the end, each trained on the rows before."""

    def __init__(
        self,
        n_splits: int = ...,
        *,
        gap: int = ...,
        test_size: int | None = ...,
        max_train_size: int | None = ...,
    ) -> None: ...

class Holdout(Splitter):
    """One split into training and test rows."""

    def __init__(
        self,
        size: float | Mapping[Any, float] | Iterable[Any] = ...,
        *,
        random_state: int = ...,
        stratified: bool = ...,
    ) -> None: ...

class ShuffleSplit(Splitter):
    """Independent hold-outs."""

    def __init__(
        self,
        n_splits: int = ...,
        *,
        size: float | Mapping[Any, float] | Iterable[Any] = ...,
        random_state: int = ...,
        stratified: bool = ...,
    ) -> None: ...

class PredefinedFolds(Splitter):
    """The folds that the data brings with it."""

    def __init__(
        self,
    ) -> None: ...

class DefaultFolds(Splitter):
    """The data's own folds, or otherwise five that suit it."""

    def __init__(
        self,
    ) -> None: ...

class ListedFolds(Splitter):
    """Folds whose rows are listed by position."""

    def __init__(
        self,
        test: Iterable[Iterable[int]] | None = ...,
        *,
        train: Iterable[Iterable[int]] | None = ...,
    ) -> None: ...

class GridSearch(Estimator):
    """Cross-validates every combination of settings, and refits the best."""

    def __init__(
        self,
        estimator: Any,
        param_grid: Mapping[Any, Iterable[Any]] | Iterable[Any],
        *,
        scoring: Any | None = ...,
        cv: int | str | Splitter | Any | None = ...,
        halving: int | Mapping[Any, int] | Iterable[Any] | None = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class RandomSearch(Estimator):
    """Cross-validates settings drawn at random, and refits the best."""

    def __init__(
        self,
        estimator: Any,
        param_distributions: Mapping[Any, Any] | Iterable[Any],
        *,
        n_iter: int = ...,
        random_state: int = ...,
        scoring: Any | None = ...,
        cv: int | str | Splitter | Any | None = ...,
        halving: int | Mapping[Any, int] | Iterable[Any] | None = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class Search(Estimator):
    """Cross-validates a list of estimators, and refits the best."""

    def __init__(
        self,
        *,
        candidates: Iterable[Any] | None = ...,
        names: Iterable[str] | None = ...,
        params: Iterable[Iterable[str]] | None = ...,
        complexities: Iterable[float] | None = ...,
        scoring: Any | None = ...,
        cv: int | str | Splitter | Any | None = ...,
        halving: int | Mapping[Any, int] | Iterable[Any] | None = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class Pipeline(Estimator):
    """Preprocessing steps, and then a model."""

    def __init__(
        self,
        steps: Iterable[Any],
        model: Any,
        *,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class WithOffsets(Estimator):
    """An estimator whose exposure or offset is a column."""

    def __init__(
        self,
        estimator: Any,
        *,
        exposure: str | None = ...,
        offset: str | None = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class MeanBaseline(Regressor):
    """The mean of the targets."""

    def __init__(
        self,
        *,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class MedianBaseline(Regressor):
    """The median of the targets."""

    def __init__(
        self,
        *,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class QuantileBaseline(Regressor):
    """A quantile of the targets."""

    def __init__(
        self,
        *,
        quantile: float = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class PriorBaseline(Classifier):
    """The shares of the classes."""

    def __init__(
        self,
        *,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class MajorityBaseline(Classifier):
    """The commonest class."""

    def __init__(
        self,
        *,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class Mse(Metric):
    """The mean squared error."""

    def __init__(
        self,
    ) -> None: ...

class Rmse(Metric):
    """The root of the mean squared error."""

    def __init__(
        self,
    ) -> None: ...

class Mae(Metric):
    """The mean absolute error."""

    def __init__(
        self,
    ) -> None: ...

class MedianAbsoluteError(Metric):
    """The median of the absolute errors."""

    def __init__(
        self,
    ) -> None: ...

class Mape(Metric):
    """The mean absolute error as a fraction of the truth."""

    def __init__(
        self,
    ) -> None: ...

class R2(Metric):
    """The share of the variance that is explained."""

    def __init__(
        self,
    ) -> None: ...

class ExplainedVariance(Metric):
    """R² that forgives a constant bias."""

    def __init__(
        self,
    ) -> None: ...

class PoissonDeviance(Metric):
    """The mean Poisson deviance."""

    def __init__(
        self,
    ) -> None: ...

class GammaDeviance(Metric):
    """The mean gamma deviance."""

    def __init__(
        self,
    ) -> None: ...

class Deviance(Metric):
    """The mean deviance of any family."""

    def __init__(
        self,
        family: str = ...,
    ) -> None: ...

class Gini(Metric):
    """How well the predictions order the amounts."""

    def __init__(
        self,
    ) -> None: ...

class PinballLoss(Metric):
    """The loss of a predicted quantile."""

    def __init__(
        self,
        quantile: float = ...,
    ) -> None: ...

class Accuracy(Metric):
    """The share of rows that are predicted right."""

    def __init__(
        self,
    ) -> None: ...

class ErrorRate(Metric):
    """The share of rows that are predicted wrong."""

    def __init__(
        self,
    ) -> None: ...

class BalancedAccuracy(Metric):
    """The mean recall of the classes."""

    def __init__(
        self,
    ) -> None: ...

class MatthewsCorrelation(Metric):
    """The correlation of truth and prediction."""

    def __init__(
        self,
    ) -> None: ...

class CohenKappa(Metric):
    """Agreement beyond chance."""

    def __init__(
        self,
    ) -> None: ...

class Precision(Metric):
    """The share of predictions of a class that are right."""

    def __init__(
        self,
        average: Literal["macro", "micro", "weighted"] | str = ...,
    ) -> None: ...

class Recall(Metric):
    """The share of the rows of a class that are found."""

    def __init__(
        self,
        average: Literal["macro", "micro", "weighted"] | str = ...,
    ) -> None: ...

class Specificity(Metric):
    """The share of the other rows that are not taken for a class."""

    def __init__(
        self,
        average: Literal["macro", "micro", "weighted"] | str = ...,
    ) -> None: ...

class F1(Metric):
    """The harmonic mean of precision and recall."""

    def __init__(
        self,
        average: Literal["macro", "micro", "weighted"] | str = ...,
    ) -> None: ...

class LogLoss(Metric):
    """The mean log loss."""

    def __init__(
        self,
    ) -> None: ...

class BrierScore(Metric):
    """The mean squared error of the probabilities."""

    def __init__(
        self,
    ) -> None: ...

class RocAucOvr(Metric):
    """The ROC AUC of each class against the rest."""

    def __init__(
        self,
        average: Literal["macro", "micro", "weighted"] | str = ...,
    ) -> None: ...

class AveragePrecision(Metric):
    """The precision averaged over recall."""

    def __init__(
        self,
        average: Literal["macro", "micro", "weighted"] | str = ...,
    ) -> None: ...

class RocAuc(Metric):
    """The area under the ROC curve."""

    def __init__(
        self,
    ) -> None: ...

class RocAucOvo(Metric):
    """The mean ROC AUC of each pair of classes."""

    def __init__(
        self,
    ) -> None: ...

class Lift(Metric):
    """How many times as common the second class is among the top-scoring rows."""

    def __init__(
        self,
        share: float = ...,
    ) -> None: ...

class FBeta(Metric):
    """Like F1, with recall some times as important as precision."""

    def __init__(
        self,
        beta: float = ...,
        *,
        average: Literal["macro", "micro", "weighted"] | str = ...,
    ) -> None: ...

class TransformedTarget(Regressor):
    """A regressor that is fitted to a function of the target."""

    def __init__(
        self,
        estimator: Any,
        function: Literal["log", "log10", "log1p", "sqrt", "asinh"],
        *,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class Pca(Step):
    """Replaces the columns by their leading principal components."""

    def __init__(
        self,
        n_components: int = ...,
        *,
        n_iterations: int = ...,
        random_state: int = ...,
        n_jobs: int | None = ...,
    ) -> None: ...

class TruncatedSvd(Step):
    """Replaces the columns by their leading singular directions."""

    def __init__(
        self,
        n_components: int = ...,
        *,
        n_iterations: int = ...,
        random_state: int = ...,
        n_jobs: int | None = ...,
    ) -> None: ...

class TextEncoder(Step):
    """Replaces text by its length, its main directions and a prediction from it."""

    def __init__(
        self,
        columns: Iterable[str | int] | None = ...,
        *,
        keep: Iterable[str | int] | None = ...,
        n_components: int = ...,
        scores: bool = ...,
        max_terms: int = ...,
        max_rows: int = ...,
        n_jobs: int | None = ...,
    ) -> None: ...

class Prepared(Estimator):
    """An estimator after the steps that a raw table needs."""

    def __init__(
        self,
        estimator: Any,
        *,
        scale: bool = ...,
        derive: bool = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class DateParts(Step):
    """Adds the month, weekday, hour and other parts of each date."""

    def __init__(
        self,
        columns: Iterable[str | int] | None = ...,
        *,
        categories: bool = ...,
        differences: bool = ...,
        n_jobs: int | None = ...,
    ) -> None: ...

class Tfidf(Step):
    """Replaces text by its word and character n-grams, weighted by TF-IDF."""

    def __init__(
        self,
        columns: Iterable[str | int] | None = ...,
        *,
        words: int = ...,
        characters: int = ...,
        shortest_characters: int = ...,
        min_rows: int = ...,
        max_terms: int = ...,
        sublinear: bool = ...,
        n_jobs: int | None = ...,
    ) -> None: ...

class Crosses(Step):
    """Adds target statistics for combinations of categories."""

    def __init__(
        self,
        max_crosses: int = ...,
        *,
        min_levels: int = ...,
        smoothing: float = ...,
        n_jobs: int | None = ...,
    ) -> None: ...

class Arithmetic(Step):
    """Adds sums, differences, products and ratios that predict the target."""

    def __init__(
        self,
        max_columns: int = ...,
        *,
        n_jobs: int | None = ...,
    ) -> None: ...

class SelectBest(Step):
    """Keeps the columns that say most about the target."""

    def __init__(
        self,
        k: int = ...,
        *,
        n_jobs: int | None = ...,
    ) -> None: ...

class StandardScaler(Step):
    """Gives each column mean 0 and deviation 1."""

    def __init__(
        self,
        with_mean: bool = ...,
        *,
        with_std: bool = ...,
        n_jobs: int | None = ...,
    ) -> None: ...

class MinMaxScaler(Step):
    """Maps each column's training range to 0..1."""

    def __init__(
        self,
        feature_range: Iterable[float] | None = ...,
        *,
        n_jobs: int | None = ...,
    ) -> None: ...

class MaxAbsScaler(Step):
    """Divides each column by its greatest absolute value."""

    def __init__(
        self,
        *,
        n_jobs: int | None = ...,
    ) -> None: ...

class RobustScaler(Step):
    """Subtracts the median and divides by the interquartile range."""

    def __init__(
        self,
        quantiles: Iterable[float] | None = ...,
        *,
        n_jobs: int | None = ...,
    ) -> None: ...

class Imputer(Step):
    """Fills missing values with a statistic of their column."""

    def __init__(
        self,
        fill: Literal["mean", "median", "most_frequent"] | float = ...,
        *,
        indicators: bool = ...,
        n_jobs: int | None = ...,
    ) -> None: ...

class OneHot(Step):
    """Replaces each category by a 0/1 column for each level."""

    def __init__(
        self,
        drop_first: bool = ...,
        *,
        reference: Mapping[Any, str] | Iterable[Any] | None = ...,
        unseen_as_commonest: bool = ...,
        min_count: int = ...,
        max_levels: int | None = ...,
        refuse_unseen: bool = ...,
        sparse: bool | None = ...,
        max_dense_levels: int | None = ...,
        n_jobs: int | None = ...,
    ) -> None: ...

class Ordinal(Step):
    """Replaces each level by its rank."""

    def __init__(
        self,
        order: Mapping[Any, Iterable[str]] | Iterable[Any] | None = ...,
        *,
        refuse_unseen: bool = ...,
        n_jobs: int | None = ...,
    ) -> None: ...

class TargetEncoder(Step):
    """Replaces each level by the mean target of its rows."""

    def __init__(
        self,
        smoothing: float = ...,
        *,
        cv: int | str | Splitter | Any | None = ...,
        n_jobs: int | None = ...,
    ) -> None: ...

class Polynomial(Step):
    """Replaces the columns by their products up to a degree."""

    def __init__(
        self,
        degree: int = ...,
        *,
        interactions_only: bool = ...,
        n_jobs: int | None = ...,
    ) -> None: ...

class Terms(Step):
    """The columns that the right side of a formula makes."""

    def __init__(
        self,
        formula: str,
        *,
        n_jobs: int | None = ...,
    ) -> None: ...

class Function(Step):
    """Applies a named function to every number."""

    def __init__(
        self,
        function: Literal["log", "log10", "log1p", "sqrt", "asinh"],
        *,
        n_jobs: int | None = ...,
    ) -> None: ...

class PerColumn(Step):
    """Applies each step to its own columns."""

    def __init__(
        self,
        on: Mapping[Any, Any | None] | Iterable[Any] | None = ...,
        *,
        drop_rest: bool = ...,
        n_jobs: int | None = ...,
    ) -> None: ...

class Ols(Regressor):
    """Least squares."""

    def __init__(
        self,
        *,
        fit_intercept: bool = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class QuantileRegressor(Regressor):
    """A linear model of a quantile."""

    def __init__(
        self,
        *,
        quantile: float = ...,
        fit_intercept: bool = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class Ridge(Regressor):
    """Least squares with an L2 penalty."""

    def __init__(
        self,
        alpha: float = ...,
        *,
        fit_intercept: bool = ...,
        standardize: bool = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class RidgeCv(Regressor):
    """Ridge, with the penalty chosen by cross-validation."""

    def __init__(
        self,
        *,
        alphas: Iterable[float] | None = ...,
        n_alphas: int | None = ...,
        eps: float | None = ...,
        cv: int | str | Splitter | Any | None = ...,
        fit_intercept: bool = ...,
        standardize: bool = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class Lasso(Regressor):
    """Least squares with an L1 penalty."""

    def __init__(
        self,
        alpha: float = ...,
        *,
        fit_intercept: bool = ...,
        standardize: bool = ...,
        penalty_factors: Iterable[float] | None = ...,
        positive: bool = ...,
        tol: float = ...,
        max_iter: int = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class LassoCv(Regressor):
    """The lasso, with the penalty chosen by cross-validation."""

    def __init__(
        self,
        *,
        alphas: Iterable[float] | None = ...,
        n_alphas: int | None = ...,
        eps: float | None = ...,
        cv: int | str | Splitter | Any | None = ...,
        fit_intercept: bool = ...,
        standardize: bool = ...,
        penalty_factors: Iterable[float] | None = ...,
        positive: bool = ...,
        tol: float = ...,
        max_iter: int = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class ElasticNet(Regressor):
    """Least squares with both penalties."""

    def __init__(
        self,
        alpha: float = ...,
        *,
        l1_ratio: float = ...,
        fit_intercept: bool = ...,
        standardize: bool = ...,
        penalty_factors: Iterable[float] | None = ...,
        positive: bool = ...,
        tol: float = ...,
        max_iter: int = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class ElasticNetCv(Regressor):
    """The elastic net, with the penalty chosen by cross-validation."""

    def __init__(
        self,
        *,
        l1_ratios: Iterable[float] | None = ...,
        alphas: Iterable[float] | None = ...,
        n_alphas: int | None = ...,
        eps: float | None = ...,
        cv: int | str | Splitter | Any | None = ...,
        fit_intercept: bool = ...,
        standardize: bool = ...,
        penalty_factors: Iterable[float] | None = ...,
        positive: bool = ...,
        tol: float = ...,
        max_iter: int = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class Logistic(Classifier):
    """Logistic regression."""

    def __init__(
        self,
        C: float = ...,
        *,
        l1_ratio: float = ...,
        fit_intercept: bool = ...,
        class_weight: Literal["uniform", "balanced"] | Mapping[Any, float] | Iterable[Any] = ...,
        solver: Literal["auto", "newton", "lbfgs", "saga"] = ...,
        tol: float = ...,
        max_iter: int | None = ...,
        accept_unconverged: bool = ...,
        random_state: int = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class LogisticCv(Classifier):
    """Logistic regression, with the penalty chosen by cross-validation."""

    def __init__(
        self,
        *,
        scoring: str | Metric | Iterable[str | Metric] | None = ...,
        Cs: Iterable[float] | None = ...,
        n_cs: int | None = ...,
        l1_ratios: Iterable[float] | None = ...,
        cv: int | str | Splitter | Any | None = ...,
        fit_intercept: bool = ...,
        class_weight: Literal["uniform", "balanced"] | Mapping[Any, float] | Iterable[Any] = ...,
        solver: Literal["auto", "newton", "lbfgs", "saga"] = ...,
        tol: float = ...,
        max_iter: int | None = ...,
        accept_unconverged: bool = ...,
        random_state: int = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class Glm(Regressor):
    """A generalized linear model."""

    def __init__(
        self,
        alpha: float = ...,
        *,
        family: str = ...,
        link: Literal["identity", "log", "logit", "softmax", "probit", "cloglog", "inverse", "sqrt"] | None = ...,
        fit_intercept: bool = ...,
        references: Mapping[Any, str] | Iterable[Any] | None = ...,
        tol: float = ...,
        max_iter: int | None = ...,
        l1_ratio: float = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class GlmCv(Regressor):
    """A generalized linear model, with the penalty chosen by cross-validation."""

    def __init__(
        self,
        *,
        family: str = ...,
        link: Literal["identity", "log", "logit", "softmax", "probit", "cloglog", "inverse", "sqrt"] | None = ...,
        fit_intercept: bool = ...,
        references: Mapping[Any, str] | Iterable[Any] | None = ...,
        tol: float = ...,
        max_iter: int | None = ...,
        alphas: Iterable[float] | None = ...,
        n_alphas: int | None = ...,
        l1_ratios: Iterable[float] | None = ...,
        cv: int | str | Splitter | Any | None = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class GlmClassifier(Classifier):
    """A binomial generalized linear model of two classes."""

    def __init__(
        self,
        alpha: float = ...,
        *,
        family: str = ...,
        link: Literal["identity", "log", "logit", "softmax", "probit", "cloglog", "inverse", "sqrt"] | None = ...,
        fit_intercept: bool = ...,
        references: Mapping[Any, str] | Iterable[Any] | None = ...,
        tol: float = ...,
        max_iter: int | None = ...,
        l1_ratio: float = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class GlmCvClassifier(Classifier):
    """A binomial generalized linear model, with the penalty chosen by cross-validation."""

    def __init__(
        self,
        *,
        family: str = ...,
        link: Literal["identity", "log", "logit", "softmax", "probit", "cloglog", "inverse", "sqrt"] | None = ...,
        fit_intercept: bool = ...,
        references: Mapping[Any, str] | Iterable[Any] | None = ...,
        tol: float = ...,
        max_iter: int | None = ...,
        alphas: Iterable[float] | None = ...,
        n_alphas: int | None = ...,
        l1_ratios: Iterable[float] | None = ...,
        cv: int | str | Splitter | Any | None = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class TreeRegressor(Regressor):
    """One decision tree."""

    def __init__(
        self,
        *,
        criterion: Literal["gini", "entropy", "squared_error", "absolute_error"] = ...,
        max_depth: int | None = ...,
        max_leaves: int | None = ...,
        min_samples_split: int | float = ...,
        min_samples_leaf: int | float = ...,
        min_impurity_decrease: float = ...,
        min_weight_fraction_leaf: float = ...,
        max_features: Literal["all", "sqrt", "log2"] | int | float = ...,
        ccp_alpha: float = ...,
        random_state: int = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class TreeClassifier(Classifier):
    """One decision tree."""

    def __init__(
        self,
        *,
        criterion: Literal["gini", "entropy", "squared_error", "absolute_error"] = ...,
        max_depth: int | None = ...,
        max_leaves: int | None = ...,
        min_samples_split: int | float = ...,
        min_samples_leaf: int | float = ...,
        min_impurity_decrease: float = ...,
        min_weight_fraction_leaf: float = ...,
        max_features: Literal["all", "sqrt", "log2"] | int | float = ...,
        ccp_alpha: float = ...,
        random_state: int = ...,
        class_weight: Literal["uniform", "balanced"] | Mapping[Any, float] | Iterable[Any] = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class ForestRegressor(Regressor):
    """A random forest."""

    def __init__(
        self,
        n_estimators: int = ...,
        *,
        criterion: Literal["gini", "entropy", "squared_error", "absolute_error"] = ...,
        max_depth: int | None = ...,
        max_leaves: int | None = ...,
        min_samples_split: int | float = ...,
        min_samples_leaf: int | float = ...,
        min_impurity_decrease: float = ...,
        min_weight_fraction_leaf: float = ...,
        max_features: Literal["all", "sqrt", "log2"] | int | float = ...,
        ccp_alpha: float = ...,
        random_state: int = ...,
        bootstrap: bool = ...,
        oob_score: bool = ...,
        max_samples: int | float | None = ...,
        exact: bool = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class ForestClassifier(Classifier):
    """A random forest."""

    def __init__(
        self,
        n_estimators: int = ...,
        *,
        criterion: Literal["gini", "entropy", "squared_error", "absolute_error"] = ...,
        max_depth: int | None = ...,
        max_leaves: int | None = ...,
        min_samples_split: int | float = ...,
        min_samples_leaf: int | float = ...,
        min_impurity_decrease: float = ...,
        min_weight_fraction_leaf: float = ...,
        max_features: Literal["all", "sqrt", "log2"] | int | float = ...,
        ccp_alpha: float = ...,
        random_state: int = ...,
        bootstrap: bool = ...,
        oob_score: bool = ...,
        max_samples: int | float | None = ...,
        exact: bool = ...,
        class_weight: Literal["uniform", "balanced"] | Mapping[Any, float] | Iterable[Any] = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class ExtraTreesRegressor(Regressor):
    """Extremely randomized trees."""

    def __init__(
        self,
        n_estimators: int = ...,
        *,
        criterion: Literal["gini", "entropy", "squared_error", "absolute_error"] = ...,
        max_depth: int | None = ...,
        max_leaves: int | None = ...,
        min_samples_split: int | float = ...,
        min_samples_leaf: int | float = ...,
        min_impurity_decrease: float = ...,
        min_weight_fraction_leaf: float = ...,
        max_features: Literal["all", "sqrt", "log2"] | int | float = ...,
        ccp_alpha: float = ...,
        random_state: int = ...,
        bootstrap: bool = ...,
        oob_score: bool = ...,
        max_samples: int | float | None = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class ExtraTreesClassifier(Classifier):
    """Extremely randomized trees."""

    def __init__(
        self,
        n_estimators: int = ...,
        *,
        criterion: Literal["gini", "entropy", "squared_error", "absolute_error"] = ...,
        max_depth: int | None = ...,
        max_leaves: int | None = ...,
        min_samples_split: int | float = ...,
        min_samples_leaf: int | float = ...,
        min_impurity_decrease: float = ...,
        min_weight_fraction_leaf: float = ...,
        max_features: Literal["all", "sqrt", "log2"] | int | float = ...,
        ccp_alpha: float = ...,
        random_state: int = ...,
        bootstrap: bool = ...,
        oob_score: bool = ...,
        max_samples: int | float | None = ...,
        class_weight: Literal["uniform", "balanced"] | Mapping[Any, float] | Iterable[Any] = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class BoostRegressor(Regressor):
    """Gradient boosting."""

    def __init__(
        self,
        n_estimators: int | None = ...,
        *,
        loss: str = ...,
        learning_rate: float | None = ...,
        max_depth: int | None = ...,
        max_leaves: int | None = ...,
        min_samples_leaf: int | float | None = ...,
        l1: float = ...,
        l2: float | None = ...,
        min_gain: float = ...,
        subsample: float = ...,
        max_features: Literal["all", "sqrt", "log2"] | int | float | None = ...,
        random_thresholds: bool | None = ...,
        vary_trees: bool | None = ...,
        path_smoothing: float | None = ...,
        category_penalty: float = ...,
        max_bins: int = ...,
        early_stopping: int | None = ...,
        validation_fraction: float | None = ...,
        random_state: int = ...,
        monotone: Mapping[Any, Literal["increasing", "decreasing"]] | Iterable[Any] | None = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class BoostClassifier(Classifier):
    """Gradient boosting."""

    def __init__(
        self,
        n_estimators: int | None = ...,
        *,
        class_weight: Literal["uniform", "balanced"] | Mapping[Any, float] | Iterable[Any] = ...,
        learning_rate: float | None = ...,
        max_depth: int | None = ...,
        max_leaves: int | None = ...,
        min_samples_leaf: int | float | None = ...,
        l1: float = ...,
        l2: float | None = ...,
        min_gain: float = ...,
        subsample: float = ...,
        max_features: Literal["all", "sqrt", "log2"] | int | float | None = ...,
        random_thresholds: bool | None = ...,
        vary_trees: bool | None = ...,
        path_smoothing: float | None = ...,
        category_penalty: float = ...,
        max_bins: int = ...,
        early_stopping: int | None = ...,
        validation_fraction: float | None = ...,
        random_state: int = ...,
        monotone: Mapping[Any, Literal["increasing", "decreasing"]] | Iterable[Any] | None = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class MlpRegressor(Regressor):
    """A small neural network."""

    def __init__(
        self,
        *,
        width: int = ...,
        depth: int = ...,
        knots: int = ...,
        epochs: int | None = ...,
        learning_rate: float = ...,
        weight_decay: float = ...,
        dropout: float = ...,
        random_state: int = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class MlpClassifier(Classifier):
    """A small neural network."""

    def __init__(
        self,
        *,
        width: int = ...,
        depth: int = ...,
        knots: int = ...,
        epochs: int | None = ...,
        learning_rate: float = ...,
        weight_decay: float = ...,
        dropout: float = ...,
        random_state: int = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class KnnRegressor(Regressor):
    """Nearest neighbours."""

    def __init__(
        self,
        n_neighbors: int = ...,
        *,
        weights: Literal["uniform", "distance"] = ...,
        distance: Literal["euclidean", "manhattan"] = ...,
        search: Literal["auto", "kd_tree", "brute_force"] = ...,
        share_ties: bool = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class KnnClassifier(Classifier):
    """Nearest neighbours."""

    def __init__(
        self,
        n_neighbors: int = ...,
        *,
        class_weight: Literal["uniform", "balanced"] | Mapping[Any, float] | Iterable[Any] = ...,
        weights: Literal["uniform", "distance"] = ...,
        distance: Literal["euclidean", "manhattan"] = ...,
        search: Literal["auto", "kd_tree", "brute_force"] = ...,
        share_ties: bool = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class Conformal(Estimator):
    """An estimator whose model also gives intervals, or sets of classes."""

    def __init__(
        self,
        estimator: Any,
        *,
        coverage: float = ...,
        cv: int | str | Splitter | Any | None = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class Calibrated(Classifier):
    """A classifier whose probabilities are corrected on held-out rows."""

    def __init__(
        self,
        estimator: Any,
        *,
        method: Literal["sigmoid", "isotonic", "temperature"] = ...,
        cv: int | str | Splitter | Any | None = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class TunedThreshold(Classifier):
    """A classifier with the threshold that is best on held-out rows."""

    def __init__(
        self,
        estimator: Any,
        scoring: str | Metric | Iterable[str | Metric],
        *,
        positive: str | None = ...,
        cv: int | str | Splitter | Any | None = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class AdaptiveConformal(Regressor):
    """A regressor with intervals that follow each row's noise."""

    def __init__(
        self,
        estimator: Any,
        spread: Any,
        *,
        coverage: float = ...,
        cv: int | str | Splitter | Any | None = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class DecisionCost(Metric):
    """The mean cost of the decisions that the probabilities call for."""

    def __init__(
        self,
        miss: float = ...,
        *,
        false_alarm: float = ...,
    ) -> None: ...

class Costs(Metric):
    """The mean cost of a row."""

    def __init__(
        self,
        costs: Mapping[Any, float] | Iterable[Any] | None = ...,
    ) -> None: ...

class Bagged(Estimator):
    """The mean of models fitted on the training rows of each fold."""

    def __init__(
        self,
        estimator: Any,
        *,
        cv: int | str | Splitter | Any | None = ...,
        max_folds: int | None = ...,
        validate: bool = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class Blend(Estimator):
    """A weighted mean of estimators, chosen on out-of-fold predictions."""

    def __init__(
        self,
        estimators: Iterable[Any],
        *,
        weights: Iterable[float] | None = ...,
        cv: int | str | Splitter | Any | None = ...,
        rounds: int = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class Stack(Estimator):
    """An estimator that learns from the out-of-fold predictions of others."""

    def __init__(
        self,
        estimators: Iterable[Any],
        last: Any,
        *,
        cv: int | str | Splitter | Any | None = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class Residual(Regressor):
    """The sum of a regressor and another that learns its residuals."""

    def __init__(
        self,
        first: Any,
        last: Any,
        *,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class AutoRegressor(Regressor):
    """The best blend of models that a given time allows."""

    def __init__(
        self,
        *,
        seconds: float = ...,
        max_candidates: int | None = ...,
        derive: bool = ...,
        random_state: int = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...

class AutoClassifier(Classifier):
    """The best blend of models that a given time allows."""

    def __init__(
        self,
        *,
        seconds: float = ...,
        max_candidates: int | None = ...,
        derive: bool = ...,
        random_state: int = ...,
        n_jobs: int | None = ...,
        verbose: bool | Progress = ...,
    ) -> None: ...
