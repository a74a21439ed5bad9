//! The solvers as calls of their own on a pose.

use super::chain::{OUTCOMES, pole};
use crate::ffi::arguments::{array, enum_to_c, non_null, writable, write_out_boxed};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use crate::ik::{Aim, Reach, Solution, SolveOptions, SolverState, TOLERANCE};
use crate::{Pose, Result};
use glam::{Quat, Vec3};
use std::mem::MaybeUninit;

/// Options for an IK solve.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_ik_options {
    pub struct_size: u32,
    /// The distance within which the target counts as reached, in metres after placement. Default: 0.0001.
    pub tolerance: f32,
    /// The host's transform of the character. With it, targets, poles and residuals are in the host's
    /// world. Without it, targets and poles are in model space, and residuals in metres.
    pub world: *const ls_mat4,
    /// Joint limits to keep within, or NULL.
    pub limits: *const ls_limits,
    /// Keeps solves from flipping between frames, or NULL. Speed limits need it.
    pub state: *mut ls_solver_state,
    /// The time since the last solve with this state. Speed limits need it, and so does smoothing when a
    /// joint moves to the other side of its limit.
    pub delta_seconds: f64,
}

growable!(ls_ik_options { tolerance: TOLERANCE });

/// A position IK problem: moves an effector to a target.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_reach_desc {
    pub struct_size: u32,
    pub chain: ls_chain,
    /// Where the effector should be.
    pub target: ls_vec3,
    /// The effector, in the end joint's space.
    pub offset: ls_vec3,
    /// From 0 to 1: blends from the animated effector position to the target. Default: 1.
    pub weight: f32,
    /// An ls_pole_kind. Default: none.
    pub pole_kind: u32,
    pub pole: ls_vec3,
    /// The orientation that the end joint should have.
    pub orientation: ls_quat,
    /// From 0 to 1; multiplies weight for the orientation. Default: 0, the joint keeps its local rotation.
    pub orientation_weight: f32,
}

growable!(ls_reach_desc { chain: ls_chain::unset(), weight: 1.0, orientation: Quat::IDENTITY.into() });

/// An aim (look-at) IK problem: points an axis of a joint at a target.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_aim_desc {
    pub struct_size: u32,
    /// The joint that aims.
    pub end: u32,
    /// The highest joint that rotates. Default: end.
    pub root: u32,
    /// The place to point at.
    pub target: ls_vec3,
    /// The aim axis, in the end joint's space. Default: +Z.
    pub forward: ls_vec3,
    /// The eye, in the end joint's space.
    pub origin: ls_vec3,
    /// From 0 to 1: the share of the angle. Default: 1.
    pub weight: f32,
    /// The most that the axis may turn from its animated direction. Default: pi, no limit.
    pub max_angle: f32,
    /// The up axis, in the end joint's space, which is turned towards the pole. Default: +Y.
    pub up: ls_vec3,
    /// An ls_pole_kind. Default: none.
    pub pole_kind: u32,
    pub pole: ls_vec3,
    /// Each joint's share of the turn, from the root to the end. With none, the shares are equal.
    pub spread: *const f32,
    pub spread_count: usize,
}

growable!(ls_aim_desc {
    end: LS_NO_JOINT,
    root: LS_NO_JOINT,
    forward: Vec3::Z.into(),
    weight: 1.0,
    max_angle: std::f32::consts::PI,
    up: Vec3::Y.into(),
});

/// What a solve achieved, measured after limits.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_ik_result {
    pub struct_size: u32,
    /// An ls_outcome.
    pub outcome: u32,
    /// From the effector to the target itself, whatever the weight. For an aim, by how much its ray misses.
    pub position_residual: f32,
    /// The remaining angular error.
    pub orientation_residual: f32,
    /// 1 for an analytic solve.
    pub iterations: u32,
}

