//! The host's allocator, and the count of live bytes.

mod heap;
mod reserve;

pub use heap::Heap;

use super::sized::{self, Growable, Report, growable};
use super::{guard, ls_status};
use crate::error::require;
use crate::{Error, Result};
use std::ffi::c_void;

#[cfg(feature = "allocator")]
#[global_allocator]
static HEAP: Heap = Heap;

/// Allocates `size` bytes, never zero, aligned to `alignment`, a power of two. Returns NULL on failure.
pub type ls_allocate_callback =
    Option<unsafe extern "C" fn(user: *mut c_void, size: usize, alignment: usize) -> *mut c_void>;

/// Frees a block. It gets the size and alignment that the block was allocated with.
pub type ls_deallocate_callback =
    Option<unsafe extern "C" fn(user: *mut c_void, block: *mut c_void, size: usize, alignment: usize)>;

/// A custom allocator. Both functions may be called from any thread that calls Lissom, and must not call
/// Lissom themselves. Lissom's own threads call them only if ls_cook_options.threads is above 1.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_allocator {
    pub struct_size: u32,
    pub allocate: ls_allocate_callback,
    pub deallocate: ls_deallocate_callback,
    pub user: *mut c_void,
}

growable!(ls_allocator {});

/// The memory that Lissom holds, over all threads, from the host's allocator and the system's.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_memory_info {
    pub struct_size: u32,
    /// The sum of the sizes requested from the allocator.
    pub live_bytes: usize,
    pub live_blocks: usize,
    /// The highest value of live_bytes so far.
    pub peak_bytes: usize,
    /// How often the calling thread has allocated or freed. It wraps round.
    pub thread_calls: usize,
}

growable!(ls_memory_info {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_allocator_init(allocator: *mut ls_allocator, size: usize) {
    // SAFETY: `allocator` is NULL or writable for `size` bytes.
    unsafe { sized::init(allocator, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_memory_info_init(info: *mut ls_memory_info, size: usize) {
    // SAFETY: `info` is NULL or writable for `size` bytes.
    unsafe { sized::init(info, size) }
}

fn require_heap() -> Result<()> {
    let lacking = || Error::Unsupported("this build of Lissom lacks the feature `allocator`".into());
    cfg!(feature = "allocator").then_some(()).ok_or_else(lacking)
}

/// Installs an allocator for all later allocations; NULL restores the system's. The functions and the user
/// pointer are kept. It fails while any block from the previous custom allocator is live.
///
/// If an allocation fails, the call that is creating or loading returns LS_ERROR_OUT_OF_MEMORY. Until that
/// call returns it may fall back on the system allocator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_set_allocator(allocator: *const ls_allocator) -> ls_status {
    guard(|| {
        require_heap()?;
        // SAFETY: `allocator` is NULL or readable for its `struct_size`.
        let given = unsafe { sized::read_options(allocator) }?;
        let host = given.allocate.zip(given.deallocate);
        require(
            host.is_some() || allocator.is_null(),
            "an allocator",
            "given both an allocate and a deallocate function",
        )?;
        heap::set_host(host.map(|(allocate, deallocate)| heap::Host {
            allocate,
            deallocate,
            user: given.user,
        }))
    })
}

/// Reads the memory statistics. They exclude what the FBX parser, a C library, allocates during a load.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_memory_get_info(info: *mut ls_memory_info) -> ls_status {
    guard(|| {
        require_heap()?;
        // SAFETY: `info` is NULL or writable for its `struct_size`.
        unsafe { Report::new(info) }?.write(ls_memory_info {
            live_bytes: Heap::live_bytes(),
            live_blocks: Heap::live_blocks(),
            peak_bytes: Heap::peak_bytes(),
            thread_calls: Heap::thread_calls(),
            ..ls_memory_info::defaults()
        });
        Ok(())
    })
}
