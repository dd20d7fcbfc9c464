//! What fitting returns.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use fitwright_core::text::{TextTable, rounded};
use fitwright_core::view::{Diagnostics, Likelihood, Linear, View};
use fitwright_core::{
    ColumnRef, Features, Link, OffsetUse, Part, Persist, Predict, Regression, Result, Schema, bail,
    ensure,
};
use fitwright_kernel::vector::dot;
use ndarray::{Axis, aview1};
use serde::{Deserialize, Serialize};

use super::{Solution, linear_scores};

/// How errors name these estimators.
pub const WHO: &str = "a linear model";

/// The prediction `x · coefficients + intercept`. It prints as a table of its coefficients.
///
/// ```
/// # use fitwright_core::prelude::*;
/// # use fitwright_models::linear::LinearModel;
/// let model = LinearModel::new([2.0, -1.0], 0.5)?.with_names(["width", "age"])?;
/// assert_eq!(model.predict_one(&[3.0, 4.0])?, 2.5);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct LinearModel {
    schema: Schema,
    coefficients: Vec<f64>,
    intercept: f64,
    alpha: Option<f64>,
    l1_ratio: Option<f64>,
    duality_gap: Option<f64>,
    rank: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sweeps: Option<usize>,
    /// Each column's weighted mean over the training rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    means: Option<Arc<[f64]>>,
    /// For plain least squares, whether the intercept was fitted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub least_squares_intercept: Option<bool>,
}

fitwright_core::validated!(LinearModel);

impl LinearModel {
    /// The model with these known coefficients.
    ///
    /// # Errors
    /// If one is not finite.
    pub fn new(coefficients: impl IntoIterator<Item = f64>, intercept: f64) -> Result<Self> {
        let coefficients: Vec<f64> = coefficients.into_iter().collect();
        let schema = Schema::new(coefficients.len());
        let solution = Solution::new(coefficients.into_iter().enumerate(), intercept);
        let model = Self::blank(schema, None).with_solution(&solution, None, None);
        model.validate().map(|()| model)
    }

    /// Names the columns, so that new data is matched by name.
    pub fn with_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        Ok(Self { schema: self.schema.with_names(names)?, ..self })
    }

    /// A model of these columns that has no coefficients yet.
    fn blank(schema: Schema, means: Option<Arc<[f64]>>) -> Self {
        Self {
            schema,
            coefficients: Vec::new(),
            intercept: 0.0,
            alpha: None,
            l1_ratio: None,
            duality_gap: None,
            rank: None,
            sweeps: None,
            means,
            least_squares_intercept: None,
        }
    }

    /// A model of columns with these means, whose coefficients are all zero.
    #[doc(hidden)]
    pub fn zero(schema: Schema, means: Arc<[f64]>) -> Self {
        let means = Some(means).filter(|all| all.iter().all(|mean| mean.is_finite()));
        Self::blank(schema, means).with_solution(&Solution::new([], 0.0), None, None)
    }

    /// Another fit to the same rows.
    #[doc(hidden)]
    pub fn with_solution(
        &self,
        solution: &Solution,
        alpha: Option<f64>,
        l1_ratio: Option<f64>,
    ) -> Self {
        let Solution { intercept, duality_gap, rank, sweeps, .. } = *solution;
        let coefficients = solution.dense(self.schema.n_columns());
        let blank = Self::blank(self.schema.clone(), self.means.clone());
        Self { coefficients, intercept, alpha, l1_ratio, duality_gap, rank, sweeps, ..blank }
    }

    /// The slope of each column, in that column's units.
    pub fn coefficients(&self) -> &[f64] {
        &self.coefficients
    }

    /// The slope of one column, by name or position.
    pub fn coefficient(&self, column: impl Into<ColumnRef>) -> Result<f64> {
        Ok(self.coefficients[self.schema.position(column)?])
    }

    /// Each column's name and slope.
    pub fn named_coefficients(&self) -> impl Iterator<Item = (Cow<'_, str>, f64)> {
        self.coefficients.iter().enumerate().map(|(j, &slope)| (self.schema.name(j), slope))
    }

    /// The intercept, which is 0 if none was fitted.
    pub fn intercept(&self) -> f64 {
        self.intercept
    }

    /// The number of slopes that are not zero.
    pub fn n_nonzero(&self) -> usize {
        self.coefficients.iter().filter(|&&slope| slope != 0.0).count()
    }

    /// The penalty that it was fitted with, if any.
    pub fn alpha(&self) -> Option<f64> {
        self.alpha
    }

    /// The share of a lasso's or elastic net's penalty that is on absolute values.
    pub fn l1_ratio(&self) -> Option<f64> {
        self.l1_ratio
    }

    /// The most by which a lasso's or elastic net's objective can exceed its minimum. It is
    /// `None` where the fit was a direct solve.
    pub fn duality_gap(&self) -> Option<f64> {
        self.duality_gap
    }

    /// For least squares, the number of independent columns, not counting the intercept. It is
    /// `None` for penalised fits, and for sparse data too large to factor.
    pub fn rank(&self) -> Option<usize> {
        self.rank
    }
}

