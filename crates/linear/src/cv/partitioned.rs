//! Cross-validating partitions, from the moments of each fold's training and test rows.

use std::ops::Range;

use fitwright_core::partitioned::Partitioned;
use fitwright_core::split::Fold;
use fitwright_core::{AnyTransform, Context, PipelineModel, Prepare, Regression, Result, Schema};
use fitwright_numeric::Moments;
use fitwright_numeric::penalty_path::PathSearch;

use super::Selection;
use super::folds::errors_from_moments;
use crate::LinearCvModel;
use crate::partitioned::moments_of_sets;
use crate::problem::{Problem, less_offsets};

/// The columns of a fold, and the moments of its two sides.
struct Sides {
    schema: Schema,
    train: Moments,
    test: Moments,
}

impl<'a> Selection<'a> {
    pub(crate) fn fit_partitioned(
        self,
        data: &Partitioned<'_, Regression>,
    ) -> Result<LinearCvModel> {
        self.search_shared(&self.partitioned_search(data)?, data)
    }

    /// Learns the steps inside each fold, as [`fit_prepared`](Self::fit_prepared) does.
    pub(crate) fn fit_prepared_partitioned(
        self,
        prepare: &dyn Prepare<Regression>,
        data: &Partitioned<'_, Regression>,
    ) -> Result<PipelineModel<AnyTransform, LinearCvModel>> {
        let search = self.partitioned_search(data)?;
        if let Some((needs, centring)) = self.without_refits(prepare, search.folds().len()) {
            let steps = prepare.fit_partitioned(needs, data, self.cx)?;
            let model =
                Self { centring, ..self }.search_shared(&search, &data.transformed(&steps)?)?;
            return Ok(PipelineModel::new(steps, model));
        }
        let needs = self.centring.needs();
        let of_fold = |fold: &Fold| {
            let steps = prepare.fit_fold_partitioned(needs, data, fold, self.cx)?;
            Ok(sides(&data.transformed(&steps)?, std::slice::from_ref(fold), self.cx)?.remove(0))
        };
        let steps = prepare.fit_partitioned(needs, data, self.cx)?;
        let prepared = data.transformed(&steps)?;
        let whole = Problem::of_partitions(&prepared, self.centring, self.cx)?;
        let folds = search.folds().iter().map(of_fold).collect::<Result<Vec<_>>>()?;
        Ok(PipelineModel::new(steps, self.run(&search, whole, &folds)?))
    }

    fn partitioned_search(
        self,
        data: &Partitioned<'_, Regression>,
    ) -> Result<PathSearch<'a, Regression>> {
        self.path_solver.check()?;
        self.tuning.alphas.check()?;
        let data = data.map(data.schema().clone(), less_offsets)?;
        Ok(PathSearch::on_folds(data.folds(&*self.tuning.splitter, self.cx)?, self.cx))
    }

    /// The search where every fold has the same columns.
    fn search_shared(
        self,
        search: &PathSearch<'_, Regression>,
        data: &Partitioned<'_, Regression>,
    ) -> Result<LinearCvModel> {
        let (folds, schema) = (search.folds(), data.schema());
        if !test_each_row_once(folds, data)? {
            let whole = Problem::of_partitions(data, self.centring, self.cx)?;
            return self.run(search, whole, &sides(data, folds, self.cx)?);
        }
        let tested = |k: usize, rows| Some(folds[k].test_within(rows).to_vec());
        let tests = moments_of_sets(data, folds.len(), tested, self.cx)?;
        let all_but = |left_out: Option<usize>| {
            let mut merged = Moments::empty(schema.n_columns() + 1);
            let others = tests.iter().enumerate().filter(|&(k, _)| Some(k) != left_out);
            others.for_each(|(_, test)| merged.merge(test));
            merged
        };
        let of_fold = |k: usize| Sides {
            schema: schema.clone(),
            train: all_but(Some(k)),
            test: tests[k].clone(),
        };
        let whole = Problem::tall(schema, None, all_but(None), self.centring);
        self.run(search, whole, &Vec::from_iter((0..folds.len()).map(of_fold)))
    }

    fn run(
        self,
        search: &PathSearch<'_, Regression>,
        whole: Problem<'_>,
        folds: &[Sides],
    ) -> Result<LinearCvModel> {
        let whole = self.whole(whole);
        search.run(&whole, &self.path_solver.grids(&whole.problem, self.cx)?, |k, grids| {
            let Sides { schema, train, test } = &folds[k];
            let problem = Problem::tall(schema, None, train.clone(), self.centring);
            self.errors(&problem, grids, |fits| errors_from_moments(test, fits))
        })
    }
}

/// Both sides of each of these folds, from one pass.
fn sides(
    data: &Partitioned<'_, Regression>,
    folds: &[Fold],
    cx: &Context<'_>,
) -> Result<Vec<Sides>> {
    let rows_of = |set: usize, rows: Range<usize>| match set % 2 {
        0 => Some(folds[set / 2].train_within(rows)),
        _ => Some(folds[set / 2].test_within(rows).to_vec()),
    };
    let mut all = moments_of_sets(data, 2 * folds.len(), rows_of, cx)?.into_iter();
    let next =
        || Some(Sides { schema: data.schema().clone(), train: all.next()?, test: all.next()? });
    Ok(std::iter::from_fn(next).collect())
}

/// Whether each fold trains on the test rows of the others, on all workers.
fn test_each_row_once(folds: &[Fold], data: &Partitioned<'_, Regression>) -> Result<bool> {
    let is_covered = |rows: &Range<usize>| {
        let mut counts = vec![0_u8; rows.len()];
        let tested = folds.iter().flat_map(|fold| fold.test_within(rows.clone()));
        tested.for_each(|row| counts[row - rows.start] += 1);
        counts.iter().all(|&count| count == 1)
    };
    let holds =
        folds.iter().all(Fold::trains_on_the_rest) && data.own_rows().iter().all(is_covered);
    let mut n_exceptions = [u64::from(!holds)];
    data.workers().sum(&mut n_exceptions).map(|()| n_exceptions == [0])
}
