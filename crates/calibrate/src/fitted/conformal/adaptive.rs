//! A regressor with the widths of its intervals.

use fitwright_core::view::{View, Wrapper};
use fitwright_core::{
    AnyModel, Features, FromPart, Part, Predict, Registry, Regression, Result, Schema,
};

use super::widths::Widths;

/// A fitted [`AdaptiveConformal`](crate::AdaptiveConformal). It predicts as the model inside does.
#[derive(Debug, Clone)]
pub struct AdaptiveConformalModel {
    pub(crate) model: AnyModel<Regression>,
    pub(crate) widths: Widths,
}

const KIND: &str = "adaptive_conformal";

impl Predict for AdaptiveConformalModel {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        self.model.schema()
    }

    fn task(&self) -> &Regression {
        &Regression
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        self.model.compute(x)
    }

    fn view(&self) -> View<'_> {
        View::Wrapper(Wrapper::new(&self.model).holding(&self.widths))
    }

    fn to_part(&self) -> Result<Part> {
        let Widths { ends, spread } = &self.widths;
        Part::wrapping(KIND, ends, vec![self.model.to_part()?, spread.to_part()?])
    }
}

impl FromPart for AdaptiveConformalModel {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        let [model, spread] = part.children_exactly()?;
        let spread = AnyModel::from_part(spread, registry)?;
        let widths = Widths { ends: part.content(KIND)?, spread };
        widths.validate()?;
        Ok(Self { model: AnyModel::from_part(model, registry)?, widths })
    }
}
