//! Fitting with offsets and exposure that are columns of the data.

use super::model::OffsetColumns;
use super::{OffsetModel, OffsetUse, Shifted, no_offsets};
use crate::partitioned::Partitioned;
use crate::spec::{Construct, SettingInfo};
use crate::{
    AnyEstimator, AnyTransform, Context, Dataset, Fit, Needs, PipelineModel, Predict, Registry,
    Result, Schema, Spec, Task,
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

impl OffsetColumns {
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
}
