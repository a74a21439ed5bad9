//! A frame of the hero of `examples/action.cpp`, through the C ABI.

#![allow(unsafe_code, reason = "the C ABI takes pointers")]

use crate::assets::Assets;
use crate::support::batched::BatchedCrowd;
use crate::support::character::{check, defaults, output};
use crate::support::workload::FRAME;
use glam::{Mat4, Vec3};
use lissom::ffi::*;
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// The frames after which the inputs repeat.
pub const CYCLE: usize = 150;

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Strafing,
    Combo,
    Shooting,
}

pub struct Hero {
    /// It owns the hero's objects, and its batch is not run.
    crowd: BatchedCrowd,
    activity: Activity,
    /// The indices of `speed`, `direction`, `pitch`, `aiming` and `attack`.
    parameters: [u32; 5],
    gun: u32,
    aim: ls_goal_id,
    place: Vec3,
    events: u32,
}

impl Hero {
    pub fn new(assets: &Assets, activity: Activity) -> Self {
        let ([mut aim, mut hold], ([spine, hand], barrel)) = ([defaults(ls_goal_desc_init); 2], assets.look);
        (aim.kind, aim.label, aim.forward) =
            (ls_goal_kind::LS_GOAL_AIM as u32, c"aim".as_ptr(), barrel.into());
        (aim.chain.root, aim.chain.end, aim.spread[0], aim.spread[1]) = (spine, hand, 1.0, 1.0);
        (hold.label, hold.chain.end) = (c"off_hand".as_ptr(), assets.hand.unwrap());
        (hold.frame, hold.frame_joint) = (ls_frame_kind::LS_FRAME_JOINT as u32, hand);
        hold.position = Vec3::new(0.04, 0.0, 0.04).into();
        let mut aim_goal = 0;
        // SAFETY: the rig, the graph and the setup are shared handles, and the stack has just been made.
        let crowd = BatchedCrowd::new(&assets.rig, 1, None, 1, |_, character| unsafe {
            character.animator = output(|out| ls_animator_create(Arc::as_ptr(&assets.graph), null(), out));
            character.pose = output(|out| ls_pose_create(character.rig, null(), out));
            character.constraints = output(|out| ls_constraints_create(character.rig, null(), out));
            check(ls_constraints_set_setup(character.constraints, Arc::as_ptr(&assets.setup)));
            aim_goal = output(|out| ls_constraints_add_goal(character.constraints, &aim, out));
            output(|out| ls_constraints_add_goal(character.constraints, &hold, out));
        });
        let parameters = ["speed", "direction", "pitch", "aiming", "attack"]
            .map(|name| assets.graph.find_parameter(name).unwrap() as u32);
        let gun = assets.graph.find_layer("gun").unwrap() as u32;
        Self { crowd, activity, parameters, gun, aim: aim_goal, place: Vec3::ZERO, events: 0 }
    }

    pub fn cycle(&mut self) {
        (0..CYCLE).for_each(|frame| self.frame(frame));
    }

    fn frame(&mut self, frame: usize) {
        let ls_character { animator, pose, constraints, .. } = self.crowd.characters[0];
        let [speed, direction, pitch, aiming, attack] = self.parameters;
        let (sway, is_shooting) =
            ((frame as f32 / CYCLE as f32 - 0.5).abs(), self.activity == Activity::Shooting);
        // SAFETY: the crowd owns the character's objects and its palette, and the name ends with a zero.
        unsafe {
            check(ls_animator_set_float(
                animator,
                speed,
                if self.activity == Activity::Combo { 0.0 } else { 4.0 },
            ));
            check(ls_animator_set_float(animator, direction, 0.3 + 2.0 * sway));
            check(ls_animator_set_float(animator, pitch, sway));
            check(ls_animator_set_bool(animator, aiming, is_shooting.into()));
            if self.activity == Activity::Combo && [0, 15, 40].contains(&frame) {
                check(ls_animator_fire(animator, attack));
            } else if is_shooting && frame.is_multiple_of(50) {
                check(ls_animator_play_slot(animator, self.gun, c"recoil".as_ptr(), null(), None));
            }
            check(ls_animator_tick(animator, FRAME));
            self.events += ls_animator_event_count(animator.as_ref());
            self.place +=
                Vec3::from(output(|out| ls_animator_root_motion(animator.as_ref(), out)).translation);
            let world = ls_mat4 { m: Mat4::from_translation(self.place).to_cols_array() };
            let target = (self.place + Vec3::new(0.3, 1.4 + 4.0 * sway, 4.0)).into();
            check(ls_constraints_set_world(constraints, Some(&world)));
            check(ls_constraints_set_goal_target(constraints, self.aim, Some(&target), None));
            check(ls_animator_evaluate(animator, pose, null_mut()));
            let mut hit = defaults(ls_ground_hit_init);
            for leg in 0..2 {
                let (stack, mut heel) = (constraints.as_ref(), Vec3::ZERO.into());
                check(ls_constraints_foot_probe(stack, pose.as_ref(), leg, &mut heel, &mut hit.position));
                hit.position.y = 0.0;
                check(ls_constraints_set_ground(constraints, leg, &hit));
            }
            check(ls_animator_solve(animator, pose, constraints));
            let palette = &mut self.crowd.palettes;
            check(ls_pose_skinning_matrices(pose.as_mut(), palette.as_mut_ptr().cast(), palette.len()));
        }
    }

    /// A figure means something only if the hero has moved, and its slots have played.
    pub fn require_active(&self) {
        assert_eq!(self.place.length() > 5.0, self.activity != Activity::Combo);
        assert_eq!(self.events > 0, self.activity != Activity::Strafing);
    }
}
