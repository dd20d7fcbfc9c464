//! Our side of `peers/families/derived.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_core::Matrix;
use fitwright_preprocess::prelude::*;
use fitwright_table::{Column, Table};

fn main() -> Result<()> {
    serve(&[
        ("tfidf", tfidf),
        ("pca", |run| keep(run, "y", &Pca::new(run.setting("count")?))),
        ("truncated-svd", |run| keep(run, "target", &TruncatedSvd::new(run.setting("count")?))),
        ("select-best", |run| keep(run, "y", &SelectBest::new(run.setting("count")?))),
    ])
}

/// From the strings on, so finding which of them are the same is timed too.
fn tfidf(run: &Run) -> Result<()> {
    let text = String::from_utf8(run.vector::<u8>("text")?.to_vec())?;
    let lines: Vec<&str> = text.lines().collect();
    let step = Tfidf::new().words(run.setting("words")?).characters(run.setting("characters")?);
    let (_, x) = run.time(|| {
        let y = Column::from_numbers("y", vec![0.0; lines.len()]);
        let table = Table::new([Column::from_text("text", lines.iter().copied()), y])?;
        let (fitted, x) = step.fit_transform(&table.regression("y")?, &Context::new())?;
        Ok((fitted, x.into_owned()))
    })?;
    let Matrix::Sparse(x) = x.matrix() else { anyhow::bail!("the counts are not sparse") };
    run.write("found", &[x.values().iter().sum::<f64>()])
}

fn keep(run: &Run, target: &str, step: &impl FitTransform<Regression>) -> Result<()> {
    let (x, y) = (run.features("x")?, run.vector::<f64>(target)?);
    let (_, kept) = run.time(|| {
        let data = Dataset::new(&x, &y)?;
        let (fitted, kept) = step.fit_transform(&data, &Context::new())?;
        Ok((fitted, kept.into_owned()))
    })?;
    run.write("found", &[kept.to_array()?.pow2().sum()])
}
