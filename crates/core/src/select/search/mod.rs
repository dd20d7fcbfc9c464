//! Choosing settings by cross-validation.

mod choose;
mod halving;
mod members;
mod space;
mod specs;

use std::fmt;
use std::sync::Arc;

pub use halving::Halving;
pub use members::Members;
pub use space::{Choice, Distribution, Draws, Grid, Integer, LogUniform, Space, Uniform};
pub(crate) use specs::entries as search_entries;

use super::Candidate;
use crate::split::{DefaultFolds, Splitter};
use crate::{Result, Spec};

/// A [`Search`] over listed candidates.
pub type GridSearch<P, F, M = NoMetric> = Search<Grid<P>, F, M>;

/// A [`Search`] over candidates drawn at random.
pub type RandomSearch<D, F, M = NoMetric> = Search<Draws<D>, F, M>;

/// The metric of a search that has not been given one yet, and so cannot be fitted.
#[derive(Debug, Clone, Copy)]
pub struct NoMetric;

/// Something that is worked out from a candidate.
type OfCandidate<P, V> = Arc<dyn Fn(&P) -> V + Send + Sync>;

/// An estimator that cross-validates candidates, and refits the best on all rows.
///
/// Start from [`GridSearch::new`](#method.new) or [`RandomSearch::new`](#method.new-1), and give
/// it a [`metric`](Self::metric). A candidate that fails in any fold is listed and cannot win.
///
/// The closure that builds a candidate may return a `Result`, as [`Registry::build`](crate::Registry::build)
/// does. The specs `grid-search` and `random-search` need no closure.
#[derive(Clone)]
pub struct Search<S: Space, F, M = NoMetric> {
    space: S,
    build: F,
    metrics: M,
    options: Options<S::Params>,
}

#[derive(Clone)]
struct Options<P> {
    splitter: Arc<dyn Splitter>,
    names: Vec<String>,
    halving: Option<Halving>,
    /// Gives the text under each of the names. Without it, a candidate is shown whole.
    describe: Option<OfCandidate<P, Vec<String>>>,
    complexity: Option<OfCandidate<P, f64>>,
    /// The spec that the search was built from, if it was.
    spec: Option<Spec>,
}

impl<P: fmt::Debug> Options<P> {
    fn describe(&self, params: &P) -> Result<Vec<String>> {
        let shown = match &self.describe {
            Some(describe) => describe(params),
            None => Members::<1>::members(params),
        };
        let (n_names, n_shown) = (self.names.len(), shown.len());
        crate::ensure!(
            n_names == n_shown,
            Setting("names"),
            "the search names {n_names} parameters, but the candidate {params:?} has {n_shown}"
        );
        Ok(shown)
    }
}

impl<P: Clone + fmt::Debug + Send + Sync, F> GridSearch<P, F> {
    /// Tries the estimator that `build` makes of each candidate. For every combination of
    /// several lists, pass `iproduct!(..)`.
    pub fn new<E>(candidates: impl IntoIterator<Item = P>, build: F) -> Self
    where
        F: Fn(P) -> E,
    {
        Self::over(Grid(candidates.into_iter().collect()), build)
    }
}

impl<D: Distribution, F> RandomSearch<D, F> {
    /// Tries the estimator that `build` makes of each of `count` distinct draws, or of fewer if
    /// the distribution has fewer values.
    pub fn new<E>(distribution: D, count: usize, build: F) -> Self
    where
        F: Fn(D::Value) -> E,
    {
        Self::over(Draws { distribution, count, seed: 0 }, build)
    }
}

impl<D: Distribution, F, M> RandomSearch<D, F, M> {
    /// The seed of the draws. The default is 0.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.space.seed = seed;
        self
    }
}

impl<S: Space, F> Search<S, F> {
    /// Tries the estimator that `build` makes of each candidate of a space of your own.
    pub fn over<E>(space: S, build: F) -> Self
    where
        F: Fn(S::Params) -> E,
    {
        let (splitter, names) = (Arc::new(DefaultFolds), vec!["parameters".to_owned()]);
        let options = Options {
            splitter,
            names,
            halving: None,
            describe: None,
            complexity: None,
            spec: None,
        };
        Self { space, build, metrics: NoMetric, options }
    }
}

impl<S: Space, F, M> Search<S, F, M> {
    /// The metric that chooses. With a tuple, the first chooses and the others are recorded.
    pub fn metric<N>(self, metrics: N) -> Search<S, F, N> {
        Search { space: self.space, build: self.build, metrics, options: self.options }
    }

    /// How to make the folds. The default is [`DefaultFolds`].
    #[must_use]
    pub fn folds(mut self, splitter: impl Splitter + 'static) -> Self {
        self.options.splitter = Arc::new(splitter);
        self
    }

    /// Names the members of a candidate's tuple, so that each gets a column in the results.
    #[must_use]
    pub fn names<const N: usize>(self, names: [impl Into<String>; N]) -> Self
    where
        S::Params: Members<N>,
    {
        self.describe(names, |params| params.members())
    }

    /// Gives the results these columns, which `describe` fills for each candidate.
    #[must_use]
    pub fn describe(
        mut self,
        names: impl IntoIterator<Item = impl Into<String>>,
        describe: impl Fn(&S::Params) -> Vec<String> + Send + Sync + 'static,
    ) -> Self {
        self.options.names = names.into_iter().map(Into::into).collect();
        self.options.describe = Some(Arc::new(describe));
        self
    }

    /// Weeds out candidates on a share of the rows before it tries the rest on all.
    #[must_use]
    pub fn halving(mut self, halving: Halving) -> Self {
        self.options.halving = Some(halving);
        self
    }

    /// Chooses the candidate of least `complexity` among those whose mean score is within one
    /// standard error of the best.
    #[must_use]
    pub fn one_standard_error(
        mut self,
        complexity: impl Fn(&S::Params) -> f64 + Send + Sync + 'static,
    ) -> Self {
        self.options.complexity = Some(Arc::new(complexity));
        self
    }

    /// The typed parameters of one of this search's candidates, such as the
    /// [`winner`](super::SearchResults::winner).
    pub fn params(&self, candidate: &Candidate) -> Result<S::Params> {
        match self.space.candidates()?.into_iter().nth(candidate.position) {
            Some(params) => Ok(params),
            None => crate::bail!(Setting, "this search has no candidate {}", candidate.position),
        }
    }
}

impl<S: Space + fmt::Debug, F, M: fmt::Debug> fmt::Debug for Search<S, F, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search")
            .field("space", &self.space)
            .field("metric", &self.metrics)
            .field("folds", &self.options.splitter)
            .finish_non_exhaustive()
    }
}

/// The [own metric](crate::Fit::own_metric) of the candidates, if all have the same.
fn shared_metric(mut metrics: impl Iterator<Item = Option<Spec>>) -> Option<Spec> {
    let first = metrics.next()??;
    metrics.all(|other| other.as_ref() == Some(&first)).then_some(first)
}
