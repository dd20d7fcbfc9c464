//! Binary and multinomial logistic regression, with no penalty, L2, L1 or an elastic net.
//!
//! ```
//! use fitwright_logistic::prelude::*;
//!
//! let penguins = fitwright_datasets::penguins_measured();
//! let model = Logistic::new().fit(&penguins)?;
//! assert_eq!(model.predict_one(&[39.1, 18.7, 181.0, 3750.0])?, "Adelie");
//! # Ok::<(), Error>(())
//! ```
//!
//! [`Logistic`] fits one penalty, and [`LogisticCv`] chooses it by cross-validation. Columns need
//! no scaling for a fit to converge.

mod cv;
mod estimator;
mod training;

pub use cv::LogisticCv;
pub use estimator::Logistic;
use fitwright_core::metric::AnyMetric;
use fitwright_core::{Classification, Label, Registry};
pub use fitwright_likelihood::{Convergence, Solver};
pub use fitwright_linear::{
    Coefficient, CoefficientTable, CvModel, CvPoint, CvResults, Ratio, Summary,
};
use fitwright_models::logistic::NAME;
pub use fitwright_models::logistic::{LogisticCvModel, LogisticModel};
use serde::de::DeserializeOwned;

/// Adds this crate's estimators and models, with labels of type `L`.
#[must_use]
pub fn register<L: Label + DeserializeOwned>(registry: Registry) -> Registry {
    registry.classifier::<Logistic, L>().classifier::<LogisticCv<AnyMetric<Classification<L>>>, L>()
}

/// The names that users type.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::{Logistic, LogisticCv, LogisticCvModel, LogisticModel, Solver};
}
