//! The version of the header and of the library.

use crate::ffi::ls_bool;
use std::ffi::c_char;

/// The header's version.
pub const LS_VERSION_MAJOR: u32 = 0;
pub const LS_VERSION_MINOR: u32 = 1;
pub const LS_VERSION_PATCH: u32 = 0;
/// The header's version as one number, which every release raises.
pub const LS_VERSION: u32 = LS_VERSION_MAJOR * 1000000 + LS_VERSION_MINOR * 1000 + LS_VERSION_PATCH;

/// The LS_VERSION of the library that the program runs with.
#[unsafe(no_mangle)]
pub extern "C" fn ls_version() -> u32 {
    LS_VERSION
}

/// The library's version as text, such as "1.2.3". It lasts as long as the library is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn ls_version_string() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Pass LS_VERSION to check that the library has everything that this header declares. The ABI only grows,
/// and a patch release adds nothing to it.
#[unsafe(no_mangle)]
pub extern "C" fn ls_version_is_compatible(header_version: u32) -> ls_bool {
    (header_version / 1000 <= LS_VERSION / 1000).into()
}
