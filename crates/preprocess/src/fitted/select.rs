//! Keeping some of the columns.

use fitwright_core::view::StepView;
use fitwright_core::{Features, Part, Persist, Result, Schema, Transform};
use serde::{Deserialize, Serialize};

use super::layout::Layout;

/// A fitted [`SelectBest`](crate::SelectBest).
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct SelectionModel {
    pub(crate) layout: Layout,
    pub(crate) scores: Vec<f64>,
}

fitwright_core::validated!(SelectionModel);

impl SelectionModel {
    /// The positions of the columns that are kept, in ascending order.
    pub fn kept(&self) -> &[usize] {
        &self.layout.kept
    }

    /// The score of every input column. A constant column has −∞.
    pub fn scores(&self) -> &[f64] {
        &self.scores
    }
}

impl Transform for SelectionModel {
    fn schema(&self) -> &Schema {
        &self.layout.input
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        self.layout.join(x, Vec::new())
    }

    fn view(&self) -> StepView<'_> {
        match self.layout.output.categories().len() {
            0 => StepView::Products(self.kept().iter().map(|&column| vec![(column, 1)]).collect()),
            _ => self.layout.view("SelectBest", std::iter::empty()),
        }
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for SelectionModel {
    const KIND: &'static str = "selection";

    fn validate(&self) -> Result<()> {
        self.layout.validate([], 0)
    }
}
