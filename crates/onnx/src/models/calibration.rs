//! Calibrated probabilities.

use fitwright_core::view::CalibrationMap;

use crate::graph::{Element, Tensor, Value};

/// The calibrated form of a matrix of probabilities.
pub(super) fn apply<'g>(
    given: Value<'g>,
    floor: f64,
    map: &CalibrationMap<'_>,
    possible: &[bool],
) -> Value<'g> {
    let n_classes = possible.len();
    let flags: Vec<f64> = possible.iter().map(|&possible| possible.into()).collect();
    let mapped = match map {
        CalibrationMap::Temperature(temperature) => {
            let logits = given.at_least(floor).map("Log");
            let barred: Vec<f64> = flags.iter().map(|flag| flag.ln()).collect();
            let top = (logits + &barred[..]).along_rows("ReduceMax");
            ((logits - top) / *temperature).at_most(0.0).map("Exp")
        }
        CalibrationMap::Sigmoid(lines) => against_rest(given, floor, n_classes, |map, log_odds| {
            let score = log_odds * lines[map][0] + lines[map][1];
            [score.map("Neg").logistic(), score.logistic()]
        }),
        CalibrationMap::Isotonic(knots) => {
            against_rest(given, floor, n_classes, |map, log_odds| {
                let own = interpolate(knots[map], log_odds);
                [own.map("Neg") + 1.0, own]
            })
        }
    };
    let kept = mapped.at_least(f64::MIN_POSITIVE) * &flags[..];
    kept / kept.along_rows("ReduceSum")
}

/// Maps each class's log-odds against the rest: of two classes, only the second's. `chances`
/// takes the position of a map, and gives the probabilities of the rest and of the class.
fn against_rest<'g>(
    given: Value<'g>,
    floor: f64,
    n_classes: usize,
    chances: impl Fn(usize, Value<'g>) -> [Value<'g>; 2],
) -> Value<'g> {
    let log_odds = |class: usize| {
        // Near 1, only the other probabilities still have their digits.
        let others: Vec<f64> = (0..n_classes).map(|other| f64::from(other != class)).collect();
        let [own, rest] = [given.columns([class]), (given * &others[..]).along_rows("ReduceSum")]
            .map(|share| share.at_most(1.0).at_least(floor));
        (own / rest).map("Log")
    };
    let columns = match n_classes {
        2 => chances(0, log_odds(1)).to_vec(),
        _ => (0..n_classes).map(|class| chances(class, log_odds(class))[1]).collect(),
    };
    given.graph().side_by_side(&columns)
}

/// Straight lines between the knots, and level beyond them.
fn interpolate<'g>(knots: &[[f64; 2]], x: Value<'g>) -> Value<'g> {
    let starts: Vec<f64> = knots.iter().map(|knot| knot[0]).collect();
    let passed =
        x.is_below(&starts[..]).select(0.0, 1.0).along_rows("ReduceSum").cast(Element::Index);
    // The knots on either side, for each number of knots passed.
    let around = |n: usize| [knots[n.saturating_sub(1)], knots[n.min(knots.len() - 1)]];
    let entry = |read: fn([[f64; 2]; 2]) -> f64| {
        passed.look_up(Tensor::doubles((0..=knots.len()).map(around).map(read)))
    };
    let (left, low) = (entry(|[a, _]| a[0]), entry(|[a, _]| a[1]));
    let width = entry(|[a, b]| if a[0] < b[0] { b[0] - a[0] } else { 1.0 });
    low + entry(|[a, b]| b[1] - a[1]) * ((x - left) / width)
}
