//! Formulas: how they are read, and the columns that they make.

use fitwright_core::{FromPart, Random, Registry};
use fitwright_preprocess::prelude::*;
use ndarray::Array2;

fn plots() -> Result<Dataset<'static, Regression>> {
    let x = Array2::from_shape_fn((12, 4), |(row, column)| {
        [row % 2, row % 3, row + 1, row * row % 5][column] as f64
    });
    Dataset::new(x, vec![0.0; 12])?
        .with_names(["a", "b", "x", "net weight"])?
        .with_levels("a", ["p", "q"])?
        .with_levels("b", ["r", "s", "t"])
}

fn columns(terms: &str, data: &Dataset<'static, Regression>) -> Result<Features<'static>> {
    Terms::new(terms)?.fit(data)?.transform(data)
}

#[test]
fn terms_multiply_out_and_are_coded_as_in_r() -> Result<()> {
    for (terms, expected) in [
        ("a*b", "a=q b=s b=t a=q:b=s a=q:b=t"),
        ("a:x + a + x + x:a", "a=q x a=q:x"),
        ("a:x", "a=p:x a=q:x"),
        ("a/x", "a=q a=p:x a=q:x"),
        ("a + b - 1", "a=p a=q b=s b=t"),
        ("0 + x + b", "x b=r b=s b=t"),
        ("(a + b + x)**2 - a:b - b:x", "a=q b=s b=t x a=q:x"),
        (". - b - `net weight`", "a=q x"),
        ("x + x^2 + I(x**2) + np.log(x)", "x x^2 np.log(x)"),
        ("C(Q('net weight')) + factor(a)", "net weight=1 net weight=4 a=q"),
    ] {
        assert_eq!(
            columns(terms, &plots()?)?.schema().names().unwrap().join(" "),
            expected,
            "{terms}"
        );
    }
    Ok(())
}

#[test]
fn arithmetic_has_the_usual_precedence() -> Result<()> {
    let x = columns("I(-x^2 / 2e-1 - (x - 1) * 3) + log(x + `net weight`):a + exp(-x)", &plots()?)?
        .to_array()?;
    assert_eq!(x.row(2).to_vec(), [-9.0 / 0.2 - 6.0, (-3_f64).exp(), 7_f64.ln(), 0.0]);
    Ok(())
}

#[test]
fn many_levels_stay_sparse_and_match_the_plain_products() -> Result<()> {
    let mut random = Random::new(0, 0);
    let x = Array2::from_shape_fn((500, 3), |(_, column)| {
        ([9.0, 12.0, 5.0][column] * random.uniform()).floor()
    });
    let data = Dataset::new(x.clone(), vec![0.0; 500])?
        .with_names(["a", "b", "x"])?
        .with_categories([0, 1])?;
    let made = columns("a * b * x", &data)?;
    assert!(made.is_sparse() && made.n_columns() == 2 * 9 * 12 - 1);
    for (name, column) in made.schema().names().unwrap().iter().zip(made.to_array()?.columns()) {
        let factor = |row: usize, factor: &str| match factor.split_once('=') {
            Some((category, level)) => {
                f64::from(x[(row, usize::from(category == "b"))] == level.parse::<f64>().unwrap())
            }
            None => x[(row, 2)],
        };
        assert!(
            (0..500)
                .all(|row| column[row] == name.split(':').map(|f| factor(row, f)).product::<f64>()),
            "{name}"
        );
    }
    Ok(())
}

#[test]
fn a_spline_is_the_natural_cubic_through_the_training_quantiles() -> Result<()> {
    let rows = |values: &[f64]| {
        Features::from(Array2::from_shape_vec((values.len(), 1), values.to_vec()).unwrap())
    };
    let data = Dataset::new(rows(&[0.0, 0.5, 1.0, 2.0, 3.0]), [0.0; 5])?;
    let step = Terms::new("spline(x0, df=2)")?.fit(&data)?;
    // With knots at 0, 1 and 3, the first column is 1.25x − 0.25x³ up to 1, and straight outside.
    let made = step.transform(rows(&[-2.0, 0.0, 0.5, 1.0, 2.0, 3.0, 5.0]))?.to_array()?;
    let expected = [-2.5, 0.0, 0.59375, 1.0, 0.875, 0.0, -2.0];
    assert!(made.column(0).iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-14), "{made}");
    assert_eq!([1, 3, 5].map(|row| made[(row, 1)]), [0.0, 0.0, 1.0]);

    let tied = Dataset::new(rows(&[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 2.0, 9.0]), [0.0; 9])?;
    assert_eq!(columns("spline(x0, 3)", &tied)?.n_columns(), 3);
    assert!(
        columns("spline(x0, 4)", &tied)
            .unwrap_err()
            .to_string()
            .contains("needs 5 different values")
    );
    Ok(())
}

#[test]
fn the_fitted_steps_load_and_the_spec_makes_them_again() -> Result<()> {
    let (data, registry) = (plots()?, fitwright_preprocess::register::<String>(Registry::new()));
    let formula =
        Formula::new("y ~ a * spline(log(x), 3) + offset(log(years)) + C(`net weight`) - 1")?;
    assert_eq!(
        (formula.exposure(), formula.features()),
        (Some("years"), vec!["a", "x", "net weight"])
    );
    let fitted = formula.terms().fit(&data)?;
    let loaded = fitwright_core::AnyTransform::from_part(&fitted.to_part()?, &registry)?;
    let rebuilt: fitwright_core::AnyStep<Regression> = registry.build(&formula.terms().spec()?)?;
    for step in [loaded, rebuilt.fit(&data)?] {
        assert_eq!(step.transform(&data)?.to_array()?, fitted.transform(&data)?.to_array()?);
    }
    Ok(())
}

#[test]
fn a_bad_formula_is_pointed_at() -> Result<()> {
    let data = plots()?;
    for (text, place, words) in [
        ("y ~ a + + b", "+ b", "expected a column"),
        ("y ~ a + (b", "", "expected `)`"),
        ("y ~ a b", "b", "backticks"),
        ("y ~ a | b", "| b", "no such symbol"),
        ("y ~ poly(x, 2)", "poly(x, 2)", "no function `poly`"),
        ("y ~ spline(x, 0)", "0)", "from 1 to 50"),
        ("y ~ a + 2", "2", "no term"),
        ("y + z ~ a", "y + z ~ a", "the target is a column"),
        ("é ~ a + log(é)", "log(é)", "is the target"),
        ("a + b", "a + b", "expected a target"),
        ("y ~ a + xx", "xx", "no column `xx`"),
        ("y ~ log(a)", "log(a)", "is a category"),
        ("y ~ 1", " 1", "no column to learn from"),
    ] {
        let error = Formula::new(text)
            .and_then(|formula| formula.terms().fit(&data))
            .unwrap_err()
            .to_string();
        let lines: Vec<&str> = error.lines().collect();
        let marked: String = lines[1].chars().skip(lines[2].find('^').unwrap()).collect();
        assert!(lines[0].contains(words) && marked == place, "{error}");
    }
    for deep in [
        "(".repeat(5000),
        format!("I({}", "(".repeat(5000)),
        format!("I({}x)", "x+".repeat(5000)),
        format!("x{}", "^-x".repeat(5000)),
    ] {
        assert!(Terms::new(&deep).unwrap_err().to_string().contains("at most"));
    }
    let error = columns("log(`net weight`)", &data).unwrap_err();
    assert!(error.row() == Some(0) && error.to_string().contains("`net weight` is 0"), "{error}");
    Ok(())
}
