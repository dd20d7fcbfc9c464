//! Small datasets with awkward values, in every kind of storage.

use fitwright::core::{Random, SparseRows, Target, Task};
use fitwright::ndarray::{Array2, ShapeBuilder};
use fitwright::prelude::*;

use super::pick;

/// A column of one of the kinds that break numerical code.
fn column(random: &mut Random, n_rows: usize, finite: bool) -> Vec<f64> {
    let kind = random.below(if finite { 20 } else { 23 });
    let cell = |row: usize| match kind {
        0 => 0.1,
        1 => 0.0,
        2 => 1e-300 * random.normal(),
        3 => 1e300 * random.normal(),
        4 => 1e15 + random.normal(),
        5 => random.normal() * 10_f64.powi(random.below(60) as i32 - 30),
        6 => pick(random, &[f64::MAX, f64::MIN, 5e-324, -0.0, 1.0]),
        7 if row == 0 => 1e38,
        8 => row as f64,
        9 | 10 => random.below(2) as f64,
        11..=13 => random.normal().exp(),
        20 => f64::NAN,
        21 => pick(random, &[f64::NAN, 1.0, 2.0]),
        22 => pick(random, &[f64::INFINITY, f64::NEG_INFINITY, 1.0, 2.0]),
        _ => random.normal(),
    };
    (0..n_rows).map(cell).collect()
}

pub(super) fn features(random: &mut Random) -> Result<Features<'static>> {
    let n_rows = pick(random, &[1, 2, 3, 7, 20, 20, 40, 70, 300]);
    let n_columns = pick(random, &[0, 1, 1, 2, 2, 3, 3, 5, 9, 35]);
    let finite = random.below(2) == 0;
    let mut cells: Vec<f64> = (0..n_columns).flat_map(|_| column(random, n_rows, finite)).collect();
    if n_columns >= 2 && random.below(6) == 0 {
        cells.copy_within(..n_rows, n_rows);
    }
    let x = Array2::from_shape_vec((n_rows, n_columns).f(), cells).map_err(Error::other)?;
    let x = match random.below(5) {
        0 => return sparse(&x),
        1 => Features::from(x.mapv(|cell| cell as f32)),
        2 => Features::from(x),
        _ => Features::from(x.as_standard_layout().into_owned()),
    };
    if n_columns > 0 && random.below(4) == 0 { x.with_categories([0]) } else { Ok(x) }
}

fn sparse(x: &Array2<f64>) -> Result<Features<'static>> {
    let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in x.rows() {
        for (column, &value) in (0..).zip(row).filter(|&(_, &value)| value != 0.0) {
            columns.push(column);
            values.push(value);
        }
        offsets.push(values.len());
    }
    Ok(SparseRows::new(x.ncols(), offsets, columns, values)?.into())
}

pub(super) fn regression(random: &mut Random) -> Result<Dataset<'static, Regression>> {
    let x = features(random)?;
    let y = column(random, x.n_rows(), true);
    dress(x, y, random)
}

pub(super) fn classification(
    random: &mut Random,
) -> Result<Dataset<'static, Classification<String>>> {
    let (x, n_classes) = (features(random)?, pick(random, &[1, 2, 2, 2, 2, 3, 3, 6, 40]));
    let y = (0..x.n_rows()).map(|_| random.below(n_classes).to_string()).collect();
    dress(x, y, random)
}

/// The dataset, perhaps with weights, groups and validation rows.
fn dress<T: Task, Y: Target<T> + 'static>(
    x: Features<'static>,
    y: Vec<Y>,
    random: &mut Random,
) -> Result<Dataset<'static, T>> {
    let (n_rows, mut data) = (y.len(), Dataset::new(x, y)?);
    if random.below(3) == 0 {
        let weights = column(random, n_rows, true).into_iter().map(f64::abs);
        data = data.with_weights(weights.collect::<Vec<_>>())?;
    }
    if random.below(8) == 0 {
        data = data.with_groups((0..n_rows).map(|_| random.below(7)).collect::<Vec<_>>())?;
    }
    if random.below(8) == 0 {
        let validation = data.take_rows(&[0, n_rows / 2])?;
        data = data.with_validation(&validation)?;
    }
    Ok(data)
}
