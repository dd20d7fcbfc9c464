//! Times of day and durations, in days.

use std::fmt;

pub(crate) const SECONDS_A_DAY: f64 = 86_400.0;

/// A number of seconds as the value of a time column.
#[inline]
pub fn days_from_seconds(seconds: f64) -> f64 {
    seconds / SECONDS_A_DAY
}

/// `08:30`, `8:30:15.5 PM`, `36:00:00`, or pandas' `2 days 01:30:00`. Two parts are hours and
/// minutes.
pub(crate) fn parse(cell: &str) -> Option<f64> {
    if !cell.contains(':') {
        return None;
    }
    let (days, clock) = match cell.split_once(" day") {
        Some((days, rest)) => {
            (days.parse::<i32>().ok()?, rest.trim_start_matches(['s', ',', ' ', '+']))
        }
        None => (0, cell),
    };
    let (sign, clock) = clock.strip_prefix('-').map_or((1.0, clock), |rest| (-1.0, rest));
    let (clock, half) = clock.split_at(clock.find(['a', 'A', 'p', 'P']).unwrap_or(clock.len()));
    let clock = clock.trim_end();
    let (clock, fraction) = clock.split_at(clock.find('.').unwrap_or(clock.len()));
    let digits = |part: &str| part.parse::<u32>().ok().filter(|_| !part.starts_with('+'));
    let sixtieths = |part: &str| digits(part).filter(|&n| part.len() == 2 && n < 60);
    let mut parts = clock.split(':');
    let (hours, minutes) = (digits(parts.next()?)?, sixtieths(parts.next()?)?);
    let seconds = parts.next().map_or(Some(0), sixtieths)?;
    let hours = match half {
        _ if parts.next().is_some() => return None,
        "" => hours,
        "am" | "AM" if hours <= 12 => hours % 12,
        "pm" | "PM" if hours <= 12 => hours % 12 + 12,
        _ => return None,
    };
    // A fraction after two parts, as in a lap of `1:23.4`, shows that they are minutes and seconds.
    let whole = match (fraction, clock.matches(':').count()) {
        ("", _) | (_, 2) => f64::from(hours) * 3600.0 + f64::from(60 * minutes + seconds),
        _ => f64::from(hours) * 60.0 + f64::from(minutes),
    };
    let fraction =
        if fraction.is_empty() { 0.0 } else { fraction.parse().ok().filter(|&f: &f64| f < 1.0)? };
    Some(days_from_seconds(f64::from(days) * SECONDS_A_DAY + sign * (whole + fraction)))
}

/// Writes days as hours, minutes and seconds, to the millisecond.
pub(crate) fn write(days: f64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let milliseconds = (days.abs() * SECONDS_A_DAY * 1e3).round() as u64;
    let (seconds, sign) = (milliseconds / 1000, if days < 0.0 { "-" } else { "" });
    write!(f, "{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    match milliseconds % 1000 {
        0 => Ok(()),
        rest => write!(f, ".{rest:03}"),
    }
}
