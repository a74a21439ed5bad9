//! Creating, setting up, solving, saving and restoring a stack.

use super::{change_stack, ls_constraints, read_stack, with_stack};
use crate::constraints::{Constraints, ConstraintsOptions, Service, StackSolveOptions};
use crate::ffi::arguments::{
    array, buffer, enum_to_c, non_null, shared, writable, write_out, write_out_boxed,
};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// The capacities of a constraint stack. Each is at most 256.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_constraints_options {
    pub struct_size: u32,
    /// Simultaneous goals, counting tags, goals that are fading out, and for feet two a leg plus two.
    /// Default: 16.
    pub goal_capacity: u32,
    /// The total number of bound slots, their sockets and provided frames. Default: 8.
    pub frame_capacity: u32,
    /// Labels suppressed at one time. Default: 8.
    pub label_capacity: u32,
    /// Obsolete: leave it off. If set, every solve requires ls_solve_options.scratch, but does not use it.
    pub lends_scratch: ls_bool,
    /// The host's world units in a metre, for goals with is_metric. Default: 1.
    pub world_units_per_metre: f32,
    /// The most joints whose corrections are kept for held frames; a joint that both turns and moves counts
    /// twice. A stack that is solved in every frame needs none. Default: UINT32_MAX, room for all.
    pub held_joint_capacity: u32,
}

growable!(ls_constraints_options {
    goal_capacity: ConstraintsOptions::default().goal_capacity as u32,
    frame_capacity: ConstraintsOptions::default().frame_capacity as u32,
    label_capacity: ConstraintsOptions::default().label_capacity as u32,
    world_units_per_metre: 1.0,
    held_joint_capacity: u32::MAX,
});

impl From<ls_constraints_options> for ConstraintsOptions {
    fn from(options: ls_constraints_options) -> Self {
        Self {
            goal_capacity: options.goal_capacity as usize,
            frame_capacity: options.frame_capacity as usize,
            label_capacity: options.label_capacity as usize,
            lends_scratch: options.lends_scratch != 0,
            world_units_per_metre: options.world_units_per_metre,
            held_joint_capacity: (options.held_joint_capacity != u32::MAX)
                .then_some(options.held_joint_capacity as usize),
        }
    }
}

/// Options for one solve.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_solve_options {
    pub struct_size: u32,
    /// Solves the previous call's frame again: no time passes, its tags and provided frames still apply, and
    /// a held frame stays held.
    pub is_repeat: ls_bool,
    /// Obsolete: leave it NULL. A stack created with lends_scratch requires room here for a matrix for each
    /// joint.
    pub scratch: *mut ls_mat4,
    pub scratch_capacity: usize,
}

growable!(ls_solve_options {});

/// A stack's settings, and what its last call did.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_constraints_info {
    pub struct_size: u32,
    pub lod: u32,
    pub interval: u32,
    /// The number of held frames before the next solve; see ls_constraints_set_interval.
    pub frames_until_solve: u32,
    pub importance: f32,
    /// The number of goals, including tags and goals that are fading out.
    pub goal_count: u32,
    /// The goals that the last solve resolved or faded. See ls_constraints_resolved_goal.
    pub resolved_count: u32,
    /// The goals that affected the last solve.
    pub applied_count: u32,
    /// The most that a solve can cost now, in two-bone solves: one for each goal that acts at this LOD or
    /// is still fading, and for CCD and FABRIK one for each joint.
    pub estimated_cost: u32,
    /// The last call was a held frame: it reapplied the previous correction to the animation instead of
    /// solving.
    pub was_held: ls_bool,
    /// The shapes whose transforms the last solve computed: those that goals refer to, each once.
    pub posed_shape_count: u32,
    /// The number of legs in its setup.
    pub leg_count: u32,
    /// The ls_service that a governor last gave it; full if none has.
    pub service: u32,
    /// A scheduler has claimed it, so that only that scheduler solves it.
    pub scheduled: ls_bool,
    /// The owner in that scheduler's options; otherwise NULL.
    pub owner: *mut c_void,
    /// The most bytes that ls_constraints_save_state can need with the present setup and limits.
    pub largest_state_size: usize,
}

