use fitwright_core::ErrorKind::{Column, Data, Shape, TooLarge};
use fitwright_core::ndarray::{Array2, ShapeBuilder, array, s};
use fitwright_core::prelude::*;
use fitwright_core::sprs::CsMat;
use fitwright_core::{Matrix, SparseRows, check_memory};

use crate::assert_refused;

#[test]
fn every_form_of_matrix_gives_the_same_rows_and_columns() -> Result<()> {
    let x = array![[1.0, 0.0, 3.0], [0.0, 5.0, 0.0], [7.0, 8.0, 0.0]];
    let by_column = Array2::from_shape_fn((3, 3).f(), |at| x[at]);
    let upside_down = x.slice(s![..;-1, ..]).as_standard_layout().into_owned();
    let rows: Vec<Vec<f64>> = x.outer_iter().map(|row| row.to_vec()).collect();
    let forms = [
        Features::new(&x)?,
        Features::new(&by_column)?,
        Features::new(upside_down.slice(s![..;-1, ..]))?,
        Features::new(x.mapv(|value| value as f32))?,
        Features::new(&rows)?,
        Features::new(CsMat::csr_from_dense(x.view(), 0.0))?,
        Features::new(CsMat::csc_from_dense(x.mapv(|value| value as f32).view(), 0.0))?,
    ];
    for form in forms {
        assert_eq!(form.to_array()?, x);
        assert_eq!(form.column(1)?, [0.0, 5.0, 8.0]);
        let taken = form.take_rows(&[2, 0, 2])?.take_columns(&[2, 0])?;
        assert_eq!(taken.to_array()?, array![[0.0, 7.0], [3.0, 1.0], [0.0, 7.0]]);
    }
    Ok(())
}

#[test]
fn borrowed_features_are_not_copied() -> Result<()> {
    let x = array![[1.0], [2.0]];
    let data = Dataset::new(&x, [1.0, 2.0])?.with_names(["a"])?;
    assert!(matches!(data.features().matrix(), Matrix::F64(view) if view.as_ptr() == x.as_ptr()));
    Ok(())
}

#[test]
fn taking_rows_takes_them_from_everything() -> Result<()> {
    let data = Dataset::new([[0.0], [1.0], [2.0]], [10, -1, 2])?
        .with_weights([1.0, 2.0, 3.0])?
        .with_groups(["z", "a", "z"])?
        .with_folds([5, 7, 9])?;
    let taken = data.take_rows(&[2, 0])?;
    assert_eq!(taken.features().column(0)?, [2.0, 0.0]);
    assert_eq!((taken.targets(), taken.classes()), (vec![2, 10], &[-1, 2, 10][..]));
    assert_eq!(taken.class_totals(), [0.0, 3.0, 1.0]);
    assert_eq!((taken.rows().groups, taken.rows().folds), (Some(&[1, 1][..]), Some(&[2, 0][..])));
    Ok(())
}

#[test]
fn many_labels_are_numbered_in_ascending_order() -> Result<()> {
    let y: Vec<u32> = (0..100).map(|i| i * 37 % 23).collect();
    let data = Dataset::new(vec![[0.0]; 100], &y)?;
    assert_eq!((data.y(), data.targets()), (&y[..], y.clone()));
    Ok(())
}

#[test]
fn bad_shapes_targets_and_weights_are_named() -> Result<()> {
    let x = Array2::<f64>::zeros((200, 2));
    assert_refused(Dataset::new(&x, vec![0.0; 199]), Shape, &["200", "199"]);
    assert_refused(Dataset::new(x.slice(s![..0, ..]), Vec::<f64>::new()), Shape, &["0 rows"]);
    assert_refused(Features::new(vec![vec![1.0, 2.0], vec![3.0]]), Shape, &["row 1"]);
    let y: Vec<f64> = (0..200).map(|row| if row < 150 { 10.0 } else { f64::NAN }).collect();
    assert_refused(Dataset::new(&x, y), Data, &["target", "row 150"]);

    let data = Dataset::new([[0.0]; 3], [0, 0, 1])?;
    let weighted = |weights: &[f64]| data.clone().with_weights(weights.to_vec());
    assert_refused(weighted(&[2.0, 2.0, -1.0]), Data, &["weights", "row 2"]);
    assert_refused(weighted(&[2.0, f64::NAN, 1.0]), Data, &["weights", "row 1"]);
    assert_refused(weighted(&[0.0; 3]), Data, &["weights", "zero"]);
    assert_refused(weighted(&[1.0; 2]), Shape, &["3 rows", "2 weights"]);
    assert_refused(weighted(&[0.0, 0.0, 1.0])?.take_rows(&[0, 1]), Data, &["weights", "zero"]);
    assert_refused(data.take_rows(&[3]), Shape, &["row 3"]);
    assert_refused(Features::new(&x)?.with_names(["a", "a"]), Column, &["`a`"]);
    Ok(())
}

#[test]
fn the_first_value_that_is_not_finite_is_named() -> Result<()> {
    let mut x = Array2::<f64>::zeros((50_000, 3).f());
    (x[[40_000, 0]], x[[30_000, 2]]) = (f64::INFINITY, f64::NAN);
    let dense = Features::new(&x)?.with_names(["a", "b", "c"])?;
    assert_refused(dense.check_finite("OLS"), Data, &["OLS", "missing", "row 30000", "`c`"]);
    let sparse = SparseRows::new(4, [0, 1, 1, 3], [2, 0, 3], [1.0, 2.0, f64::INFINITY])?;
    assert_refused(Features::from(sparse).check_finite("OLS"), Data, &["inf", "row 2", "column 3"]);
    Ok(())
}

#[test]
fn malformed_sparse_rows_are_refused() {
    assert_refused(SparseRows::new(2, [0, 2], [1, 1], [1.0, 2.0]), Shape, &["row 0"]);
    assert_refused(SparseRows::new(2, [0, 1], [2], [1.0]), Shape, &["below 2"]);
    assert_refused(SparseRows::new(2, [0, 3, 1], [0], [1.0]), Shape, &["offsets"]);
}

#[test]
fn balancing_gives_present_classes_equal_totals() -> Result<()> {
    let data =
        Dataset::new([[0.0]; 5], [0, 0, 0, 1, 2])?.with_weights([1.0, 1.0, 1.0, 9.0, 0.0])?;
    assert_eq!(ClassWeight::Balanced.apply(&data)?.class_totals(), [6.0, 6.0, 0.0]);
    assert_eq!(ClassWeight::of([(0, 2.0)]).apply(&data)?.class_totals(), [6.0, 9.0, 0.0]);
    assert_refused(ClassWeight::of([(7, 2.0)]).apply(&data), Data, &["class_weight", "`7`"]);
    Ok(())
}

#[test]
fn an_impossible_allocation_is_refused_with_its_size() {
    assert_refused(check_memory::<f64>("a Gram", &[1 << 28, 1 << 28]), TooLarge, &["268435456 ×"]);
    assert_refused(check_memory::<f64>("a Gram", &[usize::MAX, 3]), TooLarge, &["a Gram"]);
    assert!(check_memory::<f64>("a Gram", &[100, 100]).is_ok());
}
