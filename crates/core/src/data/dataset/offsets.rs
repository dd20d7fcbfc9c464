//! A dataset's offsets and exposure.

use super::{Dataset, check_length};
use crate::offset::{check_exposure, check_offsets};
use crate::{Buffer, Link, Result, Sequence, Task, bail, check_weights, ensure};

#[derive(Debug, Clone, Default)]
pub(super) struct Offsets {
    /// The sum of all offsets, and of the logarithm of the exposure.
    total: Option<Buffer<'static, f64>>,
    exposure: Option<Buffer<'static, f64>>,
}

impl Offsets {
    pub(super) fn take(&self, rows: &[usize]) -> Self {
        let take =
            |values: &Option<Buffer<'_, f64>>| values.as_ref().map(|values| values.take(rows));
        Self { total: take(&self.total), exposure: take(&self.exposure) }
    }

    fn add(&mut self, more: impl Iterator<Item = f64>) {
        let mut total: Vec<f64> = more.collect();
        total
            .iter_mut()
            .zip(self.total.as_deref().unwrap_or_default())
            .for_each(|(sum, earlier)| *sum += earlier);
        self.total = Some(total.into());
    }
}

impl<'a, T: Task> Dataset<'a, T> {
    /// Adds a known term to the score of each row, on the scale of the model's link. It comes on
    /// top of any exposure and earlier offsets.
    ///
    /// A model that is fitted on these rows predicts for an offset of 0. Metrics and
    /// [`predict_rows`](crate::Predict::predict_rows) add the offsets of the rows they are given.
    pub fn with_offsets<'o>(mut self, offsets: impl Sequence<'o, Item = f64>) -> Result<Self> {
        let offsets = offsets.into_buffer();
        check_length(self.n_rows(), offsets.len(), "offsets")?;
        check_offsets(&offsets)?;
        self.offsets.add(offsets.iter().copied());
        Ok(self)
    }

    /// Says how much of something each row's target was counted over, such as the years insured.
    /// Its logarithm is an [offset](Self::with_offsets), so a model of these rows predicts a rate.
    ///
    /// # Errors
    /// If an exposure is negative, or is 0 where the target is not. Other rows with no exposure
    /// say nothing, and get a weight of 0.
    pub fn with_exposure<'e>(mut self, exposure: impl Sequence<'e, Item = f64>) -> Result<Self> {
        let exposure = exposure.into_buffer();
        check_length(self.n_rows(), exposure.len(), "exposures")?;
        check_exposure(&exposure)?;
        ensure!(self.exposure().is_none(), Setting, "the rows have an exposure already");
        let target = |row: usize| T::number_from(self.y[row]);
        let is_impossible =
            |&row: &usize| exposure[row] == 0.0 && target(row) != 0.0 && self.weight(row) > 0.0;
        if let Some(row) = (0..self.n_rows()).find(is_impossible) {
            bail!(
                Data { row: row },
                "row {row} has an exposure of 0, so its target must be 0, but is {}",
                target(row)
            );
        }
        self.offsets.add(exposure.iter().map(|exposure| exposure.ln()));
        self.offsets.exposure = Some(exposure.into_owned());
        self.without_unexposed_rows()
    }

    /// Gives the rows that have no exposure a weight of 0.
    pub(super) fn without_unexposed_rows(self) -> Result<Self> {
        let Some(exposure) = self.exposure().filter(|all| all.contains(&0.0)) else {
            return Ok(self);
        };
        let weight =
            |(row, &exposure): (usize, &f64)| if exposure > 0.0 { self.weight(row) } else { 0.0 };
        let weights: Vec<f64> = exposure.iter().enumerate().map(weight).collect();
        check_weights(&weights, self.n_rows())
            .map_err(|error| error.within("rows with exposure"))?;
        Ok(Self { weights: Some(weights.into()), ..self })
    }

    /// The same rows with no offsets and no exposure.
    #[must_use]
    pub fn without_offsets(&self) -> Self {
        Self { offsets: Offsets::default(), ..self.clone() }
    }

    /// What is added to each row's score: its offset plus the logarithm of its exposure. It is −∞
    /// where there is no exposure, and such a row has no weight.
    pub fn offsets(&self) -> Option<&[f64]> {
        self.offsets.total.as_deref()
    }

    /// The [`offsets`](Self::offsets), for an estimator whose scores have this link.
    ///
    /// # Errors
    /// If there is an exposure, and the scores are not logarithms of a rate.
    pub fn offsets_for(&self, link: Link) -> Result<Option<&[f64]>> {
        ensure!(
            self.exposure().is_none() || matches!(link, Link::Log | Link::Cloglog),
            Unsupported,
            "an exposure multiplies the prediction, so it needs a log link, such as that of a \
             Poisson, gamma or Tweedie model; this one's link is {}",
            format!("{link:?}").to_lowercase()
        );
        Ok(self.offsets())
    }

    /// The exposure of each row, if any was given.
    pub fn exposure(&self) -> Option<&[f64]> {
        self.offsets.exposure.as_deref()
    }
}
