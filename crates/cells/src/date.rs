//! Dates in their common spellings.

use std::fmt;
use std::str::FromStr;

use fitwright_core::{Error, FeatureKind, Result, bail};
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, ISOWeekDate, Time, Weekday, date};
use jiff::fmt::strtime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use crate::clock::SECONDS_A_DAY;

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
            _ => bail!(
                Setting("date_order"),
                "`date_order` must be `day-first` or `month-first`, not `{word}`"
            ),
        }
    }
}

const UNIX_EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
/// The day that spreadsheets give to the Unix epoch. Counting as they do lets a column that one
/// has saved as serial numbers keep its meaning.
const UNIX_EPOCH_DAY: f64 = FeatureKind::UNIX_EPOCH_DAY;

/// Seconds since 1970 as the value of a date column.
#[inline]
pub fn days_from_unix(seconds: f64) -> f64 {
    seconds / SECONDS_A_DAY + UNIX_EPOCH_DAY
}

/// Writes a count of days in ISO 8601, to the millisecond, or as a number if it is out of range.
pub(crate) fn write(days: f64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match moment(days) {
        Some(moment) if moment.time() == Time::midnight() => write!(f, "{}", moment.date()),
        Some(moment) => write!(f, "{moment}"),
        None => write!(f, "{days}"),
    }
}

fn moment(days: f64) -> Option<DateTime> {
    let milliseconds = ((days - UNIX_EPOCH_DAY) * SECONDS_A_DAY * 1e3).round() as i64;
    UNIX_EPOCH.checked_add(SignedDuration::from_millis(milliseconds)).ok()
}

/// The count of days of a number such as 20240131.
pub(crate) fn days_from_digits(number: f64) -> Option<f64> {
    let digits = Some(number as i32)
        .filter(|&n| f64::from(n) == number && (10_000_101..=99_991_231).contains(&n))?;
    let date =
        Date::new((digits / 10_000) as i16, (digits / 100 % 100) as i8, (digits % 100) as i8);
    Some(days(date.ok()?, 0.0))
}

/// A count of days as a number such as 20240131.
pub(crate) fn digits_from_days(days: f64) -> Option<f64> {
    let day = moment(days)?;
    Some(f64::from(day.year()) * 1e4 + f64::from(day.month()) * 1e2 + f64::from(day.day()))
}

/// The first of the hundred years that are nearest to a count of days.
pub(crate) fn century_around(days: f64) -> i16 {
    moment(days).map_or(2000, |moment| moment.year()) - 50
}

/// The first of the hundred years that keep these two-digit years closest together, nearest to the
/// count of days `near`, or else to 1990.
pub fn century_holding(short_years: &[bool; 100], near: Option<f64>) -> i16 {
    let years: Vec<i16> = (0..100).filter(|&year| short_years[year as usize]).collect();
    let before = years.iter().cycle().skip(years.len().saturating_sub(1));
    let gaps = years.iter().zip(before).map(|(&year, &before)| ((year - before + 99) % 100, year));
    // The years run from the end of the widest gap, round to its start.
    let (gap, first) = gaps.max().unwrap_or((99, 0));
    let middle = first + (99 - gap) / 2;
    let earliest = near.map_or(1940, century_around);
    earliest + (middle - earliest).rem_euclid(100) - (99 - gap) / 2 - gap / 2
}

/// The count of days of a date as programs write it.
#[inline]
pub fn parse_iso(cell: &str) -> Option<f64> {
    if cell.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let pieces = Pieces::parse(cell).ok()?;
    let offset = pieces.to_numeric_offset().map_or(0, Offset::seconds);
    Some(days(pieces.date(), seconds(pieces.time().unwrap_or_default(), offset)))
}

