//! From a CSV file to a saved model and back, with the facade alone.

use fitwright::prelude::*;

fn main() -> Result<()> {
    let table = Table::read_csv(std::env::args().nth(1).expect("the path of penguins.csv"))?;
    let run = Experiment::regression(&table, "body_mass_g").fit(LassoCv::new())?;
    println!("{}", run.scores());
    assert!(run.scores().test("r2") > Some(0.8));
    run.save("mass.fw")?;
    assert_eq!(AnyRegressor::load("mass.fw")?.predict(&table)?, run.model().predict(&table)?);
    Ok(())
}
