use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::partitioned::Partitioned;
use crate::{
    AnyTransform, Context, Dataset, Features, FitTransform, Learns, Needs, Result, Spec, Step, Task,
};

/// Any preprocessing step for task `T`, as [`FitTransform::boxed`] makes it.
#[derive(Clone)]
pub struct AnyStep<T: Task>(Arc<dyn Erased<T>>);

trait Erased<T: Task>: Any + Send + Sync {
    fn same_as(&self, other: &dyn Any) -> bool;
    fn needs(&self, next: Needs) -> Needs;
    fn learns(&self) -> Learns;
    fn spec(&self) -> Result<Spec>;
    fn fit(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<AnyTransform>;
    fn fit_transform<'a>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Features<'a>)>;
    fn check_partitioned(&self) -> Result<()>;
    fn fit_partitioned(&self, data: &Partitioned<'_, T>, cx: &Context<'_>) -> Result<AnyTransform>;
}

impl<T: Task, S: FitTransform<T> + 'static> Erased<T> for S {
    fn same_as(&self, other: &dyn Any) -> bool {
        other.downcast_ref().is_some_and(|other| Step::same_as(self, other))
    }

    fn needs(&self, next: Needs) -> Needs {
        Step::needs(self, next)
    }

    fn learns(&self) -> Learns {
        Step::learns(self)
    }

    fn fit(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<AnyTransform> {
        self.fit_with(data, cx).map(AnyTransform::new)
    }

    fn fit_transform<'a>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Features<'a>)> {
        let (fitted, features) = FitTransform::fit_transform(self, data, cx)?;
        Ok((AnyTransform::new(fitted), features))
    }

    fn check_partitioned(&self) -> Result<()> {
        Step::check_partitioned(self)
    }

    fn fit_partitioned(&self, data: &Partitioned<'_, T>, cx: &Context<'_>) -> Result<AnyTransform> {
        FitTransform::fit_partitioned(self, data, cx).map(AnyTransform::new)
    }

    fn spec(&self) -> Result<Spec> {
        Step::spec(self)
    }
}

impl<T: Task> AnyStep<T> {
    pub(crate) fn new(step: impl FitTransform<T> + 'static) -> Self {
        Self(Arc::new(step))
    }
}

impl<T: Task> Step for AnyStep<T> {
    type Fitted = AnyTransform;

    fn same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || Erased::same_as(&*self.0, &*other.0)
    }

    fn needs(&self, next: Needs) -> Needs {
        Erased::needs(&*self.0, next)
    }

    fn learns(&self) -> Learns {
        Erased::learns(&*self.0)
    }

    fn check_partitioned(&self) -> Result<()> {
        Erased::check_partitioned(&*self.0)
    }

    fn spec(&self) -> Result<Spec> {
        Erased::spec(&*self.0)
    }
}

impl<T: Task> FitTransform<T> for AnyStep<T> {
    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<AnyTransform> {
        Erased::fit(&*self.0, data, cx)
    }

    fn fit_transform<'a>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Features<'a>)> {
        Erased::fit_transform(&*self.0, data, cx)
    }

    fn fit_partitioned(&self, data: &Partitioned<'_, T>, cx: &Context<'_>) -> Result<AnyTransform> {
        Erased::fit_partitioned(&*self.0, data, cx)
    }

    fn boxed(self) -> Self {
        self
    }
}

impl<T: Task> fmt::Debug for AnyStep<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyStep").finish_non_exhaustive()
    }
}
