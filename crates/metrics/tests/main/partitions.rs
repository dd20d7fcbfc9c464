//! However the rows are partitioned, the scores are those of one machine.

use fitwright_core::metric::{AnyMetric, Evaluation, Metrics, score_partitions};
use fitwright_core::ndarray::Array2;
use fitwright_core::partitioned::Workers;
use fitwright_core::{Random, Registry, Schema, Signature, Task, most_likely};
use fitwright_metrics::prelude::*;

use crate::assert_near;

/// The model whose features are its predictions, or its probabilities.
#[derive(Clone)]
struct Given<T>(Signature<T>);

impl<T: Task> Predict for Given<T> {
    type Task = T;

    fn schema(&self) -> &Schema {
        &self.0.schema
    }

    fn task(&self) -> &T {
        &self.0.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<T::Code>> {
        let numbers = match x.n_columns() {
            1 => x.column(0)?,
            _ => most_likely(&x.to_array()?).into_iter().map(f64::from).collect(),
        };
        Ok(numbers.into_iter().map(T::code_from).collect())
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        x.to_array()
    }
}

/// Compares these metrics, and gives the number that have no score.
fn check<T: Task>(model: Given<T>, data: &Dataset<'_, T>, names: &str, seed: u64) -> usize {
    let registry = fitwright_metrics::register::<u32>(Registry::new());
    let build = |name| registry.build::<AnyMetric<T>>(&Spec::new(name)).unwrap();
    let metrics: AnyMetric<T> = names.split(' ').map(build).collect();
    let (shares, cx) = (fitwright_check::deal(data, &mut Random::new(seed, 0)), Context::new());
    let all = Workers::on_threads(shares.len(), |workers| {
        score_partitions(&model, &metrics, &shares[workers.index()], workers, &cx)
    });
    let due = metrics.measure_all(&mut Evaluation::new(&model, data));
    for (score, due) in all.unwrap().into_iter().flat_map(|scores| scores.into_iter().zip(&due)) {
        match due {
            Ok(due) => assert_near(score, *due),
            Err(due) => assert_eq!(score.unwrap_err().kind(), due.kind()),
        }
    }
    due.iter().filter(|score| score.is_err()).count()
}

fn weights() -> Vec<f64> {
    (0..200).map(|row| f64::from(row % 4) / 3.0).collect()
}

#[test]
fn every_metric_of_numbers() -> Result<()> {
    let names = "mse rmse mae median-absolute-error mape r2 explained-variance poisson-deviance \
                 gamma-deviance deviance gini pinball-loss";
    let x = Array2::from_shape_fn((200, 1), |(row, _)| 1.0 + (row * 7 % 31) as f64);
    let data = Dataset::new(x, Vec::from_iter((0..200).map(|row| f64::from(1 + row / 3))))?;
    let model = || Given(data.signature());
    assert_eq!(check(model(), &data, names, 0), 0);
    assert_eq!(check(model(), &data.clone().with_weights(weights())?, names, 1), 0);
    assert_eq!(check(model(), &data.with_targets(vec![0.1; 200])?, names, 2), 2);
    let one_zero = data.with_targets(Vec::from_iter((0..200).map(f64::from)))?;
    assert_eq!(check(model(), &one_zero, names, 3), 2);
    Ok(())
}

#[test]
fn every_metric_of_classes() -> Result<()> {
    let names = "accuracy error-rate balanced-accuracy matthews-correlation cohen-kappa precision \
                 recall specificity f1 f-beta log-loss brier-score roc-auc-ovr average-precision \
                 roc-auc roc-auc-ovo";
    for (n_known, n_classes) in [(2, 2), (4, 4), (3, 4)] {
        let mut random = Random::new(n_known as u64, 0);
        let mut x = Array2::from_shape_fn((200, n_known), |_| 1.0 + random.below(5) as f64);
        x.outer_iter_mut().for_each(|mut row| row /= row.sum());
        // The classes are sorted, so most partitions lack some.
        let data = Dataset::new(x, Vec::from_iter((0..200_u32).map(|row| row * n_classes / 200)))?;
        let task = Classification::new(0..n_known as u32)?;
        let model = || Given(Signature { schema: data.schema().clone(), task: task.clone() });
        assert_eq!(check(model(), &data, names, n_classes.into()), 0);
        assert_eq!(check(model(), &data.clone().with_weights(weights())?, names, 7), 0);
    }
    Ok(())
}
