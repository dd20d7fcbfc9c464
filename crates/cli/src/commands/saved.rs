//! A model file's content, for whichever task it is.

pub(super) use fitwright::SavedModel as Saved;
use fitwright::core::Task;
use fitwright::prelude::*;
use fitwright::preprocess::MissingMarkers;

/// The markers of missing values that the model's training table was read with.
pub(super) fn markers<T: Task>(model: &AnyModel<T>) -> &[String] {
    model.find().map(MissingMarkers::markers).unwrap_or_default()
}
