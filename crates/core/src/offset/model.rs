//! A model that reads offsets and exposure from the columns of the rows that it predicts.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{OffsetUse, Shifted, check_exposure, check_offsets};
use crate::view::{Adjustment, View, Wrapper};
use crate::{
    AnyTransform, Code, DecisionScores, Features, FromPart, Link, Load, Part, PipelineModel,
    Predict, PredictProba, Registry, Result, Schema, bail, ensure,
};

/// The positions of the columns that hold an exposure and an offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct OffsetColumns {
    pub(super) exposure: Option<usize>,
    pub(super) offset: Option<usize>,
}

impl OffsetColumns {
    pub(super) fn check(self, schema: &Schema) -> Result<()> {
        ensure!(
            self.exposure.or(self.offset).is_some(),
            Setting("exposure"),
            "name a column of exposure or of offsets"
        );
        for column in self.exposure.into_iter().chain(self.offset) {
            let name = schema.describe(schema.position(column)?);
            ensure!(
                schema.levels(column).is_none(),
                Column,
                "an exposure or offset is a number, but {name} is a category"
            );
        }
        Ok(())
    }

    /// What is added to the score of each row.
    fn read(self, x: &Features<'_>) -> Result<Vec<f64>> {
        let checked = |column: usize, check: fn(&[f64]) -> Result<()>| {
            let values = x.column(column)?;
            check(&values)
                .map(|()| values)
                .map_err(|error| error.within(x.schema().describe(column)))
        };
        let mut offsets = match self.offset {
            Some(column) => checked(column, check_offsets)?,
            None => vec![0.0; x.n_rows()],
        };
        if let Some(column) = self.exposure {
            offsets
                .iter_mut()
                .zip(checked(column, check_exposure)?)
                .for_each(|(sum, e)| *sum += e.ln());
        }
        Ok(offsets)
    }
}

/// A fitted [`WithOffsets`](super::WithOffsets).
#[derive(Debug, Clone)]
pub struct OffsetModel<M> {
    /// The model inside, behind a step that does nothing but hold all the columns.
    inner: PipelineModel<AnyTransform, M>,
    columns: OffsetColumns,
    link: Link,
}

impl<M: Predict> OffsetModel<M> {
    pub(super) fn new(
        inner: PipelineModel<AnyTransform, M>,
        columns: OffsetColumns,
    ) -> Result<Self> {
        let OffsetUse::Added(link) = inner.offset_use() else {
            bail!(Unsupported, "the model inside takes no offsets, or reads its own")
        };
        columns.check(inner.schema())?;
        Ok(Self { inner, columns, link })
    }

    /// The model inside, which predicts for an exposure of 1 and an offset of 0.
    pub fn model(&self) -> &M {
        self.inner.last()
    }

    fn shifted<'a>(&'a self, offsets: &'a [f64]) -> Shifted<'a, PipelineModel<AnyTransform, M>> {
        Shifted { model: &self.inner, offsets: Some((offsets, self.link)) }
    }
}

impl<M: Predict> Predict for OffsetModel<M> {
    type Task = M::Task;

    fn schema(&self) -> &Schema {
        self.inner.schema()
    }

    fn task(&self) -> &M::Task {
        self.inner.task()
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<Code<M>>> {
        self.shifted(&self.columns.read(x)?).compute(x)
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.shifted(&self.columns.read(x)?).compute_proba(x)
    }

    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.shifted(&self.columns.read(x)?).compute_scores(x)
    }

    fn to_part(&self) -> Result<Part> {
        Part::wrapping(KIND, &self.columns, vec![self.inner.to_part()?])
    }

    fn view(&self) -> View<'_> {
        let OffsetColumns { exposure, offset } = self.columns;
        let adjustment = Adjustment::Offsets { exposure, offset, link: self.link };
        View::Wrapper(Wrapper::new(&self.inner).adjusting(adjustment))
    }
}

impl<M: DecisionScores> DecisionScores for OffsetModel<M> {}
impl<M: PredictProba> PredictProba for OffsetModel<M> {}

const KIND: &str = "offsets";

impl<M: Predict + FromPart> FromPart for OffsetModel<M> {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        let (columns, [inner]) = (part.content(KIND)?, part.children_exactly()?);
        Self::new(PipelineModel::from_part(inner, registry)?, columns)
            .or_else(|error| bail!(Format, "invalid `{KIND}`: {error}"))
    }
}

impl<M: Predict + Load> Load for OffsetModel<M> {}
