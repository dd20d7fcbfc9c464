// says: this metric needs
// says: `RocAuc` needs a classifier
use fitwright::prelude::*;

fn main() -> Result<()> {
    let data = Dataset::new([[1.0], [2.0]], [3.0, 5.0])?;
    Ols::new().fit(&data)?.score(&data, RocAuc)?;
    Ok(())
}
