//! The global allocator: the host's if it has set one, and otherwise the system's.
//!
//! Rust ends the process when an ordinary allocation fails. So a request that is refused is served from the
//! next source in line, and `memory::fail_if_refused` fails the call that made it. A byte after each block
//! says which source to give it back to.

use super::reserve;
use crate::error::require;
use crate::{Result, memory};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock};

const FROM_SYSTEM: u8 = 0;
const FROM_HOST: u8 = 1;
const FROM_RESERVE: u8 = 2;

#[derive(Clone, Copy)]
pub(super) struct Host {
    pub(super) allocate: unsafe extern "C" fn(*mut c_void, usize, usize) -> *mut c_void,
    pub(super) deallocate: unsafe extern "C" fn(*mut c_void, *mut c_void, usize, usize),
    pub(super) user: *mut c_void,
}

// SAFETY: the header asks for functions that any thread may call.
unsafe impl Send for Host {}
// SAFETY: likewise.
unsafe impl Sync for Host {}

static HOST: RwLock<Option<Host>> = RwLock::new(None);
/// Spares the lock where there is no host.
static HAS_HOST: AtomicBool = AtomicBool::new(false);
static HOST_BLOCKS: AtomicUsize = AtomicUsize::new(0);
static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
static LIVE_BLOCKS: AtomicUsize = AtomicUsize::new(0);
static PEAK_BYTES: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static CALLS: Cell<usize> = const { Cell::new(0) };
}

pub(super) fn set_host(host: Option<Host>) -> Result<()> {
    let mut current = HOST.write().unwrap_or_else(PoisonError::into_inner);
    require(HOST_BLOCKS.load(Relaxed) == 0, "the allocator", "changed only when none of its blocks is live")?;
    *current = host;
    HAS_HOST.store(host.is_some(), Relaxed);
    Ok(())
}

/// The allocator that the feature `allocator` installs, and its counts.
pub struct Heap;

impl Heap {
    #[cfg(feature = "cook")]
    pub(in crate::ffi) fn has_host() -> bool {
        HAS_HOST.load(Relaxed)
    }

    pub fn live_bytes() -> usize {
        LIVE_BYTES.load(Relaxed)
    }

    pub fn live_blocks() -> usize {
        LIVE_BLOCKS.load(Relaxed)
    }

    pub fn peak_bytes() -> usize {
        PEAK_BYTES.load(Relaxed)
    }

    /// Starts the peak afresh from the bytes that are live.
    pub fn reset_peak() {
        PEAK_BYTES.store(Self::live_bytes(), Relaxed);
    }

    /// How often this thread has allocated or freed.
    pub fn thread_calls() -> usize {
        CALLS.get()
    }
}

#[inline(always)]
fn with_source_byte(size: usize, align: usize) -> Option<Layout> {
    Layout::from_size_align(size + 1, align).ok()
}

/// Adds to the counts, which wrap round to take away.
#[inline(always)]
fn count(bytes: isize, blocks: isize) {
    CALLS.set(CALLS.get().wrapping_add(1));
    LIVE_BLOCKS.fetch_add(blocks as usize, Relaxed);
    let live = LIVE_BYTES.fetch_add(bytes as usize, Relaxed).wrapping_add_signed(bytes);
    if live > PEAK_BYTES.load(Relaxed) {
        PEAK_BYTES.fetch_max(live, Relaxed);
    }
}

/// `None` if there is no host.
fn allocate_from_host(layout: Layout) -> Option<*mut u8> {
    let host = HOST.read().unwrap_or_else(PoisonError::into_inner);
    let Host { allocate, deallocate, user } = (*host)?;
    // SAFETY: the host set this callback to be called with `user`, from any thread.
    let block = unsafe { allocate(user, layout.size(), layout.align()) };
    if !block.addr().is_multiple_of(layout.align()) {
        // SAFETY: the host has just given it. A misaligned block would crash the kernels, so it is a refusal.
        unsafe { deallocate(user, block, layout.size(), layout.align()) };
        return Some(std::ptr::null_mut());
    }
    HOST_BLOCKS.fetch_add(usize::from(!block.is_null()), Relaxed);
    Some(block.cast())
}

#[inline(always)]
fn allocate(layout: Layout, is_zeroed: bool) -> *mut u8 {
    let Some(marked) = with_source_byte(layout.size(), layout.align()) else { return std::ptr::null_mut() };
    // SAFETY: the size is not zero.
    let from_system =
        || unsafe { if is_zeroed { System.alloc_zeroed(marked) } else { System.alloc(marked) } };
    let is_for_host = HAS_HOST.load(Relaxed) && !memory::uses_system_allocator();
    let (mut block, mut source) = match if is_for_host { allocate_from_host(marked) } else { None } {
        Some(block) => (block, FROM_HOST),
        None => (from_system(), FROM_SYSTEM),
    };
    if block.is_null() && memory::needs_fallback(marked.size()) {
        if source == FROM_HOST {
            (block, source) = (from_system(), FROM_SYSTEM);
        }
        if block.is_null() {
            (block, source) = (reserve::allocate(marked), FROM_RESERVE);
        }
    }
    if !block.is_null() {
        // SAFETY: the block has the size asked for and one byte more.
        unsafe {
            if is_zeroed && source != FROM_SYSTEM {
                block.write_bytes(0, layout.size());
            }
            block.add(layout.size()).write(source);
        }
        count(marked.size() as isize, 1);
    }
    block
}

// SAFETY: each block comes from one source with room for its source byte, and goes back to that source.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        allocate(layout, false)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        allocate(layout, true)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `allocate` returned the block, with this layout and a source byte.
        unsafe {
            let marked = Layout::from_size_align_unchecked(layout.size() + 1, layout.align());
            count(-(marked.size() as isize), -1);
            match block.add(layout.size()).read() {
                FROM_SYSTEM => System.dealloc(block, marked),
                FROM_RESERVE => reserve::free(),
                _ => {
                    if let Some(host) = &*HOST.read().unwrap_or_else(PoisonError::into_inner) {
                        (host.deallocate)(host.user, block.cast(), marked.size(), marked.align());
                        HOST_BLOCKS.fetch_sub(1, Relaxed);
                    }
                }
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `dealloc`; the caller promises that the new size is valid with this alignment.
        unsafe {
            let stays = !HAS_HOST.load(Relaxed) && block.add(layout.size()).read() == FROM_SYSTEM;
            if stays && with_source_byte(size, layout.align()).is_some() {
                let marked = Layout::from_size_align_unchecked(layout.size() + 1, layout.align());
                let resized = System.realloc(block, marked, size + 1);
                if !resized.is_null() {
                    resized.add(size).write(FROM_SYSTEM);
                    count(size as isize - layout.size() as isize, 0);
                    return resized;
                }
            }
            let moved = allocate(Layout::from_size_align_unchecked(size, layout.align()), false);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
