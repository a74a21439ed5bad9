//! The most memory that was in use.

use lissom::ffi::Heap;

/// The most that `work` adds.
pub fn bytes(work: impl FnOnce()) -> usize {
    Heap::reset_peak();
    let before = Heap::live_bytes();
    work();
    Heap::peak_bytes() - before
}
