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
    let due = [(alike.iter().sum::<f64>() + 5.0 * mean) / (count + 5.0), count / 2000.0, mean, 0.0];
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
