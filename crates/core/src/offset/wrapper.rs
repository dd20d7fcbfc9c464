//! Reading offsets and exposure from columns, in fitting and in predicting.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{OffsetUse, Shifted, check_exposure, check_offsets, no_offsets};
use crate::partitioned::Partitioned;
use crate::spec::{Construct, SettingInfo};
use crate::view::{Adjustment, View, Wrapper};
use crate::{
    AnyEstimator, AnyTransform, Code, Context, Dataset, DecisionScores, Features, Fit, FromPart,
    Link, Load, Needs, Part, PipelineModel, Predict, PredictProba, Registry, Result, Schema, Spec,
    Task, bail, ensure,
};

/// An estimator whose exposure, offset or both are columns of the data.
///
/// The estimator inside gets the other columns as its features, and these as the dataset's
/// [offsets](Dataset::with_offsets). The model reads them again from every row that it predicts.
#[derive(Debug, Clone, PartialEq)]
pub struct WithOffsets<E> {
    estimator: E,
    exposure: Option<String>,
    offset: Option<String>,
}

impl<E> WithOffsets<E> {
    /// Wraps an estimator or pipeline that takes offsets. Name at least one column next.
    pub fn new(estimator: E) -> Self {
        Self { estimator, exposure: None, offset: None }
    }

    fn columns(&self, schema: &Schema) -> Result<OffsetColumns> {
        let position =
            |name: &Option<String>| name.as_deref().map(|name| schema.position(name)).transpose();
        let columns =
            OffsetColumns { exposure: position(&self.exposure)?, offset: position(&self.offset)? };
        columns.check(schema).map(|()| columns)
    }
}

crate::settings! {
    impl[E] WithOffsets<E> as "with-offsets", "An estimator whose exposure or offset is a column" {
        /// The column that predictions are in proportion to, such as the years insured.
        exposure: impl Into<String> => exposure = Some(exposure.into());
        /// The column that is added to the scores, with a coefficient of 1.
        offset: impl Into<String> => offset = Some(offset.into());
    }
}

impl<T: Task> Construct for WithOffsets<AnyEstimator<T>> {
    fn arguments() -> Vec<SettingInfo> {
        vec![SettingInfo::estimator()]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        Ok(Self::new(spec.argument("estimator", registry)?))
    }
}

impl<T: Task, E: Fit<T>> Fit<T> for WithOffsets<E> {
    type Model = OffsetModel<E::Model>;

    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<Self::Model> {
        let schema = data.schema();
        let columns = self.columns(schema)?;
        let mut rest = columns.split_off(&data.without_validation())?;
        if let Some(validation) = data.validation() {
            rest = rest.with_validation(&columns.split_off(validation)?)?;
        }
        let model = self.estimator.fit_with(&rest, cx)?;
        Shifted::new(&model, &rest)?;
        OffsetModel::new(PipelineModel::new(AnyTransform::identity(schema.clone()), model), columns)
    }

    fn check_partitioned(&self) -> Result<()> {
        self.estimator.check_partitioned()
    }

    fn fit_partitioned(&self, data: &Partitioned<'_, T>, cx: &Context<'_>) -> Result<Self::Model> {
        let schema = data.schema();
        let columns = self.columns(schema)?;
        let others = schema.select(&columns.others(schema))?;
        let rest = data.map(others, move |data| columns.split_off(data))?;
        let model = self.estimator.fit_partitioned(&rest, cx)?;
        if model.offset_use() == OffsetUse::Refused {
            return Err(no_offsets());
        }
        OffsetModel::new(PipelineModel::new(AnyTransform::identity(schema.clone()), model), columns)
    }

    fn needs(&self) -> Needs {
        Needs::AS_GIVEN
    }

    fn check_spreads(&self) -> Result<()> {
        self.estimator.check_spreads()
    }

    fn own_metric(&self) -> Option<Spec> {
        self.estimator.own_metric()
    }

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::of(self)?.with("estimator", self.estimator.spec()?))
    }
}

/// The positions of the columns that hold an exposure and an offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct OffsetColumns {
    exposure: Option<usize>,
    offset: Option<usize>,
}

impl OffsetColumns {
    fn check(self, schema: &Schema) -> Result<()> {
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

    /// The same rows with these columns as their offsets, and the others as their features.
    fn split_off<'a, T: Task>(self, data: &Dataset<'a, T>) -> Result<Dataset<'a, T>> {
        let (x, mut rest) = (data.features(), data.without_offsets());
        let within = |column| move |error: crate::Error| error.within(x.schema().describe(column));
        if let Some(column) = self.exposure {
            rest = rest.with_exposure(x.column(column)?).map_err(within(column))?;
        }
        if let Some(column) = self.offset {
            rest = rest.with_offsets(x.column(column)?).map_err(within(column))?;
        }
        rest.map_features(x.take_columns(&self.others(x.schema()))?, |x| Ok(x.clone()))
    }

    fn others(self, schema: &Schema) -> Vec<usize> {
        let is_feature = |&column: &usize| ![self.exposure, self.offset].contains(&Some(column));
        (0..schema.n_columns()).filter(is_feature).collect()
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

/// A fitted [`WithOffsets`].
#[derive(Debug, Clone)]
pub struct OffsetModel<M> {
    /// The model inside, behind a step that does nothing but hold all the columns.
    inner: PipelineModel<AnyTransform, M>,
    columns: OffsetColumns,
    link: Link,
}

impl<M: Predict> OffsetModel<M> {
    fn new(inner: PipelineModel<AnyTransform, M>, columns: OffsetColumns) -> Result<Self> {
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
