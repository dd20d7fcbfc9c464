//! Remembering how the training table spelt its missing values.

use fitwright_core::{
    AnyModel, Features, Part, Persist, PipelineModel, Predict, Result, Schema, Task, Transform,
};
use serde::{Deserialize, Serialize};

/// The first step of a model that has [missing markers](super::Experiment::missing_markers). It
/// makes missing any number, or level, that is one of them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MissingMarkers {
    schema: Schema,
    markers: Vec<String>,
}

impl MissingMarkers {
    pub(super) fn before<T: Task>(model: AnyModel<T>, markers: &[String]) -> AnyModel<T> {
        if markers.is_empty() {
            return model;
        }
        let step = Self { schema: model.schema().clone(), markers: markers.to_vec() };
        AnyModel::new(PipelineModel::new(step, model))
    }

    /// The markers, to read new files with.
    pub fn markers(&self) -> &[String] {
        &self.markers
    }
}

impl Transform for MissingMarkers {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        let numbers: Vec<f64> =
            self.markers.iter().filter_map(|marker| marker.parse().ok()).collect();
        let mut cells = x.to_array()?;
        for (position, mut column) in cells.columns_mut().into_iter().enumerate() {
            let marked = x.schema().levels(position).map_or_else(
                || numbers.clone(),
                |levels| {
                    let names = levels.names();
                    let codes =
                        (0..names.len()).filter(|&code| self.markers.contains(&names[code]));
                    codes.map(|code| code as f64).collect()
                },
            );
            column.mapv_inplace(|cell| if marked.contains(&cell) { f64::NAN } else { cell });
        }
        Features::from(cells).with_schema(x.schema().clone())
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for MissingMarkers {
    const KIND: &'static str = "missing_markers";

    // Any list of markers suits any schema.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}
