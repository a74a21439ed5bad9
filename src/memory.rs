//! Makes running out of memory an error, where Rust's own collections would end the process.
//!
//! Memory whose size the host chooses is asked for by [`filled`] and [`reserved`], which can fail. All else
//! is served even when the host's allocator refuses (see `ffi/allocator`), and [`within_means`] then undoes
//! the work, so that code which knows nothing of failure is covered too.

use crate::error::{Error, Result};
use std::cell::Cell;

thread_local! {
    /// Whether the request under way can take no for an answer.
    static MAY_FAIL: Cell<bool> = const { Cell::new(false) };
    /// Whether the request under way is for something that is never freed.
    static IS_FOR_GOOD: Cell<bool> = const { Cell::new(false) };
    /// The bytes that this thread has been refused, and was served elsewhere.
    static OVERDRAWN: Cell<usize> = const { Cell::new(0) };
}

/// An empty list with room for `count` items.
pub(crate) fn reserved<T>(count: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    MAY_FAIL.set(true);
    let outcome = list.try_reserve_exact(count);
    MAY_FAIL.set(false);
    outcome.map_err(|_| Error::OutOfMemory { bytes: count.saturating_mul(size_of::<T>()) })?;
    Ok(list)
}

pub(crate) fn filled<T>(count: usize, item: impl FnMut() -> T) -> Result<Box<[T]>> {
    let mut list = reserved(count)?;
    list.resize_with(count, item);
    Ok(list.into())
}

/// What `create` gives, unless any of its memory was refused. Then it is dropped.
pub(crate) fn within_means<T>(create: impl FnOnce() -> Result<T>) -> Result<T> {
    let before = OVERDRAWN.get();
    let created = create();
    match OVERDRAWN.get().wrapping_sub(before) {
        0 => created,
        bytes => Err(Error::OutOfMemory { bytes }),
    }
}

/// Runs work whose memory lasts as long as the library, and so must not be the host's: its heap may go first.
pub(crate) fn for_good<T>(work: impl FnOnce() -> T) -> T {
    IS_FOR_GOOD.set(true);
    let made = work();
    IS_FOR_GOOD.set(false);
    made
}

pub(crate) fn is_for_good() -> bool {
    IS_FOR_GOOD.get()
}

/// Notes that a request was refused, and says whether it must be served all the same.
pub(crate) fn must_overdraw(bytes: usize) -> bool {
    let must = !MAY_FAIL.get();
    OVERDRAWN.set(OVERDRAWN.get().wrapping_add(if must { bytes } else { 0 }));
    must
}
