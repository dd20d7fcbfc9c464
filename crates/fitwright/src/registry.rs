//! Every built-in estimator, step, splitter and metric, by name.

use std::sync::LazyLock;

use fitwright_core::{Label, Registry};
use serde::de::DeserializeOwned;

/// The [`registry`], built once for this crate's own use.
pub(crate) static BUILT_IN: LazyLock<Registry> = LazyLock::new(registry);

/// Builds and loads everything in this crate. Classes are `String`s.
///
/// ```
/// use fitwright::prelude::*;
///
/// let spec = Spec::pipeline([Spec::new("standard-scaler")], Spec::new("lasso").with("alpha", 0.5));
/// let estimator: AnyEstimator<Regression> = fitwright::registry().build(&spec)?;
/// assert_eq!(estimator.spec()?, StandardScaler::new().then(Lasso::new().alpha(0.5)).spec()?);
/// # Ok::<(), Error>(())
/// ```
pub fn registry() -> Registry {
    registry_for::<String>()
}

/// The [`registry`] for classes of type `L`.
pub fn registry_for<L: Label + DeserializeOwned>() -> Registry {
    let crates: &[fn(Registry) -> Registry] = &[
        fitwright_metrics::register::<L>,
        fitwright_preprocess::register::<L>,
        #[cfg(feature = "linear")]
        fitwright_linear::register,
        #[cfg(feature = "logistic")]
        fitwright_logistic::register::<L>,
        #[cfg(feature = "glm")]
        fitwright_glm::register::<L>,
        #[cfg(feature = "tree")]
        fitwright_tree::register::<L>,
        #[cfg(feature = "boost")]
        fitwright_boost::register::<L>,
        #[cfg(feature = "mlp")]
        fitwright_mlp::register::<L>,
        #[cfg(feature = "neighbors")]
        fitwright_neighbors::register::<L>,
        #[cfg(feature = "calibrate")]
        fitwright_calibrate::register::<L>,
        #[cfg(feature = "import")]
        fitwright_import::register::<L>,
        #[cfg(feature = "ensemble")]
        fitwright_ensemble::register::<L>,
        #[cfg(feature = "auto")]
        fitwright_auto::register::<L>,
    ];
    crates.iter().fold(Registry::for_labels::<L>(), |registry, register| register(registry))
}
