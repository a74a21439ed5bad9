//! Slots and event windows.

use super::builder::handover;
use super::graph::c_text;
use super::reading::report;
use super::{ls_animator, query_animator, with_animator};
use crate::animator::{Animator, Handover, PlayId, PlayOptions};
use crate::error::require_finite;
use crate::ffi::arguments::{optional_text, text};
use crate::ffi::sized::{self, Growable, growable};
use crate::ffi::*;
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// Identifies a play: one playback of a clip or montage in a slot. It is never zero, and stays valid across a
/// rollback and a graph swap until the play ends.
pub type ls_play_id = u32;

/// How a slot plays a clip or a montage.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_play_options {
    pub struct_size: u32,
    /// An ls_handover, for the blend-in. Default: LS_HANDOVER_FADE.
    pub how: u32,
    /// The blend-in time in seconds. Negative, the default, uses the slot's.
    pub blend_in: f64,
    /// The blend-out time in seconds, which ends when the clip does. Negative, the default, uses the slot's.
    pub blend_out: f64,
    /// The start time, in clip seconds from the start of its first section.
    pub start: f64,
    /// The playback rate. Negative plays in reverse. Default: 1.
    pub rate: f32,
    /// How many times it plays. Zero means until it is stopped. Default: 1.
    pub loop_count: u32,
}

growable!(ls_play_options {
    how: ls_handover::LS_HANDOVER_FADE as u32,
    blend_in: -1.0,
    blend_out: -1.0,
    rate: 1.0,
    loop_count: 1
});

/// The progress of a clip or montage that is playing in a slot.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_play_info {
    pub struct_size: u32,
    /// Its slot's layer.
    pub slot: u32,
    /// The name of its section or clip, borrowed from the graph.
    pub section: *const c_char,
    /// The name of the section that follows, or NULL.
    pub next_section: *const c_char,
    /// Seconds from its clip's start.
    pub time: f64,
    /// Seconds until its section ends, at its rate. Infinite while that is zero.
    pub seconds_left: f64,
    /// Its blend weight within the slot's layer.
    pub weight: f32,
    pub rate: f32,
    /// The loops that are left, including this one. Zero means that it loops until it is stopped.
    pub loop_count: u32,
    /// It has begun its final blend-out.
    pub is_blending_out: ls_bool,
}

growable!(ls_play_info {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_play_options_init(options: *mut ls_play_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_play_info_init(info: *mut ls_play_info, size: usize) {
    // SAFETY: `info` is NULL or writable for `size` bytes.
    unsafe { sized::init(info, size) }
}

/// `None` for a negative number of seconds, which asks for the default.
fn unless_negative(seconds: f64, what: &'static str) -> crate::Result<Option<f64>> {
    require_finite(seconds.is_finite(), what)?;
    Ok((seconds >= 0.0).then_some(seconds))
}

/// A handover whose seconds may be negative, which asks for `usual`.
fn handover_or(how: u32, seconds: f64, usual: f64) -> crate::Result<Handover> {
    handover(how, unless_negative(seconds, "the time to blend")?.unwrap_or(usual))
}

/// Plays a one-shot clip, a montage or a montage section in a slot, from the next tick. It interrupts
/// whatever the slot was playing. `slot` is what ls_graph_find_layer gives for the slot's name. The options
/// and `out` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_play_slot(
    animator: *mut ls_animator,
    slot: u32,
    name: *const c_char,
    options: *const ls_play_options,
    out: Option<&mut MaybeUninit<ls_play_id>>,
) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle; `name` is NULL or a string; `options` is NULL or readable for its
    // `struct_size`.
    unsafe {
        with_animator(animator, |animator| {
            let (name, given) = (text(name, "the name to play")?, sized::read_options(options)?);
            let usual = animator.graph().slot_blend_in(slot as usize)?;
            let options = PlayOptions {
                blend_in: Some(handover_or(given.how, given.blend_in, usual)?),
                blend_out: unless_negative(given.blend_out, "the time to blend out")?,
                rate: given.rate,
                start: given.start,
                loops: given.loop_count,
            };
            let PlayId(play) = animator.play_slot(slot as usize, name, &options)?;
            out.into_iter().for_each(|out| _ = out.write(play));
            Ok(())
        })
    }
}

/// The id of what a slot is playing, whether the host or a transition started it. Zero if the slot is idle.
#[unsafe(no_mangle)]
pub extern "C" fn ls_animator_slot_play(animator: Option<&ls_animator>, slot: u32) -> ls_play_id {
    query_animator(animator, 0, |animator| {
        animator.slot_play(slot as usize).ok().flatten().map_or(0, |play| play.0)
    })
}

/// Reads a play's section, time and weight. A play that has ended gives LS_ERROR_STALE_HANDLE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_get_play_info(
    animator: Option<&ls_animator>,
    play: ls_play_id,
    out: *mut ls_play_info,
) -> ls_status {
    let describe = |animator: &Animator| {
        let info = animator.play_info(PlayId(play))?;
        let name = |state: usize| c_text(&animator.graph().states[state].path);
        Ok(ls_play_info {
            slot: info.layer as u32,
            section: name(info.section),
            next_section: info.next.map_or(std::ptr::null(), name),
            time: info.time,
            seconds_left: info.seconds_left,
            weight: info.weight,
            rate: info.rate,
            loop_count: info.loops,
            is_blending_out: info.is_blending_out.into(),
            ..Growable::defaults()
        })
    };
    // SAFETY: `out` is NULL or writable for its `struct_size`.
    unsafe { report(animator, out, describe) }
}

/// Sets a play's rate and, unless `time` is negative, seeks it to that time in its clip. A play that is blending out
/// cannot seek.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_retime_play(
    animator: *mut ls_animator,
    play: ls_play_id,
    rate: f32,
    time: f64,
) -> ls_status {
    let retime = |animator: &mut Animator| {
        animator.retime_play(PlayId(play), rate, unless_negative(time, "the time")?)
    };
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, retime) }
}

/// Chooses the montage section that follows the current one. NULL ends the montage after the current section,
/// even if that section loops. It fails once the play has begun to blend out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_set_next_section(
    animator: *mut ls_animator,
    play: ls_play_id,
    section: *const c_char,
) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle; `section` is NULL or a string.
    unsafe {
        with_animator(animator, |animator| {
            animator.set_next_section(PlayId(play), optional_text(section, "the section")?)
        })
    }
}

/// Stops a play early, blending out over `seconds`; if that is negative, over the play's own blend-out time.
/// `how` is an ls_handover. For a play that has ended, and for zero, it does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_stop_play(
    animator: *mut ls_animator,
    play: ls_play_id,
    how: u32,
    seconds: f64,
) -> ls_status {
    let stop = |animator: &mut Animator| {
        let usual = animator.play_info(PlayId(play)).map_or(0.0, |info| info.blend_out);
        animator.stop_play(PlayId(play), Some(handover_or(how, seconds, usual)?))
    };
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, stop) }
}

/// Whether an event window is open in any layer. `id` is what ls_graph_find_event gives for its name. It is open
/// from the tick that reports its begin to the one that reports its end.
#[unsafe(no_mangle)]
pub extern "C" fn ls_animator_is_window_open(animator: Option<&ls_animator>, id: u32) -> ls_bool {
    query_animator(animator, 0, |animator| animator.is_window_open(id as usize).unwrap_or(false).into())
}
