use fitwright_core::Random;
use fitwright_preprocess::prelude::*;

use crate::*;

/// Three categories of twelve levels. The target adds noise to `effect` of the first two.
fn table(effect: impl Fn(usize, usize) -> f64) -> Dataset<'static, Regression> {
    let mut random = Random::new(1, 0);
    let x = Array2::from_shape_simple_fn((2000, 3), || random.below(12) as f64);
    let y: Vec<f64> =
        x.outer_iter().map(|x| effect(x[0] as usize, x[1] as usize) + random.normal()).collect();
    Dataset::new(x, y).unwrap().with_categories(0..3).unwrap()
}

#[test]
fn only_a_pair_that_interacts_is_crossed() -> Result<()> {
    let chosen = |data| {
        Ok::<Vec<Vec<usize>>, Error>(Crosses::new().fit(&data)?.crosses().map(Vec::from).collect())
    };
    assert_eq!(chosen(table(|a, b| ((a + b) % 2) as f64))?, [[0, 1]]);
    assert!(chosen(table(|a, b| (a + b) as f64 / 4.0))?.is_empty());
    assert!(chosen(table(|_, _| 0.0))?.is_empty());
    Ok(())
}

#[test]
fn a_third_category_joins_a_pair_where_it_tells_more() -> Result<()> {
    let mut random = Random::new(1, 0);
    let x = Array2::from_shape_simple_fn((4000, 4), || random.below(8) as f64);
    let effect = |x: &[f64]| (x[0] + x[2]) % 2.0 + (x[0] + x[2] + x[3]) % 3.0;
    let y = x.outer_iter().map(|x| effect(&x.to_vec()) + random.normal());
    let y = ndarray::Array1::from_iter(y);
    let model = Crosses::new().fit(&Dataset::new(x.clone(), y.to_vec())?.with_categories(0..4)?)?;
    assert_eq!(Vec::from_iter(model.crosses()), [&[0, 2][..], &[0, 2, 3]]);

    let is_alike = |&row: &usize| [0, 2, 3].map(|at| x[[row, at]]) == [7.0, 1.0, 5.0];
    let alike: Vec<f64> = (0..4000).filter(is_alike).map(|row| y[row]).collect();
    let due = (alike.iter().sum::<f64>() + 2.0 * y.sum() / 4000.0) / (alike.len() as f64 + 2.0);
    let found = model.transform([[7.0, 0.0, 1.0, 5.0]])?.column("mean(x0×x2×x3)")?[0];
    assert!(alike.len() > 3 && (found - due).abs() < 1e-12, "{found} is not {due}");
    Ok(())
}

#[test]
fn a_pair_within_a_category_of_few_rows_a_level_is_crossed() -> Result<()> {
    // Each of 500 customers has eight rows, a level of its own and a taste for one of two products.
    let mut random = Random::new(1, 0);
    let customers: Vec<[f64; 2]> = (0..500).map(|_| [random.normal(), random.normal()]).collect();
    let x: Vec<[f64; 3]> = (0..4000)
        .map(|row| [(row % 500) as f64, random.below(2) as f64, random.normal()])
        .collect();
    let target = |x: &[f64; 3]| {
        let [level, taste] = customers[x[0] as usize];
        level + taste * (x[1] - 0.5) + 0.5 * random.normal()
    };
    let data = Dataset::new(&x, x.iter().map(target).collect::<Vec<_>>())?.with_categories(0..2)?;
    assert_eq!(Vec::from_iter(Crosses::new().fit(&data)?.crosses()), [&[0][..], &[0, 1]]);
    Ok(())
}

