//! Synthetic data. The same settings give the same rows, and asking for more rows only adds some.

use std::f64::consts::PI;

use fitwright_core::ndarray::Array2;
use fitwright_core::{
    Classification, Dataset, Random, Regression, Result, Target, Task, check_memory, ensure,
};

/// The random stream of the rows, and that of the rule which they follow.
const ROWS: u64 = 0;
const RULE: u64 = 1;

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {
        $(
            $(#[$doc])*
            #[must_use]
            pub fn $name(self, $name: $type) -> Self {
                Self { $name, ..self }
            }
        )*

        /// The seed. The default is 0.
        #[must_use]
        pub fn seed(self, seed: u64) -> Self {
            Self { seed, ..self }
        }
    };
}

/// A linear regression problem: standard normal columns, and a target that is their product
/// with the [`coefficients`](Self::coefficients) plus normal noise.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LinearValues {
    n_rows: usize,
    n_columns: usize,
    informative: usize,
    correlation: f64,
    noise: f64,
    seed: u64,
}

impl LinearValues {
    /// A problem of this size.
    pub fn new(n_rows: usize, n_columns: usize) -> Self {
        Self { n_rows, n_columns, informative: n_columns, correlation: 0.0, noise: 1.0, seed: 0 }
    }

    setters! {
        /// How many columns, from the first, bear on the target. By default all do.
        informative: usize,
        /// The correlation of neighbouring columns. The default is 0.
        correlation: f64,
        /// The standard deviation of the noise. The default is 1.
        noise: f64,
    }

    /// The true coefficients: of either sign and of size 1 to 2 if informative, and otherwise 0.
    pub fn coefficients(&self) -> Result<Vec<f64>> {
        check_informative(self.informative, self.n_columns)?;
        let mut random = Random::new(self.seed, RULE);
        let mut draw = || (1.0 + random.uniform()) * [1.0, -1.0][random.below(2)];
        Ok((0..self.n_columns).map(|j| if j < self.informative { draw() } else { 0.0 }).collect())
    }

    /// The rows.
    pub fn generate(&self) -> Result<Dataset<'static, Regression>> {
        check_spread("noise", self.noise)?;
        check_correlation(self.correlation)?;
        let coefficients = self.coefficients()?;
        fill(self.n_rows, self.n_columns, self.seed, |_, row, random| {
            correlated_normals(row, self.correlation, random);
            dot(row, &coefficients) + self.noise * random.normal()
        })
    }
}

/// A classification problem for which logistic regression is the true model: standard normal
/// columns, and classes 0, 1, ... drawn from the softmax of a linear score for each.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LinearClasses {
    n_rows: usize,
    n_columns: usize,
    classes: usize,
    informative: usize,
    correlation: f64,
    separation: f64,
    seed: u64,
}

impl LinearClasses {
    /// A problem of this size.
    pub fn new(n_rows: usize, n_columns: usize) -> Self {
        let informative = n_columns;
        Self {
            n_rows,
            n_columns,
            classes: 2,
            informative,
            correlation: 0.0,
            separation: 3.0,
            seed: 0,
        }
    }

    setters! {
        /// The number of classes. The default is 2.
        classes: usize,
        /// How many columns, from the first, bear on the class. By default all do.
        informative: usize,
        /// The correlation of neighbouring columns. The default is 0.
        correlation: f64,
        /// The length of each class's vector of slopes; more is easier. The default is 3.
        separation: f64,
    }

    /// The rows.
    pub fn generate(&self) -> Result<Dataset<'static, Classification<usize>>> {
        check_classes(self.classes, self.informative)?;
        check_informative(self.informative, self.n_columns)?;
        check_spread("separation", self.separation)?;
        check_correlation(self.correlation)?;
        let slopes = self.slopes();
        fill(self.n_rows, self.n_columns, self.seed, |_, row, random| {
            correlated_normals(row, self.correlation, random);
            // The largest score after adding Gumbel noise is a draw from the softmax.
            let noisy = slopes.iter().map(|b| dot(row, b) - (-random.uniform().ln()).ln());
            noisy.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(class, _)| class)
        })
    }

    /// Random directions, centred before they are scaled so that two classes are opposite.
    fn slopes(&self) -> Vec<Vec<f64>> {
        let mut random = Random::new(self.seed, RULE);
        let drawn =
            Array2::from_shape_simple_fn((self.classes, self.informative), || random.normal());
        let mean = drawn.sum_axis(fitwright_core::ndarray::Axis(0)) / self.classes as f64;
        let scaled = |slopes: Vec<f64>| {
            let length = dot(&slopes, &slopes).sqrt();
            slopes.iter().map(|slope| slope / length * self.separation).collect()
        };
        drawn.outer_iter().map(|slopes| scaled((&slopes - &mean).to_vec())).collect()
    }
}

/// Two interleaved half circles of radius 1 in two columns. Classes 0 and 1 alternate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moons {
    n_rows: usize,
    noise: f64,
    seed: u64,
}

impl Moons {
    /// This many points.
    pub fn new(n_rows: usize) -> Self {
        Self { n_rows, noise: 0.1, seed: 0 }
    }

    setters! {
        /// The standard deviation of the noise in each column. The default is 0.1.
        noise: f64,
    }

