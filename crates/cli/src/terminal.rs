//! Progress, messages and Ctrl-C.

use std::io::Write;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use fitwright::auto::Interruption;
use fitwright::prelude::*;
use indicatif::{ProgressBar, ProgressStyle};

/// The exit status that shells give to a command ended by Ctrl-C.
pub(crate) const INTERRUPTED: u8 = 130;

/// It draws on standard error, and only if that is a terminal.
static BAR: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::no_length);
static WRITING: AtomicBool = AtomicBool::new(false);
static INTERRUPT: LazyLock<Context<'static>> = LazyLock::new(Context::new);
static SEARCH: Interruption = Interruption::new();

/// Makes Ctrl-C and SIGTERM end the program within a second, but for the first Ctrl-C in `auto`.
pub(crate) fn handle_interrupts() -> Result<()> {
    #[cfg(unix)]
    {
        use signal_hook::consts::SIGTERM;
        let mut signals = signal_hook::iterator::Signals::new([SIGTERM])?;
        std::thread::Builder::new().stack_size(1 << 18).spawn(move || {
            if signals.forever().next().is_some() {
                stop(128 + SIGTERM);
            }
        })?;
    }
    let interrupt = || {
        if !SEARCH.finish() {
            stop(INTERRUPTED.into());
        }
        BAR.suspend(|| tell(Interruption::NOTE));
    };
    ctrlc::set_handler(interrupt).map_err(Error::other)
}

/// Exits, after a moment for a file that is being written to be finished or tidied away.
fn stop(status: i32) {
    const GRACE: Duration = Duration::from_millis(500);
    let start = fitwright::core::Stopwatch::start();
    INTERRUPT.cancel();
    while WRITING.load(Ordering::SeqCst) && start.elapsed() < GRACE {
        std::thread::sleep(GRACE / 100);
    }
    BAR.finish_and_clear();
    std::process::exit(status);
}

/// Runs something that writes a file through a temporary one. It can ask its context whether to
/// give up.
pub(crate) fn writing(write: impl FnOnce(&Context<'_>) -> Result<()>) -> Result<()> {
    WRITING.store(true, Ordering::SeqCst);
    let written = INTERRUPT.check().and_then(|()| write(&INTERRUPT));
    WRITING.store(false, Ordering::SeqCst);
    // The signal's own thread exits, with the status that belongs to that signal.
    while INTERRUPT.check().is_err() {
        std::thread::park();
    }
    written
}

/// Runs long work under a progress bar. The bar follows the first stage to report, until a
/// count of whole fits takes its place.
pub(crate) fn watching<R>(work: impl FnOnce(&Context<'_>) -> Result<R>) -> Result<R> {
    if !BAR.is_hidden() {
        let style = ProgressStyle::with_template("{spinner} {elapsed} {bar:30} {pos}/{len} {msg}");
        BAR.set_style(style.map_err(Error::other)?);
        BAR.enable_steady_tick(Duration::from_millis(100));
    }
    let watcher =
        Watcher { draws: !BAR.is_hidden(), first: OnceLock::new(), fits: OnceLock::new() };
    let result = work(&Context::observed_by(&watcher));
    BAR.finish_and_clear();
    result
}

struct Watcher {
    draws: bool,
    first: OnceLock<&'static str>,
    fits: OnceLock<&'static str>,
}

impl fitwright::core::Observer for Watcher {
    fn observe(&self, progress: &Progress) -> ControlFlow<()> {
        let stage = progress.stage;
        SEARCH.observe(progress);
        if stage == "fits" {
            self.fits.get_or_init(|| stage);
        }
        if self.draws
            && stage == *self.fits.get().unwrap_or_else(|| self.first.get_or_init(|| stage))
        {
            BAR.set_length(progress.total.unwrap_or(progress.done) as u64);
            BAR.set_position(progress.done as u64);
            BAR.set_message(stage);
        }
        ControlFlow::Continue(())
    }

    fn finishes(&self) -> bool {
        SEARCH.finishes()
    }
}

/// A line on standard output. Unlike `println!`, it does not panic on a closed pipe.
pub(crate) fn print(text: impl std::fmt::Display) -> Result<()> {
    Ok(writeln!(std::io::stdout().lock(), "{text}")?)
}

/// A line on standard error.
pub(crate) fn tell(text: &str) {
    // With standard error closed there is nobody left to tell.
    _ = writeln!(std::io::stderr().lock(), "{text}");
}
