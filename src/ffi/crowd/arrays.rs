//! A frame's inputs and outputs as arrays, and the host's turn between its stages.

use super::character::HostCharacter;
use crate::animator::{Animator, ParameterKind};
use crate::constraints::Constraints;
use crate::crowd::{Actor, Character, Motion, StageGroup};
use crate::error::{require, require_finite, require_index};
use crate::ffi::animator::set_movement;
use crate::ffi::arguments::array;
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use crate::{Error, Result};
use std::ffi::c_void;

/// A point in a batch's frame at which the host can act.
#[repr(u32)]
pub enum ls_batch_stage {
    /// The characters are ticked, and their root_motions written. Move them, and fill in their worlds.
    LS_BATCH_AFTER_TICK = 0,
    /// They are posed, and their foot_probes written. Cast the rays, fill in their ground_hits and
    /// goal_targets, and edit their poses. It is left out for a character with neither a stack nor a pose,
    /// and in a frame that its level of detail skips.
    LS_BATCH_AFTER_POSE = 1,
}

/// Called between two stages for up to 16 characters, while their poses are in cache. `stage` is an
/// ls_batch_stage, and `indices` are the characters' places in the frame. It runs on the thread of their range, so
/// several calls may run at once. It may use the animators, poses and stacks of these characters, but must
/// not destroy them, tick them or swap their graphs.
pub type ls_batch_callback =
    Option<unsafe extern "C" fn(user: *mut c_void, stage: u32, indices: *const u32, count: u32)>;

/// The world positions at which to cast one foot's ground rays. See ls_constraints_foot_probe_ahead.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_foot_probes {
    pub heel: ls_vec3,
    pub ball: ls_vec3,
    pub ahead: ls_vec3,
}

/// A new target for a goal, as ls_constraints_set_goal_target takes it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_goal_target {
    /// Zero leaves this element out.
    pub goal: ls_goal_id,
    pub position: ls_vec3,
    /// Whether rotation is set. If not, the target keeps its rotation.
    pub has_rotation: ls_bool,
    pub rotation: ls_quat,
}

/// Per-character inputs and outputs of a batch frame as arrays, which replace several calls for each
/// character. Any array may be NULL. In an array with n elements for each character, those of character i
/// start at index i * n. Elements are neither read nor written for a character that lacks the animator or
/// stack that they apply to.
///
/// An invalid input makes its character fail, and that character's palette is not written. Earlier stages are
/// not undone: its parameters are set, and if it was ticked, its time has advanced.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_batch_arrays {
    pub struct_size: u32,
    /// The number of elements for each character in `parameters`.
    pub parameter_count: u32,
    /// The number of elements for each character in foot_probes and ground_hits. No stack may have more legs.
    pub leg_count: u32,
    /// The number of elements for each character in goal_targets.
    pub goal_count: u32,
    /// Which parameters are set: parameter_count indices, for all characters. NULL sets the first ones.
    pub parameter_indices: *const u32,
    /// Read before the tick. An int parameter must get a whole number. A bool is true, and a trigger is
    /// fired, unless it gets zero.
    pub parameters: *const f32,
    /// Written after the tick: what ls_animator_root_motion gives.
    pub root_motions: *mut ls_root_transform,
    /// Read after LS_BATCH_AFTER_TICK, as by ls_constraints_set_world.
    pub worlds: *const ls_mat4,
    /// Written once the character is posed.
    pub foot_probes: *mut ls_foot_probes,
    /// Read after LS_BATCH_AFTER_POSE, as by ls_constraints_set_ground. Initialise each element once, with
    /// ls_ground_hit_init. A position at FLT_MAX is a ray that missed.
    pub ground_hits: *const ls_ground_hit,
    /// Read after LS_BATCH_AFTER_POSE.
    pub goal_targets: *const ls_goal_target,
    /// Read before the tick, as by ls_animator_set_movement, for each animator that has a match state. Initialise each
    /// element once, with ls_movement_init.
    pub movements: *const ls_movement,
}

