//! From values to places, and which values to label.

use super::{Text, dates, short_number};

/// Values beyond this are drawn at it, so that no difference overflows.
const LARGEST: f64 = 1e290;

#[derive(Debug, Clone)]
enum Ticks {
    Any,
    Whole,
    Powers,
    /// The values are days, as a column of dates holds them.
    Dates,
    /// The values are positions in a list of names.
    Named(Vec<String>),
}

#[derive(Debug, Clone)]
pub(crate) struct Axis {
    /// The ends, as powers of ten on a logarithmic axis.
    low: f64,
    high: f64,
    ticks: Ticks,
}

impl Axis {
    /// An axis that holds the finite values, or the positive ones if it is logarithmic.
    pub(crate) fn around(values: impl IntoIterator<Item = f64>, is_log: bool) -> Self {
        let (mut low, mut high, mut is_whole) = (f64::INFINITY, f64::NEG_INFINITY, true);
        for value in values.into_iter().filter_map(|value| scaled(value, is_log)) {
            (low, high, is_whole) =
                (low.min(value), high.max(value), is_whole && value.fract() == 0.0);
        }
        if low > high {
            (low, high) = (0.0, 1.0);
        }
        let size = low.abs().max(high.abs()).max(if is_log { 1.0 } else { 0.0 });
        let padding = match high - low {
            span if span > (1e-13 * size).max(1.0 / LARGEST) => 0.03 * span,
            _ if size > 1.0 / LARGEST && !is_log => 0.1 * size,
            _ => 1.0,
        };
        let ticks = match is_log {
            true => Ticks::Powers,
            false if is_whole && high - low > 1.0 => Ticks::Whole,
            false => Ticks::Any,
        };
        Self { low: low - padding, high: high + padding, ticks }
    }

    /// The same range, labelled with dates.
    pub(crate) fn of_dates(self) -> Self {
        Self { ticks: Ticks::Dates, ..self }
    }

    pub(crate) fn named(names: &[String]) -> Self {
        Self {
            low: -0.5,
            high: names.len().max(1) as f64 - 0.5,
            ticks: Ticks::Named(names.to_vec()),
        }
    }

    /// How far along the axis a value is, from 0 to 1. It is not finite if the value has no place.
    #[inline]
    pub(crate) fn share(&self, value: f64) -> f64 {
        let value = scaled(value, matches!(self.ticks, Ticks::Powers)).unwrap_or(f64::NAN);
        (value - self.low) / (self.high - self.low)
    }

    /// The value this far along the axis.
    pub(crate) fn value(&self, share: f64) -> f64 {
        let value = self.low + share * (self.high - self.low);
        if matches!(self.ticks, Ticks::Powers) { 10f64.powf(value) } else { value }
    }

    /// The share and label of each tick, as many as fit in `length` when a label takes up `extent`.
    pub(crate) fn ticks(&self, length: f64, extent: impl Fn(&Text) -> f64) -> Vec<(f64, Text)> {
        let fits = |ticks: &Vec<(f64, Text)>| {
            ticks
                .windows(2)
                .all(|t| 2.0 * length * (t[1].0 - t[0].0) >= extent(&t[0].1) + extent(&t[1].1))
        };
        let most = if matches!(self.ticks, Ticks::Named(_)) { 24 } else { 10 };
        (2..=most)
            .rev()
            .map(|most| self.at_most(most, length))
            .find(fits)
            .unwrap_or_else(|| self.at_most(1, length))
    }

    fn at_most(&self, most: usize, length: f64) -> Vec<(f64, Text)> {
        let values = match &self.ticks {
            Ticks::Named(names) => {
                let step = names.len().div_ceil(most).max(1);
                let room = (length * step as f64 / names.len() as f64 - 16.0).clamp(48.0, 200.0);
                let tick = |(at, name): (usize, &String)| {
                    (self.share(at as f64), Text::new(name).within(room))
                };
                return names.iter().enumerate().step_by(step).map(tick).collect();
            }
            Ticks::Dates => match dates::ticks(self.low, self.high, most) {
                Some(ticks) => {
                    let place = |(day, label)| (self.share(day), Text::new(label));
                    return ticks.into_iter().map(place).collect();
                }
                None => multiples(self.low, self.high, most, 0.0),
            },
            Ticks::Powers => self.powers(most),
            Ticks::Whole => multiples(self.low, self.high, most, 1.0),
            Ticks::Any => multiples(self.low, self.high, most, 0.0),
        };
        // Just enough digits to tell the closest ticks apart.
        let needed =
            |pair: &[f64]| (pair[0].abs().max(pair[1].abs()) / (pair[1] - pair[0])).log10();
        let digits = values.windows(2).map(needed).fold(1.0, f64::max).min(14.0) as usize + 2;
        values
            .into_iter()
            .map(|value| (self.share(value), Text::new(short_number(value, digits))))
            .collect()
    }

    fn powers(&self, most: usize) -> Vec<f64> {
        let (low, high) = (self.value(0.0), self.value(1.0));
        if self.high - self.low < 0.8 {
            return multiples(low, high, most, 0.0);
        }
        let decades = self.low.floor() as i32..=self.high.ceil() as i32;
        let with = |factors: &[f64], step: i32| -> Vec<f64> {
            let powers = decades.clone().filter(|decade| decade % step == 0).map(|d| 10f64.powi(d));
            let values = powers.flat_map(|power| factors.iter().map(move |factor| factor * power));
            values.filter(|&value| (0.0..=1.0).contains(&self.share(value))).collect()
        };
        let fine = with(&[1.0, 2.0, 5.0], 1);
        if fine.len() <= most {
            fine
        } else {
            with(&[1.0], ((self.high - self.low) / most as f64).ceil() as i32)
        }
    }
}

/// A value in the units of an axis, unless it has no place on it.
#[inline]
fn scaled(value: f64, is_log: bool) -> Option<f64> {
    let (value, limit) = if is_log { (value.log10(), LARGEST.log10()) } else { (value, LARGEST) };
    value.is_finite().then(|| value.clamp(-limit, limit))
}

/// The multiples in a range of the smallest round step that parts it in no more than `most`.
pub(super) fn multiples(low: f64, high: f64, most: usize, least_step: f64) -> Vec<f64> {
    let rough = ((high - low) / most as f64).max(least_step);
    let power = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|&step| step >= rough);
    let step = step.unwrap_or(10.0 * power);
    let first = (low / step).ceil();
    (0..=most).map(|k| (first + k as f64) * step).filter(|&value| value <= high).collect()
}
