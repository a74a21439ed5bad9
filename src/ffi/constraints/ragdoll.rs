//! The hand-over between a pose and a ragdoll in the host's physics engine.

use crate::Result;
use crate::constraints::{BodyPose, BodySource, BodyState, RagdollBody, Setup};
use crate::ffi::arguments::{array, copy_out, enum_from_c, indexed, non_null};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;

/// One rigid body of a setup's ragdoll. Its origin is its centre of mass, and its axes are those of its largest shape.
/// Lengths are in metres.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_ragdoll_body {
    pub struct_size: u32,
    /// The joint that it moves.
    pub joint: u32,
    /// The index of its parent body, which comes before it, or LS_NO_JOINT for a root body.
    pub parent: u32,
    pub shape_count: u32,
    /// In kilograms.
    pub mass: f32,
    /// Its moments of inertia about its axes.
    pub inertia: ls_vec3,
    /// The anchor of the physics joint to its parent, in this body's space. ls_body_state has the anchor in
    /// the parent's space.
    pub pivot: ls_vec3,
    /// The axes of that joint, in its own space. It twists about X.
    pub pivot_rotation: ls_quat,
    pub twist_min: f32,
    pub twist_max: f32,
    /// The half angles about Y and Z of the ellipse within which X swings. Both are zero for a hinge.
    pub swing: [f32; 2],
}

growable!(ls_ragdoll_body {});

/// Which pose a ragdoll's bodies are taken from.
#[repr(u32)]
pub enum ls_body_source {
    /// The final pose, with any ragdoll blended in. Use it to start a simulation.
    LS_BODIES_SHOWN = 0,
    /// The pose from animation and IK, without the ragdoll. Use it for motor targets and kinematic bodies.
    LS_BODIES_ANIMATED = 1,
}

/// The transform and velocities of a ragdoll body, in world space, to pass to a physics engine. Later
/// versions will not add fields.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_body_state {
    /// Its centre of mass.
    pub position: ls_vec3,
    pub rotation: ls_quat,
    /// Averaged over the last frame.
    pub linear_velocity: ls_vec3,
    /// An axis times radians a second.
    pub angular_velocity: ls_vec3,
    /// Where its joint is in its parent body's space, in metres. It depends on the joints between the two bodies.
    pub parent_pivot: ls_vec3,
    /// The axes of its joint in that space, at angles of zero.
    pub parent_pivot_rotation: ls_quat,
    /// The rotation of the physics joint, from the parent's pivot axes to this body's. Use it as a motor's
    /// target.
    pub joint_rotation: ls_quat,
    /// The angular velocity of that joint, in the same axes.
    pub joint_velocity: ls_vec3,
}

/// The world transform of a ragdoll body, as the host's physics engine has simulated it. Later versions will
/// not add fields.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_body_pose {
    /// Its centre of mass.
    pub position: ls_vec3,
    pub rotation: ls_quat,
    /// The blend weight, from 0 for the animation to 1 for the simulated body.
    pub weight: f32,
}

/// How a ragdoll is lying, for choosing and aligning a get-up clip.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_ragdoll_report {
    pub struct_size: u32,
    /// From -1 when lying face down to 1 when lying face up.
    pub facing: f32,
    /// The world position of the first body's joint.
    pub root_position: ls_vec3,
    /// The world transform at which to play the get-up clip. It keeps the height of the current world
    /// transform.
    pub world: ls_mat4,
    /// The largest weight of any body.
    pub weight: f32,
}

