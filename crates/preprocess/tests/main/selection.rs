use fitwright_core::Random;
use fitwright_preprocess::prelude::*;

use crate::*;

#[test]
fn a_number_scores_its_squared_correlation_less_chance() -> Result<()> {
    let mut random = Random::new(1, 0);
    let mut x = Array2::from_shape_simple_fn((50, 5), || random.normal().max(0.0));
    x.column_mut(4).fill(2.0);
    let y: Vec<f64> = x.outer_iter().map(|x| x[1] - x[3] + 0.3 * random.normal()).collect();
    let due = (0..4).map(|at| correlation(&x.column(at).to_vec(), &y).powi(2) - 1.0 / 50.0);
    for data in [Dataset::new(&x, &y)?, Dataset::new(sparse(&x), &y)?] {
        let model = SelectBest::new(2).fit(&data)?;
        assert_elements(Ok(Features::from_row(&model.scores()[..4])), due.clone());
        assert_eq!((model.kept(), model.scores()[4]), (&[1, 3][..], f64::NEG_INFINITY));
        assert_eq!(model.transform(&data)?.column(1)?, x.column(3).to_vec());
    }
    Ok(())
}

#[test]
fn a_category_of_one_level_a_row_does_not_beat_a_real_one() -> Result<()> {
    let x =
        Array2::from_shape_fn((60, 2), |(row, at)| (if at == 0 { row } else { row % 3 }) as f64);
    let y: Vec<usize> = (0..60).map(|row| row % 3).collect();
    let model = SelectBest::new(1).fit(&Dataset::new(x, y)?.with_categories(0..2)?)?;
    // χ²/n is 2 for both, less two classes' worth of chance for each of 59 and of 2 degrees.
    assert_elements(Ok(Features::from_row(model.scores())), [2.0 - 118.0 / 60.0, 2.0 - 4.0 / 60.0]);
    assert_eq!(model.kept(), [1]);
    Ok(())
}
