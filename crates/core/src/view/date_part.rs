//! The calendar parts of a date.

use crate::FeatureKind;

/// A calendar part of a date.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DatePart {
    /// From 1 to 12.
    Month,
    /// The day of the month, from 1.
    Day,
    /// From 1 to 366.
    DayOfYear,
    /// From 1 for Monday to 7.
    Weekday,
    /// From 0 to 23.
    Hour,
    /// From 0 to 59.
    Minute,
}

impl DatePart {
    /// A date has no parts if its size, in days, is this or more: some 270,000 years.
    pub const MOST_DAYS: f64 = 1e8;
    /// The seconds that are added before rounding down, since 10:00 may be stored a hair early.
    pub const SLACK: f64 = 1e-4;

    /// This part of a [date](FeatureKind::Date), or NaN if it has none.
    #[inline]
    pub fn of(self, days: f64) -> f64 {
        if days.is_nan() || days.abs() >= Self::MOST_DAYS {
            return f64::NAN;
        }
        let seconds =
            ((days - FeatureKind::UNIX_EPOCH_DAY) * 86_400.0 + Self::SLACK).floor() as i64;
        let (day, second) = (seconds.div_euclid(86_400), seconds.rem_euclid(86_400));
        (match self {
            Self::Month => civil(day).0,
            Self::Day => civil(day).1,
            Self::DayOfYear => civil(day).2,
            Self::Weekday => (day + 3).rem_euclid(7) + 1,
            Self::Hour => second / 3600,
            Self::Minute => second / 60 % 60,
        }) as f64
    }
}

/// The month, day and day of the year of a day since 1970, by Hinnant's `civil_from_days`. Its
/// years start in March, which puts the leap day last.
#[inline]
fn civil(day: i64) -> (i64, i64, i64) {
    let of_era = (day + 719_468).rem_euclid(146_097);
    let year = (of_era - of_era / 1460 + of_era / 36_524 - of_era / 146_096) / 365;
    let from_march = of_era - (365 * year + year / 4 - year / 100);
    let month = (5 * from_march + 2) / 153;
    let day = from_march - (153 * month + 2) / 5 + 1;
    let is_leap = year % 4 == 0 && (year % 100 != 0 || year == 0);
    match month {
        ..10 => (month + 3, day, from_march + 60 + i64::from(is_leap)),
        _ => (month - 9, day, from_march - 305),
    }
}