    /// The rows.
    pub fn generate(&self) -> Result<Dataset<'static, Classification<usize>>> {
        check_spread("noise", self.noise)?;
        fill(self.n_rows, 2, self.seed, |position, row, random| {
            let class = position % 2;
            let (sin, cos) = (PI * random.uniform()).sin_cos();
            row.copy_from_slice(&[[cos, sin], [1.0 - cos, 0.5 - sin]][class]);
            row.iter_mut().for_each(|cell| *cell += self.noise * random.normal());
            class
        })
    }
}

/// A round normal cloud for each class, centred at random between −10 and 10 in each column.
/// Classes 0, 1, ... take turns.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Blobs {
    n_rows: usize,
    n_columns: usize,
    classes: usize,
    spread: f64,
    seed: u64,
}

impl Blobs {
    /// A problem of this size.
    pub fn new(n_rows: usize, n_columns: usize) -> Self {
        Self { n_rows, n_columns, classes: 3, spread: 1.0, seed: 0 }
    }

    setters! {
        /// The number of clouds. The default is 3.
        classes: usize,
        /// The standard deviation of each cloud in each column. The default is 1.
        spread: f64,
    }

    /// The rows.
    pub fn generate(&self) -> Result<Dataset<'static, Classification<usize>>> {
        check_classes(self.classes, self.n_columns)?;
        check_spread("spread", self.spread)?;
        let mut random = Random::new(self.seed, RULE);
        let shape = (self.classes, self.n_columns);
        let centres = Array2::from_shape_simple_fn(shape, || 20.0 * random.uniform() - 10.0);
        fill(self.n_rows, self.n_columns, self.seed, |position, row, random| {
            let class = position % self.classes;
            for (cell, centre) in row.iter_mut().zip(centres.row(class)) {
                *cell = centre + self.spread * random.normal();
            }
            class
        })
    }
}

/// Friedman's first regression problem: columns uniform on `[0, 1)`, and the target
/// `10 sin(π x₀ x₁) + 20 (x₂ − ½)² + 10 x₃ + 5 x₄` plus normal noise.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Friedman {
    n_rows: usize,
    columns: usize,
    noise: f64,
    seed: u64,
}

impl Friedman {
    /// This many rows.
    pub fn new(n_rows: usize) -> Self {
        Self { n_rows, columns: 10, noise: 1.0, seed: 0 }
    }

    setters! {
        /// The number of columns, of which the first five matter. The default is 10.
        columns: usize,
        /// The standard deviation of the noise. The default is 1.
        noise: f64,
    }

    /// The rows.
    pub fn generate(&self) -> Result<Dataset<'static, Regression>> {
        let columns = self.columns;
        ensure!(columns >= 5, Setting("columns"), "columns must be at least 5, but is {columns}");
        check_spread("noise", self.noise)?;
        fill(self.n_rows, columns, self.seed, |_, x, random| {
            x.fill_with(|| random.uniform());
            let curved = 10.0 * (PI * x[0] * x[1]).sin() + 20.0 * (x[2] - 0.5).powi(2);
            curved + 10.0 * x[3] + 5.0 * x[4] + self.noise * random.normal()
        })
    }
}

/// The dataset in which `draw(position, row, random)` writes each row and gives its target.
fn fill<T: Task, Y: Target<T> + 'static>(
    n_rows: usize,
    n_columns: usize,
    seed: u64,
    draw: impl Fn(usize, &mut [f64], &mut Random) -> Y,
) -> Result<Dataset<'static, T>> {
    ensure!(n_rows > 0 && n_columns > 0, Shape, "cannot make {n_rows} rows of {n_columns} columns");
    check_memory::<f64>("a generated matrix", &[n_rows, n_columns])?;
    let mut x = Array2::zeros((n_rows, n_columns));
    let mut random = Random::new(seed, ROWS);
    let rows = x.as_slice_mut().unwrap_or_default().chunks_exact_mut(n_columns);
    let y: Vec<Y> = rows.enumerate().map(|(at, row)| draw(at, row, &mut random)).collect();
    Dataset::new(x, y)
}

fn correlated_normals(row: &mut [f64], correlation: f64, random: &mut Random) {
    let fresh = (1.0 - correlation * correlation).sqrt();
    let mut previous = random.normal();
    for cell in row {
        previous = correlation * previous + fresh * random.normal();
        *cell = previous;
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn check_spread(name: &str, value: f64) -> Result<()> {
    let is_valid = value.is_finite() && value >= 0.0;
    ensure!(is_valid, Setting(name), "{name} must be finite and not negative, but is {value}");
    Ok(())
}

fn check_correlation(value: f64) -> Result<()> {
    ensure!(
        value.abs() <= 1.0,
        Setting("correlation"),
        "correlation must be from -1 to 1, but is {value}"
    );
    Ok(())
}

fn check_informative(informative: usize, n_columns: usize) -> Result<()> {
    ensure!(
        informative <= n_columns,
        Setting("informative"),
        "informative is {informative}, but there are only {n_columns} columns"
    );
    check_memory::<f64>("a list of coefficients", &[n_columns])
}

fn check_classes(classes: usize, n_columns: usize) -> Result<()> {
    ensure!(classes >= 2, Setting("classes"), "classes must be at least 2, but is {classes}");
    check_memory::<f64>("a vector for each class", &[classes, n_columns.max(1)])
}
