//! Clips: building them from arrays, reading them, and how they bind.

use crate::ffi::arguments::{
    array, buffer, copy_out, enum_from_c, indexed, non_null, release, retain, text, texts, write_out,
    write_out_shared,
};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use crate::{Binding, Clip, ClipBuilder, Error, Interpolation, Keys, Result, Rig};
use glam::{Quat, Vec3};
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// The property that a track animates.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum ls_channel {
    /// Three floats a key.
    LS_CHANNEL_TRANSLATION = 0,
    /// Four floats a key.
    LS_CHANNEL_ROTATION = 1,
    /// Three floats a key.
    LS_CHANNEL_SCALE = 2,
    /// One float a key.
    LS_CHANNEL_CURVE = 3,
}

/// How values are interpolated between keys.
#[repr(u32)]
pub enum ls_interpolation {
    /// Linearly; rotations by slerp along the short arc.
    LS_INTERPOLATION_LINEAR = 0,
    /// Each key holds until the next.
    LS_INTERPOLATION_STEP = 1,
}

/// The keys of one channel of one joint, or of one curve.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_track_desc {
    pub struct_size: u32,
    /// An ls_channel.
    pub channel: u32,
    /// An index into the clip's joint_paths. Unused by a curve.
    pub joint: u32,
    /// An ls_interpolation. Default: linear.
    pub interpolation: u32,
    /// A curve's name. Unused by the other channels.
    pub curve_name: *const c_char,
    /// Key times in seconds from any origin, never decreasing. With none, the track is constant and has one
    /// key.
    pub times: *const f64,
    pub time_count: usize,
    /// The keys' floats, key after key.
    pub values: *const f32,
    /// In floats.
    pub value_count: usize,
}

growable!(ls_track_desc {});

/// Describes a clip for ls_clip_build. Joints and channels without a track take the rest pose.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_clip_desc {
    pub struct_size: u32,
    /// Keep the given keys instead of packing them for the SIMD sampler. Exact keys are larger and slower.
    pub keep_exact_keys: ls_bool,
    pub name: *const c_char,
    /// The paths of the animated joints, in any order. Each drives the rig's joint with the same path.
    pub joint_paths: *const *const c_char,
    pub joint_count: usize,
    pub tracks: *const ls_track_desc,
    pub track_count: usize,
}

growable!(ls_clip_desc {});

/// How a clip's joints bind to a rig's.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_binding_info {
    pub struct_size: u32,
    /// Clip joints whose paths the rig lacks.
    pub unmatched_joint_count: u32,
    /// Rig joints for which the clip has no keys.
    pub undriven_joint_count: u32,
    /// No clip joint found a match.
    pub matches_nothing: ls_bool,
    /// The keys are packed for the SIMD sampler, rather than exact.
    pub is_packed: ls_bool,
    /// The size of the key data that sampling reads.
    pub key_bytes: u64,
}

growable!(ls_binding_info {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_track_desc_init(desc: *mut ls_track_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_desc_init(desc: *mut ls_clip_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_binding_info_init(info: *mut ls_binding_info, size: usize) {
    // SAFETY: `info` is NULL or writable for `size` bytes.
    unsafe { sized::init(info, size) }
}

/// # Safety
/// The track's arrays are readable for their counts.
unsafe fn keys<const WIDTH: usize, T>(
    track: &ls_track_desc,
    clip: &str,
    key: fn([f32; WIDTH]) -> T,
) -> Result<Keys<T>> {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    let (times, floats) = unsafe {
        (array(track.times, track.time_count, "times")?, array(track.values, track.value_count, "values")?)
    };
    let (values, []) = floats.as_chunks::<WIDTH>() else {
        let reason =
            format!("a track of joint {} has {} floats, at {WIDTH} a key", track.joint, floats.len());
        return Err(Error::MalformedClip { clip: clip.into(), reason });
    };
    let interpolation =
        enum_from_c(track.interpolation, &[Interpolation::Linear, Interpolation::Step], "interpolation")?;
    Ok(Keys::new(times, values.iter().copied().map(key).collect::<Vec<_>>())
        .with_interpolation(interpolation))
}

/// Builds a clip from your own keyframes. Its time 0 is its first key. Release it with ls_clip_release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_build(
    desc: *const ls_clip_desc,
    out: Option<&mut MaybeUninit<*mut ls_clip>>,
) -> ls_status {
    use ls_channel::*;
    const CHANNELS: [ls_channel; 4] =
        [LS_CHANNEL_TRANSLATION, LS_CHANNEL_ROTATION, LS_CHANNEL_SCALE, LS_CHANNEL_CURVE];
    // SAFETY: `desc` is NULL or initialised, and its strings and arrays are valid for their counts.
    let build = || unsafe {
        let desc = sized::read(desc)?;
        let name = text(desc.name, "the clip's name")?;
        let mut builder = ClipBuilder::new(name, &texts(desc.joint_paths, desc.joint_count, "joint_paths")?);
        for track in &sized::read_all(desc.tracks, desc.track_count)? {
            let joint = track.joint as usize;
            match enum_from_c(track.channel, &CHANNELS, "channel")? {
                LS_CHANNEL_TRANSLATION => builder.translations(joint, keys(track, name, Vec3::from_array)?),
                LS_CHANNEL_ROTATION => builder.rotations(joint, keys(track, name, Quat::from_array)?),
                LS_CHANNEL_SCALE => builder.scales(joint, keys(track, name, Vec3::from_array)?),
                LS_CHANNEL_CURVE => {
                    builder.curve(text(track.curve_name, "curve_name")?, keys(track, name, |[value]| value)?)
                }
            };
        }
        builder.keep_exact_keys(desc.keep_exact_keys != 0).build()
    };
    guard(|| write_out_shared(out, build))
}

/// Adds a reference, also to a borrowed clip, and returns it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_retain(clip: *const ls_clip) -> *mut ls_clip {
    // SAFETY: `clip` is NULL or a live handle.
    unsafe { retain(clip) }
}

/// Releases a reference. Do not call it on a borrowed clip.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_release(clip: *mut ls_clip) {
    // SAFETY: `clip` is NULL or a reference that the host owns and gives up.
    unsafe { release(clip) }
}

/// The name, borrowed from the clip. Unique among a rig's clips.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_name(clip: Option<&ls_clip>) -> *const c_char {
    clip.map_or(std::ptr::null(), |clip| clip.c_name().as_ptr())
}

