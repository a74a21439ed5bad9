//! Adding goals, and changing them by id or by label.

use super::{change_stack, ls_constraints, read_stack, with_stack};
use crate::constraints::{GoalId, Target};
use crate::ffi::arguments::{copy_out, non_null, text, write_out};
use crate::ffi::*;
use crate::slots::Handle;
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// Identifies a goal until it has been released and has faded out. Never zero.
pub type ls_goal_id = u64;

pub(in crate::ffi) fn goal_id(bits: ls_goal_id) -> GoalId {
    GoalId(Handle::from_bits(bits))
}

/// Adds an IK goal and returns its id. The goal fades in from the effector's current position.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_add_goal(
    constraints: *mut ls_constraints,
    desc: *const ls_goal_desc,
    out: Option<&mut MaybeUninit<ls_goal_id>>,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle; `desc` is NULL or initialised, with valid strings.
    unsafe {
        with_stack(constraints, |stack| {
            write_out(out, || Ok(stack.add_goal(&ls_goal_desc::read(desc)?)?.0.to_bits()))
        })
    }
}

/// Fades a goal out and then removes it. Releasing one twice, or one that has been removed, does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_release_goal(
    constraints: *mut ls_constraints,
    goal: ls_goal_id,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe { change_stack(constraints, |stack| stack.release_goal(goal_id(goal))) }
}

/// Sets the weight, from 0 to 1, that the goal eases to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_goal_weight(
    constraints: *mut ls_constraints,
    goal: ls_goal_id,
    weight: f32,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe { with_stack(constraints, |stack| stack.set_goal_weight(goal_id(goal), weight)) }
}

#[inline]
fn updated_target(target: Target, position: Option<&ls_vec3>, rotation: Option<&ls_quat>) -> Target {
    Target {
        position: position.map_or(target.position, |&position| position.into()),
        rotation: rotation.map_or(target.rotation, |&rotation| rotation.into()),
    }
}

/// Moves the target in its frame, without smoothing, as tracking a moving target needs. NULL keeps the
/// position or the rotation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_goal_target(
    constraints: *mut ls_constraints,
    goal: ls_goal_id,
    position: Option<&ls_vec3>,
    rotation: Option<&ls_quat>,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe { with_stack(constraints, |stack| set_goal_target(stack, goal, position, rotation)) }
}

#[inline(always)]
pub(in crate::ffi) fn set_goal_target(
    stack: &mut crate::constraints::Constraints,
    goal: ls_goal_id,
    position: Option<&ls_vec3>,
    rotation: Option<&ls_quat>,
) -> crate::Result<()> {
    let goal = goal_id(goal);
    stack.set_goal_target(goal, updated_target(stack.goal(goal)?.target, position, rotation))
}

/// As ls_constraints_set_goal_target, but blends to the new target over the goal's ease_in time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_glide_goal_target(
    constraints: *mut ls_constraints,
    goal: ls_goal_id,
    position: Option<&ls_vec3>,
    rotation: Option<&ls_quat>,
) -> ls_status {
    let goal = goal_id(goal);
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe {
        with_stack(constraints, |stack| {
            stack.glide_goal_target(goal, updated_target(stack.goal(goal)?.target, position, rotation))
        })
    }
}

/// Moves a goal's pole vector, without smoothing. The goal must have been added with a pole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_goal_pole(
    constraints: *mut ls_constraints,
    goal: ls_goal_id,
    pole: Option<&ls_vec3>,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe {
        with_stack(constraints, |stack| {
            stack.set_goal_pole(goal_id(goal), (*non_null(pole, "the pole")?).into())
        })
    }
}

/// Sets the progress of the goal's interaction, from 0 to 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_goal_phase(
    constraints: *mut ls_constraints,
    goal: ls_goal_id,
    phase: f32,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe { with_stack(constraints, |stack| stack.set_goal_phase(goal_id(goal), phase)) }
}

/// Weakens or turns off all goals with a label: their weights ease to a fraction, from 0 to 1, of what they
/// were.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_suppress_label(
    constraints: *mut ls_constraints,
    label: *const c_char,
    surviving_share: f32,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle; `label` is NULL or a C string.
    unsafe {
        with_stack(constraints, |stack| stack.suppress_label(text(label, "the label")?, surviving_share))
    }
}

/// Ends a label's suppression, if it has one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_release_label(
    constraints: *mut ls_constraints,
    label: *const c_char,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle; `label` is NULL or a C string.
    unsafe {
        with_stack(constraints, |stack| text(label, "the label").map(|label| stack.release_label(label)))
    }
}

/// The weight multiplier of a label's goals; 1 if it is not suppressed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_label_share(
    constraints: Option<&ls_constraints>,
    label: *const c_char,
    out: Option<&mut MaybeUninit<f32>>,
) -> ls_status {
    read_stack(constraints, |stack| {
        // SAFETY: `label` is NULL or a C string.
        write_out(out, || Ok(stack.label_share(unsafe { text(label, "the label") }?)))
    })
}

/// Writes the ids and the number of the goals with a label that the host has added and not released. A buffer
/// of the stack's goal capacity is always large enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_goals_with_label(
    constraints: Option<&ls_constraints>,
    label: *const c_char,
    out: *mut ls_goal_id,
    capacity: usize,
    out_count: Option<&mut MaybeUninit<usize>>,
) -> ls_status {
    // SAFETY: `label` is NULL or a C string; `out` is writable for `capacity` elements.
    read_stack(constraints, |stack| unsafe {
        let goals = stack.goals_with_label(text(label, "the label")?).map(|goal| goal.0.to_bits());
        write_out(out_count, || copy_out(out, capacity, goals.clone(), "goals").map(|()| goals.count()))
    })
}
