//! Creating, driving and evaluating an animator.

use super::builder::{handover, phase};
use super::{ls_animator, ls_graph, with_animator, with_optional_stack};
use crate::RotationBlend;
use crate::animator::{Animator, AnimatorOptions, Warp};
use crate::ffi::arguments::{enum_from_c, non_null, shared, write_out_boxed};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use std::mem::MaybeUninit;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_animator_options {
    pub struct_size: u32,
    /// The most events in one tick, up to 4096. Default: 32.
    pub event_capacity: u32,
    /// An ls_rotation_blend, for two clips and for layers. The pose's own setting does not count.
    pub rotation_blend: u32,
    /// Keep the last two poses, for ls_animator_interpolate.
    pub keeps_poses: ls_bool,
    /// The host's world units in a metre, for root motion and warping. Default: 1.
    pub units_per_metre: f64,
}

growable!(ls_animator_options {
    event_capacity: AnimatorOptions::default().event_capacity as u32,
    units_per_metre: 1.0
});

/// Where a window of a layer's current state should leave the character.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_warp_desc {
    pub struct_size: u32,
    /// A layer that moves the root. Its state must play forwards, and not ping-pong.
    pub layer: u32,
    /// In the host's world, as the animator's location is.
    pub target: ls_root_transform,
    /// The most distance that steering may add over the window, in the host's units. It is spread evenly.
    pub max_shift: f32,
    /// The most radians that it may add. At zero the target's rotation is ignored.
    pub max_turn: f32,
    /// When steering starts, in seconds of the state's heaviest clip.
    pub start: f64,
    /// When the character should be at the target. In a loop it is the next such time.
    pub end: f64,
}

growable!(ls_warp_desc { target: crate::RootTransform::IDENTITY.into() });

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_options_init(options: *mut ls_animator_options, size: usize) {
    // SAFETY: the header's contract.
    unsafe { sized::init(options, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_warp_desc_init(desc: *mut ls_warp_desc, size: usize) {
    // SAFETY: the header's contract.
    unsafe { sized::init(desc, size) }
}

/// Creates an animator with each layer at the start of its first state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_create(
    graph: *const ls_graph,
    options: *const ls_animator_options,
    out: Option<&mut MaybeUninit<*mut ls_animator>>,
) -> ls_status {
    guard(|| {
        // SAFETY: the header's contract.
        let (graph, options) = unsafe { (shared(graph, "the graph")?, sized::read_options(options)?) };
        let options = AnimatorOptions {
            event_capacity: options.event_capacity as usize,
            units_per_metre: options.units_per_metre,
            rotation_blend: enum_from_c(
                options.rotation_blend,
                &[RotationBlend::Nlerp, RotationBlend::Slerp],
                "rotation_blend",
            )?,
            keeps_poses: options.keeps_poses != 0,
        };
        write_out_boxed(out, || Ok(ls_animator { animator: Animator::new(&graph, options)?.into() }))
    })
}

/// Not to be called from a callback of the stack that it is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_destroy(animator: *mut ls_animator) {
    // SAFETY: the header's contract; the host made it with `ls_animator_create`, and no call is using it.
    unsafe {
        if animator.as_ref().is_some_and(|handle| handle.animator.try_borrow_mut().is_ok()) {
            drop(Box::from_raw(animator));
        }
    }
}

/// Advances control by seconds times the rate: transitions, time, events and root motion. Negative seconds
/// play the clips backwards, while fades go on. LS_ERROR_EVENT_OVERFLOW changes nothing: tick in shorter steps.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_tick(animator: *mut ls_animator, seconds: f64) -> ls_status {
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, |animator| animator.tick(seconds)) }
}

/// Sets a pose, and the curves, to what the last tick left. Nothing in control depends on this call.
///
/// The stack may be NULL. If not, it is fed the clips' tags and, unless a group has claimed it, solved for
/// the time ticked since the last evaluation with a stack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_evaluate(
    animator: *mut ls_animator,
    pose: *mut ls_pose,
    constraints: *mut ls_constraints,
) -> ls_status {
    // SAFETY: the header's contract. The pose is borrowed only once the call is known not to be nested.
    unsafe {
        with_animator(animator, |animator| {
            with_optional_stack(constraints.as_ref(), |stack| {
                animator.evaluate(non_null(pose.as_mut(), "the pose")?, stack)
            })
        })
    }
}

/// Sets a pose, and the curves, between the last two ticks that were evaluated, constraints included:
/// exactly the earlier at 0, and exactly the later at 1. It needs keeps_poses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_interpolate(
    animator: *mut ls_animator,
    fraction: f32,
    pose: Option<&mut ls_pose>,
) -> ls_status {
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, |animator| animator.interpolate(fraction, non_null(pose, "the pose")?)) }
}

