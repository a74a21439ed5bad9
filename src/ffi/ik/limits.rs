use crate::Result;
use crate::ffi::arguments::{enum_from_c, enum_to_c, non_null, release, retain, writable, write_out_shared};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use crate::ik::{EllipseProjection, JointLimit, LimitShape, Limits};
use glam::{Quat, Vec2, Vec3};
use std::mem::MaybeUninit;

/// The kind of joint limit.
#[repr(u32)]
pub enum ls_limit_shape {
    /// It turns about the frame's X axis only, within the twist range.
    LS_LIMIT_HINGE = 0,
    /// It twists about the frame's X axis, and then that axis swings within a cone or ellipse.
    LS_LIMIT_SWING_TWIST = 1,
}

const SHAPES: [LimitShape; 2] = [LimitShape::Hinge, LimitShape::SwingTwist];

/// How a swing outside its ellipse is clamped. Both give the same result for a cone.
#[repr(u32)]
pub enum ls_projection {
    /// Towards the centre, which keeps the swing's direction.
    LS_PROJECTION_RADIAL = 0,
    /// To the nearest point, found in a bounded number of steps.
    LS_PROJECTION_NEAREST = 1,
}

const PROJECTIONS: [EllipseProjection; 2] = [EllipseProjection::Radial, EllipseProjection::Nearest];

/// A joint limit: the rotations allowed for one joint, relative to its rest pose.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_limit_desc {
    pub struct_size: u32,
    pub joint: u32,
    /// An ls_limit_shape. Default: hinge.
    pub shape: u32,
    /// The limit's axes in the joint's own space at rest. Default: the joint's own axes.
    pub frame: ls_quat,
    /// The minimum angle about X, from -pi.
    pub twist_min: f32,
    /// The maximum angle about X, up to pi.
    pub twist_max: f32,
    /// The ellipse's half angles about Y and about Z, from 0 to pi. Equal ones make a cone.
    pub swing: [f32; 2],
    /// The ellipse's centre, as angles about Y and Z.
    pub swing_centre: [f32; 2],
    /// An ls_projection. Default: radial.
    pub projection: u32,
    /// The fastest that the joint may turn, in radians a second. Default: 0, no limit.
    pub max_speed: f32,
}

growable!(ls_limit_desc { joint: LS_NO_JOINT, frame: Quat::IDENTITY.into() });

impl ls_limit_desc {
    pub(in crate::ffi) fn limit(&self) -> Result<JointLimit> {
        Ok(JointLimit {
            joint: self.joint as usize,
            shape: enum_from_c(self.shape, &SHAPES, "a limit's shape")?,
            frame: self.frame.into(),
            twist_min: self.twist_min,
            twist_max: self.twist_max,
            swing: Vec2::from(self.swing),
            swing_centre: Vec2::from(self.swing_centre),
            projection: enum_from_c(self.projection, &PROJECTIONS, "a limit's projection")?,
            max_speed: self.max_speed,
        })
    }

    /// # Safety
    /// `desc` is NULL or valid for its `struct_size`.
    unsafe fn set(desc: *mut Self, make: impl FnOnce() -> Result<JointLimit>) -> ls_status {
        guard(|| {
            // SAFETY: the caller guarantees that `desc` is NULL or writable for its `struct_size`.
            let (report, limit) = (unsafe { Report::new(desc) }?, make()?.checked()?);
            report.write(Self {
                joint: limit.joint as u32,
                shape: enum_to_c(limit.shape, &SHAPES),
                frame: limit.frame.into(),
                twist_min: limit.twist_min,
                twist_max: limit.twist_max,
                swing: limit.swing.into(),
                swing_centre: limit.swing_centre.into(),
                ..Self::defaults()
            });
            Ok(())
        })
    }
}

fn vector(vector: Option<&ls_vec3>, what: &'static str) -> Result<Vec3> {
    non_null(vector, what).map(|&vector| vector.into())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_limit_desc_init(desc: *mut ls_limit_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

/// Fills an initialised desc with a hinge limit about an axis in the joint's own space.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_limit_desc_hinge(
    joint: u32,
    axis: Option<&ls_vec3>,
    min: f32,
    max: f32,
    out: *mut ls_limit_desc,
) -> ls_status {
    // SAFETY: `out` is NULL or writable for its `struct_size`.
    unsafe {
        ls_limit_desc::set(out, || Ok(JointLimit::hinge(joint as usize, vector(axis, "the axis")?, min, max)))
    }
}

/// Fills an initialised desc with a cone limit around a twist axis in the joint's own space.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_limit_desc_cone(
    joint: u32,
    axis: Option<&ls_vec3>,
    half_angle: f32,
    twist_min: f32,
    twist_max: f32,
    out: *mut ls_limit_desc,
) -> ls_status {
    let cone =
        || Ok(JointLimit::cone(joint as usize, vector(axis, "the axis")?, half_angle, twist_min, twist_max));
    // SAFETY: `out` is NULL or writable for its `struct_size`.
    unsafe { ls_limit_desc::set(out, cone) }
}

/// Fills an initialised desc with the limit that best fits Euler angle ranges about the joint's own X, Y and
/// Z. If only one axis is free, that is a hinge. Otherwise twist_axis (0, 1 or 2) twists, and the swing is
/// the ellipse inscribed in the other two ranges.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_limit_desc_from_euler(
    joint: u32,
    min: Option<&ls_vec3>,
    max: Option<&ls_vec3>,
    twist_axis: u32,
    out: *mut ls_limit_desc,
) -> ls_status {
    let limit = || {
        JointLimit::from_euler_ranges(
            joint as usize,
            vector(min, "min")?,
            vector(max, "max")?,
            twist_axis as usize,
        )
    };
    // SAFETY: `out` is NULL or writable for its `struct_size`.
    unsafe { ls_limit_desc::set(out, limit) }
}

/// Builds joint limits, at most one a joint, for any rig with the same joints as this one. Release them with
/// ls_limits_release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_limits_build(
    rig: Option<&ls_rig>,
    descs: *const ls_limit_desc,
    count: usize,
    out: Option<&mut MaybeUninit<*mut ls_limits>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `descs` holds `count` initialised structs.
        let descs = unsafe { sized::read_all(descs, count) }?;
        let limits = descs.iter().map(ls_limit_desc::limit).collect::<Result<Vec<_>>>()?;
        write_out_shared(out, || Limits::new(non_null(rig, "the rig")?, &limits))
    })
}

/// Adds a reference, and returns the same handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_limits_retain(limits: *const ls_limits) -> *mut ls_limits {
    // SAFETY: `limits` is NULL or a live handle.
    unsafe { retain(limits) }
}

/// Releases a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_limits_release(limits: *mut ls_limits) {
    // SAFETY: `limits` is NULL or a reference that the host owns and gives up.
    unsafe { release(limits) }
}

/// Clamps a pose to the joint limits, with no IK. Speed limits, and staying at the same bound between frames,
/// need a solver state and the seconds since its last use. The state, and the count of joints that moved, may
/// be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn ls_limits_apply(
    limits: Option<&ls_limits>,
    pose: Option<&mut ls_pose>,
    state: Option<&mut ls_solver_state>,
    delta_seconds: f64,
    out_moved_count: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    guard(|| {
        let moved =
            non_null(limits, "the limits")?.apply(writable(pose, "the pose")?, state, delta_seconds)?;
        if let Some(out) = out_moved_count {
            out.write(moved as u32);
        }
        Ok(())
    })
}
