//! Clips made from clips: additive, with root motion, with events and markers.

use crate::error::require_finite;
use crate::ffi::arguments::{enum_from_c, indexed, non_null, text, write_out, write_out_shared};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use crate::{AdditiveReference, Clip, ClipEvent, Marker, Result, RootMode, RootTrack, RootTransform};
use glam::{Quat, Vec3};
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;

/// A rigid transform (rotation, then translation): a character's location, or a root motion delta in its
/// local axes before the move.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ls_root_transform {
    pub translation: ls_vec3,
    pub rotation: ls_quat,
}

impl From<RootTransform> for ls_root_transform {
    fn from(root: RootTransform) -> Self {
        Self { translation: root.translation.as_vec3().into(), rotation: root.rotation.as_quat().into() }
    }
}

impl From<ls_root_transform> for RootTransform {
    fn from(root: ls_root_transform) -> Self {
        Self {
            translation: Vec3::from(root.translation).as_dvec3(),
            rotation: Quat::from(root.rotation).as_dquat(),
        }
    }
}

/// The reference pose that is subtracted to make an additive clip.
#[repr(u32)]
pub enum ls_additive_reference {
    /// The rig's rest pose.
    LS_ADDITIVE_FROM_REST = 0,
    /// The reference clip's pose at a time.
    LS_ADDITIVE_FROM_FRAME = 1,
    /// The reference clip, stretched to the same duration.
    LS_ADDITIVE_FROM_CLIP = 2,
    /// Nothing is subtracted, because the keys are already deltas.
    LS_ADDITIVE_AS_GIVEN = 3,
}

/// Which part of a joint's motion is extracted as root motion.
#[repr(u32)]
pub enum ls_root_mode {
    /// Horizontal translation, and yaw.
    LS_ROOT_PLANAR = 0,
    /// Horizontal translation only. Use it for hips that sway or tumble.
    LS_ROOT_PLANAR_TRANSLATION = 1,
    /// All translation and rotation.
    LS_ROOT_FULL = 2,
    /// Horizontal translation and yaw derived from the hips, smoothed so that their sway and twist stay in the pose.
    /// The other modes do the same when their joint stands still while the hips travel.
    LS_ROOT_HIPS = 3,
}

pub(in crate::ffi) const ROOT_MODES: [RootMode; 4] =
    [RootMode::Planar, RootMode::PlanarTranslation, RootMode::Full, RootMode::Hips];

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_additive_options {
    pub struct_size: u32,
    /// An ls_additive_reference. Default: the rest pose.
    pub reference: u32,
    /// NULL means the clip itself.
    pub reference_clip: *const ls_clip,
    /// Seconds, for LS_ADDITIVE_FROM_FRAME.
    pub reference_time: f64,
}

growable!(ls_additive_options {});

/// An animation event or a sync marker of a clip.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_cue {
    pub struct_size: u32,
    /// For an event: whether it may be dropped when a tick's event buffer is full.
    pub is_cosmetic: ls_bool,
    /// For an event: a payload for the host.
    pub value: f32,
    /// In a cue that is read from a clip, the name is borrowed from that clip.
    pub name: *const c_char,
    /// Seconds from the clip's start.
    pub time: f64,
}

growable!(ls_cue {});

impl ls_cue {
    /// # Safety
    /// `name` is NULL or a C string.
    pub(in crate::ffi) unsafe fn event(&self) -> Result<ClipEvent> {
        // SAFETY: the caller guarantees that `self.name` is NULL or a C string.
        let name = unsafe { text(self.name, "the name of an event or marker") }?;
        Ok(ClipEvent {
            value: self.value,
            is_cosmetic: self.is_cosmetic != 0,
            ..ClipEvent::new(name, self.time)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_additive_options_init(options: *mut ls_additive_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_cue_init(cue: *mut ls_cue, size: usize) {
    // SAFETY: `cue` is NULL or writable for `size` bytes.
    unsafe { sized::init(cue, size) }
}

/// The body of an export that makes one clip from another.
pub(in crate::ffi) fn make_clip(
    clip: Option<&Clip>,
    out: Option<&mut MaybeUninit<*mut ls_clip>>,
    make: impl FnOnce(&Clip) -> Result<Arc<Clip>>,
) -> ls_status {
    guard(|| write_out_shared(out, || make(non_null(clip, "the clip")?)))
}

/// Makes a copy of a clip with another name. Release each clip that an ls_clip_make call returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_make_renamed(
    clip: Option<&ls_clip>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<*mut ls_clip>>,
) -> ls_status {
    // SAFETY: `name` is NULL or a C string.
    make_clip(clip, out, |clip| clip.with_name(unsafe { text(name, "the clip's name") }?))
}

/// Makes an additive clip by subtracting a reference: the translation minus the reference's, the reference's
/// inverse rotation times the rotation, and the ratio of the scales. Channels without keys are the identity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_make_additive(
    clip: Option<&ls_clip>,
    rig: Option<&ls_rig>,
    options: *const ls_additive_options,
    out: Option<&mut MaybeUninit<*mut ls_clip>>,
) -> ls_status {
    make_clip(clip, out, |clip| {
        // SAFETY: `options` is NULL or readable for its `struct_size`; `options.reference_clip` is NULL or a
        // live handle.
        let (options, other) = unsafe {
            let options = sized::read_options(options)?;
            (options, options.reference_clip.as_ref().unwrap_or(clip))
        };
        use AdditiveReference::{Clip, Frame, Given, Rest};
        let references = [Rest, Frame(other, options.reference_time), Clip(other), Given];
        clip.to_additive(
            non_null(rig, "the rig")?,
            enum_from_c(options.reference, &references, "the additive reference")?,
        )
    })
}

/// Whether a clip's keys are deltas, to be played only in an additive layer.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_is_additive(clip: Option<&ls_clip>) -> ls_bool {
    clip.is_some_and(Clip::is_additive).into()
}

/// Extracts root motion: makes a clip in which a joint's motion is moved from its keys to a root motion
/// track. `mode` is an ls_root_mode. LS_NO_JOINT selects the first joint. It fails if the clip already has
/// root motion.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_make_with_root_motion(
    clip: Option<&ls_clip>,
    rig: Option<&ls_rig>,
    joint: u32,
    mode: u32,
    out: Option<&mut MaybeUninit<*mut ls_clip>>,
) -> ls_status {
    make_clip(clip, out, |clip| {
        let joint = (joint != LS_NO_JOINT).then_some(joint as usize);
        clip.extract_root_motion(
            non_null(rig, "the rig")?,
            joint,
            enum_from_c(mode, &ROOT_MODES, "the root mode")?,
        )
    })
}

/// Makes a copy of an in-place clip with root motion at a constant velocity, in Y-up metres a second.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_make_with_travel(
    clip: Option<&ls_clip>,
    velocity: Option<&ls_vec3>,
    out: Option<&mut MaybeUninit<*mut ls_clip>>,
) -> ls_status {
    make_clip(clip, out, |clip| {
        let mut notes = clip.notes().clone();
        notes.root_motion =
            Some(RootTrack::steady((*non_null(velocity, "the velocity")?).into(), clip.duration())?);
        clip.with_notes(notes)
    })
}

