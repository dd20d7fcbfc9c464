//! Watching and stopping long work.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

#[cfg(feature = "fit")]
use crate::partitioned::Workers;
use crate::{Result, ensure};

/// How far one stage of the work has come.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being counted, as a plural noun: `"fits"`, `"rounds"`, `"trees"`.
    pub stage: &'static str,
    /// How many are finished.
    pub done: usize,
    /// How many there will be at most, if that is known.
    pub total: Option<usize>,
    /// The current loss, if the stage has one.
    pub loss: Option<f64>,
}

impl Progress {
    /// `done` out of `total`, which may be `None`.
    pub fn new(stage: &'static str, done: usize, total: impl Into<Option<usize>>) -> Self {
        Self { stage, done, total: total.into(), loss: None }
    }

    /// Adds the current loss.
    #[must_use]
    pub fn with_loss(self, loss: f64) -> Self {
        Self { loss: Some(loss), ..self }
    }
}

/// Receives progress, possibly from several threads at once. Any matching closure is one.
pub trait Observer: Sync {
    /// Returning `Break` ends the work with a [`Cancelled`](crate::ErrorKind::Cancelled) error.
    fn observe(&self, progress: &Progress) -> ControlFlow<()>;

    /// Whether to cancel the work. It is asked at every [check](Context::check), between reports too.
    fn cancels(&self) -> bool {
        false
    }

    /// Whether work that has a usable result so far should end with that result.
    fn finishes(&self) -> bool {
        false
    }
}

impl<F: Fn(&Progress) -> ControlFlow<()> + Sync> Observer for F {
    fn observe(&self, progress: &Progress) -> ControlFlow<()> {
        self(progress)
    }
}

/// What a fit is told by its caller: who is watching, and whether to stop.
///
/// ```
/// # use std::ops::ControlFlow;
/// # use fitwright_core::{Context, Progress};
/// let stop_at_ten = |p: &Progress| {
///     if p.done < 10 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
/// };
/// let cx = Context::observed_by(&stop_at_ten);
/// assert!(cx.report(Progress::new("rounds", 9, 100)).is_ok());
/// assert!(cx.report(Progress::new("rounds", 10, 100)).is_err());
/// ```
#[derive(Default)]
pub struct Context<'a> {
    observer: Option<&'a dyn Observer>,
    cancelled: AtomicBool,
    #[cfg(feature = "fit")]
    workers: Option<Workers<'a>>,
}

impl<'a> Context<'a> {
    /// A context that nobody watches.
    pub fn new() -> Self {
        Self::default()
    }

    /// A context that tells `observer` of all progress.
    pub fn observed_by(observer: &'a dyn Observer) -> Self {
        Self { observer: Some(observer), ..Self::default() }
    }

    /// Stops all work under this context at its next report. Any thread may call it.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Tells the observer of progress.
    ///
    /// # Errors
    /// [`Cancelled`](crate::ErrorKind::Cancelled), now and from now on, once asked to stop.
    pub fn report(&self, progress: Progress) -> Result<()> {
        self.check()?;
        if self.observer.is_some_and(|observer| observer.observe(&progress).is_break()) {
            self.cancel();
        }
        self.check()
    }

    /// Whether the observer [asks](Observer::finishes) for the best result so far. A booster that
    /// stops early on held-out rows heeds it, and so does a search against the clock.
    pub fn should_finish(&self) -> bool {
        self.observer.is_some_and(Observer::finishes)
    }

    /// Fails as [`report`](Self::report) does, without telling the observer anything.
    pub fn check(&self) -> Result<()> {
        if self.observer.is_some_and(Observer::cancels) {
            self.cancel();
        }
        ensure!(!self.cancelled.load(Ordering::Relaxed), Cancelled, "the work was cancelled");
        Ok(())
    }
}

#[cfg(feature = "fit")]
impl<'a> Context<'a> {
    /// Those who share the work of [`Fit::fit_spread`](crate::Fit::fit_spread). In any other fit,
    /// there is one.
    pub fn workers(&self) -> Workers<'a> {
        self.workers.unwrap_or(Workers::ALONE)
    }

    /// This context, for work that these workers share.
    pub(crate) fn shared_by<'b>(&'b self, workers: Workers<'b>) -> Context<'b> {
        Context { workers: Some(workers), ..Context::observed_by(self) }
    }
}

/// A context watches the contexts that are made under it.
impl Observer for Context<'_> {
    fn observe(&self, progress: &Progress) -> ControlFlow<()> {
        self.report(*progress).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    }

    fn cancels(&self) -> bool {
        self.check().is_err()
    }

    fn finishes(&self) -> bool {
        self.should_finish()
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("cancelled", &self.cancelled).finish_non_exhaustive()
    }
}
