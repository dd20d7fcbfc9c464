//! Splitting, fitting and scoring a file that has been surveyed.

use fitwright_core::partitioned::{MergeTask, Partitioned, Workers};
use fitwright_core::{
    AnyEstimator, AnyModel, AnyTransform, Context, Dataset, Fit, FitTransform, OffsetUse,
    PipelineModel, Predict, Record, Registry, Result, Spec, Stopwatch,
};
use fitwright_preprocess::{Imputer, MissingMarkers, Prepared, StandardScaler};
use fitwright_table::Table;
use serde_json::json;

use super::BatchRun;
use super::file::{File, Side};
use crate::SavedModel;
use crate::experiment::coefficients::Spread;
use crate::experiment::{Coefficients, ExperimentOptions, ScoreTable, Scorecard, TableTask, json};

pub(super) struct Job<'a> {
    pub(super) options: &'a ExperimentOptions,
    /// The options that split the `roles`.
    pub(super) for_split: ExperimentOptions,
    pub(super) file: File<'a>,
    /// The columns that have a role, and the hash of the features, in every row.
    pub(super) roles: Table,
    pub(super) notes: Vec<String>,
    pub(super) registry: &'a Registry,
    pub(super) cx: &'a Context<'a>,
}

impl Job<'_> {
    pub(super) fn run<T: TableTask + MergeTask>(
        self,
        spec: &Spec,
        saved: fn(AnyModel<T>) -> SavedModel,
    ) -> Result<BatchRun> {
        let Self { options, for_split, file, roles, mut notes, registry, cx } = self;
        let estimator: AnyEstimator<T> = registry.build(spec)?;
        let n_rows = roles.n_rows();
        let (_, rows) = for_split.usable::<T>(roles)?;
        let (split, parts) = rows.split_without_features(for_split, n_rows)?;
        let card = Scorecard::new(split.train().task(), options, estimator.own_metric(), registry)?;
        split.check_design(card.own.as_ref())?;
        notes.extend_from_slice(split.notes());

        let without_offsets = split.train().without_offsets();
        let training = Side { file: &file, data: &without_offsets, parts: &parts, is_test: false };
        let watch = Stopwatch::start();
        let partitions = Partitioned::new(&training, Workers::ALONE, cx)?;
        let (model, offset_use) = fit(&estimator, options, &partitions, cx)?;
        let fit_seconds = watch.elapsed().as_secs_f64();

        let diagnostics = model.diagnostics();
        notes.extend(diagnostics.cautions);
        let baseline = match offset_use {
            OffsetUse::Added(link) => T::intercept_only(link, split.train()).fit(split.train())?,
            _ => T::baseline(split.train())?,
        };
        let outcomes = |data: &Dataset<'static, T>, is_test| {
            card.outcomes_of_partitions(&model, &Side { data, is_test, ..training }, cx)
        };
        let scores = ScoreTable::of(outcomes, &baseline, &split, &card, &mut notes)?;
        let coefficients =
            Coefficients::with_spread(&model, &options.target, || spread(&model, &partitions, cx))?;

        let mut record = Record::unhashed(&estimator, split.train()).target(&options.target);
        record.experiment = Some(Spec::of(options)?);
        record.notes.clone_from(&options.notes);
        let mut object = json::about(&split);
        object["features"] = json!(file.schema().names());
        (object["model"], object["metric"]) =
            (json!(spec.model_name()), json!(scores.main_metric()));
        (object["notes"], object["fit_seconds"]) = (json!(notes), json!(fit_seconds));
        object["scores"] = json::scores(&scores, split.test().is_some());
        json::add_fitted(&mut object, &diagnostics.settings, &coefficients, model.task());
        // The first step's schema is what remembers how the file's cells were written.
        let first = match &options.missing_markers[..] {
            [] => AnyTransform::identity(file.schema().clone()),
            markers => AnyTransform::new(MissingMarkers::new(file.schema().clone(), markers)),
        };
        Ok(BatchRun {
            model: saved(AnyModel::new(record.attach(PipelineModel::new(first, model)))),
            headline: split.headline_for(file.schema().n_columns()),
            notes,
            scores,
            settings: diagnostics.settings,
            coefficients,
            json: object,
        })
    }
}

/// Fits the estimator after its preparation. It also says how any offsets enter the model's scores.
fn fit<T: TableTask>(
    estimator: &AnyEstimator<T>,
    options: &ExperimentOptions,
    data: &Partitioned<'_, T>,
    cx: &Context<'_>,
) -> Result<(AnyModel<T>, OffsetUse)> {
    let prepared = Prepared::new(estimator.clone()).scale(options.scale).derive(options.derive);
    if options.exposure.is_none() && options.offset.is_none() {
        return Ok((AnyModel::new(prepared.fit_partitioned(data, cx)?), OffsetUse::Refused));
    }
    let model = options.reading_offsets(prepared).fit_partitioned(data, cx)?;
    let offset_use = model.model().offset_use();
    Ok((AnyModel::new(model), offset_use))
}

/// The spread of the columns that the final model was given.
fn spread<T: TableTask>(
    model: &AnyModel<T>,
    data: &Partitioned<'_, T>,
    cx: &Context<'_>,
) -> Result<Spread> {
    let schema = model.final_input(&data.no_rows()?)?.schema().clone();
    let given = data.map(schema, |rows| {
        rows.map_features(model.final_input(rows.features())?, |x| Ok(x.clone()))
    })?;
    let scaler = StandardScaler::new().fit_partitioned(&given, cx)?;
    Spread::new(&scaler, || Imputer::mean().fit_partitioned(&given, cx))
}
