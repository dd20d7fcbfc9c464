//! Ticks that fall on round dates and times.

use fitwright_core::FeatureKind;
use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use super::axis::multiples;

const DAY_SECONDS: f64 = 86_400.0;

/// At most about `most` ticks from day `low` to day `high`, each with its label. `None` if the
/// range is beyond the calendar, or within a few minutes.
pub(super) fn ticks(low: f64, high: f64, most: usize) -> Option<Vec<(f64, String)>> {
    let (first, last, rough) = (civil(low)?, civil(high)?, (high - low) / most as f64);
    let month_number = |time: DateTime| 12 * i32::from(time.year()) + i32::from(time.month()) - 1;
    let every = |step: f64| {
        ((low / step).ceil() as i64..=(high / step).floor() as i64)
            .map(|n| n as f64 * step)
            .collect()
    };
    let minutes = [1.0, 5.0, 15.0, 30.0, 60.0, 180.0, 360.0, 720.0].map(|n| n / 1440.0);
    let (days, format): (Vec<f64>, _) = if high - low < 3.0 * minutes[0] {
        return None;
    } else if let Some(&step) = minutes.iter().find(|&&step| step >= rough) {
        (every(step), "%b %-d %H:%M")
    } else if let Some(&step) = [1.0, 2.0, 7.0, 14.0].iter().find(|&&step| step >= rough) {
        (every(step), "%Y-%m-%d")
    } else if let Some(&step) = [1, 2, 3, 6].iter().find(|&&n| f64::from(n) * 30.5 >= rough) {
        let months = (month_number(first)..=month_number(last)).filter(|month| month % step == 0);
        (months.filter_map(start_of_month).collect(), "%Y-%m")
    } else {
        let years = multiples(first.year().into(), last.year().into(), most, 1.0);
        (years.iter().filter_map(|&year| start_of_month(12 * year as i32)).collect(), "%Y")
    };
    let inside = days.into_iter().filter(|day| (low..=high).contains(day));
    inside.map(|day| Some((day, civil(day)?.strftime(format).to_string()))).collect()
}

fn civil(day: f64) -> Option<DateTime> {
    let seconds = ((day - FeatureKind::UNIX_EPOCH_DAY) * DAY_SECONDS).round();
    Some(Offset::UTC.to_datetime(Timestamp::from_second(seconds as i64).ok()?))
}

/// The first day of a month, counted from January of year 0.
fn start_of_month(month: i32) -> Option<f64> {
    let date = Date::new(month.div_euclid(12) as i16, month.rem_euclid(12) as i8 + 1, 1).ok()?;
    let seconds = Offset::UTC.to_timestamp(date.into()).ok()?.as_second();
    Some(seconds as f64 / DAY_SECONDS + FeatureKind::UNIX_EPOCH_DAY)
}