growable!(ls_ragdoll_report {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_ragdoll_body_init(body: *mut ls_ragdoll_body, size: usize) {
    // SAFETY: `body` is NULL or writable for `size` bytes.
    unsafe { sized::init(body, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_ragdoll_report_init(report: *mut ls_ragdoll_report, size: usize) {
    // SAFETY: `report` is NULL or writable for `size` bytes.
    unsafe { sized::init(report, size) }
}

fn bodies(setup: &Setup) -> &[RagdollBody] {
    setup.ragdoll().map_or(&[], |ragdoll| ragdoll.bodies())
}

fn body(setup: &Setup, index: u32) -> Result<&RagdollBody> {
    indexed(bodies(setup).get(index as usize), index, bodies(setup).len(), "ragdoll body")
}

/// The number of rigid bodies in the setup's ragdoll; zero if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn ls_setup_ragdoll_body_count(setup: Option<&ls_setup>) -> u32 {
    setup.map_or(0, |setup| bodies(setup).len() as u32)
}

/// Reads a ragdoll body's mass, inertia and joint limits, to create it in a physics engine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_ragdoll_body(
    setup: Option<&ls_setup>,
    index: u32,
    out: *mut ls_ragdoll_body,
) -> ls_status {
    guard(|| {
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        let (out, body) = (unsafe { Report::new(out) }?, body(non_null(setup, "the setup")?, index)?);
        out.write(ls_ragdoll_body {
            joint: body.joint as u32,
            parent: joint_or_none(body.parent),
            shape_count: body.shapes.len() as u32,
            mass: body.mass,
            inertia: body.inertia.into(),
            pivot: body.pivot.into(),
            pivot_rotation: body.pivot_rotation.into(),
            twist_min: body.twist[0],
            twist_max: body.twist[1],
            swing: body.swing.into(),
            ..Growable::defaults()
        });
        Ok(())
    })
}

/// Reads one collision shape of a ragdoll body, in that body's space and in metres. Its name is borrowed from
/// the setup.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_ragdoll_shape(
    setup: Option<&ls_setup>,
    body_index: u32,
    shape_index: u32,
    out: *mut ls_shape_desc,
) -> ls_status {
    guard(|| {
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        let (out, setup) = (unsafe { Report::new(out) }?, non_null(setup, "the setup")?);
        let shapes = &body(setup, body_index)?.shapes;
        let shape = indexed(shapes.get(shape_index as usize), shape_index, shapes.len(), "shape")?;
        out.write(ls_shape_desc::of(shape, setup.c_name(shape).as_ptr()));
        Ok(())
    })
}

/// Writes the transform and velocities of every ragdoll body as of the last solve, to hand the pose to a
/// physics engine. The source is an ls_body_source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_ragdoll_states(
    constraints: Option<&ls_constraints>,
    source: u32,
    out: *mut ls_body_state,
    capacity: usize,
) -> ls_status {
    let convert = |state: BodyState| ls_body_state {
        position: state.position.into(),
        rotation: state.rotation.into(),
        linear_velocity: state.linear_velocity.into(),
        angular_velocity: state.angular_velocity.into(),
        parent_pivot: state.parent_pivot.into(),
        parent_pivot_rotation: state.parent_pivot_rotation.into(),
        joint_rotation: state.joint_rotation.into(),
        joint_velocity: state.joint_velocity.into(),
    };
    read_stack(constraints, |stack| {
        let states = stack.ragdoll_states(enum_from_c(
            source,
            &[BodySource::Shown, BodySource::Animated],
            "the source",
        )?)?;
        // SAFETY: `out` is NULL or writable for `capacity` elements.
        unsafe { copy_out(out, capacity, states.map(convert), "body states") }
    })
}

/// Sets the simulated transforms of all ragdoll bodies, which later solves blend into the pose. Each body
/// eases to its weight over ease_seconds, which may be zero. To leave the ragdoll, pass a count of zero: the
/// last bodies are held, and all weights ease to zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_ragdoll(
    constraints: *mut ls_constraints,
    bodies: *const ls_body_pose,
    count: usize,
    ease_seconds: f32,
) -> ls_status {
    let convert =
        |body: &ls_body_pose| BodyPose::new(body.position.into(), body.rotation.into(), body.weight);
    // SAFETY: `constraints` is NULL or a live handle; `bodies` is readable for `count` elements.
    unsafe {
        with_stack(constraints, |stack| {
            stack.set_ragdoll(array(bodies, count, "the bodies")?.iter().map(convert), ease_seconds)
        })
    }
}

/// Reports how the ragdoll was lying in the last solve, and where to place the character for a get-up clip.
/// `start` is that clip's first pose, which the reported transform aligns with the ragdoll; it may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_ragdoll_report(
    constraints: Option<&ls_constraints>,
    start: Option<&ls_pose>,
    out: *mut ls_ragdoll_report,
) -> ls_status {
    read_stack(constraints, |stack| {
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        let (out, report) = (unsafe { Report::new(out) }?, stack.ragdoll_report(start)?);
        out.write(ls_ragdoll_report {
            facing: report.facing,
            root_position: report.root_position.into(),
            world: report.world.into(),
            weight: report.weight,
            ..Growable::defaults()
        });
        Ok(())
    })
}
