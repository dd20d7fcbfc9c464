//! Running the checks on one estimator, and what came of it.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fitwright_core::{
    AnyModel, AnyTransform, Error, ErrorKind, Fit, FitTransform, FromPart, Part, Registry,
    Regression, Result,
};

use crate::checks::{Bench, Check};
use crate::subject::{Classes, Fitted, Reload, Subject};

/// The checks for a regressor.
pub fn regressor<E: Fit<Regression> + 'static>(estimator: E) -> Suite<E::Model> {
    let erase = |model| Fitted::Regressor(AnyModel::new(model));
    Suite::new(Subject::Regressor(estimator.boxed()), erase)
}

/// The checks for a classifier, on two classes and on three.
pub fn classifier<E: Fit<Classes> + 'static>(estimator: E) -> Suite<E::Model> {
    let erase = |model| Fitted::Classifier(AnyModel::new(model));
    Suite::new(Subject::Classifier(estimator.boxed()), erase)
}

/// The checks for a preprocessing step.
pub fn step<S: FitTransform<Regression> + 'static>(step: S) -> Suite<S::Fitted> {
    Suite::new(Subject::Step(step.boxed()), |fitted| Fitted::Step(AnyTransform::new(fitted)))
}

/// The checks for something that is fitted to an `M`. [`assert`](Self::assert) runs them.
#[derive(Debug)]
#[must_use = "call `assert` to run the checks"]
pub struct Suite<M> {
    subject: Subject,
    erase: fn(M) -> Fitted,
    exemptions: Vec<(Check, String)>,
    tolerance: f64,
    class_counts: &'static [usize],
    registry: Registry,
}

impl<M> Suite<M> {
    fn new(subject: Subject, erase: fn(M) -> Fitted) -> Self {
        let class_counts: &[usize] =
            if matches!(subject, Subject::Classifier(_)) { &[2, 3] } else { &[3] };
        Self {
            subject,
            erase,
            class_counts,
            exemptions: Vec::new(),
            tolerance: 1e-6,
            registry: Registry::new(),
        }
    }

    /// Allows a check to fail, for a written reason. It is a failure if the reason is blank, or
    /// if the check passes after all.
    pub fn exempt(mut self, check: Check, reason: &str) -> Self {
        self.exemptions.push((check, reason.to_owned()));
        self
    }

    /// How far two fits on equivalent data may differ, relative to the largest output. The
    /// default is 1e-6. Checks that call for the same bits do not use it.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// For a classifier that takes only two classes, and so is not checked on three.
    pub fn binary_only(self) -> Self {
        Self { class_counts: &[2], ..self }
    }

    /// The registry for a model that has boxed members.
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry, ..self }
    }

    /// Runs every check.
    ///
    /// # Panics
    /// If any fails, with all the failures.
    #[track_caller]
    pub fn assert(self)
    where
        M: FromPart,
    {
        self.report().assert();
    }

    /// Like [`assert`](Self::assert), for a model that cannot be saved, for a written reason.
    #[track_caller]
    pub fn assert_unsaved(self, reason: &str) {
        let refuse = |_: &Part| Err(Error::new(ErrorKind::Unsupported, "it cannot be loaded"));
        self.exempt(Check::Saving, reason).exempt(Check::DamagedFile, reason).run(&refuse).assert();
    }

    /// Runs every check, and gives the failures.
    pub fn report(self) -> Report
    where
        M: FromPart,
    {
        self.run(&|part| M::from_part(part, &self.registry).map(self.erase))
    }

    fn run(&self, reload: &Reload<'_>) -> Report {
        run(&self.subject, self.class_counts, &self.exemptions, self.tolerance, reload)
    }
}

fn run(
    subject: &Subject,
    class_counts: &[usize],
    exemptions: &[(Check, String)],
    tolerance: f64,
    reload: &Reload<'_>,
) -> Report {
    let verdict = |check: Check| {
        let outcome = class_counts.iter().try_for_each(|&n_classes| {
            guarded(|| check.run(&Bench::new(subject, n_classes, tolerance, reload)?))
        });
        match (outcome, exemptions.iter().find(|(exempt, _)| *exempt == check)) {
            (_, Some((_, reason))) if reason.trim().is_empty() => {
                Some("the exemption gives no reason".into())
            }
            (Ok(()), Some(_)) => Some("it is exempt, but it passes".into()),
            (Err(error), None) => Some(error.to_string()),
            _ => None,
        }
    };
    Report {
        failures: Check::ALL.iter().filter_map(|&check| Some((check, verdict(check)?))).collect(),
    }
}

/// Turns a panic in the code under test into an error.
pub(crate) fn guarded<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Error::new(ErrorKind::Other, format!("it panicked: {}", text.unwrap_or("no message"))))
    })
}

/// The checks that failed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Report {
    failures: Vec<(Check, String)>,
}

impl Report {
    /// Each check that failed, with what went wrong.
    pub fn failures(&self) -> &[(Check, String)] {
        &self.failures
    }

    #[track_caller]
    fn assert(&self) {
        assert!(self.failures.is_empty(), "{self}");
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} checks failed", self.failures.len(), Check::ALL.len())?;
        self.failures.iter().try_for_each(|(check, why)| write!(f, "\n  {check:?}: {why}"))
    }
}
