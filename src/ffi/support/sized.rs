//! Structs that start with `struct_size`, and so can grow without breaking older programs.
//!
//! New fields go at the end. The ABI test forbids padding there, which an old size would cover.

use crate::error::require;
use crate::ffi::arguments::non_null;
use crate::{Error, Result};
use std::ops::Range;

// Defines `fields_of!`, which gives the bytes of each field of a struct.
include!(concat!(env!("OUT_DIR"), "/fields.rs"));
pub(in crate::ffi) use fields_of;

/// Larger than any struct will grow; a size above it is a struct that was never initialised.
const MOST_BYTES: usize = 4096;

/// # Safety
/// The type is `repr(C)`, starts with a `u32` size, and is valid for any bits that C can put in it.
pub(in crate::ffi) unsafe trait Growable: Copy {
    const NAME: &'static str;
    /// The bytes of each field.
    const FIELDS: &'static [Range<usize>];
    fn defaults() -> Self;
}

/// Implements [`Growable`], with defaults that are zero but for the fields given.
macro_rules! growable {
    ($name:ident { $($field:ident: $value:expr),* $(,)? }) => {
        // SAFETY: the offset is checked here, and the ABI's structs hold only numbers and nullable pointers.
        unsafe impl $crate::ffi::sized::Growable for $name {
            const NAME: &'static str = stringify!($name);
            const FIELDS: &'static [std::ops::Range<usize>] = $crate::ffi::sized::fields_of!($name);

            #[inline]
            #[allow(unused_variables, clippy::needless_update, reason = "some structs name every field")]
            fn defaults() -> Self {
                const { assert!(std::mem::offset_of!($name, struct_size) == 0) };
                // SAFETY: zero is a valid number and a valid nullable pointer.
                let zero = unsafe { std::mem::zeroed() };
                Self { struct_size: size_of::<Self>() as u32, $($field: $value,)* ..zero }
            }
        }
    };
}
pub(in crate::ffi) use growable;

/// The bytes of the field at `offset`, whose type `_field` gives.
pub(in crate::ffi) const fn field_bytes<T, F>(offset: usize, _field: fn(&T) -> &F) -> Range<usize> {
    offset..offset + size_of::<F>()
}

#[inline]
fn checked_size<T: Growable>(size: usize) -> Result<usize> {
    if size == size_of::<T>() { Ok(size) } else { checked_other_size(size, T::NAME, T::FIELDS) }
}

/// Checks the size of an older or newer version of a struct.
#[inline(never)]
fn checked_other_size(size: usize, name: &'static str, fields: &[Range<usize>]) -> Result<usize> {
    let is_plausible =
        (size_of::<u32>()..=MOST_BYTES).contains(&size) && size.is_multiple_of(size_of::<u32>());
    require(is_plausible, name, "filled by its _init function, which sets struct_size")?;
    let splits_a_field = fields.iter().any(|field| field.start < size && size < field.end);
    require(!splits_a_field, name, "given a struct_size that does not end inside a field")?;
    Ok(size)
}

/// # Safety
/// `target` is NULL or starts with a readable size.
#[inline]
pub(in crate::ffi) unsafe fn size_at<T: Growable>(target: *const T) -> Result<usize> {
    non_null((!target.is_null()).then_some(()), T::NAME)?;
    // SAFETY: the caller meets this function's `# Safety` conditions.
    checked_size::<T>(unsafe { target.cast::<u32>().read_unaligned() } as usize)
}

/// # Safety
/// `target` is writable for `size` bytes, which are at least four.
#[inline]
unsafe fn store<T: Growable>(target: *mut T, size: usize, value: &T) {
    // SAFETY: no write passes `size`, and no read passes the end of `value`.
    unsafe {
        if size == size_of::<T>() {
            target.write_unaligned(*value);
        } else {
            target.cast::<u8>().write_bytes(0, size);
            target.cast::<u8>().copy_from((&raw const *value).cast(), size.min(size_of::<T>()));
        }
        target.cast::<u32>().write_unaligned(size as u32);
    }
}