/// [`parse_iso`] for `2024-01-31`, with perhaps a time such as `08:30:00.25` in UTC, and faster.
#[inline(always)]
pub fn parse_usual(cell: &str) -> Option<f64> {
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

/// A cell's count of days under each [`DateOrder`] that can read it, and its year if that has two
/// digits. Such a year is one of the hundred from `first_year`.
pub(crate) fn parse(cell: &str, first_year: i16) -> Option<([Option<f64>; 2], Option<u8>)> {
    if let Some(days) = parse_iso(cell) {
        return Some(([Some(days); 2], None));
    }
    let short_year = std::cell::Cell::new(None);
    let year = |digits: &str| match (digits.len(), digits.parse::<i16>().ok()?) {
        (4, year @ 0..) => Some(year),
        (2, year @ 0..) => {
            short_year.set(Some(year as u8));
            Some(first_year + (year - first_year).rem_euclid(100))
        }
        _ => None,
    };
    let readings = match start_of_period(cell, year) {
        Some(date) => [Some(days(date, 0.0)); 2],
        None => {
            short_year.set(None);
            day(cell, year)?
        }
    };
    Some((readings, short_year.get()))
}

/// The first day of a month, quarter or week: `2021-03`, `3/2021`, `Mar-21`, `2021Q1`, `2021-W09`.
fn start_of_period(cell: &str, year: impl Fn(&str) -> Option<i16>) -> Option<Date> {
    let (first, second, joint) = match cell.find(['-', '/', ' ']) {
        Some(at) => (&cell[..at], &cell[at + 1..], &cell[at..=at]),
        None => cell.split_at_checked(4).map(|(first, second)| (first, second, ""))?,
    };
    let is_short = joint == "-" && second.len() == 2 && month_named(first).is_some();
    let (year, period) = match (first.len(), second.len()) {
        (4, _) if first.starts_with(['1', '2']) => (year(first)?, second),
        _ if is_short || second.len() == 4 => (year(second)?, first),
        _ => return None,
    };
    let count =
        |digits: &str| digits.parse::<i8>().ok().filter(|&n| n > 0 && !digits.starts_with('+'));
    let month = match period.split_at_checked(1)? {
        // A part number may look like a month, but seldom with a likely year.
        _ if !(1800..2200).contains(&year) => return None,
        ("W", week) => {
            return Some(ISOWeekDate::new(year, count(week)?, Weekday::Monday).ok()?.date());
        }
        ("Q", quarter) => count(quarter).filter(|&quarter| quarter <= 4)? * 3 - 2,
        ("M", month) if count(month).is_some() => count(month)?,
        _ if joint == "/" || (joint == "-" && period.len() == 2) => {
            count(period).or(month_named(period))?
        }
        _ => month_named(period)?,
    };
    Date::new(year, month, 1).ok()
}

/// A day with its month and year, and perhaps a time.
fn day(cell: &str, year: impl Fn(&str) -> Option<i16>) -> Option<[Option<f64>; 2]> {
    let ([a, b, c], rest) = three_parts(cell)?;
    // The clock is slow to read, and most words are found to be no date without it.
    let seconds = std::cell::LazyCell::new(|| seconds_into_day(rest));
    let small = |part: &str| part.parse::<i8>().ok().filter(|_| part.len() <= 2);
    let on = |digits: &str, month: Option<i8>, day: &str| {
        Some(days(Date::new(year(digits)?, month?, small(day)?).ok()?, (*seconds)?))
    };
    let days = if a.len() == 4 && month_named(a).is_none() {
        [on(a, small(b).or(month_named(b)), c); 2]
    } else if let Some(month) = month_named(b) {
        [on(c, Some(month), a); 2]
    } else if let Some(month) = month_named(a) {
        [on(c, Some(month), b); 2]
    } else {
        let (first, second) = (cell.get(a.len()..=a.len())?, cell[a.len() + b.len()..].get(1..2)?);
        // `1.2.10` is a version at least as often as a date.
        let is_dotted_date = first == "." && (c.len() == 4 || (a.len() == 2 && b.len() == 2));
        if first != second || !(first == "/" || first == "-" || is_dotted_date) {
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
