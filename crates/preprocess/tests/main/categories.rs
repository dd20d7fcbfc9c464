use fitwright_core::ErrorKind::*;
use fitwright_core::ndarray::Array2;
use fitwright_metrics::roc_auc;
use fitwright_preprocess::prelude::*;

use crate::{NAN, assert_elements, assert_refused, fit_and_apply, rows};

/// One category column that lists these levels, and has a row for each of these codes.
fn trees(levels: &[&str], codes: impl IntoIterator<Item = f64>) -> Features<'static> {
    let x = Features::new(Vec::from_iter(codes.into_iter().map(|code| [code]))).unwrap();
    x.with_names(["tree"]).unwrap().with_levels(0, levels.iter().copied()).unwrap()
}

fn grove() -> Dataset<'static, Regression> {
    let codes = || (0..300).map(|row| f64::from(row % 3));
    let y = Vec::from_iter(codes().map(|code| 10.0 + 10.0 * code));
    Dataset::new(trees(&["ash", "elm", "oak"], codes()), y).unwrap()
}

#[test]
fn renumbered_levels_are_matched_by_name() -> Result<()> {
    let batch = trees(&["oak", "elm"], [0.0, 1.0]);
    assert_elements(OneHot::new().fit(&grove())?.transform(&batch), [0.0, 0.0, 1.0, 0.0, 1.0, 0.0]);
    assert_elements(Ordinal::new().fit(&grove())?.transform(&batch), [2.0, 1.0]);
    assert_elements(
        TargetEncoder::new().smoothing(0.0).fit(&grove())?.transform(&batch),
        [30.0, 20.0],
    );
    Ok(())
}

#[test]
fn unseen_levels_are_all_treated_alike() -> Result<()> {
    let (data, batch) = (grove(), trees(&["alder", "birch", "fir", "yew"], [0.0, 1.0, 2.0, 3.0]));
    let passing = || Imputer::new().then(StandardScaler::new()).then(Function::Sqrt);
    assert_elements(passing().then(OneHot::new()).fit(&data)?.transform(&batch), [0.0; 12]);
    assert_elements(Ordinal::new().fit(&data)?.transform(&batch), [NAN; 4]);
    assert_elements(TargetEncoder::new().fit(&data)?.transform(&batch), [20.0; 4]);
    let strict = [
        OneHot::new().drop_first(true).boxed(),
        OneHot::new().refuse_unseen(true).boxed(),
        Ordinal::new().refuse_unseen(true).boxed(),
        PerColumn::new().then(OneHot::new().refuse_unseen(true)).boxed(),
    ];
    for step in strict {
        assert_refused(
            step.fit(&data)?.transform(&batch),
            Data,
            "column `tree` has the level `alder`",
        );
    }
    Ok(())
}

#[test]
fn rare_missing_and_weightless_levels_have_their_places() -> Result<()> {
    let x = trees(&["ash", "elm", "fir", "oak"], [0.0, 1.0, 2.0, 3.0, NAN]);
    let data = rows(&x).with_weights([1.0, 5.0, 0.0, 2.0, 3.0])?;
    let names =
        |step: OneHot| step.fit(&data).map(|model| model.output().names().unwrap().join(" "));
    assert_eq!(names(OneHot::new())?, "tree=ash tree=elm tree=oak tree=(missing)");
    assert_eq!(names(OneHot::new().min_count(3))?, "tree=elm tree=(missing) tree=(rare)");
    let one = fit_and_apply(&OneHot::new().max_levels(1), &data)?;
    assert_eq!(one.column("tree=(rare)")?, [1.0, 0.0, 1.0, 1.0, 1.0]);
    assert_elements(fit_and_apply(&Imputer::constant(9.0), &data), [0.0, 1.0, 2.0, 3.0, 1.0]);
    Ok(())
}

#[test]
fn a_large_encoding_is_sparse_by_itself_and_stays_so() -> Result<()> {
    let x = Array2::from_shape_fn((30_000, 2), |(row, column)| (row % [10_000, 7][column]) as f64);
    let data = rows(x).with_categories([0])?;
    let steps = Imputer::new().then(OneHot::new()).then(MaxAbsScaler::new());
    let made = fit_and_apply(&steps, &data)?;
    assert!(made.is_sparse() && made.n_columns() == 10_001);
    let due = (0..10_000).map(|column| f64::from(column == 9_999)).chain([4.0 / 6.0]);
    assert_elements(made.take_rows(&[29_999]), due);
    assert!(!fit_and_apply(&steps, &data.take_rows(&[0, 1])?)?.is_sparse());
    Ok(())
}

