//! Asks the processor for memory ahead of its use. It does nothing on processors other than x86-64.

#![allow(unsafe_code, reason = "the prefetch instruction has no safe wrapper")]

/// Starts loading every cache line of a value.
#[inline(always)]
pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    prefetch_bytes(std::ptr::from_ref(value).cast(), size_of_val(value));
}

/// As [`prefetch`], through a pointer that may be null and is not dereferenced.
#[inline(always)]
pub(crate) fn prefetch_object<T>(object: *const T) {
    if !object.is_null() {
        prefetch_bytes(object.cast(), size_of::<T>());
    }
}

#[inline(always)]
fn prefetch_bytes(start: *const i8, bytes: usize) {
    for line in 0..bytes.div_ceil(64) {
        prefetch_line(start.wrapping_add(64 * line));
    }
    // The last byte may lie on one more line than the steps reach. An empty slice has no valid address.
    if bytes > 0 {
        prefetch_line(start.wrapping_add(bytes - 1));
    }
}

#[inline(always)]
fn prefetch_line(address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: x86-64 has SSE, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
    }
    let _ = address;
}
