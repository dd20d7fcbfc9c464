//! However the rows are partitioned, a step is that of one machine.

use fitwright_core::partitioned::{Partitioned, Workers};
use fitwright_core::{FeatureKind, Random};
use fitwright_preprocess::prelude::*;

use crate::*;

type Numbers = Dataset<'static, Regression>;

fn dealt<S: FitTransform<Regression>>(
    step: &S,
    data: &Numbers,
    seed: u64,
) -> Result<Vec<S::Fitted>> {
    step.check_partitioned()?;
    let (shares, cx) = (fitwright_check::deal(data, &mut Random::new(seed, 0)), Context::new());
    Workers::on_threads(shares.len(), |workers| {
        step.fit_partitioned(&Partitioned::new(&shares[workers.index()], workers, &cx)?, &cx)
    })
}

#[track_caller]
fn check(step: impl FitTransform<Regression>, data: &Numbers, seed: u64) {
    let (due, all) = (fit_and_apply(&step, data).unwrap(), dealt(&step, data, seed).unwrap());
    assert!(all.iter().all(|fitted| fitted.to_part().unwrap() == all[0].to_part().unwrap()));
    assert_eq!(all[0].transform(data).unwrap().schema(), due.schema());
    assert_elements(all[0].transform(data), due.to_array().unwrap());
}

/// Sorted values, gaps, ties, a constant, no values at all, huge values, and a category.
fn awkward(n_rows: usize) -> Array2<f64> {
    let mut random = Random::new(n_rows as u64, 0);
    Array2::from_shape_fn((n_rows, 7), |(row, column)| match column {
        0 => row as f64 - 30.5,
        1 | 2 | 6 if random.below(6) == 0 => NAN,
        1 => random.normal(),
        2 => random.below(4) as f64 - 1.0,
        3 => 0.1,
        4 => NAN,
        5 => 1e200 * random.uniform(),
        _ => (row * 5 / n_rows + random.below(2)) as f64,
    })
}

#[test]
fn scalers_imputers_and_encoders() -> Result<()> {
    for seed in 0..6 {
        let n_rows = 120 + seed as usize / 3;
        let weight =
            |row: usize| [1.0, (row % 4) as f64, 0.1 * (row % 7) as f64][seed as usize % 3];
        let mut data = rows(awkward(n_rows)).with_categories([6])?;
        if seed % 3 > 0 {
            data = data.with_weights(Vec::from_iter((0..n_rows).map(weight)))?;
        }
        check(StandardScaler::new(), &data, seed);
        check(MinMaxScaler::new().then(MaxAbsScaler::new()), &data, seed);
        check(RobustScaler::new().quantiles(0.1, 1.0), &data, seed);
        check(Imputer::mean().indicators(true), &data, seed);
        check(Imputer::median().then(Ordinal::new()), &data, seed);
        check(
            OneHot::new().min_count(3).drop_first(true).then(Imputer::constant(2.0)),
            &data,
            seed,
        );
        let some = PerColumn::new().on([1, 2], Imputer::mean().then(Polynomial::new(2)));
        check(some.on([6], OneHot::new()), &data, seed);
        // Sums of tenths that should tie do so only by the luck of their order.
        if seed % 3 < 2 {
            check(Imputer::most_frequent(), &data, seed);
        }
    }
    Ok(())
}

#[test]
fn sparse_rows_stay_uncentred_and_count_their_zeros() {
    let x = awkward(90).mapv(|value| if value.abs() < 1.5 { 0.0 } else { value });
    check(StandardScaler::new(), &rows(sparse(&x)), 0);
    check(Imputer::median().then(RobustScaler::new()), &rows(sparse(&x)), 1);
}

#[test]
fn dates_get_the_parts_that_vary_over_all_rows() -> Result<()> {
    let x = Features::new(Array2::from_shape_fn((900, 1), |(row, _)| 45_000.0 + row as f64))?;
    let schema = x.schema().clone().with_kind(0, FeatureKind::Date)?;
    check(DateParts::new().categories(true), &rows(x.with_schema(schema)?), 0);
    Ok(())
}

#[test]
fn a_mode_among_many_values_is_exact_or_refused() -> Result<()> {
    let column = |common: fn(usize) -> bool| {
        rows(Array2::from_shape_fn(
            (90_000, 1),
            |(row, _)| if common(row) { 7.5 } else { row as f64 },
        ))
    };
    let fitted = dealt(&Imputer::most_frequent(), &column(|row| row % 4000 == 1), 0)?;
    assert_eq!(fitted[0].fills(), [7.5]);
    let refused = dealt(&Imputer::most_frequent(), &column(|_| false), 0);
    assert_refused(refused, ErrorKind::Unsupported, "most_frequent");
    Ok(())
}
