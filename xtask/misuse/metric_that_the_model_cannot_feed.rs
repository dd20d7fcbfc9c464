// says: <RocAuc as Metric>::Input
// says: expected `Values`, found `Scores`
use fitwright::prelude::*;

fn main() -> Result<()> {
    let data = Dataset::new([[1.0], [2.0]], [3.0, 5.0])?;
    Ols::new().fit(&data)?.score(&data, RocAuc)?;
    Ok(())
}
