//! Training and test scores against the number of rows, or against one setting.

use std::fmt;

use super::{CrossValidation, CvScores};
use crate::metric::Metrics;
use crate::split::Splitter;
use crate::text::{TextTable, brief};
use crate::{Dataset, Fit, Result, Task, ensure};

/// Cross-validated training and test scores at each of several points.
#[derive(Debug, Clone, PartialEq)]
pub struct Curve<P> {
    axis: &'static str,
    points: Vec<(P, CvScores)>,
}

impl<P> Curve<P> {
    /// Each point with its scores, in the order given.
    pub fn points(&self) -> &[(P, CvScores)] {
        &self.points
    }
}

/// Scores the estimator on growing `fractions` of each fold's training rows, drawn by class.
/// Each point is the mean number of rows fitted on.
pub fn learning_curve<T: Task, E: Fit<T>>(
    estimator: &E,
    fractions: impl IntoIterator<Item = f64>,
    data: &Dataset<'_, T>,
    splitter: impl Splitter,
    metrics: impl Metrics<E::Model>,
) -> Result<Curve<usize>> {
    CrossValidation::new(splitter, metrics).learning_curve(estimator, fractions, data)
}

/// Scores the estimator that `build` makes of each value. The fits share work, as in a search.
pub fn validation_curve<T: Task, P: Clone + fmt::Debug, E: Fit<T>>(
    values: impl IntoIterator<Item = P>,
    build: impl Fn(P) -> E,
    data: &Dataset<'_, T>,
    splitter: impl Splitter,
    metrics: impl Metrics<E::Model>,
) -> Result<Curve<P>> {
    CrossValidation::new(splitter, metrics).validation_curve(values, build, data)
}

impl<S: Splitter, M> CrossValidation<'_, S, M> {
    /// See [`learning_curve`].
    pub fn learning_curve<T: Task, E: Fit<T>>(
        &self,
        estimator: &E,
        fractions: impl IntoIterator<Item = f64>,
        data: &Dataset<'_, T>,
    ) -> Result<Curve<usize>>
    where
        M: Metrics<E::Model>,
    {
        self.on(data, |run| {
            run.training_scores = true;
            let point = |fraction: f64| {
                ensure!(
                    fraction > 0.0 && fraction <= 1.0,
                    Setting,
                    "a fraction of the training rows must be above 0 and at most 1, but is {fraction}"
                );
                run.fraction = fraction;
                let scores = run.score_one(estimator, &self.metrics)?;
                let rows: usize = scores.folds().iter().map(|fold| fold.n_train).sum();
                Ok((rows / scores.folds().len(), scores))
            };
            Ok(Curve { axis: "rows", points: fractions.into_iter().map(point).collect::<Result<_>>()? })
        })
    }

    /// See [`validation_curve`].
    pub fn validation_curve<T: Task, P: Clone + fmt::Debug, E: Fit<T>>(
        &self,
        values: impl IntoIterator<Item = P>,
        build: impl Fn(P) -> E,
        data: &Dataset<'_, T>,
    ) -> Result<Curve<P>>
    where
        M: Metrics<E::Model>,
    {
        let values: Vec<P> = values.into_iter().collect();
        let estimators: Vec<E> = values.iter().cloned().map(build).collect();
        let scores = self.on(data, |run| {
            run.training_scores = true;
            run.score(&estimators.iter().collect::<Vec<_>>(), &self.metrics)
        })?;
        let points = values.into_iter().zip(scores).map(|(value, scores)| match scores {
            Ok(scores) => Ok((value, scores)),
            Err(error) => Err(error.within(format_args!("value {value:?}"))),
        });
        Ok(Curve { axis: "value", points: points.collect::<Result<_>>()? })
    }
}

impl<P: fmt::Debug> fmt::Display for Curve<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let metric = self.points.first().map_or("score", |(_, scores)| &scores.metrics()[0].name);
        let (train, test) = (format!("training {metric}"), format!("test {metric}"));
        let mut table = TextTable::new([self.axis, &train, &test, "deviation"]);
        for (point, scores) in &self.points {
            let train = scores.train().map_or_else(String::new, |train| brief(train.mean()));
            let test = scores.test();
            table.push([format!("{point:?}"), train, brief(test.mean()), brief(test.deviation())]);
        }
        table.fmt(f)
    }
}
