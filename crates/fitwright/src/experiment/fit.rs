//! Fitting on the training rows, scoring, and fitting again on all rows.

use fitwright_core::metric::Metrics;
use fitwright_core::select::{Comparison, CrossValidation};
use fitwright_core::split::DefaultFolds;
use fitwright_core::{
    AnyModel, Context, Dataset, Error, Fit, PipelineModel, Predict, Record, Registry, Result, Spec,
    Stopwatch,
};
use fitwright_preprocess::MissingMarkers;

use super::{Coefficients, Run, ScoreTable, Scorecard, TableTask, TrainTest};

impl<T: TableTask> TrainTest<T> {
    pub(super) fn run(
        self,
        estimator: &impl Fit<T>,
        registry: &Registry,
        cx: &Context<'_>,
    ) -> Result<Run<T>> {
        let chosen = self.choose_once(estimator, registry, cx).map_err(|e| self.in_table(e, 0))?;
        let Some(chosen) = chosen else { return self.fit_and_score(estimator, registry, cx) };
        let mut run = self.fit_and_score(&chosen.estimator, registry, cx)?;
        run.diagnostics.leaderboard = chosen.leaderboard;
        run.fit_seconds += chosen.seconds;
        Ok(run)
    }

    fn fit_and_score(
        mut self,
        estimator: &impl Fit<T>,
        registry: &Registry,
        cx: &Context<'_>,
    ) -> Result<Run<T>> {
        let card =
            Scorecard::new(self.train().task(), &self.options, estimator.own_metric(), registry)?;
        self.check_design(card.own.as_ref())?;
        let start = Stopwatch::start();
        let tested = self.fit_on(self.train(), estimator, cx).map_err(|e| self.in_table(e, 0))?;
        let mut fit_seconds = start.elapsed().as_secs_f64();
        self.check_is_as_designed(&tested)?;
        let mut remarks = Vec::new();
        let scores = ScoreTable::new(&tested, &self, &card, &mut remarks)?;

        let all = self.all.take();
        let model = match &all {
            None => tested.clone(),
            Some(all) => {
                remarks.push(format!(
                    "Refitted on all {} rows. The scores are of the model before that.",
                    all.n_rows()
                ));
                let start = Stopwatch::start();
                let model = self.fit_on(all, estimator, cx).map_err(|e| self.refitting(e))?;
                fit_seconds += start.elapsed().as_secs_f64();
                model
            }
        };
        let fitted_on = all.as_ref().unwrap_or(self.train());
        let mut record = Record::new(estimator, fitted_on).target(&self.options.target);
        record.experiment = Some(Spec::of(&self.options)?);
        record.notes.clone_from(&self.options.notes);
        let model = AnyModel::new(record.attach(model));
        let diagnostics = model.diagnostics();
        let summary = self.summary(&model, fitted_on, cx);
        Ok(Run {
            summary: summary
                .map_err(|e| if all.is_some() { self.refitting(e) } else { self.in_table(e, 0) })?,
            coefficients: Coefficients::of(&model, fitted_on, &self.options.target)?,
            notes: [self.notes(), &diagnostics.cautions, &remarks].concat(),
            spec: estimator.spec().ok().map(|spec| spec.model_name().as_str().into()),
            model,
            tested,
            split: self,
            diagnostics,
            scores,
            fit_seconds,
        })
    }

    /// The estimator with its preprocessing, and with whatever the options put around it.
    fn fit_on(
        &self,
        data: &Dataset<'_, T>,
        estimator: &impl Fit<T>,
        cx: &Context<'_>,
    ) -> Result<AnyModel<T>> {
        let model = T::fit(self.fitter(estimator)?, &self.options, &data.without_offsets(), cx)?;
        if self.options.missing_markers.is_empty() {
            return Ok(model);
        }
        let markers = MissingMarkers::new(model.schema().clone(), &self.options.missing_markers);
        Ok(AnyModel::new(PipelineModel::new(markers, model)))
    }

    /// [`Experiment::compare`](super::Experiment::compare) on these rows, reporting progress to `cx`.
    pub fn compare_with<E: Fit<T>>(
        &self,
        estimators: &[(impl AsRef<str>, E)],
        metrics: impl Metrics<AnyModel<T>>,
        cx: &Context<'_>,
    ) -> Result<Comparison> {
        let fitters: Vec<_> = estimators
            .iter()
            .map(|(name, estimator)| Ok((name, self.fitter(estimator)?)))
            .collect::<Result<_>>()?;
        let board =
            CrossValidation::new(DefaultFolds, metrics).context(cx).compare(&fitters, self.train());
        Ok(board.map_err(|e| self.in_table(e, 0))?.map_failures(|e| self.in_table(e, 0)))
    }

    /// An error from the side that starts at `first` in [`rows`](Self::rows), with its row named as
    /// the table names it: by its line, if it came from a file.
    pub(super) fn in_table(&self, error: Error, first: usize) -> Error {
        if self.rows.is_empty() { error } else { self.placed(error, &self.rows[first..]) }
    }

    fn refitting(&self, error: Error) -> Error {
        let mut rows = self.rows.clone();
        rows.sort_unstable();
        self.placed(error, &rows).within("refitting on all rows")
    }

    fn placed(&self, error: Error, rows: &[usize]) -> Error {
        let error = error.renumbered(|row| rows.get(row).copied());
        match error.row() {
            Some(row) => error.with_row_called(self.target_column.describe_row(row)),
            None => error,
        }
    }
}
