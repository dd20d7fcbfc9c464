//! Running out of memory is an error with a size, and not an abort.
//!
//! The library refuses what it can foresee. This catches the rest, in our code or a dependency's.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use fitwright::core::{ByteSize, is_trying_memory};

#[global_allocator]
static ALLOCATOR: Reporting = Reporting;

struct Reporting;

#[inline(always)]
fn checked(memory: *mut u8, size: usize) -> *mut u8 {
    if memory.is_null() && !is_trying_memory() {
        give_up(size);
    }
    memory
}

#[cold]
fn give_up(size: usize) -> ! {
    static IS_TOLD: AtomicBool = AtomicBool::new(false);
    // Standard error has no buffer, so writing to it allocates nothing.
    let mut out = std::io::stderr().lock();
    if !IS_TOLD.swap(true, Ordering::Relaxed) {
        let size = ByteSize(size as f64);
        _ = writeln!(
            out,
            "error: the work would need a further {size}, which is more memory than can be had"
        );
    }
    std::process::exit(1)
}

// SAFETY: every call goes to the system's allocator with its arguments unchanged, and its result
// is returned unchanged unless the process ends. Nothing here unwinds.
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` asks for.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for `alloc`.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as for `alloc`; `memory` came from `System`.
        checked(unsafe { System.realloc(memory, layout, size) }, size)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as for `realloc`.
        unsafe { System.dealloc(memory, layout) }
    }
}