#[test]
fn a_given_order_ranks_levels_even_if_training_lacks_them() -> Result<()> {
    let model = Ordinal::new().order("tree", ["oak", "yew", "ash", "elm"]).fit(&grove())?;
    assert_elements(model.transform(trees(&["ash", "yew"], [0.0, 1.0, NAN])), [2.0, 1.0, NAN]);
    assert_refused(Ordinal::new().order("tree", ["oak", "ash"]).fit(&grove()), Setting, "`elm`");
    Ok(())
}

#[test]
fn a_target_encoding_does_not_reveal_the_training_targets() -> Result<()> {
    let y = Vec::from_iter((0..40).map(|row| row % 2));
    let x = Array2::from_shape_fn((40, 1), |(row, _)| row as f64);
    let data = Dataset::new(x, &y)?.with_categories([0])?;
    let nested = PerColumn::new().on(0, TargetEncoder::new()).then(StandardScaler::new());
    for step in [TargetEncoder::new().boxed(), nested.boxed()] {
        let (model, encoded) = step.fit_transform(&data, &Context::new())?;
        assert_eq!(roc_auc(&y, encoded.column(0)?, 1)?, 0.5);
        assert_eq!(roc_auc(&y, model.transform(&data)?.column(0)?, 1)?, 1.0);
    }
    Ok(())
}

#[test]
fn a_million_levels_are_encoded_sparsely_and_refused_densely() -> Result<()> {
    let names = (0..1_000_000).map(|level| format!("{level:06}"));
    let codes = Array2::from_shape_fn((1_000_000, 1), |(row, _)| row as f64);
    let data = rows(Features::from(codes).with_levels(0, names)?);
    let x = fit_and_apply(&OneHot::new(), &data)?;
    assert!(x.is_sparse() && x.n_columns() == 1_000_000);
    assert_refused(OneHot::new().sparse(false).fit(&data), TooLarge, "1000000 × 1000000");
    Ok(())
}

#[test]
fn a_long_sparse_encoding_with_zeros_is_the_dense_one() -> Result<()> {
    let elements = Array2::from_shape_fn((70_000, 3), |(row, at)| (row * (at + 1) % 5) as f64);
    let data = rows(elements).with_categories([1])?;
    let encoded = |sparse| fit_and_apply(&OneHot::new().drop_first(true).sparse(sparse), &data);
    assert!(encoded(true)?.to_array()? == encoded(false)?.to_array()?);
    Ok(())
}

#[test]
fn hundreds_of_levels_stay_sparse_for_linear_models_and_change_no_prediction() -> Result<()> {
    use fitwright_linear::{Lasso, Ols, Ridge};

    let mut random = fitwright_core::Random::new(0, 0);
    let x = ndarray::Array2::from_shape_fn((900, 3), |(row, column)| match column {
        0 => (row % 150) as f64,
        1 => random.below(40) as f64,
        _ => 2000.0 + random.normal(),
    });
    let y =
        Vec::from_iter(x.outer_iter().map(|x| x[0].sin() + x[1].cos() + x[2] + random.normal()));
    let data = Dataset::new(x, y)?.with_categories([0, 1])?;
    for estimator in [Ols::new().boxed(), Ridge::new().boxed(), Lasso::new().alpha(1e-3).boxed()] {
        let (steps, model) = Prepared::new(&estimator).scale(false).fit(&data)?.into_parts();
        let encoded = steps.transform(&data)?;
        assert!(encoded.is_sparse());
        let dense = Dataset::new(encoded.to_array()?, data.y())?;
        let expected = estimator.fit(&dense)?.predict(&dense)?;
        let agree = |(a, b): (&f64, &f64)| (a - b).abs() < 1e-6;
        assert!(model.predict(&encoded)?.iter().zip(&expected).all(agree));
    }
    Ok(())
}
