//! Prints the table of docs/other-rust-libraries.md: fitwright, linfa and smartcore on one thread.

use std::time::Instant;

use anyhow::Result;
use fitwright::ndarray::{Array2, s};
use fitwright::prelude::*;
use fitwright_benches::synthetic;
use linfa::traits::{Fit as _, Predict as LinfaPredict};
use smartcore::ensemble::random_forest_classifier::RandomForestClassifier;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::linear::{lasso, linear_regression, logistic_regression};
use smartcore::tree::decision_tree_classifier::DecisionTreeClassifier;

const ALPHA: f64 = 0.1;

/// Rows in each library's own types, so that no conversion is timed.
struct Rows<Y> {
    x: Array2<f64>,
    y: Vec<Y>,
    linfa: linfa::Dataset<f64, Y, linfa_ndarray::Ix1>,
    smartcore: DenseMatrix<f64>,
}

/// The first half of the rows for training, and the second for testing.
fn halves<Y: Copy>(x: &Array2<f64>, y: &[Y]) -> Result<[Rows<Y>; 2]> {
    let half = |start: usize| -> Result<Rows<Y>> {
        let end = start + y.len() / 2;
        let (x, y) = (x.slice(s![start..end, ..]).to_owned(), y[start..end].to_vec());
        let records = linfa_ndarray::Array2::from_shape_fn(x.dim(), |at| x[at]);
        let linfa = linfa::Dataset::new(records, y.clone().into());
        let smartcore =
            DenseMatrix::from_2d_vec(&x.outer_iter().map(|row| row.to_vec()).collect())?;
        Ok(Rows { x, y, linfa, smartcore })
    };
    Ok([half(0)?, half(y.len() / 2)?])
}

/// The median time of three fits, and the model's score on the test rows.
fn cell<M, E>(fit: impl Fn() -> Result<M, E>, score: impl Fn(&M) -> Result<f64>) -> Result<String>
where
    anyhow::Error: From<E>,
{
    let mut runs = Vec::new();
    for _ in 0..3 {
        let start = Instant::now();
        runs.push((fit()?, start.elapsed()));
    }
    runs.sort_by_key(|run| run.1);
    Ok(format!("{:.1} ms, {:.4}", runs[1].1.as_secs_f64() * 1e3, score(&runs[1].0)?))
}

fn regression() -> Result<()> {
    let (x, y) = synthetic::linear(100_000, 50);
    let [train, test] = halves(&x, &y.to_vec())?;
    let (data, score) = (|| Dataset::new(&train.x, &train.y), |p: Vec<f64>| Ok(rmse(&test.y, p)?));
    let ours = |model: &LinearModel| score(model.predict(&test.x)?.to_vec());
    let cells = [
        cell(|| Ols::new().fit(&data()?), ours)?,
        cell(
            || linfa_linear::LinearRegression::new().fit(&train.linfa),
            |model| score(LinfaPredict::predict(model, &test.linfa.records).to_vec()),
        )?,
        cell(
            || {
                linear_regression::LinearRegression::fit(
                    &train.smartcore,
                    &train.y,
                    Default::default(),
                )
            },
            |model| score(model.predict(&test.smartcore)?),
        )?,
    ];
    println!("| Least squares, 50,000 × 50; RMSE | {} |", cells.join(" | "));

    // smartcore's objective is the mean squared error, without the usual half.
    let settings = lasso::LassoParameters::default().with_alpha(2.0 * ALPHA).with_normalize(false);
    let cells = [
        cell(|| Lasso::new().alpha(ALPHA).fit(&data()?), ours)?,
        cell(
            || linfa_elasticnet::ElasticNet::lasso().penalty(ALPHA).fit(&train.linfa),
            |model| score(LinfaPredict::predict(model, &test.linfa.records).to_vec()),
        )?,
        cell(
            || lasso::Lasso::fit(&train.smartcore, &train.y, settings.clone()),
            |model| score(model.predict(&test.smartcore)?),
        )?,
    ];
    println!("| Lasso, the same rows; RMSE | {} |", cells.join(" | "));
    Ok(())
}

fn classes((x, y): (Array2<f64>, Vec<u32>)) -> Result<[Rows<usize>; 2]> {
    halves(&x, &y.into_iter().map(|class| class as usize).collect::<Vec<_>>())
}

fn logistic() -> Result<()> {
    let [train, test] = classes(synthetic::logistic(100_000, 50, 2))?;
    let score = |predicted: Vec<usize>| Ok(accuracy(&test.y, predicted)?);
    let settings = logistic_regression::LogisticRegressionParameters::default().with_alpha(1.0);
    let cells = [
        cell(
            || Logistic::new().fit(&Dataset::new(&train.x, &train.y)?),
            |model| score(model.predict(&test.x)?.to_vec()),
        )?,
        cell(
            || linfa_logistic::LogisticRegression::new().fit(&train.linfa),
            |model| score(LinfaPredict::predict(model, &test.linfa.records).to_vec()),
        )?,
        cell(
            || {
                logistic_regression::LogisticRegression::fit(
                    &train.smartcore,
                    &train.y,
                    settings.clone(),
                )
            },
            |model| score(model.predict(&test.smartcore)?),
        )?,
    ];
    println!("| Logistic regression, 50,000 × 50; accuracy | {} |", cells.join(" | "));
    Ok(())
}

fn trees() -> Result<()> {
    let (x, y) = synthetic::trees(10_000, 28);
    let [train, test] = classes((x.mapv(f64::from), y))?;
    let (data, score) =
        (|| Dataset::new(&train.x, &train.y), |p: Vec<usize>| Ok(accuracy(&test.y, p)?));
    let cells = [
        cell(
            || TreeClassifier::new().fit(&data()?),
            |model| score(model.predict(&test.x)?.to_vec()),
        )?,
        cell(
            || linfa_trees::DecisionTree::params().fit(&train.linfa),
            |model| score(LinfaPredict::predict(model, &test.linfa.records).to_vec()),
        )?,
        cell(
            || DecisionTreeClassifier::fit(&train.smartcore, &train.y, Default::default()),
            |model| score(model.predict(&test.smartcore)?),
        )?,
    ];
    println!("| A full tree, 5,000 × 28; accuracy | {} |", cells.join(" | "));

    let ours =
        cell(|| ForestClassifier::new().fit(&data()?), |m| score(m.predict(&test.x)?.to_vec()))?;
    let theirs = cell(
        || RandomForestClassifier::fit(&train.smartcore, &train.y, Default::default()),
        |model| score(model.predict(&test.smartcore)?),
    )?;
    println!("| A forest of 100, the same rows; accuracy | {ours} | | {theirs} |");
    Ok(())
}

fn main() -> Result<()> {
    println!("| Work; score | fitwright | linfa | smartcore |\n|---|---|---|---|");
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    one_thread.install(|| regression().and(logistic()).and(trees()))
}
