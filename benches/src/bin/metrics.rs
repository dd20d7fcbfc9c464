//! Our side of `peers/families/metrics.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_core::bail;
use fitwright_metrics::*;
use ndarray::{Array1, Array2, aview1};

fn main() -> Result<()> {
    serve(&[("binary", binary), ("classes", classes)])
}

fn binary(run: &Run) -> Result<()> {
    let (y, truth) = (run.vector::<i32>("y")?, run.vector::<f64>("truth")?);
    let weights = run.vector::<f64>("weights")?;
    let predicted = (run.vector("labels")?, run.vector("p")?);
    let score = match run.setting("weighted")? {
        true => of_two(run, weighted(&y, &weights), weighted(&truth, &weights), &predicted),
        false => of_two(run, &y, &truth, &predicted),
    };
    run.write("score", &[score?][..])
}

fn of_two<'a>(
    run: &Run,
    y: impl Truth<'a, Item = i32> + Clone,
    truth: impl Truth<'a, Item = f64> + Clone,
    (labels, p): &'a (Array1<i32>, Array1<f64>),
) -> Result<f64> {
    let name: String = run.setting("metric")?;
    let mean = |values: &[f64]| aview1(values).sum() / values.len() as f64;
    match name.as_str() {
        "roc_curve" => Ok(mean(&run.time(|| roc_curve(y.clone(), p, 1))?.true_positive_rate)),
        "precision_recall_curve" => {
            Ok(mean(&run.time(|| precision_recall_curve(y.clone(), p, 1))?.recall))
        }
        _ => run.time(|| match name.as_str() {
            "roc_auc" => roc_auc(y.clone(), p, 1),
            "average_precision" => average_precision(y.clone(), p, 1),
            "log_loss" => binary_log_loss(y.clone(), p, 1),
            "brier_score" => binary_brier_score(y.clone(), p, 1),
            "accuracy" => accuracy(y.clone(), labels),
            "f1" => f1(y.clone(), labels, Average::positive(1)),
            "rmse" => rmse(truth.clone(), p),
            "mae" => mae(truth.clone(), p),
            "mape" => mape(truth.clone(), p),
            "r2" => r2(truth.clone(), p),
            "explained_variance" => explained_variance(truth.clone(), p),
            "median_absolute_error" => median_absolute_error(truth.clone(), p),
            "pinball_loss" => pinball_loss(truth.clone(), p, 0.9),
            "poisson_deviance" => poisson_deviance(truth.clone(), p),
            "gamma_deviance" => gamma_deviance(truth.clone(), p),
            _ => bail!(Setting, "there is no metric `{name}`"),
        }),
    }
}

fn classes(run: &Run) -> Result<()> {
    let (y, weights) = (run.vector::<i32>("y")?, run.vector::<f64>("weights")?);
    let predicted = (run.vector("labels")?, run.matrix("probabilities")?);
    let score = match run.setting("weighted")? {
        true => of_many(run, weighted(&y, &weights), &predicted),
        false => of_many(run, &y, &predicted),
    };
    run.write("score", &[score?][..])
}

fn of_many<'a>(
    run: &Run,
    y: impl Truth<'a, Item = i32> + Clone,
    (labels, p): &'a (Array1<i32>, Array2<f64>),
) -> Result<f64> {
    let name: String = run.setting("metric")?;
    let classes = || Vec::from_iter(0..p.ncols() as i32);
    run.time(|| match name.as_str() {
        "f1_macro" => f1(y.clone(), labels, Average::Macro),
        "balanced_accuracy" => balanced_accuracy(y.clone(), labels),
        "matthews_correlation" => matthews_correlation(y.clone(), labels),
        "cohen_kappa" => cohen_kappa(y.clone(), labels),
        "confusion_matrix" => Ok(confusion_matrix(y.clone(), labels)?.counts().diag().sum()),
        "matrix_log_loss" => log_loss(y.clone(), p, classes()),
        "roc_auc_ovr" => roc_auc_ovr(y.clone(), p, classes(), Average::Macro),
        "roc_auc_ovo" => roc_auc_ovo(y.clone(), p, classes()),
        _ => bail!(Setting, "there is no metric `{name}`"),
    })
}
