use fitwright_core::ErrorKind::*;
use fitwright_core::ndarray::{Array2, Axis, ShapeBuilder, array};
use fitwright_core::{AnyStep, Matrix, Random};
use fitwright_preprocess::prelude::*;

use crate::{NAN, assert_elements, assert_refused, fit_and_apply, rows, sparse};

fn centring_scalers() -> [(AnyStep<Regression>, [f64; 3]); 3] {
    let z = 1.5_f64.sqrt();
    [
        (StandardScaler::new().boxed(), [-z, 0.0, z]),
        (MinMaxScaler::new().boxed(), [0.0, 0.5, 1.0]),
        (RobustScaler::new().boxed(), [-1.0, 0.0, 1.0]),
    ]
}

#[test]
fn a_constant_column_is_shifted_but_not_scaled() -> Result<()> {
    for (scaler, _) in centring_scalers() {
        assert_elements(scaler.fit(&rows([[0.1]; 7]))?.transform([[0.1], [1.1]]), [0.0, 1.0]);
        assert_elements(scaler.fit(&rows([[0.3], [0.1 + 0.2]]))?.transform([[1.3]]), [1.0]);
    }
    Ok(())
}

#[test]
fn tiny_huge_and_offset_columns_scale_like_any_other() {
    for (unit, offset) in [(1e-18, 0.0), (1e-200, 0.0), (1e200, 0.0), (1.0, 1.7e12)] {
        let data = rows([1.0, 2.0, 3.0].map(|x| [x * unit + offset]));
        for (scaler, due) in centring_scalers() {
            assert_elements(fit_and_apply(&scaler, &data), due);
        }
    }
    let tiny = rows([[1e-18], [2e-18], [3e-18]]);
    assert_elements(fit_and_apply(&MaxAbsScaler::new(), &tiny), [1.0 / 3.0, 2.0 / 3.0, 1.0]);
}

#[test]
fn moments_of_large_matrices_agree_with_plain_ones_in_every_storage() -> Result<()> {
    let mut random = Random::new(0, 0);
    for shape in [(9000, 3), (9000, 27), (70, 259), (27_000, 40)] {
        let x = Array2::from_shape_simple_fn(shape, || random.normal().max(0.0));
        let mut by_column = Array2::zeros(shape.f());
        by_column.assign(&x);
        let fitted = StandardScaler::new().fit(&rows(&x))?;
        assert_eq!(fitted, StandardScaler::new().fit(&rows(&by_column))?);
        let (mean, deviation) = (x.mean_axis(Axis(0)).unwrap(), x.std_axis(Axis(0), 0.0));
        assert_elements(fitted.transform(&by_column), (&x - &mean) / &deviation);
        assert_elements(fitted.transform(sparse(&x)), (&x - &mean) / &deviation);
        assert_elements(fit_and_apply(&StandardScaler::new(), &rows(sparse(&x))), &x / &deviation);
        assert_elements(fitted.inverse(fitted.transform(&x)?), x.iter().copied());
    }
    Ok(())
}

#[test]
fn single_precision_is_kept_except_for_powers() -> Result<()> {
    let data = rows(array![[1e20_f32, 0.0], [f32::NAN, 1.0]]).with_categories([1])?;
    let steps = Imputer::new().indicators(true).then(OneHot::new()).then(Function::Log1p);
    assert!(matches!(
        fit_and_apply(&steps.then(RobustScaler::new()), &data)?.matrix(),
        Matrix::F32(_)
    ));
    let big = f64::from(1e20_f32);
    assert_elements(fit_and_apply(&Polynomial::new(2), &rows([[1e20_f32]])), [big, big * big]);
    Ok(())
}

#[test]
fn a_column_with_no_values_keeps_its_place() -> Result<()> {
    let imputer =
        Imputer::mean().fit(&rows([[1.0, NAN, 10.0], [3.0, NAN, NAN], [NAN, NAN, 30.0]]))?;
    assert_elements(imputer.transform([[NAN, 5.0, NAN]]), [2.0, 5.0, 20.0]);
    Ok(())
}

