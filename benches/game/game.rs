//! The game frame through the C ABI, in each of the ways that a host can call it.

#![allow(unsafe_code, reason = "the C ABI takes pointers")]

use crate::assets::Assets;
use crate::support::batched::BatchedCrowd;
use crate::support::character::{check, defaults, output};
use crate::support::workload::FRAME;
use crate::synthetic::Random;
use crate::walker::Walker;
use glam::{Quat, Vec3};
use lissom::ffi::*;
use std::ffi::c_void;
use std::ptr::null;
use std::sync::Arc;

/// A character with two states changes between them once in so many frames, and is in a transition for 15.
const FRAMES_BETWEEN_CHANGES: usize = 45;

#[derive(Clone, Copy, PartialEq)]
pub enum Calls {
    /// No stacks: the layers alone.
    LayersOnly,
    /// Each character has a pose, and is fed by its own calls.
    ForEach,
    Arrays,
}

pub struct Game {
    pub crowd: BatchedCrowd,
    calls: Calls,
    host: Host,
    parameters: Vec<f32>,
    frame: usize,
}

/// What the stage callback works on.
struct Host {
    walkers: Vec<Walker>,
    worlds: Vec<ls_mat4>,
    probes: Vec<ls_foot_probes>,
    hits: Vec<ls_ground_hit>,
    targets: Vec<ls_goal_target>,
}

impl Game {
    pub fn new(assets: &Assets, count: usize, calls: Calls) -> Self {
        let mut random = Random(1);
        let mut walkers: Vec<_> = (0..count).map(|_| Walker::new(&mut random)).collect();
        let crowd = BatchedCrowd::new(&assets.rig, count, None, 1, |index, character| {
            character.animator = animator(assets, walkers[index].speed, &mut random);
            if calls != Calls::LayersOnly {
                (character.constraints, walkers[index].look) = stack(assets, index, calls);
            }
            if calls == Calls::ForEach {
                // SAFETY: the rig is a shared handle.
                character.pose = output(|out| unsafe { ls_pose_create(character.rig, null(), out) });
            }
        });
        let (origin, rotation) = (Vec3::ZERO.into(), Quat::IDENTITY.into());
        let target = |walker: &Walker| ls_goal_target {
            goal: walker.look,
            position: origin,
            has_rotation: 0,
            rotation,
        };
        let host = Host {
            worlds: vec![ls_mat4 { m: [0.0; 16] }; count],
            probes: vec![ls_foot_probes { heel: origin, ball: origin, ahead: origin }; 2 * count],
            hits: vec![defaults(ls_ground_hit_init); 2 * count],
            targets: walkers.iter().map(target).collect(),
            walkers,
        };
        Self { crowd, calls, host, parameters: vec![0.0; count * assets.graph.parameters().len()], frame: 0 }
    }

    /// The first character alone, with no batch.
    pub fn single_frame(&mut self) {
        let (character, walker) = (self.crowd.characters[0], &mut self.host.walkers[0]);
        let ls_character { animator, pose, constraints, .. } = character;
        // SAFETY: the crowd owns the character's objects and its palette.
        unsafe {
            check(ls_animator_set_float(animator, 0, walker.speed));
            check(ls_animator_tick(animator, FRAME));
            check(ls_animator_evaluate(animator, pose, std::ptr::null_mut()));
            feed(&character, walker, &mut self.host.hits[0]);
            check(ls_animator_solve(animator, pose, constraints));
            let palette = &mut self.crowd.palettes;
            check(ls_pose_skinning_matrices(pose.as_mut(), palette.as_mut_ptr().cast(), palette.len()));
        }
    }

    pub fn batch_frame(&mut self) {
        if self.calls == Calls::Arrays {
            return self.frame_with_arrays();
        }
        for (character, walker) in self.crowd.characters.iter().zip(&mut self.host.walkers) {
            // SAFETY: the crowd owns the character's objects.
            unsafe {
                check(ls_animator_set_float(character.animator, 0, walker.speed));
                if self.calls == Calls::ForEach {
                    feed(character, walker, &mut self.host.hits[0]);
                }
            }
        }
        self.crowd.frame();
    }

    fn frame_with_arrays(&mut self) {
        let (host, parameter_count) = (&mut self.host, self.parameters.len() / self.crowd.characters.len());
        self.frame += 1;
        for (index, parameters) in self.parameters.chunks_mut(parameter_count).enumerate() {
            parameters[0] = host.walkers[index].speed;
            if let Some(change) = parameters.get_mut(1) {
                *change = (self.frame + 17 * index).is_multiple_of(FRAMES_BETWEEN_CHANGES).into();
            }
        }
        let arrays = ls_batch_arrays {
            parameter_count: parameter_count as u32,
            leg_count: 2,
            goal_count: 1,
            parameters: self.parameters.as_ptr(),
            worlds: host.worlds.as_ptr(),
            foot_probes: host.probes.as_mut_ptr(),
            ground_hits: host.hits.as_ptr(),
            goal_targets: host.targets.as_ptr(),
            ..defaults(ls_batch_arrays_init)
        };
        let frame = &mut self.crowd.frame;
        (frame.arrays, frame.on_stage, frame.user) =
            (&arrays, Some(on_stage as _), std::ptr::from_mut(host).cast());
        self.crowd.frame();
    }

