//! Seeded data for the criterion suites, of the same kinds as `peers/recipes.py` makes.

use fitwright_core::{Random, SparseRows, most_likely};
use ndarray::{Array1, Array2};

/// Standard normal columns, each correlated 0.5 with its neighbours.
pub fn correlated(rows: usize, columns: usize) -> Array2<f64> {
    let mut random = Random::new(0, 0);
    let mut previous = 0.0;
    Array2::from_shape_fn((rows, columns), |(_, column)| {
        let fresh = random.normal();
        previous = if column == 0 { fresh } else { 0.5 * previous + 0.75_f64.sqrt() * fresh };
        previous
    })
}

/// [`correlated`] columns, and a target that 20 of them explain, with noise at half its deviation.
pub fn linear(rows: usize, columns: usize) -> (Array2<f64>, Array1<f64>) {
    let (x, mut random) = (correlated(rows, columns), Random::new(0, 1));
    let signal = x.dot(&coefficients(columns, 20, &mut random));
    let noise = 0.5 * signal.std(0.0);
    (x, signal.mapv(|value| value + noise * random.normal()))
}

/// [`correlated`] columns, and classes drawn from a softmax with 20 slopes for each.
pub fn logistic(rows: usize, columns: usize, classes: usize) -> (Array2<f64>, Vec<u32>) {
    let (x, mut random) = (correlated(rows, columns), Random::new(0, 1));
    let mut scores = Array2::zeros((rows, classes));
    for mut of_class in scores.columns_mut() {
        of_class.assign(&(0.3 * x.dot(&coefficients(columns, 20, &mut random))));
    }
    // The largest score after adding Gumbel noise is a draw from the softmax.
    scores.mapv_inplace(|score: f64| score - (-random.uniform().ln()).ln());
    (x, most_likely(&scores))
}

/// Unit rows in which column j is drawn in proportion to 1/(j + 10), and two classes.
pub fn sparse(rows: usize, columns: usize, per_row: usize) -> (SparseRows<'static>, Vec<u32>) {
    let mut random = Random::new(0, 0);
    let slopes = 10.0 * coefficients(columns, columns.div_ceil(10), &mut random);
    let (mut offsets, mut indices, mut values, mut y) = (vec![0], vec![], vec![], vec![]);
    for _ in 0..rows {
        let mut draw = || 10.0 * (1.0 + columns as f64 / 10.0).powf(random.uniform()) - 10.0;
        let mut row: Vec<u32> = (0..per_row).map(|_| draw() as u32).collect();
        row.sort_unstable();
        row.dedup();
        let value = (row.len() as f64).sqrt().recip();
        let score: f64 = row.iter().map(|&column| value * slopes[column as usize]).sum();
        y.push(u32::from(score + logistic_noise(&mut random) > 0.0));
        indices.extend(row);
        values.resize(indices.len(), value);
        offsets.push(indices.len());
    }
    (SparseRows::new(columns, offsets, indices, values).expect("the rows are sorted"), y)
}

/// Normal `f32` columns, and two classes from a noisy nonlinear function of the first 15.
///
/// # Panics
/// With fewer than 15 columns.
pub fn trees(rows: usize, columns: usize) -> (Array2<f32>, Vec<u32>) {
    let mut random = Random::new(0, 0);
    let x = Array2::from_shape_simple_fn((rows, columns), || random.normal() as f32);
    let classes = x.outer_iter().map(|x| {
        let signal = (2.0 * x[0] * x[1]).sin() + x[2] * x[2] - 1.0
            + x[3] * f32::from(x[4] > 0.0)
            + x[5].abs() * x[6]
            + 0.3 * (7..15).map(|column| x[column]).sum::<f32>();
        u32::from(f64::from(signal) + 0.7 * logistic_noise(&mut random) > 0.0)
    });
    let y = classes.collect();
    (x, y)
}

fn coefficients(columns: usize, nonzero: usize, random: &mut Random) -> Array1<f64> {
    let mut all: Vec<f64> = (0..nonzero.min(columns)).map(|_| random.normal()).collect();
    all.resize(columns, 0.0);
    random.shuffle(&mut all);
    all.into()
}

fn logistic_noise(random: &mut Random) -> f64 {
    let uniform = random.uniform();
    (uniform / (1.0 - uniform)).ln()
}
