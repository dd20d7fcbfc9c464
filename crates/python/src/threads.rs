//! Running work on our own threads, with the GIL released and Ctrl-C heard.

use std::cell::LazyCell;
use std::ffi::c_int;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use fitwright::auto::Interruption;
use fitwright::core::{Observer, Stopwatch};
use fitwright::prelude::*;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::exception;

/// How often a waiting call looks for Ctrl-C and shows progress.
const POLL: Duration = Duration::from_millis(50);
/// More threads than this are surely a mistake, and might not start.
const MAX_THREADS: usize = 1024;

/// The number of threads where `n_jobs` is `None`. It is 0 until first asked for or set.
static DEFAULT_THREADS: AtomicUsize = AtomicUsize::new(0);
/// A pool for each process id and size. It is only locked with the GIL held, so never across a fork.
static POOLS: Mutex<Vec<(u32, Arc<ThreadPool>)>> = Mutex::new(Vec::new());

/// Where a call runs, and who is told of its progress.
#[derive(FromPyObject)]
pub(crate) struct Job(Option<isize>, Option<Py<PyAny>>);

/// The default [`Job`] as Python holds it, for unpickling.
pub(crate) type Unwatched = (Option<isize>, Option<bool>);

/// Watches one call.
struct Watcher {
    /// The progress that is yet to be shown, if any is wanted.
    latest: Option<Mutex<Option<Progress>>>,
    search: Interruption,
}

impl Observer for Watcher {
    fn observe(&self, progress: &Progress) -> ControlFlow<()> {
        self.search.observe(progress);
        if let Some(latest) = &self.latest {
            *latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(*progress);
        }
        ControlFlow::Continue(())
    }

    fn finishes(&self) -> bool {
        self.search.finishes()
    }
}

impl Watcher {
    /// Lets Ctrl-C end `auto`'s search with the models so far, instead of raising. Another soon after
    /// does raise, even in the next fit, so that a loop of fits can be stopped.
    fn absorb(&self, py: Python<'_>, raised: PyErr) -> PyResult<()> {
        const SOON: Duration = Duration::from_secs(2);
        static LAST: Mutex<Option<Stopwatch>> = Mutex::new(None);
        let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
        let is_repeated = last().is_some_and(|last| last.elapsed() < SOON);
        if is_repeated || !raised.is_instance_of::<PyKeyboardInterrupt>(py) || !self.search.finish()
        {
            return Err(raised);
        }
        *last() = Some(Stopwatch::start());
        let note = format!("{}\n", Interruption::NOTE);
        // With no standard error there is nobody to tell.
        _ = py.import("sys").and_then(|sys| sys.getattr("stderr")?.call_method1("write", (note,)));
        Ok(())
    }
}

