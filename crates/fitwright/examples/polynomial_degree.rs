//! Accuracy against the degree of a polynomial boundary. Every fit reaches its optimum, or it would be an error.

use fitwright::datasets::Moons;
use fitwright::prelude::*;

fn main() -> Result<()> {
    let data = Moons::new(200).noise(0.3).generate()?;
    let build = |degree| Polynomial::new(degree).then(Logistic::new());
    let curve = validation_curve(1..=14, build, &data, KFold::new(5), Accuracy)?;
    println!("{curve}");
    assert!(curve.points()[2].1.mean() > curve.points()[0].1.mean());
    Ok(())
}