growable!(ls_batch_arrays {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_batch_arrays_init(arrays: *mut ls_batch_arrays, size: usize) {
    // SAFETY: `arrays` is NULL or writable for `size` bytes.
    unsafe { sized::init(arrays, size) }
}

/// The arrays of the frame that is open. The host keeps them valid until it ends.
pub(super) struct FrameArrays {
    given: ls_batch_arrays,
    /// The size of the host's ls_ground_hit. It is read once, since the first may belong to another thread.
    hit_bytes: usize,
    /// The same for ls_movement.
    movement_bytes: usize,
    on_stage: ls_batch_callback,
    user: *mut c_void,
}

impl FrameArrays {
    /// # Safety
    /// `frame.arrays` is NULL or initialised, and its arrays are NULL or have room for `count` characters.
    pub(super) unsafe fn of(frame: &ls_batch_frame, count: usize) -> Result<Option<Self>> {
        if frame.arrays.is_null() && frame.on_stage.is_none() {
            return Ok(None);
        }
        // SAFETY: the caller guarantees that `frame.arrays` is initialised, and so are the first ground hit and movement.
        unsafe {
            let given = sized::read_options(frame.arrays)?;
            let has_hits = !given.ground_hits.is_null() && count > 0 && given.leg_count > 0;
            let hit_bytes = if has_hits { sized::size_at(given.ground_hits)? } else { 0 };
            let has_movements = !given.movements.is_null() && count > 0;
            let movement_bytes = if has_movements { sized::size_at(given.movements)? } else { 0 };
            let are_aligned = given.parameter_indices.is_aligned()
                && given.parameters.is_aligned()
                && given.root_motions.is_aligned()
                && given.worlds.is_aligned()
                && given.foot_probes.is_aligned()
                && given.goal_targets.is_aligned();
            require(are_aligned, "each of a batch's arrays", "aligned for its type")?;
            for (is_null, count, what) in [
                (given.parameters.is_null(), given.parameter_count, "parameter_count"),
                (given.foot_probes.is_null() && given.ground_hits.is_null(), given.leg_count, "leg_count"),
                (given.goal_targets.is_null(), given.goal_count, "goal_count"),
            ] {
                require(is_null || count > 0, what, "above zero when its array is given")?;
            }
            Ok(Some(Self { given, hit_bytes, movement_bytes, on_stage: frame.on_stage, user: frame.user }))
        }
    }

    #[inline(always)]
    pub(super) fn set_inputs(&self, index: usize, animator: &mut Animator) -> Result<()> {
        if self.movement_bytes > 0 && animator.graph().has_match_state() {
            // SAFETY: the host gave a movement of that size for each character, each with a path of its count.
            unsafe {
                set_movement(
                    animator,
                    &sized::read_element(self.given.movements, self.movement_bytes, index)?,
                )
            }?;
        }
        let ls_batch_arrays { parameters, parameter_indices: indices, parameter_count, .. } = self.given;
        if parameters.is_null() {
            return Ok(());
        }
        let count = parameter_count as usize;
        // SAFETY: the host gave `count` values for each character, and no indices or as many.
        let (values, indices) = unsafe {
            let indices = array(indices, if indices.is_null() { 0 } else { count }, "parameter_indices")?;
            (array(parameters.add(index * count), count, "parameters")?, indices)
        };
        for (at, &value) in values.iter().enumerate() {
            set_parameter(animator, indices.get(at).map_or(at, |&index| index as usize), value)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn after_tick(&self, group: &mut StageGroup<HostCharacter>) {
        let ls_batch_arrays { root_motions, worlds, .. } = self.given;
        if !root_motions.is_null() {
            for_each(group, |index, character| {
                if let Motion::Animator(animator) = character.motion {
                    // SAFETY: the host gave an element for each character, and this thread alone has this one.
                    unsafe { root_motions.add(index).write(animator.root_motion().into()) };
                }
                Ok(())
            });
        }
        self.call(ls_batch_stage::LS_BATCH_AFTER_TICK, group.indices());
        if !worlds.is_null() {
            for_each(group, |index, character| {
                let Some(stack) = character.constraints else { return Ok(()) };
                // SAFETY: the host gave an element for each character, and has finished writing this one.
                stack.set_world(unsafe { &*worlds.add(index) }.affine("the world transform")?)
            });
        }
    }

    #[inline(always)]
    pub(super) fn after_pose(&self, group: &mut StageGroup<HostCharacter>) {
        let (out, legs) = (self.given.foot_probes, self.given.leg_count as usize);
        if !out.is_null() || self.hit_bytes > 0 {
            group.for_each(|host, probes| {
                require(probes.len() <= legs, "leg_count", "at least the number of each stack's legs")?;
                for (leg, probe) in probes.iter().enumerate().filter(|_| !out.is_null()) {
                    let [heel, ball, ahead] = probe.map(Into::into);
                    // SAFETY: the host gave `legs` elements for each character, and this thread alone has these.
                    unsafe { out.add(host.index * legs + leg).write(ls_foot_probes { heel, ball, ahead }) };
                }
                Ok(())
            });
        }
        self.call(ls_batch_stage::LS_BATCH_AFTER_POSE, group.indices());
        if self.hit_bytes > 0 || !self.given.goal_targets.is_null() {
            for_each(group, |index, character| {
                let Some(stack) = character.constraints else { return Ok(()) };
                self.set_grounds(index, stack).and_then(|()| self.set_targets(index, stack))
            });
        }
    }

    #[inline(always)]
    fn set_grounds(&self, index: usize, stack: &mut Constraints) -> Result<()> {
        let legs = self.given.leg_count as usize;
        for leg in (0..legs.min(stack.leg_count())).filter(|_| self.hit_bytes > 0) {
            // SAFETY: the host gave `legs` hits of that size for each character, and has finished writing these.
            let hit =
                unsafe { sized::read_element(self.given.ground_hits, self.hit_bytes, index * legs + leg) }?;
            stack.set_ground(leg, Some(&hit.hit()?))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn set_targets(&self, index: usize, stack: &mut Constraints) -> Result<()> {
        let (targets, count) = (self.given.goal_targets, self.given.goal_count as usize);
        if targets.is_null() {
            return Ok(());
        }
        // SAFETY: the host gave `count` targets for each character, and has finished writing these.
        let targets = unsafe { array(targets.add(index * count), count, "goal_targets") }?;
        for target in targets.iter().filter(|target| target.goal != 0) {
            let rotation = (target.has_rotation != 0).then_some(&target.rotation);
            set_goal_target(stack, target.goal, Some(&target.position), rotation)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn call(&self, stage: ls_batch_stage, indices: &[u32]) {
        if let Some(on_stage) = self.on_stage {
            // SAFETY: the host's callback takes its own `user`. No object of these characters is borrowed.
            unsafe { on_stage(self.user, stage as u32, indices.as_ptr(), indices.len() as u32) };
        }
    }
}

#[inline(always)]
fn for_each(group: &mut StageGroup<HostCharacter>, mut body: impl FnMut(usize, Character) -> Result<()>) {
    group.for_each(|host, _| {
        let index = host.index;
        host.lend(|character| body(index, character))
    });
}

#[inline(always)]
fn set_parameter(animator: &mut Animator, parameter: usize, value: f32) -> Result<()> {
    require_finite(value.is_finite(), "a parameter's value")?;
    let mut parameters = animator.graph().parameters();
    require_index(parameter, parameters.len(), "parameter")?;
    let kind = parameters.nth(parameter).map(|(_, kind)| kind);
    drop(parameters);
    match kind {
        Some(ParameterKind::Bool) => animator.set_bool(parameter, value != 0.0),
        Some(ParameterKind::Trigger) if value == 0.0 => Ok(()),
        Some(ParameterKind::Trigger) => animator.fire(parameter),
        Some(ParameterKind::Int) if f64::from(value as i32) == f64::from(value) => {
            animator.set_int(parameter, value as i32)
        }
        Some(ParameterKind::Int) => Err(Error::InvalidArgument {
            what: "an int parameter's value",
            expected: "a whole number of 32 bits",
        }),
        _ if animator.graph().is_driven(parameter) => Ok(()),
        _ => animator.set_float(parameter, value),
    }
}
