//! The same values give the same result, however they arrive.

use fitwright_core::ndarray::{Array2, Axis, ShapeBuilder, s};
use fitwright_core::sprs::TriMat;
use fitwright_core::{Error, Features, Needs, Predict, Result, ensure};

use super::{Bench, agree, unless_refused};
use crate::problem::Problem;
use crate::subject::Fitted;

pub(super) fn refit(bench: &Bench<'_>) -> Result<()> {
    agree("a second fit", &bench.outcome(&bench.train)?, &bench.outcome(&bench.train)?, 0.0)
}

pub(super) fn threads(bench: &Bench<'_>) -> Result<()> {
    // Enough rows that work is divided at all.
    let (subject, rows) = (bench.subject, bench.problem(3000, bench.subject.needs(), 3)?);
    let on = |threads: usize| {
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(Error::other)?;
        pool.install(|| subject.fit(&rows)?.output(&rows.features()?))
    };
    let one = on(1)?;
    [2, 4].into_iter().try_for_each(|n| agree(&format!("using {n} threads"), &one, &on(n)?, 0.0))
}

pub(super) fn one_row(bench: &Bench<'_>) -> Result<()> {
    let (fitted, x) = (bench.fitted()?, bench.test.features()?);
    let batch = fitted.output(&x)?;
    for row in 0..20 {
        let (alone, values) = (x.take_rows(&[row])?, bench.test.x.row(row).to_vec());
        let in_batch = batch.select(Axis(0), &[row]);
        agree("a row alone", &in_batch, &fitted.output(&alone)?, 1e-12)?;
        match &fitted {
            Fitted::Regressor(model) => {
                let one = Array2::from_elem((1, 1), model.predict_one(&values)?);
                agree("`predict_one`", &in_batch, &one, 1e-12)?;
            }
            Fitted::Classifier(model) => {
                let (one, due) = (model.predict_one(&values)?, &model.predict(&alone)?[0]);
                ensure!(one == *due, Other, "`predict_one` gives {one}, not {due}, for row {row}");
            }
            Fitted::Step(_) => {}
        }
    }
    Ok(())
}

pub(super) fn layouts(bench: &Bench<'_>) -> Result<()> {
    let by_column = |x: &Array2<f64>| Array2::from_shape_fn(x.dim().f(), |at| x[at]);
    let reversed = |x: &Array2<f64>| {
        x.slice(s![..;-1, ..]).as_standard_layout().into_owned().slice_move(s![..;-1, ..])
    };
    let strided = |x: &Array2<f64>| {
        let padding = Array2::from_elem((2 * x.nrows(), 3 * x.ncols()), -7.0);
        let mut strided = padding.slice_move(s![..;2, ..;3]);
        strided.assign(x);
        strided
    };
    restored(bench, "column-major data", bench.tolerance, |x| by_column(x).into())?;
    restored(bench, "a negative stride", bench.tolerance, |x| reversed(x).into())?;
    restored(bench, "strided data", bench.tolerance, |x| strided(x).into())
}

pub(super) fn single_precision(bench: &Bench<'_>) -> Result<()> {
    restored(bench, "f32 data", bench.tolerance.max(1e-4), |x| x.mapv(|v| v as f32).into())
}

/// Compares fitting and predicting as usual with doing both on values stored another way.
fn restored(
    bench: &Bench<'_>,
    what: &str,
    tolerance: f64,
    store: impl Fn(&Array2<f64>) -> Features<'static>,
) -> Result<()> {
    let stored = |problem: &Problem| problem.described(store(&problem.x));
    let fitted = bench.subject.fit_on(stored(&bench.train)?, &bench.train)?;
    agree(what, &bench.outcome(&bench.train)?, &fitted.output(&stored(&bench.test)?)?, tolerance)
}

pub(super) fn sparse(bench: &Bench<'_>) -> Result<()> {
    let with_zeros = |seed: u64| -> Result<(Problem, Features<'static>)> {
        let mut problem = bench.problem(150, Needs::NUMBERS, seed)?;
        problem.x.mapv_inplace(|value| if value < 2.0 { 0.0 } else { value });
        let mut cells = TriMat::new(problem.x.dim());
        let stored = problem.x.indexed_iter().filter(|&(_, &value)| value != 0.0);
        stored.for_each(|((row, column), &value)| cells.add_triplet(row, column, value));
        let x = Features::new(cells.to_csr::<usize>())?;
        let x = problem.described(x)?;
        Ok((problem, x))
    };
    let ((train, x_train), (test, x_test)) = (with_zeros(1)?, with_zeros(2)?);
    let Some(fitted) = unless_refused(bench.subject.fit_on(x_train, &train))? else {
        return Ok(());
    };
    let dense = bench.subject.fit(&train)?.output(&test.features()?)?;
    agree("sparse data", &dense, &fitted.output(&x_test)?, bench.tolerance)
}