impl Predict for LinearModel {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn task(&self) -> &Regression {
        &Regression
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        self.schema().check_width(x.n_columns())?;
        let slopes = aview1(&self.coefficients).insert_axis(Axis(0));
        let (predictions, _) =
            linear_scores(x, slopes, &[self.intercept]).into_raw_vec_and_offset();
        if let Some(row) = predictions.iter().position(|value| !value.is_finite()) {
            x.check_finite(WHO)?;
            bail!(Data, "the prediction for row {row} overflows");
        }
        Ok(predictions)
    }

    fn predict_one(&self, row: &[f64]) -> Result<f64> {
        let prediction = dot(&self.schema.align_row(row)?, &self.coefficients) + self.intercept;
        if prediction.is_finite() {
            Ok(prediction)
        } else {
            Ok(self.predict(Features::from_row(row))?[0])
        }
    }

    fn view(&self) -> View<'_> {
        let likelihood = (self.least_squares_intercept)
            .map(|has_intercept| Likelihood { family: "gaussian".to_owned(), has_intercept });
        let linear = Linear::new(&self.coefficients, self.intercept);
        View::Linear(linear.with_means(self.means.as_deref()).with_likelihood(likelihood))
    }

    fn offset_use(&self) -> OffsetUse {
        OffsetUse::Added(Link::Identity)
    }

    fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = Diagnostics::default();
        diagnostics.settings.extend(self.alpha.map(|alpha| ("alpha", alpha)));
        diagnostics.settings.extend(self.l1_ratio.map(|ratio| ("l1_ratio", ratio)));
        // A lasso with no L1 part is solved directly, in what counts as one sweep.
        diagnostics.iterations = self.l1_ratio.map(|_| self.sweeps.unwrap_or(1));
        let n_columns = self.coefficients.len();
        if let Some(rank) = self.rank.filter(|&rank| rank < n_columns) {
            diagnostics.cautions.push(format!(
                "The {n_columns} columns have rank {rank}, so other coefficients give the same \
                 predictions."
            ));
        }
        diagnostics
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for LinearModel {
    const KIND: &'static str = "linear";

    fn validate(&self) -> Result<()> {
        let (n_columns, count) = (self.schema.n_columns(), self.coefficients.len());
        ensure!(
            n_columns == count,
            Shape,
            "there are {n_columns} columns but {count} coefficients"
        );
        if let Some((name, slope)) = self.named_coefficients().find(|(_, slope)| !slope.is_finite())
        {
            bail!(Data, "the coefficient of `{name}` must be finite, but is {slope}");
        }
        let intercept = self.intercept;
        ensure!(intercept.is_finite(), Data, "the intercept must be finite, but is {intercept}");
        let means = self.means.as_deref();
        let has_sound_means =
            means.is_none_or(|all| all.len() == count && all.iter().all(|mean| mean.is_finite()));
        ensure!(has_sound_means, Data, "there is not a finite mean for each column");
        self.schema.check_numeric(WHO)
    }
}

impl fmt::Display for LinearModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = TextTable::new(["", "coefficient"]);
        for (name, value) in
            [("intercept".into(), self.intercept)].into_iter().chain(self.named_coefficients())
        {
            table.push([name.into_owned(), rounded(value)]);
        }
        table.fmt(f)
    }
}
