//! Features, targets, and everything that travels with them.

mod align;
mod buffer;
#[cfg(feature = "fit")]
mod class_weight;
mod convert;
#[cfg(feature = "fit")]
mod counts;
#[cfg(feature = "fit")]
mod dataset;
mod dense;
mod features;
mod input;
mod label;
mod schema;
mod sparse;
mod subset;
mod task;
#[cfg(feature = "fit")]
mod weights;

pub use buffer::{Buffer, Sequence};
pub use convert::IntoFeatures;
pub use dense::Float;
pub use features::{Features, Matrix};
pub use input::{FeatureKind, InputColumn, Notation, Summary};
pub use label::Label;
pub use schema::{ColumnRef, Levels, Schema};
pub use sparse::SparseRows;
pub use subset::Subset;
pub use task::{Classification, Regression, Signature, Task};

#[cfg(feature = "fit")]
pub use self::{
    class_weight::ClassWeight,
    counts::{MaxFeatures, RowCount},
    dataset::{Dataset, Target},
    weights::check_weights,
};
