//! Dates in their common spellings.

use std::fmt;
use std::str::FromStr;

use fitwright_core::{Error, Result, bail};
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, date};
use jiff::fmt::strtime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

/// Whether the day or the month comes first in a date that ends with its year.
///
/// It parses from `day-first` or `dmy`, and `month-first` or `mdy`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    /// 01/02/2024 is the first of February.
    DayFirst,
    /// 01/02/2024 is the second of January.
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match word {
            "day-first" | "dmy" => Ok(Self::DayFirst),
            "month-first" | "mdy" => Ok(Self::MonthFirst),
            _ => bail!(Setting, "`date_order` must be `day-first` or `month-first`, not `{word}`"),
        }
    }
}

const UNIX_EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
/// The day that spreadsheets give to the Unix epoch. Counting as they do lets a column that one
/// has saved as serial numbers keep its meaning.
const UNIX_EPOCH_DAY: f64 = 25_569.0;
const SECONDS_A_DAY: f64 = 86_400.0;

pub(crate) fn days_from_unix(seconds: f64) -> f64 {
    seconds / SECONDS_A_DAY + UNIX_EPOCH_DAY
}

/// Writes a count of days in ISO 8601, to the millisecond, or as a number if it is out of range.
pub(super) fn write(days: f64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let milliseconds = ((days - UNIX_EPOCH_DAY) * SECONDS_A_DAY * 1e3).round() as i64;
    match UNIX_EPOCH.checked_add(SignedDuration::from_millis(milliseconds)) {
        Ok(moment) if moment.time() == Time::midnight() => write!(f, "{}", moment.date()),
        Ok(moment) => write!(f, "{moment}"),
        Err(_) => write!(f, "{days}"),
    }
}

pub(crate) fn is_date(cell: &str) -> bool {
    parse(cell).is_some()
}

/// The count of days of a date as programs write it.
pub(crate) fn parse_iso(cell: &str) -> Option<f64> {
    if cell.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let pieces = Pieces::parse(cell).ok()?;
    let offset = pieces.to_numeric_offset().map_or(0, Offset::seconds);
    Some(days(pieces.date(), seconds(pieces.time().unwrap_or_default(), offset)))
}

/// [`parse_iso`] for `2024-01-31`, with perhaps a time such as `08:30:00.25` in UTC, and faster.
#[inline(always)]
pub(crate) fn parse_usual(cell: &str) -> Option<f64> {
    #[inline(always)]
    fn number(digits: &[u8]) -> Option<i32> {
        let add = |sum: i32, digit: &u8| sum * 10 + i32::from(digit & 0xf);
        digits.iter().all(u8::is_ascii_digit).then(|| digits.iter().fold(0, add))
    }
    let pair = |tens, ones| Some(number(&[tens, ones])? as i8);
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1, ref rest @ ..] = cell.as_bytes() else {
        return None;
    };
    let date = Date::new(number(&[y0, y1, y2, y3])? as i16, pair(m0, m1)?, pair(d0, d1)?).ok()?;
    let time = match *rest {
        [] => Time::midnight(),
        [b'T' | b' ', h0, h1, b':', m0, m1, b':', s0, s1, ref rest @ ..] => {
            let nanoseconds = match rest.strip_suffix(b"Z").unwrap_or(rest) {
                [] => 0,
                [b'.', digits @ ..] if (1..=9).contains(&digits.len()) => {
                    number(digits)? * 10_i32.pow(9 - digits.len() as u32)
                }
                _ => return None,
            };
            Time::new(pair(h0, h1)?, pair(m0, m1)?, pair(s0, s1)?, nanoseconds).ok()?
        }
        _ => return None,
    };
    Some(days(date, seconds(time, 0)))
}

#[inline]
fn days(date: Date, seconds: f64) -> f64 {
    days_from_unix(date.duration_since(UNIX_EPOCH.date()).as_secs_f64() + seconds)
}

#[inline]
fn seconds(time: Time, offset: i32) -> f64 {
    time.duration_since(Time::midnight()).as_secs_f64() - f64::from(offset)
}

/// A cell's count of days under each [`DateOrder`] that can read it.
pub(super) fn parse(cell: &str) -> Option<[Option<f64>; 2]> {
    if let Some(days) = parse_iso(cell) {
        return Some([Some(days); 2]);
    }
    let ([a, b, c], rest) = three_parts(cell)?;
    // The clock is slow to read, and most words are found to be no date without it.
    let seconds = std::cell::LazyCell::new(|| seconds_into_day(rest));
    let small = |part: &str| part.parse::<i8>().ok().filter(|_| part.len() <= 2);
    let on = |year: &str, month: Option<i8>, day: &str| {
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (4, year) => year,
            (2, year) => year + if year < 69 { 2000 } else { 1900 },
            _ => return None,
        };
        Some(days(Date::new(year, month?, small(day)?).ok()?, (*seconds)?))
    };
    let days = if a.len() == 4 && month_named(a).is_none() {
        [on(a, small(b).or(month_named(b)), c); 2]
    } else if let Some(month) = month_named(b) {
        [on(c, Some(month), a); 2]
    } else if let Some(month) = month_named(a) {
        [on(c, Some(month), b); 2]
    } else {
        let (first, second) = (cell.get(a.len()..=a.len())?, cell[a.len() + b.len()..].get(1..2)?);
        // `1.2.10` is a version and `12.05.30` a time of day, at least as often as a date.
        if first != second || !(first == "/" || first == "-" || (first == "." && c.len() == 4)) {
            return None;
        }
        [on(c, small(b), a), on(c, small(a), b)]
    };
    days.iter().any(Option::is_some).then_some(days)
}

/// The first three runs of digits or of letters, and what follows them.
fn three_parts(cell: &str) -> Option<([&str; 3], &str)> {
    let (mut parts, mut rest) = ([""; 3], cell);
    for (position, part) in parts.iter_mut().enumerate() {
        if position > 0 {
            rest = rest.trim_start_matches(['-', '/', '.', ',', ' ']);
        }
        let is_digits = rest.starts_with(|letter: char| letter.is_ascii_digit());
        let belongs = if is_digits { u8::is_ascii_digit } else { u8::is_ascii_alphabetic };
        (*part, rest) = rest.split_at(rest.bytes().take_while(belongs).count());
        if part.is_empty() {
            return None;
        }
    }
    Some((parts, rest))
}

fn month_named(word: &str) -> Option<i8> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let starts =
        |month: &str| month.get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word));
    MONTHS.iter().zip(1..).find(|(month, _)| word.len() >= 3 && starts(month)).map(|(_, n)| n)
}

/// The seconds from midnight in UTC of what follows a date. A time without an offset is in UTC.
fn seconds_into_day(rest: &str) -> Option<f64> {
    const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];
    if rest.is_empty() {
        return Some(0.0);
    }
    let rest = rest.strip_prefix(['T', ' ', ','])?.trim_start();
    let rest = ["Z", "UTC", "GMT"].iter().find_map(|zone| rest.strip_suffix(zone)).unwrap_or(rest);
    let (clock, zone) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
    let time = CLOCKS.iter().find_map(|format| Time::strptime(format, clock.trim_end()).ok())?;
    let offset = match zone {
        "" => 0,
        _ => ["%:::z", "%z"].iter().find_map(|f| strtime::parse(f, zone).ok()?.offset())?.seconds(),
    };
    Some(seconds(time, offset))
}
