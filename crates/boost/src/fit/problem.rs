//! All that the runs of a fit share.

use fitwright_core::partitioned::Workers;
use fitwright_core::trees::{Combine, Ensemble};
use fitwright_core::{Features, Result, Schema, Task, check_memory};

use super::Estimator;
use crate::grow::BinnedMatrix;
use crate::objective::{Objective, Role, totals_by};
use fitwright_models::boost::{Booster, History};

/// With weights further apart than this factor, narrow sums would blur the light rows.
const NARROW_WEIGHT_RATIO: f64 = 64.0;

/// Rows that all have weight.
#[derive(Debug)]
pub(super) struct Rows<'a> {
    /// Partitioned rows keep only their bins.
    pub(super) x: Option<&'a Features<'a>>,
    pub(super) objective: Objective<'a>,
}

impl Rows<'_> {
    /// Checks that so many runs on these rows have room for their scores, gradients and row numbers.
    pub(super) fn check_memory(&self, n_runs: usize) -> Result<()> {
        let shape = [self.objective.n_own, n_runs * self.objective.outputs.len()];
        check_memory::<[f64; 4]>("the scores and gradients", &shape)
    }

    /// For each output that gets trees, the score that a model gives each row, with its offset.
    pub(super) fn scores(&self, ensemble: &Ensemble) -> Result<Vec<Vec<f64>>> {
        let Objective { n_own, offsets, ref outputs, .. } = self.objective;
        let predicted =
            self.x.filter(|_| ensemble.n_trees() > 0).map(|x| ensemble.predict(x)).transpose()?;
        let of_output = |&output: &usize| {
            let mut scores = match &predicted {
                Some(predicted) => predicted.column(output).to_vec(),
                None => vec![ensemble.base()[output]; n_own],
            };
            scores
                .iter_mut()
                .zip(offsets.unwrap_or_default())
                .for_each(|(score, offset)| *score += offset);
            scores
        };
        Ok(outputs.iter().map(of_output).collect())
    }
}

#[derive(Debug)]
pub(super) struct Problem<'a> {
    pub(super) matrix: &'a BinnedMatrix<'a>,
    pub(super) schema: &'a Schema,
    pub(super) training: Rows<'a>,
    pub(super) validation: Option<Rows<'a>>,
    /// The model that is being continued.
    pub(super) earlier: Option<&'a Booster>,
    pub(super) may_narrow: bool,
}

impl<'a> Problem<'a> {
    pub(super) fn new(
        matrix: &'a BinnedMatrix<'a>,
        schema: &'a Schema,
        mut training: Rows<'a>,
        mut validation: Option<Rows<'a>>,
        earlier: Option<&'a Booster>,
    ) -> Result<Self> {
        if let Some(earlier) = earlier {
            training.objective.continue_from(earlier.link, earlier.ensemble.base())?;
        }
        if let Some(validation) = &mut validation {
            validation.objective.outputs.clone_from(&training.objective.outputs);
        }
        [&training].into_iter().chain(&validation).try_for_each(|rows| rows.check_memory(1))?;
        let may_narrow =
            matrix.suits_narrow_sums() && weight_ratio(&training.objective)? <= NARROW_WEIGHT_RATIO;
        Ok(Self { matrix, schema, training, validation, earlier, may_narrow })
    }

    /// The model before any round of this fit.
    pub(super) fn start(&self, roles: Option<&[Role]>) -> Result<Booster> {
        let objective = &self.training.objective;
        Ok(match self.earlier {
            Some(earlier) => earlier.clone(),
            None => Booster {
                ensemble: Ensemble::new(
                    self.schema.n_columns(),
                    Combine::Sum,
                    objective.start(roles)?,
                ),
                link: objective.link(),
                trees_per_round: objective.outputs.len(),
                history: History::default(),
            },
        })
    }
}

/// The greatest weight over the least.
fn weight_ratio(objective: &Objective<'_>) -> Result<f64> {
    let Some(weights) = objective.weights else { return Ok(1.0) };
    // Positive numbers are ordered as their bits are. Inverted, the least is a maximum too.
    let widen =
        |[inverted, most]: [u64; 2], w: &f64| [inverted.max(!w.to_bits()), most.max(w.to_bits())];
    let mut ends = weights.iter().fold([0; 2], widen);
    objective.workers.max(&mut ends)?;
    Ok(f64::from_bits(ends[1]) / f64::from_bits(!ends[0]))
}

/// The estimator's factor on each class, for the targets `y` of all workers.
pub(super) fn class_factors<T: Task>(
    estimator: &impl Estimator<T>,
    (task, y): (&T, &[T::Code]),
    weights: Option<&[f64]>,
    workers: Workers<'_>,
) -> Result<Option<Vec<f64>>> {
    let classes = T::as_classes(y).unwrap_or_default().iter().map(|&class| class as usize);
    estimator.class_factors(task, || totals_by(workers, classes, task.class_names().len(), weights))
}

/// The weights of these rows, times the factors of their classes.
pub(super) fn weighted_by_class<T: Task>(
    y: &[T::Code],
    weights: Option<&[f64]>,
    factors: &[f64],
) -> Vec<f64> {
    let classes = T::as_classes(y).unwrap_or_default().iter().enumerate();
    classes
        .map(|(row, &class)| weights.map_or(1.0, |all| all[row]) * factors[class as usize])
        .collect()
}
