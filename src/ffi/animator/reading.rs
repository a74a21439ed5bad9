//! What can be read of an animator without advancing it.

use super::graph::c_text;
use super::{LS_NO_INDEX, ls_animator, ls_graph, query_animator, read_animator};
use crate::animator::{ActiveState, Animator, Event, EventKind, WarpStatus};
use crate::ffi::arguments::{copy_out, enum_to_c, indexed, write_out};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;

/// An animation event (a notify) that fired in a tick.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ls_event {
    /// Seconds from the tick's start.
    pub offset: f64,
    /// Its time in its clip.
    pub time: f64,
    /// Borrowed from the graph.
    pub name: *const c_char,
    /// What ls_graph_find_event gives for the name, or LS_NO_INDEX if a graph swap has removed the name.
    pub id: u32,
    /// The event's or window's payload. For LS_EVENT_SECTION and LS_EVENT_PLAY_END, the ls_play_id.
    pub value: f32,
    /// The layer and state that fired it. Both are LS_NO_INDEX for a window or play that a graph swap has
    /// ended.
    pub layer: u32,
    pub state: u32,
    /// The index for ls_graph_clip, or LS_NO_INDEX for entering or leaving a state.
    pub clip: u32,
    /// The state's weight, times its layer's.
    pub weight: f32,
    /// LS_EVENT flags. Later versions may add some.
    pub flags: u32,
    /// Zero.
    pub reserved: u32,
}

impl ls_event {
    pub(in crate::ffi) fn new(graph: &ls_graph, event: &Event) -> Self {
        Self {
            offset: event.offset,
            time: event.clip.map_or(0.0, |(_, time)| time),
            name: c_text(&graph.event_names[event.name]),
            id: if event.old_graph == 0 { event.name as u32 } else { LS_NO_INDEX },
            value: event.value,
            layer: event.layer as u32,
            state: event.state as u32,
            clip: event.clip.map_or(LS_NO_INDEX, |(clip, _)| clip as u32),
            weight: event.weight,
            flags: (u32::from(event.is_cosmetic) * LS_EVENT_COSMETIC)
                | (u32::from(event.is_reversed) * LS_EVENT_REVERSED)
                | (u32::from(event.is_fading_out) * LS_EVENT_FADING_OUT)
                | match event.kind {
                    EventKind::Moment => 0,
                    EventKind::WindowBegin => LS_EVENT_WINDOW_BEGIN,
                    EventKind::WindowEnd => LS_EVENT_WINDOW_END,
                    EventKind::WindowInterrupted => LS_EVENT_WINDOW_END | LS_EVENT_INTERRUPTED,
                    EventKind::Section => LS_EVENT_SECTION,
                    EventKind::PlayCompleted => LS_EVENT_PLAY_END,
                    EventKind::PlayInterrupted => LS_EVENT_PLAY_END | LS_EVENT_INTERRUPTED,
                },
            reserved: 0,
        }
    }
}

/// The event is cosmetic, so it may be dropped when the event buffer is full.
pub const LS_EVENT_COSMETIC: u32 = 1;
/// The clip was playing backwards when it crossed the event.
pub const LS_EVENT_REVERSED: u32 = 2;
/// The event comes from a state that is fading out.
pub const LS_EVENT_FADING_OUT: u32 = 4;
/// An event window (a notify state) has opened. Exactly one LS_EVENT_WINDOW_END will follow.
pub const LS_EVENT_WINDOW_BEGIN: u32 = 8;
/// An event window has closed.
pub const LS_EVENT_WINDOW_END: u32 = 16;
/// A montage section has begun. The event has the section's name.
pub const LS_EVENT_SECTION: u32 = 32;
/// A clip or montage in a slot has ended. The event has the slot's name, and fires once for each play.
pub const LS_EVENT_PLAY_END: u32 = 64;
/// The window or play has ended early. Without this flag, it has completed.
pub const LS_EVENT_INTERRUPTED: u32 = 128;

/// The status of motion warping.
#[repr(u32)]
pub enum ls_warp_status {
    /// None has been started.
    LS_WARP_IDLE = 0,
    /// The target can be reached within the bounds.
    LS_WARP_ON_COURSE = 1,
    /// The target cannot be reached. Warping goes on as far as the bounds allow.
    LS_WARP_OUT_OF_REACH = 2,
    /// The window has ended at the target.
    LS_WARP_REACHED = 3,
    /// The window has ended elsewhere.
    LS_WARP_MISSED = 4,
    /// The host cancelled it, or its state was left, moved by a seek or played backwards.
    LS_WARP_CANCELLED = 5,
}

