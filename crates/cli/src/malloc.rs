//! Two settings of glibc's allocator, whose defaults waste memory on large data. Elsewhere they do
//! nothing.
#![allow(unsafe_code)]

/// Under `ulimit -v`, lets all threads share one heap. Each would otherwise reserve 64 MB of the
/// limit for its own. It must be called before any thread starts.
pub(crate) fn spare_address_space() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: `getrlimit` writes only to `limit`, and `mallopt` takes plain numbers.
        unsafe {
            libc::getrlimit(libc::RLIMIT_AS, &raw mut limit);
            if limit.rlim_cur != libc::RLIM_INFINITY {
                libc::mallopt(libc::M_ARENA_MAX, 1);
            }
        }
    }
}

/// Gives every freed block of a megabyte or more back to the system. Blocks of up to 32 MB, such as
/// the columns of a table, would otherwise stay with the process beside what they were copied to.
pub(crate) fn return_freed_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes plain numbers, and no other thread is allocating yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
    }
}
