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
    use crate::cook::{BuildSettings, CookOutputs, CookProgress, CookStage, cook};
    use crate::ffi::arguments::{enum_to_c, non_null, optional_text, text};
    use std::ops::ControlFlow;
    use std::path::PathBuf;

    const STAGES: [CookStage; 4] =
        [CookStage::Import, CookStage::Retarget, CookStage::Compress, CookStage::Database];

    // SAFETY: the caller guarantees that `path` is NULL or a C string.
    let path = |path, what| unsafe { optional_text(path, what) }.map(|path| path.map(PathBuf::from));
    // SAFETY: the caller meets this function's `# Safety` conditions.
    let (input, (mut options, load)) = unsafe { (text(input, "the input")?, host.checked()?) };
    let mut outputs = CookOutputs {
        package: path(output, "the output")?,
        depfile: path(host.depfile, "depfile")?,
        plot: path(host.plot_file, "plot_file")?,
    };
    let project;
    if outputs.package.take_if(|path| path.as_os_str().is_empty()).is_some() {
        project = BuildSettings::read(input, &options)?;
        let CookOutputs { package, depfile, plot } = project.outputs;
        crate::error::require(package.is_some(), "an empty output", "named by the project")?;
        outputs = CookOutputs { package, depfile: outputs.depfile.or(depfile), plot: outputs.plot.or(plot) };
        options.cache_folder = options.cache_folder.or(project.cache_folder.as_deref());
        options.threads = if options.threads == 0 { project.threads } else { options.threads };
    }
    if outputs.depfile.is_some() {
        non_null(outputs.package.as_ref(), "with a depfile, the output")?;
    }
    outputs.check()?;

    let progress = &mut |&CookProgress { stage, subject, done, total }: &CookProgress| {
        let (stage, subject) = (enum_to_c(stage, &STAGES), c_text(subject));
        // SAFETY: the host's own callback and pointer, with a string that outlasts the call.
        let goes_on = |callback: unsafe extern "C" fn(_, _, _, _, _) -> u32| unsafe {
            callback(host.progress_user, stage, subject.as_ptr(), done as u32, total as u32) != 0
        };
        if host.on_progress.is_none_or(goes_on) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let cooked = crate::memory::fail_if_refused(|| {
        cook(input, &options, &mut |warning| load.warn(warning), progress)
    })?;
    cooked.write_outputs(&outputs)?;
    let (table, clips) =
        (c_text(&cooked.report.to_string()), cooked.report.clips.iter().map(describe).collect());
    Ok(ls_cook_result { package: cooked.package, table, clips })
}

#[cfg(feature = "cook")]
impl ls_cook_options {
    /// Also returns the load options, which have the warning callback.
    ///
    /// # Safety
    /// As for [`run`]. The strings outlive the result.
    pub(super) unsafe fn checked<'a>(
        &self,
    ) -> Result<(crate::cook::CookOptions<'a>, crate::ffi::ls_load_options)> {
        use crate::cook::{CookOptions, Profile};
        use crate::ffi::arguments::{enum_from_c, optional_text, texts};

        const PROFILES: [Option<Profile>; 4] =
            [None, Some(Profile::Hero), Some(Profile::Standard), Some(Profile::Crowd)];

        crate::error::require(self.reserved == 0, "reserved", "zero")?;
        // SAFETY: the caller guarantees that `path` is NULL or a C string.
        let path =
            |path, what| unsafe { optional_text(path, what) }.map(|path| path.map(std::path::Path::new));
        // SAFETY: the caller meets this function's `# Safety` conditions.
        let (retarget_files, load, checked_load) = unsafe {
            let load = crate::ffi::sized::read_options(self.load)?;
            (texts(self.retarget_files, self.retarget_file_count, "retarget_files")?, load, load.checked()?)
        };
        // The host's allocator is promised only the threads that call Lissom, unless the host asks for more.
        let is_single = self.threads == 0 && crate::ffi::Heap::has_host();
        let options = CookOptions {
            load: checked_load,
            project: path(self.project_file, "project_file")?.map(Into::into),
            profile: enum_from_c(self.profile, &PROFILES, "the profile")?,
            retarget_files: retarget_files.into_iter().map(Into::into).collect(),
            joint_map: path(self.joint_map_file, "joint_map_file")?.map(Into::into),
            cache_folder: path(self.cache_folder, "cache_folder")?,
            threads: if is_single { 1 } else { self.threads as usize },
        };
        Ok((options, load))
    }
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
