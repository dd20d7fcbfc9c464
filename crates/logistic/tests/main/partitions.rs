//! However the rows are partitioned, the optimum is that of one machine.

use fitwright_check::fit_dealt;
use fitwright_core::Random;

use crate::*;

type Rows = Dataset<'static, Classification<u32>>;

/// Rows in order of their strongest column, so that most partitions lack some class. Another
/// column is far from zero, and a third is mostly zeros.
fn sorted_rows(n_rows: usize, n_classes: u32) -> (Array2<f64>, Vec<u32>) {
    let mut random = Random::new(u64::from(n_classes), 0);
    let x = Array2::from_shape_fn((n_rows, 4), |(row, column)| match column {
        0 => row as f64 / n_rows as f64,
        1 => 1.7e6 + random.normal(),
        2 => f64::from(random.below(8) == 0),
        _ => random.normal(),
    });
    let class = |x: ndarray::ArrayView1<'_, f64>| {
        let score = x[0] + 0.1 * (x[1] - 1.7e6 + x[2]) + 0.2 * random.normal();
        ((score * f64::from(n_classes)) as u32).min(n_classes - 1)
    };
    let y = x.outer_iter().map(class).collect();
    (x, y)
}

fn weighted(data: Rows) -> Result<Rows> {
    let weights = Vec::from_iter((0..data.n_rows()).map(|row| ((row + 1) % 5) as f64 / 3.0));
    data.with_weights(weights)
}

#[track_caller]
fn assert_same_probabilities(a: &LogisticModel<u32>, b: &LogisticModel<u32>, data: &Rows) {
    let [a, b] = [a, b].map(|model| Vec::from_iter(model.predict_proba(data).unwrap()));
    assert_close(&a, &b, 1e-5);
}

#[test]
fn every_penalty_and_solver_reaches_the_optimum_of_one_machine() -> Result<()> {
    let random = &mut Random::new(0, 0);
    for n_classes in [2, 4] {
        let (x, y) = sorted_rows(600, n_classes);
        let dense = Dataset::new(x.clone(), y.clone())?;
        for data in [weighted(dense.clone())?, Dataset::new(sparse(&x), y)?, dense] {
            for settings in [
                Logistic::new(),
                Logistic::unpenalized(),
                Logistic::new().c(0.1).l1_ratio(1.0),
                Logistic::new().l1_ratio(0.5).class_weight(ClassWeight::Balanced),
                Logistic::new().solver(Solver::Lbfgs),
                Logistic::new()
                    .solver(Solver::Newton)
                    .class_weight(ClassWeight::of([(0_u32, 3.0)])),
            ] {
                let settings = settings.tol(1e-13);
                let (whole, dealt) = (settings.fit(&data)?, fit_dealt(&settings, &data, random)?);
                assert_relative(
                    &[dealt.convergence().objective],
                    &[whole.convergence().objective],
                    1e-9,
                );
                assert_same_probabilities(&dealt, &whole, &data);
            }
        }
    }
    Ok(())
}

#[test]
fn cross_validation_chooses_as_on_one_machine() -> Result<()> {
    let (x, y) = sorted_rows(400, 3);
    let (data, search) = (weighted(Dataset::new(x, y)?)?, LogisticCv::new().n_cs(4).tol(1e-12));
    let (whole, dealt) = (search.fit(&data)?, fit_dealt(&search, &data, &mut Random::new(1, 0))?);
    let [a, b] = [&whole, &dealt].map(|model| [model.best().alpha, model.best().mean_error]);
    assert_relative(&a, &b, 1e-6);
    Ok(())
}

/// A mean scores all penalties in one pass, and a metric that sorts the rows takes a pass for each.
#[test]
fn every_penalty_scores_as_on_one_machine_however_the_metric_pools() -> Result<()> {
    use fitwright_core::metric::AnyMetric;
    use fitwright_metrics::{LogLoss, RocAuc};

    let (x, y) = sorted_rows(400, 2);
    let data = weighted(Dataset::new(x, y)?)?;
    for metric in [AnyMetric::new(LogLoss), AnyMetric::new(RocAuc)] {
        let search =
            LogisticCv::new().cs([0.1, 1.0, 10.0]).l1_ratios([0.0, 0.5]).tol(1e-12).metric(metric);
        let (whole, dealt) =
            (search.fit(&data)?, fit_dealt(&search, &data, &mut Random::new(1, 0))?);
        let [a, b] = [&whole, &dealt]
            .map(|model| Vec::from_iter(model.curve().iter().map(|point| point.mean_error)));
        assert_eq!((a.len(), b.len()), (6, 6));
        assert_relative(&a, &b, 1e-4);
    }
    Ok(())
}

#[test]
fn an_outlier_gives_the_optimum_or_an_error_that_names_its_column() -> Result<()> {
    for (seed, size) in [(0, 1e5), (1, -1e9), (2, 1e15), (3, -1e38)] {
        let (mut x, y) = sorted_rows(300, 2);
        // The first row is a partition by itself.
        x[(0, 0)] = size;
        let data = Dataset::new(x, y)?;
        let due = Logistic::new().fit(&data)?.convergence().objective;
        match fit_dealt(&Logistic::new(), &data, &mut Random::new(seed, 0)) {
            Ok(model) => assert_relative(&[model.convergence().objective], &[due], 1e-7),
            Err(error) => {
                assert!(size.abs() > 1e10 && error.to_string().contains("column 0"), "{error}")
            }
        }
    }
    Ok(())
}

#[test]
fn separable_classes_and_saga_are_refused() -> Result<()> {
    let (x, random) = (sorted_rows(100, 2).0, &mut Random::new(0, 0));
    let data = Dataset::new(x, Vec::from_iter((0..100).map(|row| u32::from(row >= 40))))?;
    assert_error(
        fit_dealt(&Logistic::unpenalized(), &data, random),
        ErrorKind::Convergence,
        "separable",
    );
    let saga = Logistic::new().solver(Solver::Saga);
    assert_error(fit_dealt(&saga, &data, random), ErrorKind::Unsupported, "saga");
    Ok(())
}
