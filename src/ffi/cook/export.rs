//! Export to glTF and USD. A build without it has the function too, and refuses to export.

use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use std::ffi::c_char;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_export_options {
    pub struct_size: u32,
    /// Leave extracted root motion out, instead of putting it back on the root joints.
    pub in_place: ls_bool,
    /// Write only the clips of this name, in which * stands for any text. NULL writes all.
    pub clip: *const c_char,
    /// More clips, a project, retargeting and the warning callback, as for ls_cook. May be NULL.
    pub sources: *const ls_cook_options,
    /// A loaded rig to write instead of an input file, or NULL.
    pub rig: *const ls_rig,
}

growable!(ls_export_options {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_export_options_init(options: *mut ls_export_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

/// Writes the skeleton, meshes and clips of any file, package or project to `output`, whose name ends in .glb, .gltf
/// or .usda. Clips are retargeted and edited as ls_cook would, but not compressed. The old file is replaced whole or
/// not at all. `input` is NULL if the options have a rig.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_export(
    input: *const c_char,
    output: *const c_char,
    options: *const ls_export_options,
) -> ls_status {
    // SAFETY: the strings are NULL or NUL-terminated, each struct is NULL or readable for its `struct_size`, and the
    // rig is NULL or a live handle.
    guard(|| unsafe { run(input, output, &sized::read_options(options)?) })
}

#[cfg(not(feature = "export"))]
unsafe fn run(_: *const c_char, _: *const c_char, _: &ls_export_options) -> crate::Result<()> {
    Err(crate::Error::Unsupported("export is not built in: build Lissom with its `export` feature".into()))
}

/// # Safety
/// As for [`ls_export`].
#[cfg(feature = "export")]
unsafe fn run(input: *const c_char, output: *const c_char, host: &ls_export_options) -> crate::Result<()> {
    use crate::export::{ExportOptions, export, write};
    use crate::ffi::arguments::{optional_text, text};

    // SAFETY: the caller meets this function's `# Safety` conditions.
    let (input, output, clip, rig, (sources, load)) = unsafe {
        let sources = sized::read_options(host.sources)?.checked()?;
        let (input, output) = (optional_text(input, "the input")?, text(output, "the output")?);
        (input, output, optional_text(host.clip, "clip")?, host.rig.as_ref(), sources)
    };
    let (options, warn) = (ExportOptions { in_place: host.in_place != 0, clip }, &mut |it| load.warn(it));
    match (input, rig) {
        (Some(input), None) => export(input, output.as_ref(), &sources, &options, warn),
        (None, Some(rig)) => write(rig, output.as_ref(), &options, warn),
        _ => Err(crate::Error::InvalidArgument { what: "the input", expected: "either a file or a rig" }),
    }
}
