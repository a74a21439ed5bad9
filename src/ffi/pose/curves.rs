//! Reading the blended values of float curves.

use crate::Curves;
use crate::ffi::arguments::{copy_out, indexed, non_null, text, write_out};
use crate::ffi::*;
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

/// The number of curves.
#[unsafe(no_mangle)]
pub extern "C" fn ls_curves_count(curves: Option<&ls_curves>) -> u32 {
    curves.map_or(0, |curves| curves.values().len() as u32)
}

/// One curve's name, valid for as long as the curves are.
#[unsafe(no_mangle)]
pub extern "C" fn ls_curves_name(
    curves: Option<&ls_curves>,
    curve: u32,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> ls_status {
    guard(|| {
        let curves: &Curves = non_null(curves, "the curves")?;
        write_out(out, || {
            indexed(curves.c_name(curve as usize).map(CStr::as_ptr), curve, curves.values().len(), "curve")
        })
    })
}

/// The index of the curve with this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_curves_find(
    curves: Option<&ls_curves>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `name` is NULL or a C string.
        let name = unsafe { text(name, "the curve's name") }?;
        write_out(out, || Ok(non_null(curves, "the curves")?.find(name)? as u32))
    })
}

/// Writes every curve's value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_curves_values(
    curves: Option<&ls_curves>,
    out: *mut f32,
    capacity: usize,
) -> ls_status {
    // SAFETY: `out` is writable for `capacity` elements.
    guard(|| unsafe {
        copy_out(out, capacity, non_null(curves, "the curves")?.values().iter().copied(), "curve values")
    })
}