growable!(ls_constraints_info {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_options_init(options: *mut ls_constraints_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_solve_options_init(options: *mut ls_solve_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_info_init(info: *mut ls_constraints_info, size: usize) {
    // SAFETY: `info` is NULL or writable for `size` bytes.
    unsafe { sized::init(info, size) }
}

/// Creates an empty constraint stack, which applies IK goals and foot placement to one character's pose. It
/// fits any rig with the same joints as this one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_create(
    rig: *const ls_rig,
    options: *const ls_constraints_options,
    out: Option<&mut MaybeUninit<*mut ls_constraints>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `rig` is NULL or a live handle; `options` is NULL or readable for its `struct_size`.
        let (rig, options) = unsafe { (shared(rig, "the rig")?, sized::read_options(options)?) };
        write_out_boxed(out, || Constraints::new(&rig, options.into()).map(Into::into))
    })
}

/// Frees a constraint stack. The call is ignored inside one of the stack's own callbacks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_destroy(constraints: *mut ls_constraints) {
    // SAFETY: `constraints` is NULL or from `ls_constraints_create`, and is freed only if no call is using
    // it.
    unsafe {
        if constraints.as_ref().is_some_and(|constraints| constraints.stack.try_borrow_mut().is_ok()) {
            drop(Box::from_raw(constraints));
        }
    }
}

/// Solves the goals and applies them to a pose. Call it after blending and before skinning. It first undoes a
/// stack's previous correction of the pose, so solving twice never compounds. delta_seconds, zero or more,
/// advances the fades.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_solve(
    constraints: *mut ls_constraints,
    pose: *mut ls_pose,
    delta_seconds: f64,
) -> ls_status {
    // SAFETY: `constraints` and `pose` are NULL or live handles.
    unsafe {
        with_stack(constraints, |stack| stack.solve(writable(pose.as_mut(), "the pose")?, delta_seconds))
    }
}

/// As ls_constraints_solve, with options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_solve_with(
    constraints: *mut ls_constraints,
    pose: *mut ls_pose,
    delta_seconds: f64,
    options: *const ls_solve_options,
) -> ls_status {
    // SAFETY: `constraints` and `pose` are NULL or live handles; `options` is NULL or readable for its
    // `struct_size`; `options.scratch` is writable for `options.scratch_capacity` elements.
    unsafe {
        with_stack(constraints, |stack| {
            let (pose, options) = (writable(pose.as_mut(), "the pose")?, sized::read_options(options)?);
            let lent =
                || buffer(options.scratch.cast(), options.scratch_capacity, pose.joint_count(), "matrices");
            let scratch = (!options.scratch.is_null()).then(lent).transpose()?;
            stack.solve_with(
                pose,
                delta_seconds,
                StackSolveOptions { scratch, is_repeat: options.is_repeat != 0 },
            )
        })
    }
}

/// Clears all history, for a teleport or a cut: fades, last known targets, held corrections and solver state.
/// Springs start again at rest, and the ragdoll is dropped.
/// Released goals are removed, and the others restart as if they had just been added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_reset(constraints: *mut ls_constraints) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe { change_stack(constraints, Constraints::reset) }
}

/// Skips all fades, for example after a camera cut: the next call solves, and every fade and target blend
/// finishes at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_settle(constraints: *mut ls_constraints) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe { change_stack(constraints, Constraints::settle) }
}

/// Sets the character's world transform, which world-space goals and foot placement need. It starts as the
/// identity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_world(
    constraints: *mut ls_constraints,
    world: Option<&ls_mat4>,
) -> ls_status {
    const WHAT: &str = "the world transform";
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe {
        with_stack(constraints, |stack| {
            // A host that feeds a crowd goes on to the goals and the feet, which have left the cache.
            stack.prefetch_inputs();
            stack.set_world(non_null(world, WHAT)?.affine(WHAT)?)
        })
    }
}

/// Moves the world's origin to `origin`, which is subtracted from every world position that the stack holds:
/// its world transform, world-space targets and poles, bound and provided frames, ground hits and platforms.
/// The pose is unaffected. Call it between frames, and give positions in the new world from then on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_shift_origin(
    constraints: *mut ls_constraints,
    origin: Option<&ls_vec3>,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe {
        with_stack(constraints, |stack| stack.shift_origin((*non_null(origin, "the new origin")?).into()))
    }
}

