//! Turns C arguments into checked Rust values.

use crate::error::require;
use crate::memory::fail_if_refused;
use crate::{Error, Pose, Result};
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::sync::Arc;

#[inline]
pub(in crate::ffi) fn non_null<T>(argument: Option<T>, what: &'static str) -> Result<T> {
    argument.ok_or_else(|| Error::NullArgument { what })
}

/// A pose that a call is to change. A callback of the stack that is solving it may only read it.
#[inline]
pub(in crate::ffi) fn writable<'a>(pose: Option<&'a mut Pose>, what: &'static str) -> Result<&'a mut Pose> {
    let pose = non_null(pose, what)?;
    let expected = "left unchanged while it is being solved: only a modifier or a chain solver may write it";
    require(!pose.is_read_only(), what, expected)?;
    Ok(pose)
}

/// Writes the result of `compute` to `out`. It runs only if `out` is not NULL, so failure changes nothing.
#[inline]
pub(in crate::ffi) fn write_out<T>(
    out: Option<&mut MaybeUninit<T>>,
    compute: impl FnOnce() -> Result<T>,
) -> Result<()> {
    non_null(out, "the output")?.write(compute()?);
    Ok(())
}

/// Writes a new boxed object to `out`. The host frees it with a `_destroy` function.
pub(in crate::ffi) fn write_out_boxed<T>(
    out: Option<&mut MaybeUninit<*mut T>>,
    create: impl FnOnce() -> Result<T>,
) -> Result<()> {
    write_out(out, || fail_if_refused(|| create().map(Box::new)).map(Box::into_raw))
}

/// Writes a new counted reference to `out`. The host drops it with [`release`].
pub(in crate::ffi) fn write_out_shared<T>(
    out: Option<&mut MaybeUninit<*mut T>>,
    create: impl FnOnce() -> Result<Arc<T>>,
) -> Result<()> {
    write_out(out, || Ok(Arc::into_raw(fail_if_refused(create)?).cast_mut()))
}

/// Another reference to a shared handle.
///
/// # Safety
/// `handle` is NULL or points into a live `Arc`.
pub(in crate::ffi) unsafe fn shared<T>(handle: *const T, what: &'static str) -> Result<Arc<T>> {
    non_null((!handle.is_null()).then_some(()), what)?;
    // SAFETY: the `Arc` is live, and the new owner gets a count of its own.
    unsafe {
        Arc::increment_strong_count(handle);
        Ok(Arc::from_raw(handle))
    }
}

/// # Safety
/// As for [`shared`].
pub(in crate::ffi) unsafe fn retain<T>(handle: *const T) -> *mut T {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    unsafe { shared(handle, "") }.map_or(std::ptr::null_mut(), |handle| Arc::into_raw(handle).cast_mut())
}

/// # Safety
/// `handle` is NULL or a reference that the host owns.
pub(in crate::ffi) unsafe fn release<T>(handle: *const T) {
    if !handle.is_null() {
        // SAFETY: the count given up is the host's own.
        drop(unsafe { Arc::from_raw(handle) });
    }
}

#[inline]
fn check_array<T>(data: *const T, count: usize, what: &'static str) -> Result<()> {
    non_null((!data.is_null()).then_some(()), what)?;
    require(data.is_aligned(), what, "aligned for its element type")?;
    require(count <= isize::MAX as usize / size_of::<T>(), what, "small enough for the address space")
}

/// An array that may be NULL if it is empty.
///
/// # Safety
/// `data` is NULL or readable for `count` elements throughout `'a`.
#[inline]
pub(in crate::ffi) unsafe fn array<'a, T>(
    data: *const T,
    count: usize,
    what: &'static str,
) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(data, count, what)?;
    // SAFETY: null, alignment and size are checked above; the caller guarantees that the memory is valid.
    Ok(unsafe { std::slice::from_raw_parts(data, count) })
}

/// The first `needed` elements of the host's buffer, to be written and never read.
///
/// # Safety
/// `data` is NULL or writable for `capacity` elements throughout `'a`, and `T` is plain numbers.
#[inline]
pub(in crate::ffi) unsafe fn buffer<'a, T>(
    data: *mut T,
    capacity: usize,
    needed: usize,
    what: &'static str,
) -> Result<&'a mut [T]> {
    if needed == 0 {
        return Ok(&mut []);
    }
    check_array(data, needed, "the buffer")?;
    if capacity < needed {
        return Err(Error::BufferTooSmall { what, needed, capacity });
    }
    // SAFETY: null, alignment and size are checked above; the caller guarantees that the memory is valid.
    Ok(unsafe { std::slice::from_raw_parts_mut(data, needed) })
}

/// Writes all of `items` to the host's buffer, or none.
///
/// # Safety
/// As for [`buffer`].
pub(in crate::ffi) unsafe fn copy_out<T>(
    data: *mut T,
    capacity: usize,
    items: impl Iterator<Item = T> + Clone,
    what: &'static str,
) -> Result<()> {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    let out = unsafe { buffer(data.cast::<MaybeUninit<T>>(), capacity, items.clone().count(), what) }?;
    out.iter_mut().zip(items).for_each(|(out, item)| *out = MaybeUninit::new(item));
    Ok(())
}

/// # Safety
/// `text` is NULL or a NUL-terminated string that lasts throughout `'a`.
pub(in crate::ffi) unsafe fn optional_text<'a>(
    text: *const c_char,
    what: &'static str,
) -> Result<Option<&'a str>> {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
    text.transpose().map_err(|_| Error::InvalidArgument { what, expected: "UTF-8" })
}

/// # Safety
/// As for [`optional_text`].
pub(in crate::ffi) unsafe fn text<'a>(text: *const c_char, what: &'static str) -> Result<&'a str> {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    non_null(unsafe { optional_text(text, what) }?, what)
}

/// # Safety
/// As for [`array`], and for [`text`] of each element.
pub(in crate::ffi) unsafe fn texts<'a>(
    list: *const *const c_char,
    count: usize,
    what: &'static str,
) -> Result<Vec<&'a str>> {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    unsafe { array(list, count, what)?.iter().map(|&item| text(item, what)).collect() }
}

/// Converts a C enum value, which is an index into `choices`.
#[inline]
pub(in crate::ffi) fn enum_from_c<T: Copy>(value: u32, choices: &[T], what: &'static str) -> Result<T> {
    let chosen = choices.get(value as usize).copied();
    chosen.ok_or_else(|| Error::InvalidArgument { what, expected: "one of its enum's values" })
}

/// The inverse of [`enum_from_c`].
pub(in crate::ffi) fn enum_to_c<T: PartialEq>(value: T, choices: &[T]) -> u32 {
    choices.iter().position(|choice| *choice == value).unwrap_or_default() as u32
}

/// The item at an index, or an error that gives the count.
pub(in crate::ffi) fn indexed<T>(item: Option<T>, index: u32, count: usize, what: &'static str) -> Result<T> {
    item.ok_or_else(|| Error::BadIndex { what, index: index as usize, count })
}