/// The body of every `ls_x_init`. A size that no struct has is recorded as zero, which every call refuses.
///
/// # Safety
/// `target` is NULL or writable for `size` bytes.
pub(in crate::ffi) unsafe fn init<T: Growable>(target: *mut T, size: usize) {
    if target.is_null() || size < size_of::<u32>() {
        return;
    }
    // SAFETY: the caller meets this function's `# Safety` conditions.
    unsafe {
        match checked_size::<T>(size) {
            Ok(size) => store(target, size, &T::defaults()),
            Err(_) => target.cast::<u32>().write_unaligned(0),
        }
    }
}

/// The host's struct, with defaults in the fields that its version lacks.
///
/// # Safety
/// `source` is NULL or readable for the size that it starts with.
#[inline]
pub(in crate::ffi) unsafe fn read<T: Growable>(source: *const T) -> Result<T> {
    // SAFETY: no read passes the struct's own size, and any bits are a valid `T`.
    unsafe {
        let size = size_at(source)?;
        if size == size_of::<T>() {
            return Ok(source.read_unaligned());
        }
        if (size_of::<T>()..size).any(|at| source.cast::<u8>().add(at).read() != 0) {
            return Err(Error::Unsupported(format!(
                "{} sets fields that this version of Lissom lacks",
                T::NAME
            )));
        }
        let mut value = T::defaults();
        (&raw mut value).cast::<u8>().copy_from(source.cast(), size.min(size_of::<T>()));
        Ok(value)
    }
}

/// As [`read`], where NULL means the defaults.
///
/// # Safety
/// As for [`read`].
#[inline]
pub(in crate::ffi) unsafe fn read_options<T: Growable>(source: *const T) -> Result<T> {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    if source.is_null() { Ok(T::defaults()) } else { unsafe { read(source) } }
}

/// An array of structs, whose stride is the size of the first.
///
/// # Safety
/// `first` is NULL or readable for `count` times the size that it starts with.
pub(in crate::ffi) unsafe fn read_all<T: Growable>(first: *const T, count: usize) -> Result<Vec<T>> {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    unsafe { read_each(first, count) }.collect()
}

/// As [`read_all`], without allocating.
///
/// # Safety
/// As for [`read_all`], while the iterator lasts.
pub(in crate::ffi) unsafe fn read_each<T: Growable>(
    first: *const T,
    count: usize,
) -> impl Iterator<Item = Result<T>> + Clone {
    // SAFETY: the array has `count` elements of the first one's size.
    (0..count).map(move |index| unsafe { read_element(first, size_at(first)?, index) })
}

/// One element of an array of structs of `stride` bytes.
///
/// # Safety
/// That element is readable.
#[inline]
pub(in crate::ffi) unsafe fn read_element<T: Growable>(
    first: *const T,
    stride: usize,
    index: usize,
) -> Result<T> {
    // SAFETY: the element lies within the array, and is read for no more than the stride.
    unsafe {
        let element = first.byte_add(index * stride);
        require(
            size_at(element)? == stride,
            T::NAME,
            "given the same struct_size in every element of an array",
        )?;
        read(element)
    }
}

/// A report that the host has made ready, checked before anything is changed.
pub(in crate::ffi) struct Report<T> {
    target: *mut T,
    size: usize,
}

impl<T: Growable> Report<T> {
    /// # Safety
    /// `target` is NULL or, while the report lasts, writable for the size that it starts with.
    #[inline]
    pub(in crate::ffi) unsafe fn new(target: *mut T) -> Result<Self> {
        // SAFETY: the caller meets this function's `# Safety` conditions.
        Ok(Self { target, size: unsafe { size_at(target) }? })
    }

    /// Fills as much as the host's version has.
    #[inline]
    pub(in crate::ffi) fn write(self, value: T) {
        // SAFETY: the caller of `new` guaranteed that `target` is writable for `size` bytes.
        unsafe { store(self.target, self.size, &value) }
    }
}
