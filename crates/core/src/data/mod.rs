//! Features, targets, and everything that travels with them.

mod align;
mod buffer;
mod class_weight;
mod convert;
mod counts;
mod dataset;
mod dense;
mod features;
mod input;
mod label;
mod schema;
mod sparse;
mod subset;
mod task;
mod weights;

pub use buffer::{Buffer, Sequence};
pub use class_weight::ClassWeight;
pub use convert::IntoFeatures;
pub use counts::{MaxFeatures, RowCount};
pub use dataset::Dataset;
pub use dense::Float;
pub use features::{Features, Matrix};
pub use input::{FeatureKind, InputColumn, Notation, Summary};
pub use label::Label;
pub use schema::{ColumnRef, Levels, Schema};
pub use sparse::SparseRows;
pub use subset::Subset;
pub use task::{Classification, Regression, Signature, Target, Task};
pub use weights::check_weights;
