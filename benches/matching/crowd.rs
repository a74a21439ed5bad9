//! A crowd of matched characters through the C ABI, with the game frame's placed feet and look-at.

#![allow(unsafe_code, reason = "the C ABI takes pointers")]

use crate::assets::Assets;
use crate::game::{Calls, stack};
use crate::support::batched::BatchedCrowd;
use crate::support::character::{check, defaults, output};
use crate::support::rigs;
use crate::support::workload::FRAME;
use crate::synthetic::Random;
use glam::{Mat4, Quat, Vec2, Vec3};
use lissom::Rig;
use lissom::ffi::*;
use std::ffi::c_void;
use std::sync::Arc;

/// A player who holds a curve for one to four seconds, and then stops or turns sharply to another speed.
pub struct Stick {
    random: Random,
    frames_left: u32,
    velocity: Vec2,
    turn: Vec2,
}

impl Stick {
    pub fn new(random: Random) -> Self {
        Self { random, frames_left: 0, velocity: Vec2::ZERO, turn: Vec2::X }
    }

    pub fn advance(&mut self) -> Vec3 {
        if self.frames_left == 0 {
            let random = &mut self.random;
            let speed = if random.chance(0.15) { 0.0 } else { random.between(0.8, 3.5) };
            self.velocity = Vec2::from_angle(random.between(0.0, std::f32::consts::TAU)) * speed;
            self.turn = Vec2::from_angle(random.between(-0.8, 0.8) * FRAME as f32);
            self.frames_left = random.between(60.0, 240.0) as u32;
        }
        (self.frames_left, self.velocity) = (self.frames_left - 1, self.turn.rotate(self.velocity));
        Vec3::new(self.velocity.x, 0.0, self.velocity.y)
    }
}

pub struct Matched {
    crowd: BatchedCrowd,
    sticks: Vec<Stick>,
    movements: Vec<ls_movement>,
    host: Host,
    frames: u32,
}

/// What the stage callback works on.
struct Host {
    steps: Vec<ls_root_transform>,
    places: Vec<(Quat, Vec3)>,
    worlds: Vec<ls_mat4>,
    probes: Vec<[ls_foot_probes; 2]>,
    hits: Vec<[ls_ground_hit; 2]>,
    targets: Vec<ls_goal_target>,
}

impl Matched {
    pub fn new(rig: &Arc<Rig>, count: usize) -> Self {
        let look = (["DEF-spine.003", "DEF-head"].map(|it| rigs::joint(rig, it) as u32), Vec3::Z);
        let (graph, setup) = (rig.graph(None).unwrap(), rig.setup(None).unwrap());
        let assets = Assets { rig: rig.clone(), graph, setup, look, hand: None };
        let (zero, rotation, mut targets) = (Vec3::ZERO.into(), Quat::IDENTITY.into(), Vec::new());
        let options = ls_animator_options { event_capacity: 4, ..defaults(ls_animator_options_init) };
        let crowd = BatchedCrowd::new(rig, count, None, 1, |index, character| {
            // SAFETY: the graph is a shared handle, and the options are initialised.
            character.animator =
                output(|out| unsafe { ls_animator_create(Arc::as_ptr(&assets.graph), &options, out) });
            let goal;
            (character.constraints, goal) = stack(&assets, index, Calls::Arrays);
            targets.push(ls_goal_target { goal, position: zero, has_rotation: 0, rotation });
        });
        let host = Host {
            steps: vec![ls_root_transform { translation: zero, rotation }; count],
            places: vec![(Quat::IDENTITY, Vec3::ZERO); count],
            worlds: vec![ls_mat4 { m: [0.0; 16] }; count],
            probes: vec![[ls_foot_probes { heel: zero, ball: zero, ahead: zero }; 2]; count],
            hits: vec![[defaults(ls_ground_hit_init); 2]; count],
            targets,
        };
        let sticks =
            (0..count as u64).map(|seed| Stick::new(Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15))));
        Self {
            crowd,
            sticks: sticks.collect(),
            movements: vec![defaults(ls_movement_init); count],
            host,
            frames: 0,
        }
    }

    pub fn frame(&mut self) {
        for (movement, stick) in self.movements.iter_mut().zip(&mut self.sticks) {
            movement.velocity = stick.advance().into();
        }
        let mut arrays = defaults(ls_batch_arrays_init);
        (arrays.leg_count, arrays.goal_count) = (2, 1);
        (arrays.root_motions, arrays.worlds) = (self.host.steps.as_mut_ptr(), self.host.worlds.as_ptr());
        (arrays.foot_probes, arrays.ground_hits) =
            (self.host.probes.as_mut_ptr().cast(), self.host.hits.as_ptr().cast());
        (arrays.goal_targets, arrays.movements) = (self.host.targets.as_ptr(), self.movements.as_ptr());
        let (frame, host) = (&mut self.crowd.frame, std::ptr::from_mut(&mut self.host));
        (frame.arrays, frame.on_stage, frame.user) = (&arrays, Some(on_stage as _), host.cast());
        self.crowd.frame();
        self.frames += 1;
    }

    /// A character's searches and jumps in a second, so far.
    pub fn rates(&self) -> [f64; 2] {
        let (mut info, mut sums) = (defaults(ls_match_info_init), [0; 2]);
        for character in &self.crowd.characters {
            // SAFETY: the crowd owns the animator, and the struct is initialised.
            check(unsafe { ls_animator_get_match_info(character.animator.as_ref(), &mut info) });
            sums = [sums[0] + info.search_count, sums[1] + info.jump_count];
        }
        sums.map(|sum| sum as f64 / (self.sticks.len() as f64 * f64::from(self.frames) * FRAME))
    }
}

unsafe extern "C" fn on_stage(user: *mut c_void, stage: u32, indices: *const u32, count: u32) {
    // SAFETY: the frame has one range and this host, and the batch gives `count` indices.
    let (indices, host) =
        unsafe { (std::slice::from_raw_parts(indices, count as usize), &mut *user.cast::<Host>()) };
    for &index in indices {
        let at = index as usize;
        if stage == ls_batch_stage::LS_BATCH_AFTER_TICK as u32 {
            let ((turn, place), step) = (&mut host.places[at], host.steps[at]);
            *place += *turn * Vec3::from(step.translation);
            *turn = (*turn * Quat::from(step.rotation)).normalize();
            host.worlds[at].m = Mat4::from_rotation_translation(*turn, *place).to_cols_array();
            host.targets[at].position = (*place + *turn * Vec3::new(1.0, 1.6, 4.0)).into();
        } else {
            for (hit, probe) in host.hits[at].iter_mut().zip(host.probes[at]) {
                (hit.position, hit.normal) = (Vec3::from(probe.heel).with_y(0.0).into(), Vec3::Y.into());
            }
        }
    }
}
