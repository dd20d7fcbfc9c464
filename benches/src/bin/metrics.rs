//! Our side of `peers/families/metrics.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_metrics::*;
use ndarray::Array1;

fn main() -> Result<()> {
    serve(&[("metric", metric)])
}

fn metric(run: &Run) -> Result<()> {
    let (y, truth) = (run.vector::<i32>("y")?, run.vector::<f64>("truth")?);
    let weights = run.vector::<f64>("weights")?;
    let predicted = (run.vector("labels")?, run.vector("p")?);
    match run.setting("weighted")? {
        true => measure(run, weighted(&y, &weights), weighted(&truth, &weights), &predicted),
        false => measure(run, &y, &truth, &predicted),
    }
}

fn measure<'a>(
    run: &Run,
    y: impl Truth<'a, Item = i32> + Clone,
    truth: impl Truth<'a, Item = f64> + Clone,
    (labels, p): &'a (Array1<i32>, Array1<f64>),
) -> Result<()> {
    let name: String = run.setting("metric")?;
    let score = run.time(|| match name.as_str() {
        "roc_auc" => roc_auc(y.clone(), p, 1),
        "average_precision" => average_precision(y.clone(), p, 1),
        "log_loss" => binary_log_loss(y.clone(), p, 1),
        "accuracy" => accuracy(y.clone(), labels),
        "f1" => f1(y.clone(), labels, Average::positive(1)),
        "rmse" => rmse(truth.clone(), p),
        "r2" => r2(truth.clone(), p),
        "median_absolute_error" => median_absolute_error(truth.clone(), p),
        _ => fitwright_core::bail!(Setting, "there is no metric `{name}`"),
    })?;
    run.write("score", &[score][..])
}
