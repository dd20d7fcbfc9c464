//! The one way that time is read.

// The standard clock panics on WebAssembly without WASI, so `clippy.toml` keeps it to this file.
#![allow(clippy::disallowed_types)]

use std::time::{Duration, Instant};

/// The time since it was started. Where the platform has no clock it stands at zero.
#[derive(Debug, Clone, Copy)]
pub struct Stopwatch(Option<Instant>);

impl Stopwatch {
    /// Whether the platform has a clock. `wasm32-unknown-unknown` has none.
    pub const RUNS: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

    /// Starts one now.
    pub fn start() -> Self {
        Self(Self::RUNS.then(Instant::now))
    }

    /// The time so far.
    pub fn elapsed(self) -> Duration {
        self.0.map_or(Duration::ZERO, |start| start.elapsed())
    }
}
