//! What a regressor gives when asked how sure it is.

/// A prediction, and a range around it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The lower end.
    pub lower: f64,
    /// What the model predicts.
    pub prediction: f64,
    /// The upper end.
    pub upper: f64,
}

impl Interval {
    /// Whether the value is inside or at an end.
    pub fn contains(&self, value: f64) -> bool {
        (self.lower..=self.upper).contains(&value)
    }
}
