use fitwright_core::Random;
use fitwright_preprocess::prelude::*;

use crate::*;

#[test]
fn components_match_scikit_learn() -> Result<()> {
    let stored: serde_json::Value =
        serde_json::from_str(include_str!("../data/text.json")).unwrap();
    let due = |key: &str| serde_json::from_value::<Vec<f64>>(stored[key].clone()).unwrap();
    let x = Array2::from_shape_vec((10, 4), due("matrix")).unwrap();
    for data in [rows(&x), rows(sparse(&x))] {
        assert_elements(fit_and_apply(&Pca::new(3), &data), due("pca"));
        assert_elements(fit_and_apply(&TruncatedSvd::new(3), &data), due("svd"));
    }
    assert_refused(Pca::new(5).fit(&rows(&x)), ErrorKind::Setting, "4 columns");
    assert_refused(Pca::new(1).fit(&rows([[NAN]])), ErrorKind::Data, "missing");
    Ok(())
}

#[test]
fn iteration_on_many_columns_agrees_with_the_exact_components() -> Result<()> {
    // Columns of zeros take the matrix past the width that is solved exactly, and change nothing.
    let mut random = Random::new(1, 0);
    let narrow =
        Array2::from_shape_fn((60, 40), |(_, at)| 1.0 + random.normal() * 0.7_f64.powi(at as i32));
    let wide = Array2::from_shape_fn((60, 1100), |at| narrow.get(at).copied().unwrap_or(0.0));
    for data in [rows(&wide), rows(sparse(&wide))] {
        assert_elements(
            fit_and_apply(&Pca::new(3), &data),
            fit_and_apply(&Pca::new(3), &rows(&narrow))?.to_array()?,
        );
        let svd = TruncatedSvd::new(3);
        assert_elements(
            fit_and_apply(&svd, &data),
            fit_and_apply(&svd, &rows(&narrow))?.to_array()?,
        );
    }
    Ok(())
}
