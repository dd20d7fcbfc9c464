//! Principal components and the truncated singular value decomposition.

mod directions;
pub(crate) mod gram;

pub(crate) use directions::Decomposition;
use fitwright_core::{
    Context, Dataset, FitTransform, Learns, Needs, Result, Spec, Step, Task, ensure, settings,
};

use crate::ProjectionModel;

/// Replaces the columns by their leading principal components, `pc1`, `pc2`, ...
///
/// Sparse rows are centred without being made dense. Up to 1,000 columns the components are exact;
/// beyond that they come from randomized subspace iteration.
///
/// ```
/// # use fitwright_preprocess::prelude::*;
/// let model = Pca::new(2).fit(&fitwright_datasets::iris())?;
/// assert!((model.variances()[0] - 4.2).abs() < 1e-3);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pca {
    method: Decomposition,
}

/// Replaces the columns by their leading singular directions, `svd1`, `svd2`, ...
///
/// It is [`Pca`] without the centring, and is usual after [`Tfidf`](crate::Tfidf).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TruncatedSvd {
    method: Decomposition,
}

impl Pca {
    /// The step that keeps this many components.
    pub fn new(n_components: usize) -> Self {
        Self { method: Decomposition { n_components, center: true, n_iterations: 7, seed: 0 } }
    }
}

impl TruncatedSvd {
    /// The step that keeps this many components.
    pub fn new(n_components: usize) -> Self {
        Self { method: Decomposition { center: false, ..Pca::new(n_components).method } }
    }
}

settings! {
    fn shared for Pca, TruncatedSvd {
        /// The number of components. In a spec the default is 2.
        n_components: usize => method.n_components;
        /// The rounds of subspace iteration, for more than 1,000 columns. The default is 7.
        n_iterations: usize => method.n_iterations;
        /// The seed of that iteration's starting vectors. The default is 0.
        seed: u64 => method.seed;
    }
}

settings! {
    impl Pca as "pca", "Replaces the columns by their leading principal components", with [shared] {}
}

settings! {
    impl TruncatedSvd as "truncated-svd", "Replaces the columns by their leading singular directions", with [shared] {}
}

impl Decomposition {
    fn project<T: Task>(
        &self,
        who: &str,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<ProjectionModel> {
        cx.check()?;
        let (count, width) = (self.n_components, data.n_columns());
        ensure!(
            (1..=width).contains(&count),
            Setting("n_components"),
            "n_components must be from 1 to the {width} columns, but is {count}"
        );
        ensure!(self.n_iterations > 0, Setting("n_iterations"), "n_iterations must be at least 1");
        data.schema().check_numeric(who)?;
        data.features().check_finite(who)?;
        let found = self.of(data.features(), data.weights(), cx)?;
        let stem = if self.center { "pc" } else { "svd" };
        Ok(ProjectionModel {
            schema: data.schema().clone(),
            output: fitwright_core::Schema::named(
                (1..=count).map(|number| format!("{stem}{number}")),
            )?,
            means: found.means,
            by_component: std::sync::OnceLock::new(),
            loadings: found.components.t().as_standard_layout().into_owned(),
            variances: found.variances,
        })
    }
}

macro_rules! decompositions {
    ($($type:ident),+) => {$(
        impl Default for $type {
            fn default() -> Self {
                Self::new(2)
            }
        }

        impl Step for $type {
            type Fitted = ProjectionModel;

            fn same_as(&self, other: &Self) -> bool {
                self == other
            }

            fn needs(&self, _: Needs) -> Needs {
                Needs::PENALIZED
            }

            fn learns(&self) -> Learns {
                Learns::Features
            }

            fn spec(&self) -> Result<Spec> {
                Spec::of(self)
            }
        }

        impl<T: Task> FitTransform<T> for $type {
            fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<ProjectionModel> {
                self.method.project(stringify!($type), data, cx)
            }
        }
    )+};
}

decompositions!(Pca, TruncatedSvd);
