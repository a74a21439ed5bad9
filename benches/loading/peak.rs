//! A global allocator that knows the most memory that was in use.

#![allow(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

struct Gauged;

#[global_allocator]
static ALLOCATOR: Gauged = Gauged;

thread_local! {
    /// The bytes in use, and their peak.
    static USE: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

fn count(change: isize) {
    let (now, peak) = USE.get();
    USE.set((now + change, peak.max(now + change)));
}

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Gauged {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size().cast_signed());
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-layout.size().cast_signed());
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size.cast_signed() - layout.size().cast_signed());
        // SAFETY: the caller's promise.
        unsafe { System.realloc(block, layout, size) }
    }
}

/// The most that `work` adds on this thread.
pub fn bytes(work: impl FnOnce()) -> isize {
    USE.set((0, 0));
    work();
    USE.get().1
}
