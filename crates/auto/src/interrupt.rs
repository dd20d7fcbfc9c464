//! What Ctrl-C means while a search is under way.

use std::sync::atomic::{AtomicBool, Ordering};

use fitwright_core::Progress;

/// The stage under which a search reports its progress.
pub(crate) const CANDIDATES: &str = "candidates";

/// Lets a program's first interruption end a search with the models so far, while any other
/// interruption ends the program's work. An [`Observer`](fitwright_core::Observer) passes its calls on.
#[derive(Debug, Default)]
pub struct Interruption {
    is_searching: AtomicBool,
    is_asked: AtomicBool,
}

impl Interruption {
    /// What to tell the user when [`finish`](Self::finish) is accepted.
    pub const NOTE: &str = "note: finishing with the models so far; Ctrl-C again ends at once";

    /// Before any search or interruption.
    pub const fn new() -> Self {
        Self { is_searching: AtomicBool::new(false), is_asked: AtomicBool::new(false) }
    }

    /// Notes when a search starts and ends.
    pub fn observe(&self, progress: &Progress) {
        if progress.stage == CANDIDATES {
            self.is_searching.store(Some(progress.done) != progress.total, Ordering::SeqCst);
        }
    }

    /// Asks the search to finish. It is `false` if there is none, or it has been asked before.
    pub fn finish(&self) -> bool {
        self.is_searching.load(Ordering::SeqCst) && !self.is_asked.swap(true, Ordering::SeqCst)
    }

    /// The answer for [`finishes`](fitwright_core::Observer::finishes). Any fit after the search runs
    /// its full course.
    pub fn finishes(&self) -> bool {
        self.is_searching.load(Ordering::SeqCst) && self.is_asked.load(Ordering::SeqCst)
    }
}
