//! Keeping fits within the time.

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright_core::{Context, Observer, Progress, Stopwatch};

/// The time that the whole fit may take.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Budget {
    start: Stopwatch,
    seconds: f64,
}

impl Budget {
    pub(crate) fn start(seconds: f64) -> Self {
        Self { start: Stopwatch::start(), seconds }
    }

    /// The first part of this budget.
    pub(crate) fn share(self, share: f64) -> Self {
        Self { seconds: share * self.seconds, ..self }
    }

    pub(crate) fn spent(self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    pub(crate) fn left(self) -> f64 {
        self.seconds - self.spent()
    }
}

/// What becomes of a fit that is under way when the time is over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overrun {
    /// It is cancelled, and lost.
    Cancel,
    /// A booster keeps the rounds that it has.
    Finish,
    /// It goes on, since there would be no model without it.
    Allow,
}

/// Watches fits on behalf of the caller's context, and ends them once the budget is spent or the
/// caller asks to stop.
pub(crate) struct Timer<'a> {
    budget: Budget,
    caller: &'a Context<'a>,
    /// What the caller is told meanwhile, which gives its observer a chance to stop.
    progress: Progress,
    overrun: Overrun,
    rounds: AtomicUsize,
    finished_at: OnceLock<usize>,
}

impl<'a> Timer<'a> {
    pub(crate) fn new(
        budget: Budget,
        caller: &'a Context<'a>,
        progress: Progress,
        overrun: Overrun,
    ) -> Self {
        Self {
            budget,
            caller,
            progress,
            overrun,
            rounds: AtomicUsize::new(0),
            finished_at: OnceLock::new(),
        }
    }

    pub(crate) fn is_over(&self) -> bool {
        self.budget.left() <= 0.0 || self.caller.should_finish() || self.caller.check().is_err()
    }

    /// The rounds that the first booster had grown, if it was told to finish.
    pub(crate) fn finished_at(&self) -> Option<usize> {
        self.finished_at.get().copied()
    }
}

impl Observer for Timer<'_> {
    fn observe(&self, progress: &Progress) -> ControlFlow<()> {
        if progress.stage == "rounds" {
            self.rounds.store(progress.done, Ordering::Relaxed);
        }
        // A refusal leaves the caller's context cancelled, which `is_over` sees.
        _ = self.caller.report(self.progress);
        ControlFlow::Continue(())
    }

    fn cancels(&self) -> bool {
        match self.overrun {
            Overrun::Cancel => self.is_over(),
            Overrun::Finish if self.rounds.load(Ordering::Relaxed) > 0 => false,
            Overrun::Finish | Overrun::Allow => self.caller.check().is_err(),
        }
    }

    fn finishes(&self) -> bool {
        let finishes = self.overrun == Overrun::Finish && self.is_over();
        if finishes {
            self.finished_at.get_or_init(|| self.rounds.load(Ordering::Relaxed));
        }
        finishes
    }
}
