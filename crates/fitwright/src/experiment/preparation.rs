//! The preprocessing that an experiment puts before an estimator.

use fitwright_core::{
    AnyModel, AnyStep, AnyTransform, Context, Dataset, Fit, FitTransform, Learns, Needs,
    PipelineModel, Prepare, Result, Step, Task,
};
use fitwright_preprocess::prelude::*;

/// Standardizing, one-hot encoding and mean imputation, each only where the training rows and
/// the estimator both call for it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Preparation {
    has_missing: bool,
    has_categories: bool,
    scale: bool,
}

impl Preparation {
    pub(super) fn new<T: Task>(train: &Dataset<'_, T>, scale: bool) -> Self {
        let has_categories = train.schema().categories().len() > 0;
        Self { has_missing: train.features().has_missing(), has_categories, scale }
    }

    /// Lets a model that was fitted on complete rows take incomplete ones. That imputer changes
    /// no training row, so it has no need to be in any fold.
    pub(super) fn guard<T: Task>(
        self,
        model: AnyModel<T>,
        needs: Needs,
        train: &Dataset<'_, T>,
    ) -> Result<AnyModel<T>> {
        if self.has_missing || !needs.imputing {
            return Ok(model);
        }
        Ok(AnyModel::new(PipelineModel::new(Imputer::mean().fit(train)?, model)))
    }
}

impl Preparation {
    fn step<T: Task>(&self, needs: Needs) -> Option<AnyStep<T>> {
        // Scaling comes before encoding, so that 0/1 columns stay as they are: scaled, a rare level
        // would escape every penalty and outweigh every distance. Imputing comes after it, so
        // that a missing level gets a column of its own.
        let steps = [
            (needs.scaling && self.scale).then(|| StandardScaler::new().boxed()),
            (needs.encoding && self.has_categories).then(|| {
                OneHot::new()
                    .drop_first(needs.full_rank)
                    .unseen_as_commonest(needs.full_rank)
                    .boxed()
            }),
            (needs.imputing && self.has_missing)
                .then(|| Imputer::mean().indicators(!needs.fixed_columns).boxed()),
        ];
        steps.into_iter().flatten().reduce(|first, next| FitTransform::boxed(first.then(next)))
    }
}

impl<T: Task> Prepare<T> for Preparation {
    fn fit<'a>(
        &self,
        needs: Needs,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Dataset<'a, T>)> {
        match self.step(needs) {
            Some(step) => step.fit_dataset(data, cx),
            None => Ok((AnyTransform::identity(data.schema().clone()), data.clone())),
        }
    }

    fn learns(&self, needs: Needs) -> Learns {
        self.step::<T>(needs).map_or(Learns::Nothing, |step| Step::learns(&step))
    }
}

/// An estimator that takes a raw table.
pub(super) struct Prepared<'a, E> {
    pub(super) estimator: &'a E,
    pub(super) preparation: Preparation,
}

impl<T: Task, E: Fit<T>> Fit<T> for Prepared<'_, E> {
    type Model = AnyModel<T>;

    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<AnyModel<T>> {
        self.estimator.fit_prepared(&self.preparation, data, cx).map(AnyModel::new)
    }

    fn needs(&self) -> Needs {
        Needs::AS_GIVEN
    }
}
