//! Makes running out of memory an error, where Rust's own collections would end the process.
//!
//! Allocations whose size the host chooses go through [`filled`] and [`reserved`], which are fallible. Any
//! other allocation that the host refuses is served by a fallback allocator (see `ffi/allocator`), and
//! [`fail_if_refused`] then undoes the work. That covers code which does not handle allocation failure.

use crate::error::{Error, Result};
use std::cell::Cell;

thread_local! {
    /// Whether the current allocation is fallible.
    static IS_FALLIBLE: Cell<bool> = const { Cell::new(false) };
    /// Whether the current allocation bypasses the host's allocator.
    static USES_SYSTEM_ALLOCATOR: Cell<bool> = const { Cell::new(false) };
    /// The total size of this thread's refused allocations that a fallback allocator served.
    static REFUSED_BYTES: Cell<usize> = const { Cell::new(0) };
}

/// An empty list with room for `count` items.
pub(crate) fn reserved<T>(count: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    IS_FALLIBLE.set(true);
    let outcome = list.try_reserve_exact(count);
    IS_FALLIBLE.set(false);
    outcome.map_err(|_| Error::OutOfMemory { bytes: count.saturating_mul(size_of::<T>()) })?;
    Ok(list)
}

pub(crate) fn filled<T>(count: usize, item: impl FnMut() -> T) -> Result<Box<[T]>> {
    let mut list = reserved(count)?;
    list.resize_with(count, item);
    Ok(list.into())
}

/// Runs `create`. If any of its allocations was refused, drops the result and returns `OutOfMemory`.
pub(crate) fn fail_if_refused<T>(create: impl FnOnce() -> Result<T>) -> Result<T> {
    let before = REFUSED_BYTES.get();
    let created = create();
    match REFUSED_BYTES.get().wrapping_sub(before) {
        0 => created,
        bytes => Err(Error::OutOfMemory { bytes }),
    }
}

/// Runs work whose allocations are never freed. They bypass the host's heap, which may be destroyed first.
pub(crate) fn process_lifetime<T>(work: impl FnOnce() -> T) -> T {
    with_system_allocator(true, work)
}

/// Runs work whose allocations bypass the host's allocator, or with `false` go to it again. The library's own
/// threads must bypass it.
pub(crate) fn with_system_allocator<T>(is_used: bool, work: impl FnOnce() -> T) -> T {
    let before = USES_SYSTEM_ALLOCATOR.replace(is_used);
    let made = work();
    USES_SYSTEM_ALLOCATOR.set(before);
    made
}

pub(crate) fn uses_system_allocator() -> bool {
    USES_SYSTEM_ALLOCATOR.get()
}

/// Records a refused allocation, and returns whether it is infallible and so needs a fallback allocator.
pub(crate) fn needs_fallback(bytes: usize) -> bool {
    let is_needed = !IS_FALLIBLE.get();
    REFUSED_BYTES.set(REFUSED_BYTES.get().wrapping_add(if is_needed { bytes } else { 0 }));
    is_needed
}