#[test]
fn a_cross_is_the_smoothed_mean_of_its_rows() -> Result<()> {
    let data = table(|a, b| ((a + b) % 2) as f64);
    let (x, y) = (data.features().to_array()?, data.y());
    let mean = y.iter().sum::<f64>() / 2000.0;
    let alike: Vec<f64> = (0..2000)
        .filter(|&row| x[[row, 0]] == 3.0 && x[[row, 1]] == 4.0)
        .map(|row| y[row])
        .collect();
    let count = alike.len() as f64;
    let encoded = Crosses::new().fit(&data)?.transform([[3.0, 4.0, 0.0], [3.0, 99.0, 0.0]])?;
    let due = [(alike.iter().sum::<f64>() + 2.0 * mean) / (count + 2.0), count / 2000.0, mean, 0.0];
    assert_elements(encoded.take_columns(&[3, 4]), due);
    Ok(())
}

#[test]
fn a_training_row_is_encoded_without_its_own_target() -> Result<()> {
    let data = table(|a, b| 5.0 * ((a + b) % 2) as f64);
    let mut y = data.y().to_vec();
    y[0] += 3.0;
    let encoded =
        |data| Crosses::new().fit_transform(&data, &Context::new())?.1.column("mean(x0×x1)");
    let (after, before) = (encoded(data.with_targets(y)?)?, encoded(data)?);
    assert!(before[0] == after[0] && before != after);
    Ok(())
}

#[test]
fn a_pair_that_only_stands_for_a_number_is_not_crossed() -> Result<()> {
    let data = table(|a, b| ((a + b) % 2) as f64);
    let mut x = data.features().to_array()?;
    x.outer_iter_mut().for_each(|mut row| row[2] = (row[0] + row[1]) % 2.0);
    let data = Dataset::new(x, data.targets())?.with_categories(0..2)?;
    assert_eq!(Crosses::new().fit(&data)?.crosses().len(), 0);
    Ok(())
}

#[test]
fn with_times_a_row_is_encoded_from_the_past_alone() -> Result<()> {
    let data = table(|a, b| 5.0 * ((a + b) % 2) as f64);
    let data = data.with_times((0..2000).map(|row| f64::from(row / 100)).collect::<Vec<_>>())?;
    let encoded = Crosses::new().fit_transform(&data, &Context::new())?.1.to_array()?;
    let (x, y) = (data.features().to_array()?, data.y());
    for row in [100, 777, 1999] {
        let past = 0..row / 100 * 100;
        let mean = y[past.clone()].iter().sum::<f64>() / past.len() as f64;
        let is_alike = |&other: &usize| (0..2).all(|at| x[[other, at]] == x[[row, at]]);
        let alike: Vec<f64> = past.clone().filter(is_alike).map(|other| y[other]).collect();
        let (sum, count) = (alike.iter().sum::<f64>(), alike.len() as f64);
        assert!((encoded[[row, 3]] - (sum + 2.0 * mean) / (count + 2.0)).abs() < 1e-12);
        assert_eq!(encoded[[row, 4]], count / past.len() as f64);
    }
    Ok(())
}

#[test]
fn arithmetic_finds_a_ratio_and_adds_nothing_to_a_sum_of_curves() -> Result<()> {
    let mut random = Random::new(1, 0);
    let x = Array2::from_shape_simple_fn((2000, 3), || 1.0 + 9.0 * random.uniform());
    let mut fit = |effect: fn(f64, f64) -> f64| {
        let y = x.outer_iter().map(|x| effect(x[0], x[2]) + random.normal());
        Arithmetic::new().max_columns(1).fit(&Dataset::new(x.clone(), y.collect::<Vec<_>>())?)
    };
    assert_eq!(fit(|a, b| a.ln() + b.sin())?.transform([[1.0; 3]])?.n_columns(), 3);
    let model = fit(|a, b| 2.0 * f64::from((0.8..1.25).contains(&(a / b))))?;
    let added = model.transform([[2.0, 1.0, 4.0], [0.0, 1.0, 0.0]])?.column(3)?;
    assert!([0.5, 2.0].contains(&added[0]) && added[1].is_nan(), "{added:?}");
    Ok(())
}