#[test]
fn values_that_cannot_be_used_are_named() -> Result<()> {
    let data = rows([[1.0, 2.0], [f64::INFINITY, 0.0]]).with_names(["a", "b"])?;
    assert_refused(StandardScaler::new().fit(&data), Data, "inf in row 1 of column `a`");
    let data = rows([[1.0, NAN], [2.0, 0.0]]).with_names(["a", "b"])?;
    assert_refused(fit_and_apply(&Function::Log, &data), Data, "value 0 in row 1 of column `b`");
    let sparse = rows(sparse(&array![[1.0, 0.0]]));
    assert_refused(fit_and_apply(&Function::Log, &sparse), Unsupported, "does not keep 0");
    assert_refused(MinMaxScaler::new().range(1.0, 1.0).fit(&sparse), Setting, "range");
    assert_refused(Polynomial::new(0).fit(&sparse), Setting, "degree");
    assert_refused(MaxAbsScaler::new().fit(&sparse)?.transform([[1.0]]), Shape, "2 columns");
    Ok(())
}

#[test]
fn polynomial_terms_are_named() -> Result<()> {
    let cubic = Polynomial::new(3).fit(&rows([[2.0, 3.0]]).with_names(["a", "b"])?)?;
    let names = ["a", "b", "a^2", "a*b", "b^2", "a^3", "a^2*b", "a*b^2", "b^3"];
    assert_eq!(cubic.output().names().unwrap(), names);
    let twice = Polynomial::new(2).then(Polynomial::new(2));
    let x = fit_and_apply(&twice, &rows([[2.0]]).with_names(["a"])?)?;
    assert_eq!(x.schema().names().unwrap()[..3], ["a", "a^2", "a^2 (2)"]);
    Ok(())
}

#[test]
fn a_polynomial_that_cannot_fit_is_refused_with_its_size() {
    let data = rows(Array2::<f64>::zeros((10_000, 100)));
    assert_refused(Polynomial::new(6).fit(&data), TooLarge, "10000 × 1705904745");
    assert_refused(Polynomial::new(50).fit(&data), TooLarge, "e40 columns");
    let wide = rows(Array2::<f64>::zeros((2, 1000)));
    assert_refused(Polynomial::new(10).fit(&wide), TooLarge, "2.911e23 columns");
}

#[test]
fn every_element_is_mapped_by_its_own_column_in_any_shape_and_layout() -> Result<()> {
    let mut random = Random::new(3, 0);
    let mut shapes =
        vec![(1, 1), (1, 1300), (1300, 1), (2, 511), (3, 513), (9001, 17), (131, 1025)];
    shapes.extend(
        (0..20).map(|_| (1 + random.bits() as usize % 70, 1 + random.bits() as usize % 70)),
    );
    for (n_rows, n_columns) in shapes {
        let element = |(row, at): (usize, usize)| ((row * 31 + at * 17) % 5 * (at + 1)) as f64;
        let x = Array2::from_shape_fn((n_rows, n_columns), element);
        let by_column = Array2::from_shape_fn((n_rows, n_columns).f(), element);
        let wider = Array2::from_shape_fn((n_rows, n_columns + 1), element);
        let model = MaxAbsScaler::new().fit(&rows(&x))?;
        let due = Array2::from_shape_fn(x.dim(), |at| element(at) / model.scales()[at.1]);
        let strided = wider.view().split_at(Axis(1), n_columns).0;
        for x in [x.view().into(), by_column.into(), strided.into(), Features::from(sparse(&x))] {
            assert!(model.transform(&x)?.to_array()? == due, "{n_rows} × {n_columns}");
        }
    }
    Ok(())
}

#[test]
fn each_function_agrees_with_the_standard_library() {
    let values = Vec::from_iter((1..200).map(|k| 1.37_f64.powi(k - 100)));
    let data = rows(Vec::from_iter(values.iter().map(|&value| [value])));
    let check = |function: Function, plain: fn(f64) -> f64| {
        assert_elements(fit_and_apply(&function, &data), values.iter().copied().map(plain));
    };
    check(Function::Log, f64::ln);
    check(Function::Log10, f64::log10);
    check(Function::Log1p, f64::ln_1p);
    check(Function::Sqrt, f64::sqrt);
    check(Function::Asinh, f64::asinh);
}
