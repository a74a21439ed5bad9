//! The targets that can be dragged: the frames that a setup's tags ask the host for, a look-at, and the hands.

use super::assets::Assets;
use super::frame::Gizmos;
use lissom::constraints::{Constraints, Frame, Goal, GoalId, GoalKind, Name, Setup};
use lissom::glam::{Affine3A, Vec3};
use lissom::ik::Chain;
use lissom::{Pose, Result};
use serde::Serialize;
use std::sync::Arc;

#[derive(Clone)]
enum Target {
    /// An entity in a slot, with the setup that `--prop` gives it.
    Slot(Name, Option<Arc<Setup>>),
    Provided(Name),
    /// A goal of the preview's own, whose frame is provided under the handle's name.
    Goal(Box<Goal>, Option<GoalId>),
}

#[derive(Clone, Serialize)]
pub struct Handle {
    pub name: String,
    pub is_on: bool,
    /// In character space, so that it travels with the character.
    pub position: Vec3,
    #[serde(skip)]
    target: Target,
}

/// The head, and the joint from which the neck turns.
fn head_chain(assets: &Assets) -> Option<Chain> {
    let skeleton = assets.rig.skeleton();
    let is_head =
        |&joint: &usize| skeleton.joint_name(joint).is_some_and(|name| name.to_lowercase().contains("head"));
    let head = skeleton.humanoid_joint("head").or_else(|| (0..skeleton.joint_count()).find(is_head))?;
    Some(Chain::between(skeleton.parent(head)?, head))
}

pub fn handles(assets: &Assets) -> Result<Vec<Handle>> {
    let (rig, scale, forward) = (&assets.rig, assets.scale(), assets.forward());
    let joint_name = |joint| rig.skeleton().joint_name(joint).unwrap_or_default();
    let in_view = |joint: usize| assets.rest[joint] + (forward * 0.9 + Vec3::Y.cross(forward) * 0.4) * scale;
    let in_reach =
        |joint: usize| assets.rest[joint].lerp(Vec3::Y * 1.2 * scale, 0.5) + forward * 0.35 * scale;
    let (mut handles, mut frames, mut has_look_at) = (Vec::<Handle>::new(), Vec::new(), false);
    for prop in &assets.props {
        let slot = Name::new(&prop.argument.slot);
        if !frames.contains(&slot) {
            let (name, target) = (prop.argument.slot.clone(), Target::Slot(slot, Some(prop.setup.clone())));
            handles.push(Handle { name, is_on: true, position: prop.place(), target });
            frames.push(slot);
        }
    }
    let tracks = assets.setup.iter().flat_map(|setup| &setup.parts().tag_tracks);
    for goal in tracks.flat_map(|track| track.tags()).map(|tag| tag.goal) {
        let (frame, target) = match goal.frame {
            Frame::Slot { slot, .. } => (slot, Target::Slot(slot, None)),
            Frame::Provided(name) => (name, Target::Provided(name)),
            _ => continue,
        };
        let (is_aim, end) = (matches!(goal.kind, GoalKind::Aim(_)), goal.chain.end);
        has_look_at |= is_aim;
        if !frames.contains(&frame) {
            let name = format!("{} {}", joint_name(end), if is_aim { "look-at" } else { "target" });
            let name = if handles.iter().any(|it| it.name == name) {
                format!("{name} {}", handles.len())
            } else {
                name
            };
            handles.push(Handle {
                name,
                is_on: is_aim,
                position: if is_aim { in_view(end) } else { in_reach(end) },
                target,
            });
            frames.push(frame);
        }
    }

    let mut add = |name: String, position, goal: Goal| {
        let mut goal = Box::new(goal);
        goal.frame = Frame::Provided(Name::new(&name));
        handles.push(Handle { name, is_on: false, position, target: Target::Goal(goal, None) });
    };
    if let Some(chain) = head_chain(assets).filter(|_| !has_look_at) {
        let head = rig.placement() * Pose::new(rig, Default::default())?.model_transform(chain.end)?;
        if let Some(axis) = head.inverse().transform_vector3(forward).try_normalize() {
            let mut goal = Goal::aim(chain, axis, Frame::World, Vec3::ZERO);
            if let GoalKind::Aim(sight) = &mut goal.kind {
                sight.max_angle = 75f32.to_radians();
            }
            add(format!("{} look-at", joint_name(chain.end)), in_view(chain.end), goal);
        }
    }
    for [root, mid, end] in rig.guess_limbs().into_iter().filter(|limb| !assets.is_leg(limb)) {
        let mut chain = Chain::between(root, end);
        chain.mid = Some(mid);
        add(
            format!("{} reach", joint_name(end)),
            in_reach(end),
            Goal::position(chain, Frame::World, Vec3::ZERO),
        );
    }
    Ok(handles)
}

/// Draws a prop's shapes and sockets.
pub fn draw_prop(pose: &Pose, setup: &Arc<Setup>, transform: Affine3A, gizmos: &mut Gizmos) -> Result<()> {
    let mut stack = Constraints::new(pose.rig(), Default::default())?;
    stack.set_setup(Some(setup.clone()))?;
    stack.set_world(transform)?;
    stack.draw_gizmos(pose, gizmos)
}

impl Handle {
    fn transform(&self, world: Affine3A) -> Affine3A {
        world * Affine3A::from_translation(self.position)
    }

    /// Gives the stack this target for its next solve. `entity` is unique among the handles, and not zero.
    pub fn apply(&mut self, stack: &mut Constraints, entity: u64) -> Result<()> {
        let transform = self.transform(stack.world());
        match (&mut self.target, self.is_on) {
            (Target::Slot(slot, setup), true) => {
                stack.bind(*slot, entity, transform)?;
                setup.clone().map_or(Ok(()), |setup| stack.set_entity_setup(entity, Some(setup)))?;
            }
            (Target::Slot(slot, _), false) => stack.unbind(*slot),
            (Target::Provided(name), true) => stack.provide_frame(*name, transform)?,
            (Target::Provided(_), false) => {}
            (Target::Goal(goal, id), is_on) => {
                stack.provide_frame(&*self.name, transform)?;
                match (*id, is_on) {
                    (None, true) => *id = Some(stack.add_goal(goal)?),
                    (Some(_), false) => id.take().into_iter().for_each(|id| stack.release_goal(id)),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Takes it out of a stack that goes on with other handles.
    pub fn remove(&self, stack: &mut Constraints) {
        match self.target {
            Target::Slot(slot, _) => stack.unbind(slot),
            Target::Goal(_, Some(id)) => stack.release_goal(id),
            _ => {}
        }
    }

    pub fn draw(&self, pose: &Pose, world: Affine3A, gizmos: &mut Gizmos) -> Result<()> {
        match &self.target {
            Target::Slot(_, Some(setup)) if self.is_on => {
                draw_prop(pose, setup, self.transform(world), gizmos)
            }
            _ => Ok(()),
        }
    }
}
