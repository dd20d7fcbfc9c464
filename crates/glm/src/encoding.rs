//! Turning categories into indicator columns.

use std::sync::Arc;

use fitwright_core::partitioned::Partitioned;
use fitwright_core::{Context, Dataset, FitTransform, Result, Schema, Task, Transform};
use fitwright_preprocess::{OneHot, OneHotModel};

use crate::settings::Settings;

/// Rows whose categories have become indicator columns.
pub(crate) struct Encoded<D> {
    pub(crate) encoder: Option<Arc<OneHotModel>>,
    pub(crate) data: D,
}

/// The step that encodes these columns, if any are categories or are said to be.
fn one_hot(settings: &Settings, is_penalised: bool, schema: &Schema) -> Option<OneHot> {
    if schema.categories().len() == 0 && settings.references.is_empty() {
        return None;
    }
    let mut one_hot = OneHot::for_linear_model();
    if !is_penalised {
        // Without an intercept, the first category's levels stand in for one.
        for (column, levels) in schema.categories().skip(usize::from(!settings.fit_intercept)) {
            one_hot = levels
                .names()
                .first()
                .into_iter()
                .fold(one_hot, |all, first| all.reference(column, first));
        }
    }
    for (column, level) in &settings.references {
        one_hot = one_hot.reference(column.clone(), level);
    }
    let has_references = !is_penalised || !settings.references.is_empty();
    Some(one_hot.unseen_as_commonest(has_references))
}

impl<'a, T: Task> Encoded<Dataset<'a, T>> {
    pub(crate) fn new(
        settings: &Settings,
        is_penalised: bool,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let data = data.without_validation();
        let Some(one_hot) = one_hot(settings, is_penalised, data.schema()) else {
            return Ok(Self { encoder: None, data });
        };
        let (encoder, data) = one_hot.fit_dataset(&data, cx)?;
        Ok(Self { encoder: Some(Arc::new(encoder)), data })
    }

    /// Other rows, encoded as these were.
    pub(crate) fn like<'b>(&self, rows: &Dataset<'b, T>) -> Result<Dataset<'b, T>> {
        let features = match &self.encoder {
            Some(encoder) => encoder.transform(rows)?,
            None => self.data.schema().align(rows.features())?,
        };
        rows.without_validation().map_features(features, |x| Ok(x.clone()))
    }
}

impl<'a, T: Task> Encoded<Partitioned<'a, T>> {
    pub(crate) fn of_partitions(
        settings: &Settings,
        is_penalised: bool,
        data: &Partitioned<'a, T>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let Some(one_hot) = one_hot(settings, is_penalised, data.schema()) else {
            return Ok(Self { encoder: None, data: data.clone() });
        };
        let encoder = one_hot.fit_partitioned(data, cx)?;
        Ok(Self { data: data.transformed(&encoder)?, encoder: Some(Arc::new(encoder)) })
    }

    /// Other rows, encoded as these were.
    pub(crate) fn like<'b>(&self, rows: Partitioned<'b, T>) -> Result<Partitioned<'b, T>> {
        match &self.encoder {
            Some(encoder) => rows.transformed(&**encoder),
            None => Ok(rows),
        }
    }
}