/// Seconds from the first key to the last, over all channels and curves.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_duration(clip: Option<&ls_clip>) -> f64 {
    clip.map_or(0.0, Clip::duration)
}

/// The number of joints that the clip names. They need not be those of any rig.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_joint_count(clip: Option<&ls_clip>) -> u32 {
    clip.map_or(0, |clip| clip.joint_paths().len() as u32)
}

/// The path of one of the clip's own joints, borrowed from the clip.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_joint_path(
    clip: Option<&ls_clip>,
    joint: u32,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> ls_status {
    guard(|| {
        let clip = non_null(clip, "the clip")?;
        let path = clip.c_joint_path(joint as usize).map(CStr::as_ptr);
        write_out(out, || indexed(path, joint, clip.joint_paths().len(), "clip joint"))
    })
}

/// The number of named float curves. Blend shape weights are loaded as curves.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_curve_count(clip: Option<&ls_clip>) -> u32 {
    clip.map_or(0, |clip| clip.curve_names().len() as u32)
}

/// A curve's name, borrowed from the clip.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_curve_name(
    clip: Option<&ls_clip>,
    curve: u32,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> ls_status {
    guard(|| {
        let clip = non_null(clip, "the clip")?;
        let name = clip.c_curve_name(curve as usize).map(CStr::as_ptr);
        write_out(out, || indexed(name, curve, clip.curve_names().len(), "curve"))
    })
}

/// Finds the index of a curve.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_find_curve(
    clip: Option<&ls_clip>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `name` is NULL or a C string.
        let name = unsafe { text(name, "the curve's name") }?;
        write_out(out, || Ok(non_null(clip, "the clip")?.find_curve(name)? as u32))
    })
}

/// Writes every curve's value at a time in seconds, which is clamped to the clip.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_sample_curves(
    clip: Option<&ls_clip>,
    time: f64,
    out: *mut f32,
    capacity: usize,
) -> ls_status {
    guard(|| {
        let clip = non_null(clip, "the clip")?;
        // SAFETY: `out` is writable for `capacity` elements.
        clip.sample_curves(time, unsafe { buffer(out, capacity, clip.curve_names().len(), "curve values") }?)
    })
}

fn binding(clip: Option<&Clip>, rig: Option<&Rig>) -> Result<Arc<Binding>> {
    Ok(non_null(clip, "the clip")?.bind(non_null(rig, "the rig")?.skeleton()))
}

/// Reports how a clip's joints bind to a rig's. A clip binds to a rig once, in the first call that needs it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_binding_info(
    clip: Option<&ls_clip>,
    rig: Option<&ls_rig>,
    out: *mut ls_binding_info,
) -> ls_status {
    guard(|| {
        let binding = binding(clip, rig)?;
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        unsafe { Report::new(out) }?.write(ls_binding_info {
            unmatched_joint_count: binding.unmatched_clip_joints().count() as u32,
            undriven_joint_count: binding.undriven_rig_joints().count() as u32,
            matches_nothing: binding.matches_nothing().into(),
            is_packed: binding.is_packed().into(),
            key_bytes: binding.key_bytes() as u64,
            ..Growable::defaults()
        });
        Ok(())
    })
}

/// Writes the indices of the clip's joints that the rig lacks. ls_clip_binding_info gives their number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_unmatched_joints(
    clip: Option<&ls_clip>,
    rig: Option<&ls_rig>,
    out: *mut u32,
    capacity: usize,
) -> ls_status {
    // SAFETY: `out` is writable for `capacity` elements.
    guard(|| unsafe {
        copy_out(
            out,
            capacity,
            binding(clip, rig)?.unmatched_clip_joints().map(|joint| joint as u32),
            "joints",
        )
    })
}

/// Writes the indices of the rig's joints that the clip leaves at rest. ls_clip_binding_info gives their
/// number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_undriven_joints(
    clip: Option<&ls_clip>,
    rig: Option<&ls_rig>,
    out: *mut u32,
    capacity: usize,
) -> ls_status {
    // SAFETY: `out` is writable for `capacity` elements.
    guard(|| unsafe {
        copy_out(out, capacity, binding(clip, rig)?.undriven_rig_joints().map(|joint| joint as u32), "joints")
    })
}
