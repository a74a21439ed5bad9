//! Goals over spans of a clip's time.

use super::report::write_report;
use super::{ls_constraints, ls_tag_track, read_stack, with_stack};
use crate::Result;
use crate::constraints::{Tag, TagTrack};
use crate::ffi::arguments::{non_null, release, retain, write_out_shared};
use crate::ffi::sized::{self, Growable, growable};
use crate::ffi::*;
use std::mem::MaybeUninit;

/// A constraint tag: a goal that is active over a time range of a clip. Its phase runs from 0 to 1 over the
/// range.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_tag_desc {
    pub struct_size: u32,
    /// Seconds after start over which the weight rises. With none, the goal's own ease time softens it.
    pub ramp_in: f32,
    /// Seconds before end over which the weight falls.
    pub ramp_out: f32,
    pub goal: *const ls_goal_desc,
    /// Seconds from the clip's start.
    pub start: f64,
    /// Seconds from the clip's start. If it is before start, the range wraps round the end of the loop.
    pub end: f64,
}

growable!(ls_tag_desc {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_tag_desc_init(desc: *mut ls_tag_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

/// Builds a clip's constraint tags: IK goals that are active over time ranges of the clip. The track fits any
/// rig with the same joints as this one. Release it with ls_tag_track_release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_tag_track_build(
    rig: Option<&ls_rig>,
    clip: Option<&ls_clip>,
    descs: *const ls_tag_desc,
    count: usize,
    out: Option<&mut MaybeUninit<*mut ls_tag_track>>,
) -> ls_status {
    // SAFETY: `descs` holds `count` initialised tags, each with a valid goal descriptor.
    guard(|| unsafe {
        let tag = |&ls_tag_desc { ramp_in, ramp_out, goal, start, end, .. }| {
            Ok(Tag { goal: ls_goal_desc::read(goal)?, start, end, ramp_in, ramp_out })
        };
        let tags = sized::read_all(descs, count)?.iter().map(tag).collect::<Result<Vec<_>>>()?;
        write_out_shared(out, || TagTrack::new(non_null(rig, "the rig")?, non_null(clip, "the clip")?, &tags))
    })
}

/// Adds a reference, and returns the same handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_tag_track_retain(track: *const ls_tag_track) -> *mut ls_tag_track {
    // SAFETY: `track` is NULL or a live handle.
    unsafe { retain(track) }
}

/// Releases a reference. Tags that are still fading out are unaffected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_tag_track_release(track: *mut ls_tag_track) {
    // SAFETY: `track` is NULL or a reference that the host owns and gives up.
    unsafe { release(track) }
}

/// The track's id in reports. It is derived from the content, and is never zero.
#[unsafe(no_mangle)]
pub extern "C" fn ls_tag_track_id(track: Option<&ls_tag_track>) -> u64 {
    track.map_or(0, TagTrack::id)
}

/// The number of tags.
#[unsafe(no_mangle)]
pub extern "C" fn ls_tag_track_count(track: Option<&ls_tag_track>) -> u32 {
    track.map_or(0, |track| track.tags().len() as u32)
}

/// Activates a track's tags at a playhead's time, for the stack's next solve. `weight`, from 0 to 1, is the
/// clip's blend weight. A tag that is no longer fed fades out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_feed_tags(
    constraints: *mut ls_constraints,
    track: Option<&ls_tag_track>,
    playhead: Option<&ls_playhead>,
    weight: f32,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe {
        with_stack(constraints, |stack| {
            stack.feed_tags(non_null(track, "the tag track")?, non_null(playhead, "the playhead")?, weight)
        })
    }
}

/// As ls_constraints_feed_tags, at a time in seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_feed_tags_at(
    constraints: *mut ls_constraints,
    track: Option<&ls_tag_track>,
    time: f64,
    weight: f32,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe {
        with_stack(constraints, |stack| stack.feed_tags_at(non_null(track, "the tag track")?, time, weight))
    }
}

/// As ls_constraints_goal_report, for a tag. While the tag is neither fed nor fading, the report is all zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_tag_report(
    constraints: Option<&ls_constraints>,
    track: Option<&ls_tag_track>,
    index: u32,
    out: *mut ls_goal_report,
) -> ls_status {
    read_stack(constraints, |stack| {
        let report = stack.tag_report(non_null(track, "the tag track")?, index as usize)?;
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        unsafe { write_report(out, report.map_or_else(Growable::defaults, Into::into)) }
    })
}
