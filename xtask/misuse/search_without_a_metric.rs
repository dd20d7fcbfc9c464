// says: `NoMetric` is not a metric
// says: use one such as `Rmse` or `Accuracy`
use fitwright::prelude::*;

fn main() -> Result<()> {
    let data = Dataset::new([[1.0], [2.0]], [3.0, 5.0])?;
    let search = GridSearch::new([0.1, 1.0], |alpha| Ridge::new().alpha(alpha));
    cross_validate(&search, &data, KFold::new(2), Rmse)?;
    Ok(())
}