/// An animator's status after its last tick.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_animator_info {
    pub struct_size: u32,
    pub rate: f32,
    /// The last location that was set, plus all root motion accepted since.
    pub location: ls_root_transform,
    /// An ls_warp_status.
    pub warp_status: u32,
    /// How far from its target the warp will end or has ended, in the host's units and in radians.
    pub warp_distance: f32,
    pub warp_angle: f32,
    /// An inertialization offset is still decaying.
    pub is_inertializing: ls_bool,
    /// A capture is recording and has not been truncated.
    pub is_capturing: ls_bool,
    pub tick_count: u64,
    /// The cosmetic events for which the last tick had no room.
    pub dropped_event_count: u64,
    /// The most bytes that ls_animator_save_state writes without a constraint stack, until the graph is swapped.
    /// With a stack, add the largest_state_size of its ls_constraints_info.
    pub largest_state_size: u64,
}

growable!(ls_animator_info {});

/// A state that is playing or fading out.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_active_state {
    pub struct_size: u32,
    pub layer: u32,
    pub state: u32,
    /// Its blend weight within the layer.
    pub weight: f32,
    pub layer_weight: f32,
    /// It is the layer's state, and not one that is fading out.
    pub is_current: ls_bool,
    /// A one-shot state has reached its end; any other has played through once.
    pub is_finished: ls_bool,
    /// Its path, borrowed from the graph.
    pub name: *const c_char,
    /// Seconds since it was entered.
    pub time: f64,
    /// The normalised time of its highest-weighted clip.
    pub phase: f64,
    /// How many times it has played through since it was entered.
    pub plays: f64,
    /// The state's playback rate, including all multipliers. A sync group's leader may override it.
    pub rate: f64,
    /// The factor by which stride warping scales the steps.
    pub stride: f32,
    /// The angle by which orientation warping turns the steps.
    pub warp_angle: f32,
}

growable!(ls_active_state {});

/// A clip that contributes to the pose.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_active_clip {
    pub struct_size: u32,
    pub layer: u32,
    pub state: u32,
    /// Its blend weight within its layer.
    pub weight: f32,
    /// The layer's weight, less the share of any empty state.
    pub layer_weight: f32,
    /// The index for ls_graph_clip.
    pub index: u32,
    /// Borrowed from the graph.
    pub clip: *const ls_clip,
    /// Seconds from the clip's start.
    pub time: f64,
}

