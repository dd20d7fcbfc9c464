use fitwright_core::ErrorKind::{Column, Data, Shape};
use fitwright_core::ndarray::array;
use fitwright_core::prelude::*;

use crate::assert_refused;
use crate::toys::{Centre, line};

#[test]
fn named_columns_are_matched_in_any_order() -> Result<()> {
    let data = Dataset::new([[0.0, 9.0], [1.0, 8.0]], [0.0, 1.0])?.with_names(["a", "b"])?;
    let model = line(1.0).fit(&data)?;
    let shuffled = Features::new([[5.0, 7.0, 3.0]])?.with_names(["b", "extra", "a"])?;
    assert_eq!(model.predict(&shuffled)?, array![3.0]);
    assert_eq!(model.predict_one(&[3.0, 5.0])?, 3.0);
    assert_refused(model.predict(shuffled.take_columns(&[1, 2])?), Column, &["`b`"]);
    assert_refused(model.predict([[1.0]]), Shape, &["2 columns", "has 1"]);
    Ok(())
}

#[test]
fn levels_are_matched_by_name_and_unseen_ones_come_after() -> Result<()> {
    let fitted = Features::new([[0.0], [1.0], [2.0]])?.with_levels(0, ["ash", "elm", "oak"])?;
    let new =
        Features::new([[0.0], [2.0], [1.0], [f64::NAN]])?.with_levels(0, ["oak", "yew", "elm"])?;
    let aligned = fitted.schema().align(&new)?;
    assert_eq!(aligned.column(0)?[..3], [2.0, 1.0, 3.0]);
    assert!(aligned.column(0)?[3].is_nan());
    assert_eq!(*aligned.schema().levels(0).unwrap().names(), ["ash", "elm", "oak", "yew"]);

    assert_refused(fitted.schema().align(&Features::new([[3.0]])?), Data, &["3 levels", "code 3"]);
    assert_refused(fitted.schema().align_row(&[0.5]), Data, &["code 0.5"]);
    let numbers = Features::new([[1.0]])?.with_names(["tree"])?;
    assert_refused(fitted.schema().align(&numbers), Column, &["was a category"]);
    assert_refused(numbers.schema().align(&fitted), Column, &["held numbers"]);
    Ok(())
}

#[test]
fn numbers_declared_as_categories_are_matched_by_value() -> Result<()> {
    let fitted = Features::new([[90210.0, 1.5], [10001.0, 2.5]])?.with_categories([0])?;
    assert_eq!(fitted.to_array()?, array![[1.0, 1.5], [0.0, 2.5]]);
    let new = Features::new([[60601.0, 0.0], [90210.0, 0.0]])?;
    assert_eq!(fitted.schema().align(&new)?.column(0)?, [2.0, 1.0]);
    assert_eq!(fitted.schema().align(&new.with_categories([0])?)?.column(0)?, [2.0, 1.0]);
    assert_eq!(*fitted.schema().align_row(&[10001.0, 7.0])?, [0.0, 7.0]);
    Ok(())
}

#[test]
fn validation_rows_pass_through_every_step() -> Result<()> {
    let validation = Dataset::new([[100.0]], [0.0])?;
    let data = Dataset::new([[1.0], [3.0]], [0.0, 0.0])?.with_validation(&validation)?;
    let model = Centre::default().then(Centre::default()).then(line(0.0)).fit(&data)?;
    assert_eq!(model.last().validation, [98.0]);
    Ok(())
}

#[test]
fn validation_classes_are_matched_by_name() -> Result<()> {
    let data = Dataset::new([[0.0]; 3], ["a", "b", "c"])?;
    let joined = data.clone().with_validation(&Dataset::new([[0.0]; 2], ["c", "b"])?)?;
    assert_eq!(joined.validation().unwrap().y(), [2, 1]);
    assert_refused(
        data.with_validation(&Dataset::new([[0.0]], ["d"])?),
        Data,
        &["validation", "`d`"],
    );
    Ok(())
}
