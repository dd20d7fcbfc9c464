//! Pictures of models as SVG, and reports as one HTML page.
//!
//! Each function takes plain numbers or a result from `fitwright-core` or `fitwright-metrics`, and
//! returns a [`Picture`]. Drawing needs no font or system library. A picture's size does not grow
//! with the number of rows, and every name in it is escaped.
//!
//! ```
//! use fitwright_plot::{Page, residuals};
//!
//! let picture = residuals(&[3.0, 5.0, 4.5], &[3.2, 4.6, 4.4])?;
//! let page = Page::new("Volume of <cherry> trees").heading("Test rows").picture(&picture);
//! assert!(page.to_string().contains("Volume of &lt;cherry&gt; trees"));
//! # Ok::<(), fitwright_core::Error>(())
//! ```

mod bars;
mod chart;
mod classes;
mod confusion;
mod curves;
mod dependence;
mod draw;
mod page;
mod picture;
mod regions;
mod tree;
mod values;

pub use bars::{bars, importances, ratios};
pub use chart::Chart;
pub use classes::{gain_curve, precision_recall_curves, reliability_diagram, roc_curves};
pub use confusion::confusion_matrix;
pub use curves::{boosting_history, coefficient_paths, cv_curve, learning_curve, validation_curve};
pub use dependence::{partial_dependence, partial_dependence_by_date, partial_dependence_by_level};
pub use page::Page;
pub use picture::Picture;
pub use regions::decision_regions;
pub use tree::tree;
pub use values::{binned_means, predicted_against_actual, residuals};

/// The types of this crate. Its functions share names with the results that they draw, so they
/// are called by path.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::{Chart, Page, Picture};
}

/// Refuses two lists that should be as long as each other.
fn check_lengths(first: (usize, &str), second: (usize, &str)) -> fitwright_core::Result<()> {
    let ((a, first), (b, second)) = (first, second);
    fitwright_core::ensure!(a == b, Shape, "there are {a} {first} but {b} {second}");
    Ok(())
}
