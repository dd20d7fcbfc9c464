//! Decision trees and forests.

mod export;
mod forest;
mod model;
mod single;

pub use forest::{ForestModel, OutOfBag};
pub use model::likeliest;
pub use single::TreeModel;
