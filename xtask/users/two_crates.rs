//! Cross-validating and fitting with only the linear models and the metrics.

use fitwright_linear::prelude::*;
use fitwright_metrics::prelude::*;

fn main() -> Result<()> {
    let x: Vec<[f64; 2]> = (0..30).map(|i| [f64::from(i), f64::from(i * 7 % 5)]).collect();
    let y: Vec<f64> = x.iter().map(|[a, b]| 1.0 + 2.0 * a - 3.0 * b).collect();
    let data = Dataset::new(&x, &y)?;
    assert!(cross_validate(&Ols::new(), &data, KFold::new(3), Rmse)?.mean() < 1e-9);
    let model = LassoCv::new().fit(&data)?;
    assert!(model.score(&data, R2)? > 0.999);
    println!("{:?}", model.model().coefficients());
    Ok(())
}
