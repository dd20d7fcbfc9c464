//! Estimators and splitters behind a reference, a `Box` or an `Arc`, and estimators in a `Result`.

use std::sync::Arc;

use crate::partitioned::Partitioned;
use crate::split::{Fold, Rows, Splitter};
use crate::{
    AnyTransform, Context, Dataset, Each, Fit, Learns, Needs, PipelineModel, Prepare, Result, Spec,
    Task,
};

/// `$inner` gives the estimator inside, or the error that stands in its place.
macro_rules! estimators {
    ($($holder:ty => |$this:ident| $inner:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Task, E: Fit<T>> Fit<T> for $holder {
            type Model = E::Model;

            fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<E::Model> {
                self.estimator()?.fit_with(data, cx)
            }

            fn fit_many(all: &[&Self], data: &Dataset<'_, T>, cx: &Context<'_>, each: &Each<'_, E::Model>) {
                let (positions, inner) = estimators_in(all, &|position, error| each(position, Err(error)));
                E::fit_many(&inner, data, cx, &|at, model| each(positions[at], model));
            }

            fn needs(&self) -> Needs {
                self.estimator().map_or(Needs::NOTHING, E::needs)
            }

            fn refits(&self, learns: Learns) -> bool {
                self.estimator().is_ok_and(|inner| inner.refits(learns))
            }

            fn fit_prepared(
                &self,
                prepare: &dyn Prepare<T>,
                data: &Dataset<'_, T>,
                cx: &Context<'_>,
            ) -> Result<PipelineModel<AnyTransform, E::Model>> {
                self.estimator()?.fit_prepared(prepare, data, cx)
            }

            fn check_partitioned(&self) -> Result<()> {
                self.estimator()?.check_partitioned()
            }

            fn fit_partitioned(&self, data: &Partitioned<'_, T>, cx: &Context<'_>) -> Result<E::Model> {
                self.estimator()?.fit_partitioned(data, cx)
            }

            fn fit_prepared_partitioned(
                &self,
                prepare: &dyn Prepare<T>,
                data: &Partitioned<'_, T>,
                cx: &Context<'_>,
            ) -> Result<PipelineModel<AnyTransform, E::Model>> {
                self.estimator()?.fit_prepared_partitioned(prepare, data, cx)
            }

            fn check_spreads(&self) -> Result<()> {
                self.estimator()?.check_spreads()
            }

            fn own_metric(&self) -> Option<Spec> {
                self.estimator().ok().and_then(E::own_metric)
            }

            fn spec(&self) -> Result<Spec> {
                self.estimator()?.spec()
            }
        }

        impl<E> Holder for $holder {
            type Inner = E;

            fn estimator(&self) -> Result<&E> {
                let $this = self;
                $inner
            }
        }
    )*};
}

estimators! {
    &E => |this| Ok(*this);
    Box<E> => |this| Ok(&**this);
    Arc<E> => |this| Ok(&**this);
    // So a search's closure may fail: that candidate is then listed with its error.
    Result<E> => |this| this.as_ref().map_err(Clone::clone);
}

trait Holder {
    type Inner;

    fn estimator(&self) -> Result<&Self::Inner>;
}

/// The estimators that are there, with their positions. The others are reported as `failed`.
fn estimators_in<'a, H: Holder>(
    all: &[&'a H],
    failed: &dyn Fn(usize, crate::Error),
) -> (Vec<usize>, Vec<&'a H::Inner>) {
    let open = |(position, holder): (usize, &&'a H)| {
        H::estimator(holder)
            .map(|inner| (position, inner))
            .map_err(|error| failed(position, error))
            .ok()
    };
    all.iter().enumerate().filter_map(open).unzip()
}

macro_rules! splitters {
    ($($holder:ty),*) => {$(
        impl<S: Splitter + ?Sized> Splitter for $holder {
            fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
                (**self).folds(rows)
            }

            fn spec(&self) -> Result<Spec> {
                (**self).spec()
            }
        }
    )*};
}

splitters!(&S, Box<S>, Arc<S>);
