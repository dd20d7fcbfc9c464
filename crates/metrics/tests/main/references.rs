use fitwright_core::metric::{Direction, Labels, Metric, Probabilities, Scores, Values};
use fitwright_core::ndarray::Array2;
use fitwright_core::{Buffer, Result};
use fitwright_metrics::*;
use serde::Deserialize;
use serde_json::Value;

use crate::assert_near;

#[derive(Deserialize)]
struct Stored {
    truth: Vec<f64>,
    predicted: Vec<f64>,
    classes: Vec<u32>,
    labels: Vec<u32>,
    probabilities: Vec<[f64; 4]>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    weights: Option<Vec<f64>>,
    scores: Value,
}

/// The truth with the weights of a case, if it has any.
#[derive(Clone, Copy)]
struct Either<'a, T>(&'a [T], &'a Case);

impl<'a, T: Clone> Truth<'a> for Either<'a, T> {
    type Item = T;

    fn into_parts(self) -> (Buffer<'a, T>, Option<Buffer<'a, f64>>) {
        match &self.1.weights {
            Some(weights) => weighted(self.0, weights).into_parts(),
            None => self.0.into_parts(),
        }
    }
}

impl Case {
    /// The value is stored under the metric's name, and its function gives the same.
    #[track_caller]
    fn check<M: Metric>(&self, metric: M, input: &M::Input, plain: Result<f64>) {
        let name = metric.name();
        let due = self.scores[&name].as_f64().unwrap_or_else(|| panic!("nothing stored: {name}"));
        assert_near(metric.measure(input), due);
        assert_near(plain, due);
        let losses = ["mse", "mae", "error", "mape", "deviance", "loss", "brier"];
        let is_loss = losses.iter().any(|word| name.contains(word));
        assert_eq!(metric.direction() == Direction::Minimize, is_loss, "{name}");
    }

    #[track_caller]
    fn check_all(&self, name: &str, values: impl IntoIterator<Item = f64>) {
        fn flatten(value: &Value) -> Vec<f64> {
            value.as_array().map_or_else(
                || vec![value.as_f64().unwrap()],
                |all| all.iter().flat_map(flatten).collect(),
            )
        }
        let (due, values) = (flatten(&self.scores[name]), Vec::from_iter(values));
        assert_eq!(values.len(), due.len(), "{name}");
        values.into_iter().zip(due).for_each(|(value, due)| assert_near(Ok(value), due));
    }
}

fn for_each_case(test: impl Fn(&Stored, &Case)) {
    let stored: Stored = serde_json::from_str(include_str!("../data/scikit_learn.json")).unwrap();
    assert_eq!(stored.cases.len(), 2);
    stored.cases.iter().for_each(|case| test(&stored, case));
}

const CLASSES: [u32; 4] = [0, 1, 2, 3];

fn class_names() -> Vec<String> {
    CLASSES.map(|class| class.to_string()).to_vec()
}

#[test]
fn regression_metrics_match_scikit_learn() {
    for_each_case(|stored, case| {
        let (y, p) = (Either(&stored.truth, case), &stored.predicted);
        let rows = Values {
            truth: y.0.to_vec(),
            predicted: p.clone(),
            weights: case.weights.clone(),
            exposure: None,
        };
        case.check(Mse, &rows, mse(y, p));
        case.check(Rmse, &rows, rmse(y, p));
        case.check(Mae, &rows, mae(y, p));
        case.check(MedianAbsoluteError, &rows, median_absolute_error(y, p));
        case.check(Mape, &rows, mape(y, p));
        case.check(R2, &rows, r2(y, p));
        case.check(ExplainedVariance, &rows, explained_variance(y, p));
        case.check(PoissonDeviance, &rows, poisson_deviance(y, p));
        case.check(GammaDeviance, &rows, gamma_deviance(y, p));
        case.check(PinballLoss(0.9), &rows, pinball_loss(y, p, 0.9));
    });
}

#[test]
fn label_metrics_and_reports_match_scikit_learn() {
    for_each_case(|stored, case| {
        let (y, p, weights) = (Either(&stored.classes, case), &stored.labels, case.weights.clone());
        let rows =
            Labels { classes: class_names(), truth: y.0.to_vec(), predicted: p.clone(), weights };
        case.check(Accuracy, &rows, accuracy(y, p));
        case.check(ErrorRate, &rows, error_rate(y, p));
        case.check(BalancedAccuracy, &rows, balanced_accuracy(y, p));
        case.check(MatthewsCorrelation, &rows, matthews_correlation(y, p));
        case.check(CohenKappa, &rows, cohen_kappa(y, p));
        for average in [Average::positive(1), Average::Micro, Average::Macro, Average::Weighted] {
            let a = || average.clone();
            case.check(Precision(a()), &rows, precision(y, p, a()));
            case.check(Recall(a()), &rows, recall(y, p, a()));
            case.check(Specificity(a()), &rows, specificity(y, p, a()));
            case.check(F1(a()), &rows, f1(y, p, a()));
            case.check(FBeta(2.0, a()), &rows, f_beta(y, p, 2.0, a()));
        }
        case.check_all("confusion", confusion_matrix(y, p).unwrap().counts().clone());
        let report = classification_report(y, p).unwrap();
        case.check_all("precision_each", report.classes.iter().filter_map(|class| class.precision));
        case.check_all("recall_each", report.classes.iter().filter_map(|class| class.recall));
        case.check_all("f1_each", report.classes.iter().filter_map(|class| class.f1));
        case.check_all("f2_each", report.classes.iter().filter_map(|class| class.f_beta(2.0)));
        case.check_all("f1_weighted", report.weighted_average.f1);
    });
}

#[test]
fn probability_and_ranking_metrics_match_scikit_learn() {
    for_each_case(|stored, case| {
        let (y, p) = (Either(&stored.classes, case), &Array2::from(stored.probabilities.clone()));
        let (classes, truth, weights) = (class_names(), y.0.to_vec(), case.weights.clone());
        let rows = Probabilities { classes, truth, probabilities: p.clone(), weights };
        case.check(LogLoss, &rows, log_loss(y, p, CLASSES));
        case.check(BrierScore, &rows, brier_score(y, p, CLASSES));
        case.check_all("binary_log_loss", binary_log_loss(y, p.column(1), 1));
        case.check_all("binary_brier_score", binary_brier_score(y, p.column(1), 1));

        let Probabilities { classes, truth, probabilities: scores, weights } = rows;
        let rows = Scores { classes, truth, scores, weights };
        case.check(RocAuc, &rows, roc_auc_ovr(y, p, CLASSES, Average::Macro));
        case.check(RocAucOvo, &rows, roc_auc_ovo(y, p, CLASSES));
        for average in [Average::positive(1), Average::Macro, Average::Weighted] {
            let a = || average.clone();
            case.check(RocAucOvr(a()), &rows, roc_auc_ovr(y, p, CLASSES, a()));
            case.check(AveragePrecision(a()), &rows, average_precision_ovr(y, p, CLASSES, a()));
        }

        let roc = roc_curve(y, p.column(1), 1).unwrap();
        assert_eq!(roc, RocCurve::from_scores(&rows, "1").unwrap());
        case.check_all("roc", [&roc.false_positive_rate[..], &roc.true_positive_rate].concat());
        case.check_all("thresholds", roc.thresholds[1..].to_vec());
        case.check_all("roc_auc_ovr_1", [roc.area()]);
        let curve = precision_recall_curve(y, p.column(1), 1).unwrap();
        case.check_all("pr", [&curve.precision[..], &curve.recall].concat());
        case.check_all("average_precision_1", [curve.area()]);
    });
}
