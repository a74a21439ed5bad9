//! The cooker. A build without it has these functions too, and refuses to cook.

mod export;
mod run;

pub use export::*;

use crate::ffi::arguments::{indexed, non_null};
use crate::ffi::sized::{self, Report, growable};
use crate::ffi::*;
use std::ffi::{CString, c_char, c_void};
use std::mem::MaybeUninit;

/// A compression preset: the largest error allowed against the source clip.
#[repr(u32)]
pub enum ls_cook_profile {
    /// What the project file says, or else standard.
    LS_COOK_PROFILE_DEFAULT = 0,
    /// 0.01 mm.
    LS_COOK_PROFILE_HERO = 1,
    /// 0.1 mm.
    LS_COOK_PROFILE_STANDARD = 2,
    /// 1 mm.
    LS_COOK_PROFILE_CROWD = 3,
}

/// The stage that a cook is in. Later versions may add more.
#[repr(u32)]
pub enum ls_cook_stage {
    LS_COOK_STAGE_IMPORT = 0,
    LS_COOK_STAGE_RETARGET = 1,
    /// Compressing and verifying.
    LS_COOK_STAGE_COMPRESS = 2,
    /// Building a motion matching database. It comes before compression.
    LS_COOK_STAGE_DATABASE = 3,
}

/// Reports how many files or clips of an ls_cook_stage are done. The subject string is valid during the call.
/// Returning false cancels the cook with LS_ERROR_CANCELLED.
pub type ls_cook_progress_callback = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        stage: u32,
        subject: *const c_char,
        done: u32,
        total: u32,
    ) -> ls_bool,
>;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_cook_options {
    pub struct_size: u32,
    /// An ls_cook_profile, for each clip to which the project gives none of its own.
    pub profile: u32,
    /// The most clips to process in parallel. Zero uses one thread for each processor, or 1 if the host has
    /// set an allocator. With 1, no thread is started. Otherwise the threads call the host's allocator, and
    /// end before the call returns.
    pub threads: u32,
    /// Zero.
    pub reserved: u32,
    /// How the sources are read, with more clip files and the warning callback; NULL for the defaults. Here a
    /// clip file that cannot be read is an error.
    pub load: *const ls_load_options,
    /// A project file, or NULL.
    pub project_file: *const c_char,
    /// Files of other rigs, whose clips are retargeted.
    pub retarget_files: *const *const c_char,
    pub retarget_file_count: usize,
    /// The joint map for retarget_files. NULL guesses it.
    pub joint_map_file: *const c_char,
    /// Where to keep intermediates for later cooks. NULL keeps none.
    pub cache_folder: *const c_char,
    /// Where to write a rule for Make or Ninja that lists every file that was read, or NULL.
    pub depfile: *const c_char,
    /// Where to write the report as an SVG picture, or NULL.
    pub plot_file: *const c_char,
    pub on_progress: ls_cook_progress_callback,
    pub progress_user: *mut c_void,
}

growable!(ls_cook_options {});

/// The compression report for one clip, measured by playing it against its source. Lengths are in metres
/// after placement, and the strings are borrowed from the result.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_cooked_clip {
    pub struct_size: u32,
    /// Whether it came from the cache.
    pub is_cached: ls_bool,
    /// Its total size in the package.
    pub bytes: u64,
    /// The time to decode one pose, on this machine.
    pub decode_seconds: f64,
    /// When the error is worst, in seconds from the clip's start.
    pub max_error_time: f64,
    pub name: *const c_char,
    /// The path of the joint with the worst error.
    pub max_error_joint: *const c_char,
    /// The important point on that joint, or an empty string for the joint's shell.
    pub max_error_point: *const c_char,
    /// The channels that kept their source's keys.
    pub raw_tracks: usize,
    pub max_error: f32,
    /// Its error tolerance, where the importance is 1.
    pub tolerance: f32,
    /// The most that the error moves a joint within a frame, beyond how far the source moves it.
    pub jitter: f32,
    /// The furthest that the error moves a planted foot along the ground; negative if none is found planted.
    pub foot_slide: f32,
    /// The jump that the error adds between the clip's end and its start; negative if it does not loop.
    pub seam: f32,
    /// The frames of packed keys.
    pub frames: u32,
}

growable!(ls_cooked_clip {});

/// The output of ls_cook: a package and its compression report.
pub struct ls_cook_result {
    pub(in crate::ffi) package: Vec<u8>,
    pub(in crate::ffi) table: CString,
    /// Each with the strings that it points to.
    pub(in crate::ffi) clips: Vec<(ls_cooked_clip, [CString; 3])>,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_cook_options_init(options: *mut ls_cook_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_cooked_clip_init(clip: *mut ls_cooked_clip, size: usize) {
    // SAFETY: `clip` is NULL or writable for `size` bytes.
    unsafe { sized::init(clip, size) }
}

/// Cooks a package: imports a rig's file, or a project file whose name ends in .cook, and compresses its
/// clips.
///
/// `output` is the path to write, which is replaced atomically. With NULL, the package is only returned in
/// the result. With "", the project's `output`, `depfile`, `plot`, `cache` and `jobs` statements supply what
/// the options leave out. `out` may be NULL.
///
/// If the host's allocator fails during a cook on the calling thread, the cook fails and writes no output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_cook(
    input: *const c_char,
    output: *const c_char,
    options: *const ls_cook_options,
    out: Option<&mut MaybeUninit<*mut ls_cook_result>>,
) -> ls_status {
    guard(|| {
        // SAFETY: the paths are NULL or C strings; `options` is NULL or initialised, with valid pointers.
        let result = unsafe { run::run(input, output, &sized::read_options(options)?) }?;
        if let Some(out) = out {
            out.write(Box::into_raw(Box::new(result)));
        }
        Ok(())
    })
}

/// Frees a cook's result.
#[unsafe(no_mangle)]
pub extern "C" fn ls_cook_result_destroy(result: Option<Box<ls_cook_result>>) {
    drop(result);
}

/// The package's bytes, borrowed from the result.
#[unsafe(no_mangle)]
pub extern "C" fn ls_cook_result_package(result: Option<&ls_cook_result>) -> *const u8 {
    result.map_or(std::ptr::null(), |result| result.package.as_ptr())
}

/// The package's size in bytes.
#[unsafe(no_mangle)]
pub extern "C" fn ls_cook_result_package_size(result: Option<&ls_cook_result>) -> usize {
    result.map_or(0, |result| result.package.len())
}

/// The report as the table that `lissom cook` prints, borrowed from the result.
#[unsafe(no_mangle)]
pub extern "C" fn ls_cook_result_table(result: Option<&ls_cook_result>) -> *const c_char {
    result.map_or(std::ptr::null(), |result| result.table.as_ptr())
}

/// The number of clips in the package.
#[unsafe(no_mangle)]
pub extern "C" fn ls_cook_result_clip_count(result: Option<&ls_cook_result>) -> u32 {
    result.map_or(0, |result| result.clips.len() as u32)
}

/// Reads the compression report for one clip.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_cook_result_clip(
    result: Option<&ls_cook_result>,
    index: u32,
    out: *mut ls_cooked_clip,
) -> ls_status {
    guard(|| {
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        let (clips, out) = (&non_null(result, "the result")?.clips, unsafe { Report::new(out) }?);
        out.write(indexed(clips.get(index as usize), index, clips.len(), "clip")?.0);
        Ok(())
    })
}
