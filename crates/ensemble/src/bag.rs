//! Bagging over folds.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright_core::spec::{Construct, SettingInfo};
use fitwright_core::split::{DefaultFolds, Fold, Splitter};
use fitwright_core::{
    AnyEstimator, Context, Dataset, Fit, Needs, Progress, Registry, Result, Spec, Task, ensure,
    map_bounded, settings,
};

use crate::BlendModel;
use crate::held_out::{outputs, with_weight};

/// The mean of models that are each fitted on the training rows of one fold.
///
/// It steadies an estimator whose fit is noisy. Steps in front of it are fitted once; put them
/// inside it to give each member its own.
#[derive(Debug, Clone)]
pub struct Bagged<E> {
    estimator: E,
    splitter: Option<Arc<dyn Splitter>>,
    max_folds: Option<usize>,
    validate: bool,
}

settings! {
    impl[E] Bagged<E> as "bagged", "The mean of models fitted on the training rows of each fold" {
        /// How to make the folds. The default is [`DefaultFolds`], but with no regard to times, so
        /// that every member learns from the latest rows too.
        folds: impl Splitter + 'static => splitter = Some(Arc::new(folds));
        /// Uses only this many of the folds, counting back from the last. The default is all.
        max_folds: usize => max_folds;
        /// Whether each fold's test rows are its member's validation rows, on which a booster stops
        /// early. The default is that they are not.
        validate: bool => validate;
    }
}

impl<E> Bagged<E> {
    /// A bag of this estimator.
    pub fn new(estimator: E) -> Self {
        Self { estimator, splitter: None, max_folds: None, validate: false }
    }

    /// The fold of each member, in the members' order, which is the last fold first.
    pub fn member_folds<T: Task>(&self, data: &Dataset<'_, T>) -> Result<Vec<Fold>> {
        ensure!(
            self.max_folds != Some(0),
            Setting("max_folds"),
            "max_folds must be at least 1, but is 0"
        );
        let all = match &self.splitter {
            Some(splitter) => data.folds(&**splitter)?,
            None => DefaultFolds.folds(&data.rows().without_times())?,
        };
        let all = with_weight(all, data)?.into_iter().rev();
        Ok(all.take(self.max_folds.unwrap_or(usize::MAX)).collect())
    }

    /// The member of one fold, and that fold's test rows.
    pub fn fit_member<'a, T: Task>(
        &self,
        data: &Dataset<'a, T>,
        fold: &Fold,
        cx: &Context<'_>,
    ) -> Result<(E::Model, Dataset<'a, T>)>
    where
        E: Fit<T>,
    {
        cx.check()?;
        let (train, test) = data.take_fold(fold)?;
        let train = if self.validate { train.with_validation(&test)? } else { train };
        Ok((self.estimator.fit_with(&train, cx)?, test))
    }
}

impl<T: Task> Construct for Bagged<AnyEstimator<T>> {
    fn arguments() -> Vec<SettingInfo> {
        vec![SettingInfo::estimator()]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        Ok(Self::new(spec.argument("estimator", registry)?))
    }
}

impl<T: Task, E: Fit<T>> Fit<T> for Bagged<E> {
    type Model = BlendModel<E::Model>;

    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<Self::Model> {
        let (folds, done) = (self.member_folds(data)?, AtomicUsize::new(0));
        let fit = |fold: &Fold| {
            let (member, test) = self.fit_member(data, fold, cx)?;
            // A classifier with no probabilities is refused now, not when it predicts.
            outputs(&member, &test.features().take_rows(&[])?)?;
            cx.report(Progress::new(
                "fits",
                done.fetch_add(1, Ordering::Relaxed) + 1,
                folds.len(),
            ))?;
            Ok(member)
        };
        let members = map_bounded(folds.len(), |k| {
            fit(&folds[k])
                .map_err(|error: fitwright_core::Error| error.within(format_args!("member {k}")))
        });
        BlendModel::mean(members.into_iter().collect::<Result<_>>()?)
    }

    fn needs(&self) -> Needs {
        self.estimator.needs()
    }

    fn own_metric(&self) -> Option<Spec> {
        self.estimator.own_metric()
    }

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::of(self)?.with("estimator", self.estimator.spec()?))
    }
}
