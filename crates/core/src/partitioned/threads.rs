//! Workers that are threads of this process.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::Workers;
use crate::{ErrorKind, Result, bail, ensure};

/// Where the threads add up their numbers.
#[derive(Default)]
struct Exchange {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The sums under way, and how many workers are in them.
    partial: Vec<u64>,
    arrived: usize,
    /// The last finished sums, and how many there have been.
    sums: Arc<Vec<u64>>,
    finished: usize,
    has_lost_a_worker: bool,
}

impl Exchange {
    fn all_reduce(&self, count: usize, bytes: &mut [u8]) -> Result<()> {
        let numbers = bytes.as_chunks_mut::<8>().0;
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.arrived == 0 {
            state.partial = vec![0; numbers.len()];
        }
        ensure!(state.partial.len() == numbers.len(), Shape, "the workers are out of step");
        for (sum, number) in state.partial.iter_mut().zip(&*numbers) {
            *sum = sum.wrapping_add(u64::from_le_bytes(*number));
        }
        let awaited = state.finished + 1;
        state.arrived += 1;
        if state.arrived == count {
            state.sums = Arc::new(std::mem::take(&mut state.partial));
            (state.arrived, state.finished) = (0, awaited);
            self.changed.notify_all();
        }
        let is_waiting = |state: &mut State| state.finished < awaited && !state.has_lost_a_worker;
        let state =
            self.changed.wait_while(state, is_waiting).unwrap_or_else(PoisonError::into_inner);
        if state.finished < awaited {
            bail!(Cancelled, "another worker has stopped");
        }
        let sums = state.sums.clone();
        drop(state);
        numbers.iter_mut().zip(&*sums).for_each(|(number, sum)| *number = sum.to_le_bytes());
        Ok(())
    }
}

/// Wakes the other workers when one ends, even by a panic.
struct Member<'a>(&'a Exchange);

impl Drop for Member<'_> {
    fn drop(&mut self) {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner).has_lost_a_worker = true;
        self.0.changed.notify_all();
    }
}

impl Workers<'_> {
    /// Runs `work` as each of `count` workers, on threads of their own, and gives their results.
    /// It stands in for a cluster in tests.
    ///
    /// # Errors
    /// That of a worker that failed, which stops all the others.
    pub fn on_threads<R: Send>(
        count: usize,
        work: impl Fn(Workers<'_>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let exchange = Exchange::default();
        let all_reduce = |bytes: &mut [u8]| exchange.all_reduce(count, bytes);
        let run = |index: usize, _: Member<'_>| work(Workers::new(index, count, &all_reduce)?);
        let mut results: Vec<Result<R>> = std::thread::scope(|scope| {
            let start = |index| {
                let member = Member(&exchange);
                std::thread::Builder::new().spawn_scoped(scope, move || run(index, member))
            };
            let threads: Vec<_> = (0..count).map(start).collect();
            let join = |thread: std::io::Result<std::thread::ScopedJoinHandle<'_, _>>| {
                thread?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            threads.into_iter().map(join).collect()
        });
        // The cause comes before the errors that it caused.
        let is_cause =
            |result: &Result<R>| result.as_ref().is_err_and(|e| e.kind() != ErrorKind::Cancelled);
        if let Some(cause) = results.iter().position(is_cause) {
            results.swap(0, cause);
        }
        results.into_iter().collect()
    }
}
