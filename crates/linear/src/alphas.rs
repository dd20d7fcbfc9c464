//! The penalties that a path or a cross-validation tries.

use fitwright_core::{Result, bail, check_memory, ensure};

use fitwright_numeric::penalty_path::{descending, log_spaced};

use crate::settings::check_alpha;

/// A grid of penalties: automatic, or any array, slice or `Vec` of them.
///
/// The automatic grid is evenly spaced in the logarithm. For a lasso or an elastic net it starts
/// at the smallest alpha that leaves every penalised slope zero, and ends at a thousandth of that.
/// For ridge it runs from 10³ times the largest of the columns' sums of squares down to 10⁻⁶
/// times the smallest; with more columns than rows, or than 3,000, it ends at 10⁻³ times the
/// median. An elastic net with `l1_ratio` 0 takes the ridge grid on its own scale.
///
/// Unless [`eps`](Self::eps) is set, cross-validation goes on below that end for as long as weaker
/// penalties promise a clearly lower error.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Alphas {
    pub(crate) given: Option<Vec<f64>>,
    pub(crate) count: Option<usize>,
    pub(crate) eps: Option<f64>,
}

impl Alphas {
    /// The automatic grid of 100 penalties.
    pub fn auto() -> Self {
        Self::default()
    }

    /// The number of penalties in the automatic grid.
    #[must_use]
    pub fn count(self, count: usize) -> Self {
        Self { count: Some(count), ..self }
    }

    /// Ends the automatic grid at this share of its largest penalty.
    #[must_use]
    pub fn eps(self, eps: f64) -> Self {
        Self { eps: Some(eps), ..self }
    }

    /// These settings, with those of `other` wherever it has any.
    pub(crate) fn updated(self, other: Self) -> Self {
        Self { given: other.given, count: other.count.or(self.count), eps: other.eps.or(self.eps) }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if let Some(given) = &self.given {
            ensure!(!given.is_empty(), Setting("alphas"), "alphas is empty");
            ensure!(
                self.count.is_none() && self.eps.is_none(),
                Setting("alphas"),
                "n_alphas and eps shape the automatic grid, but a list of alphas was given too"
            );
            return given.iter().copied().try_for_each(check_alpha);
        }
        ensure!(
            self.count != Some(0),
            Setting("n_alphas"),
            "n_alphas must be at least 1, but is 0"
        );
        if let Some(eps) = self.eps.filter(|&eps| !(eps > 0.0 && eps < 1.0)) {
            bail!(Setting("eps"), "eps must lie between 0 and 1, but is {eps}");
        }
        check_memory::<crate::CvPoint>("a grid of alphas", &[self.count.unwrap_or(0)])
    }

    /// The penalties, largest first. `span` gives an automatic grid's start and default `eps`.
    pub(crate) fn resolve(&self, span: impl FnOnce() -> Result<(f64, f64)>) -> Result<Vec<f64>> {
        let alphas = match &self.given {
            Some(given) => given.clone(),
            None => {
                let (top, eps) = span()?;
                ensure!(top.is_finite(), Data, "the grid of alphas overflows; rescale the data");
                // With nothing to explain, every penalty gives the same model.
                let top = if top > 0.0 { top } else { 1.0 };
                let (count, eps) = (self.count.unwrap_or(100), self.eps.unwrap_or(eps));
                log_spaced(top, eps, count)
            }
        };
        Ok(descending(alphas))
    }
}

impl From<Vec<f64>> for Alphas {
    fn from(alphas: Vec<f64>) -> Self {
        Self { given: Some(alphas), ..Self::default() }
    }
}

impl From<&[f64]> for Alphas {
    fn from(alphas: &[f64]) -> Self {
        alphas.to_vec().into()
    }
}

impl<const N: usize> From<[f64; N]> for Alphas {
    fn from(alphas: [f64; N]) -> Self {
        alphas.to_vec().into()
    }
}
