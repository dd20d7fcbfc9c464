//! Fitted steps: what they hold, how a file of one is checked, and how they are applied.
//!
//! Nothing here learns from rows. That is in `steps`, which a program that only loads models lacks.

mod arithmetic;
mod computed;
pub(crate) mod crosses;
pub(crate) mod dates;
pub(crate) mod function;
mod impute;
pub(crate) mod interactions;
pub(crate) mod layout;
mod level_table;
mod markers;
pub(crate) mod matrix;
pub(crate) mod per_column;
mod polynomial;
mod projection;
mod scale;
mod select;
pub(crate) mod target;
pub(crate) mod text;

pub use arithmetic::ArithmeticModel;
pub use computed::ComputedModel;
pub use crosses::CrossesModel;
pub use dates::DatePartsModel;
use fitwright_core::{AnyRegressor, Registry};
pub use fitwright_models::steps::OneHotModel;
pub use function::{Function, FunctionModel};
pub use impute::ImputerModel;
pub use interactions::InteractionsModel;
pub use level_table::LevelTableModel;
pub use markers::MissingMarkers;
pub use per_column::PerColumnModel;
pub use polynomial::{Polynomial, PolynomialModel};
pub use projection::ProjectionModel;
pub use scale::ScalerModel;
pub use select::SelectionModel;
pub use target::TransformedTargetModel;
pub use text::encoder::TextEncoderModel;
pub use text::tfidf::TfidfModel;

/// Adds what this crate's steps and wrappers fit, to be loaded, and nothing that fits them.
#[must_use]
pub fn register_fitted(registry: Registry) -> Registry {
    registry
        .model::<TransformedTargetModel<AnyRegressor>>()
        .transform::<ArithmeticModel>()
        .transform::<ComputedModel>()
        .transform::<CrossesModel>()
        .transform::<DatePartsModel>()
        .transform::<FunctionModel>()
        .transform::<ImputerModel>()
        .transform::<InteractionsModel>()
        .transform::<LevelTableModel>()
        .transform::<MissingMarkers>()
        .transform::<OneHotModel>()
        .transform::<PerColumnModel>()
        .transform::<PolynomialModel>()
        .transform::<ProjectionModel>()
        .transform::<ScalerModel>()
        .transform::<SelectionModel>()
        .transform::<TextEncoderModel>()
        .transform::<TfidfModel>()
}