/// Puts a pose in place of the last one that was evaluated, for interpolation: one that the host or a group
/// has corrected since.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_keep_pose(
    animator: *mut ls_animator,
    pose: Option<&ls_pose>,
) -> ls_status {
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, |animator| animator.keep_pose(non_null(pose, "the pose")?)) }
}

/// Sets a bool parameter, for the ticks to come. Each setter refuses a parameter of another kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_set_bool(
    animator: *mut ls_animator,
    parameter: u32,
    value: ls_bool,
) -> ls_status {
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, |animator| animator.set_bool(parameter as usize, value != 0)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_set_int(
    animator: *mut ls_animator,
    parameter: u32,
    value: i32,
) -> ls_status {
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, |animator| animator.set_int(parameter as usize, value)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_set_float(
    animator: *mut ls_animator,
    parameter: u32,
    value: f32,
) -> ls_status {
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, |animator| animator.set_float(parameter as usize, value)) }
}

/// Sets a trigger. Every layer sees it in the next tick, and then it is gone, used or not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_fire(animator: *mut ls_animator, parameter: u32) -> ls_status {
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, |animator| animator.fire(parameter as usize)) }
}

/// Multiplies each tick's seconds. Zero pauses clips and fades; negative plays the clips backwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_set_rate(animator: *mut ls_animator, rate: f32) -> ls_status {
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, |animator| animator.set_rate(rate)) }
}

/// Makes the next tick enter a state by an ls_handover, in place of any transition of its layer. It starts
/// at a phase from 0 to 1, or if that is negative at the state's own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_play(
    animator: *mut ls_animator,
    state: u32,
    how: u32,
    seconds: f64,
    start: f64,
) -> ls_status {
    // SAFETY: the header's contract.
    unsafe {
        with_animator(animator, |animator| {
            animator.play(state as usize, handover(how, seconds)?, phase(start))
        })
    }
}

/// Moves a layer's current state, and all in step with it, to a time in its heaviest clip: wrapped if it
/// loops, and clamped otherwise. No event fires and the root does not move.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_seek(animator: *mut ls_animator, layer: u32, seconds: f64) -> ls_status {
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, |animator| animator.seek(layer as usize, seconds)) }
}

/// Says where the character stands in the host's world. Only warping depends on it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_set_location(
    animator: *mut ls_animator,
    location: Option<&ls_root_transform>,
) -> ls_status {
    // SAFETY: the header's contract.
    unsafe {
        with_animator(animator, |animator| {
            animator.set_location(&(*non_null(location, "the location")?).into())
        })
    }
}

/// Says which step the character really took in place of the last tick's, after collisions. Without this
/// call it took the whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_accept_root_motion(
    animator: *mut ls_animator,
    step: Option<&ls_root_transform>,
) -> ls_status {
    // SAFETY: the header's contract.
    unsafe {
        with_animator(animator, |animator| {
            animator.accept_root_motion(&(*non_null(step, "the step")?).into())
        })
    }
}

/// Steers root motion to a target, in place of any earlier warp. ls_animator_get_info says at once whether
/// the target can be reached.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_start_warp(
    animator: *mut ls_animator,
    desc: *const ls_warp_desc,
) -> ls_status {
    // SAFETY: the header's contract.
    unsafe {
        with_animator(animator, |animator| {
            let ls_warp_desc { layer, target, max_shift, max_turn, start, end, .. } = sized::read(desc)?;
            let warp = Warp::new(start, end, target.into(), max_shift.into());
            animator.start_warp(&Warp { layer: layer as usize, max_turn: max_turn.into(), ..warp })
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_cancel_warp(animator: *mut ls_animator) -> ls_status {
    let cancel = |animator: &mut Animator| {
        animator.cancel_warp();
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, cancel) }
}

/// Goes on in another graph, which may be for another rig. Parameters keep their values, and layers their
/// states and phases, where the names still exist; look indices up again. If the joints are the same, any
/// jump in the pose is inertialized over seconds. It allocates, and on failure keeps the old graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_swap_graph(
    animator: *mut ls_animator,
    graph: *const ls_graph,
    seconds: f64,
) -> ls_status {
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, |animator| animator.swap_graph(&shared(graph, "the graph")?, seconds)) }
}

/// As ls_animator_swap_graph, with its graph compiled for another rig. For many characters, compile it once
/// with ls_graph_for_rig.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_swap_rig(
    animator: *mut ls_animator,
    rig: *const ls_rig,
    seconds: f64,
) -> ls_status {
    // SAFETY: the header's contract.
    unsafe { with_animator(animator, |animator| animator.swap_rig(&shared(rig, "the rig")?, seconds)) }
}
