//! Our side of `peers/families/split.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_core::prelude::*;

fn main() -> Result<()> {
    serve(&[("stratified-folds", stratified_folds)])
}

fn stratified_folds(run: &Run) -> Result<()> {
    let (x, y) = (run.matrix::<f64>("x")?, run.vector::<i32>("y")?);
    let splitter = StratifiedKFold::new(run.setting("folds")?);
    let folds = run.time(|| {
        let folds = Dataset::new(&x, &y)?.folds(&splitter)?;
        Ok(folds.into_iter().map(|fold| (fold.train(), fold)).collect::<Vec<_>>())
    })?;
    let mut fold_of_row = vec![0; y.len()];
    for (number, (_, fold)) in (0..).zip(&folds) {
        fold.test().iter().for_each(|&row| fold_of_row[row] = number);
    }
    run.write("fold", &fold_of_row)
}
