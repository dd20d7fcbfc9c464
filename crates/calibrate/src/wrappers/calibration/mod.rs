//! Learning the map from a classifier's outputs to probabilities.

mod calibrator;
mod isotonic;
mod sigmoid;
mod temperature;

use std::ops::Range;
use std::sync::Arc;

use fitwright_core::spec::{Construct, SettingInfo};
use fitwright_core::split::{DefaultFolds, Splitter};
use fitwright_core::{
    AnyEstimator, Classification, Context, Dataset, DecisionScores, Fit, Label, Registry, Result,
    Spec,
};
use rayon::prelude::*;

use super::fit_methods;
use super::held_out::{HeldOut, cross_fit};
use crate::fitted::wrapper::check_classes;
use crate::{CalibratedModel, Calibration, Calibrator};

impl fitwright_core::spec::NamedVariants for Calibration {}

/// A classifier whose probabilities are corrected on rows that it did not see.
///
/// ```
/// # use fitwright_calibrate::prelude::*;
/// # use fitwright_core::prelude::*;
/// # use fitwright_tree::prelude::*;
/// let data = fitwright_datasets::iris();
/// let model = Calibrated::new(TreeClassifier::new()).fit(&data)?;
/// assert!(model.predict_proba(&data)?.iter().all(|&p| 0.0 < p && p < 1.0));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Calibrated<E> {
    estimator: E,
    method: Calibration,
    splitter: Arc<dyn Splitter>,
}

fitwright_core::settings! {
    impl[E] Calibrated<E> as "calibrated", "A classifier whose probabilities are corrected on held-out rows" {
        /// The shape of the map. The default is [`Calibration::Sigmoid`].
        method: Calibration => method;
        /// How to make the folds. The default is [`DefaultFolds`].
        folds: impl Splitter + 'static => splitter = Arc::new(folds);
    }
}

impl<E> Calibrated<E> {
    /// The estimator with sigmoid calibration.
    pub fn new(estimator: E) -> Self {
        Self { estimator, method: Calibration::default(), splitter: Arc::new(DefaultFolds) }
    }

    fn check<L: Label>(&self, data: &Dataset<'_, Classification<L>>) -> Result<()> {
        check_classes(data.task(), "calibration")
    }

    fn wrap<L: Label, M>(
        &self,
        model: M,
        held_out: &HeldOut<u32>,
        data: &Dataset<'_, Classification<L>>,
    ) -> Result<CalibratedModel<M>> {
        let possible = data.class_totals().iter().map(|&total| total > 0.0).collect();
        Ok(CalibratedModel { calibrator: Calibrator::fit(self.method, held_out, possible)?, model })
    }
}

impl<L: Label> Construct for Calibrated<AnyEstimator<Classification<L>>> {
    fn arguments() -> Vec<SettingInfo> {
        vec![SettingInfo::estimator()]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        Ok(Self::new(spec.argument("estimator", registry)?))
    }
}

impl<L: Label, E> Fit<Classification<L>> for Calibrated<E>
where
    E: Fit<Classification<L>, Model: DecisionScores>,
{
    type Model = CalibratedModel<E::Model>;

    fit_methods!(Classification<L>);

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::of(self)?.with("estimator", self.estimator.spec()?))
    }
}

impl<M> CalibratedModel<M> {
    /// Calibrates a model that is already fitted, on rows that it was not fitted on.
    pub fn new<L: Label>(
        model: M,
        method: Calibration,
        unseen: &Dataset<'_, Classification<L>>,
    ) -> Result<Self>
    where
        M: DecisionScores<Task = Classification<L>>,
    {
        check_classes(model.task(), "calibration")?;
        let held_out = HeldOut::of(&model, unseen)?;
        let possible = vec![true; model.task().n_classes()];
        Ok(Self { calibrator: Calibrator::fit(method, &held_out, possible)?, model })
    }
}

/// Newton's method needs a dozen steps on these problems, and bisection about sixty.
const MAX_STEPS: usize = 200;

/// The total of what each block of rows sums to, with the same bits on any number of threads.
fn sum_blocks<const N: usize>(
    n_rows: usize,
    per_block: usize,
    sums: impl Fn(Range<usize>) -> [f64; N] + Sync,
) -> [f64; N] {
    let block = |start: usize| sums(start..n_rows.min(start + per_block));
    total((0..n_rows).into_par_iter().step_by(per_block).map(block).collect::<Vec<_>>())
}

#[inline(always)]
fn total<const N: usize>(terms: impl IntoIterator<Item = [f64; N]>) -> [f64; N] {
    let mut sums = [0.0; N];
    for terms in terms {
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    }
    sums
}
