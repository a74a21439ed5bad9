//! Creating, driving and evaluating an animator.

use super::builder::{handover, phase};
use super::{ls_animator, ls_graph, with_animator, with_optional_stack};
use crate::RotationBlend;
use crate::animator::{Animator, AnimatorOptions, Warp};
use crate::ffi::arguments::{enum_from_c, non_null, shared, text, writable, write_out_boxed};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use std::ffi::c_char;
use std::mem::MaybeUninit;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_animator_options {
    pub struct_size: u32,
    /// The most events in one tick, up to 4096. Default: 32.
    pub event_capacity: u32,
    /// An ls_rotation_blend, for two-clip blends and for layers. The pose's own setting is ignored.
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

/// Motion warping: where the character should be at the end of a time window in a layer's current state.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_warp_desc {
    pub struct_size: u32,
    /// A layer that contributes root motion. Its state must play forwards, and not ping-pong.
    pub layer: u32,
    /// In the host's world, as the animator's location is.
    pub target: ls_root_transform,
    /// The largest translation that warping may add, in the host's units. It is spread evenly over the
    /// window.
    pub max_shift: f32,
    /// The largest rotation that it may add, in radians. At zero the target's rotation is ignored.
    pub max_turn: f32,
    /// When warping starts, in seconds of the state's highest-weighted clip.
    pub start: f64,
    /// When the character should be at the target. In a loop it is the next such time.
    pub end: f64,
}

growable!(ls_warp_desc { target: crate::RootTransform::IDENTITY.into() });

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_options_init(options: *mut ls_animator_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_warp_desc_init(desc: *mut ls_warp_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

/// Creates an animator, which runs a graph for one character. Each layer starts in its first state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_create(
    graph: *const ls_graph,
    options: *const ls_animator_options,
    out: Option<&mut MaybeUninit<*mut ls_animator>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `graph` is NULL or a live handle; `options` is NULL or readable for its `struct_size`.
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

/// Frees an animator. Do not call it from a callback of the constraint stack that the animator is solving.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_destroy(animator: *mut ls_animator) {
    // SAFETY: `animator` is NULL or from `ls_animator_create`, and is freed only if no call is using it.
    unsafe {
        if animator.as_ref().is_some_and(|handle| handle.animator.try_borrow_mut().is_ok()) {
            drop(Box::from_raw(animator));
        }
    }
}

/// Advances the state machines by seconds times the rate: takes transitions, advances clip time, and collects
/// events and root motion. It computes no pose; see ls_animator_evaluate. Negative seconds play the clips
/// backwards, while fades still go forwards. After LS_ERROR_EVENT_OVERFLOW nothing has changed, so tick again
/// in shorter steps.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_tick(animator: *mut ls_animator, seconds: f64) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, |animator| animator.tick(seconds)) }
}

/// Computes the pose and the curves for the last tick, by sampling and blending the active clips. It may be
/// skipped, for a character that is off screen, without affecting gameplay.
///
/// The constraint stack may be NULL. If given, it is fed the clips' tags and, unless a scheduler has claimed
/// it, is solved for the time ticked since the last evaluation with a stack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_evaluate(
    animator: *mut ls_animator,
    pose: *mut ls_pose,
    constraints: *mut ls_constraints,
) -> ls_status {
    // SAFETY: `animator`, `constraints` and `pose` are NULL or live handles. The pose is borrowed only once
    // the call is known not to be nested.
    unsafe {
        with_animator(animator, |animator| {
            with_optional_stack(constraints.as_ref(), |stack| {
                animator.evaluate(writable(pose.as_mut(), "the pose")?, stack)
            })
        })
    }
}

/// Feeds and solves the constraint stack, for a pose that ls_animator_evaluate has computed without one.
/// Splitting the two lets the host apply root motion, cast ground rays under this frame's feet, and edit the
/// pose in between.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_solve(
    animator: *mut ls_animator,
    pose: *mut ls_pose,
    constraints: *mut ls_constraints,
) -> ls_status {
    // SAFETY: `animator`, `constraints` and `pose` are NULL or live handles. The pose is borrowed only once
    // the call is known not to be nested.
    unsafe {
        with_animator(animator, |animator| {
            with_optional_stack(constraints.as_ref(), |stack| {
                animator.solve(writable(pose.as_mut(), "the pose")?, non_null(stack, "the constraint stack")?)
            })
        })
    }
}

/// Interpolates the pose and the curves between the last two evaluated ticks, constraints included, to render
/// between fixed time steps. 0 gives exactly the earlier, and 1 exactly the later. It needs keeps_poses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_interpolate(
    animator: *mut ls_animator,
    fraction: f32,
    pose: Option<&mut ls_pose>,
) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, |animator| animator.interpolate(fraction, writable(pose, "the pose")?)) }
}

/// Replaces the last evaluated pose that ls_animator_interpolate uses. Call it if the host or a scheduler has
/// modified the pose since.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_keep_pose(
    animator: *mut ls_animator,
    pose: Option<&ls_pose>,
) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, |animator| animator.keep_pose(non_null(pose, "the pose")?)) }
}

