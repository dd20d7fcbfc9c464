//! The conformance kit: one line in a test holds an estimator or a step to fitwright's rules.
//!
//! ```
//! use fitwright_check::Check;
//! use fitwright_metrics::prelude::MeanBaseline;
//!
//! fitwright_check::regressor(MeanBaseline::new())
//!     .exempt(Check::Learns, "a baseline does not look at the features")
//!     .assert();
//! ```
//!
//! [`Check`] lists the rules. The kit makes its own data, with missing values and a category
//! column if the estimator's `needs` say that it takes them.

mod checks;
mod partitions;
mod problem;
mod subject;
mod suite;

pub use checks::Check;
pub use partitions::{Share, deal, fit_dealt};
pub use suite::{Report, Suite, classifier, regressor, step};
