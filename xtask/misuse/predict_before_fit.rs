// says: no method named `predict` found for struct
// says: Lasso
use fitwright::prelude::*;

fn main() -> Result<()> {
    Lasso::new().predict([[1.0]])?;
    Ok(())
}
