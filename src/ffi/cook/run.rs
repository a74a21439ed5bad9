//! The body of `ls_cook`, which depends on the build.

use crate::Result;
use crate::ffi::{ls_cook_options, ls_cook_result};
use std::ffi::c_char;

#[cfg(not(feature = "cook"))]
pub(super) unsafe fn run(_: *const c_char, _: *const c_char, _: &ls_cook_options) -> Result<ls_cook_result> {
    Err(crate::Error::Unsupported("the cooker is not built in: build Lissom with its `cook` feature".into()))
}

/// # Safety
/// Strings are NULL or NUL-terminated, and arrays and structs are readable for their sizes.
#[cfg(feature = "cook")]
pub(super) unsafe fn run(
    input: *const c_char,
    output: *const c_char,
    host: &ls_cook_options,
) -> Result<ls_cook_result> {
    use crate::cook::{CookOptions, CookProgress, CookStage, Profile, cook};
    use crate::ffi::arguments::{enum_from_c, enum_to_c, non_null, optional_text, text, texts};
    use std::ops::ControlFlow;
    use std::path::Path;

    const PROFILES: [Option<Profile>; 4] =
        [None, Some(Profile::Hero), Some(Profile::Standard), Some(Profile::Crowd)];
    const STAGES: [CookStage; 3] = [CookStage::Import, CookStage::Retarget, CookStage::Compress];

    crate::error::require(host.reserved == 0, "reserved", "zero")?;
    // SAFETY: the caller guarantees that `path` is NULL or a C string.
    let path = |path, what| unsafe { optional_text(path, what) }.map(|path| path.map(Path::new));
    // SAFETY: the caller meets this function's `# Safety` conditions.
    let (input, retarget_files, load, checked_load) = unsafe {
        let load = crate::ffi::sized::read_options(host.load)?;
        let files = texts(host.retarget_files, host.retarget_file_count, "retarget_files")?;
        (text(input, "the input")?, files, load, load.checked()?)
    };
    let options = CookOptions {
        load: checked_load,
        project: path(host.project_file, "project_file")?.map(Into::into),
        profile: enum_from_c(host.profile, &PROFILES, "the profile")?,
        retarget_files: retarget_files.into_iter().map(Into::into).collect(),
        joint_map: path(host.joint_map_file, "joint_map_file")?.map(Into::into),
        cache_folder: path(host.cache_folder, "cache_folder")?,
        threads: host.threads as usize,
    };
    let (output, plot) = (path(output, "the output")?, path(host.plot_file, "plot_file")?);
    let depfile = path(host.depfile, "depfile")?
        .map(|file| non_null(output, "with a depfile, the output").map(|it| (file, it)));
    let depfile = depfile.transpose()?;

    let progress = &mut |&CookProgress { stage, subject, done, total }: &CookProgress| {
        let (stage, subject) = (enum_to_c(stage, &STAGES), c_text(subject));
        // SAFETY: the host's own callback and pointer, with a string that outlasts the call.
        let goes_on = |callback: unsafe extern "C" fn(_, _, _, _, _) -> u32| unsafe {
            callback(host.progress_user, stage, subject.as_ptr(), done as u32, total as u32) != 0
        };
        if host.on_progress.is_none_or(goes_on) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let cooked = cook(input, &options, &mut |warning| load.warn(warning), progress)?;
    depfile.into_iter().try_for_each(|(path, package)| cooked.write_depfile(path, package))?;
    plot.into_iter().try_for_each(|path| cooked.write_plot(path))?;
    output.into_iter().try_for_each(|path| cooked.write(path))?;
    let (table, clips) =
        (c_text(&cooked.report.to_string()), cooked.report.clips.iter().map(describe).collect());
    Ok(ls_cook_result { package: cooked.package, table, clips })
}

#[cfg(feature = "cook")]
fn c_text(text: &str) -> std::ffi::CString {
    std::ffi::CString::new(text).unwrap_or_default()
}

#[cfg(feature = "cook")]
fn describe(clip: &crate::cook::ClipReport) -> (super::ls_cooked_clip, [std::ffi::CString; 3]) {
    let strings =
        [&clip.name, &clip.worst.joint, clip.worst.point.as_deref().unwrap_or_default()].map(c_text);
    let distance = |peak: &Option<crate::cook::Peak>| peak.as_ref().map_or(-1.0, |peak| peak.distance);
    let described = super::ls_cooked_clip {
        struct_size: 0,
        is_cached: clip.is_cached.into(),
        bytes: clip.bytes as u64,
        decode_seconds: clip.decode_time.as_secs_f64(),
        max_error_time: clip.worst.time,
        name: strings[0].as_ptr(),
        max_error_joint: strings[1].as_ptr(),
        max_error_point: strings[2].as_ptr(),
        raw_tracks: clip.raw_tracks,
        max_error: clip.worst.distance,
        tolerance: clip.tolerance,
        jitter: clip.jitter.distance,
        foot_slide: distance(&clip.foot_slide),
        seam: distance(&clip.seam),
        frames: clip.frames as u32,
    };
    (described, strings)
}
