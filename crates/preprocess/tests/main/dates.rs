use fitwright_preprocess::prelude::*;
use jiff::civil::date;
use jiff::{SignedDuration, civil::DateTime};

use crate::*;

fn days(times: &[DateTime]) -> Dataset<'static, Regression> {
    let since =
        |time: DateTime| time.duration_since(date(1899, 12, 30).into()).as_secs_f64() / 86_400.0;
    let x = Array2::from_shape_fn((times.len(), 1), |(row, _)| since(times[row]));
    rows(x).with_names(["t"]).unwrap()
}

fn every(minutes: i64, count: i64, from: DateTime) -> Vec<DateTime> {
    (0..count).map(|step| from + SignedDuration::from_mins(minutes * step)).collect()
}

fn names(step: DateParts, times: &[DateTime]) -> Vec<String> {
    fit_and_apply(&step.columns(["t"]), &days(times)).unwrap().schema().names().unwrap()[1..]
        .to_vec()
}

#[test]
fn parts_match_a_calendar_library_over_five_centuries() -> Result<()> {
    let times = every(13_007, 20_000, date(1690, 1, 1).into());
    let x = fit_and_apply(&DateParts::new().columns(["t"]), &days(&times))?;
    let due = times.iter().flat_map(|t| {
        let weekday = t.weekday().to_monday_one_offset();
        [
            t.month().into(),
            t.day().into(),
            t.day_of_year(),
            weekday.into(),
            t.hour().into(),
            t.minute().into(),
        ]
    });
    assert_elements(x.take_columns(&[1, 2, 3, 4, 5, 6]), due.map(f64::from));
    Ok(())
}

#[test]
fn only_parts_that_vary_and_come_round_again_are_added() {
    let start = date(2024, 3, 1).into();
    assert_eq!(names(DateParts::new(), &every(60, 100, start)), ["hour(t)"]);
    assert_eq!(names(DateParts::new(), &every(7 * 1440, 20, start)), ["day(t)"]);
    let categories = DateParts::new().categories(true);
    assert_eq!(names(categories.clone(), &every(1440, 400, start)), ["month(t)", "weekday(t)"]);
    assert!(names(categories, &every(1440, 30, start)).is_empty());
}

#[test]
fn a_missing_date_has_missing_parts_and_differences() {
    let data = rows([[45_000.0, 45_002.0], [45_010.0, 45_002.0], [NAN, 45_002.0]]);
    let x = fit_and_apply(&DateParts::new().columns([0, 1]).differences(true), &data).unwrap();
    assert_eq!(x.schema().names().unwrap()[2..], ["weekday(x0)", "x1 - x0"]);
    assert_elements(x.take_columns(&[2, 3]), [3.0, 2.0, 6.0, -8.0, NAN, NAN]);
}
