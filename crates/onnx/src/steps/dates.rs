//! The calendar parts of dates. Whole numbers of this size are exact in double precision.

use fitwright_core::FeatureKind;
use fitwright_core::view::DatePart;

use crate::graph::Value;

fn quotient(x: Value<'_>, divisor: f64) -> Value<'_> {
    (x / divisor).map("Floor")
}

fn remainder(x: Value<'_>, divisor: f64) -> Value<'_> {
    x - quotient(x, divisor) * divisor
}

/// This part of each date.
pub(super) fn part(days: Value<'_>, part: DatePart) -> Value<'_> {
    let days = days.map("Abs").is_below(DatePart::MOST_DAYS).select(days, f64::NAN);
    let seconds = ((days - FeatureKind::UNIX_EPOCH_DAY) * 86_400.0 + DatePart::SLACK).map("Floor");
    let day = quotient(seconds, 86_400.0);
    match part {
        DatePart::Weekday => remainder(day + 3.0, 7.0) + 1.0,
        DatePart::Hour => remainder(quotient(seconds, 3600.0), 24.0),
        DatePart::Minute => remainder(quotient(seconds, 60.0), 60.0),
        DatePart::Month => remainder(MarchYear::of(day).month + 2.0, 12.0) + 1.0,
        DatePart::Day => {
            let MarchYear { month, day, .. } = MarchYear::of(day);
            day - quotient(month * 153.0 + 2.0, 5.0) + 1.0
        }
        DatePart::DayOfYear => {
            let MarchYear { year, month, day } = MarchYear::of(day);
            let divides = |cycle| remainder(year, cycle).equals(0.0).select(1.0, 0.0);
            let leap_day = divides(4.0) - divides(100.0) + divides(400.0);
            day + month.is_below(10.0).select(leap_day + 60.0, -305.0)
        }
    }
}

/// A day in Hinnant's calendar, whose years start in March so that the leap day comes last. All
/// three count from 0.
struct MarchYear<'g> {
    /// The year within its era of 400.
    year: Value<'g>,
    month: Value<'g>,
    /// The day of the year.
    day: Value<'g>,
}

impl<'g> MarchYear<'g> {
    fn of(since_1970: Value<'g>) -> Self {
        let of_era = remainder(since_1970 + 719_468.0, 146_097.0);
        let leap_days =
            quotient(of_era, 1460.0) - quotient(of_era, 36_524.0) + quotient(of_era, 146_096.0);
        let year = quotient(of_era - leap_days, 365.0);
        let day = of_era - (year * 365.0 + quotient(year, 4.0) - quotient(year, 100.0));
        Self { year, month: quotient(day * 5.0 + 2.0, 153.0), day }
    }
}