/// Sets the joint limits that goals keep within, or NULL for none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_limits(
    constraints: *mut ls_constraints,
    limits: *const ls_limits,
) -> ls_status {
    // SAFETY: `constraints` and `limits` are NULL or live handles.
    unsafe { with_stack(constraints, |stack| stack.set_limits(shared(limits, "the limits").ok())) }
}

/// Sets the level of detail; 0 is the finest. A goal fades out when the LOD leaves its range from min_lod to
/// max_lod, and fades in when the LOD returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_lod(constraints: *mut ls_constraints, lod: u32) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe { change_stack(constraints, |stack| stack.set_lod(lod)) }
}

/// Sets the update rate: one call in this many, from 1, solves. The others are held frames, which reapply the
/// last correction to the current animation. Skipped time still counts for fades.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_interval(
    constraints: *mut ls_constraints,
    frames: u32,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe { with_stack(constraints, |stack| stack.set_interval(frames)) }
}

/// Sets the number of held frames before the next solve, to stagger characters that have the same interval.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_frames_until_solve(
    constraints: *mut ls_constraints,
    frames: u32,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe { change_stack(constraints, |stack| stack.set_frames_until_solve(frames)) }
}

/// Sets the character's importance for a governor's budget: zero or more. It starts at 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_importance(
    constraints: *mut ls_constraints,
    importance: f32,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe { with_stack(constraints, |stack| stack.set_importance(importance)) }
}

/// Reads the stack's settings, and what its last call did.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_get_info(
    constraints: Option<&ls_constraints>,
    out: *mut ls_constraints_info,
) -> ls_status {
    read_stack(constraints, |stack| {
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        unsafe { Report::new(out) }?.write(ls_constraints_info {
            lod: stack.lod(),
            interval: stack.interval(),
            frames_until_solve: stack.frames_until_solve(),
            importance: stack.importance(),
            goal_count: stack.goal_count() as u32,
            resolved_count: stack.resolved_goals().count() as u32,
            applied_count: stack.applied_count() as u32,
            estimated_cost: stack.estimated_cost(stack.lod()),
            was_held: stack.was_held().into(),
            posed_shape_count: stack.posed_shape_count() as u32,
            leg_count: stack.leg_count() as u32,
            service: enum_to_c(stack.service(), &[Service::Full, Service::Reduced, Service::Floor]),
            scheduled: stack.is_scheduled().into(),
            owner: std::ptr::with_exposed_provenance_mut(stack.owner().unwrap_or(0)),
            largest_state_size: stack.largest_state_size(),
            ..Growable::defaults()
        });
        Ok(())
    })
}

/// The bytes that ls_constraints_save_state would write now.
#[unsafe(no_mangle)]
pub extern "C" fn ls_constraints_state_size(
    constraints: Option<&ls_constraints>,
    out: Option<&mut MaybeUninit<usize>>,
) -> ls_status {
    read_stack(constraints, |stack| write_out(out, || Ok(stack.state_size())))
}

/// Saves the runtime state: goals, fades, bindings, labels, held corrections and solver state; not limits or
/// callbacks. The buffer needs no alignment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_save_state(
    constraints: Option<&ls_constraints>,
    out: *mut c_void,
    capacity: usize,
    out_size: Option<&mut MaybeUninit<usize>>,
) -> ls_status {
    read_stack(constraints, |stack| {
        // SAFETY: `out` is writable for `capacity` elements.
        let out = unsafe { buffer(out.cast(), capacity, stack.state_size(), "bytes") }?;
        write_out(out_size, || stack.save_state(out))
    })
}

/// Restores a state that this version of Lissom saved from a stack with the same joints. Goals get their old
/// ids back, and goals added since are removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_restore_state(
    constraints: *mut ls_constraints,
    data: *const c_void,
    size: usize,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle; `data` is readable for `size` elements.
    unsafe {
        with_stack(constraints, |stack| stack.restore_state(array(data.cast(), size, "the saved state")?))
    }
}
