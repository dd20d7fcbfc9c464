//! True classes beside a matrix with a column for each class.

use fitwright_core::metric::{Probabilities, Scores};
use fitwright_core::{
    Classification, IntoFeatures, Label, Matrix, Result, Sequence, Target, Task, ensure,
};
use ndarray::{ArrayView2, CowArray};

use crate::Truth;
use crate::rows::{Rows, check_codes};

pub(crate) struct ByClass<'a> {
    pub(crate) classes: &'a [String],
    pub(crate) truth: &'a [u32],
    pub(crate) cells: ArrayView2<'a, f64>,
    pub(crate) rows: Rows<'a>,
}

impl<'a> ByClass<'a> {
    fn new(
        classes: &'a [String],
        truth: &'a [u32],
        cells: ArrayView2<'a, f64>,
        weights: Option<&'a [f64]>,
    ) -> Result<Self> {
        let rows = Rows::new(truth.len(), cells.nrows(), weights)?;
        let (n_classes, n_columns) = (classes.len(), cells.ncols());
        ensure!(
            n_classes == n_columns,
            Shape,
            "there are {n_classes} classes but {n_columns} columns"
        );
        check_codes(truth, n_classes)?;
        Ok(Self { classes, truth, cells, rows })
    }

    pub(crate) fn of_scores(of: &'a Scores) -> Result<Self> {
        Self::new(&of.classes, &of.truth, of.scores.view(), of.weights.as_deref())
    }

    pub(crate) fn of_probabilities(of: &'a Probabilities) -> Result<Self> {
        Self::new(&of.classes, &of.truth, of.probabilities.view(), of.weights.as_deref())
    }
}

/// Applies `metric` to a matrix whose columns are for `classes`, in the order given.
pub(crate) fn measure<'a, L: Label>(
    truth: impl Truth<'a, Item = L>,
    matrix: impl IntoFeatures<'a>,
    classes: impl Sequence<'a, Item = L>,
    metric: impl FnOnce(&ByClass<'_>) -> Result<f64>,
) -> Result<f64> {
    let ((truth, weights), matrix) = (truth.into_parts(), matrix.into_features()?);
    Rows::new(truth.len(), matrix.n_rows(), None)?;
    let classes = Classification::new(classes.into_buffer().iter().cloned())?;
    let (found, codes) = <L as Target<Classification<L>>>::encode(truth)?;
    let codes = if found == classes { codes } else { classes.recode(&found, &codes)?.into() };
    let cells: CowArray<'_, f64, _> = match matrix.matrix() {
        Matrix::F64(cells) => cells.into(),
        _ => matrix.to_array()?.into(),
    };
    metric(&ByClass::new(classes.class_names(), &codes, cells.view(), weights.as_deref())?)
}
