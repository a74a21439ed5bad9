//! An emergency reserve: enough memory for a call to finish when the system allocator fails.
//!
//! Until then its pages are never touched, and cost address space only.

use std::alloc::Layout;
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::{Mutex, PoisonError};

/// Where linear memory is all there is, a reserve would be paid for in full.
const BYTES: usize = if cfg!(target_family = "wasm") { 1 << 18 } else { 8 << 20 };

struct Reserve(UnsafeCell<MaybeUninit<[u8; BYTES]>>);

// SAFETY: `USE` gives each part to one owner at a time.
unsafe impl Sync for Reserve {}

static RESERVE: Reserve = Reserve(UnsafeCell::new(MaybeUninit::uninit()));
/// The bytes given out, and the blocks among them that are live. It starts afresh when none is.
static USE: Mutex<(usize, usize)> = Mutex::new((0, 0));

pub(super) fn allocate(layout: Layout) -> *mut u8 {
    let (bytes, mut taken) =
        (RESERVE.0.get().cast::<u8>(), USE.lock().unwrap_or_else(PoisonError::into_inner));
    let start = taken.0.saturating_add(bytes.wrapping_add(taken.0).align_offset(layout.align()));
    if start.saturating_add(layout.size()) > BYTES {
        return std::ptr::null_mut();
    }
    *taken = (start + layout.size(), taken.1 + 1);
    bytes.wrapping_add(start)
}

pub(super) fn free() {
    let mut taken = USE.lock().unwrap_or_else(PoisonError::into_inner);
    *taken = if taken.1 == 1 { (0, 0) } else { (taken.0, taken.1 - 1) };
}
