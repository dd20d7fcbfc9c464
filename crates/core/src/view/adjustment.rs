//! What a wrapper does to the outputs of the model inside it.

use std::fmt;

/// What a [`Wrapper`](super::Wrapper) does to the outputs of the model inside it.
#[derive(Debug, Clone, PartialEq)]
pub enum Adjustment<'m> {
    /// Nothing.
    None,
    /// The model inside predicts this function of the target, and the wrapper undoes it. `None`
    /// stands for a closure.
    TransformedTarget(Option<NamedFunction>),
    /// The probabilities are raised to at least `floor`, mapped, and scaled to sum to 1.
    Calibration {
        /// The least probability that is read.
        floor: f64,
        /// The map.
        map: CalibrationMap<'m>,
        /// For each class, whether it can have any probability.
        possible: &'m [bool],
    },
    /// The probabilities stay. `class` is predicted where its probability is above `value`, and
    /// the likeliest other class elsewhere.
    Threshold {
        /// The position of the class.
        class: usize,
        /// The threshold.
        value: f64,
    },
    /// An offset, and the logarithm of an exposure, are added to the one score of the model inside.
    Offsets {
        /// The position of the column of exposure.
        exposure: Option<usize>,
        /// The position of the column of offsets.
        offset: Option<usize>,
        /// How that score becomes a prediction, or the probability of the second class.
        link: crate::Link,
    },
    /// Something else, named by a noun such as `clipping`. The model inside can be explained, but
    /// the wrapper cannot be exported.
    Other(&'m str),
}

/// How probabilities are calibrated. A list has a map for each class against the rest, or of two
/// classes only for the second. It maps the log-odds of that class to its probability.
#[derive(Debug, Clone, PartialEq)]
pub enum CalibrationMap<'m> {
    /// A logistic curve, as `[slope, intercept]`.
    Sigmoid(Vec<[f64; 2]>),
    /// Straight lines between knots `[log-odds, probability]`, and level beyond them.
    Isotonic(Vec<&'m [[f64; 2]]>),
    /// The logarithm of every probability is divided by this.
    Temperature(f64),
}

/// A function of one number that tools know by name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NamedFunction {
    /// The natural logarithm.
    Log,
    /// The logarithm to base 10.
    Log10,
    /// `ln(1 + x)`.
    Log1p,
    /// The square root.
    Sqrt,
    /// The inverse hyperbolic sine.
    Asinh,
}

impl NamedFunction {
    /// The function of `value`.
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::Log => value.ln(),
            Self::Log10 => value.log10(),
            Self::Log1p => value.ln_1p(),
            Self::Sqrt => value.sqrt(),
            Self::Asinh => value.asinh(),
        }
    }

    /// The number whose function is `value`.
    pub fn inverse(self, value: f64) -> f64 {
        match self {
            Self::Log => value.exp(),
            Self::Log10 => 10_f64.powf(value),
            Self::Log1p => value.exp_m1(),
            // No root is negative, so the nearest one is 0.
            Self::Sqrt if value < 0.0 => 0.0,
            Self::Sqrt => value * value,
            Self::Asinh => value.sinh(),
        }
    }
}

/// The name in lower case, as in `log1p`.
impl fmt::Display for NamedFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