    /// A figure means something only if the feet and the head were at work.
    pub fn require_solved(&self) {
        let mut info = defaults(ls_constraints_info_init);
        // SAFETY: the crowd owns the stack.
        check(unsafe { ls_constraints_get_info(self.crowd.characters[0].constraints.as_ref(), &mut info) });
        assert!(info.applied_count >= 5, "only {} goals were applied", info.applied_count);
    }

    /// The size of the first character's checkpoint, with its stack.
    pub fn save(&self, out: &mut [u8]) -> usize {
        let ls_character { animator, constraints, .. } = self.crowd.characters[0];
        // SAFETY: the crowd owns both objects, and the pointer and the capacity are those of one slice.
        output(|size| unsafe {
            ls_animator_save_state(
                animator.as_ref(),
                constraints.as_ref(),
                out.as_mut_ptr().cast(),
                out.len(),
                size,
            )
        })
    }

    pub fn restore(&mut self, saved: &[u8]) {
        let ls_character { animator, constraints, .. } = self.crowd.characters[0];
        // SAFETY: the crowd owns both objects, and the pointer and the size are those of one slice.
        check(unsafe {
            ls_animator_restore_state(animator, constraints, saved.as_ptr().cast(), saved.len())
        });
    }
}

fn animator(assets: &Assets, speed: f32, random: &mut Random) -> *mut ls_animator {
    let options = ls_animator_options { event_capacity: 4, ..defaults(ls_animator_options_init) };
    // SAFETY: the graph is a shared handle, and the animator has just been made.
    unsafe {
        let animator = output(|out| ls_animator_create(Arc::as_ptr(&assets.graph), &options, out));
        check(ls_animator_set_float(animator, 0, speed));
        check(ls_animator_tick(animator, 0.0));
        for (layer, seconds) in (0..).zip([0.66, 15.0, 0.66]) {
            check(ls_animator_seek(animator, layer, random.between(0.0, seconds).into()));
        }
        animator
    }
}

pub fn stack(assets: &Assets, index: usize, calls: Calls) -> (*mut ls_constraints, ls_goal_id) {
    let (hand, ([root, end], forward)) = (assets.hand.filter(|_| index.is_multiple_of(4)), assets.look);
    let mut options = defaults(ls_constraints_options_init);
    (options.goal_capacity, options.frame_capacity, options.label_capacity) =
        (7 + u32::from(hand.is_some()), 0, 0);
    if calls == Calls::Arrays {
        options.held_joint_capacity = 0;
    }
    let [mut look, mut reach] = [defaults(ls_goal_desc_init); 2];
    (look.kind, look.chain.root, look.chain.end) = (ls_goal_kind::LS_GOAL_AIM as u32, root, end);
    (look.forward, look.up) = (forward.into(), Vec3::X.into());
    (reach.frame, reach.position) =
        (ls_frame_kind::LS_FRAME_CHARACTER as u32, Vec3::new(0.25, 1.15, 0.35).into());
    // SAFETY: the rig and the setup are shared handles, and the stack has just been made.
    unsafe {
        let stack = output(|out| ls_constraints_create(Arc::as_ptr(&assets.rig), &options, out));
        check(ls_constraints_set_setup(stack, Arc::as_ptr(&assets.setup)));
        if let Some(hand) = hand {
            reach.chain.end = hand;
            output(|out| ls_constraints_add_goal(stack, &reach, out));
        }
        (stack, output(|out| ls_constraints_add_goal(stack, &look, out)))
    }
}

/// # Safety
/// The character's pose and stack are live.
unsafe fn feed(character: &ls_character, walker: &mut Walker, hit: &mut ls_ground_hit) {
    let (stack, (world, target)) = (character.constraints, walker.step());
    // SAFETY: the caller guarantees that the pose and the stack are live.
    unsafe {
        check(ls_constraints_set_world(stack, Some(&world)));
        check(ls_constraints_set_goal_target(stack, walker.look, Some(&target), None));
        for leg in 0..2 {
            let [mut heel, mut ball] = [Vec3::ZERO.into(); 2];
            check(ls_constraints_foot_probe(
                stack.as_ref(),
                character.pose.as_ref(),
                leg,
                &mut heel,
                &mut ball,
            ));
            walker.cast_ray(heel, hit);
            check(ls_constraints_set_ground(stack, leg, hit));
        }
    }
}

unsafe extern "C" fn on_stage(user: *mut c_void, stage: u32, indices: *const u32, count: u32) {
    // SAFETY: `user` is the host of a frame that has one range, and the batch gives `count` indices.
    let (host, indices) =
        unsafe { (&mut *user.cast::<Host>(), std::slice::from_raw_parts(indices, count as usize)) };
    for index in indices.iter().map(|&index| index as usize) {
        if stage == ls_batch_stage::LS_BATCH_AFTER_TICK as u32 {
            (host.worlds[index], host.targets[index].position) = host.walkers[index].step();
        } else {
            (2 * index..2 * index + 2)
                .for_each(|leg| host.walkers[index].cast_ray(host.probes[leg].heel, &mut host.hits[leg]));
        }
    }
}