growable!(ls_ik_result {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_ik_options_init(options: *mut ls_ik_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_reach_desc_init(desc: *mut ls_reach_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_aim_desc_init(desc: *mut ls_aim_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_ik_result_init(result: *mut ls_ik_result, size: usize) {
    // SAFETY: `result` is NULL or writable for `size` bytes.
    unsafe { sized::init(result, size) }
}

/// # Safety
/// `options` and `out` are NULL or initialised, and the pointers in `options` are NULL or valid.
#[inline(always)]
pub(super) unsafe fn read_options_and_result<'a>(
    options: *const ls_ik_options,
    out: *mut ls_ik_result,
) -> Result<(SolveOptions<'a>, Option<Report<ls_ik_result>>)> {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    unsafe {
        let ls_ik_options { tolerance, delta_seconds, world, limits, state, .. } =
            sized::read_options(options)?;
        let world = if world.is_null() { None } else { Some((*world).affine("the world transform")?) };
        let options =
            SolveOptions { world, limits: limits.as_ref(), state: state.as_mut(), delta_seconds, tolerance };
        Ok((options, if out.is_null() { None } else { Some(Report::new(out)?) }))
    }
}

#[inline(always)]
pub(super) fn write(report: Option<Report<ls_ik_result>>, solution: Solution) {
    if let Some(report) = report {
        let Solution { outcome, position_residual, orientation_residual, iterations } = solution;
        let outcome = enum_to_c(outcome, &OUTCOMES);
        report.write(ls_ik_result {
            outcome,
            position_residual,
            orientation_residual,
            iterations,
            ..Growable::defaults()
        });
    }
}

/// Moves a chain's end effector to a target, by two-bone IK, CCD or FABRIK. It starts from the chain's
/// animated transforms, so solving again does not accumulate. The result may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_ik_reach(
    pose: Option<&mut ls_pose>,
    desc: *const ls_reach_desc,
    options: *const ls_ik_options,
    out: *mut ls_ik_result,
) -> ls_status {
    // SAFETY: `desc`, `options` and `out` are NULL or initialised, and the handles in `options` are live.
    guard(|| unsafe {
        let (pose, reach, (options, report)) =
            (writable(pose, "the pose")?, read_reach(desc)?, read_options_and_result(options, out)?);
        reach.solve(pose, options).map(|solution| write(report, solution))
    })
}

/// # Safety
/// `desc` is NULL or valid for its `struct_size`.
#[inline(always)]
unsafe fn read_reach(desc: *const ls_reach_desc) -> Result<Reach> {
    // SAFETY: the caller guarantees that `desc` is NULL or readable for its `struct_size`.
    let desc = unsafe { sized::read(desc) }?;
    Ok(Reach {
        chain: desc.chain.chain()?,
        target: desc.target.into(),
        offset: desc.offset.into(),
        weight: desc.weight,
        pole: pole(desc.pole_kind, desc.pole)?,
        orientation: (desc.orientation_weight != 0.0).then(|| desc.orientation.into()),
        orientation_weight: desc.orientation_weight,
    })
}

/// Solves aim (look-at) IK, with the rotation spread over a chain. Otherwise as ls_ik_reach.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_ik_aim(
    pose: Option<&mut ls_pose>,
    desc: *const ls_aim_desc,
    options: *const ls_ik_options,
    out: *mut ls_ik_result,
) -> ls_status {
    // SAFETY: `desc` is NULL or readable for its `struct_size`; `desc.spread` is readable for
    // `desc.spread_count` elements; `options` is NULL or initialised, with valid pointers; `out` is NULL or
    // writable for its `struct_size`.
    guard(|| unsafe {
        let desc = sized::read(desc)?;
        let aim = Aim {
            chain: ls_chain { end: desc.end, root: desc.root, ..ls_chain::unset() }.chain()?,
            target: desc.target.into(),
            forward: desc.forward.into(),
            origin: desc.origin.into(),
            weight: desc.weight,
            max_angle: desc.max_angle,
            spread: array(desc.spread, desc.spread_count, "spread")?,
            up: desc.up.into(),
            pole: pole(desc.pole_kind, desc.pole)?,
        };
        let (options, report) = read_options_and_result(options, out)?;
        write(report, aim.solve(writable(pose, "the pose")?, options)?);
        Ok(())
    })
}

/// Bakes the corrections of solvers and stacks into the animated pose, so that the next solve of the same
/// joints builds on them instead of replacing them.
#[unsafe(no_mangle)]
pub extern "C" fn ls_pose_keep_corrections(pose: Option<&mut ls_pose>) -> ls_status {
    guard(|| writable(pose, "the pose").map(Pose::keep_corrections))
}

/// Creates one character's IK history, which keeps elbows and twists from flipping between frames. Pass it in
/// ls_ik_options. It fits any rig with the same joints as this one, and resets itself when a playhead of the
/// pose seeks by more than 0.1 s.
#[unsafe(no_mangle)]
pub extern "C" fn ls_solver_state_create(
    rig: Option<&ls_rig>,
    out: Option<&mut MaybeUninit<*mut ls_solver_state>>,
) -> ls_status {
    guard(|| write_out_boxed(out, || Ok(SolverState::new(non_null(rig, "the rig")?))))
}

/// Frees a solver state.
#[unsafe(no_mangle)]
pub extern "C" fn ls_solver_state_destroy(state: Option<Box<ls_solver_state>>) {
    drop(state);
}

/// Clears the history, for a teleport, a cut or a change of LOD.
#[unsafe(no_mangle)]
pub extern "C" fn ls_solver_state_reset(state: Option<&mut ls_solver_state>) -> ls_status {
    guard(|| non_null(state, "the solver state").map(SolverState::reset))
}
