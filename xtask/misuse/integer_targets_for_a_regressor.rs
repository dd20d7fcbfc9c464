// says: expected `&Dataset<'_, Regression>`, found `&Dataset<'_, Classification<u32>>`
use fitwright::prelude::*;

fn main() -> Result<()> {
    let counts = Dataset::new([[1.0], [2.0]], [3_u32, 5])?;
    Ols::new().fit(&counts)?;
    Ok(())
}
