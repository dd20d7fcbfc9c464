//! Requests that no machine can hold are refused at once, with their size.

use fitwright::core::SparseRows;
use fitwright::ndarray::Array2;
use fitwright::prelude::*;

use crate::{assert_refused, twelve_rows};

/// A million rows, each of which is a class, as when an amount is taken for a label.
fn a_class_a_row() -> Result<Dataset<'static, Classification<u32>>> {
    let labels: Vec<u32> = (0..1_000_000).collect();
    Dataset::new(Array2::from_shape_fn((labels.len(), 1), |(row, _)| row as f32), labels)
}

#[test]
fn a_million_classes_are_matched_by_name_and_their_probabilities_refused() -> Result<()> {
    let data = a_class_a_row()?;
    let last = Dataset::new([[0.0]], [999_999])?;
    assert_eq!(data.clone().with_validation(&last)?.validation().unwrap().y(), [999_999]);
    let proba = cross_predict_proba(&PriorBaseline::new(), &data, KFold::new(2));
    assert_refused(proba, &["1000000 × 1000000", "8000.0 GB"]);
    Ok(())
}

#[test]
fn a_sparse_matrix_with_billions_of_columns_is_refused() -> Result<()> {
    let x = SparseRows::new(4_000_000_000, [0, 1, 2], [7, 8], [1.0, 1.0])?;
    assert_refused(Dataset::new(x, [1.0, 2.0]), &["4000000000", "512.0 GB"]);
    Ok(())
}

#[test]
fn a_trillion_folds_or_candidates_are_refused() -> Result<()> {
    const MANY: usize = 1_000_000_000_000;
    let data = twelve_rows(11.0).regression("y")?;
    assert_refused(data.folds(&KFold::new(3).repeats(MANY)), &["1000000000000 × 12"]);
    assert_refused(data.folds(&ShuffleSplit::new(MANY, Holdout::new(0.5))), &["1000000000000 × 6"]);
    let search = RandomSearch::new(Uniform(0.0..=1.0), MANY, |alpha| Ridge::new().alpha(alpha));
    assert_refused(search.metric(Rmse).fit(&data), &["1000000000000", "candidates"]);
    Ok(())
}

#[test]
fn a_copy_of_too_many_rows_is_refused() {
    let wide = Features::from(Array2::<f32>::zeros((1, 1_000_000)));
    assert_refused(wide.take_rows(&vec![0; 1_000_000]), &["1000000 × 1000000", "4000.0 GB"]);
}

#[test]
fn an_explanation_takes_the_chief_of_many_columns_and_levels_and_can_be_stopped() -> Result<()> {
    use fitwright::experiment::Explanation;
    let mut random = fitwright::core::Random::new(0, 0);
    let x = Array2::from_shape_fn((300, 120), |(row, column)| match column {
        0 => (row % 100) as f64,
        _ => random.normal(),
    });
    let y = Vec::from_iter(x.outer_iter().map(|row| 9.0 * row[110] + 5.0 * (row[0] % 2.0)));
    let data = Dataset::new(x, y)?.with_categories([0])?;
    let model = Fit::boxed(OneHot::new().then(Ridge::new())).fit(&data)?;
    let explanation = Explanation::of(&model, &data)?;
    let text = explanation.to_string();
    let ranking = Vec::from_iter(text.lines().skip(1).take_while(|line| !line.is_empty()));
    assert!(ranking.len() == 50 && ranking[0].starts_with("x110"), "{text}");
    assert!(text.contains("Of 120 columns, 50 were shuffled"), "{text}");

    let stopped = Context::new();
    stopped.cancel();
    assert_refused(Explanation::of_with(&model, &data, &stopped), &["cancelled"]);
    Ok(())
}
