//! Characters of every kind, which run in a batch or by their own calls.

#![allow(dead_code, reason = "each test binary uses a part")]

use crate::synthetic::{Random, rest_pose};
use lissom::animator::{Animator, AnimatorOptions, Graph, GraphOptions};
use lissom::constraints::{Constraints, ConstraintsOptions, Frame, Goal};
use lissom::crowd::*;
use lissom::glam::Vec3;
use lissom::*;
use std::sync::Arc;

pub const FRAME: f64 = 1.0 / 60.0;
/// What a buffer holds where nothing has been written.
pub const BLANK: [f32; 16] = [7.0; 16];

const GRAPH: &str = "
parameter mix float
parameter over float
parameter switch trigger
clip motion travel 0 0 1
  event step 0.02
  event step 0.11
layer base
  state move blend1d mix
    point motion 0
    point motion_2 1
  state other clip motion_2 on_enter entered
  transition move -> other inertialize 0.1 when switch
layer over weight_by over
  state over clip motion_3
";

/// A rig with two packed clips, one in which nearly nothing moves, and one with exact keys.
pub struct TestRig {
    pub rig: Arc<Rig>,
    pub graph: Arc<Graph>,
}

impl TestRig {
    pub fn new(joints: usize, seed: u64) -> Self {
        let mut random = Random(seed);
        let rig = random.rig(joints);
        let clips = [(1.0, false), (0.4, false), (0.02, false), (0.4, true)].map(|(share, is_exact)| {
            let mut clip = random.motion(&rig, 6, 30.0, share);
            clip.curve("blink", Keys::new([0.0, 5.0 / 30.0], [0.0, 1.0]))
                .keep_exact_keys(is_exact)
                .build()
                .unwrap()
        });
        let rig = rig.with_clips(&clips, &mut |_| {});
        Self { graph: Graph::parse(&rig, GRAPH, &GraphOptions::default()).unwrap(), rig }
    }

    /// It blends two clips, or plays one.
    pub fn playing(&self, clips: &[usize], time: f64, weight: f32) -> TestCharacter {
        let playhead = |(order, &clip): (usize, &usize)| {
            let mut options = PlayheadOptions::default();
            options.start_time = time * (order + 1) as f64;
            Playhead::new(&self.rig, &self.rig.clips()[clip], options).unwrap()
        };
        let (playheads, rig) = (clips.iter().enumerate().map(playhead).collect(), self.rig.clone());
        TestCharacter { rig, playheads, weight, animator: None, pose: None, stack: None, lod: None, group: 0 }
    }

    pub fn animated(&self, time: f64, mix: f32, over: f32) -> TestCharacter {
        let mut animator = Animator::new(&self.graph, AnimatorOptions::default()).unwrap();
        animator.set_float(0, mix).and(animator.set_float(1, over)).and(animator.seek(0, time)).unwrap();
        TestCharacter { animator: Some(animator), ..self.playing(&[], 0.0, 0.0) }
    }

    /// One of every kind, at random.
    pub fn random_character(&self, random: &mut Random) -> TestCharacter {
        let (time, weight) = (random.between(0.0, 0.16).into(), random.between(-0.2, 1.2).clamp(0.0, 1.0));
        let clips = [(); 2].map(|()| random.between(0.0, 4.0) as usize);
        let character = match random.between(0.0, 4.0) as u32 {
            0 => self.playing(&clips[..1], time, 0.0),
            1 => self.playing(&clips, time, weight),
            2 => self.animated(time, weight, 0.0),
            _ => self.animated(time, weight, 0.4),
        };
        match random.between(0.0, 4.0) as u32 {
            0 => character.posed(),
            1 => character.looking(random.vector(2.0)),
            _ => character,
        }
    }
}

pub struct TestCharacter {
    pub rig: Arc<Rig>,
    pub playheads: Vec<Playhead>,
    pub weight: f32,
    pub animator: Option<Animator>,
    pub pose: Option<Pose>,
    pub stack: Option<Constraints>,
    pub lod: Option<Lod>,
    pub group: u64,
}

