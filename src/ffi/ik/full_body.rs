//! Full-body IK as a call of its own.

use super::solve::{read_options_and_result, write};
use crate::Error;
use crate::error::require;
use crate::ffi::arguments::{non_null, writable};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use crate::ik::Effector;
use arrayvec::ArrayVec;
use glam::Quat;

/// An end effector for full-body IK: a target position and orientation for one joint.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_effector {
    pub struct_size: u32,
    /// The joint. It has no default.
    pub joint: u32,
    /// The effector's position in the joint's space.
    pub offset: ls_vec3,
    /// The target position.
    pub position: ls_vec3,
    /// From 0 to 1: blends from the animated position to the target. Default: 1.
    pub position_weight: f32,
    /// The orientation that the joint should have.
    pub orientation: ls_quat,
    /// From 0 to 1. Default: 0, any orientation.
    pub orientation_weight: f32,
    /// Where goals conflict, the larger priority wins.
    pub priority: i32,
}

growable!(ls_effector { joint: LS_NO_JOINT, position_weight: 1.0, orientation: Quat::IDENTITY.into() });

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_effector_init(effector: *mut ls_effector, size: usize) {
    // SAFETY: `effector` is NULL or writable for `size` bytes.
    unsafe { sized::init(effector, size) }
}

/// Solves full-body IK for up to 16 effectors, with the settings in a setup. It starts from the animated
/// transforms and keeps no history. Only two options are used: `world`, and `limits`, which replaces the
/// setup's. The result, which may be NULL, reports the worst outcome and residuals.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_ik_full_body(
    pose: Option<&mut ls_pose>,
    setup: Option<&ls_setup>,
    effectors: *const ls_effector,
    effector_count: usize,
    options: *const ls_ik_options,
    out: *mut ls_ik_result,
) -> ls_status {
    guard(|| {
        let (pose, setup) = (writable(pose, "the pose")?, non_null(setup, "the setup")?);
        let lacking =
            Error::InvalidArgument { what: "the setup", expected: "one with a `full-body` statement" };
        let (body, mut all) = (setup.full_body().ok_or(lacking)?, ArrayVec::<_, { Effector::MOST }>::new());
        require(effector_count <= Effector::MOST, "the number of effectors", "at most 16")?;
        // SAFETY: `effectors` holds `effector_count` initialised structs.
        for effector in unsafe { sized::read_each(effectors, effector_count) } {
            let ls_effector {
                joint,
                offset,
                position,
                position_weight,
                orientation,
                orientation_weight,
                priority,
                ..
            } = effector?;
            let posed = Effector::posed(joint as usize, position.into(), orientation.into());
            all.push(Effector {
                offset: offset.into(),
                position_weight,
                orientation_weight,
                priority,
                ..posed
            });
        }
        // SAFETY: `options` and `out` are NULL or initialised, and the handles in `options` are live.
        let (mut options, report) = unsafe { read_options_and_result(options, out) }?;
        options.limits = options.limits.or(setup.limits().map(|limits| &**limits));
        body.solve(pose, &all, options).map(|solution| write(report, solution))
    })
}
