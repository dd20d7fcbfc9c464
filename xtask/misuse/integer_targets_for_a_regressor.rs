// says: cannot be a target for
// says: convert integer counts with `as f64`
use fitwright::prelude::*;

fn main() -> Result<()> {
    let counts = Dataset::new([[1.0], [2.0]], [3_u32, 5])?;
    Ols::new().fit(&counts)?;
    Ok(())
}
