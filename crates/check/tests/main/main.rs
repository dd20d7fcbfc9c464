//! The kit passes a sound estimator, and each check fires on one that is broken on purpose.

mod smoother;

use fitwright_check::{Check, Report, classifier, regressor, step};
use smoother::{Centre, Fault, Smoother};

fn failed(report: &Report) -> Vec<Check> {
    report.failures().iter().map(|(check, _)| *check).collect()
}

#[test]
fn sound_estimators_and_steps_pass() {
    regressor(Smoother(None)).assert();
    classifier(Smoother(None)).assert();
    step(Centre { keeps_names: true }).assert();
}

#[test]
fn every_check_fires_on_its_own_fault() {
    for &check in Check::ALL {
        let broken = Smoother(Some(Fault(check)));
        let report = match check {
            Check::RenamedLabels | Check::Probabilities | Check::AbsentClass => {
                classifier(broken).report()
            }
            _ => regressor(broken).report(),
        };
        assert!(failed(&report).contains(&check), "{check:?} did not fire: {report}");
    }
}

#[test]
fn a_step_that_drops_names_is_caught() {
    assert_eq!(failed(&step(Centre { keeps_names: false }).report()), [Check::ColumnNames]);
}

#[test]
fn an_exemption_needs_a_reason_and_a_failure() {
    let broken = || regressor(Smoother(Some(Fault(Check::Errors))));
    assert_eq!(failed(&broken().exempt(Check::Errors, "codes are ordered here").report()), []);
    assert_eq!(failed(&broken().exempt(Check::Errors, " ").report()), [Check::Errors]);
    let needless = regressor(Smoother(None)).exempt(Check::Refit, "just in case").report();
    assert_eq!(failed(&needless), [Check::Refit]);
}

#[test]
#[should_panic(expected = "Learns: held-out R²")]
fn assert_panics_with_the_failures() {
    regressor(Smoother(Some(Fault(Check::Learns)))).assert();
}