growable!(ls_active_clip {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_info_init(info: *mut ls_animator_info, size: usize) {
    // SAFETY: `info` is NULL or writable for `size` bytes.
    unsafe { sized::init(info, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_active_state_init(state: *mut ls_active_state, size: usize) {
    // SAFETY: `state` is NULL or writable for `size` bytes.
    unsafe { sized::init(state, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_active_clip_init(clip: *mut ls_active_clip, size: usize) {
    // SAFETY: `clip` is NULL or writable for `size` bytes.
    unsafe { sized::init(clip, size) }
}

/// The animator's graph, borrowed until the graph is swapped or the animator destroyed.
#[unsafe(no_mangle)]
pub extern "C" fn ls_animator_graph(animator: Option<&ls_animator>) -> *const ls_graph {
    query_animator(animator, std::ptr::null(), |animator| Arc::as_ptr(animator.graph()))
}

/// The curve values from the last evaluation or interpolation. Borrowed until the next call that changes the
/// animator.
#[unsafe(no_mangle)]
pub extern "C" fn ls_animator_curves(animator: Option<&ls_animator>) -> *const ls_curves {
    query_animator(animator, std::ptr::null(), |animator| animator.curves())
}

/// A parameter's value, after any damping. A bool or trigger is 0 or 1.
#[unsafe(no_mangle)]
pub extern "C" fn ls_animator_parameter(
    animator: Option<&ls_animator>,
    parameter: u32,
    out: Option<&mut MaybeUninit<f64>>,
) -> ls_status {
    read_animator(animator, |animator| write_out(out, || animator.parameter(parameter as usize)))
}

/// The last tick's root motion delta, in the host's units and the character's local axes before the tick: new
/// transform = old transform * delta.
#[unsafe(no_mangle)]
pub extern "C" fn ls_animator_root_motion(
    animator: Option<&ls_animator>,
    out: Option<&mut MaybeUninit<ls_root_transform>>,
) -> ls_status {
    read_animator(animator, |animator| write_out(out, || Ok(animator.root_motion().into())))
}

/// The number of the last tick's events.
#[unsafe(no_mangle)]
pub extern "C" fn ls_animator_event_count(animator: Option<&ls_animator>) -> u32 {
    query_animator(animator, 0, |animator| animator.events().len() as u32)
}

/// Writes the last tick's events, in the order in which they happened.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_events(
    animator: Option<&ls_animator>,
    out: *mut ls_event,
    capacity: usize,
) -> ls_status {
    read_animator(animator, |animator| {
        let convert = |event| ls_event::new(animator.graph_of_event(event), event);
        // SAFETY: `out` is writable for `capacity` elements.
        unsafe { copy_out(out, capacity, animator.events().iter().map(convert), "events") }
    })
}

/// The body of an export that fills a report.
///
/// # Safety
/// As for [`Report::new`].
pub(super) unsafe fn report<T: Growable>(
    animator: Option<&ls_animator>,
    out: *mut T,
    make: impl FnOnce(&Animator) -> crate::Result<T>,
) -> ls_status {
    read_animator(animator, |animator| {
        // SAFETY: the caller guarantees that `out` is NULL or writable for its `struct_size`.
        unsafe { Report::new(out) }?.write(make(animator)?);
        Ok(())
    })
}

/// Reads the animator's location, motion warping status and counters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_get_info(
    animator: Option<&ls_animator>,
    out: *mut ls_animator_info,
) -> ls_status {
    let info = |animator: &Animator| {
        use WarpStatus::*;
        let warp = animator.warp_report();
        Ok(ls_animator_info {
            rate: animator.rate() as f32,
            location: animator.location().into(),
            warp_status: enum_to_c(warp.status, &[Idle, OnCourse, OutOfReach, Reached, Missed, Cancelled]),
            warp_distance: warp.distance as f32,
            warp_angle: warp.angle as f32,
            is_inertializing: animator.plan().is_inertializing().into(),
            is_capturing: animator.capture().is_some_and(|capture| !capture.is_cut_short()).into(),
            tick_count: animator.tick_count(),
            dropped_event_count: animator.dropped_events(),
            largest_state_size: animator.largest_state_size() as u64,
            ..Growable::defaults()
        })
    };
    // SAFETY: `out` is NULL or writable for its `struct_size`.
    unsafe { report(animator, out, info) }
}

fn describe(animator: &Animator, state: ActiveState) -> ls_active_state {
    ls_active_state {
        layer: state.layer as u32,
        state: state.state as u32,
        weight: state.weight,
        layer_weight: state.layer_weight,
        is_current: state.is_current.into(),
        is_finished: state.is_finished.into(),
        name: c_text(&animator.graph().states[state.state].path),
        time: state.time,
        phase: state.phase,
        plays: state.plays,
        rate: state.rate,
        stride: state.stride,
        warp_angle: state.warp_angle,
        ..Growable::defaults()
    }
}

/// Reads a layer's current state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_current_state(
    animator: Option<&ls_animator>,
    layer: u32,
    out: *mut ls_active_state,
) -> ls_status {
    // SAFETY: `out` is NULL or writable for its `struct_size`.
    unsafe {
        report(animator, out, |animator| Ok(describe(animator, animator.current_state(layer as usize)?)))
    }
}

/// The number of states that are playing or fading out: from one to four in each layer.
#[unsafe(no_mangle)]
pub extern "C" fn ls_animator_active_state_count(animator: Option<&ls_animator>) -> u32 {
    query_animator(animator, 0, |animator| animator.active_states().count() as u32)
}

/// Reads an active state. They are ordered from the bottom layer up, and in a layer from the oldest to the
/// current one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_active_state(
    animator: Option<&ls_animator>,
    index: u32,
    out: *mut ls_active_state,
) -> ls_status {
    let state = |animator: &Animator| {
        let (state, count) = (animator.active_states().nth(index as usize), animator.active_states().count());
        Ok(describe(animator, indexed(state, index, count, "active state")?))
    };
    // SAFETY: `out` is NULL or writable for its `struct_size`.
    unsafe { report(animator, out, state) }
}

/// The number of clips that an evaluation would sample. Clips with zero weight, or fully overridden by a
/// higher layer, are excluded.
#[unsafe(no_mangle)]
pub extern "C" fn ls_animator_active_clip_count(animator: Option<&ls_animator>) -> u32 {
    query_animator(animator, 0, |animator| animator.plan().clips().len() as u32)
}

/// Reads an active clip. They are ordered from the bottom layer up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_active_clip(
    animator: Option<&ls_animator>,
    index: u32,
    out: *mut ls_active_clip,
) -> ls_status {
    let clip = |animator: &Animator| {
        let (plan, at) = (animator.plan(), index as usize);
        let layer = plan.layers().iter().find(|layer| layer.clips.contains(&at));
        let (layer, planned) =
            indexed(layer.zip(plan.clips().get(at)), index, plan.clips().len(), "active clip")?;
        Ok(ls_active_clip {
            layer: layer.layer as u32,
            state: planned.state.into(),
            weight: planned.weight,
            layer_weight: layer.weight,
            index: planned.clip.into(),
            clip: Arc::as_ptr(&animator.graph().clips[usize::from(planned.clip)].clip),
            time: planned.time,
            ..Growable::defaults()
        })
    };
    // SAFETY: `out` is NULL or writable for its `struct_size`.
    unsafe { report(animator, out, clip) }
}
