//! Refusing allocations that cannot fit.

use std::cell::Cell;
use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use crate::{Result, ensure};

/// The bytes that a Linux container may hold. It is granted more, and killed on touching them.
static CONTAINER_LIMIT: LazyLock<Option<usize>> = LazyLock::new(|| {
    let groups = std::fs::read_to_string("/proc/self/cgroup").ok()?;
    container_limit(Path::new("/sys/fs/cgroup"), &groups)
});

/// Below this, asking what the process already holds would cost more than the allocation.
const LARGE: usize = 16 << 20;

thread_local! {
    static IS_TRYING: Cell<bool> = const { Cell::new(false) };
}

/// Checks that an array with these dimensions, of `T`s, can be allocated.
///
/// Call it before any allocation that grows faster than the input, such as a Gram matrix or a
/// dense one-hot encoding. `what` names the array in the error.
///
/// # Errors
/// [`TooLarge`](crate::ErrorKind::TooLarge), with the size, if the system refuses that much, or it
/// would take the process over the limit of its container.
pub fn check_memory<T>(what: &str, dimensions: &[usize]) -> Result<()> {
    let cells = dimensions.iter().try_fold(1_usize, |cells, &d| cells.checked_mul(d));
    let bytes = cells.and_then(|cells| cells.checked_mul(size_of::<T>()));
    ensure!(
        bytes.is_some_and(|bytes| is_granted(bytes) && is_within_container(bytes)),
        TooLarge,
        "{what} of {} would need {}, which is more memory than can be had",
        dimensions.iter().map(usize::to_string).collect::<Vec<_>>().join(" × "),
        ByteSize(dimensions.iter().map(|&d| d as f64).product::<f64>() * size_of::<T>() as f64)
    );
    Ok(())
}

/// [`check_memory`] for work that has a size but no shape.
pub(crate) fn check_bytes(what: impl fmt::Display, bytes: usize) -> Result<()> {
    ensure!(
        is_granted(bytes) && is_within_container(bytes),
        TooLarge,
        "{what} would need {}, which is more memory than can be had",
        ByteSize(bytes as f64)
    );
    Ok(())
}

/// Whether this thread is inside [`check_memory`]'s trial allocation. A program whose allocator
/// treats failure as fatal must let that one fail.
pub fn is_trying_memory() -> bool {
    IS_TRYING.get()
}

fn is_granted(bytes: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    IS_TRYING.set(true);
    let is_granted = std::hint::black_box(&mut trial).try_reserve_exact(bytes).is_ok();
    // An allocation that nothing observes may be optimised into a success.
    std::hint::black_box(&mut trial);
    IS_TRYING.set(false);
    is_granted
}

fn is_within_container(bytes: usize) -> bool {
    let held = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
        line.trim().strip_suffix(" kB")?.parse::<usize>().ok()?.checked_mul(1024)
    };
    bytes < LARGE
        || CONTAINER_LIMIT.is_none_or(|limit| bytes <= limit.saturating_sub(held().unwrap_or(0)))
}

/// The least memory limit of the control groups that `groups` lists, in the form of
/// `/proc/self/cgroup`, and of all groups above them.
fn container_limit(mount: &Path, groups: &str) -> Option<usize> {
    let limit = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            v1 if v1.split(',').any(|name| name == "memory") => {
                (mount.join("memory"), "memory.limit_in_bytes")
            }
            _ => return None,
        };
        // A container may see only the part of its path that lies below its own mount.
        let read = |group: &Path| {
            std::fs::read_to_string(root.join(group).join(file)).ok()?.trim().parse().ok()
        };
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(read).min()
    };
    groups.lines().filter_map(limit).min()
}

/// A number of bytes, which prints in a unit that suits it, as in `1.5 GB` or `320.0 kB`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ByteSize(pub f64);

impl fmt::Display for ByteSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")].into_iter().find(|unit| self.0 >= unit.0) {
            Some((size, unit)) => write!(f, "{:.1} {unit}", self.0 / size),
            None => write!(f, "{} bytes", self.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{ByteSize, container_limit};

    #[test]
    fn the_least_limit_holds_in_either_version_and_at_any_depth() -> std::io::Result<()> {
        let mount = tempfile::tempdir()?;
        for (group, file, limit) in [
            ("pods", "memory.max", "700"),
            ("pods/web", "memory.max", "max"),
            ("memory", "memory.limit_in_bytes", "9000"),
            ("memory/jobs", "memory.limit_in_bytes", "500"),
            ("memory/jobs/7", "memory.limit_in_bytes", "600"),
        ] {
            std::fs::create_dir_all(mount.path().join(group))?;
            std::fs::write(mount.path().join(group).join(file), format!("{limit}\n"))?;
        }
        let limit = |groups| container_limit(mount.path(), groups);
        assert_eq!(limit("0::/pods/web\n"), Some(700));
        assert_eq!(limit("5:cpu:/pods\n4:memory:/jobs/7\n0::/\n"), Some(500));
        assert_eq!(limit("4:hugetlb,memory:/docker/unseen\n"), Some(9000));
        assert_eq!(limit("0::/other\n"), None);
        Ok(())
    }

    #[test]
    fn no_size_prints_as_zero() {
        let sizes = [12.0, 3.2e4, 4e7, 2.88e12].map(|bytes| ByteSize(bytes).to_string());
        assert_eq!(sizes, ["12 bytes", "32.0 kB", "40.0 MB", "2880.0 GB"]);
    }
}