impl Actor for TestCharacter {
    fn lend<R>(&mut self, body: impl FnOnce(Character) -> Result<R>) -> Result<R> {
        let motion = match (&mut self.playheads[..], &mut self.animator) {
            ([only], _) => Motion::Clip(only),
            ([from, to], _) => Motion::Blend(from, to, self.weight),
            (_, Some(animator)) => Motion::Animator(animator),
            _ => Motion::Posed,
        };
        let mut character = Character::new(&self.rig, motion);
        (character.pose, character.constraints, character.lod) =
            (self.pose.as_mut(), self.stack.as_mut(), self.lod.as_mut());
        body(character)
    }

    fn group(&self) -> u64 {
        self.group
    }
}

impl TestCharacter {
    pub fn posed(self) -> Self {
        Self { pose: Some(rest_pose(&self.rig)), ..self }
    }

    /// Its last joint aims at a point.
    pub fn looking(self, point: Vec3) -> Self {
        let mut stack = Constraints::new(&self.rig, ConstraintsOptions::default()).unwrap();
        let chain = ik::Chain::new(self.rig.skeleton().joint_count() - 1);
        stack.add_goal(&Goal::aim(chain, Vec3::Z, Frame::World, point)).unwrap();
        Self { stack: Some(stack), ..self.posed() }
    }

    pub fn with_lod(
        self,
        interval: u32,
        phase: u32,
        between: Between,
        joints: Option<&Arc<JointSet>>,
    ) -> Self {
        let (mut lod, mut rate) = (Lod::new(&self.rig).unwrap(), PoseRate::every(interval, phase));
        rate.between = between;
        lod.set_rate(rate).and(lod.set_joints(joints.cloned())).unwrap();
        Self { lod: Some(lod), ..self }
    }

    /// A frame at full detail, by the calls for one character.
    pub fn frame(&mut self) -> &mut Pose {
        let pose = self.pose.get_or_insert_with(|| rest_pose(&self.rig));
        self.playheads.iter_mut().for_each(|playhead| playhead.advance(FRAME).unwrap());
        match (&self.playheads[..], &mut self.animator) {
            ([only], _) => pose.sample(only),
            ([from, to], _) => pose.blend(from, to, self.weight),
            (_, Some(animator)) => {
                animator.tick(FRAME).and_then(|()| animator.evaluate(pose, self.stack.as_mut()))
            }
            _ => Ok(()),
        }
        .unwrap();
        if let Some(stack) = self.stack.as_mut().filter(|_| self.animator.is_none()) {
            stack.solve(pose, FRAME).unwrap();
        }
        pose
    }
}

/// A pose's palette, and blanks up to the stride.
pub fn palette(pose: &mut Pose, stride: usize) -> Vec<[f32; 16]> {
    let mut palette = vec![BLANK; stride];
    pose.skinning_matrices(&mut palette).unwrap();
    palette
}

pub fn bits<const FLOATS: usize>(matrices: &[[f32; FLOATS]]) -> Vec<u32> {
    matrices.as_flattened().iter().map(|element| element.to_bits()).collect()
}

pub fn batch(change: impl FnOnce(&mut BatchOptions)) -> Batch {
    let mut options = BatchOptions::default();
    (options.joint_capacity, options.range_capacity) = (48, 8);
    change(&mut options);
    Batch::new(options).unwrap()
}

/// One frame into a blank buffer.
pub fn run(batch: &mut Batch, characters: &mut [TestCharacter], stride: usize) -> Vec<[f32; 16]> {
    let mut palettes = vec![BLANK; characters.len() * stride];
    batch.run(characters, FRAME, Palettes::new(&mut palettes, stride)).unwrap();
    palettes
}

/// The same frame by each one's own calls.
pub fn run_singly(characters: &mut [TestCharacter], stride: usize) -> Vec<[f32; 16]> {
    characters.iter_mut().flat_map(|character| palette(character.frame(), stride)).collect()
}
