//! Mannequins that walk over slopes and look around, in a batch or by their own calls.

#![allow(dead_code, reason = "each test binary uses a part")]

use lissom::animator::{Animator, AnimatorOptions, Graph, GraphOptions};
use lissom::constraints::*;
use lissom::crowd::*;
use lissom::glam::{Affine3A, Quat, Vec3};
use lissom::ik::Chain;
use lissom::*;
use std::sync::Arc;

pub const FRAME: f64 = 1.0 / 60.0;
pub const JOINTS: usize = 22;
pub const SPINE: usize = 2;
pub const CHEST: usize = 3;
pub const HEAD: usize = 5;
pub const HAND: usize = 9;

pub struct Mannequin {
    pub rig: Arc<Rig>,
    graph: Arc<Graph>,
    /// With the joint limits, and without.
    setups: [Arc<Setup>; 2],
}

impl Mannequin {
    pub fn new() -> Self {
        let source =
            Source::Memory { name: "mannequin.usda", bytes: include_bytes!("../../assets/mannequin.usda") };
        let rig = Rig::load(source, &LoadOptions::default(), &mut |_| {}).unwrap();
        let graph =
            Graph::parse(&rig, include_str!("../../assets/mannequin.graph"), &GraphOptions::default());
        let setups = [include_str!("../../assets/mannequin.setup"), "leg left foot_l\nleg right foot_r"];
        Self {
            graph: graph.unwrap(),
            setups: setups.map(|text| Setup::parse(Some(&rig), None, text).unwrap()),
            rig,
        }
    }

    pub fn walker(&self, index: usize, has_limits: bool, has_pose: bool) -> Walker {
        let mut animator = Animator::new(&self.graph, AnimatorOptions::default()).unwrap();
        animator.tick(0.11 * index as f64).unwrap();
        let mut stack = Constraints::new(&self.rig, ConstraintsOptions::default()).unwrap();
        stack.set_setup(Some(self.setups[usize::from(!has_limits)].clone())).unwrap();
        let look =
            stack.add_goal(&Goal::aim(Chain::between(CHEST, HEAD), Vec3::Z, Frame::World, Vec3::Z)).unwrap();
        let pose = has_pose.then(|| Pose::new(&self.rig, PoseOptions::default()).unwrap());
        Walker {
            index,
            frame: 0,
            animator,
            stack,
            pose,
            look,
            hand: None,
            place: Affine3A::IDENTITY,
            leans: false,
        }
    }
}

pub struct Walker {
    index: usize,
    frame: usize,
    pub animator: Animator,
    pub stack: Constraints,
    pub pose: Option<Pose>,
    pub look: GoalId,
    hand: Option<[GoalId; 2]>,
    place: Affine3A,
    /// The host bends its spine between posing and solving.
    pub leans: bool,
}

impl Walker {
    /// Starts, changes speed, stops and waves, each walker at its own times.
    fn steer(&mut self) -> Result<()> {
        self.frame += 1;
        let time = self.frame + 7 * self.index;
        if time.is_multiple_of(83) {
            self.animator.fire(1)?;
        }
        self.animator.set_float(0, [1.3, 2.4, 3.5, 0.0, 1.8][time / 40 % 5])
    }

    /// Each one has a slope of its own.
    fn slope(&self) -> Vec3 {
        Vec3::new(0.03 * (self.index % 7) as f32, 0.0, 0.2 - 0.1 * (self.index % 5) as f32)
    }

    fn apply_root_motion(&mut self) -> Result<()> {
        let step = self.animator.root_motion().translation.as_vec3();
        self.place *= Affine3A::from_rotation_translation(Quat::from_rotation_y(0.004), step);
        self.place.translation.y = self.slope().dot(self.place.translation.into());
        self.stack.set_world(self.place)
    }

    fn feed(&mut self, probes: &[[Vec3; 3]], pose: Option<&mut Pose>) -> Result<()> {
        let slope = self.slope();
        for (leg, probes) in probes.iter().enumerate() {
            let [heel, _, ahead] = probes.map(|point| point.with_y(slope.dot(point)));
            let mut hit = GroundHit::new(heel, (Vec3::Y - slope).normalize());
            hit.ahead = Some(ahead);
            self.stack.set_ground(leg, Some(&hit))?;
        }
        let time = self.frame + 3 * self.index;
        let side = (time % 100) as f32 * 0.04 - 2.0;
        self.stack.set_goal_target(self.look, self.place.transform_point3(Vec3::new(side, 1.4, 2.0)))?;
        // The first twenty reach for something now and then, so that lane groups have several plans.
        match self.hand {
            None if self.index < 20 && self.frame % 60 == 10 => {
                let position = Goal::position(Chain::new(HAND), Frame::Character, Vec3::new(0.3, 1.2, 0.3));
                let orientation = Goal::orientation(HAND, Frame::Character, Quat::from_rotation_x(-1.4));
                self.hand = Some([self.stack.add_goal(&position)?, self.stack.add_goal(&orientation)?]);
            }
            Some(goals) if time % 60 == 45 => {
                goals.into_iter().for_each(|goal| self.stack.release_goal(goal));
                self.hand = None;
            }
            _ => {}
        }
        if let Some(pose) = pose.filter(|_| self.leans) {
            let mut spine = pose.local_transform(SPINE)?;
            spine.rotation *= Quat::from_rotation_z(0.3);
            pose.set_local_transform(SPINE, &spine)?;
        }
        Ok(())
    }

    /// A frame by the calls for one character.
    pub fn frame(&mut self, pose: &mut Pose) {
        self.steer().and_then(|()| self.animator.tick(FRAME)).unwrap();
        self.apply_root_motion().and_then(|()| self.animator.evaluate(pose, None)).unwrap();
        let probes = [0, 1].map(|leg| self.stack.foot_probe_ahead(pose, leg).unwrap());
        self.feed(&probes, Some(pose)).and_then(|()| self.animator.solve(pose, &mut self.stack)).unwrap();
    }
}

impl Actor for Walker {
    fn lend<R>(&mut self, body: impl FnOnce(Character) -> Result<R>) -> Result<R> {
        let rig = self.stack.rig().clone();
        let mut character = Character::new(&rig, Motion::Animator(&mut self.animator));
        (character.pose, character.constraints) = (self.pose.as_mut(), Some(&mut self.stack));
        body(character)
    }

    fn acts_between_stages(&self) -> bool {
        true
    }

    fn before_tick(&mut self) -> Result<()> {
        self.steer()
    }

    fn after_tick(group: &mut StageGroup<Self>) {
        group.for_each(|walker, _| walker.apply_root_motion());
    }

    fn after_pose(group: &mut StageGroup<Self>) {
        group.for_each(|walker, probes| {
            let mut pose = walker.pose.take();
            let outcome = walker.feed(probes, pose.as_mut());
            walker.pose = pose;
            outcome
        });
    }
}