/// Whether a clip has root motion.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_has_root_motion(clip: Option<&ls_clip>) -> ls_bool {
    clip.is_some_and(|clip| clip.notes().root_motion.is_some()).into()
}

/// The root motion delta, in Y-up metres, from one time in a clip to another. `wraps` counts the loops
/// between them, and is negative in reverse. A clip without root motion gives the identity.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_root_motion(
    clip: Option<&ls_clip>,
    from: f64,
    to: f64,
    wraps: i32,
    out: Option<&mut MaybeUninit<ls_root_transform>>,
) -> ls_status {
    guard(|| {
        let clip = non_null(clip, "the clip")?;
        require_finite(from.is_finite() && to.is_finite(), "the time")?;
        let step = clip
            .notes()
            .root_motion
            .as_ref()
            .map(|track| track.between(from, to, wraps.into(), clip.duration()));
        write_out(out, || Ok(step.unwrap_or_default().into()))
    })
}

/// Makes a copy of a clip with its events and sync markers replaced by these.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_make_with_cues(
    clip: Option<&ls_clip>,
    events: *const ls_cue,
    event_count: usize,
    markers: *const ls_cue,
    marker_count: usize,
    out: Option<&mut MaybeUninit<*mut ls_clip>>,
) -> ls_status {
    // SAFETY: both arrays hold their counts of initialised cues, whose names are NULL or C strings.
    make_clip(clip, out, |clip| unsafe {
        let read = |cues, count| sized::read_each::<ls_cue>(cues, count).map(|cue| cue?.event());
        let marker = |cue: Result<ClipEvent>| cue.map(|cue| Marker::new(cue.name, cue.time));
        let mut notes = clip.notes().clone();
        notes.events = read(events, event_count).collect::<Result<_>>()?;
        notes.markers = read(markers, marker_count).map(marker).collect::<Result<_>>()?;
        clip.with_notes(notes)
    })
}

/// The number of the clip's events.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_event_count(clip: Option<&ls_clip>) -> u32 {
    clip.map_or(0, |clip| clip.notes().events.len() as u32)
}

/// The number of the clip's sync markers.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_marker_count(clip: Option<&ls_clip>) -> u32 {
    clip.map_or(0, |clip| clip.notes().markers.len() as u32)
}

/// Reads one of a clip's events, which are in the order of their times.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_event(clip: Option<&ls_clip>, index: u32, out: *mut ls_cue) -> ls_status {
    guard(|| {
        let events = &non_null(clip, "the clip")?.notes().events;
        let event = indexed(events.get(index as usize), index, events.len(), "event")?;
        let (name, is_cosmetic) = (event.name.as_c_str().as_ptr(), event.is_cosmetic.into());
        let cue = ls_cue { name, is_cosmetic, value: event.value, time: event.time, ..Growable::defaults() };
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        unsafe { Report::new(out) }.map(|report| report.write(cue))
    })
}

/// Reads one of a clip's markers, which are in the order of their times.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_marker(clip: Option<&ls_clip>, index: u32, out: *mut ls_cue) -> ls_status {
    guard(|| {
        let markers = &non_null(clip, "the clip")?.notes().markers;
        let marker = indexed(markers.get(index as usize), index, markers.len(), "marker")?;
        let cue = ls_cue { name: marker.name.as_c_str().as_ptr(), time: marker.time, ..Growable::defaults() };
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        unsafe { Report::new(out) }.map(|report| report.write(cue))
    })
}
