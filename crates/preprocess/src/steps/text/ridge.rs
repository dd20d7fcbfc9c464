//! Ridge regression of a target on TF-IDF vectors, for several sets of rows at once.

use fitwright_core::{Context, Features, Matrix, Result};

use crate::steps::decompose::gram::{LANES, Lanes, add_row, gram_times};

/// Conjugate gradients stop once the residual is this share of the first, or after so many steps.
/// The fit is only a feature for the next model, and stopping early acts as more penalty.
const TOLERANCE: f64 = 0.01;
const MOST_STEPS: usize = 40;

/// In each lane, the slopes `b` that minimize `Σ w·(y − x·b)² + penalty·|b|²`, given for each row
/// of the sparse `x` its weight `w` and its `w·y`.
pub(super) fn slopes(
    x: &Features<'_>,
    weights: &[Lanes],
    weighted_targets: &[Lanes],
    penalty: f64,
    cx: &Context<'_>,
) -> Result<Vec<Lanes>> {
    let mut slopes = vec![[0.0; LANES]; x.n_columns()];
    let mut residual = slopes.clone();
    if let Matrix::Sparse(x) = x.matrix() {
        for (row, targets) in weighted_targets.iter().enumerate() {
            let (columns, values) = x.row(row);
            add_row(&mut residual, columns, values, targets);
        }
    }
    let mut direction = residual.clone();
    let first = dot(&residual, &residual);
    let mut squares = first;
    for _ in 0..MOST_STEPS {
        cx.check()?;
        if (0..LANES).all(|lane| squares[lane] <= TOLERANCE * TOLERANCE * first[lane]) {
            break;
        }
        let mut image = gram_times(x, None, |row| weights[row], &direction);
        add(&mut image, [penalty; LANES], &direction);
        let step = ratio(squares, dot(&direction, &image));
        add(&mut slopes, step, &direction);
        add(&mut residual, step.map(|step| -step), &image);
        let before = std::mem::replace(&mut squares, dot(&residual, &residual));
        let previous = std::mem::replace(&mut direction, residual.clone());
        add(&mut direction, ratio(squares, before), &previous);
    }
    Ok(slopes)
}

fn dot(a: &[Lanes], b: &[Lanes]) -> Lanes {
    let term = |sum: Lanes, (a, b): (&Lanes, &Lanes)| std::array::from_fn(|l| sum[l] + a[l] * b[l]);
    a.iter().zip(b).fold([0.0; LANES], term)
}

fn add(to: &mut [Lanes], factors: Lanes, from: &[Lanes]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to = std::array::from_fn(|lane| to[lane] + factors[lane] * from[lane]);
    }
}

/// Zero in a lane that has nothing left to fit.
fn ratio(a: Lanes, b: Lanes) -> Lanes {
    std::array::from_fn(|lane| if b[lane] > 0.0 { a[lane] / b[lane] } else { 0.0 })
}
