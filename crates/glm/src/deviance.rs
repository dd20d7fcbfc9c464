//! The mean deviance of held-out rows, by which a penalty is chosen.

use fitwright_core::metric::{Direction, MetricInfo};
use fitwright_core::{Dataset, Result, Task, ensure};
use fitwright_kernel::vectorized;
use fitwright_models::glm::Coefficients;
use fitwright_objective::DerivativesMut;

use crate::settings::Settings;
use crate::training::targets;

pub(crate) fn metric() -> MetricInfo {
    MetricInfo { name: "deviance".to_owned(), direction: Direction::Minimize, is_root: false }
}

/// The total weight of encoded rows, and a fit's weighted loss on them, which is half its deviance.
pub(crate) fn sums<T: Task>(
    settings: &Settings,
    fit: &Coefficients,
    rows: &Dataset<'_, T>,
) -> Result<[f64; 2]> {
    let (y, mut scores) = (targets(rows), fit.scores(rows.features())?.into_raw_vec_and_offset().0);
    scores
        .iter_mut()
        .zip(rows.offsets().unwrap_or_default())
        .for_each(|(score, offset)| *score += offset);
    let [mut losses, mut gradients, mut hessians] = [(); 3].map(|()| vec![0.0; y.len()]);
    let out =
        DerivativesMut { losses: &mut losses, gradients: &mut gradients, hessians: &mut hessians };
    vectorized(
        #[inline(always)]
        || settings.family.evaluate(settings.link(), &y, &scores, out),
    );
    let weighted = losses.iter().enumerate().map(|(row, loss)| (rows.weight(row), loss));
    Ok(weighted.fold([0.0; 2], |[total, sum], (w, loss)| [total + w, sum + w * loss]))
}

/// The score of a fold with these [`sums`].
pub(crate) fn mean([weight, loss]: [f64; 2]) -> Result<Vec<f64>> {
    ensure!(
        !loss.is_nan(),
        Undefined,
        "a held-out row's mean is one that the family does not allow"
    );
    Ok(vec![2.0 * loss / weight])
}
