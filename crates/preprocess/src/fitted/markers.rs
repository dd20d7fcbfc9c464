//! Remembering how the training table spelt its missing values.

use fitwright_core::view::StepView;
use fitwright_core::{Features, Part, Persist, Result, Schema, Transform};
use serde::{Deserialize, Serialize};

/// A fitted step that makes missing any number, or level, that is one of its markers, such as
/// `-999` or `unknown`. It has nothing to learn, and goes before a model in a
/// [`PipelineModel`](fitwright_core::PipelineModel).
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MissingMarkers {
    schema: Schema,
    markers: Vec<String>,
}

impl MissingMarkers {
    /// The step for rows with these columns.
    pub fn new(schema: Schema, markers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { schema, markers: markers.into_iter().map(Into::into).collect() }
    }

    /// The markers, to read new files with.
    pub fn markers(&self) -> &[String] {
        &self.markers
    }

    /// The values that the markers stand for in a numeric column.
    pub fn numbers(&self) -> Vec<f64> {
        self.markers.iter().filter_map(|marker| marker.parse().ok()).collect()
    }
}

impl Transform for MissingMarkers {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        let numbers = self.numbers();
        let mut elements = x.to_array()?;
        for (position, mut column) in elements.columns_mut().into_iter().enumerate() {
            let marked = x.schema().levels(position).map_or_else(
                || numbers.clone(),
                |levels| {
                    let names = levels.names();
                    let codes =
                        (0..names.len()).filter(|&code| self.markers.contains(&names[code]));
                    codes.map(|code| code as f64).collect()
                },
            );
            column
                .mapv_inplace(|element| if marked.contains(&element) { f64::NAN } else { element });
        }
        Features::from(elements).with_schema(x.schema().clone())
    }

    fn view(&self) -> StepView<'_> {
        StepView::MarkMissing(&self.markers)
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
