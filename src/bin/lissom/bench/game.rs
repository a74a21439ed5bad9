//! A character with layers, placed feet and a look-at, which walks a circle on a slope.

use super::measure::{FRAME, Subject, scattered};
use lissom::animator::{Animator, AnimatorOptions, Graph, GraphOptions};
use lissom::constraints::{Constraints, ConstraintsOptions, Frame, Goal, GoalId, GroundHit, Setup};
use lissom::crowd::{Actor, Character, Motion, StageGroup};
use lissom::glam::{Affine3A, Vec3};
use lissom::ik::Chain;
use lissom::{Clip, Pose, PoseOptions, Result, Rig};
use std::error::Error;
use std::sync::Arc;

const SLOPE: Vec3 = Vec3::new(0.1, 0.0, 0.05);

/// What all the characters share.
pub struct Game {
    graph: Arc<Graph>,
    setup: Arc<Setup>,
    look: Goal,
    /// From one frame's place to the next.
    step: Affine3A,
}

impl Game {
    pub fn new(
        rig: &Arc<Rig>,
        clips: &[&Arc<Clip>],
        setup: Arc<Setup>,
        head: Option<&str>,
    ) -> std::result::Result<Self, Box<dyn Error>> {
        let skeleton = rig.skeleton();
        let head = match head {
            Some(name) => skeleton.find_joint(name)?,
            None => (0..skeleton.joint_count())
                .position(|joint| {
                    skeleton.joint_name(joint).is_some_and(|name| name.to_lowercase().contains("head"))
                })
                .ok_or("no joint has \"head\" in its name: give --head")?,
        };
        let chest =
            std::iter::successors(Some(head), |&joint| skeleton.parent(joint)).take(3).last().unwrap_or(head);
        let names =
            [clips[0].name(), clips[clips.len() - 1].name(), skeleton.joint_path(chest).unwrap_or_default()];
        if let Some(name) = names.iter().find(|name| name.contains(['"', '\n', '\r'])) {
            return Err(format!("a graph cannot name {name:?}, which has a quote or a line break").into());
        }
        let [first, second, upper] = names;
        let graph = format!(
            r#"parameter pace float
            mask upper
            subtree "{upper}"
            clip "sway of {first}" from "{first}" additive frame "{first}" 0
            layer body root_motion false
            state move blend1d pace
            point "{first}" 0
            point "{second}" 1
            layer action mask upper weight 0.7
            state act clip "{second}"
            layer sway additive mask upper weight 0.3
            state sway clip "sway of {first}""#
        );
        let at_rest = rig.placement() * Pose::new(rig, PoseOptions::default())?.model_transform(head)?;
        let forward = at_rest.inverse().transform_vector3(Vec3::Z).normalize_or(Vec3::Z);
        Ok(Self {
            graph: Graph::parse(rig, &graph, &GraphOptions::default())?,
            setup,
            look: Goal::aim(Chain::between(chest, head), forward, Frame::World, Vec3::ZERO),
            step: Affine3A::from_rotation_y(0.003) * Affine3A::from_translation(Vec3::Z * 0.03),
        })
    }

    pub fn character(&self, index: usize) -> Result<GameCharacter<'_>> {
        let (mut animating, mut solving) = (AnimatorOptions::default(), ConstraintsOptions::default());
        animating.event_capacity = 4;
        (solving.frame_capacity, solving.label_capacity, solving.held_joint_capacity) = (0, 0, Some(0));
        solving.goal_capacity = 2 * self.setup.parts().legs.len() + 3;
        let (mut animator, mut stack) =
            (Animator::new(&self.graph, animating)?, Constraints::new(self.graph.rig(), solving)?);
        (0..3).try_for_each(|layer| animator.seek(layer, scattered(3 * index + layer, 0.819_173)))?;
        stack.set_setup(Some(self.setup.clone()))?;
        let place = Affine3A::from_rotation_y(std::f32::consts::TAU * scattered(index, 0.671_044) as f32);
        let (look, pace) = (stack.add_goal(&self.look)?, 0.2 + 0.6 * scattered(index, 0.549_7) as f32);
        Ok(GameCharacter { game: self, animator, stack, look, pace, place })
    }
}

pub struct GameCharacter<'a> {
    game: &'a Game,
    animator: Animator,
    stack: Constraints,
    look: GoalId,
    pace: f32,
    place: Affine3A,
}

impl GameCharacter<'_> {
    fn advance(&mut self) -> Result<()> {
        self.place *= self.game.step;
        self.place.translation.y = SLOPE.dot(self.place.translation.into());
        self.stack.set_world(self.place)?;
        self.stack.set_goal_target(
            self.look,
            self.place.transform_point3(Vec3::new(4.0 * self.pace - 2.0, 1.6, 4.0)),
        )
    }

    fn cast_ray(&mut self, leg: usize, heel: Vec3) -> Result<()> {
        self.stack.set_ground(
            leg,
            Some(&GroundHit::new(heel.with_y(SLOPE.dot(heel)), (Vec3::Y - SLOPE).normalize())),
        )
    }
}

impl Actor for GameCharacter<'_> {
    fn lend<R>(&mut self, body: impl FnOnce(Character) -> Result<R>) -> Result<R> {
        let mut character = Character::new(self.game.graph.rig(), Motion::Animator(&mut self.animator));
        character.constraints = Some(&mut self.stack);
        body(character)
    }

    fn acts_between_stages(&self) -> bool {
        true
    }

    fn before_tick(&mut self) -> Result<()> {
        self.animator.set_float(0, self.pace)
    }

    fn after_tick(group: &mut StageGroup<Self>) {
        group.for_each(|character, _| character.advance());
    }

    fn after_pose(group: &mut StageGroup<Self>) {
        group.for_each(|character, probes| {
            probes.iter().enumerate().try_for_each(|(leg, probes)| character.cast_ray(leg, probes[0]))
        });
    }
}

impl Subject for GameCharacter<'_> {
    fn frame(&mut self, pose: &mut Pose) -> Result<()> {
        self.before_tick()?;
        self.animator.tick(FRAME)?;
        self.advance()?;
        self.animator.evaluate(pose, None)?;
        for leg in 0..self.stack.leg_count() {
            self.cast_ray(leg, self.stack.foot_probe(pose, leg)?[0])?;
        }
        self.animator.solve(pose, &mut self.stack)
    }
}