/// Supplies an external pose, such as a ragdoll's, to the graph's `pose` states with this name. The pose is
/// copied. If it is set before every tick, an inertialized transition out of it keeps its velocity. NULL
/// takes a snapshot of the last evaluated pose, constraints included, and needs keeps_poses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_set_pose(
    animator: *mut ls_animator,
    name: *const c_char,
    pose: Option<&ls_pose>,
) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle; `name` is NULL or a string.
    unsafe { with_animator(animator, |animator| animator.set_pose(text(name, "the pose's name")?, pose)) }
}

/// Sets a bool parameter for later ticks. Each setter fails on a parameter of another kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_set_bool(
    animator: *mut ls_animator,
    parameter: u32,
    value: ls_bool,
) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, |animator| animator.set_bool(parameter as usize, value != 0)) }
}

/// Sets an int parameter for later ticks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_set_int(
    animator: *mut ls_animator,
    parameter: u32,
    value: i32,
) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, |animator| animator.set_int(parameter as usize, value)) }
}

/// Sets a float parameter for later ticks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_set_float(
    animator: *mut ls_animator,
    parameter: u32,
    value: f32,
) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, |animator| animator.set_float(parameter as usize, value)) }
}

/// Sets a trigger parameter. Every layer sees it in the next tick, and then it is reset, whether used or not.
/// A buffered one stays until a transition uses it or its time is up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_fire(animator: *mut ls_animator, parameter: u32) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, |animator| animator.fire(parameter as usize)) }
}

/// Sets the playback rate, which multiplies each tick's seconds. Zero pauses clips and fades; negative plays
/// the clips backwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_set_rate(animator: *mut ls_animator, rate: f32) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, |animator| animator.set_rate(rate)) }
}

/// Forces a transition to a state in the next tick, overriding any transition of its layer. `how` is an
/// ls_handover. The state starts at a phase from 0 to 1, or at its own start phase if that is negative.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_play(
    animator: *mut ls_animator,
    state: u32,
    how: u32,
    seconds: f64,
    start: f64,
) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle.
    unsafe {
        with_animator(animator, |animator| {
            animator.play(state as usize, handover(how, seconds)?, phase(start))
        })
    }
}

/// Seeks a layer's current state, and all states synced with it, to a time in its highest-weighted clip:
/// wrapped if it loops, and clamped otherwise. No event fires and there is no root motion.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_seek(animator: *mut ls_animator, layer: u32, seconds: f64) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, |animator| animator.seek(layer as usize, seconds)) }
}

/// Sets the character's position and rotation in the host's world. Warping and motion matching use it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_set_location(
    animator: *mut ls_animator,
    location: Option<&ls_root_transform>,
) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle.
    unsafe {
        with_animator(animator, |animator| {
            animator.set_location(&(*non_null(location, "the location")?).into())
        })
    }
}

/// Moves the world's origin to `origin`, which is subtracted from the location and from a warp's target. See
/// also ls_constraints_shift_origin.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_shift_origin(
    animator: *mut ls_animator,
    origin: Option<&ls_vec3>,
) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle.
    unsafe {
        with_animator(animator, |animator| {
            animator.shift_origin(glam::Vec3::from(*non_null(origin, "the new origin")?).as_dvec3())
        })
    }
}

/// Tells the animator how far the character really moved in the last tick, for example after a collision.
/// Without this call, it assumes that the full root motion was applied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_accept_root_motion(
    animator: *mut ls_animator,
    step: Option<&ls_root_transform>,
) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle.
    unsafe {
        with_animator(animator, |animator| {
            animator.accept_root_motion(&(*non_null(step, "the step")?).into())
        })
    }
}

/// Starts motion warping, which steers root motion to a target. It replaces any earlier warp.
/// ls_animator_get_info says at once whether the target can be reached.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_start_warp(
    animator: *mut ls_animator,
    desc: *const ls_warp_desc,
) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle; `desc` is NULL or readable for its `struct_size`.
    unsafe {
        with_animator(animator, |animator| {
            let ls_warp_desc { layer, target, max_shift, max_turn, start, end, .. } = sized::read(desc)?;
            let warp = Warp::new(start, end, target.into(), max_shift.into());
            animator.start_warp(&Warp { layer: layer as usize, max_turn: max_turn.into(), ..warp })
        })
    }
}

/// Stops motion warping.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_cancel_warp(animator: *mut ls_animator) -> ls_status {
    let cancel = |animator: &mut Animator| {
        animator.cancel_warp();
        Ok(())
    };
    // SAFETY: `animator` is NULL or a live handle.
    unsafe { with_animator(animator, cancel) }
}

/// Hot-swaps the graph, possibly to one for another rig. Parameters keep their values, and layers their
/// states and phases, where the names still exist; look indices up again. If the joints are the same, any
/// jump in the pose is inertialized over `seconds`. It allocates, and on failure keeps the old graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_swap_graph(
    animator: *mut ls_animator,
    graph: *const ls_graph,
    seconds: f64,
) -> ls_status {
    // SAFETY: `animator` and `graph` are NULL or live handles.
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
    // SAFETY: `animator` and `rig` are NULL or live handles.
    unsafe { with_animator(animator, |animator| animator.swap_rig(&shared(rig, "the rig")?, seconds)) }
}