impl Job {
    /// Runs `work` in the pool. If Python raises meanwhile, as on Ctrl-C, the work is cancelled.
    pub(crate) fn run<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Context<'_>) -> Result<R> + Send,
    ) -> PyResult<R> {
        self.run_in(py, &*pool(self.n_threads()).map_err(exception)?, &|_| Ok(()), work)
    }

    /// Threads for work that waits for other workers or for Dask. In a pool that is shared, it
    /// could keep the very work that it waits for from starting.
    pub(crate) fn own_pool(&self) -> PyResult<ThreadPool> {
        let pool = ThreadPoolBuilder::new().thread_name(|_| "fitwright-dask".to_owned());
        pool.num_threads(self.n_threads()).build().map_err(|error| exception(Error::other(error)))
    }

    /// Like [`run`](Self::run), in a given pool. The work is also cancelled if `check` raises.
    pub(crate) fn run_in<R: Send>(
        &self,
        py: Python<'_>,
        pool: &ThreadPool,
        check: &(dyn Fn(Python<'_>) -> PyResult<()> + Sync),
        work: impl FnOnce(&Context<'_>) -> Result<R> + Send,
    ) -> PyResult<R> {
        let watcher = Watcher {
            latest: self.1.as_ref().map(|_| Mutex::new(None)),
            search: Interruption::new(),
        };
        let cx = Context::observed_by(&watcher);
        let poll = |py: Python<'_>| {
            let latest = watcher.latest.as_ref();
            let progress =
                latest.and_then(|all| all.lock().unwrap_or_else(PoisonError::into_inner).take());
            let shown = self
                .1
                .as_ref()
                .zip(progress)
                .map(|(show, p)| show.call1(py, (p.stage, p.done, p.total, p.loss)));
            shown
                .transpose()
                .and_then(|_| py.check_signals())
                .or_else(|raised| watcher.absorb(py, raised))
                .and_then(|()| check(py))
        };
        let (mut outcome, mut raised) = (None, None);
        py.detach(|| {
            pool.in_place_scope(|scope| {
                // Nothing is sent: the channel closes when the work ends, even by a panic.
                let (running, ended) = sync_channel::<()>(0);
                scope.spawn(|_| {
                    outcome = Some(work(&cx));
                    drop(running);
                });
                while raised.is_none() && ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout)
                {
                    raised = Python::attach(poll).inspect_err(|_| cx.cancel()).err();
                }
            });
        });
        raised.map_or_else(|| poll(py), Err)?;
        outcome.expect("the scope waits for the work").map_err(exception)
    }

    /// Like [`run`](Self::run), but work on so few values that waking a thread would cost more
    /// is done on the spot.
    pub(crate) fn run_sized<R: Send>(
        &self,
        py: Python<'_>,
        n_values: usize,
        work: impl FnOnce(&Context<'_>) -> Result<R> + Send,
    ) -> PyResult<R> {
        const FEW_VALUES: usize = 512;
        match n_values <= FEW_VALUES && is_own_pool() {
            true => py.detach(|| work(&Context::new())).map_err(exception),
            false => self.run(py, work),
        }
    }

    /// As in scikit-learn, −1 is every processor, and −2 all but one.
    fn n_threads(&self) -> usize {
        match self.0 {
            None => default_threads(),
            Some(count @ 1..) => count.unsigned_abs().min(MAX_THREADS),
            Some(spare) => (n_processors() + 1).saturating_sub(spare.unsigned_abs()).max(1),
        }
    }
}

/// A fork leaves the child a pool with no threads, so each process makes its own.
fn pool(n_threads: usize) -> Result<Arc<ThreadPool>> {
    let (mut pools, process) =
        (POOLS.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    let suits = |(owner, pool): &&(u32, Arc<ThreadPool>)| {
        *owner == process && pool.current_num_threads() == n_threads
    };
    if let Some((_, pool)) = pools.iter().find(suits) {
        return Ok(pool.clone());
    }
    let pool =
        Arc::new(ThreadPoolBuilder::new().num_threads(n_threads).build().map_err(Error::other)?);
    pools.push((process, pool.clone()));
    Ok(pool)
}

/// Makes this thread a pool of one, so that its parallel loops never reach rayon's global pool,
/// which hangs after a fork. rayon never frees such a pool, so only the first few threads get one.
fn is_own_pool() -> bool {
    const MAX_CALLERS: usize = 256;
    static CALLERS: AtomicUsize = AtomicUsize::new(0);
    thread_local! {
        static IS_POOL: LazyCell<bool> = LazyCell::new(|| {
            let build = || ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
            CALLERS.fetch_add(1, Ordering::Relaxed) < MAX_CALLERS && build().map(std::mem::forget).is_ok()
        });
    }
    IS_POOL.with(|is_pool| **is_pool)
}

fn n_processors() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// joblib tells its worker processes their share through `OMP_NUM_THREADS`.
fn default_threads() -> usize {
    if DEFAULT_THREADS.load(Ordering::Relaxed) == 0 {
        let given = ["RAYON_NUM_THREADS", "OMP_NUM_THREADS"].into_iter();
        let mut given =
            given.filter_map(|name| std::env::var(name).ok()?.parse::<NonZeroUsize>().ok());
        DEFAULT_THREADS
            .store(given.next().map_or_else(n_processors, NonZeroUsize::get), Ordering::Relaxed);
    }
    DEFAULT_THREADS.load(Ordering::Relaxed).min(MAX_THREADS)
}

/// For threadpoolctl, which finds libraries by their C symbols.
#[allow(unsafe_code, reason = "no other library has a symbol with this prefix")]
#[unsafe(no_mangle)]
extern "C" fn fitwright_get_num_threads() -> c_int {
    default_threads() as c_int
}

/// For threadpoolctl.
#[allow(unsafe_code, reason = "no other library has a symbol with this prefix")]
#[unsafe(no_mangle)]
extern "C" fn fitwright_set_num_threads(count: c_int) {
    DEFAULT_THREADS.store(count.max(1) as usize, Ordering::Relaxed);
}
