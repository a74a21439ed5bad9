//! Counts calls of the allocator, for each thread, so that tests can run side by side.

use lissom::ffi::Heap;

#[cfg(not(feature = "allocator"))]
#[global_allocator]
static HEAP: Heap = Heap;

/// How many times `work` allocates or frees on this thread.
pub fn allocator_calls(work: impl FnOnce()) -> usize {
    let before = Heap::thread_calls();
    work();
    Heap::thread_calls() - before
}
