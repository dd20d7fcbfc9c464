//! Models and steps from outside the library, which are exported through their views.

use fitwright_core::prelude::*;
use fitwright_core::view::{Linear, StepView, View};
use fitwright_core::{Link, PipelineModel, Schema};
use fitwright_tree::TreeRegressor;

use crate::folder::Folder;
use crate::{ONE_COLUMN, TABLE};

/// A link of a line in one column.
#[derive(Clone)]
struct Curve(Schema, Link);

impl Predict for Curve {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        &self.0
    }

    fn task(&self) -> &Regression {
        &Regression
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        x.check_finite("a curve")?;
        Ok(x.column(0)?.iter().map(|x| self.1.prediction(x / 1024.0 + 0.5)).collect())
    }

    fn view(&self) -> View<'_> {
        View::Linear(Linear::new(&[1.0 / 1024.0], 0.5).with_link(self.1))
    }
}

/// Halves its one column.
#[derive(Clone)]
struct Halve(Schema);

impl Transform for Halve {
    fn schema(&self) -> &Schema {
        &self.0
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        Ok((x.to_array()? / 2.0).into())
    }

    fn view(&self) -> StepView<'_> {
        StepView::Affine { offsets: &[0.0], scales: &[2.0] }
    }
}

/// The mean of models that each take some of the columns.
#[derive(Clone)]
struct Bag(Schema, Vec<AnyRegressor>);

impl Predict for Bag {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        &self.0
    }

    fn task(&self) -> &Regression {
        &Regression
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        let mut sum = ndarray::Array1::zeros(x.n_rows());
        for member in &self.1 {
            sum.scaled_add(1.0 / self.1.len() as f64, &member.predict(x)?);
        }
        Ok(sum.to_vec())
    }

    fn view(&self) -> View<'_> {
        View::mean(&self.1)
    }
}

pub(crate) fn cases(folder: &Folder) -> Result<()> {
    for link in [Link::Identity, Link::Log, Link::Probit, Link::Cloglog, Link::Inverse, Link::Sqrt]
    {
        let model = PipelineModel::new(Halve(Schema::new(1)), Curve(Schema::new(1), link));
        folder.smooth(&format!("own_{link:?}").to_lowercase(), ONE_COLUMN, model)?;
    }
    let data = TABLE.regression(|y| y)?;
    let member = |columns: &[usize]| {
        let own = Dataset::new(data.features().take_columns(columns)?, data.y().to_vec())?;
        TreeRegressor::new().boxed().fit(&own)
    };
    let members = vec![member(&[0, 1, 2, 3])?, member(&[3, 1])?, member(&[2, 0, 4])?];
    folder.stepped("bag_of_trees", TABLE, Bag(data.schema().clone(), members))
}
